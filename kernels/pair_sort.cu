// Brings equal keys together by CUB's radix sort. Keys of 8 bytes would take eight passes, so they
// are sorted by half of their hash in four, and the few stretches that then mix keys are put right.
#include <algorithm>
#include <cub/device/device_radix_sort.cuh>

#include "launch.cuh"

namespace {

constexpr unsigned THREADS = 256;
constexpr unsigned ITEMS = 4;
constexpr unsigned MARK_BITS = 26;          // the marks stay in the cache, and few are shared
constexpr uint32_t LONGEST_STRETCH = 4096;  // putting a stretch right takes its length squared

template <class Key, class Value>
void radix_sort(gpu_queue *queue, const pair_sort &sort, const void *keys, void *workspace,
                size_t &bytes, int first_bit) {
  forget_earlier_errors();
  note_result(
      queue,
      cub::DeviceRadixSort::SortPairs(
          workspace, bytes, static_cast<const Key *>(keys), static_cast<Key *>(sort.sorted_keys),
          static_cast<const Value *>(sort.values), static_cast<Value *>(sort.sorted_values),
          static_cast<int>(sort.n), first_bit, 8 * sizeof(Key), queue->stream));
}

template <class Value>
struct Stretches {
  uint32_t n;
  uint64_t seed;
  uint64_t *hashes, *spare_hashes;
  Value *values, *spare_values;
  uint32_t *marks;  // a bit for the top of each hash whose stretch may be mixed
  uint32_t *too_long;

  __device__ static uint32_t mark_of(uint64_t hash) { return hash >> (64 - MARK_BITS); }
  __device__ bool is_marked(uint64_t hash) const {
    return (marks[mark_of(hash) / 32] >> mark_of(hash) % 32 & 1) != 0;
  }
};

// Calls a function with each index of this thread and the word there, which are all read first.
template <class Function>
__device__ void for_each_word(const uint64_t *words, uint32_t n, Function function) {
  const uint32_t first = blockIdx.x * ITEMS * THREADS + threadIdx.x;
  uint64_t held[ITEMS];
#pragma unroll
  for (unsigned j = 0; j < ITEMS; j++) held[j] = words[min(first + j * THREADS, n - 1)];
#pragma unroll
  for (unsigned j = 0; j < ITEMS; j++) {
    if (first + j * THREADS < n) function(first + j * THREADS, held[j]);
  }
}

__global__ void hash_keys(const uint64_t *keys, uint64_t *hashes, uint32_t n, uint64_t seed) {
  for_each_word(keys, n, [&](uint32_t i, uint64_t key) { hashes[i] = hash_of_key(key, 8, seed); });
}

template <class Value>
__global__ void mark_mixed(const Stretches<Value> s) {
  for_each_word(s.hashes, s.n, [&](uint32_t i, uint64_t hash) {
    const uint64_t next = s.hashes[min(i + 1, s.n - 1)];
    if (next != hash && (next ^ hash) >> 32 == 0) atomic_set_bit(s.marks, s.mark_of(hash));
  });
}

// Each pair of a marked stretch finds its place by counting those that belong before it.
template <class Value>
__global__ void rank_mixed(const Stretches<Value> s) {
  for_each_word(s.hashes, s.n, [&](uint32_t i, uint64_t hash) {
    if (!s.is_marked(hash)) return;
    const auto in_stretch = [&](uint32_t at) {
      return at < s.n && (s.hashes[at] ^ hash) >> 32 == 0;
    };
    if (in_stretch(i + LONGEST_STRETCH) || in_stretch(i - LONGEST_STRETCH)) {
      *s.too_long = 1;
      return;
    }
    uint32_t place = i;
    for (uint32_t at = i - 1; in_stretch(at); at--) place -= s.hashes[at] > hash;
    for (uint32_t at = i + 1; in_stretch(at); at++) place += s.hashes[at] < hash;
    s.spare_hashes[place] = hash;
    s.spare_values[place] = s.values[i];
  });
}

template <class Value>
__global__ void restore_keys(const Stretches<Value> s) {
  for_each_word(s.hashes, s.n, [&](uint32_t i, uint64_t hash) {
    if (s.is_marked(hash)) {
      hash = s.spare_hashes[i];
      s.values[i] = s.spare_values[i];
    }
    s.hashes[i] = key_of_hash(hash, 8, s.seed);
  });
}

// The workspace holds the marks and the spare hashes, and then CUB's own, or the spare values.
template <class Value>
void sort_long_keys(gpu_queue *queue, pair_sort *sort) {
  constexpr size_t MARK_BYTES = (size_t{1} << MARK_BITS) / 8;
  const auto n = static_cast<uint32_t>(sort->n);
  const size_t own_bytes = MARK_BYTES + 256 + divide_up(n, 32) * 256;
  size_t cub_bytes = 0;
  radix_sort<uint64_t, Value>(queue, *sort, nullptr, nullptr, cub_bytes, 0);
  cub_bytes = std::max(cub_bytes, n * sizeof(Value));
  sort->workspace_size = own_bytes + cub_bytes;
  if (!sort->workspace) return;

  char *bytes = static_cast<char *>(sort->workspace);
  const Stretches<Value> s = {n,
                              sort->seed,
                              static_cast<uint64_t *>(sort->sorted_keys),
                              reinterpret_cast<uint64_t *>(bytes + MARK_BYTES + 256),
                              static_cast<Value *>(sort->sorted_values),
                              reinterpret_cast<Value *>(bytes + own_bytes),
                              reinterpret_cast<uint32_t *>(bytes),
                              reinterpret_cast<uint32_t *>(bytes + MARK_BYTES)};
  const unsigned blocks = blocks_for(n, int64_t{ITEMS} * THREADS);
  note_result(queue, cudaMemsetAsync(bytes, 0, MARK_BYTES + sizeof *s.too_long, queue->stream));
  launch(queue, hash_keys, blocks, THREADS, 0, static_cast<const uint64_t *>(sort->keys),
         s.spare_hashes, n, s.seed);
  radix_sort<uint64_t, Value>(queue, *sort, s.spare_hashes, s.spare_values, cub_bytes, 32);
  launch(queue, mark_mixed<Value>, blocks, THREADS, 0, s);
  launch(queue, rank_mixed<Value>, blocks, THREADS, 0, s);
  uint32_t too_long = 0;
  note_result(queue, cudaMemcpyAsync(&too_long, s.too_long, sizeof too_long, cudaMemcpyDefault,
                                     queue->stream));
  note_result(queue, cudaStreamSynchronize(queue->stream));
  if (too_long)
    return radix_sort<uint64_t, Value>(queue, *sort, sort->keys, s.spare_values, cub_bytes, 0);
  launch(queue, restore_keys<Value>, blocks, THREADS, 0, s);
}

template <class Value>
void sort_pairs(gpu_queue *queue, pair_sort *sort) {
  if (sort->key_size == 8) return sort_long_keys<Value>(queue, sort);
  radix_sort<uint32_t, Value>(queue, *sort, sort->keys, sort->workspace, sort->workspace_size, 0);
}

}  // namespace

void launch_pair_sort(gpu_queue *queue, pair_sort *sort) {
  (sort->value_size == 4 ? sort_pairs<uint32_t> : sort_pairs<uint64_t>)(queue, sort);
}
