/* A table with a model beside it. Every call goes to both, and whatever the table does that the
 * contract does not allow is a failed check. Each rank keeps the whole model. Calls are collective.
 */
#ifndef ROOST_TESTS_MIRROR_H
#define ROOST_TESTS_MIRROR_H

#include "model.h"

typedef struct {
  roost_table *table;
  roost_table_options options; /* as given, but missing_value is never null */
  model model;
} mirror;

mirror mirror_create(roost_context *context, roost_table_options options);
/* The same, after mirror_range has inserted so many keys from 0 on. */
mirror mirror_filled(roost_context *context, roost_table_options options, int64_t keys);
void mirror_destroy(mirror *m);

/* Checks the outputs, and after a write the whole table. The status is left to the caller; for
   ROOST_ERR_MEMORY to be followed, every rank must ask for the outcome. */
roost_status mirror_batch(mirror *m, batch b);
/* The checks alone, for a batch that run_batch has just run on the table. */
void mirror_follow(mirror *m, batch b, roost_status status);
/* mirror_batch for a call that must succeed, with every output asked for. */
void mirror_call(mirror *m, batch_call call, int64_t n, const void *keys, const void *values);
/* The same for the keys of the numbers from first on, shared out among the ranks, with random
   values. */
void mirror_range(mirror *m, batch_call call, int64_t first, int64_t count);
/* Per rank, so many keys from first on, and a quarter as many again that are also another rank's,
   or its own twice. All outputs are asked for. The arrays are case memory. */
batch overlapping_batch(const mirror *m, batch_call call, int64_t first, int64_t per_rank);
/* Makes the call again with the inputs that were skipped. It must succeed. */
void retry_skipped(mirror *m, batch b);
/* The ranks' exports hold the model's entries, each once and at its owner. */
void mirror_check_entries(mirror *m);

/* These two check the answers that the status promises. find_all checks the status too, unless it
   is ROOST_ERR_MEMORY. */
roost_status mirror_count(mirror *m, int64_t n, const void *keys);
typedef enum { ROOM_EXACT, ROOM_TO_SPARE, ROOM_TOO_SHORT, ROOM_NONE /* null values */ } room_choice;
roost_status mirror_find_all(mirror *m, int64_t n, const void *keys, room_choice choice);
/* Local: how many values the model has for these keys. */
int64_t values_of_keys(mirror *m, int64_t n, const void *keys);
/* Checks that another table has the same entries, and destroys it. */
void mirror_check_copy(const mirror *m, roost_table *copy);
/* The same for the table that the file loads as, if it does. */
roost_status mirror_load(const mirror *m, roost_context *context, const char *path);
/* Local: whether the model has these values for the key. A failed check if not. */
bool check_values(const model *m, int64_t id, const void *values, int64_t count);

/* Puts the arrays of all ranks end to end, in memory for free(). */
void *gather_all(const void *mine, int64_t n, int size, int64_t *total /* or null */);

#endif
