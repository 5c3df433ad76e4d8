/* The way of a write: direct, streamed, or streamed in sweeps.
 *
 * Streaming pays for sorting the batch and for rewriting the table, so it wins once the
 * batch has a fair share of a key a bucket. What it spills goes the direct way. A batch beyond the
 * scratch memory can be cut by position, and then each piece rewrites the table; or it can be read
 * several times over, each sweep picking out the records of a few parts of the table. */
#include "bins.h"

enum {
  STREAMED_WRITES_FROM = 1 << 13, /* repays the extra launches, and a tile fits the spill list */
  FEW_PAGES_SHARE = 1 << 14,
  LONGEST_DIRECT_WRITE = 1 << 23, /* keeps the cells of its election near the cache's size */
  MOST_SWEEPS = 32,               /* more would be slower than the direct path */
  MOST_SWEPT_RECORDS = 1 << 30    /* held at once; the arena is indexed with 32 bits */
};

static const int64_t longest_swept_write = (int64_t)3 << 30;

/* New keys cost the direct path up to twice what stored ones do, so inserts stream sooner. A
   block takes a page, so a table of few pages must not have much to do for each. */
static bool streaming_pays(const gpu_queue *queue, action what, int64_t pages, int64_t n) {
  int64_t buckets = pages * PAGE_BUCKETS;
  return n >= STREAMED_WRITES_FROM + (what == INSERT ? buckets / 8 * 3 : buckets / 2) &&
         (pages >= queue->processors || n <= pages * FEW_PAGES_SHARE);
}

/* ---- Plans ---- */

static void plan_direct(void *plan, carver *block, int64_t n) {
  direct_pass *pass = &((update_plan *)plan)->direct;
  if (!adds_keys(pass->op.action)) return;
  pass->waits = (uint8_t *)carve(block, n, 1);
  pass->cells = (uint32_t *)carve(block, 2 * n + 2, sizeof(uint32_t));
  pass->list = (uint32_t *)carve(block, n, sizeof(uint32_t));
}

/* The bits of a page's number are shared evenly among as few splits as can take them. Returns the
   records that their bins need. */
static int64_t plan_splits(update_plan *p, carver *block, int64_t n, int64_t first) {
  int shift = 0;
  while ((int64_t)1 << shift < p->part_pages) shift++;
  p->splits = (int)divide_up(shift, SPLIT_BITS);
  int64_t extents[2] = {0, 0}; /* the splits write to two areas in turn */
  for (int i = 0; i < p->splits; i++) {
    p->shifts[i] = shift = shift * (p->splits - i - 1) / (p->splits - i);
    p->bins[i] = size_bins(p->table, n, divide_up(p->part_pages, (int64_t)1 << shift),
                           ldexp(1, shift) / (double)p->part_pages, (double)p->part_pages);
    extents[i % 2] = most(extents[i % 2], (int64_t)p->bins[i].bins * p->bins[i].room);
    carve_counters(&p->bins[i], block);
  }
  for (int i = 0; i < p->splits; i++) p->bins[i].first = (uint32_t)(first + (i % 2) * extents[0]);
  return extents[0] + extents[1];
}

/* The arena holds the swept parts, if any, then the spill list, and then the splits' bins. */
static void plan_streamed(void *plan, carver *block, int64_t n) {
  update_plan *p = plan;
  int64_t swept = (int64_t)p->sweep.parts.bins * p->sweep.parts.room;
  int64_t lasting = swept + divide_up(n, 32) * 32;
  int64_t binned = plan_splits(p, block, n, lasting);
  carve_counters(&p->sweep.parts, block);
  p->arena = (record_arena){.shape = p->table->shape, .spill_first = (uint32_t)swept};
  if (p->wants_outcome) {
    p->arena.origins = (uint32_t *)carve(block, lasting + binned, sizeof(uint32_t));
    p->unusual = (uint32_t *)carve(block, divide_up(n, 32), sizeof(uint32_t));
  }
  p->arena.records = carve(block, lasting, p->arena.shape.size);
  /* The direct path takes over what is spilled, and by then the bins are free. */
  carver after_spill = *block;
  carve(block, binned, p->arena.shape.size);
  plan_direct(p, &after_spill, n);
  block->used = most(block->used, after_spill.used);
}

