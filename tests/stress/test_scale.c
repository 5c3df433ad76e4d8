/* Counts past 32 bits, and tables that fill the GPU. Rates are printed, and never checked. */
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "harness/arrays.h"
#include "harness/folder.h"
#include "harness/gpu.h"
#include "loads.h"

static bool skip_unless_alone(int64_t bytes) {
  return skip_if(at_full_size() && rig.ranks > 1, "runs on one rank") || skip_without_room(bytes);
}

static double in_gib(int64_t bytes) { return (double)bytes / (double)GIB; }

/* Inserts new keys and finds them again. */
static void fill(load *l, series all) {
  l->seconds = 0;
  check_calls(l, INSERT, all, ROOST_ABSENT);
  const double inserting = l->seconds;
  check_calls(l, FIND, all, ROOST_PRESENT);
  const roost_stats stats = stats_of(l->table);
  report("%" PRId64 " keys: insert %.2f G/s, find %.2f G/s; %" PRId64 " slots in %.2f GiB, %" PRId64
         " growths",
         all.n, 1e-9 * (double)all.n / inserting, 1e-9 * (double)all.n / (l->seconds - inserting),
         stats.slots, in_gib(stats.table_bytes), stats.growths);
}

TEST(one_call_takes_more_than_2_to_the_31_keys) {
  if (skip_unless_alone(42 * GIB)) return;
  const series all = numbers(0, sized((INT64_C(1) << 31) + 1001, 300001));
  load l = open_load(default_context(), load_options(4, 4, all.n), all.n);
  fill(&l, all);
  check_export(&l, all);
  check_calls(&l, ERASE, all, ROOST_PRESENT);
  CHECK_EQUAL(size_of(l.table), 0);
  close_load(&l);
}

TEST(a_table_of_100_keys_answers_2_to_the_31_lookups_and_one) {
  if (skip_unless_alone(20 * GIB)) return;
  series queries = numbers(0, 100);
  load l =
      open_load(default_context(), load_options(4, 4, 0), sized((INT64_C(1) << 31) + 1, 300001));
  check_calls(&l, INSERT, queries, ROOST_ABSENT);
  queries.n = l.room;
  check_call(&l, FIND, queries, ROOST_PRESENT, queries);
  report("%" PRId64 " lookups in one call", queries.n);
  close_load(&l);
}

TEST(more_than_2_to_the_32_slots_are_filled_exported_and_cleared) {
  if (skip_unless_alone(45 * GIB)) return;
  const series all = numbers(0, sized((INT64_C(1) << 32) + 1001, 300001));
  load l = open_load(default_context(), load_options(8, 0, all.n), (all.n / 8) + 1);
  fill(&l, all);
  check_export(&l, all);
  CHECK_OK(roost_clear(l.table));
  check_calls(&l, FIND, numbers(all.n - l.room, l.room), ROOST_ABSENT);
  check_export(&l, numbers(0, 0));
  close_load(&l);
}

/* Of 8+8 bytes at the default max_load. */
static int64_t keys_that_fill(int64_t bytes) { return bytes / 16 * 85 / 100; }

TEST(a_table_fills_nine_tenths_of_the_gpu) {
  const int64_t bytes = sized(device_bytes() / 1000 * 901, 5 << 20);
  if (skip_unless_alone(bytes + (bytes / 25))) return;
  const series all = numbers(0, keys_that_fill(bytes));
  load l = open_load(default_context(), load_options(8, 8, all.n), all.n / 64);
  fill(&l, all);
  check_calls(&l, FIND, numbers(all.n, l.room), ROOST_ABSENT);
  CHECK(sum_over_ranks(stats_of(l.table).table_bytes) >= bytes);
  CHECK_EQUAL(stats_of(l.table).growths, 0);
  close_load(&l);
}

