/* Ordered writes on a back end that applies a batch in any order. */
#ifndef ROOST_ORDERED_H
#define ROOST_ORDERED_H

#include "shard.h"

/* shard_update, with the results of a loop over the inputs. */
roost_status ordered_update(shard *s, const operation *op, batch inputs);

#endif
