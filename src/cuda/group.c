/* The way of a grouping: up to two splits, and then a block for each bin. Repeated
 * keys make the bins uneven, so they are counted first, and lie end to end. */
#include "bins.h"

enum {
  LONGEST_GROUPING = 1 << 28,
  LEAST_SLACK = 1 << 14 /* records; a longer bin would keep the other blocks waiting */
};

typedef struct {
  backend *backend;
  bool in_order;
  record_arena arena;
  bin_set coarse, fine; /* there are no coarse bins if one split is enough */
  int shift;            /* from a fine bin to its coarse one */
  void *workspace;
} grouping_plan;

static void plan_grouping(void *plan, carver *block, int64_t n) {
  grouping_plan *p = plan;
  int mean = p->in_order ? LONGEST_ORDERED_BIN / 2 : GROUPED_BIN;
  int64_t bins = most(2, divide_up(n, mean));
  int64_t slack = LEAST_SLACK + n / 1024;
  static_assert(LEAST_SLACK + LONGEST_GROUPING / 1024 < LONGEST_GROUPED_BIN, "bins too long");
  p->shift = 0;
  while (bins > SPLIT_WAYS && (int64_t)1 << 2 * p->shift < bins) p->shift++;
  p->coarse = (bin_set){.room = (uint32_t)divide_up((mean << p->shift) + slack, 32) * 32,
                        .bins = p->shift ? (uint32_t)divide_up(bins, 1 << p->shift) : 0};
  p->fine = (bin_set){.first = p->coarse.bins * p->coarse.room,
                      .room = p->in_order ? LONGEST_ORDERED_BIN : (uint32_t)slack,
                      .bins = (uint32_t)bins,
                      .end_to_end = true};
  p->fine.offered = (uint32_t *)carve(block, bins + 1, sizeof(uint32_t));
  carve_counters(&p->coarse, block);
  p->workspace = carve_workspace(p->backend, block, bins + 1);
  p->arena.records = carve(block, p->fine.first + n, p->arena.shape.size);
  if (p->in_order) p->arena.origins = (uint32_t *)carve(block, p->fine.first + n, sizeof(uint32_t));
}

/* Gives each fine bin its start. False if a hot key overfills a bin. */
static bool size_bins_exactly(const grouping_plan *p, const split_pass *split) {
  gpu_queue *queue = queue_of(p->backend);
  zero_memory(p->backend, p->fine.offered,
              (size_t)((char *)p->coarse.taken - (char *)p->fine.offered));
  launch_bin_count(queue, split);
  launch_prefix_sum(queue, p->fine.offered, p->fine.bins + 1, p->workspace);
  launch_bin_check(queue, p->fine, p->coarse, p->shift, p->backend->counts);
  tally counts;
  return p->backend->ops->collect(p->backend, &counts) == ROOST_OK && counts.waiting == 0;
}

static bool group_in_bins(const grouping_plan *p, const pair_sort *pairs, grouping *groups) {
  backend *self = p->backend;
  split_pass split = {.table = {.shape = p->arena.shape,
                                .key_size = pairs->key_size,
                                .value_size = pairs->value_size,
                                .seed = pairs->seed},
                      .arena = p->arena,
                      .inputs = {.n = pairs->n, .keys = pairs->keys, .values = pairs->values},
                      .to = p->fine,
                      .parts = p->fine.bins,
                      .ways = p->fine.bins};
  if (!size_bins_exactly(p, &split)) return false;
  if (p->coarse.bins > 0) {
    split_pass first = split;
    first.to = split.from = p->coarse;
    first.shift = (uint32_t)p->shift;
    first.ways = p->coarse.bins;
    split.ways = 1U << p->shift;
    launch_split(queue_of(self), &first);
  }
  launch_split(queue_of(self), &split);
  launch_grouping(queue_of(self), &(group_pass){*pairs, p->arena, p->fine, groups->numbers,
                                                groups->starts, self->counts});
  tally counts;
  roost_status status = self->ops->collect(self, &counts);
  groups->count = (uint32_t)(counts.count >> 32);
  return status == ROOST_OK && counts.waiting == 0;
}

bool cuda_group_pairs(backend *self, const pair_sort *pairs, grouping *groups) {
  int word = (int)most(pairs->key_size, pairs->value_size);
  grouping_plan plan = {
      .backend = self, .in_order = !pairs->any_order, .arena.shape = {word, 2 * word}};
  bool grouped = pairs->n <= LONGEST_GROUPING &&
                 scratch_claim_whole(self, SCRATCH_SHARD, plan_grouping, &plan, pairs->n) &&
                 group_in_bins(&plan, pairs, groups);
  scratch_unclaim(self, SCRATCH_SHARD);
  return grouped;
}
