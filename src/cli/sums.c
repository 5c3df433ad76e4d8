#include "sums.h"

#include <stdlib.h>

#include "job.h"

static double real_of(uint64_t bits, roost_type type) {
  return type == ROOST_I64 ? (double)(int64_t)bits : (double)bits;
}

double sums_magnitude(const rows *block, const schema *s) {
  roost_type type = s->value.type[0];
  double total = 0;
  for (int64_t i = 0; type != ROOST_F64 && i < block->count * s->value.count; i++)
    total += fabs(real_of(block->values[i], type));
  return total;
}

static bool sum_as_reals(const session *s, scan *in, roost_table **estimates) {
  roost_table_options table = ROOST_TABLE_OPTIONS_INIT;
  table.key_size = (int)tuple_size(&s->schema.key);
  table.value_size = (int)tuple_size(&s->schema.value);
  table.value_type = ROOST_F64;
  if (!job_call(roost_table_create(s->context, &table, estimates))) return false;
  for (int field = in->selection.keys; field < selection_fields(&in->selection); field++)
    in->selection.as_real[field] = true;
  scan_rewind(in);
  const rows *block = &in->block;
  while (scan_next(in, "checking the sums"))
    if (!job_call(roost_accumulate(*estimates, ROOST_SUM, block->count, block->keys, block->values,
                                   nullptr)))
      return false;
  return !in->failed;
}

/* A wrapped sum is off by 2^64 or more, which is far more than its estimate is. Of several, the
   problem kept is that of the lowest key, whichever rank has it. */
static void note_wrapped(const schema *s, int64_t n, const uint64_t *keys, const uint64_t *sums,
                         const double *estimates, problem *p) {
  roost_type type = s->value.type[0];
  for (int64_t i = 0; i < n * s->value.count; i++) {
    if (fabs(real_of(sums[i], type) - estimates[i]) < 0x1p63) continue;
    const uint64_t *key = keys + i / s->value.count * s->key.count;
    char text[MAX_KEY_FIELDS * NUMBER_TEXT_SIZE];
    tuple_print(text, &s->key, key)[-1] = '\0';
    problem_note(p, (int64_t)(key[0] % INT64_MAX),
                 "the sum for key %s is about %.3g, which does not fit in %s; write the values "
                 "with a point to sum them as reals",
                 text, estimates[i], type_name(type));
  }
}

static bool compare_sums(const session *s, roost_table *estimates) {
  enum { CHUNK = 1 << 16 };
  uint64_t *keys = malloc(CHUNK * tuple_size(&s->schema.key));
  uint64_t *sums = malloc(CHUNK * tuple_size(&s->schema.value));
  double *estimated = malloc(CHUNK * tuple_size(&s->schema.value));
  bool ok = job_has_memory(keys && sums && estimated);
  problem p = {};
  for (int64_t cursor = 0, n = 0; ok;) {
    ok = job_local_call(roost_export(s->table, &cursor, CHUNK, keys, sums, &n)) &&
         job_call(roost_find(estimates, n, keys, estimated, nullptr));
    if (!ok || job_sum(n) == 0) break;
    note_wrapped(&s->schema, n, keys, sums, estimated, &p);
  }
  free(keys);
  free(sums);
  free(estimated);
  return ok && job_agree(&p);
}

bool sums_check(const session *s, scan *in, double magnitudes) {
  if (job_sum(magnitudes >= 0x1p62 / job_ranks()) == 0) return true;
  roost_table *estimates = nullptr;
  bool ok = sum_as_reals(s, in, &estimates) && compare_sums(s, estimates);
  roost_table_destroy(&estimates);
  return ok;
}
