#include "spans.h"

enum { HINTED_FROM = 1 << 12 }; /* positions; fewer do not repay the extra step */

static void plan_hints(void *plan, carver *block, int64_t n) {
  ((span_list *)plan)->hints = (int64_t *)carve(block, n, sizeof(int64_t));
}

void run_over_spans(backend *processor, step_id step, const void *arguments, span_list *spans,
                    int64_t first, int64_t n, int64_t iterations) {
  int64_t hints = divide_up(n, HINT_STRIDE) + 1;
  bool claimed =
      n >= HINTED_FROM && scratch_claim_whole(processor, SCRATCH_SHARD, plan_hints, spans, hints);
  spans->hinted_from = first;
  if (claimed) {
    backend_run(processor, hint_span_step, spans, hints);
  } else {
    spans->hints = nullptr;
  }
  backend_run(processor, step, arguments, iterations);
  spans->hints = nullptr;
  if (claimed) scratch_unclaim(processor, SCRATCH_SHARD);
}
