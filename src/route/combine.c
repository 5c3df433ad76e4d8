/* Sends one record for all of a piece's inputs with the same key. That spares the wire, and the
 * owner of a hot key, who would otherwise get a fixed share of every rank's batch. */
#include "sample.h"
#include "state.h"

/* Keys that must be copied into the back end's reach are sampled from the first of them alone. */
enum { COPIED_FOR_SAMPLE = 1 << 16 };

/* The share of the bytes that the sample must promise to save. It sees only the hottest keys, so
   the real saving is larger. */
static const double least_saving = 1.0 / 8;

bool may_combine(const route *r) {
  const roost_table_options *options = &r->table->options;
  const operation *op = r->op;
  switch (op->action) {
    case FIND:
      return op->reading != READ_NTH;
    case ERASE:
      return true;
    case INSERT:
    case ASSIGN:
      return !options->multi;
    case ACCUMULATE:
      return !(options->ordered && sums_reals(op));
    default: /* each skipped input of FIND_OR_INSERT must get its own offer back */
      return false;
  }
}

/* Always some memory, because only a claimed block is safe from the sample's own claim. */
static void carve_sampled(void *plan, carver *block, int64_t n) {
  column *keys = plan;
  keys->buffer = carve(block, keys->buffered ? n : 1, keys->size);
}

int64_t estimate_repeats(route *r) {
  column keys = r->keys;
  int64_t claimed = least(r->n, COPIED_FOR_SAMPLE);
  if (r->n == 0 ||
      scratch_claim(r->backend, SCRATCH_ROUTE, carve_sampled, &keys, &claimed) != ROOST_OK) {
    return 0;
  }
  int64_t n = keys.buffered ? claimed : r->n;
  double share = repeated_share(r->backend, column_read(&keys, 0, n), keys.size, n);
  scratch_unclaim(r->backend, SCRATCH_ROUTE);
  return (int64_t)(share * (double)r->n);
}

bool combining_pays(const route *r, int64_t repeats_of_all_ranks) {
  double left = 1 - (double)repeats_of_all_ranks / (double)r->all.sum;
  /* Keys that are only counted travel bare, but need a count once they are combined. */
  bool gains_values = r->op->action == ACCUMULATE && !(r->all.flags & CARRY_VALUES);
  if (gains_values) left *= 1 + (double)r->values.size / r->keys.size;
  return left < 1 - least_saving;
}

/* Sorting keeps a hot key's inputs from queueing at its value, which a lone thread's cannot do. */
static void fold_groups(route *r, group_update *update) {
  backend *processor = r->backend;
  const grouping *groups = &r->grouped.groups;
  if (update->inputs.values) {
    gather_rows(processor, update->group_values, update->inputs.values, groups->leaders,
                groups->count, update->value_size);
  } else {
    fill_with_ones(r, update->group_values, groups->count);
  }
  if (!processor->ops->keeps_order) sort_members(processor, &r->grouped);
  update->groups = *groups;
  backend_run(
      processor, fold_stretch_step, update,
      divide_up(groups->n, FOLDED_STRETCH) * (update->value_size / element_size(r->op->type)));
}

roost_status combine_piece(route *r, const route_piece *piece, batch *inputs) {
  grouping *groups = &r->grouped.groups;
  if (has_replies(r)) {
    groups->group = piece->group;
    groups->leaders = piece->leaders;
  }
  roost_status status = find_groups(r->backend, &r->grouped, inputs->keys, r->keys.size, inputs->n,
                                    r->table->shard.layout.seed);
  if (status != ROOST_OK) return status;
  group_update update = {*groups, *r->op, r->values.size, *inputs, r->combined.values, nullptr};
  merge_groups(r->backend, &r->grouped, &update, r->combined.keys);
  if (r->op->action == ACCUMULATE) fold_groups(r, &update);
  *inputs = (batch){.n = groups->count, .keys = r->combined.keys, .values = r->combined.values};
  return ROOST_OK;
}

void spread_replies(const route *r, const route_piece *piece, record_arrays results) {
  if (r->answers.array) {
    gather_rows(r->backend, results.answers, r->combined.answers, piece->group, piece->length,
                r->answers.size);
  }
  if (!r->outcome.array) return;
  group_update update = {.groups = {.group = piece->group, .leaders = piece->leaders},
                         .op = *r->op,
                         .inputs.outcome = (uint8_t *)results.outcome,
                         .group_outcome = (uint8_t *)r->combined.outcome};
  backend_run(r->backend, spread_outcome_step, &update, piece->length);
}
