/* The main program of roost_tests: picks cases, runs them on all ranks, and counts the results. */
#include <fnmatch.h>
#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#include "harness.h"
#include "runner.h"

static const char usage[] =
    "usage: roost_tests|roost_stress [OPTION]... [PATTERN]...\n"
    "Runs the cases whose names match a pattern ('model', 'model.ordered*'), or all of them,\n"
    "on the back end and transport that ROOST_BACKEND and ROOST_TRANSPORT name.\n"
    "  --exclude PATTERN   leave these cases out; may be repeated\n"
    "  --list              name the cases instead of running them\n"
    "  --scale SCALE       full; brief (few calls, the default when ranks share a GPU);\n"
    "                      or tiny (few calls and few keys, for sanitizers)\n"
    "  --thorough          try every variant in the cases that take a sample\n"
    "  --seed N            for the random cases; 1 by default\n"
    "  --timeout SECONDS   end the run when a case takes longer; 120 by default, 0 for never\n"
    "  --cuda-after-mpi    leave the GPU alone until after MPI_Init\n"
    "Exit status: 0 passed, 1 failed, 2 wrong usage, 77 back end or transport unavailable.\n";

enum { EXIT_USAGE = 2, EXIT_SKIPPED = 77, MAX_CASES = 512, NAME_SIZE = 128, SCALE_UNSET = -1 };
static const char *const scale_names[] = {"full", "brief", "tiny"};

typedef struct {
  char name[NAME_SIZE];
  const char *file;
  int line;
  test_stage stage;
  void (*run)();
  bool named, excluded;
} test_case;

static test_case cases[MAX_CASES];
static int case_count;

static struct {
  bool list, cuda_after_mpi;
  int scale;
  unsigned timeout;
} settings = {.scale = SCALE_UNSET, .timeout = 120};

static struct {
  int passed, failed, skipped;
} totals;

void register_case(const char *file, int line, const char *name, test_stage stage, void (*run)()) {
  if (case_count == MAX_CASES) abort();
  test_case *added = &cases[case_count++];
  *added = (test_case){.file = file, .line = line, .stage = stage, .run = run};
  const char *topic = strrchr(file, '/') + strlen("/test_");
  snprintf(added->name, sizeof added->name, "%.*s.%s", (int)strcspn(topic, "."), topic, name);
}

static int compare_cases(const void *left, const void *right) {
  const test_case *a = left;
  const test_case *b = right;
  if (a->stage != b->stage) return (int)a->stage - (int)b->stage;
  const int by_file = strcmp(a->file, b->file);
  return by_file ? by_file : a->line - b->line;
}

/* ---- The command line ---- */

/* A pattern that matches nothing is refused, so that a slip cannot pass for a clean run. */
static bool mark_cases(const char *pattern, bool exclude) {
  char whole_topic[NAME_SIZE];
  snprintf(whole_topic, sizeof whole_topic, "%s.*", pattern);
  bool matched = false;
  for (test_case *c = cases; c < cases + case_count; c++) {
    if (fnmatch(pattern, c->name, 0) != 0 && fnmatch(whole_topic, c->name, 0) != 0) continue;
    *(exclude ? &c->excluded : &c->named) = true;
    matched = true;
  }
  if (!matched) fprintf(stderr, "roost_tests: no case matches '%s'\n", pattern);
  return matched;
}

static bool take_option(int option, const char *argument) {
  char *end = nullptr;
  switch (option) {
    case 'x':
      return mark_cases(argument, true);
    case 'l':
      settings.list = true;
      return true;
    case 'a':
      rig.thorough = true;
      return true;
    case 'c':
      settings.cuda_after_mpi = true;
      return true;
    case 's':
      for (int scale = 0; scale < COUNT_OF(scale_names); scale++) {
        if (strcmp(argument, scale_names[scale]) == 0) settings.scale = scale;
      }
      return settings.scale != SCALE_UNSET;
    case 'r':
      rig.seed = strtoull(argument, &end, 10);
      return *end == '\0';
    case 't':
      settings.timeout = (unsigned)strtoul(argument, &end, 10);
      return *end == '\0';
    default:
      return false;
  }
}

static bool parse_arguments(int argc, char **argv) {
  static const struct option options[] = {{"exclude", required_argument, nullptr, 'x'},
                                          {"list", no_argument, nullptr, 'l'},
                                          {"cuda-after-mpi", no_argument, nullptr, 'c'},
                                          {"scale", required_argument, nullptr, 's'},
                                          {"seed", required_argument, nullptr, 'r'},
                                          {"timeout", required_argument, nullptr, 't'},
                                          {"thorough", no_argument, nullptr, 'a'},
                                          {"help", no_argument, nullptr, 'h'},
                                          {}};
  rig.seed = 1;
  for (int option; (option = getopt_long(argc, argv, "", options, nullptr)) != -1;) {
    if (!take_option(option, optarg)) return false;
  }
  for (int i = optind; i < argc; i++) {
    if (!mark_cases(argv[i], false)) return false;
  }
  return optind < argc || mark_cases("*", false);
}

