/* A long run that can stop at any step, and resume on another number of ranks. It tallies the
 * squares of 0, 1, 2... modulo a prime, as a simulation would tally its samples.
 *
 *   mpirun -n 4 resume_tally TABLE STEPS STOP_FILE
 *
 * When STOP_FILE appears it saves TABLE and exits with status 75, as jobs/slurm/resumable.sh
 * expects. The table's label holds the next step, so one file has the whole state. */
#include <unistd.h>

#include "example.h"

enum { SAMPLES_A_STEP = 50000, PRIME = 100003, EXIT_UNFINISHED = 75 };

/* Rank 0 looks, because the nodes of a cluster may not see a new file at the same moment. */
static int exists(const job *run, const char *path) {
  int found = run->rank == 0 && access(path, F_OK) == 0;
  MPI_Bcast(&found, 1, MPI_INT, 0, MPI_COMM_WORLD);
  return found;
}

static roost_table *open_tally(const job *run, const char *path) {
  if (!exists(run, path)) return create_table(run, sizeof(int64_t), sizeof(int64_t), ROOST_I64);
  roost_table *tally = nullptr;
  check(roost_load(run->context, path, nullptr, &tally));
  return tally;
}

static void save_tally(roost_table *tally, const char *path, int64_t next_step) {
  char label[ROOST_LABEL_SIZE];
  snprintf(label, sizeof label, "%" PRId64, next_step);
  check(roost_table_set_label(tally, label));
  check(roost_save(tally, path));
}

/* A step has the same samples however many ranks share them. */
static void take_step(const job *run, roost_table *tally, int64_t step) {
  static int64_t samples[SAMPLES_A_STEP];
  int64_t n = 0;
  for (int64_t i = run->rank; i < SAMPLES_A_STEP; i += run->ranks) {
    const int64_t root = (step * SAMPLES_A_STEP + i) % PRIME;
    samples[n++] = root * root % PRIME;
  }
  check(roost_accumulate(tally, ROOST_SUM, n, samples, nullptr, nullptr));
}

static void report_tally(const job *run, roost_table *tally) {
  static int64_t squares[PRIME];
  static int64_t counts[PRIME];
  int64_t n = 0;
  check(roost_export(tally, nullptr, PRIME, squares, counts, &n));
  int64_t samples = 0;
  int64_t sum = 0;
  for (int64_t i = 0; i < n; i++) {
    samples += counts[i];
    sum += counts[i] * squares[i];
  }
  report(run, "samples", samples);
  report(run, "distinct", n);
  report(run, "sum", sum);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  if (argc != 4) die("usage", "resume_tally TABLE STEPS STOP_FILE");
  const char *path = argv[1];
  const char *stop_file = argv[3];
  char *end = nullptr;
  const int64_t steps = strtoll(argv[2], &end, 10);
  if (*end || steps < 1) die(argv[2], "is not a number of steps");

  job run = start_job();
  roost_table *tally = open_tally(&run, path);
  int64_t step = strtoll(roost_table_label(tally), nullptr, 10);
  if (run.rank == 0) fprintf(stderr, "starting at step %" PRId64 " on %d ranks\n", step, run.ranks);
  while (step < steps) {
    take_step(&run, tally, step++);
    if (exists(&run, stop_file)) break;
  }
  save_tally(tally, path, step);
  if (run.rank == 0) fprintf(stderr, "saved before step %" PRId64 "\n", step);
  if (step >= steps) report_tally(&run, tally);

  check(roost_table_destroy(&tally));
  end_job(&run);
  return step < steps ? EXIT_UNFINISHED : EXIT_SUCCESS;
}
