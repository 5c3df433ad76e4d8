/* The ranks of this run, and how they fail together. Throughout the program, a collective function
   that returns false has done so on every rank, and the cause has been printed once. */
#ifndef ROOST_CLI_JOB_H
#define ROOST_CLI_JOB_H

#include <roost.h>

#include "formats/problem.h"

int job_rank();
int job_ranks();

/* Rank 0 prints a line on standard error. Once an output is open, no results may follow it. */
[[gnu::format(printf, 1, 2)]] void job_say(const char *format, ...);

/* Collective. Fails if any rank has a problem, and reports the one with the lowest line. */
bool job_agree(const problem *p);
/* Collective. Fails if `allocated` is false on any rank. */
static inline bool job_has_memory(bool allocated) {
  problem p = {};
  if (!allocated) problem_note(&p, 0, "rank %d: out of host memory", job_rank());
  return job_agree(&p) && allocated;
}
/* Whether a collective call of the library succeeded. A fatal error ends the run. */
bool job_call(roost_status status);
/* Collective. The same for a local call. */
bool job_local_call(roost_status status);

/* Collective. */
int64_t job_sum(int64_t mine);
/* Collective. Hands rank 0's `take` the text of each rank in turn, in pieces. */
void job_collect(const char *text, size_t size, void (*take)(const char *, size_t, void *),
                 void *user);

/* For "%d row%s". */
static inline const char *plural(int64_t count) { return count == 1 ? "" : "s"; }

#endif
