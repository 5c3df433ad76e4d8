/* Steps: loops whose iterations are independent. Each is written once, as a function of its
 * arguments and an index. The host runs it in a loop, and a GPU as a kernel. */
#ifndef ROOST_CORE_STEPS_H
#define ROOST_CORE_STEPS_H

#include "array_steps.h"
#include "count_steps.h"
#include "group_steps.h"
#include "number_steps.h"
#include "route_steps.h"
#include "run_steps.h"
#include "shard_steps.h"
#include "store_steps.h"
#include "view_steps.h"

/* X(step, type of its arguments) */
/* clang-format off */
#define ROOST_STEPS(X)                                                                 \
  ROOST_ARRAY_STEPS(X) ROOST_COUNT_STEPS(X) ROOST_GROUP_STEPS(X) ROOST_NUMBER_STEPS(X) \
  ROOST_ROUTE_STEPS(X) ROOST_RUN_STEPS(X) ROOST_SHARD_STEPS(X) ROOST_STORE_STEPS(X)    \
  ROOST_VIEW_STEPS(X)
/* clang-format on */

typedef enum {
#define ROOST_STEP_ID(step, arguments) step##_step,
  ROOST_STEPS(ROOST_STEP_ID)
#undef ROOST_STEP_ID
} step_id;

#endif
