/* Saves tables as a user's own program would, without the label that `roost build` writes. */
#include <roost.h>
#include <stdio.h>

static void require(roost_status status) {
  if (status == ROOST_OK) return;
  fprintf(stderr, "%s\n", roost_last_error());
  MPI_Abort(MPI_COMM_WORLD, 1);
}

static void save(roost_context *context, const char *path, int size, roost_type type,
                 const void *keys, const void *values) {
  roost_table_options options = ROOST_TABLE_OPTIONS_INIT;
  options.key_size = options.value_size = size;
  options.value_type = type;
  roost_table *table = NULL;
  require(roost_table_create(context, &options, &table));
  require(roost_insert(table, 2, keys, values, NULL));
  require(roost_table_set_label(table, "cell masses"));
  require(roost_save(table, path));
  require(roost_table_destroy(&table));
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  roost_context *context = NULL;
  require(roost_context_create(MPI_COMM_WORLD, NULL, &context));
  save(context, "narrow.roost", 4, ROOST_F32, (int32_t[]){7, -1}, (float[]){0.1F, -2});
  save(context, "wide.roost", 8, ROOST_I64, (int64_t[]){7, -1}, (int64_t[]){-70, 10});
  require(roost_context_destroy(&context));
  MPI_Finalize();
  return 0;
}
