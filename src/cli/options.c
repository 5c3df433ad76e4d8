#include "options.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>

enum {
  /* Large enough to hide a round's collectives, and small enough to stay in the cache. */
  DEFAULT_BLOCK_SIZE = 2 << 20,
  MAX_BLOCK_SIZE = 1 << 30,
  MAX_BUILD_KEY_COLUMNS = 8 /* the library's widest key, at 8 bytes a column */
};

enum {
  BUILD = 1 << COMMAND_BUILD,
  QUERY = 1 << COMMAND_QUERY,
  DUMP = 1 << COMMAND_DUMP,
  INFO = 1 << COMMAND_INFO
};

/* An option's id is its letter, or a number beyond all letters. */
enum { OUTPUT = 'o', HELP = 'h' };
enum {
  KEY = 256,
  VALUE,
  KEEP,
  UNSORTED,
  SKIP,
  SEPARATOR,
  DECIMAL_COMMA,
  BLOCK_SIZE,
  PROGRESS,
  NO_PROGRESS
};

static const struct {
  int id, commands;
  const char *name, *argument, *help;
} known[] = {
    {OUTPUT, BUILD, "output", "TABLE", "the file to save the table in"},
    {OUTPUT, QUERY | DUMP, "output", "FILE", "write here instead of to standard output"},
    {KEY, BUILD, "key", "COLS", "the key's columns, counted from 1, such as 1,2 (default 1)"},
    {KEY, QUERY, "key", "COLS", "the key's columns (default: the first ones, as many as it has)"},
    {VALUE, BUILD, "value", "COLS", "the value's columns (default 2), or none for a set"},
    {KEEP, BUILD, "keep", "RULE", "first (default), last, sum, min, max, count or all"},
    {UNSORTED, DUMP, "unsorted", nullptr, "any order: faster, and needs no copy of the table"},
    {SKIP, BUILD | QUERY, "skip", "LINES", "pass over this many lines at the top of a text"},
    {SEPARATOR, BUILD | QUERY, "separator", "NAME", "tab, semicolon, comma or space"},
    {DECIMAL_COMMA, BUILD | QUERY, "decimal-comma", nullptr, "read 1,234 as 1.234"},
    {BLOCK_SIZE, BUILD | QUERY, "block-size", "BYTES", "what a rank reads at a time (2 MiB)"},
    {PROGRESS, BUILD | QUERY | DUMP, "progress", nullptr, "show progress even without a terminal"},
    {NO_PROGRESS, BUILD | QUERY | DUMP, "no-progress", nullptr, "never show progress"},
    {HELP, BUILD | QUERY | DUMP | INFO, "help", nullptr, "show this text"}};
enum { KNOWN = sizeof known / sizeof *known };

void options_print_help(command_id command) {
  for (int i = 0; i < KNOWN; i++) {
    if (!(known[i].commands & 1 << command)) continue;
    char spelling[32];
    snprintf(spelling, sizeof spelling, "--%s %s", known[i].name,
             known[i].argument ? known[i].argument : "");
    if (known[i].id < KEY)
      printf("  -%c, ", known[i].id);
    else
      printf("      ");
    printf("%-20s%s\n", spelling, known[i].help);
  }
}

column_list first_columns(int count) {
  column_list list = {.count = count};
  for (int i = 0; i < count; i++) list.column[i] = i + 1;
  return list;
}

bool has_column(const column_list *list, int column) {
  for (int i = 0; i < list->count; i++)
    if (list->column[i] == column) return true;
  return false;
}

/* Returns the end of an integer from `least` to `most`, or null. */
static const char *scan_bounded(const char *text, int64_t least, int64_t most, int64_t *result) {
  number n;
  const char *end = number_scan(text, &n);
  if (!end || n.kind != NUMBER_INTEGER || n.negative || n.magnitude > (uint64_t)most)
    return nullptr;
  *result = (int64_t)n.magnitude;
  return *result >= least ? end : nullptr;
}

static bool parse_count(const char *name, const char *text, int64_t least, int64_t most,
                        int64_t *result, problem *p) {
  const char *end = scan_bounded(text, least, most, result);
  return (end && !*end) ||
         problem_note(p, 0, "--%s takes a number from %" PRId64 " to %" PRId64 ", not \"%s\"", name,
                      least, most, text);
}

static bool parse_columns(const char *name, const char *text, int most, column_list *list,
                          problem *p) {
  *list = (column_list){.given = true};
  for (const char *at = text;; at++) {
    int64_t column = 0;
    at = scan_bounded(at, 1, MAX_COLUMNS, &column);
    if (!at || (*at && *at != ','))
      return problem_note(p, 0, "--%s takes column numbers from 1 to %d, not \"%s\"", name,
                          MAX_COLUMNS, text);
    if (list->count == most) return problem_note(p, 0, "--%s takes at most %d columns", name, most);
    if (has_column(list, (int)column))
      return problem_note(p, 0, "--%s names column %d twice", name, (int)column);
    list->column[list->count++] = (int)column;
    if (!*at) return true;
  }
}

