/* The roost program: picks the command, and turns its result into an exit status. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench/bench.h"
#include "commands.h"
#include "exit_status.h"
#include "job.h"

static const struct {
  const char *name, *operands, *purpose, *details;
  bool (*run)(const options *);
} commands[] = {
    [COMMAND_BUILD] = {"build", "INPUT... -o TABLE", "read rows into a table and save it",
                       "Reads rows of keys and values into a table and saves it. An INPUT is text "
                       "in\ncolumns or a NumPy .npy array. --keep decides between rows with equal "
                       "keys.\nIf the key has column 2, the default value is the first column "
                       "outside it.\nInput with no column but the key's makes a set.",
                       run_build},
    [COMMAND_QUERY] = {"query", "TABLE INPUT", "look up the keys of an input",
                       "Writes a line for each row of INPUT, in its order: the key, a tab, and the "
                       "value,\nor - if the key is absent. A key that a set holds stands alone. "
                       "After\n--keep all, a row gets a line for each value.",
                       run_query},
    [COMMAND_DUMP] = {"dump", "TABLE", "print every entry",
                      "Writes a line for each entry, sorted by key: the key, a tab, and the "
                      "value.\nAfter --keep all, a key's values come in the order of their rows.",
                      run_dump},
    [COMMAND_INFO] = {"info", "[TABLE]", "show what each rank runs on, or what a table holds",
                      "Shows the back end, the transport, and each rank's host and device, and "
                      "times\nand checks a trial exchange. With a TABLE, shows what it holds, "
                      "without loading it.",
                      run_info}};
enum { COMMANDS = sizeof commands / sizeof *commands };

static void print_overview(FILE *stream) {
  fprintf(stream,
          "Usage: roost COMMAND [OPTION]...\n\n"
          "A hash table spread over a cluster's GPUs. Run it alone, or under mpirun or srun.\n\n");
  for (int i = 0; i < COMMANDS; i++)
    fprintf(stream, "  %-6s%-20s%s\n", commands[i].name, commands[i].operands, commands[i].purpose);
  fprintf(stream,
          "  bench                     time the table's calls\n\n"
          "roost COMMAND --help lists a command's options, and roost --version the release.\n"
          "ROOST_BACKEND (cuda, host) and ROOST_TRANSPORT (nccl, mpi-device, mpi-host)\n"
          "override what is chosen automatically.\n"
          "Exit status: 0 done, 1 failed, 2 wrong usage.\n");
}

static void print_help(command_id command) {
  printf("Usage: roost %s %s [OPTION]...\n\n%s\n\n", commands[command].name,
         commands[command].operands, commands[command].details);
  options_print_help(command);
}

/* With the wrong --mpi, some MPI libraries give each task of srun a world of its own, and all of
   them would write the same file. Only a job step has SLURM_STEP_NUM_TASKS, not a batch script. */
static bool check_launch() {
  /* A rank of mpirun, or a shell from srun --pty, inherits the variable of a step above it. */
  static const char *const other_parents[] = {"OMPI_COMM_WORLD_SIZE", "MPI_LOCALNRANKS",
                                              "SLURM_PTY_PORT"};
  for (size_t i = 0; i < sizeof other_parents / sizeof *other_parents; i++)
    if (getenv(other_parents[i])) return true;
  const char *tasks = getenv("SLURM_STEP_NUM_TASKS");
  if (job_ranks() > 1 || !tasks || strtol(tasks, nullptr, 10) <= 1) return true;
  job_say(
      "srun started %s tasks, but MPI made each a world of one rank. Give srun the --mpi flag that "
      "this MPI needs: --mpi=pmix for Open MPI, --mpi=pmi2 for MPICH (see srun --mpi=list)",
      tasks);
  return false;
}

static int run_command(command_id command, int argc, char **argv) {
  options o;
  problem p = {};
  if (!options_parse(command, argc, argv, &o, &p)) {
    job_say("%s\nTry: roost %s --help", p.cause, argv[0]);
    return EXIT_USAGE;
  }
  if (o.help) {
    if (job_rank() == 0) print_help(command);
    return EXIT_SUCCESS;
  }
  if (!check_launch()) return EXIT_FAILURE;
  /* Results on the terminal show progress by themselves, and a progress line would garble them. */
  bool results_on_terminal = !o.output && isatty(STDOUT_FILENO);
  if (job_rank() == 0 && (o.progress == PROGRESS_ALWAYS || !results_on_terminal))
    progress_start(o.progress);
  return commands[command].run(&o) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run(int argc, char **argv) {
  if (argc < 2) {
    if (job_rank() == 0) print_overview(stderr);
    return EXIT_USAGE;
  }
  const char *word = argv[1];
  for (int i = 0; i < COMMANDS; i++)
    if (strcmp(word, commands[i].name) == 0) return run_command((command_id)i, argc - 1, argv + 1);
  if (strcmp(word, "bench") == 0)
    return check_launch() ? bench_main(argc - 1, argv + 1) : EXIT_FAILURE;
  if (strcmp(word, "--version") == 0) {
    if (job_rank() == 0) printf("roost %s\n", roost_version());
    return EXIT_SUCCESS;
  }
  if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
    if (job_rank() == 0) print_overview(stdout);
    return EXIT_SUCCESS;
  }
  job_say("there is no command \"%s\"\nTry: roost --help", word);
  return EXIT_USAGE;
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  /* A closed pipe or a file size limit is to fail a write, so that all ranks stop together. */
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
  int status = run(argc, argv);
  if (fflush(stdout) != 0 || ferror(stdout)) {
    job_say("cannot write standard output");
    status = EXIT_FAILURE;
  }
  MPI_Finalize();
  return status;
}
