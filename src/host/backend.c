/* The host back end: memory, steps and sorting. All work is done by the time a function returns. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "host.h"
#include "status.h"

enum {
  DEFAULT_SCRATCH_LIMIT = 64 << 20, /* nodes run many ranks, and longer pieces gain nothing */
  HUGE_PAGE = 2 << 20,
  DIGIT_BITS = 11,
  BYTES_A_THREAD = 1 << 20,
  ITEMS_A_THREAD = 1 << 14
};

static void destroy(backend *self) { free(self); }

static roost_status always_ready(backend *) { return ROOST_OK; }

static void leave(backend *) {}

static void *allocate(backend *, size_t bytes) {
  void *memory = nullptr;
  if (posix_memalign(&memory, bytes < HUGE_PAGE ? 256 : HUGE_PAGE, bytes) != 0) return nullptr;
#ifdef MADV_HUGEPAGE
  /* Random reads of a large table otherwise miss the TLB as well as the cache. */
  if (bytes >= HUGE_PAGE) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
  return memory;
}

static void release(backend *, void *memory) { free(memory); }

static bool reaches(backend *, [[maybe_unused]] const void *array, [[maybe_unused]] int row_size) {
  return true;
}

typedef struct {
  char *to;
  const char *from; /* null to fill with the byte */
  int byte;
} byte_work;

static void write_bytes(void *work, share mine) {
  const byte_work *w = work;
  size_t bytes = (size_t)(mine.end - mine.first);
  if (w->from) {
    memcpy(w->to + mine.first, w->from + mine.first, bytes);
  } else {
    memset(w->to + mine.first, w->byte, bytes);
  }
}

static void spread_bytes(backend *self, byte_work work, size_t bytes) {
  int64_t n = (int64_t)bytes;
  if (n > 0) spread(threads_for(self, n, BYTES_A_THREAD), n, write_bytes, &work);
}

static void copy(backend *self, void *to, const void *from, size_t bytes) {
  spread_bytes(self, (byte_work){.to = to, .from = from}, bytes);
}

static void fill(backend *self, void *to, int byte, size_t bytes) {
  spread_bytes(self, (byte_work){.to = to, .byte = byte}, bytes);
}

static roost_status collect(backend *self, tally *counts) {
  *counts = *self->counts;
  *self->counts = (tally){};
  return ROOST_OK;
}

/* The copy tells the compiler that a step's stores cannot change its arguments. */
#define DEFINE_LOOP(step, arguments)                                 \
  static void step##_loop(void *given, share mine) {                 \
    const arguments fixed = *(const arguments *)given;               \
    for (int64_t i = mine.first; i < mine.end; i++) step(&fixed, i); \
  }
ROOST_STEPS(DEFINE_LOOP)

/* Only a step that uses no atomics may be listed here. */
static bool suits_threads(step_id step) {
  switch (step) {
    case tag_key_step:
    case confirm_row_step:
    case read_row_step:
    case export_row_step:
    case import_row_step:
    case write_row_step:
    case read_run_step:
    case gather_value_step:
    case gather_short_values_step:
    case move_value_step:
    case append_value_step:
    case mark_leader_step:
    case join_group_step:
    case replace_value_step:
      return true;
    default:
      return false;
  }
}

static void run(backend *self, step_id step, const void *arguments, int64_t n) {
#define NAME_LOOP(step, arguments) step##_loop,
  static share_work *const loops[] = {ROOST_STEPS(NAME_LOOP)};
  int threads = suits_threads(step) ? threads_for(self, n, ITEMS_A_THREAD) : 1;
  spread(threads, n, loops[step], (void *)arguments);
}

ROOST_INLINE void copy_rows_of(row_copy rows, share mine, size_t size) {
  for (size_t i = (size_t)mine.first; i < (size_t)mine.end; i++) {
    memcpy((char *)rows.to + (rows.to_rows ? rows.to_rows[i] : i) * size,
           (const char *)rows.from + (rows.from_rows ? rows.from_rows[i] : i) * size, size);
  }
}

