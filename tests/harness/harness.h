/* What every test needs: cases, checks, and the rig that they run on.
 *
 * All ranks run every case. A failed check is reported and the case goes on, because a rank that
 * left early would strand the others in a collective call.
 */
#ifndef ROOST_TESTS_HARNESS_H
#define ROOST_TESTS_HARNESS_H

#include <roost.h>
#include <string.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* ---- Cases ---- */

/* A case that leaves MPI messages unmatched runs late, and the one that ends MPI runs last. */
typedef enum { STAGE_NORMAL, STAGE_LATE, STAGE_LAST } test_stage;

void register_case(const char *file, int line, const char *name, test_stage stage, void (*run)());

#define STAGED_TEST(name, stage)                           \
  static void name();                                      \
  [[gnu::constructor]] static void register_##name() {     \
    register_case(__FILE__, __LINE__, #name, stage, name); \
  }                                                        \
  static void name(void)

/* TEST(name) { ... } in test_topic.c defines the case topic.name. */
#define TEST(name) STAGED_TEST(name, STAGE_NORMAL)

/* Returns the condition, which must be alike on all ranks, and skips the case if it holds. */
bool skip_if(bool condition, const char *reason);
/* Skips a case that is about long batches, unless the run is on a GPU or is thorough. */
bool skip_long_batches();
/* The same, and also on several ranks. */
bool skip_unless_alone_on_a_gpu();
bool skip_lone_rank();
/* For a case in which several ranks of the host back end play GPUs. */
bool skip_unless_hosts_stand_in();
bool skip_without_gpu();
bool skip_tiny_scale();
/* Zeroed memory that lasts until the case ends. */
void *case_memory(int64_t count, size_t size);
/* Frees the case memory that came after this piece, so that a long loop does not pile it up. */
void free_case_memory_after(const void *kept);
/* Zeroed memory for free(); never null. */
void *zeroed(int64_t count, size_t size);

/* ---- Checks. Each returns whether it held. ---- */

#define CHECK(condition) CHECK_THAT(condition, "%s", #condition)
#define CHECK_THAT(condition, ...) ((condition) ? true : fail_at(__FILE__, __LINE__, __VA_ARGS__))
#define CHECK_EQUAL(actual, expected) check_equal(__FILE__, __LINE__, #actual, actual, expected)
#define CHECK_AT_MOST(actual, limit) check_at_most(__FILE__, __LINE__, #actual, actual, limit)
#define CHECK_STATUS(call, expected) check_status(__FILE__, __LINE__, #call, call, expected)
#define CHECK_OK(call) CHECK_STATUS(call, ROOST_OK)
/* Collective: every rank got this error and the same message, which names the rank at fault. */
#define CHECK_AGREED(call, expected, rank_at_fault) \
  check_agreed(__FILE__, __LINE__, #call, call, expected, rank_at_fault)
/* The last message has these words. */
#define CHECK_SAYS(words) \
  CHECK_THAT(strstr(roost_last_error(), words), "no '%s' in: %s", words, roost_last_error())
/* Both of those. */
#define CHECK_FAILS(call, expected, rank_at_fault, words) \
  (CHECK_AGREED(call, expected, rank_at_fault) ? CHECK_SAYS(words) : false)
enum { ANY_RANK = -1 };

[[gnu::format(printf, 3, 4)]] bool fail_at(const char *file, int line, const char *format, ...);
bool check_equal(const char *file, int line, const char *text, int64_t actual, int64_t expected);
bool check_at_most(const char *file, int line, const char *text, int64_t actual, int64_t limit);
bool check_status(const char *file, int line, const char *text, roost_status actual,
                  roost_status expected);
bool check_agreed(const char *file, int line, const char *text, roost_status actual,
                  roost_status expected, int rank_at_fault);

/* Says where a loop has got to. Printed with any failure from here on. */
[[gnu::format(printf, 1, 2)]] void describe(const char *format, ...);
/* Prints a figure of the case, on rank 0. */
[[gnu::format(printf, 1, 2)]] void report(const char *format, ...);
/* Collective: whether a check of this case has failed on any rank. Ends long loops. */
bool case_failed();

/* ---- The rig ---- */

typedef enum {
  SCALE_FULL,
  SCALE_BRIEF, /* few calls: ranks that share a GPU take turns on it, so every exchange is slow */
  SCALE_TINY   /* few calls and few keys, for sanitizers */
} test_scale;

typedef struct {
  int rank, ranks; /* in MPI_COMM_WORLD */
  bool cuda, shares_gpu;
  roost_transport transport;
  test_scale scale;
  bool thorough;
  uint64_t seed;
} test_rig;
extern test_rig rig;

int64_t by_scale(int64_t full, int64_t brief, int64_t tiny);
/* Samples a case's variants: true for one turn in so many, which the seed picks, and for all turns
   of a thorough run. */
bool takes_turn(int64_t turn, int64_t one_in);

/* The rank that misbehaves, where a case needs one. */
static inline int culprit() { return rig.ranks - 1; }
static inline bool is_culprit() { return rig.rank == culprit(); }

enum { TIGHT_SCRATCH = 64 * 1024 };
/* Collective. Cases share these two, since NCCL takes a second to start. The first has the default
   options; the second has TIGHT_SCRATCH and the allocator tight_allocator. */
roost_context *default_context();
roost_context *tight_context();
/* Collective: a context of the case's own, checked to run on the rig's back end and transport. */
roost_context *new_context(const roost_context_options *options);

roost_table_options table_options(int key_size, int value_size, roost_type value_type);
roost_table *new_table(roost_context *context, roost_table_options options);
roost_table_options options_of(const roost_table *table);
roost_stats stats_of(const roost_table *table);
/* Collective. */
int64_t size_of(roost_table *table);
int64_t sum_over_ranks(int64_t mine);
/* Where a rank's even share of a total starts; it ends where that of the next rank starts. */
int64_t share_start(int64_t total, int rank);
/* This rank's. */
int64_t share_length(int64_t total);

/* Each way that the library lays out an entry. Values are unsigned integers. Calls describe. */
enum { WIDTHS = 6 };
roost_table_options width_options(int width);

/* Each way that the library holds entries, ordered and not. Values are unsigned. Calls describe. */
enum { KINDS = 8 };
roost_table_options kind_options(int kind);
roost_table_options multi_options(int key_size, int value_size);

/* ---- Numbers ---- */

/* One to one on the low `size` bytes (4 or 8) of its argument. */
static inline uint64_t scramble(uint64_t x, int size) {
  const uint64_t mask = size == 4 ? UINT32_MAX : UINT64_MAX;
  for (int round = 0; round < 2; round++) {
    x = (x * 0xd1342543de82ef95U) & mask;
    x ^= x >> (4 * size);
  }
  return x;
}

static inline uint64_t random_bits(uint64_t *state) {
  *state += 0x9e3779b97f4a7c15U;
  return scramble(*state, 8);
}

/* A state for random_bits that differs from rank to rank. */
static inline uint64_t rank_seed() { return scramble(rig.seed + (uint64_t)rig.rank, 8); }

static inline int64_t random_below(uint64_t *state, int64_t bound) {
  return (int64_t)(random_bits(state) % (uint64_t)bound);
}

#endif