/* ---- Running ---- */

/* Made in advance, because a signal handler may not format text. */
static char last_words[2 * NAME_SIZE];

static void give_up([[maybe_unused]] int signal_number) {
  _exit(write(STDOUT_FILENO, last_words, strlen(last_words)) < 0 ? EXIT_USAGE : EXIT_FAILURE);
}

/* A rank that is stuck in a collective call cannot be brought back, so a hang ends the run. */
static void watch_for_hang(const char *name) {
  snprintf(last_words, sizeof last_words, "HUNG %s: rank %d is still in it after %u s\n", name,
           rig.rank, settings.timeout);
  signal(SIGALRM, give_up);
  alarm(settings.timeout);
}

static double seconds_now() {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (1e-9 * (double)now.tv_nsec);
}

static void run_case(const char *name, void (*run)()) {
  reset_case();
  watch_for_hang(name);
  const double start = seconds_now();
  run();
  const bool failed = case_failed();
  const char *skipped = failed ? nullptr : skip_reason();
  const char *verdict = "ok  ";
  if (failed) verdict = "FAIL";
  if (skipped) verdict = "skip";
  totals.failed += failed;
  totals.skipped += skipped != nullptr;
  totals.passed += !failed && !skipped;
  if (rig.rank != 0) return;
  printf("%s %6.2f s  %s%s%s\n", verdict, seconds_now() - start, name, skipped ? ": " : "",
         skipped ? skipped : "");
}

static void run_stage(test_stage stage) {
  for (const test_case *c = cases; c < cases + case_count; c++) {
    if (c->stage != stage || !c->named || c->excluded) continue;
    const int failed_before = totals.failed;
    run_case(c->name, c->run);
    /* A failure may have left them broken. */
    if (totals.failed > failed_before && stage != STAGE_LAST) close_shared_contexts();
  }
}

/* Not at exit: by then broken contexts have left MPI its buffers, and MPI has unloaded the modules
   that would tell its own leaks from the library's. */
static void leave_nothing_behind() {
  close_shared_contexts();
#ifdef __SANITIZE_ADDRESS__
  CHECK_EQUAL(__lsan_do_recoverable_leak_check(), 0);
#endif
}

static int run_suite() {
  watch_for_hang("start-up");
  const bool opened = open_rig();
  if (case_failed()) return EXIT_FAILURE;
  if (!opened) {
    if (rig.rank == 0) printf("Skipped: %s\n", roost_last_error());
    return EXIT_SKIPPED;
  }
  rig.scale = rig.shares_gpu ? SCALE_BRIEF : SCALE_FULL;
  if (settings.scale != SCALE_UNSET) rig.scale = (test_scale)settings.scale;
  if (rig.rank == 0) {
    printf("ranks %d, back end %s (%s), transport %s, scale %s, seed %" PRIu64 "\n", rig.ranks,
           backend_name(), roost_context_device(default_context()), transport_name(),
           scale_names[rig.scale], rig.seed);
  }
  run_stage(STAGE_NORMAL);
  run_case("(the shared contexts close and leave nothing behind)", leave_nothing_behind);
  run_stage(STAGE_LATE);
  run_stage(STAGE_LAST);
  if (rig.rank == 0) {
    printf("%d passed, %d failed, %d skipped\n", totals.passed, totals.failed, totals.skipped);
  }
  return totals.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv) {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  qsort(cases, (size_t)case_count, sizeof cases[0], compare_cases);
  if (!parse_arguments(argc, argv)) {
    fputs(usage, stderr);
    return EXIT_USAGE;
  }
  if (settings.list) {
    for (const test_case *c = cases; c < cases + case_count; c++) {
      if (c->named && !c->excluded) puts(c->name);
    }
    return EXIT_SUCCESS;
  }

  /* Open MPI's shared-memory path for device buffers wants a CUDA context before MPI_Init. */
  if (!settings.cuda_after_mpi) start_gpu();
  MPI_Init(&argc, &argv);
  if (settings.cuda_after_mpi) start_gpu();
  MPI_Comm_rank(MPI_COMM_WORLD, &rig.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &rig.ranks);
  const int exit_status = run_suite();
  reset_case();
  watch_for_hang("MPI_Finalize");
  int finalized = 0;
  MPI_Finalized(&finalized);
  if (!finalized) MPI_Finalize();
  return exit_status;
}
