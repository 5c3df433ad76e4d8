#include "check.h"
#include "formats/npy.h"

typedef struct {
  char bytes[256];
  size_t size;
} npy_file;

static npy_file make_file(int version, const char *type, const char *shape, const char *data,
                          size_t data_size) {
  npy_file file = {.bytes = "\x93NUMPY"};
  size_t start = version == 1 ? 10 : 12;
  int length = snprintf(file.bytes + start, sizeof file.bytes - start,
                        "{'descr': %s, 'fortran_order': False, 'shape': %s, }\n", type, shape);
  file.bytes[6] = (char)version;
  file.bytes[8] = (char)length;
  memcpy(file.bytes + start + length, data, data_size);
  file.size = start + (size_t)length + data_size;
  return file;
}

/* Takes a vector as both the keys and the values. */
static reading read_file(const npy_file *file) {
  npy_format format;
  problem p = {};
  if (!npy_read_head(file->bytes, file->size, (int64_t)file->size, &format, &p))
    return reading_of_problem(&p, 0);
  rows r;
  CHECK(rows_create(&r, &key_and_value, sizeof file->bytes), "memory");
  r.count = format.rows;
  for (int field = 0; field < 2; field++)
    npy_read_field(file->bytes + format.data_offset, (size_t)format.item_size, &format, field, &r);
  reading result = {{}};
  if (r.problem.found)
    result = reading_of_problem(&r.problem, 0);
  else
    reading_add_rows(&result, &r);
  rows_destroy(&r);
  return result;
}

#define DATA(text) text, sizeof(text) - 1

static const struct {
  const char *type, *shape, *data;
  size_t data_size;
  const char *expected;
} examples[] = {
    {"'|i1'", "(2,)", DATA("\x80\x7f"), "-128=-128 127=127"},
    {"'|u1'", "(1, 1)", DATA("\xff"), "255=255"},
    {"'|b1'", "(2L,)", DATA("\1\0"), "1=1 0=0"},
    {"'<i2'", "(1,)", DATA("\xfe\xff"), "-2=-2"},
    {"'>u2'", "(1,)", DATA("\1\2"), "258=258"},
    {"'>i4'", "(1,)", DATA("\xff\xff\xff\xfd"), "-3=-3"},
    {"'<u4'", "(1,)", DATA("\xff\xff\xff\xff"), "4294967295=4294967295"},
    {"'>i8'", "(1,)", DATA("\x80\0\0\0\0\0\0\0"), "-9223372036854775808=-9.223372036854776e+18"},
    {"'<f2'", "(1,)", DATA("\0\xc5"), "-5=-5"},
    {"'>f4'", "(1,)", DATA("\x40\x40\0\0"), "3=3"},
    {"'<f8'", "(1,)", DATA("\0\0\0\0\0\0\x1c\x40"), "7=7"},
    {"'<f8'", "(0, 3)", DATA(""), ""},
    {"'<f2'", "(2,)", DATA("\0\x3c\0\x38"), "line 2: column 1: \"0.5\" is not a whole number"},
    {"'<c8'", "(0,)", DATA(""), "line 0: the array's type is '<c8', not an integer or float"},
    {"'|O'", "(0,)", DATA(""), "line 0: the array's type is '|O'"},
    {"[('shape', '<i4')]", "(0,)", DATA(""), "line 0: the array's type is a record"},
    {"'|u1'", "()", DATA("\1"), "line 0: the array has 0 dimensions"},
    {"'|u1'", "(1, 1, 1)", DATA("\1"), "line 0: the array has 3 dimensions"},
    {"'|u1'", "(0, 4097)", DATA(""), "line 0: the array has 4097 columns"},
    {"'|u1'", "(-1,)", DATA(""), "line 0: the .npy header has a malformed shape"},
    {"'<u8'", "(2305843009213693952, 8)", DATA(""), "line 0: the file is cut short"},
    {"'|u1'", "(1,)", DATA("\1\2\3"), "line 0: 2 bytes follow the array"}};

void test_npy() {
  for (size_t i = 0; i < sizeof examples / sizeof *examples; i++) {
    for (int version = 1; version <= 3; version++) {
      npy_file file = make_file(version, examples[i].type, examples[i].shape, examples[i].data,
                                examples[i].data_size);
      reading result = read_file(&file);
      check_reading(&result, examples[i].expected, examples[i].type);
    }
  }
  npy_file file = make_file(4, "'|u1'", "(1,)", DATA("\1"));
  reading result = read_file(&file);
  check_reading(&result, "line 0: the .npy format is version 4", "a newer format");
  for (file = make_file(2, "'|u1'", "(1,)", DATA("\1")); file.size-- > 0;) {
    CHECK(npy_has_magic(file.bytes, file.size) == (file.size > 0), "a truncated file");
    CHECK(strstr(read_file(&file).text, "cut short") != nullptr, "a truncated file");
  }
}
