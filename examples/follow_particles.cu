// A directory that says which rank holds each particle, while particles move and multiply.
// The ranks own the slabs of a periodic line. One kernel moves the particles, and keeps the
// directory up to date through a view.
//
//   follow_particles
#include <algorithm>
#include <numeric>
#include <roost_device.cuh>
#include <vector>

#include "example.h"

namespace {

// Each first particle has one child, at one of the steps.
constexpr int FIRST_PARTICLES = 100000, MOST_PARTICLES = 2 * FIRST_PARTICLES;
constexpr int STEPS = 5, THREADS = 256;

struct Particle {
  int64_t id;
  uint32_t position;  // wraps round
  int32_t rank;       // of the slab that it is in
};

// One rank's particles, and the moves that it has to report.
struct Slab {
  int rank, ranks;
  int count, move_count;
  Particle particles[MOST_PARTICLES];
  int64_t moved_ids[MOST_PARTICLES];
  int32_t new_ranks[MOST_PARTICLES];
};

__host__ __device__ int32_t rank_at(uint32_t position, int ranks) {
  return static_cast<int32_t>(uint64_t{position} * ranks >> 32);
}

__host__ __device__ uint32_t scatter(int64_t id) { return static_cast<uint32_t>(id) * 2654435761U; }

__global__ void advance(roost_view directory, Slab *slab, int count, int step) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i >= count) return;
  Particle p = slab->particles[i];
  p.position += scatter(p.id) / 8;
  p.rank = rank_at(p.position, slab->ranks);
  slab->particles[i] = p;

  if (p.id < FIRST_PARTICLES && p.id % STEPS == step) {
    const Particle child = {p.id + FIRST_PARTICLES, p.position, p.rank};
    slab->particles[atomicAdd(&slab->count, 1)] = child;
    // This cannot fail: the queue has room for a child of every particle.
    roost_view_insert(directory, &child.id, &child.rank);
  }

  if (p.rank == slab->rank) return;
  // An entry in this rank's shard changes in place. The others wait for roost_assign.
  if (roost_view_owner(directory, &p.id) == slab->rank) {
    atomicExch(static_cast<int32_t *>(roost_view_find(directory, &p.id)), p.rank);
  } else {
    const int move = atomicAdd(&slab->move_count, 1);
    slab->moved_ids[move] = p.id;
    slab->new_ranks[move] = p.rank;
  }
}

void check_cuda(cudaError_t error) {
  if (error != cudaSuccess) die("CUDA", cudaGetErrorString(error));
}

// The context takes the GPU that the program is using, so kernels and table end up on the same one.
void choose_gpu() {
  MPI_Comm node = MPI_COMM_NULL;
  int local_rank = 0;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_rank(node, &local_rank);
  MPI_Comm_free(&node);
  int devices = 0;
  if (cudaGetDeviceCount(&devices) == cudaSuccess) check_cuda(cudaSetDevice(local_rank % devices));
}

void report_moves(Slab *slab, roost_table *directory) {
  check(roost_assign(directory, slab->move_count, slab->moved_ids, slab->new_ranks, nullptr));
  slab->move_count = 0;
}

void seed(Slab *slab, roost_table *directory) {
  for (int64_t id = 0; id < FIRST_PARTICLES; id++) {
    if (rank_at(scatter(id), slab->ranks) != slab->rank) continue;
    slab->particles[slab->count++] = {id, scatter(id), slab->rank};
    slab->moved_ids[slab->move_count] = id;
    slab->new_ranks[slab->move_count++] = slab->rank;
  }
  report_moves(slab, directory);
}

// Sends each particle to the rank of its slab.
void migrate(Slab *slab) {
  std::vector<Particle> sent(slab->particles, slab->particles + slab->count);
  std::sort(sent.begin(), sent.end(), [](Particle a, Particle b) { return a.rank < b.rank; });
  std::vector<int> out(slab->ranks);
  std::vector<int> in(slab->ranks);
  for (const Particle &p : sent) out[p.rank] += sizeof p;
  MPI_Alltoall(out.data(), 1, MPI_INT, in.data(), 1, MPI_INT, MPI_COMM_WORLD);
  std::vector<int> out_start(slab->ranks);
  std::vector<int> in_start(slab->ranks);
  std::exclusive_scan(out.begin(), out.end(), out_start.begin(), 0);
  std::exclusive_scan(in.begin(), in.end(), in_start.begin(), 0);
  std::vector<Particle> arrived((in_start.back() + in.back()) / sizeof(Particle));
  MPI_Alltoallv(sent.data(), out.data(), out_start.data(), MPI_BYTE, arrived.data(), in.data(),
                in_start.data(), MPI_BYTE, MPI_COMM_WORLD);
  std::copy(arrived.begin(), arrived.end(), slab->particles);
  slab->count = static_cast<int>(arrived.size());
}

void take_step(Slab *slab, roost_table *directory, int step) {
  const int count = slab->count;
  roost_view view;
  check(roost_view_open(directory, count, &view));
  // The context's stream is the default one too, so closing waits for the kernel.
  advance<<<count / THREADS + 1, THREADS>>>(view, slab, count, step);
  check_cuda(cudaGetLastError());
  check(roost_view_close(directory));
  report_moves(slab, directory);
  migrate(slab);
}

// Any rank can ask for any particle. Here each asks for its own, so it knows the right answer.
int64_t count_located(const Slab *slab, roost_table *directory) {
  std::vector<int64_t> ids(slab->count);
  std::vector<int32_t> ranks(slab->count);
  std::vector<uint8_t> outcome(slab->count);
  for (int i = 0; i < slab->count; i++) ids[i] = slab->particles[i].id;
  check(roost_find(directory, slab->count, ids.data(), ranks.data(), outcome.data()));
  int64_t located = 0;
  for (int i = 0; i < slab->count; i++) {
    located += outcome[i] == ROOST_PRESENT && ranks[i] == slab->rank;
  }
  return located;
}

void simulate(const job *j) {
  Slab *slab = nullptr;
  check_cuda(cudaMallocManaged(&slab, sizeof *slab));
  slab->rank = j->rank;
  slab->ranks = j->ranks;
  slab->count = slab->move_count = 0;
  roost_table *directory = create_table(j, sizeof(int64_t), sizeof(int32_t), ROOST_I32);
  seed(slab, directory);
  for (int step = 0; step < STEPS; step++) take_step(slab, directory, step);
  report(j, "particles", slab->count);
  report(j, "where the directory says", count_located(slab, directory));
  check(roost_table_destroy(&directory));
  check_cuda(cudaFree(slab));
}

}  // namespace

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  choose_gpu();
  job j = start_job();
  const bool has_gpu = roost_context_backend(j.context) == ROOST_BACKEND_CUDA;
  if (has_gpu) {
    simulate(&j);
  } else if (j.rank == 0) {
    fprintf(stderr, "follow_particles needs a GPU\n");
  }
  end_job(&j);
  return has_gpu ? 0 : EXIT_UNAVAILABLE;
}
