/* The state of the running case: its failures, its skip and its memory. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "runner.h"

enum { TEXT_SIZE = 1024, FAILURES_SHOWN = 4 };

typedef struct block {
  struct block *next;
  void *memory;
} block;

static struct {
  int64_t failures;
  const char *skip_reason;
  char description[TEXT_SIZE];
  block *blocks;
} current;

void free_case_memory_after(const void *kept) {
  while (current.blocks && current.blocks->memory != kept) {
    block *first = current.blocks;
    current.blocks = first->next;
    free(first->memory);
    free(first);
  }
}

void reset_case() {
  free_case_memory_after(nullptr);
  memset(&current, 0, sizeof current);
}

bool skip_if(bool condition, const char *reason) {
  if (condition) current.skip_reason = reason;
  return condition;
}

bool skip_long_batches() {
  return skip_if(!rig.cuda && !rig.thorough,
                 "only the CUDA back end treats long batches differently");
}

bool skip_unless_alone_on_a_gpu() {
  return skip_long_batches() || skip_if(rig.ranks > 1, "runs on one rank");
}

bool skip_lone_rank() { return skip_if(rig.ranks == 1, "needs two ranks"); }

bool skip_unless_hosts_stand_in() {
  return skip_if(rig.cuda || rig.ranks == 1, "stands in for two GPUs");
}

bool skip_without_gpu() { return skip_if(!rig.cuda, "needs the CUDA back end"); }

bool skip_tiny_scale() { return skip_if(rig.scale == SCALE_TINY, "too large for --scale tiny"); }

const char *skip_reason() { return current.skip_reason; }

void *zeroed(int64_t count, size_t size) {
  void *memory = calloc(((size_t)count * size) + 1, 1);
  if (!memory) {
    perror("roost_tests");
    abort();
  }
  return memory;
}

void *case_memory(int64_t count, size_t size) {
  block *added = zeroed(1, sizeof *added);
  *added = (block){.next = current.blocks, .memory = zeroed(count, size)};
  current.blocks = added;
  return added->memory;
}

void describe(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(current.description, sizeof current.description, format, arguments);
  va_end(arguments);
}

void report(const char *format, ...) {
  char figure[TEXT_SIZE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(figure, sizeof figure, format, arguments);
  va_end(arguments);
  if (rig.rank == 0) printf("%15s%s\n", "", figure);
}

bool case_failed() {
  int finalized = 0;
  MPI_Finalized(&finalized);
  return (finalized ? current.failures : sum_over_ranks(current.failures)) > 0;
}

bool fail_at(const char *file, int line, const char *format, ...) {
  if (++current.failures > FAILURES_SHOWN) return false;
  char message[TEXT_SIZE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  printf("  rank %d: %s:%d: %s%s%s\n", rig.rank, strrchr(file, '/') + 1, line, message,
         current.description[0] ? "\n    in " : "", current.description);
  return false;
}

bool check_equal(const char *file, int line, const char *text, int64_t actual, int64_t expected) {
  return actual == expected ||
         fail_at(file, line, "%s is %" PRId64 ", not %" PRId64, text, actual, expected);
}

bool check_at_most(const char *file, int line, const char *text, int64_t actual, int64_t limit) {
  return actual <= limit ||
         fail_at(file, line, "%s is %" PRId64 ", above %" PRId64, text, actual, limit);
}

bool check_status(const char *file, int line, const char *text, roost_status actual,
                  roost_status expected) {
  return actual == expected ||
         fail_at(file, line, "%s gave '%s' (%s), not '%s'", text, roost_status_string(actual),
                 actual == ROOST_OK ? "no message" : roost_last_error(),
                 roost_status_string(expected));
}

bool check_agreed(const char *file, int line, const char *text, roost_status actual,
                  roost_status expected, int rank_at_fault) {
  const char *mine = roost_last_error();
  char first[TEXT_SIZE];
  snprintf(first, sizeof first, "%s", mine);
  MPI_Bcast(first, sizeof first, MPI_CHAR, 0, MPI_COMM_WORLD);
  if (!check_status(file, line, text, actual, expected)) return false;
  if (strcmp(mine, first) != 0) {
    return fail_at(file, line, "%s says '%s' here, but '%s' on rank 0", text, mine, first);
  }
  char start[32] = "rank ";
  if (rank_at_fault != ANY_RANK) snprintf(start, sizeof start, "rank %d: ", rank_at_fault);
  return strncmp(mine, start, strlen(start)) == 0 ||
         fail_at(file, line, "%s says '%s', which should start with '%s'", text, mine, start);
}
