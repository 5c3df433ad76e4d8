/* The mirror's calls that read many values at once: count, find_all and load. */
#include <stdlib.h>

#include "arrays.h"
#include "mirror.h"

static int64_t id_of(mirror *m, const void *keys, int64_t i) {
  return model_id(&m->model, element(keys, i, m->options.key_size));
}

int64_t values_of_keys(mirror *m, int64_t n, const void *keys) {
  int64_t total = 0;
  for (int64_t i = 0; i < n; i++) total += model_count(&m->model, id_of(m, keys, i));
  return total;
}

roost_status mirror_count(mirror *m, int64_t n, const void *keys) {
  int64_t *counts = zeroed(n, sizeof *counts);
  const roost_status status = run_count(m->table, n, keys, counts);
  for (int64_t i = 0; i < n && status == ROOST_OK; i++) {
    if (!CHECK_EQUAL(counts[i], model_count(&m->model, id_of(m, keys, i)))) break;
  }
  free(counts);
  return status;
}

static bool check_offsets(mirror *m, int64_t n, const void *keys, const int64_t *offsets) {
  bool right = CHECK_EQUAL(offsets[0], 0);
  for (int64_t i = 0; i < n && right; i++) {
    right = CHECK_EQUAL(offsets[i + 1] - offsets[i], model_count(&m->model, id_of(m, keys, i)));
  }
  return right;
}

roost_status mirror_find_all(mirror *m, int64_t n, const void *keys, room_choice choice) {
  const int size = m->options.value_size;
  const int64_t total = values_of_keys(m, n, keys);
  int64_t room = choice == ROOM_TO_SPARE ? total + 3 : total;
  if (choice == ROOM_TOO_SHORT) room = total / 2;
  if (choice == ROOM_NONE) room = 0;
  int64_t *offsets = zeroed(n + 1, sizeof *offsets);
  void *values = zeroed(room, (size_t)size);
  const roost_status status = run_find_all(m->table, n, keys, offsets, room, values);

  const bool is_short = room > 0 && room < total && size > 0;
  const bool any_short = sum_over_ranks(is_short) > 0;
  if (status != ROOST_ERR_MEMORY) CHECK_STATUS(status, any_short ? ROOST_ERR_ROOM : ROOST_OK);
  if (status != ROOST_ERR_MEMORY && check_offsets(m, n, keys, offsets) && room > 0) {
    const int64_t written = any_short ? 0 : total;
    for (int64_t i = 0; i < n && written > 0; i++) {
      check_values(&m->model, id_of(m, keys, i), element(values, offsets[i], size),
                   offsets[i + 1] - offsets[i]);
    }
    CHECK(is_poisoned(element(values, written, size), (size_t)((room - written) * size)));
  }
  free(offsets);
  free(values);
  return status;
}

void mirror_check_copy(const mirror *m, roost_table *copy) {
  mirror twin = {copy, m->options, m->model};
  mirror_check_entries(&twin);
  CHECK_OK(roost_table_destroy(&copy));
}

roost_status mirror_load(const mirror *m, roost_context *context, const char *path) {
  roost_table *loaded = nullptr;
  const roost_status status = roost_load(context, path, nullptr, &loaded);
  if (status == ROOST_OK) mirror_check_copy(m, loaded);
  return status;
}
