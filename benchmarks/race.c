#include "race.h"

#include <roost.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "core/hash.h"

enum { INSERT, FIND_PRESENT, FIND_ABSENT, CALLS };
enum { WALL_CLOCK, PROCESSOR_CLOCK, CLOCKS };

static const char *const call_names[CALLS] = {"insert", "find, present", "find, absent"};

typedef struct {
  int64_t entries; /* over all ranks */
  int64_t n;       /* on this one */
  uint64_t *keys[CALLS];
  uint64_t *values, *answers;
} workload;

typedef struct {
  double seconds[CALLS][CLOCKS];
} best_times;

static void require(bool holds, const char *who, const char *fault) {
  if (holds) return;
  fprintf(stderr, "%s: %s\n", who, fault);
  MPI_Abort(MPI_COMM_WORLD, 1);
  exit(1);
}

/* ---- Roost, with default options but for the capacity ---- */

static roost_context *context;

static void *create_table(int64_t entries) {
  roost_table_options options = ROOST_TABLE_OPTIONS_INIT;
  options.key_size = options.value_size = sizeof(uint64_t);
  options.capacity = entries;
  roost_table *table = nullptr;
  roost_table_create(context, &options, &table);
  return table;
}

static bool insert_keys(void *table, int64_t n, const uint64_t *keys, const uint64_t *values) {
  return roost_insert(table, n, keys, values, nullptr) == ROOST_OK;
}

static bool find_keys(void *table, int64_t n, const uint64_t *keys, uint64_t *values) {
  return roost_find(table, n, keys, values, nullptr) == ROOST_OK;
}

static void destroy_table(void *table) { roost_table_destroy(&(roost_table *){table}); }

static const struct contender roost = {.name = "Roost",
                                       .distributed = true,
                                       .create = create_table,
                                       .insert = insert_keys,
                                       .find = find_keys,
                                       .destroy = destroy_table};

/* ---- The race ---- */

static uint64_t value_of(uint64_t key) { return key | 1; }

static uint64_t *allocate_words(int64_t n) {
  uint64_t *words = calloc((size_t)n, sizeof *words);
  require(words != nullptr, "race", "out of memory");
  return words;
}

/* Each rank looks up the keys that the next one inserted, shuffled. */
static workload make_workload(int64_t n, int rank, int ranks) {
  workload w = {n * ranks, n, {nullptr}, allocate_words(n), allocate_words(n)};
  for (int call = 0; call < CALLS; call++) w.keys[call] = allocate_words(n);
  for (int64_t i = 0; i < n; i++) {
    w.keys[INSERT][i] = scramble((uint64_t)(rank * n + i));
    w.values[i] = value_of(w.keys[INSERT][i]);
    w.keys[FIND_ABSENT][i] = scramble((uint64_t)((ranks + rank) * n + i));
    uint64_t place = w.keys[FIND_ABSENT][i] % (uint64_t)(i + 1);
    w.keys[FIND_PRESENT][i] = w.keys[FIND_PRESENT][place];
    w.keys[FIND_PRESENT][place] = scramble((uint64_t)((rank + 1) % ranks * n + i));
  }
  return w;
}

static void free_workload(workload *w) {
  for (int call = 0; call < CALLS; call++) free(w->keys[call]);
  free(w->values);
  free(w->answers);
}

static void add_clocks(double seconds[CLOCKS], double sign) {
  seconds[WALL_CLOCK] += sign * MPI_Wtime();
  seconds[PROCESSOR_CLOCK] += sign * (double)clock() / CLOCKS_PER_SEC;
}

static void check_answers(const char *who, const workload *w, int call) {
  for (int64_t i = 0; i < w->n; i++) {
    uint64_t expected = call == FIND_PRESENT ? value_of(w->keys[call][i]) : 0;
    require(w->answers[i] == expected, who, "a wrong answer");
  }
}

static void run_round(const struct contender *who, const workload *w, best_times *best) {
  void *table = who->create(w->entries);
  require(table != nullptr, who->name, "no table");
  for (int call = 0; call < CALLS; call++) {
    double seconds[CLOCKS] = {};
    memset(w->answers, 0, (size_t)w->n * sizeof *w->answers);
    MPI_Barrier(MPI_COMM_WORLD);
    add_clocks(seconds, -1);
    bool done = call == INSERT ? who->insert(table, w->n, w->keys[call], w->values)
                               : who->find(table, w->n, w->keys[call], w->answers);
    add_clocks(seconds, 1);
    require(done, who->name, "a call failed");
    if (call != INSERT) check_answers(who->name, w, call);
    MPI_Allreduce(MPI_IN_PLACE, seconds, CLOCKS, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    for (int i = 0; i < CLOCKS; i++) {
      double *kept = &best->seconds[call][i];
      if (*kept == 0 || seconds[i] < *kept) *kept = seconds[i];
    }
  }
  who->destroy(table);
}

static void report(const char *peer, int64_t entries, best_times ours, best_times theirs) {
  double millions = (double)entries / 1e6;
  printf("%-15s %26s   %26s\n", "million keys/s", "by the wall clock", "by processor time");
  printf("%-15s %8s %8s %8s   %8s %8s %8s\n", "", "Roost", peer, "ratio", "Roost", peer, "ratio");
  for (int call = 0; call < CALLS; call++) {
    printf("%-13s", call_names[call]);
    for (int i = 0; i < CLOCKS; i++) {
      double our = ours.seconds[call][i];
      double their = theirs.seconds[call][i];
      printf("   %8.1f %8.1f %8.2f", millions / our, millions / their, their / our);
    }
    printf("\n");
  }
}

static int64_t read_count(int argc, char **argv, int place, int64_t otherwise) {
  if (place >= argc) return otherwise;
  char *end = nullptr;
  double count = strtod(argv[place], &end);
  require(!*end && count >= 1 && count <= 1e9, "usage", "[ENTRIES [ROUNDS]], each from 1 to 1e9");
  return (int64_t)count;
}

int race(int argc, char **argv, const struct contender *peer) {
  int rank = 0;
  int ranks = 0;
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  require(peer->distributed || ranks == 1, peer->name, "runs on one rank only");
  int64_t entries = read_count(argc, argv, 1, 10000000);
  int64_t rounds = read_count(argc, argv, 2, 5);

  roost_context_options options = ROOST_CONTEXT_OPTIONS_INIT;
  options.backend = ROOST_BACKEND_HOST;
  roost_status status = roost_context_create(MPI_COMM_WORLD, &options, &context);
  require(status == ROOST_OK, roost.name, roost_last_error());
  workload w = make_workload(divide_up(entries, ranks), rank, ranks);
  best_times ours = {};
  best_times theirs = {};
  for (int64_t round = 0; round < rounds; round++) {
    run_round(&roost, &w, &ours);
    run_round(peer, &w, &theirs);
  }
  if (rank == 0) {
    printf("%lld entries, %d rank(s), Roost on %s, best of %lld\n", (long long)w.entries, ranks,
           roost_context_device(context), (long long)rounds);
    report(peer->name, w.entries, ours, theirs);
  }
  free_workload(&w);
  roost_context_destroy(&context);
  MPI_Finalize();
  return 0;
}
