/* The command line of build, query, dump and info. */
#ifndef ROOST_CLI_OPTIONS_H
#define ROOST_CLI_OPTIONS_H

#include "formats/text.h"
#include "progress.h"

typedef enum { COMMAND_BUILD, COMMAND_QUERY, COMMAND_DUMP, COMMAND_INFO } command_id;
typedef enum {
  KEEP_FIRST,
  KEEP_LAST,
  KEEP_SUM,
  KEEP_MIN,
  KEEP_MAX,
  KEEP_COUNT,
  KEEP_ALL
} keep_rule;

static inline bool folds_values(keep_rule keep) { return keep >= KEEP_SUM && keep <= KEEP_MAX; }
static inline bool needs_values(keep_rule keep) { return folds_values(keep) || keep == KEEP_ALL; }

typedef struct {
  bool given;
  int count;
  int column[MAX_VALUE_FIELDS];
} column_list;

typedef struct {
  bool help;
  const char *table; /* the one to read */
  char *const *inputs;
  int input_count;
  const char *output; /* null for standard output */
  column_list key, value;
  keep_rule keep;
  bool unsorted;
  text_options text;
  int64_t block_size;
  progress_mode progress;
} options;

/* argv[0] is the command's name. False for wrong usage, with the cause in *p. */
bool options_parse(command_id command, int argc, char **argv, options *o, problem *p);
/* Lists a command's options on standard output. */
void options_print_help(command_id command);

/* Columns 1 to count. */
column_list first_columns(int count);
bool has_column(const column_list *list, int column);

#endif
