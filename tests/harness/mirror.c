/* The model takes a call's inputs in rank order. That is the only right result for an ordered
 * table. For any other, the model then adopts those choices of the table that the contract leaves
 * open.
 */
#include "mirror.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "inputs.h"
#include "values.h"

enum { NOT_ASKED = 0xff };

mirror mirror_create(roost_context *context, roost_table_options options) {
  mirror m = {new_table(context, options), options, model_create(options)};
  if (!options.missing_value) m.options.missing_value = case_memory(options.value_size, 1);
  return m;
}

mirror mirror_filled(roost_context *context, roost_table_options options, int64_t keys) {
  mirror m = mirror_create(context, options);
  mirror_range(&m, INSERT, 0, keys);
  return m;
}

void mirror_destroy(mirror *m) {
  CHECK_OK(roost_table_destroy(&m->table));
  model_destroy(&m->model);
}

void *gather_all(const void *mine, int64_t n, int size, int64_t *total) {
  int *bytes = zeroed(rig.ranks, sizeof *bytes);
  int *starts = zeroed(rig.ranks + 1, sizeof *starts);
  const int my_bytes = (int)(n * size);
  MPI_Allgather(&my_bytes, 1, MPI_INT, bytes, 1, MPI_INT, MPI_COMM_WORLD);
  for (int rank = 0; rank < rig.ranks; rank++) starts[rank + 1] = starts[rank] + bytes[rank];
  void *all = zeroed(starts[rig.ranks], 1);
  MPI_Allgatherv(mine, my_bytes, MPI_BYTE, all, bytes, starts, MPI_BYTE, MPI_COMM_WORLD);
  if (total) *total = starts[rig.ranks] / size;
  free(bytes);
  free(starts);
  return all;
}

/* ---- What the table holds ---- */

static void check_owned_here(const mirror *m, int64_t n, const void *keys) {
  int32_t *owners = zeroed(n, sizeof *owners);
  CHECK_OK(run_owner(m->table, n, keys, owners));
  for (int64_t i = 0; i < n; i++) CHECK_EQUAL(owners[i], rig.rank);
  free(owners);
}

/* The exports of all ranks, as a second model. */
static model read_table(const mirror *m, bool check_owners) {
  model stored = model_create(m->options);
  stored.max_values = 0;
  const int64_t n = stats_of(m->table).entries;
  void *keys = zeroed(n, (size_t)stored.key_size);
  void *values = zeroed(n, (size_t)stored.value_size);
  int64_t exported = -1;
  CHECK_OK(run_export(m->table, nullptr, n, keys, values, &exported));
  CHECK_EQUAL(exported, n);
  if (check_owners) check_owned_here(m, n, keys);

  int64_t total = 0;
  void *all_keys = gather_all(keys, n, stored.key_size, &total);
  void *all_values = gather_all(values, n, stored.value_size, nullptr);
  for (int64_t i = 0; i < total; i++) {
    const void *key = element(all_keys, i, stored.key_size);
    const uint8_t outcome = model_apply(&stored, INSERT, ROOST_SUM, model_id(&stored, key),
                                        element(all_values, i, stored.value_size));
    const bool continues_run =
        stored.multi && i > 0 &&
        memcmp(key, element(key, -1, stored.key_size), (size_t)stored.key_size) == 0;
    CHECK_THAT(outcome == ROOST_ABSENT || continues_run, "key%s is exported twice",
               hex(key, stored.key_size).text);
  }
  free(keys);
  free(values);
  free(all_keys);
  free(all_values);
  return stored;
}

static void check_value(const model *m, int64_t id, const char *what, const void *actual,
                        const void *expected) {
  CHECK_THAT(memcmp(actual, expected, (size_t)m->value_size) == 0, "key%s %s%s, not%s",
             hex(model_key(m, id), m->key_size).text, what, hex(actual, m->value_size).text,
             hex(expected, m->value_size).text);
}

bool check_values(const model *m, int64_t id, const void *values, int64_t count) {
  return CHECK_THAT(model_holds(m, id, values, count),
                    "key%s has %" PRId64 " values that are not the %" PRId64 " expected",
                    hex(model_key(m, id), m->key_size).text, count, model_count(m, id));
}

