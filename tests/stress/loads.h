/* A table with arrays beside it, and calls on whole series whose answers are checked. */
#ifndef ROOST_TESTS_STRESS_LOADS_H
#define ROOST_TESTS_STRESS_LOADS_H

#include "harness/calls.h"
#include "work.h"

static const int64_t GIB = INT64_C(1) << 30;

/* Whether this run is at full size: on a GPU, and not at --scale tiny. */
bool at_full_size();
int64_t sized(int64_t full, int64_t small);
/* Of the GPU; 0 on the host. */
int64_t device_bytes();
int64_t free_device_bytes();
/* Collective. Skips a case at full size unless every rank sees this much free. */
bool skip_without_room(int64_t bytes);

typedef struct {
  roost_table *table;
  arrays arrays;
  int64_t room;   /* of the arrays */
  int turn;       /* moves the ranks' shares round, so that one reads what another wrote */
  double seconds; /* within the library's batch calls */
} load;

roost_table_options load_options(int key_size, int value_size, int64_t capacity);
/* Collective, as are all that follow. The arrays come first, so the table may take the rest. */
load open_load(roost_context *context, roost_table_options options, int64_t room);
/* Gives back the context's scratch memory too. */
void close_load(load *l);

static inline series numbers(int64_t first, int64_t n) { return (series){first, n, n, 1, 0}; }

/* Local. */
uint64_t do_work(work w);
int64_t outcomes_equal_to(const load *l, int64_t n, int outcome);
/* One call with this rank's inputs. A lookup's array starts with wrong values. */
roost_status call_series(load *l, batch_call call, series mine, bool with_outcome);

enum { NO_OUTCOME = -1 };
/* One call with this rank's inputs, which must all have this outcome. Any answers are `stored`. */
void check_call(load *l, batch_call call, series mine, int outcome, series stored);
/* The same for a series without repeats, shared among the ranks, in as many calls as it takes. */
void check_calls(load *l, batch_call call, series all, int outcome);
/* This rank's part. */
series share_of(load *l, series all);
/* The table holds this series and nothing else. */
void check_export(load *l, series all);

#endif
