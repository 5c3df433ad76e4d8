/* Parts of the route that the public calls do not show. */
#ifndef ROOST_TESTS_ROUTING_H
#define ROOST_TESTS_ROUTING_H

#include <roost.h>

/* A piece of a batch in host memory, and what the back end makes of it. */
typedef struct {
  int64_t n;
  int owners;
  int size[2];            /* of a key, and of a value or 0 */
  const void *columns[2]; /* keys and values */
  void *split[2];         /* by owner */
  void *restored[2];      /* the same, back in order */
  uint32_t *starts;       /* owners + 1 */
} partition_trial;

/* Local. */
roost_status run_partition(roost_context *context, const partition_trial *trial);
int owner_among(int owners, const void *key, int key_size);

/* Collective. Until end_short_rounds, batches are cut into overlapping rounds from 2 n keys on. */
void begin_short_rounds(roost_context *context, int64_t n);
/* Returns how often a round was applied after the next had been sent. */
int64_t end_short_rounds(roost_context *context);

/* What this rank did on the route. */
typedef struct {
  int64_t rounds, collectives;
  int64_t contacts; /* counts sent or received: an all-to-all makes two for each rank */
} route_tally;

/* Local. Counts until end_counting. It does not nest with short rounds. */
void begin_counting(roost_context *context);
route_tally end_counting(roost_context *context);

#endif