static void compare_entries(const model *expected, model *stored) {
  CHECK_EQUAL(stored->entries, expected->entries);
  for (int64_t id = 0; id < expected->ids; id++) {
    if (!expected->present[id]) continue;
    const void *key = model_key(expected, id);
    const int64_t stored_id = model_id(stored, key);
    if (expected->multi) {
      check_values(expected, id, model_value(stored, stored_id), model_count(stored, stored_id));
    } else if (CHECK_THAT(stored->present[stored_id], "key%s is lost",
                          hex(key, stored->key_size).text)) {
      check_value(expected, id, "holds", model_value(stored, stored_id), model_value(expected, id));
    }
  }
}

void mirror_check_entries(mirror *m) {
  model stored = read_table(m, true);
  compare_entries(&m->model, &stored);
  model_destroy(&stored);
}

/* ---- One call, over all ranks ---- */

/* What happened to one key in the call. */
typedef struct {
  int64_t inputs;
  /* Inputs that made the key appear or vanish: in the model, and by the table's outcomes. */
  int64_t changes, changes_reported;
  int64_t not_asked;
  int64_t earlier_values;
  bool has_candidate;
} key_tally;

typedef struct {
  batch_call call;
  roost_op op;
  int64_t n, my_start;
  int64_t *ids;
  void *values;
  uint8_t *outcome;   /* NOT_ASKED where the rank passed no array */
  key_tally *tallies; /* by id */
  double *magnitudes; /* by id and element: the sum of the sizes of a floating-point sum's terms */
} joint_batch;

static int numbers_per_value(const model *m) { return m->value_size / type_size(m->value_type); }

