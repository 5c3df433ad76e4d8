#include "spans.h"

enum { HINTED_FROM = 1 << 12 }; /* positions; fewer do not repay the extra step */

static void plan_hints(void *plan, carver *block, int64_t n) {
  ((span_list *)plan)->hints = (int64_t *)carve(block, n, sizeof(int64_t));
}

void run_over_spans(backend *processor, step_id step, const void *arguments, span_list *spans,
                    int64_t first, int64_t n, int64_t iterations) {
  int64_t hints = divide_up(n, HINT_STRIDE) + 1;
  int64_t granted = hints;
  bool claimed = n >= HINTED_FROM && !processor->scratch.blocks[SCRATCH_SHARD].claimed &&
                 scratch_fit(processor, SCRATCH_SHARD, plan_hints, spans, hints) == hints &&
                 scratch_claim(processor, SCRATCH_SHARD, plan_hints, spans, &granted) == ROOST_OK;
  spans->hinted_from = first;
  if (claimed && granted == hints) {
    backend_run(processor, hint_span_step, spans, hints);
  } else {
    spans->hints = NULL;
  }
  backend_run(processor, step, arguments, iterations);
  spans->hints = NULL;
  if (claimed) scratch_unclaim(processor, SCRATCH_SHARD);
}
