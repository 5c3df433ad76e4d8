#include "threads.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/portable.h"

#if defined(_OPENMP) && defined(CPU_SETSIZE)
/* 0 unless the variable starts with a positive number. */
static int64_t count_in(const char *variable) {
  const char *text = getenv(variable);
  return text ? most(0, least(strtol(text, nullptr, 10), CPU_SETSIZE)) : 0;
}

/* The context's communicator may hold only some of them, so ask Open MPI, MPICH and Slurm. */
static int64_t ranks_launched_here() {
  int64_t by_mpirun = most(count_in("OMPI_COMM_WORLD_LOCAL_SIZE"), count_in("MPI_LOCALNRANKS"));
  return by_mpirun ? by_mpirun : count_in("SLURM_STEP_TASKS_PER_NODE");
}

/* A container may see every core, and be allowed the time of a few. */
static int64_t cores_in_quota() {
  char text[64] = "";
  FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
  if (!file) return CPU_SETSIZE;
  bool readable = fgets(text, sizeof text, file) != nullptr;
  fclose(file);
  char *rest = text;
  int64_t quota = readable ? strtoll(text, &rest, 10) : 0;
  int64_t period = strtoll(rest, nullptr, 10);
  return quota > 0 && period > 0 ? quota / period : CPU_SETSIZE;
}

/* A core counts for each rank that may run on it in equal parts. Ranks that the communicator lacks
   are taken to run on all. */
static int64_t share_of_cores(const cpu_set_t *mine, const int *users, int known_ranks) {
  int64_t ranks = most(known_ranks, ranks_launched_here());
  double cores = 1e-6; /* against rounding down a whole sum */
  for (int core = 0; core < CPU_SETSIZE; core++) {
    if (CPU_ISSET(core, mine)) cores += 1 / (double)(users[core] + ranks - known_ranks);
  }
  return least((int64_t)cores, cores_in_quota() / ranks);
}

/* Every rank has arrived by now, so these blocking calls cannot wait for long. */
int count_threads(MPI_Comm comm, int *threads) {
  cpu_set_t mine;
  if (sched_getaffinity(0, sizeof mine, &mine) != 0) CPU_ZERO(&mine);
  int users[CPU_SETSIZE];
  for (int core = 0; core < CPU_SETSIZE; core++) users[core] = CPU_ISSET(core, &mine) != 0;

  MPI_Comm node = MPI_COMM_NULL;
  int result = MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  if (result != MPI_SUCCESS) return result;
  int ranks = 0;
  MPI_Comm_size(node, &ranks);
  result = MPI_Allreduce(MPI_IN_PLACE, users, CPU_SETSIZE, MPI_INT, MPI_SUM, node);
  MPI_Comm_free(&node);
  int64_t asked = count_in("OMP_NUM_THREADS");
  *threads = (int)(asked ? asked : most(1, share_of_cores(&mine, users, ranks)));
  return result;
}
#else
int count_threads(MPI_Comm, int *threads) {
  *threads = 1;
  return MPI_SUCCESS;
}
#endif

void spread(int threads, int64_t n, share_work *perform, void *work) {
  if (threads == 1) {
    perform(work, (share){0, 0, n});
    return;
  }
#ifdef _OPENMP
#pragma omp parallel for num_threads(threads) schedule(static, 1)
#endif
  for (int i = 0; i < threads; i++) {
    perform(work, (share){i, n * i / threads, n * (i + 1) / threads});
  }
}