static void copy_share_of_rows(void *work, share mine) {
  const row_copy *rows = work;
  switch (rows->size) {
    case 1:
      copy_rows_of(*rows, mine, 1);
      break;
    case 4:
      copy_rows_of(*rows, mine, 4);
      break;
    case 8:
      copy_rows_of(*rows, mine, 8);
      break;
    default:
      copy_rows_of(*rows, mine, (size_t)rows->size);
  }
}

static void copy_rows(backend *self, const row_copy *rows) {
  spread(threads_for(self, rows->n, ITEMS_A_THREAD), rows->n, copy_share_of_rows, (void *)rows);
}

static size_t workspace_size(backend *, [[maybe_unused]] int64_t n) { return 0; }

static void prefix_sum(backend *, uint32_t *numbers, int64_t n, [[maybe_unused]] void *workspace) {
  uint32_t sum = 0;
  for (int64_t i = 0; i < n; i++) {
    uint32_t number = numbers[i];
    numbers[i] = sum;
    sum += number;
  }
}

static void long_prefix_sum(backend *, int64_t *numbers, int64_t n,
                            [[maybe_unused]] void *workspace) {
  for (int64_t i = 0, sum = 0; i < n; i++) {
    sum += numbers[i];
    numbers[i] = sum - numbers[i];
  }
}

static void sort(backend *self, label_sort *s) {
  for (int shift = 0; shift < s->label_bits; shift += DIGIT_BITS) {
    uint32_t digits = 1U << least(DIGIT_BITS, s->label_bits - shift);
    uint32_t starts[1 << DIGIT_BITS] = {};
    label_sort from = *s;
    for (int64_t i = 0; i < from.n; i++) starts[(from.labels[0][i] >> shift) & (digits - 1)]++;
    prefix_sum(self, starts, digits, nullptr);
    for (int64_t i = 0; i < from.n; i++) {
      uint32_t at = starts[(from.labels[0][i] >> shift) & (digits - 1)]++;
      from.labels[1][at] = from.labels[0][i];
      from.order[1][at] = shift == 0 ? (uint32_t)i : from.order[0][i];
    }
    for (int i = 0; i < 2; i++) {
      s->labels[i] = from.labels[1 - i];
      s->order[i] = from.order[1 - i];
    }
  }
}

static const backend_ops host_ops = {.id = ROOST_BACKEND_HOST,
                                     .keeps_order = true,
                                     .destroy = destroy,
                                     .enter = always_ready,
                                     .leave = leave,
                                     .allocate = allocate,
                                     .release = release,
                                     .reaches = reaches,
                                     .copy = copy,
                                     .fill = fill,
                                     .wait = always_ready,
                                     .collect = collect,
                                     .run = run,
                                     .copy_rows = copy_rows,
                                     .workspace_size = workspace_size,
                                     .sort = sort,
                                     .prefix_sum = prefix_sum,
                                     .long_prefix_sum = long_prefix_sum,
                                     .partition_workspace_size = host_partition_workspace_size,
                                     .partition = host_partition,
                                     .lookup = host_lookup,
                                     .plan_update = host_plan_update,
                                     .update = host_update,
                                     .rebuild = host_rebuild,
                                     .export_slots = host_export_slots};

roost_status host_backend_create(int threads, backend **created) {
  host_backend *host = calloc(1, sizeof *host);
  if (!host) return out_of_host_memory();
  host->base = (backend){.ops = &host_ops,
                         .device = "CPU",
                         .counts = &host->counts,
                         .pace = {.shortest_round = 1 << 16},
                         .scratch = {.limit = DEFAULT_SCRATCH_LIMIT}};
  host->threads = threads;
  if (threads > 1)
    snprintf(host->base.device, sizeof host->base.device, "CPU, %d threads", threads);
  *created = &host->base;
  return ROOST_OK;
}
