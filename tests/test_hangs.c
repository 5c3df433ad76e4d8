/* Ranks that come late, or never. */
#include <unistd.h>

#include "harness/mirror.h"

TEST(a_rank_may_reach_create_late) {
  if (skip_if(rig.ranks == 1, "needs two ranks")) return;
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
  roost_context *context = new_context(NULL);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  mirror m = mirror_create(context, width_options(0));
  mirror_range(&m, INSERT, 0, 100);
  mirror_destroy(&m);
  CHECK_OK(roost_context_destroy(&context));
}

static void time_out_and_destroy(roost_context *context, roost_table *table) {
  int64_t size = 0;
  CHECK_STATUS(run_batch(table, (batch){ERASE, .n = 1, .keys = &size}), ROOST_ERR_FATAL);
  CHECK_STATUS(roost_size(table, &size), ROOST_ERR_FATAL);
  CHECK_OK(roost_table_destroy(&table));
  CHECK_OK(roost_context_destroy(&context));
}

STAGED_TEST(a_wait_past_the_timeout_is_fatal_and_destroy_returns, STAGE_LATE) {
  if (skip_if(rig.ranks == 1, "needs two ranks")) return;
  if (skip_if(rig.scale != SCALE_FULL, "waits for seconds; runs at --scale full")) return;
  roost_context_options options = ROOST_CONTEXT_OPTIONS_INIT;
  /* The context's start-up has to fit in it too. */
  options.timeout = rig.cuda ? 5 : 1.5;
  MPI_Barrier(MPI_COMM_WORLD);
  roost_context *context = new_context(&options);
  roost_table *table = new_table(context, width_options(0));
  /* The culprit comes only when the others have given up and gone. */
  if (!is_culprit()) time_out_and_destroy(context, table);
  MPI_Barrier(MPI_COMM_WORLD);
  if (is_culprit()) time_out_and_destroy(context, table);
}
