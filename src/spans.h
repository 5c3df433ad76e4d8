/* Steps that look up positions in a list of spans. */
#ifndef ROOST_SPANS_H
#define ROOST_SPANS_H

#include "backend.h"

/* Runs a step that looks up n positions from `first` on. `spans` is part of its arguments, and
   gets hints meanwhile if there is scratch memory for them. */
void run_over_spans(backend *processor, step_id step, const void *arguments, span_list *spans,
                    int64_t first, int64_t n, int64_t iterations);

#endif
