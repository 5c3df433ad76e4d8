/* Batches too long for the model, checked against a closed form.
 *
 * Key i is scramble(i), and belongs to group i % GROUPS. A step takes whole groups, and offers all
 * inputs of a key the same value, so every key of a group is always in the same state.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "harness/calls.h"
#include "harness/values.h"

enum { GROUPS = 8, HOT = GROUPS /* a further group of one key, which fills a tenth of a batch */ };
enum { WITH_HOT = 1 << HOT, ALL = 0xff };

typedef struct {
  batch_call call;
  unsigned groups; /* a bit for each */
  int repeats;     /* how often each key comes up, on different ranks if there are enough */
  bool with_outcome, with_values;
} step;

static const step script[] = {
    {INSERT, 0x3f, 1, false, true},
    {FIND_OR_INSERT, 0xe0, 1, true, true},
    {ERASE, 0x0e, 1, true, false},
    {FIND, ALL, 1, true, true},
    {INSERT, 0x1c | WITH_HOT, 2, true, true},
    {ACCUMULATE, 0x33 | WITH_HOT, 2, false, true},
    /* SHORT_SCRIPT ends here. */
    {FIND, ALL | WITH_HOT, 1, false, true},
    {ERASE, 0x70 | WITH_HOT, 3, true, false},
    {ASSIGN, 0x1e, 1, true, true},
    {ACCUMULATE, 0x39 | WITH_HOT, 1, true, false},
    {ERASE, 0x83, 1, false, false},
    {FIND, ALL, 1, true, false},
    {FIND_OR_INSERT, 0x85 | WITH_HOT, 2, false, true},
    {ASSIGN, 0x48 | WITH_HOT, 3, false, true},
    {INSERT, 0x83, 1, true, true},
};
enum { SHORT_SCRIPT = 6 };

/* A present key holds factor * signature(key) + offset, cut to the size of a value. */
typedef struct {
  bool present;
  uint64_t factor, offset;
} group_state;

typedef struct {
  roost_table *table;
  int key_size, value_size;
  int64_t total; /* keys over all ranks, less the hot one */
  group_state groups[GROUPS + 1];
  int64_t n; /* the present batch, and the group of each of its inputs */
  void *keys, *values;
  uint8_t *outcome, *group_of;
} run;

static uint64_t signature(uint64_t key) { return (key + 1) * 0x9e3779b97f4a7c15U; }

static uint64_t key_at(const run *r, int64_t index) {
  return scramble((uint64_t)index, r->key_size);
}

static uint64_t value_of(const run *r, group_state state, uint64_t key) {
  if (!state.present || r->value_size == 0) return 0;
  const uint64_t value = (state.factor * signature(key)) + state.offset;
  return r->value_size == 4 ? (uint32_t)value : value;
}

static int64_t hot_inputs(const run *r) { return r->total / rig.ranks / 10; }

static bool takes(step s, int64_t group) { return (s.groups >> group) & 1; }

/* ---- One step ---- */

static void add_input(run *r, int64_t index, int group, group_state offered) {
  const uint64_t key = key_at(r, index);
  store_bits(r->keys, r->n, r->key_size, key);
  if (r->value_size) store_bits(r->values, r->n, r->value_size, value_of(r, offered, key));
  r->group_of[r->n++] = (uint8_t)group;
}

static void fill_batch(run *r, step s, group_state offered) {
  r->n = 0;
  for (int repeat = 0; repeat < s.repeats; repeat++) {
    const int share = (rig.rank + repeat) % rig.ranks;
    const int64_t end = share_start(r->total, share + 1);
    for (int64_t i = share_start(r->total, share); i < end; i++) {
      if (takes(s, i % GROUPS)) add_input(r, i, (int)(i % GROUPS), offered);
    }
  }
  for (int64_t i = takes(s, HOT) ? hot_inputs(r) : 0; i > 0; i--) {
    add_input(r, r->total, HOT, offered);
  }
}

static uint64_t inputs_per_key(const run *r, step s, int group) {
  return (uint64_t)(group == HOT ? hot_inputs(r) * rig.ranks : s.repeats);
}

