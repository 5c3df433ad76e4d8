/* The context and the table that a command works on. Every call is collective. */
#ifndef ROOST_CLI_SESSION_H
#define ROOST_CLI_SESSION_H

#include "schema.h"

typedef struct {
  roost_context *context;
  roost_table *table;
  schema schema;
  double started;
} session;

/* Makes the context, and loads the table unless its path is null. Close it even after failure. */
bool session_open(session *s, const char *table_path);
/* Ends a summary with the time taken and what the run used. */
void session_say_conditions(const session *s);
void session_close(session *s);

/* Reads a saved table's header, without a context. Only rank 0 gets *file filled in. */
bool inspect_table(const char *path, roost_file_info *file);

#endif
