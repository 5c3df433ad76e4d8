/* The way of a lookup. The direct path pays a random access or two for each key. The streamed path
 * pays for sorting the batch and for reading the whole table, so it wins from about a key a bucket.
 */
#include "bins.h"
#include "sample.h"

enum { STREAMED_FROM = 1 << 17 }; /* keys that repay the extra launches */

static const double hot_lookups = 1.0 / 6;

/* A region and the next one must stay in the cache beside the streams of records. */
static int64_t region_count(const gpu_queue *queue, const layout *table) {
  int64_t regions = divide_up(page_count(table) * PAGE_BYTES, queue->cache_bytes * 3 / 20);
  return least(divide_up(regions, MOST_SEGMENTS) * MOST_SEGMENTS, SPLIT_WAYS);
}

/* Regions that fill the whole cache still save about a third. */
static bool lookup_streams(const gpu_queue *queue, const layout *table, int64_t n) {
  int64_t bytes = page_count(table) * PAGE_BYTES;
  return n >= STREAMED_FROM + page_count(table) * PAGE_BUCKETS && bytes > queue->cache_bytes &&
         bytes / SPLIT_WAYS <= queue->cache_bytes;
}

static void plan_lookup(void *plan, carver *block, int64_t n) {
  region_lookup *pass = plan;
  int word = pass->table.shape.word;
  pass->regions = size_bins(&pass->table, n, pass->regions.bins, 1.0 / pass->regions.bins,
                            (double)page_count(&pass->table));
  int64_t binned = (int64_t)pass->regions.bins * pass->regions.room;
  pass->arena = (record_arena){.shape = {word, word},
                               .records = carve(block, binned + n, word),
                               .spill_first = (uint32_t)binned};
  pass->arena.spilled = (int64_t *)carve(block, 1, sizeof(int64_t));
  carve_counters(&pass->regions, block);
  int64_t tiles = divide_up(n, LEAST_TRAIL_TILE);
  pass->trail.places = (uint16_t *)carve(block, n, sizeof(uint16_t));
  pass->trail.runs = (tile_run *)carve(block, tiles * pass->regions.bins, sizeof(tile_run));
  pass->found = pass->queries.outcome ? (uint8_t *)carve(block, binned + n, 1) : nullptr;
}

static void stream_lookup(backend *self, const region_lookup *pass) {
  /* The spill count and the bins' counts are neighbours. */
  zero_memory(self, pass->arena.spilled,
              (size_t)((char *)pass->regions.taken - (char *)pass->arena.spilled));
  gpu_queue *queue = queue_of(self);
  batch queries = pass->queries;
  split_pass split = {.table = pass->table,
                      .arena = pass->arena,
                      .inputs = queries,
                      .to = pass->regions,
                      .parts = pass->regions.bins,
                      .ways = pass->regions.bins,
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
  /* The regions of a very large table have to make do with the cache one at a time. */
  pass.prefetches = page_count(table) * PAGE_BYTES / pass.regions.bins <= queue->cache_bytes / 4;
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