static void plan_swept(void *plan, carver *block, int64_t parts) {
  update_plan *p = plan;
  p->sweep.parts.bins = (uint32_t)parts;
  plan_streamed(p, block, p->sweep.parts.room);
}

/* Parts are so small that one's splits leave most of the scratch memory to the sweep. Returns how
   many a sweep can hold, or 0 if pieces of the given length would move fewer bytes. */
static int64_t size_sweeps(backend *self, update_plan *p, int64_t n, int64_t piece) {
  sweep_plan *sweep = &p->sweep;
  double pages = (double)p->pages;
  sweep->shift = (int)fmax(1, floor(log2(pages * (double)piece / 4 / (double)n)));
  p->part_pages = (int64_t)1 << sweep->shift;
  /* The thirty-second is for keys that are hot, but not so hot that a sample shows it. */
  sweep->parts = size_bins(p->table, n + n / 32, 0, (double)p->part_pages / pages, pages);
  if (!streaming_pays(queue_of(self), p->direct.op.action, p->part_pages, sweep->parts.room))
    return 0;
  int64_t all = divide_up(p->pages, p->part_pages);
  int64_t held = least(least(all, SPLIT_WAYS), MOST_SWEPT_RECORDS / sweep->parts.room);
  held = scratch_fit(self, SCRATCH_SHARD, plan_swept, p, held);
  int64_t sweeps = divide_up(all, held);
  int64_t rewritten = 2 * (divide_up(n, piece) - 1) * p->pages * PAGE_BYTES;
  bool pays = sweeps <= MOST_SWEEPS && (sweeps + 1) * n * p->table->shape.size < rewritten;
  return pays ? divide_up(all, sweeps) : 0;
}

roost_status cuda_plan_update(backend *self, const layout *table, update_job *job) {
  const gpu_queue *queue = queue_of(self);
  update_plan *plan = &((cuda_backend *)self)->plan;
  int64_t *n = &job->inputs.n;
  int64_t pages = page_count(table);
  const update_plan whole = {.table = table,
                             .wants_outcome = job->inputs.outcome,
                             .pages = pages,
                             .part_pages = pages,
                             .direct.op = job->op};
  if (pages == even_page_count(table) && streaming_pays(queue, job->op.action, pages, *n)) {
    *plan = whole;
    int64_t piece = scratch_fit(self, SCRATCH_SHARD, plan_streamed, plan, *n);
    int64_t swept = least(*n, longest_swept_write);
    int64_t held = piece < *n && !job->inputs.outcome ? size_sweeps(self, plan, swept, piece) : 0;
    if (held > 0 && scratch_claim(self, SCRATCH_SHARD, plan_swept, plan, &held) == ROOST_OK) {
      plan->sweep.length = *n = swept;
      return ROOST_OK;
    }
    *plan = whole;
    if (streaming_pays(queue, job->op.action, pages, piece)) {
      return scratch_claim(self, SCRATCH_SHARD, plan_streamed, plan, n);
    }
  }
  *plan = (update_plan){.direct.op = job->op};
  *n = least(*n, LONGEST_DIRECT_WRITE);
  return scratch_claim(self, SCRATCH_SHARD, plan_direct, plan, n);
}

/* ---- Passes ---- */

