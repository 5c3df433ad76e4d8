/* The current GPU as a processor for the benchmark. */
#include <algorithm>
#include <cstring>

#include "launching.cuh"

namespace {

constexpr int WARP = 32;
constexpr int64_t MOST_JOB_BLOCKS = 4096;
constexpr int LANES_PER_LINE = LINE_BYTES / sizeof(uint4);
constexpr int READS_IN_FLIGHT = 4;
constexpr int LINES_PER_BLOCK = BLOCK / LANES_PER_LINE * READS_IN_FLIGHT;

__device__ unsigned long long job_sum;

__global__ void run_job(const bench_job job) {
  unsigned long long sum = 0;
  const int64_t threads = int64_t{gridDim.x} * BLOCK;
  for (int64_t i = int64_t{blockIdx.x} * BLOCK + threadIdx.x; i < job.n; i += threads) {
    sum += job_step(&job, i);
  }
  for (int distance = WARP / 2; distance > 0; distance /= 2) {
    sum += __shfl_down_sync(~0U, sum, distance);
  }
  if (threadIdx.x % WARP == 0 && sum != 0) atomicAdd(&job_sum, sum);
}

/* Neighbouring lanes share a line, so that it costs one request. The last block may read a few
   lines more than were asked for. */
__global__ void read_lines(uint4 *memory, uint64_t lines) {
  const int64_t first =
      int64_t{blockIdx.x} * LINES_PER_BLOCK + threadIdx.x / LANES_PER_LINE * READS_IN_FLIGHT;
  unsigned seen = 0;
#pragma unroll
  for (int read = 0; read < READS_IN_FLIGHT; read++) {
    const uint4 *line = memory + random_place(first + read, lines) * LANES_PER_LINE;
    const uint4 part = __ldcg(line + threadIdx.x % LANES_PER_LINE);
    seen |= part.x | part.y | part.z | part.w;
  }
  /* Never taken on zeroed memory; it keeps the compiler from dropping the reads. */
  if (seen != 0) memory->x = seen;
}

__global__ void swap_words(unsigned long long *memory, uint64_t words, int64_t n) {
  const int64_t i = int64_t{blockIdx.x} * BLOCK + threadIdx.x;
  if (i >= n) return;
  /* A table needs the old word back, so wait for it here too. No word is ever all ones. */
  if (atomicCAS(memory + random_place(i, words), 0, i + 1) == ~0ULL) *memory = 0;
}

/* The threads along x share a row, and each has a unit of several rows in flight. */
template <typename Unit>
__global__ void move_rows(const row_moves moves) {
  const int64_t units = moves.row_bytes / static_cast<int>(sizeof(Unit));
  const int64_t first = int64_t{blockIdx.x} * blockDim.y * READS_IN_FLIGHT + threadIdx.y;
  for (int64_t unit = threadIdx.x; unit < units; unit += blockDim.x) {
    Unit held[READS_IN_FLIGHT];
    Unit *to[READS_IN_FLIGHT];
#pragma unroll
    for (int read = 0; read < READS_IN_FLIGHT; read++) {
      /* Threads past the end move the last row again. */
      const int64_t wanted = first + int64_t{read} * blockDim.y;
      const int64_t i = wanted < moves.n ? wanted : moves.n - 1;
      Unit *row = reinterpret_cast<Unit *>(moves.batch) + i * units + unit;
      Unit *place =
          reinterpret_cast<Unit *>(moves.table) + random_place(i, moves.places) * units + unit;
      held[read] = *(moves.scatter ? row : place);
      to[read] = moves.scatter ? place : row;
    }
#pragma unroll
    for (int read = 0; read < READS_IN_FLIGHT; read++) *to[read] = held[read];
  }
}

void *allocated(cudaError_t error, void *memory) {
  if (error == cudaSuccess) return memory;
  cudaGetLastError(); /* or the next launch would seem to have failed */
  return nullptr;
}

void *gpu_allocate(size_t bytes) {
  void *memory = nullptr;
  const cudaError_t error = cudaMalloc(&memory, bytes);
  return allocated(error, memory);
}

void gpu_release(void *memory) { cudaFree(memory); }

fault gpu_available(size_t *bytes) {
  size_t total = 0;
  return describe(cudaMemGetInfo(bytes, &total));
}

fault gpu_fill(void *memory, int byte, size_t bytes) {
  return finish(cudaMemsetAsync(memory, byte, bytes));
}

fault gpu_copy(void *to, const void *from, size_t bytes) {
  return finish(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault));
}

fault gpu_run(const bench_job *job, uint64_t *sum) {
  *sum = 0;
  if (job->n == 0) return nullptr;
  if (fault cause = describe(cudaMemcpyToSymbol(job_sum, sum, sizeof *sum))) return cause;
  run_job<<<blocks_for(std::min(job->n, MOST_JOB_BLOCKS * BLOCK), BLOCK), BLOCK>>>(*job);
  if (fault cause = finish(cudaGetLastError())) return cause;
  return describe(cudaMemcpyFromSymbol(sum, job_sum, sizeof *sum));
}

fault gpu_read_lines(void *memory, size_t bytes, int64_t n) {
  read_lines<<<blocks_for(n, LINES_PER_BLOCK), BLOCK>>>(static_cast<uint4 *>(memory),
                                                        bytes / LINE_BYTES);
  return finish(cudaGetLastError());
}

fault gpu_swap_words(void *memory, size_t bytes, int64_t n) {
  auto *words = static_cast<unsigned long long *>(memory);
  swap_words<<<blocks_for(n, BLOCK), BLOCK>>>(words, bytes / sizeof *words, n);
  return finish(cudaGetLastError());
}

template <typename Unit>
fault move_rows_by(const row_moves &moves) {
  const int lanes = std::min(moves.row_bytes / static_cast<int>(sizeof(Unit)), BLOCK);
  const int rows = BLOCK / lanes;
  move_rows<Unit><<<blocks_for(moves.n, rows * READS_IN_FLIGHT), dim3(lanes, rows)>>>(moves);
  return finish(cudaGetLastError());
}

fault gpu_move_rows(const row_moves *moves) {
  if (moves->row_bytes % sizeof(uint4) == 0) return move_rows_by<uint4>(*moves);
  if (moves->row_bytes % sizeof(uint2) == 0) return move_rows_by<uint2>(*moves);
  return move_rows_by<unsigned>(*moves);
}

}  // namespace

bench_processor gpu_processor() {
  return {gpu_allocate, gpu_release,    gpu_available,  gpu_fill,     gpu_copy,
          gpu_run,      gpu_read_lines, gpu_swap_words, gpu_move_rows};
}

fault gpu_select(int local_rank, char uuid[GPU_UUID_BYTES]) {
  int devices = 0;
  if (fault cause = describe(cudaGetDeviceCount(&devices))) return cause;
  const int device = local_rank % devices;
  cudaDeviceProp properties;
  if (fault cause = describe(cudaGetDeviceProperties(&properties, device))) return cause;
  std::memcpy(uuid, properties.uuid.bytes, GPU_UUID_BYTES);
  return describe(cudaSetDevice(device));
}

void *gpu_allocate_pinned(size_t bytes) {
  void *memory = nullptr;
  const cudaError_t error = cudaMallocHost(&memory, bytes);
  return allocated(error, memory);
}

void gpu_release_pinned(void *memory) { cudaFreeHost(memory); }
