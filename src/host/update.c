/* Writes on the host.
 *
 * A batch is cut into spans so short that the table has room even if every key is new, and every
 * one homeless. Within a span only the order of each key's own inputs matters. Threads keep it,
 * because each writes to pages of its own. The pipeline keeps it, because a full bucket stays full
 * and takes no key, so one key's inputs all end in the same stage. Evictions would break that: they
 * wait until the pipeline is drained, which ends a block. */
#include "probe.h"

enum {
  HARD_ENOUGH = 64, /* hard inputs that end a block */
  HARD_ROOM = HARD_ENOUGH + 2 * QUEUE_ROOM,
  INPUTS_A_THREAD = 1 << 11,
  MOST_WRITERS = 16 /* each hashes every key to find its own, so more gain little */
};

/* One thread's progress through a span. */
typedef struct {
  alignas(BUCKET_BYTES) int64_t next;
  int64_t changed; /* keys added or erased */
  int64_t unlinked;
  /* The inputs of its last block that take the general way, and how many of them have. */
  int64_t hard[HARD_ROOM];
  int hard_count, hard_done;
  /* An entry, tagged with its hash, that it may not put in the overflow area while others work. */
  bool holds_homeless;
  entry homeless;
} writer;

typedef struct {
  layout table;
  operation op;
  batch inputs;
  int64_t end; /* of the span */
  bool may_add;
  int writer_count;
  bool alone; /* one thread at a time works, and may change the overflow area */
  writer *writers;
} update_work;

ROOST_INLINE uint64_t value_at(slot_shape shape, const update_work *w, int64_t i) {
  return input_value(shape, &w->table, &w->op, w->inputs.values, i);
}

ROOST_INLINE void give_outcome(const update_work *w, int64_t i, bool present) {
  if (w->inputs.outcome) w->inputs.outcome[i] = present ? ROOST_PRESENT : ROOST_ABSENT;
}

/* Depends on the page alone, and deals neighbouring pages to different writers. */
ROOST_INLINE int writer_of(slot_shape shape, const update_work *w, uint64_t hash) {
  page_ref page = page_of(shape, &w->table, hash);
  return (int)scale((page.index * MOST_SEGMENTS + page.segment) * 0x9e3779b9U,
                    (uint32_t)w->writer_count);
}

/* Queues a turn of the writer's inputs from i on, and returns the next i. */
ROOST_INLINE int64_t push_turn(slot_shape shape, const update_work *w, int index, int64_t i,
                               probe_queue *firsts) {
  for (size_t enough = firsts->pushed + TURN; firsts->pushed < enough && i < w->end; i++) {
    uint64_t hash = input_hash(shape, &w->table, w->inputs.keys, i);
    push_probe_if(firsts, first_probe(shape, &w->table, hash, i),
                  w->writer_count == 1 || writer_of(shape, w, hash) == index);
  }
  return i;
}

ROOST_INLINE bool is_homeless(slot_shape shape, const update_work *w, int64_t i) {
  return w->table.overflow.live > 0 &&
         overflow_find(shape, &w->table.overflow,
                       input_hash(shape, &w->table, w->inputs.keys, i)) >= 0;
}

/* Updates the key if it is in the bucket, and else adds it if there is an empty slot. False if that
   leaves the input undecided. The keys of most batches are nearly all new or all present, so that
   much is a branch. */
ROOST_INLINE bool write_probe(slot_shape shape, const update_work *w, probe p, bool last,
                              int64_t *changed) {
  bucket_copy copy = read_bucket(p.bucket, false);
  uint32_t equal = slots_with(shape, &copy, p.tag);
  uint32_t empty = slots_with(shape, &copy, SLOT_EMPTY);
  entry offered = {p.tag, value_at(shape, w, p.input)};
  give_outcome(w, p.input, equal != 0);
  if (equal) {
    update_slot(shape, &w->table, &w->op, first_slot(shape, p.bucket, equal), !empty,
                offered.value);
    *changed += w->op.action == ERASE;
    return true;
  }
  if (is_homeless(shape, w, p.input)) return false;
  if (!w->may_add) return w->op.action == ERASE && (last || empty);
  store_entry_if(shape, first_slot(shape, p.bucket, empty), offered, empty != 0);
  *changed += empty != 0;
  return empty != 0;
}

/* Whether a bucket has so few entries that it pays to look at the second buckets of all. */
ROOST_INLINE bool has_few_ways_out(slot_shape shape) { return bucket_slots(shape) <= 4; }

