/* Batches for calls that may run out of memory, and their second attempt. */
#include "inputs.h"
#include "mirror.h"

batch overlapping_batch(const mirror *m, batch_call call, int64_t first, int64_t per_rank) {
  const int size = m->options.key_size;
  const int64_t n = per_rank + (per_rank / 4);
  void *keys = case_memory(n, (size_t)size);
  for (int64_t i = 0; i < n; i++) {
    const int64_t number = ((rig.rank * per_rank) + i) % (per_rank * rig.ranks);
    make_key(element(keys, i, size), size, (uint64_t)(first + number));
  }
  return (batch){call,
                 ROOST_SUM,
                 n,
                 keys,
                 random_values(m->options, n),
                 case_memory(n, (size_t)m->options.value_size),
                 case_memory(n, 1)};
}

static void *skipped_rows(batch b, const void *array, int size) {
  void *rows = case_memory(b.n, (size_t)size);
  for (int64_t i = 0, kept = 0; i < b.n; i++) {
    if (b.outcome[i] != ROOST_SKIPPED) continue;
    memcpy(element(rows, kept++, size), element(array, i, size), (size_t)size);
  }
  return rows;
}

void retry_skipped(mirror *m, batch b) {
  mirror_call(m, b.call, count_outcomes(b.outcome, b.n, ROOST_SKIPPED),
              skipped_rows(b, b.keys, m->options.key_size),
              skipped_rows(b, b.values, m->options.value_size));
}
