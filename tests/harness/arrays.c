#include "arrays.h"

#include <stdlib.h>
#include <string.h>

#include "gpu.h"

enum {
  ALIGNMENT = 256,
  GUARD_SIZE = 32,
  ARRAYS_AT_ONCE = 6,
  SMALL_ARRAY = 1 << 20 /* reading back an input that is larger would cost more than the call */
};

/* Buffers are kept from call to call, because allocating on a shared GPU takes milliseconds. */
typedef struct buffer {
  memory_kind kind;
  unsigned char *memory;
  size_t size;
  bool in_use;
} buffer;

static buffer buffers[MEMORY_KINDS][ARRAYS_AT_ONCE];

bool is_poisoned(const void *host, size_t bytes) {
  const unsigned char *byte = host;
  for (size_t i = 0; i < bytes; i++) {
    if (byte[i] != POISON) return false;
  }
  return true;
}

/* ---- The kinds of memory ---- */

/* Only device memory goes through CUDA, which waits for the default stream. The CPU reads the other
   kinds at once, and so sees an output that was not complete when the call returned. */
static void copy_bytes(memory_kind kind, void *to, const void *from, size_t bytes) {
  if (kind != MEMORY_DEVICE) memcpy(to, from, bytes);
#if ROOST_WITH_CUDA
  if (kind == MEMORY_DEVICE) CHECK_CUDA(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
#endif
}

static void poison(memory_kind kind, void *memory, size_t bytes) {
  if (kind != MEMORY_DEVICE) memset(memory, POISON, bytes);
#if ROOST_WITH_CUDA
  if (kind == MEMORY_DEVICE) CHECK_CUDA(cudaMemset(memory, POISON, bytes));
#endif
}

static void *allocate(memory_kind kind, size_t bytes) {
  void *memory = nullptr;
  if (kind == MEMORY_PLAIN) CHECK_EQUAL(posix_memalign(&memory, ALIGNMENT, bytes), 0);
#if ROOST_WITH_CUDA
  if (kind == MEMORY_DEVICE) CHECK_CUDA(cudaMalloc(&memory, bytes));
  if (kind == MEMORY_PINNED) CHECK_CUDA(cudaMallocHost(&memory, bytes));
  if (kind == MEMORY_MANAGED) CHECK_CUDA(cudaMallocManaged(&memory, bytes, cudaMemAttachGlobal));
#endif
  if (!memory) abort();
  return memory;
}

void *allocate_poisoned(memory_kind kind, size_t bytes) {
  void *memory = allocate(kind, bytes);
  poison(kind, memory, bytes);
#if ROOST_WITH_CUDA
  /* The memory may be used next on a stream that does not wait for the default one. */
  if (kind == MEMORY_DEVICE) CHECK_CUDA(cudaStreamSynchronize(nullptr));
#endif
  return memory;
}

void release_memory(memory_kind kind, void *memory) {
  if (kind == MEMORY_PLAIN) free(memory);
#if ROOST_WITH_CUDA
  if (kind == MEMORY_PINNED) CHECK_CUDA(cudaFreeHost(memory));
  if (kind == MEMORY_DEVICE || kind == MEMORY_MANAGED) CHECK_CUDA(cudaFree(memory));
#endif
}

/* ---- Placing arrays ---- */

/* A sanitizer sees more than a guard, reads included, if the array ends with its allocation. */
static size_t trailing_guard() { return rig.scale == SCALE_TINY ? 0 : GUARD_SIZE; }

static buffer *take_buffer(memory_kind kind, size_t size) {
  buffer *taken = buffers[kind];
  while (taken->in_use) {
    if (++taken == buffers[kind] + ARRAYS_AT_ONCE) abort();
  }
  if (taken->size < size || trailing_guard() == 0) {
    if (taken->memory) release_memory(kind, taken->memory);
    *taken = (buffer){.kind = kind, .memory = allocate(kind, size), .size = size};
  }
  taken->in_use = true;
  return taken;
}

static memory_kind pick_kind(uint64_t *random, size_t bytes) {
  if (!rig.cuda) return MEMORY_PLAIN;
  /* Device memory is what most callers pass, and by far the quickest for a large array. */
  if (random_below(random, bytes > SMALL_ARRAY ? 8 : 2) > 0) return MEMORY_DEVICE;
  return (memory_kind)random_below(random, MEMORY_KINDS);
}

static placed_array place(const void *input, void *output, size_t bytes, size_t alignment) {
  if (bytes == 0 || (!input && !output)) return (placed_array){};
  static uint64_t arrays_placed;
  uint64_t random = rank_seed() + arrays_placed++;
  const memory_kind kind = pick_kind(&random, bytes);
  const size_t start = ALIGNMENT + (alignment * (size_t)random_below(&random, 2));
  buffer *taken = take_buffer(kind, start + bytes + trailing_guard());
  unsigned char *data = taken->memory + start;
  poison(kind, data - GUARD_SIZE, GUARD_SIZE + bytes + trailing_guard());
  if (input) copy_bytes(kind, data, input, bytes);
  return (placed_array){data, bytes, input, output, taken};
}

placed_array place_array(const void *input, void *output, size_t bytes) {
  return place(input, output, bytes, 4);
}

placed_array place_counts(int64_t *output, int64_t n) {
  return place(nullptr, output, (size_t)n * sizeof *output, sizeof *output);
}

/* One copy brings the array and both guards, since each copy waits its turn on a shared GPU. */
static void retrieve_small(placed_array array) {
  const size_t size = GUARD_SIZE + array.bytes + trailing_guard();
  unsigned char *guarded = zeroed(1, size);
  copy_bytes(array.buffer->kind, guarded, (unsigned char *)array.data - GUARD_SIZE, size);
  const unsigned char *data = guarded + GUARD_SIZE;
  CHECK_THAT(is_poisoned(guarded, GUARD_SIZE), "the call wrote before an array");
  CHECK_THAT(is_poisoned(data + array.bytes, trailing_guard()), "the call wrote past an array");
  if (array.output) {
    memcpy(array.output, data, array.bytes);
  } else {
    CHECK_THAT(memcmp(data, array.input, array.bytes) == 0, "the call changed an input");
  }
  free(guarded);
}

void retrieve_array(placed_array array) {
  if (!array.data) return;
  if (array.bytes <= SMALL_ARRAY) {
    retrieve_small(array);
  } else if (array.output) {
    copy_bytes(array.buffer->kind, array.output, array.data, array.bytes);
  }
  array.buffer->in_use = false;
}
