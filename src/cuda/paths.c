/* The choice between the direct and the streamed path, and the scratch memory of each.
 *
 * The direct path pays a random access or two for each key. The streamed path pays for sorting the
 * batch and for one walk over the whole table, so it wins once the batch has about a key a bucket.
 */
#include <math.h>

#include "cuda_backend.h"
#include "sample.h"

enum {
  STREAMED_FROM = 1 << 17,       /* keys that repay the streamed path's extra launches */
  LONGEST_DIRECT_WRITE = 1 << 23 /* keeps the cells of its election near the cache's size */
};

static const double hot_lookups = 1.0 / 6;

static int64_t bucket_count(const layout *table) { return page_count(table) * PAGE_BUCKETS; }

/* Bins for n records, each of which covers this share of the table. A bin's count varies most when
   the batch repeats a few keys: allow six deviations for as few keys as fill half of its slots. */
static bin_set size_bins(const layout *table, int64_t n, int64_t bins, double share) {
  double mean = (double)n * share;
  double keys = fmin(mean, (double)(page_count(table) * page_slots(table->shape)) * share / 2);
  int64_t room = divide_up((int64_t)(mean + 6 * mean / sqrt(keys)) + 16, 32) * 32;
  return (bin_set){.room = (uint32_t)room, .bins = (uint32_t)bins};
}

static void carve_counters(bin_set *set, carver *block) {
  set->offered = (uint32_t *)carve(block, set->bins, sizeof(uint32_t));
  set->taken = (uint32_t *)carve(block, set->bins, sizeof(uint32_t));
}

static void zero(backend *self, void *memory, size_t bytes) {
  note_result(queue_of(self), cudaMemsetAsync(memory, 0, bytes, queue_of(self)->stream));
}

/* ---- Lookups ---- */

/* A region and the next one must stay in the cache beside the streams of records. */
static int64_t region_count(const gpu_queue *queue, const layout *table) {
  int64_t regions = divide_up(page_count(table) * PAGE_BYTES, queue->cache_bytes / 8);
  return least(divide_up(regions, MOST_SEGMENTS) * MOST_SEGMENTS, SPLIT_WAYS);
}

static bool lookup_streams(const gpu_queue *queue, const layout *table, int64_t n) {
  int64_t bytes = page_count(table) * PAGE_BYTES;
  return n >= STREAMED_FROM + bucket_count(table) && bytes > queue->cache_bytes &&
         bytes / SPLIT_WAYS <= queue->cache_bytes / 3;
}

static void plan_lookup(void *plan, carver *block, int64_t n) {
  region_lookup *pass = plan;
  int word = pass->table.shape.word;
  pass->regions = size_bins(&pass->table, n, pass->regions.bins, 1.0 / pass->regions.bins);
  int64_t binned = (int64_t)pass->regions.bins * pass->regions.room;
  pass->arena = (record_arena){.shape = {word, word},
                               .records = carve(block, binned + n, word),
                               .spill_first = (uint32_t)binned};
  pass->arena.spilled = (int64_t *)carve(block, 1, sizeof(int64_t));
  carve_counters(&pass->regions, block);
  int64_t tiles = divide_up(n, LEAST_TRAIL_TILE);
  pass->trail.places = (uint16_t *)carve(block, n, sizeof(uint16_t));
  pass->trail.runs = (tile_run *)carve(block, tiles * pass->regions.bins, sizeof(tile_run));
  pass->found = pass->queries.outcome ? (uint8_t *)carve(block, binned + n, 1) : NULL;
}

