/* Makes room in a table ahead of its rows, from how many of the last ones brought new keys. Left
   to itself, a table doubles, is nearly full before each step, and samples each block for that. */
#ifndef ROOST_CLI_FORECAST_H
#define ROOST_CLI_FORECAST_H

#include "scan.h"
#include "session.h"

/* Zeroed for an empty table. All counts are over all ranks. */
typedef struct {
  int64_t rows, entries; /* at the last call */
  int64_t last_round;    /* the rows that were then about to be stored */
  int64_t reserved;
} forecast;

/* Collective. Call it between reading a round and storing it. */
bool forecast_make_room(forecast *f, const session *s, const scan *in);

#endif
