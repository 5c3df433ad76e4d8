/* A table's memory on this rank, counted against its memory_limit. */
#ifndef ROOST_BUDGET_H
#define ROOST_BUDGET_H

#include "backend.h"

typedef struct {
  int64_t held;
  int64_t limit; /* INT64_MAX for none */
} budget;

/* Fails if the limit does not leave this many bytes. */
roost_status budget_check(const budget *account, int64_t bytes);
roost_status budget_take(budget *account, backend *processor, int64_t bytes, char **memory);
/* Accepts null. */
void budget_give_back(budget *account, backend *processor, char *memory, int64_t bytes);

#endif
