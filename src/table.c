/* The life of a table, and the calls that act on all of it. */
#include "table.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "checks.h"
#include "view.h"

/* Doubling then keeps a table under 2.5 times its payload. */
static const double default_max_load = 0.85;
static const double highest_max_load = 0.95;

enum { WIDEST_KEY = 64, WIDEST_VALUE = 4096, WIDEST_INLINE = 8 };

static roost_status check_entry_options(const roost_table_options *o) {
  if (o->key_size < 4 || o->key_size > WIDEST_KEY || o->key_size % 4 != 0) {
    return fail(ROOST_ERR_ARGUMENT, "key_size is %d; it must be a multiple of 4, from 4 to %d",
                o->key_size, WIDEST_KEY);
  }
  if (o->value_size < 0 || o->value_size > WIDEST_VALUE || o->value_size % 4 != 0) {
    return fail(ROOST_ERR_ARGUMENT, "value_size is %d; it must be a multiple of 4, from 0 to %d",
                o->value_size, WIDEST_VALUE);
  }
  if ((unsigned)o->value_type > ROOST_F64) {
    return fail(ROOST_ERR_ARGUMENT, "value_type is %d, which is no type", o->value_type);
  }
  if (o->value_size % element_size(o->value_type) != 0) {
    return fail(ROOST_ERR_ARGUMENT, "value_size is %d, but value_type has elements of 8 bytes",
                o->value_size);
  }
  if (o->multi && o->value_size == 0) {
    return fail(ROOST_ERR_ARGUMENT, "a multi table cannot be a set; give it a value_size");
  }
  if (!o->multi && o->max_values) {
    return fail(ROOST_ERR_ARGUMENT,
                "max_values is %lld, but only a multi table takes it; set multi",
                (long long)o->max_values);
  }
  return ROOST_OK;
}

static roost_status check_count(const char *name, int64_t count) {
  if (count >= 0) return ROOST_OK;
  return fail(ROOST_ERR_ARGUMENT, "%s is %lld; it must be 0 or more", name, (long long)count);
}

roost_status read_table_options(const roost_table_options *given, roost_table_options *options) {
  *options = (roost_table_options)ROOST_TABLE_OPTIONS_INIT;
  if (!given) return fail(ROOST_ERR_ARGUMENT, "the table's options are null");
  roost_status status = read_sized(given, options, sizeof *options, "ROOST_TABLE_OPTIONS_INIT");
  if (status == ROOST_OK) status = check_entry_options(options);
  if (status == ROOST_OK) status = check_count("capacity", options->capacity);
  if (status == ROOST_OK) status = check_count("memory_limit", options->memory_limit);
  if (status == ROOST_OK) status = check_count("max_values", options->max_values);
  if (status != ROOST_OK) return status;
  if (!(options->max_load >= 0 && options->max_load <= highest_max_load)) {
    return fail(ROOST_ERR_ARGUMENT, "max_load is %g; it must lie between 0 and %g",
                options->max_load, highest_max_load);
  }
  if (options->max_load == 0) options->max_load = default_max_load;
  options->multi = options->multi != 0;
  options->ordered = options->ordered != 0;
  return ROOST_OK;
}

static uint64_t hash_options(const roost_table_options *o) {
  int64_t numbers[] = {o->key_size, o->value_size,   o->value_type, o->multi, o->ordered,
                       o->capacity, o->memory_limit, o->max_values, 0};
  memcpy(&numbers[8], &o->max_load, sizeof o->max_load);
  return hash_bytes(numbers, sizeof numbers, hash_bytes(o->missing_value, o->value_size, 0));
}

/* A rank's share of some keys, with six standard deviations to spare. */
static int64_t share_of(const roost_context *context, int64_t keys) {
  double mean = (double)keys / context->ranks;
  double share = ceil(mean + 6 * sqrt(mean * (1 - 1.0 / context->ranks)) + 8);
  return share < (double)keys ? (int64_t)share : keys;
}

static const holding_ops *holding_for(const roost_table_options *o) {
  if (o->multi) return &multi_holding;
  return most(o->key_size, o->value_size) > WIDEST_INLINE ? &wide_holding : &inline_holding;
}

/* A table that has no shard yet. */
static roost_status draft_table(roost_context *context, const roost_table_options *given,
                                roost_table **table) {
  roost_table_options options;
  roost_status status = read_table_options(given, &options);
  if (status != ROOST_OK) return status;
  roost_table *t = calloc(1, sizeof *t + (size_t)options.value_size);
  if (!t) return out_of_host_memory();
  t->context = context;
  t->options = options;
  t->options.missing_value = t->missing_value;
  if (options.missing_value) memcpy(t->missing_value, options.missing_value, options.value_size);
  t->budget.limit = options.memory_limit ? options.memory_limit : INT64_MAX;
  t->holding = holding_for(&options);
  *table = t;
  return ROOST_OK;
}

/* Overwrites the ids of distinct, stored keys. Unlike ASSIGN it needs no memory. */
static roost_status replace_ids(roost_table *t, batch moved) {
  replacement_arguments ids = {value_index_of(t), moved.keys, moved.values};
  backend_run(t->context->backend, replace_value_step, &ids, moved.n);
  return ROOST_OK;
}