TEST(a_table_that_fills_half_of_the_gpu_grows) {
  const int64_t bytes = sized(device_bytes() / 2, 5 << 20);
  if (skip_unless_alone(bytes / 10 * 17)) return;
  const int64_t n = keys_that_fill(bytes);
  load l = open_load(default_context(), load_options(8, 8, n), n / 10);
  fill(&l, numbers(0, n));
  CHECK_EQUAL(stats_of(l.table).growths, 0);
  fill(&l, numbers(n, n / 10));
  CHECK(stats_of(l.table).growths > 0);
  check_calls(&l, FIND, numbers(0, n), ROOST_PRESENT);
  CHECK_EQUAL(size_of(l.table), n + (n / 10));
  close_load(&l);
}

static int64_t bytes_for_8_and_8(int64_t n, bool reserved) {
  load l =
      open_load(default_context(), load_options(8, 8, reserved ? n : 0), reserved ? n / 2 : n / 10);
  fill(&l, numbers(0, n));
  const int64_t bytes = sum_over_ranks(stats_of(l.table).table_bytes);
  report("%.3f bytes a key, %s", (double)bytes / (double)n, reserved ? "reserved" : "grown");
  close_load(&l);
  return bytes;
}

TEST(memory_per_key_is_the_same_at_ten_times_the_size) {
  if (skip_unless_alone(60 * GIB)) return;
  const int64_t n = sized(100000000, 300000 * (int64_t)rig.ranks);
  const int64_t usual = bytes_for_8_and_8(n, true);
  CHECK_AT_MOST(usual, n * 16 * 103 / 85);
  CHECK_AT_MOST(bytes_for_8_and_8(10 * n, true), usual * 101 / 10);
  CHECK_AT_MOST(bytes_for_8_and_8(10 * n, false), 10 * n * 16 * 5 / 2);
}

TEST(one_rank_sends_another_more_than_2_gib) {
  if (skip_if(rig.ranks != 2, "runs on two ranks") || skip_without_room(36 * GIB)) return;
  enum { VALUE_SIZE = 4096 };
  const int64_t bytes = sized(2 * GIB, 4 << 20);
  const series all = numbers(0, bytes / VALUE_SIZE * 22 / 10);
  const series mine = numbers(0, rig.rank == 0 ? all.n : 0);
  /* Enough for one round, so that only the length of a message can cut the transfer up. */
  roost_context_options options = ROOST_CONTEXT_OPTIONS_INIT;
  options.scratch_limit = 12 * bytes;
  roost_context *context = new_context(&options);
  load l =
      open_load(context, load_options(8, VALUE_SIZE, all.n), rig.rank == 0 ? all.n : all.n / 4);
  check_call(&l, INSERT, mine, ROOST_ABSENT, mine);
  check_call(&l, FIND, mine, ROOST_PRESENT, mine);
  CHECK(stats_of(l.table).bytes_sent > bytes);
  report("%.3f GiB sent, and as much sent back", in_gib(stats_of(l.table).bytes_sent));
  check_export(&l, all);
  close_load(&l);
  CHECK_OK(roost_context_destroy(&context));
}

TEST(a_checkpoint_passes_4_gib) {
  const series all = numbers(0, sized((4 * GIB / 16) + 1000001, 300001));
  struct statvfs disk = {};
  CHECK(statvfs(".", &disk) == 0);
  if (skip_unless_alone(12 * GIB) ||
      skip_if(sum_over_ranks((int64_t)(disk.f_bavail * disk.f_frsize) < 17 * all.n) > 0,
              "the working directory has too little free space")) {
    return;
  }
  const char *path = open_folder();
  load l = open_load(default_context(), load_options(8, 8, all.n), all.n / 2);
  check_calls(&l, INSERT, all, ROOST_ABSENT);
  const double start = MPI_Wtime();
  CHECK_OK(roost_save(l.table, path));
  const double saved = MPI_Wtime();
  CHECK_OK(roost_table_destroy(&l.table));
  CHECK_OK(roost_load(default_context(), path, nullptr, &l.table));
  struct stat file = {};
  CHECK(stat(path, &file) == 0 && file.st_size > 16 * all.n);
  report("%.3f GiB saved in %.1f s and loaded in %.1f s", in_gib(file.st_size), saved - start,
         MPI_Wtime() - saved);
  check_export(&l, all);
  close_load(&l);
  close_folder(1);
}

/* ---- A GPU that is really full ---- */

