/* The benchmark's kernels that use a view, as a user's would: a thread for each key. */
#include <roost_device.cuh>

#include "bench/view_kernels.h"
#include "launching.cuh"

namespace {

__global__ void find_through_view(const roost_view view, const bench_job batch) {
  const int64_t i = int64_t{blockIdx.x} * BLOCK + threadIdx.x;
  if (i >= batch.n) return;
  const auto *stored =
      static_cast<const uint32_t *>(roost_view_find(view, batch.keys + i * batch.recipe.key_words));
  const int words = batch.recipe.value_words;
  for (int word = 0; word < words; word++) {
    batch.values[i * words + word] = stored ? stored[word] : 0;
  }
}

/* The queue has room for all. An entry that was refused would show as a key that is lost. */
__global__ void insert_through_view(const roost_view view, const bench_job batch) {
  const int64_t i = int64_t{blockIdx.x} * BLOCK + threadIdx.x;
  if (i >= batch.n) return;
  roost_view_insert(view, batch.keys + i * batch.recipe.key_words,
                    batch.values + i * batch.recipe.value_words);
}

}  // namespace

fault gpu_view_find(roost_view view, const bench_job *batch) {
  find_through_view<<<blocks_for(batch->n, BLOCK), BLOCK>>>(view, *batch);
  return finish(cudaGetLastError());
}

fault gpu_view_insert(roost_view view, const bench_job *batch) {
  insert_through_view<<<blocks_for(batch->n, BLOCK), BLOCK>>>(view, *batch);
  return finish(cudaGetLastError());
}
