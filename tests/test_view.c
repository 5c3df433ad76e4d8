/* Views: what a user's kernels see and queue, and what an open view forbids. */
#include <stdlib.h>
#include <string.h>

#include "harness/allocator.h"
#include "harness/arrays.h"
#include "harness/gpu.h"
#include "harness/inputs.h"
#include "harness/mirror.h"
#include "view_kernels.h"

TEST(the_host_back_end_refuses_views) {
  if (skip_if(rig.cuda, "is about the host back end")) return;
  mirror m = mirror_create(default_context(), width_options(0));
  roost_view view;
  CHECK_STATUS(roost_view_open(m.table, 10, &view), ROOST_ERR_ARGUMENT);
  CHECK_SAYS("host back end");
  CHECK_AGREED(roost_view_close(m.table), ROOST_ERR_ARGUMENT, 0);
  mirror_range(&m, INSERT, 0, 10);
  mirror_destroy(&m);
}

TEST(bad_arguments_and_another_release_are_refused) {
  roost_table *table = new_table(default_context(), width_options(0));
  roost_view view;
  CHECK_STATUS(roost_view_open_release(table, 1, &view, ROOST_VERSION_NUMBER + 1),
               ROOST_ERR_ARGUMENT);
  CHECK_SAYS("compile it again");
  CHECK_STATUS(roost_view_open(table, -1, &view), ROOST_ERR_ARGUMENT);
  CHECK_SAYS("room");
  CHECK_STATUS(roost_view_open(table, 1, nullptr), ROOST_ERR_ARGUMENT);
  CHECK_STATUS(roost_view_open(nullptr, 1, &view), ROOST_ERR_ARGUMENT);
  CHECK_STATUS(roost_view_close(nullptr), ROOST_ERR_ARGUMENT);
  CHECK_OK(roost_table_destroy(&table));
}

#if ROOST_WITH_CUDA

/* Runs a kernel on host arrays, and returns its results. VIEW_READ writes to values. */
static int32_t *run_task(const mirror *m, roost_view view, view_task task, int64_t n,
                         const void *keys, void *values) {
  const size_t key_bytes = (size_t)(n * m->options.key_size);
  const size_t value_bytes = (size_t)(n * m->options.value_size);
  const size_t bytes = key_bytes + value_bytes + ((size_t)n * sizeof(int32_t));
  char *host = case_memory(1, bytes);
  memcpy(host, keys, key_bytes);
  if (values) memcpy(host + key_bytes, values, value_bytes);
  char *device = allocate_poisoned(MEMORY_DEVICE, bytes);
  CHECK_CUDA(cudaMemcpy(device, host, bytes, cudaMemcpyDefault));
  CHECK_CUDA((cudaError_t)run_view_kernel(
      task, (view_job){view, m->options.key_size, m->options.value_size, n, device,
                       device + key_bytes, (int32_t *)(device + key_bytes + value_bytes)}));
  CHECK_CUDA(cudaMemcpy(host, device, bytes, cudaMemcpyDefault));
  release_memory(MEMORY_DEVICE, device);
  if (values) memcpy(values, host + key_bytes, value_bytes);
  return (int32_t *)(host + key_bytes + value_bytes);
}

/* The view shows those of the model's entries that this rank owns. Returns how many that was. */
static int64_t check_view(mirror *m, roost_view view, int64_t n, const void *keys) {
  const int value_size = m->options.value_size;
  int32_t *owners = case_memory(n, sizeof *owners);
  CHECK_OK(run_owner(m->table, n, keys, owners));
  CHECK(memcmp(run_task(m, view, VIEW_OWNER, n, keys, nullptr), owners, (size_t)n * 4) == 0);
  void *values = case_memory(n, (size_t)value_size);
  const int32_t *found = run_task(m, view, VIEW_READ, n, keys, values);
  int64_t hits = 0;
  for (int64_t i = 0; i < n; hits += found[i++]) {
    const int64_t id = model_id(&m->model, element(keys, i, m->options.key_size));
    if (!CHECK_EQUAL(found[i], m->model.present[id] && owners[i] == rig.rank)) break;
    if (found[i] && !CHECK(memcmp(element(values, i, value_size), model_value(&m->model, id),
                                  (size_t)value_size) == 0)) {
      break;
    }
  }
  return hits;
}