roost_status apply_here(roost_table *t, const operation *op, batch inputs) {
  if (inputs.n == 0) return ROOST_OK;
  return op->action == REPLACE_ID ? replace_ids(t, inputs) : t->holding->apply(t, op, inputs);
}

/* Completes this rank's part of a call, and agrees on how it went. */
static roost_status settle(roost_context *context, roost_status status) {
  return agree(context, backend_finish(context->backend, status), nullptr);
}

static void free_table(roost_table *t) {
  backend *processor = t->context->backend;
  discard_view(t);
  t->holding->destroy(t);
  processor->ops->wait(processor);
  free(t);
}

roost_status roost_table_create(roost_context *context, const roost_table_options *options,
                                roost_table **table) {
  if (table) *table = nullptr;
  if (!context) return null_context();
  roost_table *t = nullptr;
  roost_status status = table ? draft_table(context, options, &t)
                              : fail(ROOST_ERR_ARGUMENT, "the place for the table is null");
  call_identity call = {"roost_table_create", 0, t ? hash_options(&t->options) : 0,
                        "the table's options"};
  status = call_begin(context, call, status, nullptr);
  if (status != ROOST_OK || !t) {
    free(t); /* free_table would wait on a stream that may have been refused */
    return call_end(context, status);
  }
  status = settle(context, t->holding->create(t, share_of(context, t->options.capacity)));
  if (status == ROOST_OK) {
    t->number = ++context->tables_made;
    context->tables++;
    *table = t;
  } else {
    free_table(t);
  }
  return call_end(context, status);
}

roost_status roost_table_destroy(roost_table **table) {
  if (!table || !*table) return ROOST_OK;
  roost_context *context = (*table)->context;
  call_identity call = {.name = "roost_table_destroy", .table = (*table)->number};
  roost_status status = call_begin_destroy(context, call, ROOST_OK);
  if (status == ROOST_OK) {
    free_table(*table);
    *table = nullptr;
    context->tables--;
  }
  return call_end(context, status);
}

roost_status roost_table_get_options(const roost_table *t, roost_table_options *options) {
  if (!t) return null_table();
  return write_sized(options, &t->options, sizeof t->options, "ROOST_TABLE_OPTIONS_INIT");
}

roost_status roost_table_stats(const roost_table *t, roost_stats *stats) {
  if (!t) return null_table();
  roost_stats now = {.entries = t->holding->entries(t),
                     .slots = shard_slots(&t->shard),
                     .table_bytes = t->budget.held,
                     .scratch_bytes = scratch_bytes(t->context->backend),
                     .bytes_sent = t->bytes_sent,
                     .growths = t->shard.growths};
  return write_sized(stats, &now, sizeof now, "ROOST_STATS_INIT");
}

roost_status roost_table_set_label(roost_table *t, const char *label) {
  if (!t) return null_table();
  roost_status status = ROOST_OK;
  if (!label || strnlen(label, ROOST_LABEL_SIZE) == ROOST_LABEL_SIZE) {
    status = fail(ROOST_ERR_ARGUMENT, "a label is text of up to %d bytes", ROOST_LABEL_SIZE - 1);
    label = "";
  }
  status = table_call_begin(t, "roost_table_set_label", hash_text(label), status, nullptr);
  if (status == ROOST_OK) memmove(t->label, label, strlen(label) + 1);
  return call_end(t->context, status);
}

const char *roost_table_label(const roost_table *t) { return t ? t->label : ""; }

roost_status roost_size(roost_table *t, int64_t *entries) {
  if (!t) return null_table();
  totals all = {.sum = t->holding->entries(t)};
  roost_status status = entries ? ROOST_OK : fail(ROOST_ERR_ARGUMENT, "entries is null");
  status = table_call_begin(t, "roost_size", 0, status, &all);
  if (status == ROOST_OK && entries) *entries = all.sum;
  return call_end(t->context, status);
}

roost_status roost_reserve(roost_table *t, int64_t capacity) {
  if (!t) return null_table();
  roost_status status = table_write_begin(t, "roost_reserve", (uint64_t)capacity,
                                          check_count("capacity", capacity), nullptr);
  if (status != ROOST_OK) return call_end(t->context, status);
  int64_t share = share_of(t->context, capacity);
  t->changes += share > shard_capacity(&t->shard);
  return call_end(t->context, settle(t->context, t->holding->reserve(t, share)));
}

roost_status roost_shrink(roost_table *t) {
  if (!t) return null_table();
  roost_status status = table_write_begin(t, "roost_shrink", 0, ROOST_OK, nullptr);
  if (status != ROOST_OK) return call_end(t->context, status);
  t->changes++;
  scratch_trim(t->context->backend);
  return call_end(t->context, settle(t->context, t->holding->shrink(t)));
}

roost_status roost_clear(roost_table *t) {
  if (!t) return null_table();
  roost_status status = table_write_begin(t, "roost_clear", 0, ROOST_OK, nullptr);
  if (status != ROOST_OK) return call_end(t->context, status);
  t->changes++;
  t->next_id = 0;
  t->holding->clear(t);
  return call_end(t->context, settle(t->context, ROOST_OK));
}
