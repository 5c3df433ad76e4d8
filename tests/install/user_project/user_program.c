/* A user's program, built against an installed Roost, once as C and once as C++. */
#include <roost.h>
#include <stdio.h>

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  roost_context_options context_options = ROOST_CONTEXT_OPTIONS_INIT;
  roost_table_options options = ROOST_TABLE_OPTIONS_INIT;
  roost_stats stats = ROOST_STATS_INIT;
  options.key_size = sizeof(int32_t);
  roost_context *context = NULL;
  roost_table *table = NULL;
  const int32_t keys[] = {5, 9, 5};
  int64_t size = 0;

  const int failed = roost_context_create(MPI_COMM_WORLD, &context_options, &context) ||
                     roost_table_create(context, &options, &table) ||
                     roost_insert(table, 3, keys, NULL, NULL) || roost_size(table, &size) ||
                     roost_table_stats(table, &stats) || roost_table_destroy(&table) ||
                     roost_context_destroy(&context);
  if (failed) fprintf(stderr, "%s\n", roost_last_error());
  MPI_Finalize();
  return failed || size != 2;
}
