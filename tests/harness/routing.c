#include "routing.h"

#include "mishaps.h"
#include "route/state.h"

typedef struct {
  partition piece;
  char *columns[2], *split[2];
} partition_arrays;

static partition_arrays carve_trial(backend *processor, carver *block,
                                    const partition_trial *trial) {
  partition_arrays arrays = {.piece = carve_partition(processor, block, trial->n, trial->owners)};
  for (int c = 0; c < 2 && trial->size[c] > 0; c++) {
    arrays.columns[c] = carve(block, trial->n, trial->size[c]);
    arrays.split[c] = carve(block, trial->n, trial->size[c]);
  }
  return arrays;
}

static void split_and_restore(backend *processor, const partition_trial *trial,
                              partition_arrays arrays) {
  const backend_ops *ops = processor->ops;
  partition *piece = &arrays.piece;
  piece->n = trial->n;
  piece->key_size = trial->size[0];
  piece->value_size = trial->size[1];
  piece->keys = arrays.columns[0];
  piece->values = arrays.columns[1];
  piece->split_keys = arrays.split[0];
  piece->split_values = arrays.split[1];
  piece->wants_places = true;
  for (int c = 0; c < 2 && trial->size[c] > 0; c++) {
    ops->copy(processor, arrays.columns[c], trial->columns[c], (size_t)(trial->n * trial->size[c]));
  }
  ops->partition(processor, piece);
  ops->copy(processor, trial->starts, piece->starts, ((size_t)trial->owners + 1) * 4);
  for (int c = 0; c < 2 && trial->size[c] > 0; c++) {
    size_t bytes = (size_t)(trial->n * trial->size[c]);
    ops->copy(processor, trial->split[c], arrays.split[c], bytes);
    ops->fill(processor, arrays.columns[c], 0, bytes);
    gather_rows(processor, arrays.columns[c], arrays.split[c], piece->places, trial->n,
                trial->size[c]);
    ops->copy(processor, trial->restored[c], arrays.columns[c], bytes);
  }
}

roost_status run_partition(roost_context *context, const partition_trial *trial) {
  backend *processor = context->backend;
  roost_status status = processor->ops->enter(processor);
  carver sizes = {};
  carve_trial(processor, &sizes, trial);
  carver block = {processor->ops->allocate(processor, (size_t)sizes.used), 0};
  if (!block.base) status = ROOST_ERR_MEMORY;
  if (status == ROOST_OK) {
    split_and_restore(processor, trial, carve_trial(processor, &block, trial));
    status = processor->ops->wait(processor);
  }
  if (block.base) processor->ops->release(processor, block.base);
  processor->ops->leave(processor);
  return status;
}

int owner_among(int owners, const void *key, int key_size) {
  return owner_of_key(key, key_size, owners);
}

static struct {
  route_observer observer;
  round_pace usual_pace;
  int64_t last_sent, overlaps;
} watch;

static void count_overlaps(route_observer *, route_stage stage, int64_t number, bool begins) {
  if (stage == STAGE_RECORDS && begins) watch.last_sent = number;
  if (stage == STAGE_TABLE && begins) watch.overlaps += watch.last_sent > number;
}

void begin_short_rounds(roost_context *context, int64_t n) {
  watch.observer.note = count_overlaps;
  watch.usual_pace = context->backend->pace;
  watch.overlaps = 0;
  context->backend->pace = (round_pace){.shortest_round = n};
  context->observer = &watch.observer;
}

int64_t end_short_rounds(roost_context *context) {
  context->backend->pace = watch.usual_pace;
  context->observer = nullptr;
  return watch.overlaps;
}

static route_tally counted;

static void count_rounds(route_observer *, route_stage stage, [[maybe_unused]] int64_t number,
                         bool begins) {
  counted.rounds += stage == STAGE_RECORDS && begins;
}

void begin_counting(roost_context *context) {
  static route_observer counter = {count_rounds};
  counted =
      (route_tally){.collectives = -collectives_started(), .contacts = -context->peers->contacts};
  context->observer = &counter;
}

route_tally end_counting(roost_context *context) {
  context->observer = nullptr;
  counted.collectives += collectives_started();
  counted.contacts += context->peers->contacts;
  return counted;
}
