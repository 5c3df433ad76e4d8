/* Values this long, from a table this small, leave the call little to do but move them. The arrays
 * are in the back end's own memory, so that no copy from the host is on the clock. */
#include "exchange.h"

#include <inttypes.h>
#include <stdlib.h>

#include "run.h"

enum {
  VALUE_BYTES = 4096,
  VALUE_WORDS = VALUE_BYTES / sizeof(uint64_t),
  KEYS_A_RANK = 256,
  GPU_QUERIES = 1 << 15,
  HOST_QUERIES = 1 << 12,
  REPEATS = 3
};

typedef struct {
  uint64_t *keys, *values;
} entry_arrays;

typedef struct {
  bench_run run;
  roost_table *table;
  int64_t n;
  entry_arrays host, device;
} exchange;

static uint64_t word_of(uint64_t key, int word) { return random_bits(key, (uint64_t)word); }

static entry_arrays allocate_entries(const bench_processor *where, int64_t n) {
  return (entry_arrays){where->allocate((size_t)n * sizeof(uint64_t)),
                        where->allocate((size_t)n * VALUE_BYTES)};
}

static void release_entries(const bench_processor *where, entry_arrays arrays) {
  where->release(arrays.keys);
  where->release(arrays.values);
}

static bool allocate_arrays(exchange *e) {
  e->host = allocate_entries(&e->run.plain, e->n);
  e->device = allocate_entries(&e->run.device, e->n);
  bool allocated = e->host.keys && e->host.values && e->device.keys && e->device.values;
  if (over_ranks(MPI_MIN, allocated) && allocated) return true;
  tell(&e->run, "a rank has no memory for the %" PRId64 " MiB of the trial exchange",
       e->n * VALUE_BYTES >> 20);
  return false;
}

static bool fill_table(exchange *e) {
  roost_table_options options = ROOST_TABLE_OPTIONS_INIT;
  options.key_size = sizeof(uint64_t);
  options.value_size = VALUE_BYTES;
  if (!succeeded(&e->run, roost_table_create(e->run.context, &options, &e->table))) return false;
  uint64_t *word = e->host.values;
  for (int i = 0; i < KEYS_A_RANK; i++) {
    e->host.keys[i] = (uint64_t)e->run.rank * KEYS_A_RANK + i;
    for (int j = 0; j < VALUE_WORDS; j++) *word++ = word_of(e->host.keys[i], j);
  }
  return succeeded(&e->run,
                   roost_insert(e->table, KEYS_A_RANK, e->host.keys, e->host.values, nullptr));
}

/* Each repeat asks for other keys, so that bytes left in a buffer cannot pass for an answer. */
static void draw_queries(exchange *e, int repeat) {
  const bench_run *run = &e->run;
  int64_t first = ((int64_t)repeat * run->ranks + run->rank) * e->n;
  for (int64_t i = 0; i < e->n; i++) {
    e->host.keys[i] = random_place(first + i, (uint64_t)run->ranks * KEYS_A_RANK);
  }
  require(run, run->device.copy(e->device.keys, e->host.keys, (size_t)e->n * sizeof(uint64_t)));
}

static bool answers_are_right(exchange *e) {
  const bench_run *run = &e->run;
  require(run, run->device.copy(e->host.values, e->device.values, (size_t)e->n * VALUE_BYTES));
  const uint64_t *word = e->host.values;
  int64_t wrong = 0;
  for (int64_t i = 0; i < e->n; i++) {
    for (int j = 0; j < VALUE_WORDS; j++) wrong += *word++ != word_of(e->host.keys[i], j);
  }
  int64_t first_rank = over_ranks(MPI_MIN, wrong ? run->rank : run->ranks);
  if (first_rank == run->ranks) return true;
  tell(run, "rank %" PRId64 " got wrong data in the trial exchange; try another ROOST_TRANSPORT",
       first_rank);
  return false;
}

static int64_t bytes_sent(const exchange *e) {
  roost_stats stats = ROOST_STATS_INIT;
  roost_table_stats(e->table, &stats);
  return over_ranks(MPI_SUM, stats.bytes_sent);
}

static bool time_finds(exchange *e, exchange_figures *figures) {
  double seconds[1 + REPEATS];
  int64_t sent_before = bytes_sent(e);
  for (int repeat = 0; repeat <= REPEATS; repeat++) {
    draw_queries(e, repeat);
    double start = start_clock();
    roost_status status = roost_find(e->table, e->n, e->device.keys, e->device.values, nullptr);
    if (!succeeded(&e->run, status)) return false;
    seconds[repeat] = stop_clock(start);
    if (!answers_are_right(e)) return false;
  }
  figures->bytes = (double)(bytes_sent(e) - sent_before) / (1 + REPEATS) / e->run.ranks;
  figures->seconds = median_of_repeats(&e->run, seconds);
  figures->gpu_sharers = on_gpu(&e->run) ? e->run.sharers : 0;
  return true;
}

bool try_exchange(roost_context *context, exchange_figures *figures) {
  exchange e = {.run = {.command = "info", .context = context, .options.repeats = REPEATS}};
  MPI_Comm_rank(MPI_COMM_WORLD, &e.run.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &e.run.ranks);
  choose_processors(&e.run);
  e.n = on_gpu(&e.run) ? GPU_QUERIES : HOST_QUERIES;
  bool ok = allocate_arrays(&e) && fill_table(&e) && time_finds(&e, figures);
  release_entries(&e.run.plain, e.host);
  release_entries(&e.run.device, e.device);
  return succeeded(&e.run, roost_table_destroy(&e.table)) && ok;
}
