/* What a call that fails may do to the stream and to the other ranks. */
#include "harness/inputs.h"
#include "harness/mishaps.h"
#include "harness/watch.h"

TEST(a_stream_that_is_being_captured_is_left_alone) {
  if (skip_if(rig.cuda, "stands in for the GPU")) return;
  roost_context *context = new_context(nullptr);
  const roost_table_options options = width_options(0);
  roost_table *table = new_table(context, options);
  roost_table *refused = nullptr;
  watch_log *seen = watch(context);
  seen->refuses_stream = is_culprit();
  CHECK_STATUS(roost_table_create(context, &options, &refused), ROOST_ERR_ARGUMENT);
  CHECK_STATUS(roost_table_destroy(&table), ROOST_ERR_ARGUMENT);
  CHECK_EQUAL(seen->waits, 0);
  seen->refuses_stream = false;
  CHECK_OK(roost_table_destroy(&table));
  CHECK_OK(roost_context_destroy(&context));
}

TEST(too_little_room_on_one_rank_leaves_no_work_on_the_others) {
  if (skip_unless_hosts_stand_in()) return;
  roost_context *context = new_context(nullptr);
  roost_table *table = new_table(context, table_options(8, 8, ROOST_U64));
  const int64_t key = 1;
  int64_t offsets[2];
  int64_t value = 0;
  CHECK_OK(roost_insert(table, 1, &key, &key, nullptr));
  const watch_log *seen = watch(context);
  CHECK_AGREED(roost_find_all(table, 1, &key, offsets, !is_culprit(), &value), ROOST_ERR_ROOM,
               culprit());
  CHECK(!seen->has_work);
  CHECK_OK(roost_table_destroy(&table));
  CHECK_OK(roost_context_destroy(&context));
}

static void fail_in_insert(mishap planned) {
  if (skip_unless_hosts_stand_in()) return;
  enum { KEYS = 20000 };
  roost_context *context = new_context(nullptr);
  roost_table *table = new_table(context, table_options(8, 0, ROOST_BYTES));
  const watch_log *seen = watch(context);
  plan_mishap(planned, is_culprit());
  CHECK_STATUS(roost_insert(table, KEYS, key_range(8, 0, KEYS), nullptr, nullptr), ROOST_ERR_FATAL);
  CHECK(end_mishap());
  CHECK(seen->abandons > 0);
  CHECK_EQUAL(seen->abandons_unannounced, 0);
  CHECK_OK(roost_table_destroy(&table));
  CHECK_OK(roost_context_destroy(&context));
}

STAGED_TEST(the_other_ranks_are_warned_before_an_exchange_is_given_up, STAGE_LATE) {
  fail_in_insert((mishap){.at = AT_SEND});
}

/* The second all-to-all fails, by when every rank has reached the rounds. */
STAGED_TEST(ranks_with_no_exchange_in_flight_give_up_the_transport_too, STAGE_LATE) {
  fail_in_insert((mishap){.at = AT_COLLECTIVE, .after = 2});
}