/* Applies the inputs of all ranks to the model, those with a zero in `taken` apart. */
static void apply_to_model(mirror *m, batch_call call, int64_t n, const void *keys,
                           const void *values, const int32_t *taken) {
  const int key_size = m->options.key_size;
  const int value_size = m->options.value_size;
  int64_t total = 0;
  void *all_keys = gather_all(keys, n, key_size, &total);
  void *all_values = gather_all(values, n, value_size, nullptr);
  int32_t *all_taken = gather_all(taken, n, sizeof *taken, nullptr);
  for (int64_t i = 0; i < total; i++) {
    if (!all_taken[i]) continue;
    model_apply(&m->model, call, ROOST_SUM, model_id(&m->model, element(all_keys, i, key_size)),
                element(all_values, i, value_size));
  }
  free(all_taken);
  free(all_values);
  free(all_keys);
}

/* Offers n keys that no other rank offers, and returns how many the queue took. The model gets
   them at once. */
static int64_t enqueue(mirror *m, roost_view view, int64_t first, int64_t n) {
  const void *keys = key_range(m->options.key_size, first + (rig.rank * n), n);
  void *values = random_values(m->options, n);
  const int32_t *taken = run_task(m, view, VIEW_ENQUEUE, n, keys, values);
  apply_to_model(m, INSERT, n, keys, values, taken);
  int64_t count = 0;
  for (int64_t i = 0; i < n; i++) count += taken[i];
  return count;
}

TEST(kernels_find_update_and_queue_entries) {
  if (skip_without_gpu()) return;
  const int64_t n = by_scale(20000, 2000, 500);
  static const int sizes[][2] = {{4, 4}, {12, 24}, {8, 8},  {4, 8},   {8, 4},
                                 {4, 0}, {8, 0},   {64, 0}, {4, 260}, {8, 12}};
  for (int i = 0; i < by_scale(COUNT_OF(sizes), 2, COUNT_OF(sizes)); i++) {
    describe("%d+%d bytes", sizes[i][0], sizes[i][1]);
    roost_table_options options =
        table_options(sizes[i][0], sizes[i][1], sizes[i][1] % 8 ? ROOST_U32 : ROOST_U64);
    options.max_load = 0.95;
    const int64_t stored = options.value_size > 64 ? 500 : n;
    mirror m = mirror_filled(default_context(), options, stored);
    mirror_range(&m, ERASE, 0, stored / 4);
    roost_view view;
    CHECK_OK(roost_view_open(m.table, stored, &view));
    const void *every_key = key_range(options.key_size, 0, 2 * stored);
    CHECK_EQUAL(sum_over_ranks(check_view(&m, view, 2 * stored, every_key)), stored - (stored / 4));

    const void *keys = random_keys(options.key_size, stored, 2 * stored);
    void *values = random_values(options, stored);
    if (options.value_size > 0) {
      const int32_t *found = run_task(&m, view, VIEW_ADD, stored, keys, values);
      apply_to_model(&m, ACCUMULATE, stored, keys, values, found);
    }
    /* Some of these keys are stored already, and keep their values. */
    CHECK_EQUAL(enqueue(&m, view, stored / 2, stored), stored);
    CHECK_EQUAL(size_of(m.table), stored - (stored / 4));
    CHECK_OK(roost_view_close(m.table));
    mirror_check_entries(&m);
    mirror_destroy(&m);
  }
}

TEST(a_multi_table_appends_the_queue_and_shows_a_first_value) {
  if (skip_without_gpu()) return;
  enum { KEYS = 300 };
  roost_table_options options = table_options(12, 8, ROOST_U64);
  options.multi = options.ordered = 1;
  /* The model keeps each key's first value. */
  mirror m = {new_table(default_context(), options), options, model_create(options)};
  roost_view view;
  for (int round = 0; round < 2; round++) {
    CHECK_OK(roost_view_open(m.table, KEYS, &view));
    CHECK_EQUAL(enqueue(&m, view, 0, KEYS), KEYS);
    CHECK_OK(roost_view_close(m.table));
  }
  const int64_t keys = KEYS * (int64_t)rig.ranks;
  CHECK_EQUAL(size_of(m.table), 2 * keys);
  CHECK_OK(roost_view_open(m.table, 0, &view));
  CHECK_EQUAL(sum_over_ranks(check_view(&m, view, 2 * keys, key_range(12, 0, 2 * keys))), keys);
  model_destroy(&m.model);
  CHECK_OK(roost_table_destroy(&m.table));
}

