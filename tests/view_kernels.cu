// Names that the library uses privately stay free for a program, before its header and after.
using entry = char;
using layout = int;
enum { INSERT, PAGE_BYTES, SLOT_EMPTY };

#include <roost_device.cuh>

#include "view_kernels.h"

using batch = long;
using view_state = short;
enum { segment, least, scale, hash_bytes, load_word, view_find, NO_ROW };

namespace {

template <class Word>
__device__ void add_words(void *stored, const char *value, int size) {
  for (int i = 0; i < size / static_cast<int>(sizeof(Word)); i++) {
    Word word = 0;
    memcpy(&word, value + i * sizeof word, sizeof word);
    atomicAdd(static_cast<Word *>(stored) + i, word);
  }
}

__device__ int serve(view_task task, const view_job &job, const void *key, char *value) {
  if (task == VIEW_OWNER) return roost_view_owner(job.view, key);
  if (task == VIEW_ENQUEUE) return roost_view_insert(job.view, key, value);
  void *stored = roost_view_find(job.view, key);
  if (!stored) return 0;
  if (task == VIEW_READ) {
    memcpy(value, stored, job.value_size);
  } else if (job.value_size % 8 == 0) {
    add_words<unsigned long long>(stored, value, job.value_size);
  } else {
    add_words<unsigned>(stored, value, job.value_size);
  }
  return 1;
}

// Only every third thread works, so no call can count on a whole warp.
__global__ void view_kernel(view_task task, view_job job) {
  const int64_t thread = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
  const int64_t i = thread / 3;
  if (thread % 3 != 1 || i >= job.n) return;
  const char *key = job.keys + i * job.key_size;
  char *value = job.values + i * job.value_size;
  // Half of the keys are variables of the thread's, of another type than the library reads.
  double own[8];
  memcpy(own, key, job.key_size);
  job.results[i] = serve(task, job, i % 2 ? static_cast<const void *>(own) : key, value);
}

}  // namespace

int run_view_kernel(view_task task, view_job job) {
  constexpr unsigned THREADS = 128;
  view_kernel<<<static_cast<unsigned>(3 * job.n / THREADS) + 1, THREADS>>>(task, job);
  const cudaError_t launched = cudaGetLastError();
  return launched == cudaSuccess ? cudaStreamSynchronize(nullptr) : launched;
}
