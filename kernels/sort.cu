// Sorting and prefix sums, by CUB.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "launch.cuh"

namespace {

constexpr unsigned THREADS = 256;

__global__ void count_up(uint32_t *numbers, int64_t n) {
  if (grid_index() < n) numbers[grid_index()] = static_cast<uint32_t>(grid_index());
}

// As in CUB, a null workspace asks for its size.
void sort_labels(gpu_queue *queue, label_sort *sort, size_t &bytes) {
  cub::DoubleBuffer<uint32_t> labels(sort->labels[0], sort->labels[1]);
  cub::DoubleBuffer<uint32_t> order(sort->order[0], sort->order[1]);
  forget_earlier_errors();
  note_result(queue, cub::DeviceRadixSort::SortPairs(sort->workspace, bytes, labels, order,
                                                     static_cast<int>(sort->n), 0, sort->label_bits,
                                                     queue->stream));
  sort->labels[0] = labels.Current();
  sort->labels[1] = labels.Alternate();
  sort->order[0] = order.Current();
  sort->order[1] = order.Alternate();
}

template <class Number>
void sum_prefixes(gpu_queue *queue, Number *numbers, int64_t n, void *workspace, size_t &bytes) {
  forget_earlier_errors();
  note_result(queue, cub::DeviceScan::ExclusiveSum(workspace, bytes, numbers, static_cast<int>(n),
                                                   queue->stream));
}

}  // namespace

size_t sort_workspace_size(gpu_queue *queue, int64_t n) {
  label_sort widest = {n, 32, {}, {}, nullptr};
  size_t sorting = 0;
  size_t summing = 0;
  sort_labels(queue, &widest, sorting);
  sum_prefixes<int64_t>(queue, nullptr, n, nullptr, summing);
  return sorting > summing ? sorting : summing;
}

void launch_sort(gpu_queue *queue, label_sort *sort) {
  size_t bytes = sort_workspace_size(queue, sort->n);
  launch(queue, count_up, blocks_for(sort->n, THREADS), THREADS, 0, sort->order[0], sort->n);
  sort_labels(queue, sort, bytes);
}

void launch_prefix_sum(gpu_queue *queue, uint32_t *numbers, int64_t n, void *workspace) {
  size_t bytes = sort_workspace_size(queue, n);
  sum_prefixes(queue, numbers, n, workspace, bytes);
}

void launch_long_prefix_sum(gpu_queue *queue, int64_t *numbers, int64_t n, void *workspace) {
  size_t bytes = sort_workspace_size(queue, n);
  sum_prefixes(queue, numbers, n, workspace, bytes);
}
