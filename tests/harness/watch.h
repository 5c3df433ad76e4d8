/* Shows on the host back end what only a GPU would suffer from, by standing between a context and
 * its back end and transport. */
#ifndef ROOST_TESTS_WATCH_H
#define ROOST_TESTS_WATCH_H

#include <roost.h>

typedef struct {
  bool refuses_stream;  /* set by the case: as if the stream were being captured */
  bool reaches_nothing; /* set by the case: as if every array were host memory */
  bool has_work;        /* a step was queued, and not waited for */
  int waits, abandons;
  int abandons_unannounced; /* exchanges given up before the other ranks were warned */
} watch_log;

/* One context at a time, until it is destroyed. */
watch_log *watch(roost_context *context);

#endif