/* Sorts the batch, or a swept part of it, by page, and merges it. */
static void split_and_merge(backend *self, update_plan *plan, split_pass split, merge_pass merge) {
  plan->arena.spilled = &self->counts->waiting;
  const bin_set *pages = &plan->bins[plan->splits - 1];
  zero_memory(self, plan->bins[0].offered,
              (size_t)((char *)pages->taken - (char *)plan->bins[0].offered));
  split.arena = merge.arena = plan->arena;
  split.parts = (uint32_t)plan->pages;
  for (int i = 0; i < plan->splits; i++) {
    split.to = plan->bins[i];
    split.shift = (uint32_t)plan->shifts[i];
    split.ways = i > 0 ? 1U << (plan->shifts[i - 1] - plan->shifts[i]) : split.to.bins;
    launch_split(queue_of(self), &split);
    split.from = split.to;
  }
  merge.table = split.table;
  merge.op = split.op;
  merge.pages = *pages;
  merge.first_page = split.first_part;
  merge.counts = self->counts;
  launch_merge(queue_of(self), &merge);
}

/* Each run of direct passes goes on until none of its inputs waits. */
static void start_direct(update_plan *plan, batch inputs, const char *records) {
  plan->direct.inputs = inputs;
  plan->direct.records = records;
  plan->direct.origins = plan->arena.origins;
  plan->direct.first_pass = true;
  plan->direct_waits = inputs.n > 0;
}

static char *record_at(const update_plan *plan, uint32_t place) {
  return slot_at(plan->arena.shape, plan->arena.records, place);
}

/* Pages begin to lack places a little below a load of 0.9. */
static bool may_crowd_pages(const update_plan *plan, const update_job *job) {
  int64_t slots = plan->pages * page_slots(plan->table->shape);
  return adds_keys(job->op.action) &&
         job->entries + least(job->inputs.n, job->room) > slots / 8 * 7;
}

static roost_status stream(backend *self, update_plan *plan, const update_job *job,
                           split_pass split, bool pages_are_empty, tally *counts) {
  batch inputs = job->inputs;
  bool may_overfill = adds_keys(job->op.action) && inputs.n > job->room;
  bool mostly_new = !may_overfill && (job->op.action == INSERT || job->entries == 0);
  merge_pass merge = {.pages_are_empty = pages_are_empty,
                      .houses = may_crowd_pages(plan, job),
                      .room = may_overfill ? job->room : -1,
                      .unusual = plan->unusual,
                      .usually_absent = mostly_new};
  if (merge.unusual) zero_memory(self, merge.unusual, (size_t)divide_up(inputs.n, 32) * 4);
  split_and_merge(self, plan, split, merge);
  if (merge.unusual) launch_outcomes(queue_of(self), &merge, inputs.outcome, inputs.n);
  roost_status status = self->ops->collect(self, counts);
  inputs.n = counts->waiting;
  start_direct(plan, inputs, record_at(plan, plan->arena.spill_first));
  return status;
}

/* Picks out the records of the next parts. If one overfills, nothing has changed yet, and it tries
   half as many inputs; these parts then take several sweeps. */
static roost_status fill_parts(backend *self, update_plan *plan, const update_job *job) {
  sweep_plan *sweep = &plan->sweep;
  const layout *table = plan->table;
  plan->arena.spilled = &self->counts->waiting;
  split_pass split = {.table = *table,
                      .op = job->op,
                      .arena = plan->arena,
                      .to = sweep->parts,
                      .parts = (uint32_t)plan->pages,
                      .first_part = (uint32_t)sweep->first_page,
                      .shift = (uint32_t)sweep->shift,
                      .ways = sweep->parts.bins,
                      .discards_spill = true};
  for (;; sweep->length = divide_up(sweep->length, 2)) {
    split.inputs = batch_part(job->inputs, table->key_size, table->value_size, sweep->inputs_read,
                              least(sweep->length, job->inputs.n - sweep->inputs_read));
    zero_memory(self, split.to.offered, split.to.bins * sizeof(uint32_t));
    launch_split(queue_of(self), &split);
    tally counts;
    roost_status status = self->ops->collect(self, &counts);
    if (status != ROOST_OK) return status;
    if (counts.waiting == 0) break;
  }
  sweep->inputs_read += split.inputs.n;
  return ROOST_OK;
}

