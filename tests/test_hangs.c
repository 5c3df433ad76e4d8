/* Ranks that come late, never, or stop in the middle of a call, and networks that fail. */
#include <stdlib.h>
#include <unistd.h>

#include "harness/inputs.h"
#include "harness/mirror.h"
#include "harness/mishaps.h"

TEST(a_rank_may_reach_create_late) {
  if (skip_lone_rank()) return;
  /* Too long for MPI to send eagerly: it gets through only while rank 0 keeps MPI going, and the
     late rank waits for it before it joins in. */
  enum { MESSAGE_SIZE = 1 << 22 };
  char *message = case_memory(MESSAGE_SIZE, 1);
  MPI_Request request = MPI_REQUEST_NULL;
  if (rig.rank == 0) {
    MPI_Issend(message, MESSAGE_SIZE, MPI_BYTE, culprit(), 0, MPI_COMM_WORLD, &request);
  } else if (is_culprit()) {
    usleep(200000);
    MPI_Recv(message, MESSAGE_SIZE, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  roost_context *context = new_context(nullptr);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  mirror m = mirror_filled(context, width_options(0), 100);
  mirror_destroy(&m);
  CHECK_OK(roost_context_destroy(&context));
}

static void fail_and_destroy(roost_context *context, roost_table *table) {
  int64_t size = 0;
  CHECK_STATUS(run_batch(table, (batch){ERASE, .n = 1, .keys = &size}), ROOST_ERR_FATAL);
  CHECK_STATUS(roost_size(table, &size), ROOST_ERR_FATAL);
  CHECK_OK(roost_table_destroy(&table));
  CHECK_OK(roost_context_destroy(&context));
}

STAGED_TEST(a_wait_past_the_timeout_is_fatal_and_destroy_returns, STAGE_LATE) {
  if (skip_lone_rank()) return;
  if (skip_if(rig.scale != SCALE_FULL, "waits for seconds; runs at --scale full")) return;
  roost_context_options options = ROOST_CONTEXT_OPTIONS_INIT;
  /* The context's start-up has to fit in it too. */
  options.timeout = rig.cuda ? 5 : 1.5;
  MPI_Barrier(MPI_COMM_WORLD);
  roost_context *context = new_context(&options);
  roost_table *table = new_table(context, width_options(0));
  /* The culprit comes only when the others have given up and gone. */
  if (!is_culprit()) fail_and_destroy(context, table);
  MPI_Barrier(MPI_COMM_WORLD);
  if (is_culprit()) fail_and_destroy(context, table);
}

STAGED_TEST(a_rank_that_abandons_the_context_is_fatal_on_all_without_a_timeout, STAGE_LATE) {
  roost_context *context = new_context(nullptr);
  roost_table *table = new_table(context, width_options(0));
  /* Or the news could reach a rank that is still creating the table. */
  MPI_Barrier(MPI_COMM_WORLD);
  CHECK_STATUS(is_culprit() ? roost_context_abandon(context, "out of mesh") : roost_clear(table),
               ROOST_ERR_FATAL);
  CHECK_SAYS("out of mesh");
  fail_and_destroy(context, table);
}

STAGED_TEST(a_rank_that_stops_while_gpus_are_compared_is_fatal_after_the_timeout, STAGE_LATE) {
  if (skip_if(!rig.cuda || rig.ranks == 1, "needs two ranks with GPUs")) return;
  if (skip_if(rig.scale != SCALE_FULL, "waits for seconds; runs at --scale full")) return;
  roost_context_options options = ROOST_CONTEXT_OPTIONS_INIT;
  options.timeout = 5;
  roost_context *context = nullptr;
  plan_mishap((mishap){.at = AT_GPU_IDS, .stalls = true}, is_culprit());
  CHECK_STATUS(roost_context_create(MPI_COMM_WORLD, &options, &context), ROOST_ERR_FATAL);
  CHECK_SAYS("timeout");
  CHECK(end_mishap());
}

/* ---- In the middle of a call ---- */

/* Each attempt breaks a context, and NCCL is slow to start among many ranks on one GPU. */
static bool skip_mishaps() {
  return skip_lone_rank() || skip_if(rig.shares_gpu && rig.ranks > 2 && !rig.thorough,
                                     "where ranks share a GPU, runs on two or with --thorough");
}

static bool skip_nccl_mishaps() {
  return skip_if(rig.transport != ROOST_TRANSPORT_NCCL, "needs NCCL") || skip_mishaps();
}

typedef enum { FINISHED, STRUCK, TIMED_OUT_EARLY /* the machine is busy */ } ending;

static ending try_insert(mishap planned) {
  enum { KEYS = 20000 };
  roost_context *context = new_context(nullptr);
  roost_table *table = new_table(context, width_options(0));
  const void *keys = key_range(8, 0, KEYS);
  const batch b = {INSERT, .n = KEYS, .keys = keys, .values = keys,
                   .outcome = case_memory(KEYS, 1)};
  CHECK_OK(run_batch(table, b));
  /* An error needs no timeout to reach the other ranks. One this short would not cover the
   * start-up. */
  if (planned.stalls && !is_culprit())
    CHECK_OK(roost_context_set_timeout(context, rig.cuda ? 0.5 : 0.1));
  plan_mishap(planned, is_culprit());
  const roost_status status = run_batch(table, b);
  const bool struck = end_mishap();
  CHECK_OK(roost_context_set_timeout(context, 0));
  /* Where a rank stalls in the last step of all, the others have done their part of it. */
  if (struck && !(planned.stalls && is_culprit() && status == ROOST_OK)) {
    CHECK_STATUS(status, ROOST_ERR_FATAL);
    CHECK_SAYS(planned.stalls ? "timeout" : "failed");
  }
  if (struck) {
    fail_and_destroy(context, table);
  } else {
    CHECK_OK(roost_table_destroy(&table));
    CHECK_OK(roost_context_destroy(&context));
  }
  if (struck) return STRUCK;
  if (!planned.stalls) CHECK_OK(status);
  return planned.stalls && sum_over_ranks(status == ROOST_ERR_FATAL) ? TIMED_OUT_EARLY : FINISHED;
}

/* Returns whether the call came as far as the mishap. */
static bool suffer_in_insert(mishap planned) {
  ending end = TIMED_OUT_EARLY;
  while (end == TIMED_OUT_EARLY) end = try_insert(planned);
  return end == STRUCK;
}

static void suffer_at_each_step(bool stalls) {
  if (skip_mishaps()) return;
  /* On a GPU, only the sending of the values. */
  if (rig.cuda) {
    CHECK(suffer_in_insert((mishap){AT_SEND, 1, stalls}));
    return;
  }
  int steps = 0;
  for (bool struck = true; struck && !case_failed(); steps += struck) {
    describe("step %d", steps);
    struck = suffer_in_insert((mishap){AT_SEND | AT_COLLECTIVE, steps, stalls});
  }
  CHECK(steps >= 6);
  report("%d steps of an insert tried", steps);
}

STAGED_TEST(a_rank_that_stops_within_a_call_is_fatal_after_the_timeout, STAGE_LATE) {
  suffer_at_each_step(true);
}

STAGED_TEST(a_network_error_on_one_rank_is_fatal_on_all, STAGE_LATE) { suffer_at_each_step(false); }

STAGED_TEST(a_late_nccl_error_on_one_rank_is_fatal_on_all, STAGE_LATE) {
  if (!skip_nccl_mishaps()) CHECK(suffer_in_insert((mishap){.at = AT_NCCL_PROGRESS}));
}

/* ---- NCCL that cannot be had ---- */

/* Whatever the environment says. */
static roost_status create_on(roost_transport transport, roost_context **context) {
  roost_context_options options = ROOST_CONTEXT_OPTIONS_INIT;
  options.transport = transport;
  const bool was_set = getenv("ROOST_TRANSPORT") != nullptr;
  CHECK(unsetenv("ROOST_TRANSPORT") == 0);
  const roost_status status = roost_context_create(MPI_COMM_WORLD, &options, context);
  if (was_set) CHECK(setenv("ROOST_TRANSPORT", roost_transport_string(rig.transport), 1) == 0);
  return status;
}

static void check_fell_back(roost_context *context, const char *reason) {
  const int64_t transport = roost_context_transport(context);
  CHECK(transport != ROOST_TRANSPORT_NCCL);
  CHECK_EQUAL(sum_over_ranks(transport), transport * rig.ranks);
  CHECK(strstr(roost_context_fallback(context), reason) != nullptr);
  if (transport == ROOST_TRANSPORT_MPI_HOST)
    CHECK(strstr(roost_context_fallback(context), "not mpi-device") != nullptr);
  mirror m = mirror_filled(context, width_options(0), 100);
  mirror_destroy(&m);
  CHECK_OK(roost_context_destroy(&context));
}

static roost_status create_without_nccl_on_culprit(roost_transport transport,
                                                   roost_context **context) {
  plan_mishap((mishap){.at = AT_NCCL_START}, is_culprit());
  const roost_status status = create_on(transport, context);
  CHECK(end_mishap());
  return status;
}

STAGED_TEST(nccl_that_was_asked_for_and_fails_on_one_rank_is_unavailable, STAGE_LATE) {
  if (skip_nccl_mishaps()) return;
  roost_context *context = nullptr;
  CHECK_AGREED(create_without_nccl_on_culprit(ROOST_TRANSPORT_NCCL, &context),
               ROOST_ERR_UNAVAILABLE, culprit());
  CHECK(context == nullptr);
}

STAGED_TEST(all_ranks_fall_back_together_when_nccl_fails_on_one, STAGE_LATE) {
  if (skip_nccl_mishaps()) return;
  roost_context *context = nullptr;
  pretend_gpus_differ(true);
  const roost_status status = create_without_nccl_on_culprit(ROOST_TRANSPORT_AUTO, &context);
  pretend_gpus_differ(false);
  if (CHECK_OK(status)) check_fell_back(context, "NCCL failed");
}

TEST(ranks_that_share_a_gpu_fall_back_to_mpi) {
  if (skip_if(!rig.shares_gpu, "needs ranks that share a GPU")) return;
  roost_context *context = nullptr;
  if (CHECK_OK(create_on(ROOST_TRANSPORT_AUTO, &context))) check_fell_back(context, "share a GPU");
}

TEST(twenty_tables_start_no_further_nccl_communicator) {
  if (skip_if(rig.transport != ROOST_TRANSPORT_NCCL || rig.ranks == 1, "needs NCCL and two ranks"))
    return;
  enum { TABLES = 20 };
  roost_context *context = default_context();
  const int before = nccl_communicators();
  roost_table *tables[TABLES];
  for (int i = 0; i < TABLES; i++) tables[i] = new_table(context, kind_options(i % KINDS));
  CHECK(before > 0);
  CHECK_EQUAL(nccl_communicators(), before);
  for (int i = 0; i < TABLES; i++) CHECK_OK(roost_table_destroy(&tables[i]));
}
