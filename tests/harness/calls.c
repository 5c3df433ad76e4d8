#include "calls.h"

#include "arrays.h"

const char *call_name(batch_call call) {
  static const char *const names[] = {"insert",         "assign", "accumulate",
                                      "find_or_insert", "find",   "erase"};
  return names[call];
}

bool offers_values(batch_call call) { return call != FIND && call != ERASE; }

bool gives_answers(batch_call call) { return call == FIND || call == FIND_OR_INSERT; }

bool takes_call(roost_table_options options, batch_call call) {
  if (options.multi) return call == INSERT || !offers_values(call);
  return call != ACCUMULATE || options.value_size > 0;
}

static size_t bytes_of(int64_t n, int size) { return n > 0 ? (size_t)n * (size_t)size : 0; }

roost_status call_in_place(roost_table *table, batch b, const void *keys, void *values,
                           uint8_t *outcome) {
  switch (b.call) {
    case INSERT:
      return roost_insert(table, b.n, keys, values, outcome);
    case ASSIGN:
      return roost_assign(table, b.n, keys, values, outcome);
    case ACCUMULATE:
      return roost_accumulate(table, b.op, b.n, keys, values, outcome);
    case FIND_OR_INSERT:
      return roost_find_or_insert(table, b.n, keys, values, outcome);
    case FIND:
      return roost_find(table, b.n, keys, values, outcome);
    default:
      return roost_erase(table, b.n, keys, outcome);
  }
}

roost_status run_batch(roost_table *table, batch b) {
  const roost_table_options options = options_of(table);
  const placed_array keys = place_array(b.keys, nullptr, bytes_of(b.n, options.key_size));
  const placed_array values =
      place_array(offers_values(b.call) ? b.values : nullptr,
                  gives_answers(b.call) ? b.answers : nullptr, bytes_of(b.n, options.value_size));
  const placed_array outcome = place_array(nullptr, b.outcome, bytes_of(b.n, 1));
  const roost_status status = call_in_place(table, b, keys.data, values.data, outcome.data);
  retrieve_array(outcome);
  retrieve_array(values);
  retrieve_array(keys);
  return status;
}

roost_status run_count(roost_table *table, int64_t n, const void *keys, int64_t *counts) {
  const placed_array input = place_array(keys, nullptr, bytes_of(n, options_of(table).key_size));
  const placed_array output = place_counts(counts, n);
  const roost_status status = roost_count(table, n, input.data, output.data);
  retrieve_array(output);
  retrieve_array(input);
  return status;
}

roost_status run_find_all(roost_table *table, int64_t n, const void *keys, int64_t *offsets,
                          int64_t room, void *values) {
  const roost_table_options options = options_of(table);
  const placed_array input = place_array(keys, nullptr, bytes_of(n, options.key_size));
  const placed_array starts = place_counts(offsets, n + 1);
  const placed_array found = place_array(nullptr, values, bytes_of(room, options.value_size));
  const roost_status status = roost_find_all(table, n, input.data, starts.data, room, found.data);
  retrieve_array(found);
  retrieve_array(starts);
  retrieve_array(input);
  return status;
}

roost_status run_owner(roost_table *table, int64_t n, const void *keys, int32_t *ranks) {
  const placed_array input = place_array(keys, nullptr, bytes_of(n, options_of(table).key_size));
  const placed_array output = place_array(nullptr, ranks, bytes_of(n, sizeof *ranks));
  const roost_status status = roost_owner(table, n, input.data, output.data);
  retrieve_array(output);
  retrieve_array(input);
  return status;
}

roost_status run_export(roost_table *table, int64_t *cursor, int64_t room, void *keys, void *values,
                        int64_t *n) {
  const roost_table_options options = options_of(table);
  const placed_array key_room = place_array(nullptr, keys, bytes_of(room, options.key_size));
  const placed_array value_room = place_array(nullptr, values, bytes_of(room, options.value_size));
  const roost_status status = roost_export(table, cursor, room, key_room.data, value_room.data, n);
  retrieve_array(value_room);
  retrieve_array(key_room);
  return status;
}

int64_t count_outcomes(const uint8_t *outcome, int64_t n, int wanted) {
  int64_t count = 0;
  for (int64_t i = 0; i < n; i++) count += outcome[i] == wanted;
  return count;
}