TEST(a_full_queue_takes_no_more) {
  if (skip_without_gpu()) return;
  mirror m = mirror_create(default_context(), width_options(0));
  roost_view view;
  const int64_t room = rig.rank == 1 ? 0 : 100;
  CHECK_OK(roost_view_open(m.table, room, &view));
  CHECK_EQUAL(enqueue(&m, view, 0, 1000), room);
  CHECK_EQUAL(enqueue(&m, view, 100000, 10), 0);
  CHECK_OK(roost_view_close(m.table));
  mirror_check_entries(&m);
  mirror_destroy(&m);
}

TEST(one_open_view_stops_the_writes_of_all_ranks) {
  if (skip_without_gpu()) return;
  mirror m = mirror_filled(default_context(), table_options(8, 8, ROOST_I64), 100);
  roost_view view;
  if (is_culprit()) {
    CHECK_OK(roost_view_open(m.table, 10, &view));
    CHECK_STATUS(roost_view_open(m.table, 10, &view), ROOST_ERR_ARGUMENT);
  }
  const void *key = key_range(8, 0, 1);
  int64_t value = 1;
  for (batch_call call = INSERT; call < BATCH_CALLS; call++) {
    if (call == FIND) continue;
    CHECK_AGREED(run_batch(m.table, (batch){call, ROOST_SUM, 1, key, &value, &value, nullptr}),
                 ROOST_ERR_ARGUMENT, culprit());
    CHECK_SAYS("view");
  }
  CHECK_AGREED(roost_number(m.table, 1, key, &value, nullptr), ROOST_ERR_ARGUMENT, culprit());
  CHECK_AGREED(roost_reserve(m.table, 1000000), ROOST_ERR_ARGUMENT, culprit());
  CHECK_AGREED(roost_shrink(m.table), ROOST_ERR_ARGUMENT, culprit());
  CHECK_AGREED(roost_clear(m.table), ROOST_ERR_ARGUMENT, culprit());
  mirror_range(&m, FIND, 0, 200);
  CHECK_OK(roost_view_close(m.table));
  mirror_range(&m, ASSIGN, 50, 100);
  mirror_destroy(&m);
}

/* The unapplied entries are exactly those that wait: the queue then has room for just as many more
   as were applied, and in the end the table has them all. */
static void close_twice(roost_context *context, counting_allocator *allocator, int64_t granted) {
  mirror m = mirror_create(context, width_options(0));
  const int64_t room = stats_of(m.table).slots * by_scale(30, 10, 30) / 10;
  roost_view view;
  CHECK_OK(roost_view_open(m.table, room, &view));
  CHECK_EQUAL(enqueue(&m, view, 0, room), room);
  refuse_on_culprit(allocator, granted, false);
  const roost_status status = roost_view_close(m.table);
  stop_refusing(allocator);
  if (granted == 0 || status != ROOST_OK) {
    CHECK_AGREED(status, ROOST_ERR_MEMORY, culprit());
    CHECK_AGREED(roost_clear(m.table), ROOST_ERR_ARGUMENT, 0);
    const int64_t total = room * rig.ranks;
    const int32_t *found = run_task(&m, view, VIEW_READ, total, key_range(8, 0, total), nullptr);
    int64_t visible = 0;
    for (int64_t i = 0; i < total; i++) visible += found[i];
    CHECK_EQUAL(visible, stats_of(m.table).entries);
    CHECK_EQUAL(sum_over_ranks(enqueue(&m, view, total, room)), size_of(m.table));
    CHECK_OK(roost_view_close(m.table));
  }
  mirror_check_entries(&m);
  mirror_destroy(&m);
}

TEST(a_close_without_memory_keeps_the_unapplied_entries) {
  if (skip_without_gpu()) return;
  for (int64_t granted = 0; granted < by_scale(5, 1, 2) && !case_failed(); granted++) {
    close_twice(tight_context(), &tight_allocator, granted);
  }
}

TEST(a_view_leaves_no_memory_behind) {
  if (skip_without_gpu()) return;
  roost_table *witness = new_table(tight_context(), width_options(0));
  const int64_t held = tight_allocator.held;
  roost_table *table = new_table(tight_context(), width_options(0));
  roost_view view;
  refuse_after(&tight_allocator, 0);
  CHECK_STATUS(roost_view_open(table, 1000, &view), ROOST_ERR_MEMORY);
  stop_refusing(&tight_allocator);
  CHECK_OK(roost_view_open(table, 1000, &view));
  CHECK_OK(roost_table_destroy(&table));
  CHECK_EQUAL(tight_allocator.held, held);

  CHECK_OK(roost_view_open(witness, 1000, &view));
  CHECK_OK(roost_view_close(witness));
  CHECK_EQUAL(tight_allocator.held, held);
  CHECK_OK(roost_table_destroy(&witness));
}

#endif