static bool parse_keep(const char *text, keep_rule *keep, problem *p) {
  static const char *const names[] = {"first", "last", "sum", "min", "max", "count", "all"};
  for (*keep = KEEP_FIRST; *keep <= KEEP_ALL; ++*keep)
    if (strcmp(text, names[*keep]) == 0) return true;
  return problem_note(p, 0, "--keep takes first, last, sum, min, max, count or all, not \"%s\"",
                      text);
}

static bool parse_separator(const char *text, char *separator, problem *p) {
  static const char *const names[] = {"tab", "semicolon", "comma", "space"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    *separator = "\t;, "[i];
    if (strcmp(text, names[i]) == 0 || (text[0] == *separator && !text[1])) return true;
  }
  return problem_note(p, 0, "--separator takes tab, semicolon, comma or space, not \"%s\"", text);
}

static bool apply(command_id command, int id, const char *text, options *o, problem *p) {
  switch (id) {
    case OUTPUT:
      o->output = strcmp(text, "-") == 0 ? nullptr : text;
      return *text || problem_note(p, 0, "-o needs a file name");
    case KEY:
      return parse_columns("key", text,
                           command == COMMAND_BUILD ? MAX_BUILD_KEY_COLUMNS : MAX_KEY_FIELDS,
                           &o->key, p);
    case VALUE:
      o->value = (column_list){.given = true};
      return strcmp(text, "none") == 0 ||
             parse_columns("value", text, MAX_VALUE_FIELDS, &o->value, p);
    case KEEP:
      return parse_keep(text, &o->keep, p);
    case SKIP:
      o->text.skip_given = true;
      return parse_count("skip", text, 0, TEXT_HEAD_SIZE, &o->text.skip, p);
    case SEPARATOR:
      return parse_separator(text, &o->text.separator, p);
    case BLOCK_SIZE:
      return parse_count("block-size", text, 1, MAX_BLOCK_SIZE, &o->block_size, p);
    case UNSORTED:
      o->unsorted = true;
      break;
    case DECIMAL_COMMA:
      o->text.decimal_comma = true;
      break;
    case PROGRESS:
      o->progress = PROGRESS_ALWAYS;
      break;
    case NO_PROGRESS:
      o->progress = PROGRESS_NEVER;
      break;
    default:
      o->help = true;
  }
  return true;
}

static bool parse_flags(command_id command, int argc, char **argv, options *o, problem *p) {
  struct option accepted[KNOWN + 1] = {{}};
  for (int i = 0, count = 0; i < KNOWN; i++)
    if (known[i].commands & 1 << command)
      accepted[count++] = (struct option){
          .name = known[i].name, .has_arg = known[i].argument != nullptr, .val = known[i].id};
  const char *letters = command == COMMAND_INFO ? ":h" : ":ho:";
  for (int id; (id = getopt_long(argc, argv, letters, accepted, nullptr)) != -1;) {
    if (id == ':') return problem_note(p, 0, "%s needs an argument", argv[optind - 1]);
    if (id == '?' && (optopt == HELP || optopt >= KEY))
      return problem_note(p, 0, "%.*s takes no argument", (int)strcspn(argv[optind - 1], "="),
                          argv[optind - 1]);
    if (id == '?' && optopt > 0) return problem_note(p, 0, "%s has no option -%c", argv[0], optopt);
    if (id == '?') return problem_note(p, 0, "%s has no option %s", argv[0], argv[optind - 1]);
    if (!apply(command, id, optarg, o, p)) return false;
  }
  return true;
}

static bool check_build(const options *o, problem *p) {
  if (o->input_count == 0) return problem_note(p, 0, "build needs an INPUT");
  if (!o->output) return problem_note(p, 0, "build needs -o TABLE, the file to save the table in");
  if (o->keep == KEEP_COUNT && o->value.count)
    return problem_note(p, 0, "--keep count counts rows and takes no --value");
  if (needs_values(o->keep) && o->value.given && !o->value.count)
    return problem_note(p, 0, "--keep sum, min, max and all need a value, not --value none");
  return true;
}

bool options_parse(command_id command, int argc, char **argv, options *o, problem *p) {
  *o = (options){.block_size = DEFAULT_BLOCK_SIZE};
  if (!parse_flags(command, argc, argv, o, p)) return false;
  if (o->help) return true;
  if (command != COMMAND_BUILD && optind < argc) o->table = argv[optind++];
  o->inputs = argv + optind;
  o->input_count = argc - optind;
  switch (command) {
    case COMMAND_BUILD:
      return check_build(o, p);
    case COMMAND_QUERY:
      return o->input_count == 1 || problem_note(p, 0, "query takes one TABLE and one INPUT");
    case COMMAND_DUMP:
      return (o->table && !o->input_count) || problem_note(p, 0, "dump takes one TABLE");
    default:
      return !o->input_count || problem_note(p, 0, "info takes one TABLE or none");
  }
}
