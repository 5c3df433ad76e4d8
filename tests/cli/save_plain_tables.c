/* Saves tables as a user's own program would, without the label that `roost build` writes. */
#include <roost.h>
#include <stdio.h>

static void require(roost_status status) {
  if (status == ROOST_OK) return;
  fprintf(stderr, "%s\n", roost_last_error());
  MPI_Abort(MPI_COMM_WORLD, 1);
}

static void save(roost_context *context, const char *path, roost_table_options options,
                 const void *keys, const void *values) {
  options.size = sizeof options;
  roost_table *table = nullptr;
  require(roost_table_create(context, &options, &table));
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int64_t n = rank == 0 ? 2 : 0;
  int64_t ids[2];
  require(values ? roost_insert(table, n, keys, values, nullptr)
                 : roost_number(table, n, keys, ids, nullptr));
  require(roost_table_set_label(table, "cell masses"));
  require(roost_save(table, path));
  require(roost_table_destroy(&table));
}

static roost_table_options entries_of(int key_size, int value_size, roost_type type) {
  return (roost_table_options){.key_size = key_size, .value_size = value_size, .value_type = type};
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  roost_context *context = nullptr;
  require(roost_context_create(MPI_COMM_WORLD, nullptr, &context));
  save(context, "narrow.roost", entries_of(4, 4, ROOST_F32), (int32_t[]){7, -1},
       (float[]){0.1F, -2});
  save(context, "wide.roost", entries_of(8, 8, ROOST_I64), (int64_t[]){7, -1},
       (int64_t[]){-70, 10});
  save(context, "numbered.roost", entries_of(8, 8, ROOST_I64), (int64_t[]){7, -1}, nullptr);
  save(context, "voxels.roost", entries_of(12, 8, ROOST_F32), (int32_t[]){3, 2, 1, 3, -2, 1},
       (float[]){0.5F, 1, 2, 4});
  roost_table_options lists = entries_of(4, 4, ROOST_I32);
  lists.multi = lists.ordered = 1;
  lists.max_values = 5;
  save(context, "lists.roost", lists, (int32_t[]){7, 7}, (int32_t[]){9, -9});
  require(roost_context_destroy(&context));
  MPI_Finalize();
  return 0;
}
