/* A long seeded run of mixed calls, large and small, on a table whose memory must stay flat.
 *
 * The keys form blocks of very different lengths. A call takes one whole block, so all keys of a
 * block are always in one state. A block that is erased moves on to other keys. */
#include <inttypes.h>

#include "loads.h"

/* Each block has numbers of its own, and all fit a key of 4 bytes. */
enum { BLOCKS = 24, NUMBERS_PER_BLOCK = 170000000 };

typedef struct {
  series stored; /* factor and offset are 0 while it is absent, which gives the missing value */
  bool present;
} block;

typedef struct {
  load load;
  block blocks[BLOCKS];
  uint64_t random;
  int64_t entries, operations, calls;
} soak;

static void move_on(soak *s, block *b) {
  const int64_t start = (b - s->blocks) * NUMBERS_PER_BLOCK;
  const int64_t first = start + random_below(&s->random, NUMBERS_PER_BLOCK - b->stored.n);
  *b = (block){.stored = {first, b->stored.n, b->stored.n, 0, 0}};
}

static void follow(soak *s, block *b, batch_call call, series offered, uint64_t repeats) {
  s->entries -= b->present * b->stored.n;
  if (call == ACCUMULATE) {
    b->stored.factor += repeats * offered.factor;
    b->stored.offset += repeats * offered.offset;
  } else if (call == ASSIGN || (offers_values(call) && !b->present)) {
    b->stored = offered;
  }
  if (call != FIND) b->present = true;
  if (call == ERASE) move_on(s, b);
  s->entries += b->present * b->stored.n;
}

static void take_step(soak *s) {
  block *b = &s->blocks[random_below(&s->random, BLOCKS)];
  const batch_call call = (batch_call)random_below(&s->random, BATCH_CALLS);
  const int64_t fitting = s->load.room / ((b->stored.n / rig.ranks) + 1);
  const bool with_outcome = call == ERASE || random_below(&s->random, 2);
  /* Repeats make hot keys of the shortest blocks. Their outcomes would differ among themselves. */
  const int64_t repeats =
      with_outcome ? 1 : 1 + random_below(&s->random, fitting < 16 ? fitting : 16);
  series offered = b->stored;
  if (call != FIND)
    offered.factor = random_bits(&s->random), offered.offset = random_bits(&s->random);
  describe("call %" PRId64 ", %s of %" PRId64 " keys, %" PRId64 " times each; %d+%d bytes",
           s->calls, call_name(call), offered.n, repeats, s->load.arrays.key_size,
           s->load.arrays.value_size);

  const int outcome = with_outcome ? b->present : NO_OUTCOME;
  series mine = share_of(&s->load, offered);
  mine.n *= repeats;
  follow(s, b, call, offered, (uint64_t)repeats);
  check_call(&s->load, call, mine, outcome, b->stored);
  CHECK_EQUAL(size_of(s->load.table), s->entries);
  s->operations += offered.n * repeats;
  s->calls++;
}

/* What this process holds on the GPU besides the table and the scratch memory. */
static int64_t other_bytes(const soak *s) {
  const roost_stats stats = stats_of(s->load.table);
  return device_bytes() - free_device_bytes() - stats.table_bytes - stats.scratch_bytes;
}

static void run_soak(int key_size, int value_size, int64_t longest, int64_t operations) {
  soak s = {.random = scramble(rig.seed, 8) + (uint64_t)value_size};
  int64_t capacity = 0;
  for (int i = 0; i < BLOCKS; i++) {
    s.blocks[i].stored.n = (longest >> (i > 0 ? i - 1 : 0)) + i;
    move_on(&s, &s.blocks[i]);
    capacity += s.blocks[i].stored.n;
  }
  s.load = open_load(default_context(), load_options(key_size, value_size, capacity),
                     (longest / rig.ranks) + BLOCKS);
  const int64_t table_bytes = stats_of(s.load.table).table_bytes;
  const int64_t others = other_bytes(&s);
  while (s.operations < operations && !case_failed()) {
    take_step(&s);
    CHECK_AT_MOST(stats_of(s.load.table).table_bytes, table_bytes + (table_bytes / 50));
  }
  if (rig.cuda && !rig.shares_gpu) CHECK_AT_MOST(other_bytes(&s), others + (GIB / 2));
  CHECK_EQUAL(stats_of(s.load.table).growths, 0);
  report("%d+%d bytes: %" PRId64 " operations in %" PRId64
         " calls, %.1f s in the library; table %" PRId64 " bytes, then %" PRId64,
         key_size, value_size, s.operations, s.calls, s.load.seconds, table_bytes,
         stats_of(s.load.table).table_bytes);
  for (const block *b = s.blocks; b < s.blocks + BLOCKS; b++) {
    check_calls(&s.load, FIND, b->stored, b->present);
  }
  close_load(&s.load);
}

TEST(mixed_calls_give_the_closed_form_in_flat_memory) {
  if (skip_without_room(rig.ranks == 1 ? 24 * GIB : 4 * GIB)) return;
  const int64_t longest = sized(rig.ranks == 1 ? 100000000 : 2000000, 100000);
  const int64_t operations = sized(rig.ranks == 1 ? 100000000000 : 100000000, 10000000);
  run_soak(4, 4, longest, operations / 100 * 60);
  run_soak(8, 8, longest, operations / 100 * 39);
  run_soak(16, 24, longest / 10, operations / 100);
}
