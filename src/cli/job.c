#include "job.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "progress.h"
#include "relay.h"

int job_rank() {
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

int job_ranks() {
  int ranks;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  return ranks;
}

void job_say(const char *format, ...) {
  if (job_rank() != 0) return;
  char line[2 * PROBLEM_SIZE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  progress_erase();
  relay_drain();
  fprintf(stderr, "roost: %s\n", line);
}

bool job_agree(const problem *p) {
  struct {
    long line;
    int rank;
  } first = {p->found ? p->line : LONG_MAX, job_rank()};
  MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_LONG_INT, MPI_MINLOC, MPI_COMM_WORLD);
  if (first.line == LONG_MAX) return true;
  problem agreed = *p;
  MPI_Bcast(agreed.cause, PROBLEM_SIZE, MPI_CHAR, first.rank, MPI_COMM_WORLD);
  job_say("%s", agreed.cause);
  return false;
}

bool job_call(roost_status status) {
  if (status == ROOST_ERR_FATAL) {
    /* The other ranks may not know, and could wait for this one for ever. */
    fprintf(stderr, "roost: %s\n", roost_last_error());
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  }
  if (status != ROOST_OK) job_say("%s", roost_last_error());
  return status == ROOST_OK;
}

bool job_local_call(roost_status status) {
  problem p = {};
  if (status != ROOST_OK) problem_note(&p, 0, "%s", roost_last_error());
  return job_agree(&p);
}

int64_t job_sum(int64_t mine) {
  MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  return mine;
}

/* A piece that is not full is a rank's last. */
enum { PIECE_SIZE = 1 << 20 };

static void send_pieces(const char *text, size_t size) {
  for (size_t sent = 0; sent <= size; sent += PIECE_SIZE) {
    size_t length = size - sent < PIECE_SIZE ? size - sent : PIECE_SIZE;
    /* Synchronous, or thousands of ranks could fill rank 0's memory with early messages. */
    MPI_Ssend(text + sent, (int)length, MPI_CHAR, 0, 0, MPI_COMM_WORLD);
  }
}

void job_collect(const char *text, size_t size, void (*take)(const char *, size_t, void *),
                 void *user) {
  if (job_rank() != 0) {
    send_pieces(text, size);
    return;
  }
  take(text, size, user);
  static char piece[PIECE_SIZE];
  for (int rank = 1; rank < job_ranks(); rank++) {
    for (int length = PIECE_SIZE; length == PIECE_SIZE;) {
      MPI_Status status;
      MPI_Recv(piece, PIECE_SIZE, MPI_CHAR, rank, 0, MPI_COMM_WORLD, &status);
      MPI_Get_count(&status, MPI_CHAR, &length);
      take(piece, (size_t)length, user);
    }
  }
}
