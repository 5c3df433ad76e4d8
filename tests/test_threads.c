/* The host back end's threads, on a table large enough to use them. One thread is the reference. */
#include <stdlib.h>

#include "harness/calls.h"

enum { CAPACITY = 2000000, BATCH = 1500000, KEY_RANGE = 3800000 };

typedef struct {
  roost_context *context;
  roost_table *table;
  uint64_t *values;
  uint8_t *outcome;
} twin;

static roost_context *context_with_threads(const char *threads) {
  const char *variable = "OMP_NUM_THREADS";
  const char *set = getenv(variable);
  char *former = set ? strdup(set) : nullptr;
  setenv(variable, threads, 1);
  roost_context *context = new_context(nullptr);
  CHECK((former ? setenv(variable, former, 1) : unsetenv(variable)) == 0);
  free(former);
  return context;
}

/* At this load some keys end in the overflow area, which threads may not change. */
static twin new_twin(const char *threads) {
  roost_table_options options = table_options(8, 8, ROOST_U64);
  options.ordered = 1;
  options.capacity = CAPACITY;
  options.max_load = 0.95;
  roost_context *context = context_with_threads(threads);
  return (twin){context, new_table(context, options), case_memory(BATCH, sizeof(uint64_t)),
                case_memory(BATCH, 1)};
}

static roost_status make_call(const twin *t, batch_call call, const uint64_t *keys) {
  for (uint64_t i = 0; i < BATCH; i++) t->values[i] = i;
  return call_in_place(t->table, (batch){call, ROOST_SUM, .n = BATCH}, keys, t->values, t->outcome);
}

TEST(three_threads_give_the_results_of_one) {
  if (skip_if(rig.cuda || rig.ranks > 1, "runs on one rank of the host back end")) return;
  if (skip_tiny_scale()) return;
  static const batch_call script[] = {INSERT,     ASSIGN, FIND,   ERASE,
                                      ACCUMULATE, ASSIGN, INSERT, FIND};
  twin twins[] = {new_twin("1"), new_twin("3")};
  uint64_t *keys = case_memory(BATCH, sizeof *keys);
  uint64_t dice = rig.seed;
  const bool compares_nothing =
      skip_if(!strstr(roost_context_device(twins[1].context), "3 threads"),
              "the library was built without OpenMP");
  for (int step = 0; step < COUNT_OF(script) && !compares_nothing; step++) {
    describe("step %d", step);
    /* Some inputs repeat a recent key, so that both are in the pipeline at once. */
    for (int64_t i = 0; i < BATCH; i++) {
      bool repeats = i >= 100 && random_below(&dice, 16) == 0;
      keys[i] = repeats ? keys[i - 1 - random_below(&dice, 100)]
                        : (uint64_t)random_below(&dice, KEY_RANGE);
    }
    for (int i = 0; i < 2; i++) CHECK_OK(make_call(&twins[i], script[step], keys));
    CHECK(memcmp(twins[0].outcome, twins[1].outcome, BATCH) == 0);
    CHECK(memcmp(twins[0].values, twins[1].values, BATCH * sizeof(uint64_t)) == 0);
    CHECK_EQUAL(size_of(twins[1].table), size_of(twins[0].table));
  }
  for (int i = 0; i < 2; i++) {
    CHECK_OK(roost_table_destroy(&twins[i].table));
    CHECK_OK(roost_context_destroy(&twins[i].context));
  }
}