static joint_batch join_batches(model *m, batch b) {
  joint_batch all = {.call = b.call, .op = b.op};
  MPI_Scan(&b.n, &all.my_start, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  all.my_start -= b.n;

  void *keys = gather_all(b.keys, b.n, m->key_size, &all.n);
  all.ids = zeroed(all.n, sizeof *all.ids);
  for (int64_t i = 0; i < all.n; i++) all.ids[i] = model_id(m, element(keys, i, m->key_size));
  free(keys);

  void *ones = zeroed(b.n, (size_t)m->value_size);
  fill_with_ones(m->value_type, ones, b.n * m->value_size);
  all.values = gather_all(b.values ? b.values : ones, b.n, m->value_size, nullptr);
  free(ones);

  uint8_t *not_asked = memset(zeroed(b.n, 1), NOT_ASKED, (size_t)b.n);
  all.outcome = gather_all(b.outcome ? b.outcome : not_asked, b.n, 1, nullptr);
  free(not_asked);

  all.tallies = zeroed(m->ids, sizeof *all.tallies);
  for (int64_t id = 0; id < m->ids; id++) all.tallies[id].earlier_values = model_count(m, id);
  all.magnitudes = zeroed(m->ids * numbers_per_value(m), sizeof *all.magnitudes);
  return all;
}

static void release_joint_batch(joint_batch *all) {
  free(all->ids);
  free(all->values);
  free(all->outcome);
  free(all->tallies);
  free(all->magnitudes);
}

static void add_magnitudes(const model *m, joint_batch *all, int64_t id, const void *value) {
  double *magnitudes = &all->magnitudes[id * numbers_per_value(m)];
  for (int k = 0; k < numbers_per_value(m); k++) {
    magnitudes[k] += fabs(load_real(m->value_type, value, k));
  }
}

/* Runs the inputs through the model, and checks each outcome that has only one right value. */
static void replay(mirror *m, joint_batch *all, bool may_skip) {
  const uint8_t change = all->call == ERASE ? ROOST_PRESENT : ROOST_ABSENT;
  const bool exact = m->options.ordered || all->call == FIND;
  const uint8_t highest =
      m->options.max_values && all->call == INSERT ? ROOST_SKIPPED : ROOST_PRESENT;
  for (int64_t i = 0; i < all->n; i++) {
    const uint8_t reported = all->outcome[i];
    if (may_skip && reported == ROOST_SKIPPED) continue;
    const int64_t id = all->ids[i];
    const void *value = element(all->values, i, m->model.value_size);
    key_tally *tally = &all->tallies[id];
    if (all->call == ACCUMULATE && is_real(m->model.value_type)) {
      if (!tally->inputs && m->model.present[id]) {
        add_magnitudes(&m->model, all, id, model_value(&m->model, id));
      }
      add_magnitudes(&m->model, all, id, value);
    }
    const uint8_t expected = model_apply(&m->model, all->call, all->op, id, value);
    tally->inputs++;
    tally->changes += expected == change;
    tally->changes_reported += reported == change;
    tally->not_asked += reported == NOT_ASKED;
    CHECK_THAT(reported == NOT_ASKED || reported == expected || (!exact && reported <= highest),
               "input %" PRId64 " of all ranks, key%s, has outcome %d, not %d", i,
               hex(model_key(&m->model, id), m->model.key_size).text, reported, expected);
  }
}

static void check_tallies(const model *m, const joint_batch *all) {
  for (int64_t id = 0; id < m->ids; id++) {
    const key_tally *tally = &all->tallies[id];
    CHECK_THAT(tally->changes_reported <= tally->changes &&
                   tally->changes <= tally->changes_reported + tally->not_asked,
               "key%s: %" PRId64 " of its %" PRId64 " inputs saw ROOST_%s, not %" PRId64,
               hex(model_key(m, id), m->key_size).text, tally->changes_reported, tally->inputs,
               all->call == ERASE ? "PRESENT" : "ABSENT", tally->changes);
  }
}

static const void *stored_value(const model *m, model *stored, int64_t id) {
  const int64_t stored_id = model_id(stored, model_key(m, id));
  return model_value(stored, stored_id);
}

static bool may_have_won(const joint_batch *all, int64_t i) {
  const key_tally *tally = &all->tallies[all->ids[i]];
  if (all->call == ASSIGN) return all->outcome[i] != ROOST_SKIPPED;
  return all->outcome[i] == ROOST_ABSENT ||
         (all->outcome[i] == NOT_ASKED && tally->changes > tally->changes_reported);
}

/* Gives each key the value of an input that may have won: the stored one, if any of them has it. */
static void adopt_winners(model *m, joint_batch *all, model *stored) {
  const size_t size = (size_t)m->value_size;
  for (int64_t i = 0; i < all->n; i++) {
    if (!may_have_won(all, i)) continue;
    const int64_t id = all->ids[i];
    const void *offered = element(all->values, i, m->value_size);
    if (!all->tallies[id].has_candidate ||
        memcmp(offered, stored_value(m, stored, id), size) == 0) {
      memcpy(model_value(m, id), offered, size);
    }
    all->tallies[id].has_candidate = true;
  }
}

/* Which NaN comes out of a fold is up to the processor, and an unordered sum is rounded in any
   order. The bound is 0 for subnormal terms, whose sums are exact; so is the sign of a zero sum. */
static void adopt_roundings(model *m, const joint_batch *all, model *stored, bool ordered) {
  const roost_type type = m->value_type;
  const double epsilon = type == ROOST_F32 ? FLT_EPSILON : DBL_EPSILON;
  const double smallest_normal = type == ROOST_F32 ? FLT_MIN : DBL_MIN;
  for (int64_t id = 0; id < m->ids; id++) {
    const int64_t folds = all->tallies[id].inputs - all->tallies[id].changes;
    if (folds == 0) continue;
    const void *value = stored_value(m, stored, id);
    for (int k = 0; k < numbers_per_value(m); k++) {
      const double actual = load_real(type, value, k);
      const double expected = load_real(type, model_value(m, id), k);
      const double magnitude = all->magnitudes[(id * numbers_per_value(m)) + k];
      const bool rounds = !ordered && all->op == ROOST_SUM && folds > 1 && isfinite(magnitude) &&
                          magnitude >= smallest_normal;
      if ((isnan(actual) && isnan(expected)) ||
          (rounds && fabs(actual - expected) <= (double)folds * epsilon * magnitude)) {
        store_bits(model_value(m, id), k, type_size(type), load_bits(value, k, type_size(type)));
      }
    }
  }
}

/* Counts, in a model of its own, how often a key has a value. Returns the count so far. */
static int64_t *times_held(model *bag, const model *m, int64_t id, const void *value) {
  const uint64_t pair[] = {(uint64_t)id, digest(value, m->value_size)};
  return model_value(bag, model_id(bag, pair));
}

/* Which values get in under max_values is open, and so is their order. The stored ones must be the
   earlier ones, those reported as applied, and otherwise inputs whose outcome nobody asked for. */
static void adopt_appended(model *m, joint_batch *all, model *stored) {
  const int size = m->value_size;
  model bag = model_create(table_options(16, 8, ROOST_I64));
  int64_t unexplained = 0;
  for (int64_t id = 0; id < m->ids; id++) {
    const int64_t count = model_count(m, id);
    const int64_t stored_id = model_id(stored, model_key(m, id));
    if (!all->tallies[id].inputs || !CHECK_EQUAL(model_count(stored, stored_id), count)) continue;
    const void *values = model_value(stored, stored_id);
    for (int64_t i = 0; i < count; i++) ++*times_held(&bag, m, id, element(values, i, size));
    for (int64_t i = 0; i < all->tallies[id].earlier_values; i++) {
      CHECK(--*times_held(&bag, m, id, element(model_value(m, id), i, size)) >= 0);
    }
    unexplained += count - all->tallies[id].earlier_values;
    memcpy(model_value(m, id), values, (size_t)(count * size));
  }
  for (int pass = 0; pass < 2; pass++) {
    for (int64_t i = 0; i < all->n; i++) {
      if (pass == 0 ? all->outcome[i] > ROOST_PRESENT : all->outcome[i] != NOT_ASKED) continue;
      int64_t *times = times_held(&bag, m, all->ids[i], element(all->values, i, size));
      CHECK_THAT(*times > 0 || pass == 1, "input %" PRId64 " was applied, but is not stored", i);
      if (*times > 0) --*times, unexplained--;
    }
  }
  CHECK_EQUAL(unexplained, 0);
  model_destroy(&bag);
}

static void check_write(mirror *m, joint_batch *all) {
  check_tallies(&m->model, all);
  model stored = read_table(m, false);
  if (all->call == ACCUMULATE) {
    if (is_real(m->model.value_type)) adopt_roundings(&m->model, all, &stored, m->options.ordered);
  } else if (all->call != ERASE && !m->options.ordered) {
    (m->options.multi ? adopt_appended : adopt_winners)(&m->model, all, &stored);
  }
  compare_entries(&m->model, &stored);
  model_destroy(&stored);
}

static void check_answers(const mirror *m, const joint_batch *all, batch b) {
  for (int64_t i = 0; i < b.n; i++) {
    if (all->outcome[all->my_start + i] == ROOST_SKIPPED) continue;
    const int64_t id = all->ids[all->my_start + i];
    const void *expected =
        m->model.present[id] ? model_value(&m->model, id) : m->options.missing_value;
    const int size = m->model.value_size;
    const void *answer = element(b.answers, i, size);
    /* Any of a key's values will do, unless the table is ordered. */
    int64_t others = m->options.ordered ? 0 : model_count(&m->model, id) - 1;
    while (others-- > 0 && memcmp(answer, expected, (size_t)size) != 0) {
      expected = element(expected, 1, size);
    }
    check_value(&m->model, id, "was answered with", answer, expected);
  }
}

void mirror_follow(mirror *m, batch b, roost_status status) {
  if (status != ROOST_OK && status != ROOST_ERR_MEMORY) return;
  joint_batch all = join_batches(&m->model, b);
  replay(m, &all, status == ROOST_ERR_MEMORY);
  if (b.call != FIND) check_write(m, &all);
  if (gives_answers(b.call) && b.answers && m->model.value_size) check_answers(m, &all, b);
  release_joint_batch(&all);
}

roost_status mirror_batch(mirror *m, batch b) {
  const roost_status status = run_batch(m->table, b);
  mirror_follow(m, b, status);
  return status;
}

void mirror_call(mirror *m, batch_call call, int64_t n, const void *keys, const void *values) {
  batch b = {.call = call, .n = n, .keys = keys, .values = values};
  b.answers = zeroed(n, (size_t)m->model.value_size);
  b.outcome = zeroed(n, 1);
  CHECK_OK(mirror_batch(m, b));
  free(b.answers);
  free(b.outcome);
}

void mirror_range(mirror *m, batch_call call, int64_t first, int64_t count) {
  const int64_t n = share_length(count);
  const void *keys = key_range(m->options.key_size, first + share_start(count, rig.rank), n);
  mirror_call(m, call, n, keys, random_values(m->options, n));
}