static group_state state_after(group_state state, step s, group_state offered, uint64_t inputs) {
  switch (s.call) {
    case FIND:
      return state;
    case ERASE:
      return (group_state){};
    case ASSIGN:
      return offered;
    case ACCUMULATE:
      return (group_state){true, state.factor + (inputs * offered.factor),
                           state.offset + (inputs * offered.offset)};
    default:
      return state.present ? state : offered;
  }
}

/* Of the inputs of a key that appears or vanishes, exactly one may say so. They can be on several
   ranks, so compare sums of signatures: of those that do, against of all, over their number. */
static void check_outcomes(const run *r, step s, const group_state *before) {
  uint64_t imbalance[GROUPS + 1] = {};
  uint64_t inputs[GROUPS + 1];
  for (int group = 0; group <= GROUPS; group++) inputs[group] = inputs_per_key(r, s, group);
  int64_t wrong = 0;
  for (int64_t i = 0; i < r->n; i++) {
    const int group = r->group_of[i];
    const bool saw_before = r->outcome[i] == before[group].present;
    const bool saw_after = r->outcome[i] == r->groups[group].present;
    wrong += !saw_before && !saw_after;
    if (saw_before == saw_after) continue;
    const uint64_t weight = signature(load_bits(r->keys, i, r->key_size));
    imbalance[group] += weight * ((saw_before * inputs[group]) - 1);
  }
  CHECK_THAT(wrong == 0, "%" PRId64 " of %" PRId64 " outcomes are wrong", wrong, r->n);
  MPI_Allreduce(MPI_IN_PLACE, imbalance, GROUPS + 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  for (int group = 0; group <= GROUPS; group++) {
    CHECK_THAT(imbalance[group] == 0, "in group %d, not exactly one input a key came first", group);
  }
}

static void check_answers(const run *r) {
  int64_t wrong = 0;
  for (int64_t i = 0; i < r->n; i++) {
    const uint64_t key = load_bits(r->keys, i, r->key_size);
    wrong += load_bits(r->values, i, r->value_size) != value_of(r, r->groups[r->group_of[i]], key);
  }
  CHECK_THAT(wrong == 0, "%" PRId64 " of %" PRId64 " answers are wrong", wrong, r->n);
}

static int64_t expected_size(const run *r) {
  int64_t size = r->groups[HOT].present;
  for (int group = 0; group < GROUPS; group++) {
    if (r->groups[group].present) size += (r->total + GROUPS - 1 - group) / GROUPS;
  }
  return size;
}

static void run_step(run *r, step s, uint64_t number) {
  if (s.call == ACCUMULATE && r->value_size == 0) s.call = INSERT;
  const group_state offered =
      s.with_values ? (group_state){true, 1, number} : (group_state){true, 0, 1};
  fill_batch(r, s, offered);
  void *values = s.with_values ? r->values : nullptr;
  CHECK_OK(run_batch(r->table, (batch){s.call, ROOST_SUM, r->n, r->keys, values, values,
                                       s.with_outcome ? r->outcome : nullptr}));

  group_state before[GROUPS + 1];
  memcpy(before, r->groups, sizeof before);
  for (int group = 0; group <= GROUPS; group++) {
    if (!takes(s, group)) continue;
    r->groups[group] = state_after(before[group], s, offered, inputs_per_key(r, s, group));
  }
  if (s.with_outcome) check_outcomes(r, s, before);
  if (gives_answers(s.call) && values && r->value_size) check_answers(r);
  CHECK_EQUAL(size_of(r->table), expected_size(r));
}

/* ---- Whole runs ---- */

static uint64_t entry_checksum(uint64_t key, uint64_t value) {
  return scramble(signature(key) ^ value, 8) + key;
}

static void check_export(const run *r, int64_t room) {
  int64_t n = 0;
  const int64_t entries = stats_of(r->table).entries;
  if (CHECK_AT_MOST(entries, room)) {
    CHECK_OK(run_export(r->table, nullptr, entries, r->keys, r->values, &n));
  }
  uint64_t difference = 0;
  for (int64_t i = 0; i < n; i++) {
    const uint64_t value = r->value_size ? load_bits(r->values, i, r->value_size) : 0;
    difference += entry_checksum(load_bits(r->keys, i, r->key_size), value);
  }
  const int64_t end = share_start(r->total + 1, rig.rank + 1);
  for (int64_t i = share_start(r->total + 1, rig.rank); i < end; i++) {
    const group_state state = r->groups[i == r->total ? HOT : i % GROUPS];
    const uint64_t key = key_at(r, i);
    if (state.present) difference -= entry_checksum(key, value_of(r, state, key));
  }
  MPI_Allreduce(MPI_IN_PLACE, &difference, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  CHECK_THAT(difference == 0, "the exported entries are not the expected ones");
}

typedef struct {
  int width;
  double max_load;
  bool reserved, ordered;
} variant;

static void run_script(variant v, int64_t keys_per_rank, int steps) {
  roost_table_options options = width_options(v.width);
  const int64_t total = (keys_per_rank * rig.ranks) + 3;
  const int64_t room = keys_per_rank * 3 / 2;
  options.max_load = v.max_load;
  options.capacity = v.reserved ? total + 1 : 0;
  options.ordered = v.ordered;
  run r = {.table = new_table(default_context(), options),
           .key_size = options.key_size,
           .value_size = options.value_size,
           .total = total,
           .keys = zeroed(room, (size_t)options.key_size),
           .values = zeroed(room, (size_t)options.value_size),
           .outcome = zeroed(room, 1),
           .group_of = zeroed(room, 1)};
  for (int i = 0; i < steps && !case_failed(); i++) {
    describe("step %d, %s: %d+%d bytes, max_load %g, capacity %" PRId64 ", ordered %d", i,
             call_name(script[i].call), r.key_size, r.value_size, v.max_load, options.capacity,
             v.ordered);
    run_step(&r, script[i], (uint64_t)i + 2);
  }
  const int64_t growths = stats_of(r.table).growths;
  CHECK_THAT((growths == 0) == v.reserved, "the table grew %" PRId64 " times", growths);
  CHECK_OK(roost_shrink(r.table));
  check_export(&r, room);
  CHECK_OK(roost_table_destroy(&r.table));
  free(r.keys);
  free(r.values);
  free(r.outcome);
  free(r.group_of);
}

/* The shortest batch is a quarter of the keys, and still long enough for the streamed path. */
TEST(every_call_at_every_width) {
  static const variant variants[] = {
      {0, 0.95, true, false}, {1, 0.8, false, false}, {2, 0.95, false, false},
      {3, 0.8, true, true},   {4, 0.8, false, false}, {5, 0.95, true, false},
      {1, 0.95, true, false}, {0, 0.8, false, true},  {3, 0.95, false, false}};
  for (int i = 0; i < by_scale(COUNT_OF(variants), 3, 2); i++) {
    run_script(variants[i], rig.cuda ? by_scale(1000000, 500000, 500000) : 60000, COUNT_OF(script));
  }
}

/* Above 64 MiB a rank, a table is cut into segments and long lookups are streamed. */
static void run_above_64_mib(variant v) {
  if (skip_tiny_scale()) return;
  if (skip_if(!rig.cuda && rig.ranks > 1, "the host back end runs this on one rank")) return;
  const roost_table_options options = width_options(v.width);
  const int64_t keys = (INT64_C(68) << 20) / (options.key_size + options.value_size);
  run_script(v, keys, rig.cuda && rig.scale == SCALE_FULL ? COUNT_OF(script) : SHORT_SCRIPT);
}

TEST(a_table_grows_past_64_mib_a_rank) { run_above_64_mib((variant){0, 0.8, false, false}); }

TEST(a_table_above_64_mib_a_rank_fills_to_95_percent) {
  if (skip_if(!rig.cuda || rig.scale != SCALE_FULL, "runs on a GPU at --scale full")) return;
  run_above_64_mib((variant){1, 0.95, true, false});
}