static void stream_lookup(backend *self, const region_lookup *pass) {
  /* The spill count and the bins' counts are neighbours. */
  zero(self, pass->arena.spilled,
       (size_t)((char *)pass->regions.taken - (char *)pass->arena.spilled));
  gpu_queue *queue = queue_of(self);
  batch queries = pass->queries;
  split_pass split = {.table = pass->table,
                      .arena = pass->arena,
                      .inputs = queries,
                      .to = pass->regions,
                      .parts = pass->regions.bins,
                      .trail = pass->trail};
  launch_split(queue, &split);
  launch_region_lookup(queue, pass);
  if (queries.answers) {
    launch_unsplit(queue, &split, pass->arena.records, pass->arena.shape.size, queries.answers,
                   pass->table.value_size);
  }
  if (queries.outcome) launch_unsplit(queue, &split, pass->found, 1, queries.outcome, 1);
}

/* Streams as much of the batch as pays and has scratch. Returns how much that was. */
static int64_t stream_lookups(backend *self, const layout *table, const operation *op,
                              batch queries) {
  const gpu_queue *queue = queue_of(self);
  if (op->hits_only || !lookup_streams(queue, table, queries.n)) return 0;
  /* Hot keys stay in the cache by themselves. */
  if (repeated_share(self, queries.keys, table->key_size, queries.n) > hot_lookups) return 0;
  region_lookup pass = {.table = *table, .op = *op, .queries = queries};
  pass.regions.bins = (uint32_t)region_count(queue, table);
  int64_t piece = scratch_fit(self, SCRATCH_SHARD, plan_lookup, &pass, queries.n);
  if (!lookup_streams(queue, table, piece) ||
      scratch_claim(self, SCRATCH_SHARD, plan_lookup, &pass, &piece) != ROOST_OK) {
    return 0;
  }
  int64_t done = 0;
  for (; lookup_streams(queue, table, least(piece, queries.n - done)); done += pass.queries.n) {
    pass.queries = batch_part(queries, table->key_size, table->value_size, done,
                              least(piece, queries.n - done));
    stream_lookup(self, &pass);
  }
  scratch_unclaim(self, SCRATCH_SHARD);
  return done;
}

void cuda_lookup(backend *self, const layout *table, const operation *op, batch queries) {
  int64_t done = stream_lookups(self, table, op, queries);
  launch_lookup(queue_of(self), table, op,
                batch_part(queries, table->key_size, table->value_size, done, queries.n - done));
}

/* ---- Writes ---- */

static bool update_streams(const gpu_queue *queue, const layout *table, int64_t n) {
  int64_t pages = page_count(table);
  return n >= STREAMED_FROM + bucket_count(table) / 2 && pages >= queue->processors &&
         pages == even_page_count(table);
}

static void plan_direct(void *plan, carver *block, int64_t n) {
  direct_pass *pass = &((update_plan *)plan)->direct;
  if (!adds_keys(pass->op.action)) return;
  pass->waits = (uint8_t *)carve(block, n, 1);
  pass->cells = (uint32_t *)carve(block, 2 * n, sizeof(uint32_t));
  pass->list = (uint32_t *)carve(block, n, sizeof(uint32_t));
}

/* The bits of a page's number are shared evenly among as few splits as can take them. */
static void plan_streamed(void *plan, carver *block, int64_t n) {
  update_plan *p = plan;
  int64_t pages = page_count(p->table);
  int shift = 0;
  while ((int64_t)1 << shift < pages) shift++;
  p->splits = (int)divide_up(shift, SPLIT_BITS);
  int64_t extents[2] = {0, 0}; /* the splits write to two areas in turn */
  for (int i = 0; i < p->splits; i++) {
    p->shifts[i] = shift = shift * (p->splits - i - 1) / (p->splits - i);
    double share = ldexp(1, shift) / (double)pages;
    p->bins[i] = size_bins(p->table, n, divide_up(pages, (int64_t)1 << shift), share);
    extents[i % 2] = most(extents[i % 2], (int64_t)p->bins[i].bins * p->bins[i].room);
    carve_counters(&p->bins[i], block);
  }
  int64_t spill_room = divide_up(n, 32) * 32;
  for (int i = 0; i < p->splits; i++) {
    p->bins[i].first = (uint32_t)(spill_room + (i % 2 ? extents[0] : 0));
  }
  int64_t records = spill_room + extents[0] + extents[1];
  p->arena = (record_arena){.shape = p->table->shape};
  if (p->wants_outcome) p->arena.origins = (uint32_t *)carve(block, records, sizeof(uint32_t));
  p->arena.records = carve(block, spill_room, p->arena.shape.size);
  /* The direct path takes over what is spilled, and by then the bins are free. */
  carver after_spill = *block;
  carve(block, records - spill_room, p->arena.shape.size);
  plan_direct(p, &after_spill, n);
  block->used = most(block->used, after_spill.used);
}

