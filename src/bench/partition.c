/* No public call splits for ranks that do not exist, so this goes to the context's back end. */
#include "partition.h"

#include <stdio.h>

#include "ceilings.h"
#include "context.h"
#include "report.h"
#include "trial.h"

typedef struct {
  int owners;
  double of_copy; /* the target, or 0 */
} partition_line;

static const partition_line lines[] = {{8, 0.65}, {64, 0}, {1024, 0.4}, {4096, 0}};

typedef enum { SPLIT, SPLIT_WITH_PLACES, RESTORE, PHASES } phase;
static const char *const phase_names[] = {"split", "split-places", "restore"};

typedef struct {
  trial entries;
  backend *backend;
  partition piece;
  char *keys, *values;
} partition_trial;

static void carve_arrays(partition_trial *p, carver *block, int owners) {
  const bench_run *run = p->entries.run;
  partition *piece = &p->piece;
  *piece = carve_partition(p->backend, block, run->keys, owners);
  piece->n = run->keys;
  piece->key_size = run->key_size;
  piece->value_size = run->value_size;
  piece->keys = p->keys = carve(block, piece->n, piece->key_size);
  piece->values = p->values = carve(block, piece->n, piece->value_size);
  piece->split_keys = carve(block, piece->n, piece->key_size);
  piece->split_values = carve(block, piece->n, piece->value_size);
}

static void await_backend(const partition_trial *p) {
  if (p->backend->ops->wait(p->backend)) require(p->entries.run, roost_last_error());
}

static measurement time_phase(partition_trial *p, phase timed) {
  const bench_run *run = p->entries.run;
  partition *piece = &p->piece;
  piece->wants_places = timed != SPLIT;
  double seconds[1 + MOST_REPEATS];
  for (int repeat = 0; repeat <= run->options.repeats; repeat++) {
    if (timed == RESTORE) poison(&p->entries, p->values, piece->n * piece->value_size);
    double start = start_clock();
    if (timed == RESTORE) {
      gather_rows(p->backend, p->values, piece->split_values, piece->places, piece->n,
                  piece->value_size);
    } else {
      p->backend->ops->partition(p->backend, piece);
    }
    await_backend(p);
    seconds[repeat] = stop_clock(start);
  }
  /* The rows count, read once and written once. The counting pass and the places do not. */
  int row_size = piece->value_size + (timed == RESTORE ? 0 : piece->key_size);
  return (measurement){.value_size = run->value_size,
                       .calls = 1,
                       .amount = 2 * piece->n * row_size,
                       .in_bytes = true,
                       .seconds = median_of_repeats(run, seconds)};
}

static uint64_t keys_out_of_order(const partition_trial *p) {
  enum { WINDOW_WORDS = 1 << 18 };
  static uint32_t window[WINDOW_WORDS];
  const partition *piece = &p->piece;
  int words = piece->key_size / 4;
  uint64_t wrong = 0;
  int previous = 0;
  for (int64_t first = 0; first < piece->n; first += WINDOW_WORDS / words) {
    int64_t n = least(WINDOW_WORDS / words, piece->n - first);
    p->backend->ops->copy(p->backend, window, piece->split_keys + first * piece->key_size,
                          (size_t)(n * piece->key_size));
    await_backend(p);
    for (int64_t i = 0; i < n; i++) {
      int owner = owner_of_key(window + i * words, piece->key_size, piece->owners);
      wrong += owner < previous;
      previous = owner;
    }
  }
  return wrong;
}

static bench_job entries_in(const partition_trial *p, void *keys, void *values) {
  bench_job job = first_keys(&p->entries, p->piece.n);
  job.keys = keys;
  job.values = values;
  return job;
}

static bool report_phases(partition_trial *p, double target) {
  const trial *t = &p->entries;
  const partition *piece = &p->piece;
  bench_job inputs = entries_in(p, p->keys, p->values);
  prepare(t, CALL_INSERT, inputs);
  uint64_t digest = digest_of(t, inputs);
  for (phase timed = SPLIT; timed < PHASES; timed++) {
    if (timed != RESTORE) poison(t, piece->split_values, piece->n * piece->value_size);
    measurement row = time_phase(p, timed);
    bench_job results =
        timed == RESTORE ? inputs : entries_in(p, piece->split_keys, piece->split_values);
    if (!none_wrong(t, digest_of(t, results) != digest, "entries lost or torn") ||
        !none_wrong(t, timed == RESTORE ? 0 : keys_out_of_order(p), "keys in the wrong run")) {
      return false;
    }
    char name[32];
    snprintf(name, sizeof name, "%s-%d", phase_names[timed], piece->owners);
    row.name = name;
    row.target = target;
    report_row(t->run, &row);
  }
  return true;
}

static bool report_line(const bench_run *run, partition_line line, double copy_rate) {
  static const bench_line entries = {.name = "partition", .call = CALL_INSERT};
  partition_trial p = {.entries = plan_trial(run, &entries, &(batch_arrays){}),
                       .backend = run->context->backend};
  if (p.backend->ops->enter(p.backend)) require(run, roost_last_error());
  carver sizes = {};
  carve_arrays(&p, &sizes, line.owners);
  carver block = {allocate_everywhere(run, &run->device, (size_t)sizes.used), 0};
  bool right = block.base != nullptr;
  if (right) {
    carve_arrays(&p, &block, line.owners);
    right = report_phases(&p, line.of_copy * copy_rate);
    run->device.release(block.base);
  }
  p.backend->ops->leave(p.backend);
  return right;
}

bool report_partitions(const bench_run *run) {
  if (run->value_size == 0 || run->keys > 1 << 30) {
    tell(run, "the partition is left out: it needs values, and at most 2^30 keys");
    return true;
  }
  measurement copy;
  if (!measure_copy(run, &copy)) return false;
  report_row(run, &copy);
  bool all_right = true;
  for (size_t i = 0; i < sizeof lines / sizeof *lines; i++) {
    all_right &= report_line(run, lines[i], on_gpu(run) ? rate_of(run, &copy) : 0);
  }
  return all_right;
}
