#include <stdlib.h>

#include "check.h"
#include "formats/text.h"

typedef struct {
  const char *text, *expected;
} example;

static reading read_blocks(span data, const text_format *format, const selection *s,
                           int64_t block_size) {
  reading result = {{}};
  rows r;
  CHECK(rows_create(&r, s, block_size), "memory");
  int64_t lines = format->lines_above;
  for (const char *at = data.begin, *stop; at < data.end && !r.problem.found; at = stop) {
    stop = data.end - at > block_size ? at + block_size : data.end;
    rows_clear(&r);
    text_read_rows((span){at == data.begin ? at : text_next_line(at - 1, stop), stop}, format, &r);
    if (r.problem.found)
      result = reading_of_problem(&r.problem, lines);
    else
      reading_add_rows(&result, &r);
    lines += r.lines;
  }
  rows_destroy(&r);
  return result;
}

/* Blocks of every size begin at every byte: inside numbers, comments and line ends. */
static void check_text(const char *text, size_t size, const selection *s, text_options options,
                       const char *expected) {
  char *bytes = malloc(size + 1);
  memcpy(bytes, text, size);
  bytes[size] = '\n';
  text_format format;
  problem p = {};
  bool has_head =
      text_read_head((span){bytes, bytes + size}, true, &options, s->column[0], &format, &p);
  for (size_t block_size = 1; block_size <= size + 1; block_size += 1 + size / 100) {
    reading result = has_head ? read_blocks((span){bytes + format.data_offset, bytes + size},
                                            &format, s, (int64_t)block_size)
                              : reading_of_problem(&p, 0);
    check_reading(&result, expected, text);
  }
  free(bytes);
}

static void check_examples(const example *e, const selection *s, text_options options) {
  for (; e->text; e++) check_text(e->text, strlen(e->text), s, options, e->expected);
}

static void saved_forms_read_like_a_clean_file() {
  static const char *const forms[] = {"1 10\n-2 2.5\n",
                                      "1\t10\r\n-2\t2.5",
                                      "1,10\r-2,2.5\r",
                                      "1;10\n-2;2,5\n",
                                      "  1   10  \n\t-2 2.5\n",
                                      "1 10\n-2\t2.5\n",
                                      "1\t10\n-2 2.5\n",
                                      "1 , 10\n-2,\t2.5\n",
                                      "\"1\",\"10\"\n\"-2\",\"2,5\"\n",
                                      "'1' '10'\n'-2' '2.5'\n",
                                      "\357\273\2771,10\n-2,2.5\n",
                                      "# 7 7\n1 10\n\n   \n% 8 8\n  #9 9\n-2 2.5 # 3, 4\n",
                                      "1,10 # a; b\n,,\n-2,2.5\n,\n",
                                      "Weights, as of May 2008\n\nid,weight\n,kg\n1,10\n-2,2.5\n",
                                      "sep=;\nid;\"weight\n(kg)\"\n1;10;\n-2;2.5;\n",
                                      "1,10,\"a, \"\"b\"\"\"\n-2,2.5,O'Neil; 5\" disk\n",
                                      "1,10,\n-2,2.5,7\n",
                                      "1 10 Ann\n-2 2.5 Mary Ann\n",
                                      "1\t10\t7\n-2\t2.5\n",
                                      "+1.0 1e1\n-2.000000000000000000e+00 0.25D+01\n"};
  for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
    check_text(forms[i], strlen(forms[i]), &key_and_value, (text_options){}, "1=10 -2=2.5");
}

static void faults_give_their_line_and_cause() {
  static const example examples[] = {
      {"id,v\r\n\r\n1,2\r\n3,\r\n4,x\r\n", "line 4: column 2 is empty"},
      {",5\n1,2\n", "line 1: column 1 is empty"},
      {"1\t2\t3\n4\t\t6\n", "line 2: column 2 is empty"},
      {"1 2\n3\n", "line 2: column 2 is missing"},
      {"1 2\nTotal 2\n", "line 2: column 1: \"Total\" is not a number"},
      {"1,2\n#N/A,3\n", "line 2: column 1: \"#N/A\" is not a number"},
      {"1,2\n#SPILL!,3\n", "line 2: column 1: \"#SPILL!\" is not a number"},
      {"n/a,2\n3,4\n", "line 1: column 1: \"n/a\" is not a number"},
      {"\u22121,2\n3,4\n", "line 1: column 1: \"\u22121\" is not a number"},
      {"12x 2\n3 4\n", "line 1: column 1: \"12x\" is not a number"},
      {"1 2\n3 4e\n", "line 2: column 2: \"4e\" is not a number"},
      {"1,2\r\n\x1a", "line 2: column 1: \" \" has a control character"},
      {"1,2\n3;4\n", "line 2: column 1: \"3;4\" is not a number"},
      {"1.5 2\n", "line 1: column 1: \"1.5\" is not a whole number"},
      {"nan 2\n", "line 1: column 1: \"nan\" is not a whole number"},
      {"1e16 2\n", "line 1: column 1: \"1e16\" is a real of 2^53 or more"},
      {"1 1e999\n", "line 1: column 2: \"1e999\" does not fit"},
      {"1 2,5\n", "line 1: column 2: \"2,5\" has a comma that may be decimal or not"},
      {"1;1,234\n", "line 1: column 2: \"1,234\" has a comma that may be decimal or not"},
      {"1;1,234.5\n", "line 1: column 2: \"1,234.5\" is not a number; write it without thousands"},
      {"1,2\n3,4,5\n", "line 2: the row has 3 columns and line 1 has 2, so a comma may be decimal"},
      {"id,v\n3,4,5\n", "line 2: the row has 3 columns and the header 2"},
      {"1 2 3\n4 5 \n", "line 2: the row has 2 columns and line 1 has 3"},
      {"1 2\n3 1 234\n", "line 2: the row has 3 columns and line 1 has 2"},
      {"1,2,a\n3,4,\"b\n5,6,c\"\n", "line 2: a quote is not closed"},
      {"%%MatrixMarket matrix\n%\n9 9 1\n1 2 3\n", "line 3: this is a Matrix Market size line"},
      {"ann 1\nbob 2\n", "line 2: \"bob 2\": neither this line nor any above"},
      {}};
  check_examples(examples, &key_and_value, (text_options){});
  static const char utf16[] = "\xff\xfe\x31\0 \0\x32\0";
  check_text(utf16, sizeof utf16 - 1, &key_and_value, (text_options){}, "line 1: a zero byte");
  static const char zeroed[] = "1 2 a\n3 4 b\0\0\0c\n";
  check_text(zeroed, sizeof zeroed - 1, &key_and_value, (text_options){}, "line 2: a zero byte");
}