#if ROOST_WITH_CUDA
enum { MOST_BALLAST = 256 };

/* Takes all that cudaMalloc gives, in ever smaller blocks. Returns how many. */
static int take_ballast(void **blocks) {
  int count = 0;
  for (size_t bytes = (size_t)device_bytes(); bytes >= 1 << 20 && count < MOST_BALLAST;) {
    if (cudaMalloc(&blocks[count], bytes) == cudaSuccess) {
      count++;
    } else {
      bytes /= 2;
    }
  }
  cudaGetLastError();
  return count;
}

static void insert_on_a_full_gpu(roost_table_options options) {
  enum { EARLIER = 1000000, ADDED = 30 * EARLIER };
  const series added = numbers(EARLIER, ADDED);
  options.capacity = 3 * EARLIER;
  load l = open_load(default_context(), options, ADDED);
  uint8_t *outcome = allocate_poisoned(MEMORY_DEVICE, ADDED);
  check_calls(&l, INSERT, numbers(0, EARLIER), ROOST_ABSENT);
  void *ballast[MOST_BALLAST];
  const int blocks = take_ballast(ballast);

  CHECK_AGREED(call_series(&l, INSERT, added, true), ROOST_ERR_MEMORY, 0);
  const int64_t applied = outcomes_equal_to(&l, ADDED, ROOST_ABSENT);
  report("%" PRId64 " of %d inputs applied; %s", applied, ADDED, roost_last_error());
  CHECK_EQUAL(outcomes_equal_to(&l, ADDED, ROOST_SKIPPED), ADDED - applied);
  CHECK_CUDA(cudaMemcpy(outcome, l.arrays.outcome, ADDED, cudaMemcpyDeviceToDevice));
  CHECK_EQUAL(size_of(l.table), EARLIER + applied);
  check_calls(&l, FIND, numbers(0, EARLIER), ROOST_PRESENT);
  CHECK_OK(call_series(&l, FIND, added, true));
  CHECK(do_work((work){UNFOUND_APPLIED, added, l.arrays, .earlier = outcome}) == 0);
  options.capacity = ADDED;
  roost_table *second = nullptr;
  CHECK_AGREED(roost_table_create(default_context(), &options, &second), ROOST_ERR_MEMORY, 0);
  CHECK_AGREED(roost_reserve(l.table, 2 * ADDED), ROOST_ERR_MEMORY, 0);

  for (int i = 0; i < blocks; i++) CHECK_CUDA(cudaFree(ballast[i]));
  /* A multi table would take the applied inputs a second time. */
  if (options.multi) check_calls(&l, ERASE, added, NO_OUTCOME);
  check_calls(&l, INSERT, added, NO_OUTCOME);
  check_export(&l, numbers(0, EARLIER + ADDED));
  release_memory(MEMORY_DEVICE, outcome);
  close_load(&l);
}
#endif

TEST(a_full_gpu_fails_a_call_and_loses_nothing) {
  if (skip_if(!at_full_size(), "needs a GPU to itself") || skip_unless_alone(12 * GIB)) return;
#if ROOST_WITH_CUDA
  for (int kind = 0; kind < 4; kind++) insert_on_a_full_gpu(kind_options(kind));
#endif
}

/* It is here because nothing can use the GPU after it, and compute-sanitizer would report it. */
STAGED_TEST(a_failure_of_cuda_is_fatal_and_destroy_returns, STAGE_LAST) {
  if (skip_if(!at_full_size() || rig.ranks > 1, "runs on one GPU rank")) return;
#if ROOST_WITH_CUDA
  roost_context *context = new_context(nullptr);
  roost_table *table = new_table(context, kind_options(0));
  int64_t key = 0;
  CHECK_OK(roost_insert(table, 1, &key, &key, nullptr));
  trap_on_gpu();
  CHECK_STATUS(roost_erase(table, 1, &key, nullptr), ROOST_ERR_FATAL);
  CHECK_SAYS("CUDA failed");
  CHECK_STATUS(roost_size(table, &key), ROOST_ERR_FATAL);
  CHECK_OK(roost_table_destroy(&table));
  CHECK_OK(roost_context_destroy(&context));
#endif
}