roost_status cuda_plan_update(backend *self, const layout *table, update_job *job) {
  const gpu_queue *queue = queue_of(self);
  update_plan *plan = &((cuda_backend *)self)->plan;
  int64_t *n = &job->inputs.n;
  *plan = (update_plan){.table = table, .wants_outcome = job->inputs.outcome, .direct.op = job->op};
  if (update_streams(queue, table, *n) &&
      update_streams(queue, table, scratch_fit(self, SCRATCH_SHARD, plan_streamed, plan, *n))) {
    return scratch_claim(self, SCRATCH_SHARD, plan_streamed, plan, n);
  }
  *plan = (update_plan){.direct.op = job->op};
  *n = least(*n, LONGEST_DIRECT_WRITE);
  return scratch_claim(self, SCRATCH_SHARD, plan_direct, plan, n);
}

static void stream_update(backend *self, const layout *table, const update_job *job,
                          update_plan *plan) {
  plan->arena.spilled = &self->counts->waiting;
  const bin_set *pages = &plan->bins[plan->splits - 1];
  zero(self, plan->bins[0].offered, (size_t)((char *)pages->taken - (char *)plan->bins[0].offered));
  split_pass split = {.table = *table,
                      .op = job->op,
                      .arena = plan->arena,
                      .inputs = job->inputs,
                      .parts = pages->bins};
  for (int i = 0; i < plan->splits; i++) {
    split.from = split.to;
    split.to = plan->bins[i];
    split.shift = (uint32_t)plan->shifts[i];
    split.ways = i > 0 ? 1U << (plan->shifts[i - 1] - plan->shifts[i]) : split.to.bins;
    launch_split(queue_of(self), &split);
  }

  bool may_overfill = adds_keys(job->op.action) && job->inputs.n > job->room;
  bool mostly_new = !may_overfill && (job->op.action == INSERT || job->entries == 0);
  merge_pass merge = {.table = *table,
                      .op = job->op,
                      .arena = plan->arena,
                      .pages = *pages,
                      .table_is_empty = job->entries == 0,
                      .room = may_overfill ? job->room : -1,
                      .outcome = job->inputs.outcome,
                      .usual_outcome = mostly_new ? ROOST_ABSENT : ROOST_PRESENT,
                      .counts = self->counts};
  if (merge.outcome)
    self->ops->fill(self, merge.outcome, merge.usual_outcome, (size_t)job->inputs.n);
  launch_merge(queue_of(self), &merge);
}

roost_status cuda_update(backend *self, const layout *table, const update_job *job, tally *counts) {
  update_plan *plan = &((cuda_backend *)self)->plan;
  direct_pass *direct = &plan->direct;
  bool streamed = plan->splits > 0;
  if (job->passes == 0) direct->inputs = job->inputs;
  if (job->passes == 0 && streamed) {
    stream_update(self, table, job, plan);
    roost_status status = self->ops->collect(self, counts);
    direct->inputs.n = counts->waiting;
    direct->records = plan->arena.records;
    direct->origins = plan->arena.origins;
    return status;
  }
  direct->table = *table;
  direct->first_pass = job->passes == (streamed ? 1 : 0);
  direct->room = job->room;
  direct->counts = self->counts;
  launch_direct(queue_of(self), direct);
  return self->ops->collect(self, counts);
}
