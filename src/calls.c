/* The batch calls: their checks, and the operation that each sends down the route. */
#include "checks.h"
#include "route/route.h"

static roost_status check_fold(const roost_table_options *options, roost_op fold) {
  if ((unsigned)fold > ROOST_AND) {
    return fail(ROOST_ERR_ARGUMENT, "op is %d, which is no operation", fold);
  }
  if (options->value_size == 0) {
    return fail(ROOST_ERR_ARGUMENT, "a set has no values to accumulate");
  }
  if (options->value_type == ROOST_BYTES) {
    return fail(ROOST_ERR_ARGUMENT,
                "ROOST_BYTES cannot be accumulated; give the table a value_type");
  }
  if (is_real(options->value_type) && (fold == ROOST_OR || fold == ROOST_AND)) {
    return fail(ROOST_ERR_ARGUMENT, "ROOST_OR and ROOST_AND need an integer value_type");
  }
  return ROOST_OK;
}

static roost_status check_batch(const roost_table *t, const char *name, const operation *op,
                                batch inputs) {
  if (t->options.multi && adds_keys(op->action) && op->action != INSERT) {
    return fail(ROOST_ERR_ARGUMENT, "a multi table refuses %s; append with roost_insert", name);
  }
  roost_status status = check_array("keys", inputs.keys, inputs.n);
  if (status == ROOST_OK && op->action == ACCUMULATE) status = check_fold(&t->options, op->fold);
  bool counts = op->action == ACCUMULATE && op->fold == ROOST_SUM;
  if (status == ROOST_OK && adds_keys(op->action) && t->options.value_size > 0 && !counts) {
    status = check_array("values", inputs.values, inputs.n);
  }
  if (status != ROOST_OK || inputs.n == 0 || t->options.value_size == 0) return status;
  return check_alignment("values", inputs.values ? inputs.values : inputs.answers);
}

static roost_status batch_call(roost_table *t, const char *name, operation op, batch inputs) {
  if (!t) return null_table();
  roost_status status = check_batch(t, name, &op, inputs);
  if (inputs.n == 0) inputs = (batch){};
  if (t->options.value_size == 0) inputs.values = inputs.answers = nullptr;
  totals all = route_totals(inputs);
  status =
      (op.action == FIND ? table_call_begin : table_write_begin)(t, name, op.fold, status, &all);
  if (status != ROOST_OK) return call_end(t->context, status);

  op.type = t->options.value_type;
  memcpy(&op.missing, t->missing_value, (size_t)least(t->options.value_size, sizeof op.missing));
  t->changes += op.action != FIND && all.sum > 0;
  return call_end(t->context, route_batch(t, &op, inputs, all));
}

roost_status roost_insert(roost_table *t, int64_t n, const void *keys, const void *values,
                          uint8_t *outcome) {
  return batch_call(t, "roost_insert", (operation){.action = INSERT},
                    (batch){n, keys, values, nullptr, outcome});
}

roost_status roost_assign(roost_table *t, int64_t n, const void *keys, const void *values,
                          uint8_t *outcome) {
  return batch_call(t, "roost_assign", (operation){.action = ASSIGN},
                    (batch){n, keys, values, nullptr, outcome});
}

roost_status roost_accumulate(roost_table *t, roost_op op, int64_t n, const void *keys,
                              const void *values, uint8_t *outcome) {
  return batch_call(t, "roost_accumulate", (operation){.action = ACCUMULATE, .fold = op},
                    (batch){n, keys, values, nullptr, outcome});
}

roost_status roost_find_or_insert(roost_table *t, int64_t n, const void *keys, void *values,
                                  uint8_t *outcome) {
  return batch_call(t, "roost_find_or_insert", (operation){.action = FIND_OR_INSERT},
                    (batch){n, keys, values, values, outcome});
}

roost_status roost_find(roost_table *t, int64_t n, const void *keys, void *values,
                        uint8_t *outcome) {
  return batch_call(t, "roost_find", (operation){.action = FIND},
                    (batch){n, keys, nullptr, values, outcome});
}

roost_status roost_erase(roost_table *t, int64_t n, const void *keys, uint8_t *outcome) {
  return batch_call(t, "roost_erase", (operation){.action = ERASE},
                    (batch){n, keys, nullptr, nullptr, outcome});
}
