/* Whether ranks share a GPU is told by UUID, since each task may see its own GPU as device 0. */
#include <stdio.h>

#include "cuda/gpu.h"

enum { RANKS = 4 };

static const struct {
  const char *about;
  gpu_id ids[RANKS];
  bool shares[RANKS];
} nodes[] = {
    {"a GPU each", {{"a"}, {"b"}, {"c"}, {"d"}}, {false, false, false, false}},
    {"UUIDs that differ in the last byte, after zeros",
     {{{[15] = 1}}, {{[15] = 2}}, {{[15] = 3}}, {{}}},
     {false, false, false, false}},
    {"one GPU for all", {{"a"}, {"a"}, {"a"}, {"a"}}, {true, true, true, true}},
    {"the first and the last on one", {{"a"}, {"b"}, {"c"}, {"a"}}, {true, false, false, true}}};

int main() {
  int failures = 0;
  for (size_t i = 0; i < sizeof nodes / sizeof nodes[0]; i++) {
    for (int rank = 0; rank < RANKS; rank++) {
      if (shares_gpu(nodes[i].ids, RANKS, rank) == nodes[i].shares[rank]) continue;
      printf("%s: wrong for rank %d\n", nodes[i].about, rank);
      failures++;
    }
  }
  return failures > 0;
}
