// Thins out the hot keys of a batch. Each block keeps the first keys that it meets in shared
// memory, where hot keys tend to be, and merges their repeats there. All other inputs pass through.
#include "launch.cuh"

namespace {

constexpr unsigned THREADS = 512;
constexpr unsigned BLOCKS = 2;  // to a multiprocessor
constexpr unsigned ITEMS = 8;
constexpr unsigned TILE = THREADS * ITEMS;

struct Combining {
  layout table;
  operation op;
  batch inputs;
  char *keys, *values;
  tally *counts;
  uint32_t cache_slots;
};

template <class Record>
struct Combiner {
  const Combining &job;
  Record *cache;  // a tag of 0 marks a free slot

  __device__ bool folds() const { return job.op.action == ACCUMULATE; }
  __device__ bool has_two_elements() const {
    return sizeof(typename Record::Word) == 8 && element_size(job.op.type) < job.table.value_size;
  }

  __device__ Record free_slot() const {
    const uint64_t identity = fold_identity(job.op.fold, job.op.type);
    return Record::of({0, has_two_elements() ? identity << 32 | identity : identity});
  }

  __device__ Record merged(Record first, Record second) const {
    const auto fold = [&](uint64_t a, uint64_t b) {
      return fold_element(job.op.fold, job.op.type, a, b);
    };
    if (!folds()) return first;
    const uint64_t a = first.value();
    const uint64_t b = second.value();
    if (!has_two_elements()) return Record::of({first.tag(), fold(a, b)});
    return Record::of({first.tag(), fold(a >> 32, b >> 32) << 32 | fold(a & ~0U, b & ~0U)});
  }

  // Folding a NaN into the identity would not keep its bits.
  __device__ bool holds_nan(Record record) const {
    const uint64_t value = record.value();
    return is_nan(job.op.type, value) || (has_two_elements() && is_nan(job.op.type, value >> 32));
  }

  __device__ bool absorb(Record record) const {
    constexpr slot_shape shape = Record::shape();
    if (record.tag() == 0 || (folds() && holds_nan(record))) return false;
    Record *slot = cache + scale(position_of(shape, record.tag()), job.cache_slots);
    const uint64_t held = atomic_swap_if(slot, shape.word, 0, record.tag());
    if (held != 0 && held != record.tag()) return false;
    if (shape.size == shape.word) return true;
    char *value = reinterpret_cast<char *>(slot) + shape.word;
    if (folds()) {
      fold_value(shape, &job.table, &job.op, value, record.value());
    } else if (held == 0) {
      store_word(value, shape.word, record.value());
    }
    return true;
  }

  __device__ void write(const Record (&records)[ITEMS], uint32_t set) const {
    write_selected<ITEMS>(set, &job.counts->count, [&](unsigned j, int64_t row) {
      output_entry(Record::shape(), &job.table, records[j].flipped(0), job.keys, job.values, row);
    });
  }
};

template <class Record>
__global__ __launch_bounds__(THREADS, BLOCKS) void combine(const __grid_constant__ Combining job) {
  constexpr slot_shape shape = Record::shape();
  const Combiner<Record> combiner = {job, &dynamic_shared<Record>()};
  for (uint32_t i = threadIdx.x; i < job.cache_slots; i += THREADS) {
    combiner.cache[i] = combiner.free_slot();
  }
  __syncthreads();

  const auto n = static_cast<uint32_t>(job.inputs.n);
  Record records[ITEMS];
  for (uint32_t first = blockIdx.x * TILE; first < n; first += gridDim.x * TILE) {
    // A block loads nothing while it merges, so it asks for its next tile beforehand. Tiles of
    // 8-byte words keep the memory busy anyway, and would crowd the cache.
    if (shape.word == 4 && threadIdx.x == 0) {
      prefetch_rows(job.inputs.keys, job.table.key_size, n, first + gridDim.x * TILE, TILE);
      prefetch_rows(job.inputs.values, job.table.value_size, n, first + gridDim.x * TILE, TILE);
    }
    uint32_t left = 0;
#pragma unroll
    for (unsigned j = 0; j < ITEMS; j++) {
      const uint32_t i = first + j * THREADS + threadIdx.x;
      records[j] =
          Record::of({input_key(shape, &job.table, job.inputs.keys, min(i, n - 1)),
                      input_value(shape, &job.table, &job.op, job.inputs.values, min(i, n - 1))});
      left |= static_cast<uint32_t>(i < n) << j;
    }
    // A thread first merges its own, so that the hottest keys do not queue at the cache.
#pragma unroll
    for (unsigned j = 1; j < ITEMS; j++) {
      if (!(left >> j & 1) || records[j].tag() != records[0].tag()) continue;
      records[0] = combiner.merged(records[0], records[j]);
      left ^= 1U << j;
    }
#pragma unroll
    for (unsigned j = 0; j < ITEMS; j++) {
      if (!(left >> j & 1)) continue;
      records[j].words[0] = hash_of_key(records[j].tag(), shape.word, job.table.seed);
      if (combiner.absorb(records[j])) left ^= 1U << j;
    }
    combiner.write(records, left);
  }

  __syncthreads();
  for (uint32_t first = 0; first < job.cache_slots; first += TILE) {
    uint32_t taken = 0;
#pragma unroll
    for (unsigned j = 0; j < ITEMS; j++) {
      const uint32_t i = first + j * THREADS + threadIdx.x;
      records[j] = combiner.cache[min(i, job.cache_slots - 1)];
      taken |= static_cast<uint32_t>(i < job.cache_slots && records[j].tag() != 0) << j;
    }
    combiner.write(records, taken);
  }
}

}  // namespace

void launch_combine(gpu_queue *queue, const layout *table, const operation *op, batch inputs,
                    char *keys, char *values, tally *counts) {
  // The rest of the multiprocessor's memory is its cache, which the loads in flight need.
  const int bytes = queue->shared_bytes * 3 / 4 / static_cast<int>(BLOCKS);
  const Combining job = {
      *table, *op, inputs, keys, values, counts, static_cast<uint32_t>(bytes / table->shape.size)};
  const auto blocks =
      static_cast<unsigned>(least(blocks_for(inputs.n, 2 * TILE), queue->processors * BLOCKS));
  with_slot_type(table->shape, [&](auto record) {
    launch(queue, combine<decltype(record)>, blocks, THREADS, bytes, job);
  });
}
