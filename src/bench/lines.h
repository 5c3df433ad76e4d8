/* What the benchmark can time: one row of data a line. */
#ifndef ROOST_BENCH_LINES_H
#define ROOST_BENCH_LINES_H

#include "workload.h"

typedef enum {
  CALL_INSERT,
  CALL_ASSIGN,
  CALL_SUM,
  CALL_FIND_OR_INSERT,
  CALL_FIND,
  CALL_ERASE,
  CALL_EXPORT,
  CALL_NUMBER,
  CALL_INDEX_OF,
  CALL_APPEND, /* insert, into a multi table */
  CALL_COUNT,
  CALL_FIND_ALL,
  CALL_VIEW_FIND,
  CALL_VIEW_INSERT,
  CALL_SAVE,
  CALL_LOAD,
  CALL_WRITE_FILE, /* these two leave the library out */
  CALL_READ_FILE
} call_kind;

/* What a call does with its arrays and to the table. */
typedef struct {
  bool takes_values, gives_values, has_outcome, writes;
  bool numbers; /* its values are 64-bit ids or positions, whatever --value-size says */
  bool multi;
  bool needs_values, needs_folder, needs_view;
} call_rule;

extern const call_rule call_rules[];

/* A part of --keys: divided by `divisor`, then cut to `most`. Zero leaves either step out. */
typedef struct {
  int64_t divisor, most;
} key_share;

/* Which of the table's keys are stored when the clock starts. */
typedef enum {
  HOLDS_ALL,
  HOLDS_NONE,
  HOLDS_HALF,
  HOLDS_HIT_RATIO,
  HOLDS_ALL_BUT_BATCH
} start_state;

typedef enum { HITS_ALL, HITS_NONE, HITS_BY_OPTION } hit_rule;

enum { GROWTH_DIVISOR = 50, GROWTH_BATCHES = 100, SMALL_CALLS = 100, MOST_LINES = 64 };

typedef struct {
  const char *name, *summary;
  key_share table; /* the keys that the table has room for, and that batches are drawn from */
  key_share batch;
  double targets[2]; /* G keys/s on one H100, with 4-byte and with 8-byte keys and values */
  double peer_half_full[2], peer_nearly_full[2]; /* the best other table's, at loads 0.5 and 0.9 */
  call_kind call;
  start_state start;
  draw_kind draw; /* DRAW_IN_ORDER takes the table's last keys */
  hit_rule hits;
  int calls;     /* the batch is cut into this many calls; 0 means one */
  bool set;      /* no values */
  bool grown;    /* made with 1 / GROWTH_DIVISOR of the room, and filled in GROWTH_BATCHES calls */
  bool headline; /* runs by default, and in the sweeps */
  bool wide;     /* has a target with wide entries, and runs with them under --all */
} bench_line;

static inline bool follows_hit_ratio(const bench_line *line) {
  return line->hits == HITS_BY_OPTION || line->start == HOLDS_HIT_RATIO;
}

extern const bench_line bench_lines[];
extern const int bench_line_count;

#endif
