#include "lines.h"

/* Calls with 1,000 keys are timed a hundred at a time. The target is 25 microseconds each. */
enum { MILLION = 1000000, SMALL_CALL_KEYS = 1000 * SMALL_CALLS };
#define SMALL_CALL_TARGET (1000 / 25e-6 / 1e9)

/* clang-format off */
const call_rule call_rules[] = {
  [CALL_INSERT] = {.takes_values = true, .has_outcome = true, .writes = true},
  [CALL_ASSIGN] = {.takes_values = true, .has_outcome = true, .writes = true, .needs_values = true},
  [CALL_SUM] = {.takes_values = true, .has_outcome = true, .writes = true, .needs_values = true},
  [CALL_FIND_OR_INSERT] = {.takes_values = true, .gives_values = true, .has_outcome = true,
                           .writes = true, .needs_values = true},
  [CALL_FIND] = {.gives_values = true, .has_outcome = true},
  [CALL_ERASE] = {.has_outcome = true, .writes = true},
  [CALL_EXPORT] = {.gives_values = true},
  [CALL_NUMBER] = {.gives_values = true, .has_outcome = true, .writes = true, .numbers = true},
  [CALL_INDEX_OF] = {.gives_values = true, .numbers = true},
  [CALL_APPEND] = {.takes_values = true, .has_outcome = true, .writes = true, .multi = true,
                   .needs_values = true},
  [CALL_COUNT] = {.multi = true, .needs_values = true},
  [CALL_FIND_ALL] = {.gives_values = true, .multi = true, .needs_values = true},
  [CALL_SAVE] = {.needs_folder = true},
  [CALL_LOAD] = {.needs_folder = true},
  [CALL_WRITE_FILE] = {.needs_folder = true},
  [CALL_READ_FILE] = {.needs_folder = true},
};

