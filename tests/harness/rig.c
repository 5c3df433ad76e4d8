/* What the run stands on: its GPU, back end and transport, and the contexts that cases share. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "allocator.h"
#include "gpu.h"
#include "harness.h"
#include "runner.h"

test_rig rig;
static roost_context *shared_default, *shared_tight;

const char *backend_name() { return rig.cuda ? "cuda" : "host"; }

const char *transport_name() { return roost_transport_string(rig.transport); }

/* Whether the environment asks for something other than this. */
static bool asks_otherwise(const char *variable, const char *name) {
  const char *asked = getenv(variable);
  return asked && asked[0] && strcmp(asked, name) != 0;
}

#if ROOST_WITH_CUDA
void start_gpu() {
  int devices = 0;
  if (asks_otherwise("ROOST_BACKEND", "cuda") || cudaGetDeviceCount(&devices) != cudaSuccess)
    return;
  /* Before MPI_Init only the launcher knows the local rank. */
  const char *local_rank = getenv("OMPI_COMM_WORLD_LOCAL_RANK");
  if (!local_rank) local_rank = getenv("SLURM_LOCALID");
  CHECK_CUDA(cudaSetDevice(local_rank ? (int)strtol(local_rank, nullptr, 10) % devices : 0));
}

static bool ranks_share_a_gpu() {
  int device = 0;
  struct cudaDeviceProp properties = {};
  CHECK_CUDA(cudaGetDevice(&device));
  CHECK_CUDA(cudaGetDeviceProperties(&properties, device));
  cudaUUID_t *all = case_memory(rig.ranks, sizeof *all);
  MPI_Allgather(&properties.uuid, sizeof *all, MPI_BYTE, all, sizeof *all, MPI_BYTE,
                MPI_COMM_WORLD);
  int64_t equal = 0;
  for (int rank = 0; rank < rig.ranks; rank++) {
    equal += memcmp(&all[rank], &properties.uuid, sizeof *all) == 0;
  }
  return sum_over_ranks(equal) > rig.ranks;
}
#else
void start_gpu() {}
static bool ranks_share_a_gpu() { return false; }
#endif

bool open_rig() {
  const roost_status status = roost_context_create(MPI_COMM_WORLD, nullptr, &shared_default);
  if (status == ROOST_ERR_UNAVAILABLE || !CHECK_OK(status)) return false;
  rig.cuda = roost_context_backend(shared_default) == ROOST_BACKEND_CUDA;
  rig.transport = roost_context_transport(shared_default);
  rig.shares_gpu = rig.cuda && ranks_share_a_gpu();
  CHECK(!asks_otherwise("ROOST_BACKEND", backend_name()));
  CHECK(!rig.cuda || !asks_otherwise("ROOST_TRANSPORT", transport_name()));
  CHECK(rig.cuda || rig.transport == ROOST_TRANSPORT_MPI_HOST);
  return true;
}

int64_t by_scale(int64_t full, int64_t brief, int64_t tiny) {
  const int64_t choices[] = {[SCALE_FULL] = full, [SCALE_BRIEF] = brief, [SCALE_TINY] = tiny};
  return choices[rig.scale];
}

bool takes_turn(int64_t turn, int64_t one_in) {
  return rig.thorough || ((uint64_t)turn + rig.seed - 1) % (uint64_t)one_in == 0;
}

roost_context *new_context(const roost_context_options *options) {
  roost_context *context = nullptr;
  if (CHECK_OK(roost_context_create(MPI_COMM_WORLD, options, &context))) {
    CHECK_EQUAL(roost_context_backend(context), rig.cuda ? ROOST_BACKEND_CUDA : ROOST_BACKEND_HOST);
    CHECK_EQUAL(roost_context_transport(context), rig.transport);
  }
  return context;
}

roost_context *default_context() {
  if (!shared_default) shared_default = new_context(nullptr);
  return shared_default;
}

roost_context *tight_context() {
  if (!shared_tight) {
    roost_context_options options = counted_options(&tight_allocator);
    options.scratch_limit = TIGHT_SCRATCH;
    shared_tight = new_context(&options);
  }
  return shared_tight;
}

void close_shared_contexts() {
  CHECK_OK(roost_context_destroy(&shared_default));
  CHECK_OK(roost_context_destroy(&shared_tight));
  CHECK_EQUAL(tight_allocator.held, 0);
  shared_default = shared_tight = nullptr;
  tight_allocator = (counting_allocator){};
}

roost_table_options table_options(int key_size, int value_size, roost_type value_type) {
  roost_table_options options = ROOST_TABLE_OPTIONS_INIT;
  options.key_size = key_size;
  options.value_size = value_size;
  options.value_type = value_type;
  return options;
}

roost_table *new_table(roost_context *context, roost_table_options options) {
  roost_table *table = nullptr;
  CHECK_OK(roost_table_create(context, &options, &table));
  return table;
}

roost_table_options options_of(const roost_table *table) {
  roost_table_options options = ROOST_TABLE_OPTIONS_INIT;
  CHECK_OK(roost_table_get_options(table, &options));
  return options;
}

roost_stats stats_of(const roost_table *table) {
  roost_stats stats = ROOST_STATS_INIT;
  CHECK_OK(roost_table_stats(table, &stats));
  return stats;
}

int64_t size_of(roost_table *table) {
  int64_t entries = -1;
  CHECK_OK(roost_size(table, &entries));
  return entries;
}

int64_t sum_over_ranks(int64_t mine) {
  int64_t sum = 0;
  MPI_Allreduce(&mine, &sum, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  return sum;
}

int64_t share_start(int64_t total, int rank) { return total * rank / rig.ranks; }

int64_t share_length(int64_t total) {
  return share_start(total, rig.rank + 1) - share_start(total, rig.rank);
}

roost_table_options width_options(int width) {
  static const int sizes[WIDTHS][2] = {{8, 8}, {4, 4}, {8, 0}, {4, 8}, {8, 4}, {4, 0}};
  static const roost_type types[] = {ROOST_BYTES, ROOST_U32, ROOST_U64};
  const int key_size = sizes[width][0];
  const int value_size = sizes[width][1];
  describe("%d+%d bytes", key_size, value_size);
  return table_options(key_size, value_size, types[value_size / 4]);
}

roost_table_options multi_options(int key_size, int value_size) {
  roost_table_options options = table_options(key_size, value_size, ROOST_U32);
  options.multi = 1;
  return options;
}

roost_table_options kind_options(int kind) {
  static const struct {
    int key_size, value_size;
    bool multi, ordered;
  } kinds[KINDS] = {{8, 8, false, false}, {16, 24, false, false}, {8, 4, true, false},
                    {4, 4, false, true},  {8, 12, false, true},   {12, 8, true, true},
                    {4, 0, false, false}, {12, 0, false, false}};
  roost_table_options options =
      table_options(kinds[kind].key_size, kinds[kind].value_size, ROOST_U32);
  options.multi = kinds[kind].multi;
  options.ordered = kinds[kind].ordered;
  describe("%d+%d bytes, multi %d, ordered %d", options.key_size, options.value_size, options.multi,
           options.ordered);
  return options;
}
