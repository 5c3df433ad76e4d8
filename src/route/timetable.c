/* In which round each run travels. An owner queues its runs in rank order, and takes an inbox of
 * them in each round. Once the senders know their places in the queues, the rounds need no
 * collective, and a rank's work in them follows its messages, not the rank count. */
#include "state.h"

static roost_status post_words(roost_context *context, rank_span others, bool outgoing, int words,
                               int64_t *array, int *count) {
  roost_status status = ROOST_OK;
  for (int peer = others.first; peer < others.end && status == ROOST_OK; peer++) {
    int64_t *theirs = array + (int64_t)peer * words;
    MPI_Request *request = &context->peers->requests[(*count)++];
    status = check_mpi(
        outgoing ? MPI_Isend(theirs, words, MPI_INT64_T, peer, TAG_WORDS, context->comm, request)
                 : MPI_Irecv(theirs, words, MPI_INT64_T, peer, TAG_WORDS, context->comm, request));
    context->peers->contacts++;
  }
  return status;
}

/* Ranks that take turns swap words once for each turn. All-to-alls would make that the square of
   the rank count, for every rank. */
roost_status swap_words(roost_context *context, rank_span speakers, rank_span listeners, int words,
                        int64_t *heard) {
  peers *p = context->peers;
  roost_status status = ROOST_OK;
  int count = 0;
  if (is_everybody(context, speakers) && is_everybody(context, listeners)) {
    status = check_mpi(MPI_Ialltoall(p->told, words, MPI_INT64_T, heard, words, MPI_INT64_T,
                                     context->comm, &p->requests[count++]));
    p->contacts += 2 * (int64_t)context->ranks;
  } else {
    if (includes(listeners, context->rank))
      status = post_words(context, speakers, false, words, heard, &count);
    if (includes(speakers, context->rank) && status == ROOST_OK)
      status = post_words(context, listeners, true, words, p->told, &count);
  }
  return status == ROOST_OK ? wait_for_requests(context, count, p->requests) : status;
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

static roost_status tell_places(roost_context *context, rank_span senders, int64_t room) {
  enum { AHEAD, ROOM, ROUNDS, WORDS };
  peers *p = context->peers;
  timetable *plan = &p->timetable;
  for (int64_t peer = senders.first; peer < senders.end; peer++) {
    p->told[peer * WORDS + ROOM] = room;
    p->told[peer * WORDS + ROUNDS] = plan->rounds;
  }
  for (int i = 0; i < plan->runs.arriving.count; i++) {
    const run *theirs = &plan->runs.arriving.runs[i];
    p->told[(int64_t)theirs->peer * WORDS + AHEAD] = theirs->ahead;
  }
  roost_status status = swap_words(context, all_ranks(context), senders, WORDS, p->heard);
  if (status != ROOST_OK) return status;
  for (int i = 0; i < plan->runs.sent.count; i++) {
    run *ours = &plan->runs.sent.runs[i];
    ours->ahead = p->heard[(int64_t)ours->peer * WORDS + AHEAD];
    ours->room = p->heard[(int64_t)ours->peer * WORDS + ROOM];
  }
  totals rounds = {.most = plan->rounds};
  if (is_everybody(context, senders)) {
    for (int64_t peer = 0; peer < context->ranks; peer++) {
      rounds.most = most(rounds.most, p->heard[peer * WORDS + ROUNDS]);
    }
  } else {
    status = agree(context, ROOST_OK, &rounds);
  }
  plan->rounds = rounds.most;
  return status;
}

roost_status settle_timetable(roost_context *context, rank_span senders, int64_t room,
                              bool all_fits) {
  queue_arrivals(&context->peers->timetable, room);
  return all_fits ? ROOST_OK : tell_places(context, senders, room);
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
