/* What went wrong on one rank, kept until all ranks can agree on what to report. */
#ifndef ROOST_CLI_PROBLEM_H
#define ROOST_CLI_PROBLEM_H

#include <stdint.h>

enum { PROBLEM_SIZE = 1024 };

/* Starts zeroed. */
typedef struct {
  bool found;
  int64_t line; /* from 1; 0 if no line is at fault */
  char cause[PROBLEM_SIZE];
} problem;

/* Of several problems the earliest is kept. Returns false, for `return problem_note(...)`. */
[[gnu::format(printf, 3, 4)]] bool problem_note(problem *p, int64_t line, const char *format, ...);

/* A piece of input, cut short and made safe to print. */
typedef struct {
  char text[64];
} excerpt;
excerpt excerpt_of(const char *begin, const char *end);

#endif
