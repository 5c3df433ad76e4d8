/* In which round each run travels. An owner queues its runs in rank order, and takes an inbox of
 * them in each round. Once the senders know their places in the queues, the rounds need no
 * collective, and a rank's work in them follows its messages, not the rank count. */
#include "state.h"

roost_status swap_words(roost_context *context, int words) {
  peers *p = context->peers;
  MPI_Request request = MPI_REQUEST_NULL;
  roost_status status = check_mpi(MPI_Ialltoall(p->told, words, MPI_INT64_T, p->heard, words,
                                                MPI_INT64_T, context->comm, &request));
  return status == ROOST_OK ? wait_for_requests(context, 1, &request) : status;
}

timetable *new_timetable(roost_context *context) {
  timetable *plan = &context->peers->timetable;
  *plan = (timetable){.runs = {{plan->runs.sent.runs, 0}, {plan->runs.arriving.runs, 0}}};
  return plan;
}

static void queue_arrivals(timetable *plan, int64_t room) {
  int64_t queued = 0;
  for (int i = 0; i < plan->runs.arriving.count; i++) {
    run *next = &plan->runs.arriving.runs[i];
    next->ahead = queued;
    next->room = room;
    queued += next->rows;
  }
  plan->rounds = most(1, divide_up(queued, room));
}

static roost_status tell_places(roost_context *context, int64_t room) {
  enum { AHEAD, ROOM, ROUNDS, WORDS };
  peers *p = context->peers;
  timetable *plan = &p->timetable;
  for (int64_t peer = 0; peer < context->ranks; peer++) {
    p->told[peer * WORDS + ROOM] = room;
    p->told[peer * WORDS + ROUNDS] = plan->rounds;
  }
  for (int i = 0; i < plan->runs.arriving.count; i++) {
    const run *theirs = &plan->runs.arriving.runs[i];
    p->told[(int64_t)theirs->peer * WORDS + AHEAD] = theirs->ahead;
  }
  roost_status status = swap_words(context, WORDS);
  if (status != ROOST_OK) return status;
  for (int64_t peer = 0; peer < context->ranks; peer++) {
    plan->rounds = most(plan->rounds, p->heard[peer * WORDS + ROUNDS]);
  }
  for (int i = 0; i < plan->runs.sent.count; i++) {
    run *ours = &plan->runs.sent.runs[i];
    ours->ahead = p->heard[(int64_t)ours->peer * WORDS + AHEAD];
    ours->room = p->heard[(int64_t)ours->peer * WORDS + ROOM];
  }
  return ROOST_OK;
}

roost_status settle_timetable(roost_context *context, int64_t room, bool all_fits) {
  queue_arrivals(&context->peers->timetable, room);
  return all_fits ? ROOST_OK : tell_places(context, room);
}

/* Lists what a round takes of a run. Returns whether that is the last of it. */
static bool take_part(const run *whole, int64_t round, run_list *parts) {
  int64_t begin = most(0, round * whole->room - whole->ahead);
  int64_t end = least(whole->rows, (round + 1) * whole->room - whole->ahead);
  add_run(parts, whole->peer, whole->first + begin, end - begin);
  return end == whole->rows;
}

int64_t take_round(timetable *plan, round_runs *parts) {
  int64_t round = plan->rounds_taken++;
  parts->sent.count = parts->arriving.count = 0;
  run_list *sent = &plan->runs.sent;
  int unfinished = 0;
  for (int i = 0; i < sent->count; i++) {
    if (!take_part(&sent->runs[i], round, &parts->sent)) sent->runs[unfinished++] = sent->runs[i];
  }
  sent->count = unfinished;

  const run_list *queue = &plan->runs.arriving;
  while (plan->served < queue->count &&
         take_part(&queue->runs[plan->served], round, &parts->arriving)) {
    plan->served++;
  }
  return lay_end_to_end(&parts->arriving);
}