const bench_line bench_lines[] = {
  {"insert", "insert distinct keys into an empty table", .targets = {40, 25},
   .peer_half_full = {12.1, 11.4}, .peer_nearly_full = {10.6, 9.3},
   .call = CALL_INSERT, .start = HOLDS_ALL_BUT_BATCH, .headline = true, .wide = true},
  {"find-present", "find every key, shuffled", .targets = {44, 32},
   .peer_half_full = {26.4, 25.0}, .peer_nearly_full = {16.9, 16.0},
   .call = CALL_FIND, .draw = DRAW_SHUFFLED, .headline = true, .wide = true},
  {"find-absent", "find as many keys that are not there", .targets = {40, 29},
   .peer_half_full = {24.8, 21.3}, .peer_nearly_full = {9.6, 6.3},
   .call = CALL_FIND, .draw = DRAW_SHUFFLED, .hits = HITS_NONE, .headline = true},
  {"insert-mixed", "insert every key, --hit-ratio of them stored already",
   .call = CALL_INSERT, .start = HOLDS_HIT_RATIO, .draw = DRAW_SHUFFLED},
  {"find-mixed", "find keys of which --hit-ratio are there",
   .call = CALL_FIND, .draw = DRAW_SHUFFLED, .hits = HITS_BY_OPTION},
  {"assign", "assign to every key", .targets = {23, 20},
   .call = CALL_ASSIGN, .draw = DRAW_SHUFFLED},
  {"erase", "erase every key", .targets = {25, 20},
   .call = CALL_ERASE, .draw = DRAW_SHUFFLED, .wide = true},
  {"insert-quarter", "insert the last quarter of the keys", .targets = {19, 11},
   .call = CALL_INSERT, .start = HOLDS_ALL_BUT_BATCH, .batch = {.divisor = 4}},
  {"insert-half-new", "insert every key, half of them stored already",
   .call = CALL_INSERT, .start = HOLDS_HALF, .draw = DRAW_SHUFFLED},
  {"find-or-insert", "the same batch through find_or_insert",
   .call = CALL_FIND_OR_INSERT, .start = HOLDS_HALF, .draw = DRAW_SHUFFLED},

  {"sum", "sum into an eighth as many keys, each about 8 times", .targets = {27, 22},
   .call = CALL_SUM, .start = HOLDS_NONE, .table = {.divisor = 8}, .draw = DRAW_UNIFORM,
   .wide = true},
  {"sum-zipf", "sum into those keys by Zipf's law", .targets = {25, 20},
   .call = CALL_SUM, .start = HOLDS_NONE, .table = {.divisor = 8}, .draw = DRAW_ZIPF},
  {"sum-one", "sum into one key", .targets = {250, 150},
   .call = CALL_SUM, .start = HOLDS_NONE, .table = {.divisor = 8}, .draw = DRAW_ONE},
  {"find-zipf", "find among an eighth as many keys by Zipf's law", .targets = {75, 60},
   .call = CALL_FIND, .table = {.divisor = 8}, .draw = DRAW_ZIPF},
  {"find-small-table", "find in a table of a million keys", .targets = {70, 66},
   .call = CALL_FIND, .table = {.most = MILLION}, .draw = DRAW_UNIFORM},

  {"insert-million", "insert the last million keys", .targets = {7, 6},
   .call = CALL_INSERT, .start = HOLDS_ALL_BUT_BATCH, .batch = {.most = MILLION}},
  {"find-million", "find a million keys", .targets = {17, 16},
   .call = CALL_FIND, .draw = DRAW_SHUFFLED, .batch = {.most = MILLION}},
  {"insert-thousand", "insert 1,000 keys a call into a nearly full table",
   .targets = {SMALL_CALL_TARGET, SMALL_CALL_TARGET}, .call = CALL_INSERT,
   .start = HOLDS_ALL_BUT_BATCH, .batch = {.most = SMALL_CALL_KEYS}, .calls = SMALL_CALLS},
  {"find-thousand", "find 1,000 keys a call",
   .targets = {SMALL_CALL_TARGET, SMALL_CALL_TARGET}, .call = CALL_FIND,
   .draw = DRAW_SHUFFLED, .batch = {.most = SMALL_CALL_KEYS}, .calls = SMALL_CALLS},

  {"grow", "insert in 100 batches, from room for a fiftieth", .targets = {5, 4.2},
   .call = CALL_INSERT, .start = HOLDS_NONE, .grown = true, .calls = GROWTH_BATCHES},
  {"find-grown", "find every key after that growth", .targets = {40, 26},
   .call = CALL_FIND, .draw = DRAW_SHUFFLED, .grown = true},
  {"export", "export every entry", .targets = {130, 68},
   .call = CALL_EXPORT},

  {"set-insert", "insert into an empty set", .targets = {50, 40},
   .call = CALL_INSERT, .start = HOLDS_NONE, .set = true},
  {"set-present", "ask a set for every key", .targets = {50, 40},
   .call = CALL_FIND, .draw = DRAW_SHUFFLED, .set = true},
  {"set-absent", "ask a set for keys that are not there", .targets = {48, 38},
   .call = CALL_FIND, .draw = DRAW_SHUFFLED, .hits = HITS_NONE, .set = true},

  {"number", "number new keys",
   .call = CALL_NUMBER, .start = HOLDS_NONE, .draw = DRAW_SHUFFLED},
  {"number-half-new", "number every key, half of them numbered already",
   .call = CALL_NUMBER, .start = HOLDS_HALF, .draw = DRAW_SHUFFLED},
  {"number-known", "number keys that all have their ids",
   .call = CALL_NUMBER, .draw = DRAW_SHUFFLED},
  {"index-of", "find the position of every key among as many references",
   .call = CALL_INDEX_OF, .start = HOLDS_NONE, .draw = DRAW_SHUFFLED},

  {"ceiling-write", "write and sync a file with the bytes of a tenth of the entries",
   .call = CALL_WRITE_FILE, .table = {.divisor = 10}},
  {"ceiling-read", "read that file",
   .call = CALL_READ_FILE, .table = {.divisor = 10}},
  {"save", "save a table of a tenth of the entries",
   .call = CALL_SAVE, .table = {.divisor = 10}},
  {"load", "load that table",
   .call = CALL_LOAD, .table = {.divisor = 10}},
};
/* clang-format on */

const int bench_line_count = sizeof bench_lines / sizeof *bench_lines;
_Static_assert(sizeof bench_lines <= MOST_LINES * sizeof *bench_lines, "raise MOST_LINES");