static void files_without_rows_are_empty() {
  static const example examples[] = {{"", ""}, {"# 1 2\n\n", ""}, {"id,weight\n", ""}, {}};
  check_examples(examples, &key_and_value, (text_options){});
}

static void options_settle_doubts() {
  check_examples(
      (example[]){
          {"1 1,234\n", "1=1.234"}, {"1;1.234\n", "line 1: column 2: \"1.234\" has a point"}, {}},
      &key_and_value, (text_options){.decimal_comma = true});
  check_examples((example[]){{"a,b\n1,2,3\n4,5\n", "1=2 4=5"}, {}}, &key_and_value,
                 (text_options){.separator = ','});
  check_examples((example[]){{"%%MatrixMarket\n9 9 1\n1 2 3\n", "1=2"}, {}}, &key_and_value,
                 (text_options){.skip = 2, .skip_given = true});
}

static void other_columns_may_hold_anything() {
  static const selection second = {.keys = 1, .column = {2}};
  static const example examples[] = {
      {"name,id\nMary Ann,7\n\"Lee, Bo\",8\n,9\n", "7 8 9"},
      {"Mary Ann\t7\n# a\t8\nBo\t9\n", "7 9"},
      {"2008-05-01 10:00,7\n", "7"},
      {"1,5;7\n", "7"},
      {"a 7\n#b 8\n%c 8\n\xef\xbb\xbf# 8\n", "7"},
      {"Table 1\n5 7\n", "line 1: \"Table 1\" may be a title or a row"},
      {}};
  check_examples(examples, &second, (text_options){});
}

static void columns_come_in_any_order_and_twice() {
  static const selection backwards = {
      .keys = 1, .values = 1, .column = {4, 2}, .as_real = {false, true}};
  static const selection twice = {
      .keys = 1, .values = 1, .column = {2, 2}, .as_real = {false, true}};
  static const example examples[] = {
      {"1,2.5,b,-3,c,d\n,-4.25,,123456789,,\na,\"5\",b, -6,\"c\",d \n",
       "-3=2.5 123456789=-4.25 -6=5"},
      {"1 2 3 4 5\n6 7 8 9\n", "line 2: the row has 4 columns"},
      {}};
  check_examples(examples, &backwards, (text_options){});
  check_examples((example[]){{"0 -1 0\n0 2 0\n0 -3 0\n", "-1=-1 2=2 -3=-3"}, {}}, &twice,
                 (text_options){});
}

static void check_padded_row(char padding, size_t length, const char *expected) {
  static char text[2 * MAX_LINE];
  char *row = stpcpy(text, "1;2\n");
  memset(row, padding, length);
  memcpy(row, "3;4", strlen("3;4"));  // NOLINT(bugprone-not-null-terminated-result)
  char *end = stpcpy(row + length, "\r\n5;6");
  check_text(text, (size_t)(end - text), &key_and_value, (text_options){}, expected);
}

static void limits_are_exact() {
  check_padded_row(' ', MAX_LINE, "1=2 3=4 5=6");
  check_padded_row(' ', MAX_LINE + 1, "line 2: the line is longer than 65536 bytes");
  check_padded_row(';', MAX_COLUMNS + 1, "1=2 3=4 5=6");
  check_padded_row(';', MAX_COLUMNS + 2, "line 2: the line has more than 4096 columns");
}

void test_text() {
  saved_forms_read_like_a_clean_file();
  faults_give_their_line_and_cause();
  files_without_rows_are_empty();
  options_settle_doubts();
  other_columns_may_hold_anything();
  columns_come_in_any_order_and_twice();
  limits_are_exact();
}