/* The second bucket of a slot's entry. If the entry is there already, that costs no read. */
ROOST_INLINE char *way_out(slot_shape shape, char *page, char *bucket, int slot) {
  uint64_t tag = load_word(slot_at(shape, bucket, (uint32_t)slot), shape.word);
  return bucket_at(page, other_bucket(first_bucket(tag), tag));
}

ROOST_INLINE void prefetch_ways_out(slot_shape shape, char *page, uint32_t bucket) {
  for (int slot = 0; has_few_ways_out(shape) && slot < bucket_slots(shape); slot++) {
    __builtin_prefetch(way_out(shape, page, bucket_at(page, bucket), slot));
  }
}

/* Adds an entry to a full bucket, if one of those there can move to an empty slot. */
ROOST_INLINE bool add_by_one_move(slot_shape shape, char *page, char *bucket, entry added) {
  uint32_t movable = 0;
  for (int slot = 0; slot < bucket_slots(shape); slot++) {
    char *last =
        slot_at(shape, way_out(shape, page, bucket, slot), (uint32_t)bucket_slots(shape) - 1);
    movable |= (uint32_t)(load_word(last, shape.word) == SLOT_EMPTY) << slot;
  }
  if (!movable) return false;
  char *target = way_out(shape, page, bucket, lowest_bit(movable));
  bucket_copy copy = read_bucket(target, false);
  store_entry(shape, first_slot(shape, target, slots_with(shape, &copy, SLOT_EMPTY)),
              swap_entry(shape, first_slot(shape, bucket, movable), added));
  return true;
}

/* Applies what needs neither an eviction nor the overflow area, and lists the rest as hard. */
ROOST_INLINE void apply_block(slot_shape shape, const update_work *w, int index) {
  writer *self = &w->writers[index];
  probe items[2][QUEUE_ROOM];
  probe_queue firsts = {items[0], 0, 0, 0};
  probe_queue seconds = {items[1], 0, 0, 0};
  int64_t changed = 0;
  int hard = 0;
  for (bool more = true; more;) {
    self->next = push_turn(shape, w, index, self->next, &firsts);
    more = self->next < w->end && hard < HARD_ENOUGH;
    request_buckets(&firsts);
    while (has_due_probe(&firsts, more)) {
      probe p = pop_probe(&firsts);
      push_second_if(&seconds, p, !write_probe(shape, w, p, false, &changed));
    }
    request_buckets(&seconds);
    while (has_due_probe(&seconds, more)) {
      probe p = pop_probe(&seconds);
      if (write_probe(shape, w, p, true, &changed)) continue;
      uint32_t first = first_bucket(p.tag);
      prefetch_ways_out(shape, p.bucket - second_bucket_offset(p) - (size_t)first * BUCKET_BYTES,
                        first);
      self->hard[hard++] = p.input;
    }
  }
  self->hard_count = hard;
  self->hard_done = 0;
  self->changed += changed;
}

/* Each move of a walk waits for memory. So the hard inputs first try one move out of their first
   buckets, and then one out of their second, with the buckets for the next try on their way. Single
   moves only take empty slots, so after one input of a key has failed, its later ones fail too. */
ROOST_INLINE void try_single_moves(slot_shape shape, const update_work *w, writer *self,
                                   bool from_second) {
  int left = 0;
  for (int h = 0; h < self->hard_count; h++) {
    int64_t i = self->hard[h];
    entry input = {input_hash(shape, &w->table, w->inputs.keys, i), value_at(shape, w, i)};
    key_state state = layout_update(shape, &w->table, &w->op, input, true, &self->unlinked);
    page_ref page = page_of(shape, &w->table, input.tag);
    input.tag ^= page.flip;
    uint32_t first = first_bucket(input.tag);
    uint32_t second = other_bucket(first, input.tag);
    if (state != KEY_ABSENT ||
        add_by_one_move(shape, page.slots, bucket_at(page.slots, from_second ? second : first),
                        input)) {
      self->changed += state != KEY_PRESENT;
      give_outcome(w, i, state == KEY_PRESENT);
    } else {
      if (!from_second) prefetch_ways_out(shape, page.slots, second);
      self->hard[left++] = i;
    }
  }
  self->hard_count = left;
}

/* False if the writer has to stop at this input. */
ROOST_INLINE bool apply_hard_input(slot_shape shape, const update_work *w, writer *self,
                                   int64_t i) {
  bool erases = w->op.action == ERASE;
  if (erases && !w->alone) return false;
  entry input = {input_hash(shape, &w->table, w->inputs.keys, i), value_at(shape, w, i)};
  key_state state = layout_update(shape, &w->table, &w->op, input, w->may_add, &self->unlinked);
  if (state == KEY_ABSENT && !erases) {
    if (!w->may_add) return false;
    page_ref page = page_of(shape, &w->table, input.tag);
    input.tag ^= page.flip;
    self->holds_homeless = !page_add(shape, page.slots, nullptr, true, &input);
    self->homeless = (entry){input.tag ^ page.flip, input.value};
  }
  self->changed += erases == (state == KEY_PRESENT);
  give_outcome(w, i, state == KEY_PRESENT);
  return true;
}

