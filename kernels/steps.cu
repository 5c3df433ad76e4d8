// Kernels with one independent item a thread: the steps of core/steps.h, and copies of rows.
#include <algorithm>

#include "launch.cuh"

namespace {

constexpr unsigned THREADS = 256;

#define DEFINE_KERNEL(step, arguments)                                                \
  __global__ void step##_kernel(const __grid_constant__ arguments given, int64_t n) { \
    for (int64_t i = grid_index(); i < n; i += grid_size()) step(&given, i);          \
  }
ROOST_STEPS(DEFINE_KERNEL)

// Neighbouring threads copy neighbouring units, of one row or the next.
template <class Unit>
__global__ void copy_rows(const row_copy rows) {
  const int64_t units = rows.size / sizeof(Unit);
  for (int64_t i = grid_index(); i < rows.n * units; i += grid_size()) {
    const int64_t row = units == 1 ? i : i / units;
    const int64_t unit = i - row * units;
    const int64_t to = rows.to_rows ? rows.to_rows[row] : row;
    const int64_t from = rows.from_rows ? rows.from_rows[row] : row;
    static_cast<Unit *>(rows.to)[to * units + unit] =
        static_cast<const Unit *>(rows.from)[from * units + unit];
  }
}

// A row of one unit is too little for a thread to have in flight. A block's rows are neighbours, so
// that those of one run of a partition meet in its cache.
constexpr unsigned GATHER_THREADS = 512;
constexpr unsigned GATHERED = 8;

template <class Unit>
__global__ __launch_bounds__(GATHER_THREADS) void gather_units(const row_copy rows) {
  const int64_t first = int64_t{blockIdx.x} * (GATHER_THREADS * GATHERED) + threadIdx.x;
  uint32_t sources[GATHERED];
  Unit held[GATHERED];
#pragma unroll
  for (unsigned j = 0; j < GATHERED; j++) {
    sources[j] = __ldcs(rows.from_rows + least(first + j * GATHER_THREADS, rows.n - 1));
  }
#pragma unroll
  for (unsigned j = 0; j < GATHERED; j++) {
    held[j] = __ldg(static_cast<const Unit *>(rows.from) + sources[j]);
  }
#pragma unroll
  for (unsigned j = 0; j < GATHERED; j++) {
    const int64_t row = first + j * GATHER_THREADS;
    if (row < rows.n) static_cast<Unit *>(rows.to)[row] = held[j];
  }
}

template <class Unit>
bool copy_in_units(gpu_queue *queue, const row_copy &rows) {
  const uintptr_t bits =
      reinterpret_cast<uintptr_t>(rows.to) | reinterpret_cast<uintptr_t>(rows.from) | rows.size;
  if (bits % sizeof(Unit) != 0) return false;
  const int64_t units = rows.n * (rows.size / static_cast<int>(sizeof(Unit)));
  if (units == rows.n && rows.from_rows && !rows.to_rows) {
    launch(queue, gather_units<Unit>, blocks_for(units, int64_t{GATHER_THREADS} * GATHERED),
           GATHER_THREADS, 0, rows);
  } else {
    launch(queue, copy_rows<Unit>, blocks_for(units, THREADS), THREADS, 0, rows);
  }
  return true;
}

__global__ void publish(tally *counts, tally *published) {
  await_earlier_kernels();
  *published = *counts;
  *counts = tally{};
}

// Steps whose threads each compare a scattered row in several loads. With too many of them at once,
// the first-level cache loses a row between its loads.
constexpr unsigned REVISITING_THREADS = 1024;  // to a multiprocessor

bool revisits_rows(step_id step) {
  return step == confirm_row_step || step == disarm_foreign_step || step == check_member_step ||
         step == mark_new_group_step;
}

}  // namespace

void launch_step(gpu_queue *queue, step_id step, const void *arguments, int64_t n) {
  // Starting a block costs more than a light step, so a long loop gives each thread several.
  // A short one is spread over more multiprocessors, whose address translations then overlap.
  const unsigned threads = n < int64_t{THREADS} * queue->processors ? 2 * WARP : THREADS;
  unsigned blocks = blocks_for(n, n > (1 << 22) ? 4 * threads : threads);
  if (revisits_rows(step)) {
    blocks = std::min(blocks, REVISITING_THREADS / threads * queue->processors);
  }
  switch (step) {
#define LAUNCH_KERNEL(step, type)                                                                  \
  case step##_step:                                                                                \
    return launch(queue, step##_kernel, blocks, threads, 0, *static_cast<const type *>(arguments), \
                  n);
    ROOST_STEPS(LAUNCH_KERNEL)
  }
}

void launch_row_copy(gpu_queue *queue, const row_copy *rows) {
  if (copy_in_units<uint4>(queue, *rows) || copy_in_units<uint2>(queue, *rows)) return;
  if (!copy_in_units<uint32_t>(queue, *rows)) copy_in_units<uint8_t>(queue, *rows);
}

void launch_publish(gpu_queue *queue, tally *counts, tally *published) {
  launch_early(queue, publish, 1, 1, counts, published);
}