static roost_status stream_next_part(backend *self, update_plan *plan, const update_job *job,
                                     tally *counts) {
  sweep_plan *sweep = &plan->sweep;
  roost_status status = sweep->next_part == 0 ? fill_parts(self, plan, job) : ROOST_OK;
  if (status != ROOST_OK) return status;
  uint32_t part = sweep->next_part++;
  int64_t page = sweep->first_page + part * plan->part_pages;
  split_pass split = {.table = *plan->table,
                      .op = job->op,
                      .from = {.first = sweep->parts.first + part * sweep->parts.room,
                               .room = sweep->parts.room,
                               .bins = 1,
                               .offered = sweep->parts.offered + part,
                               .taken = sweep->parts.taken + part},
                      .first_part = (uint32_t)page};
  if (sweep->next_part == sweep->parts.bins || page + plan->part_pages >= plan->pages) {
    sweep->next_part = 0;
    if (sweep->inputs_read == job->inputs.n) {
      sweep->inputs_read = 0;
      sweep->first_page = page + plan->part_pages;
    }
  }
  if (page_count(plan->table) == plan->pages && even_page_count(plan->table) == plan->pages) {
    bool untouched = sweep->began_empty && sweep->length == job->inputs.n;
    return stream(self, plan, job, split, untouched, counts);
  }
  /* The table has grown since the bins were sized. */
  uint32_t size = 0;
  self->ops->copy(self, &size, split.from.offered, sizeof size);
  status = self->ops->collect(self, counts);
  start_direct(plan, (batch){.n = size}, record_at(plan, split.from.first));
  return status;
}

roost_status cuda_update(backend *self, const layout *table, const update_job *job, tally *counts) {
  update_plan *plan = &((cuda_backend *)self)->plan;
  bool sweeps = plan->sweep.length > 0;
  if (job->passes == 0) plan->sweep.began_empty = job->entries == 0;
  if (job->passes == 0 && plan->splits == 0) start_direct(plan, job->inputs, nullptr);
  roost_status status = ROOST_OK;
  if (plan->direct_waits) {
    plan->direct.table = *table;
    plan->direct.room = job->room;
    plan->direct.counts = self->counts;
    launch_direct(queue_of(self), &plan->direct);
    status = self->ops->collect(self, counts);
    plan->direct.first_pass = false;
    plan->direct_waits = counts->waiting > 0;
  } else if (sweeps) {
    status = stream_next_part(self, plan, job, counts);
  } else {
    split_pass split = {.table = *table, .op = job->op, .inputs = job->inputs};
    status = stream(self, plan, job, split, job->entries == 0, counts);
  }
  counts->waiting += sweeps && (plan->direct_waits || plan->sweep.first_page < plan->pages);
  return status;
}

/* A streamed insertion into an empty set that is never written out. */
bool cuda_all_distinct(backend *self, const char *keys, int key_size, int64_t n, uint64_t seed) {
  layout set = {.shape = {key_size, key_size}, .key_size = key_size, .seed = seed};
  int64_t pages = divide_up(n + n / 4, page_slots(set.shape));
  set.segments[0].pages = (uint32_t)pages;
  update_plan plan = {.table = &set, .pages = pages, .part_pages = pages};
  tally counts = {};
  if (streaming_pays(queue_of(self), INSERT, pages, n) &&
      scratch_claim_whole(self, SCRATCH_SHARD, plan_streamed, &plan, n)) {
    split_pass split = {.table = set, .op = {.action = INSERT}, .inputs = {.n = n, .keys = keys}};
    split_and_merge(self, &plan, split,
                    (merge_pass){.pages_are_empty = true, .counts_only = true, .room = -1});
    self->ops->collect(self, &counts);
  }
  scratch_unclaim(self, SCRATCH_SHARD);
  return counts.added == n;
}
