/* The caller's CUDA streams: a call waits for the context's, and for no other. */
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "harness/arrays.h"
#include "harness/gpu.h"
#include "harness/inputs.h"
#include "harness/mirror.h"

#if ROOST_WITH_CUDA
enum { KEYS = 2000, BYTES = KEYS * 8 };

static cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  CHECK_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

static void stall([[maybe_unused]] void *unused) { usleep(100000); }

/* The keys reach their array, which holds poison until then, only after the call has begun. */
static void call_behind_slow_work(mirror *m, batch_call call, memory_kind kind, int64_t first) {
  cudaStream_t stream = new_stream();
  const void *keys = key_range(8, first, KEYS);
  void *source = allocate_poisoned(MEMORY_DEVICE, BYTES);
  void *late_keys = allocate_poisoned(kind, BYTES);
  uint8_t *outcome = case_memory(KEYS, 1);
  CHECK_CUDA(cudaMemcpyAsync(source, keys, BYTES, cudaMemcpyDefault, stream));
  CHECK_CUDA(cudaLaunchHostFunc(stream, stall, nullptr));
  CHECK_CUDA(cudaMemcpyAsync(late_keys, source, BYTES, cudaMemcpyDefault, stream));

  CHECK_OK(roost_context_set_stream(default_context(), stream));
  const roost_status status =
      call_in_place(m->table, (batch){call, .n = KEYS}, late_keys, late_keys, outcome);
  CHECK_OK(status);
  CHECK_OK(roost_context_set_stream(default_context(), nullptr));
  CHECK_CUDA(cudaStreamDestroy(stream));
  mirror_follow(m, (batch){call, .n = KEYS, .keys = keys, .values = keys, .outcome = outcome},
                status);
  release_memory(MEMORY_DEVICE, source);
  release_memory(kind, late_keys);
}

static void check_waits_for_its_stream() {
  mirror m = mirror_create(default_context(), width_options(0));
  call_behind_slow_work(&m, INSERT, MEMORY_DEVICE, rig.rank * KEYS);
  call_behind_slow_work(&m, ERASE, MEMORY_PINNED, KEYS / 2);
  mirror_destroy(&m);
}

static atomic_bool gate_open, gate_gave_up;

/* Gives up in the end, so that a library that waits for this stream fails instead of hanging. */
static void hold_until_open([[maybe_unused]] void *unused) {
  for (int waits = 0; waits < 5000 && !gate_open; waits++) usleep(1000);
  gate_gave_up = !gate_open;
}

static void write_and_read(roost_table *table, const void *keys, void *values) {
  CHECK_OK(roost_clear(table));
  CHECK_OK(roost_insert(table, KEYS, keys, keys, nullptr));
  CHECK_OK(roost_find(table, KEYS, keys, values, nullptr));
}

static void check_ignores_other_streams() {
  roost_table *table = new_table(default_context(), width_options(0));
  cudaStream_t busy = new_stream();
  cudaStream_t own = new_stream();
  void *keys = memcpy(allocate_poisoned(MEMORY_PINNED, BYTES), key_range(8, 0, KEYS), BYTES);
  void *values = allocate_poisoned(MEMORY_PINNED, BYTES);
  CHECK_OK(roost_context_set_stream(default_context(), own));
  /* CUDA itself waits for the whole device when it first loads a kernel. */
  write_and_read(table, keys, values);
  memset(values, POISON, BYTES);

  CHECK_CUDA(cudaLaunchHostFunc(busy, hold_until_open, nullptr));
  write_and_read(table, keys, values);
  gate_open = true;
  CHECK_CUDA(cudaStreamSynchronize(busy));
  CHECK_THAT(!gate_gave_up, "a call waited for another stream");
  CHECK(memcmp(values, keys, BYTES) == 0);

  CHECK_OK(roost_context_set_stream(default_context(), nullptr));
  CHECK_OK(roost_table_destroy(&table));
  CHECK_CUDA(cudaStreamDestroy(busy));
  CHECK_CUDA(cudaStreamDestroy(own));
  release_memory(MEMORY_PINNED, keys);
  release_memory(MEMORY_PINNED, values);
}
#else
static void check_waits_for_its_stream() {}
static void check_ignores_other_streams() {}
#endif

TEST(a_call_waits_for_the_work_on_its_stream) {
  if (!skip_without_gpu()) check_waits_for_its_stream();
}

TEST(a_call_does_not_wait_for_other_streams) {
  if (skip_if(rig.scale == SCALE_TINY, "a sanitizer makes streams take turns")) return;
  if (!skip_without_gpu()) check_ignores_other_streams();
}
