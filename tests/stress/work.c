#include "work_item.h"

uint64_t work_on_host(const work *w) {
  uint64_t sum = 0;
  for (int64_t i = 0; i < w->series.n; i++) sum += work_item(w, i);
  return sum;
}
