/* Ranks with nothing to send or to receive. */
#include "harness/inputs.h"
#include "harness/mirror.h"

enum { KEYS = 500 };

/* Then a normal call shows that no message was left over or is still awaited. */
static void run_calls_and_a_normal_one(mirror *m, int64_t n, const void *keys) {
  for (batch_call call = INSERT; call < BATCH_CALLS; call++) {
    describe("%s", call_name(call));
    mirror_call(m, call, n, keys, random_values(m->options, n));
  }
  mirror_range(m, FIND_OR_INSERT, 0, KEYS);
  mirror_destroy(m);
}

TEST(every_rank_may_pass_nothing) {
  mirror m = mirror_create(default_context(), width_options(0));
  CHECK_OK(roost_owner(m.table, 0, nullptr, nullptr));
  CHECK_OK(roost_shrink(m.table));
  CHECK_OK(roost_clear(m.table));
  run_calls_and_a_normal_one(&m, 0, nullptr);
}

TEST(one_rank_may_receive_everything) {
  if (skip_lone_rank()) return;
  mirror m = mirror_create(default_context(), width_options(1));
  run_calls_and_a_normal_one(&m, KEYS, keys_owned_by(m.table, rig.ranks - 1, KEYS));
}

TEST(half_the_ranks_may_be_idle) {
  if (skip_lone_rank()) return;
  mirror m = mirror_create(default_context(), width_options(0));
  run_calls_and_a_normal_one(&m, rig.rank % 2 ? KEYS : 0, key_range(8, rig.rank, KEYS));
}

TEST(idle_ranks_stay_for_the_rounds_of_a_busy_one) {
  if (skip_lone_rank()) return;
  const int64_t n = rig.rank == 1 ? by_scale(40000, 5000, 5000) : 0;
  mirror m = mirror_create(tight_context(), width_options(0));
  mirror_call(&m, FIND_OR_INSERT, n, key_range(8, 0, n), random_values(m.options, n));
  mirror_destroy(&m);
}