ROOST_INLINE void write_until_stopped(slot_shape shape, update_work w, int index) {
  writer *self = &w.writers[index];
  while (!self->holds_homeless) {
    if (self->hard_done < self->hard_count) {
      if (!apply_hard_input(shape, &w, self, self->hard[self->hard_done])) return;
      self->hard_done++;
    } else if (self->next < w.end) {
      apply_block(shape, &w, index);
      for (int turn = 0; turn < 2 && w.may_add && has_few_ways_out(shape); turn++) {
        try_single_moves(shape, &w, self, turn == 1);
      }
    } else {
      return;
    }
  }
}

/* Most writes are plain inserts by one thread. Restating what is known of those as constants gives
   them a loop without the tests, whose variables then fit the registers. */
ROOST_INLINE void write_shaped(slot_shape shape, update_work w, int index) {
  int value_size = shape.size - shape.word;
  if (w.op.action != INSERT || w.inputs.outcome || !w.may_add || w.writer_count > 1 ||
      w.table.key_size != shape.word || w.table.value_size != value_size ||
      (value_size && !w.inputs.values)) {
    write_until_stopped(shape, w, index);
    return;
  }
  w.op.action = INSERT;
  w.inputs.outcome = nullptr;
  w.may_add = true;
  w.writer_count = 1;
  w.table.key_size = shape.word;
  w.table.value_size = value_size;
  write_until_stopped(shape, w, index);
}

static void write_share(void *work, share mine) {
  const update_work *w = work;
  WITH_SHAPE(w->table.shape, write_shaped, *w, mine.index);
}

static void house_homeless(update_work *w, writer *holder, tally *total) {
  overflow_area *area = &w->table.overflow;
  const page_ref unflipped = {};
  int64_t place =
      overflow_list(w->table.shape, area, &total->homeless, unflipped, holder->homeless);
  overflow_link(w->table.shape, area, (uint32_t)place);
  area->live++;
  holder->holds_homeless = false;
}

/* Applies the inputs from first up to w->end, and returns whether it could. */
static bool apply_span(update_work *w, int64_t first, tally *total) {
  for (writer *each = w->writers; each < w->writers + w->writer_count; each++) {
    each->changed = each->unlinked = 0;
    each->next = first;
    each->hard_count = each->hard_done = 0;
    each->holds_homeless = false;
  }
  w->alone = w->writer_count == 1;
  spread(w->writer_count, 0, write_share, w);

  /* Writers rarely stop early, so what they have left is done by this thread. */
  w->alone = true;
  for (int i = 0; i < w->writer_count; i++) {
    writer *each = &w->writers[i];
    do {
      if (each->holds_homeless) house_homeless(w, each, total);
      write_share(w, (share){.index = i});
    } while (each->holds_homeless);
    *(w->op.action == ERASE ? &total->erased : &total->added) += each->changed;
    total->unlinked += each->unlinked;
  }
  return w->writers[0].hard_done == w->writers[0].hard_count;
}

roost_status host_plan_update(backend *self, const layout *, update_job *) {
  ((host_backend *)self)->applied = 0;
  return ROOST_OK;
}

/* Stops at the first new key for which there is no room. */
roost_status host_update(backend *self, const layout *table, const update_job *job, tally *counts) {
  host_backend *host = (host_backend *)self;
  writer writers[MOST_WRITERS];
  update_work w = {.table = *table, .op = job->op, .inputs = job->inputs, .writers = writers};
  *counts = (tally){};
  for (; host->applied < job->inputs.n; host->applied = w.end) {
    int64_t spare = (int64_t)table->overflow.room - table->overflow.used - counts->homeless;
    int64_t room = job->op.action == ERASE ? INT64_MAX : least(job->room - counts->added, spare);
    int64_t length = least(most(room, 1), job->inputs.n - host->applied);
    w.end = host->applied + length;
    w.may_add = job->op.action != ERASE && room > 0;
    w.writer_count = (int)least(threads_for(self, length, INPUTS_A_THREAD), MOST_WRITERS);
    if (!apply_span(&w, host->applied, counts)) break;
  }
  counts->waiting = job->inputs.n - host->applied;
  counts->wanted = counts->added + (counts->waiting > 0);
  mark_skipped(self, job->inputs.outcome, host->applied, job->inputs.n);
  return ROOST_OK;
}
