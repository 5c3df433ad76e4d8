/* An allocator for contexts that counts what they hold, and fails on request. */
#ifndef ROOST_TESTS_ALLOCATOR_H
#define ROOST_TESTS_ALLOCATOR_H

#include "harness.h"

typedef struct {
  int64_t held, peak; /* bytes */
  int64_t requests, refusals;
  int64_t refuse_from; /* the first request, counted from 1, of those to refuse; 0 for none */
  bool only_once;
} counting_allocator;

/* That of tight_context(). */
extern counting_allocator tight_allocator;

/* The default options, but for the allocator. */
roost_context_options counted_options(counting_allocator *allocator);
/* Grants this many more requests, and refuses all later ones until stop_refusing. */
void refuse_after(counting_allocator *allocator, int64_t granted);
/* The same on the culprit alone. If only_once, the requests after the first refusal are granted. */
void refuse_on_culprit(counting_allocator *allocator, int64_t granted, bool only_once);
void stop_refusing(counting_allocator *allocator);

#endif
