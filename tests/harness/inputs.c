#include "inputs.h"

#include <float.h>
#include <math.h>

#include "calls.h"
#include "values.h"

void make_key(void *key, int size, uint64_t number) {
  /* From 0 on this counts 0, -1, 1, -2, 2 and so on. */
  const uint64_t small = number % 2 ? ~(number / 2) : number / 2;
  if (number < 4 || size == 4) {
    memset(key, number % 2 ? 0xff : 0, (size_t)size);
    store_bits(key, 0, 4, small);
    return;
  }
  /* Most keys agree in all words but one, which shows up a comparison of too few bytes. */
  const uint64_t words = (uint64_t)size / 4;
  memset(key, 0x5c, (size_t)size);
  store_bits(key, (int64_t)(number % words), 4, number);
}

void *key_range(int size, int64_t first, int64_t n) {
  void *keys = case_memory(n, (size_t)size);
  for (int64_t i = 0; i < n; i++) make_key(element(keys, i, size), size, (uint64_t)(first + i));
  return keys;
}

void *random_keys(int size, int64_t n, int64_t range) {
  static uint64_t calls;
  uint64_t random = rank_seed() + calls++;
  void *keys = case_memory(n, (size_t)size);
  for (int64_t i = 0; i < n; i++) {
    make_key(element(keys, i, size), size, (uint64_t)random_below(&random, range));
  }
  return keys;
}

void *keys_owned_by(roost_table *table, int owner, int64_t n) {
  const int size = options_of(table).key_size;
  const int64_t tried = 2 * (n + 100) * rig.ranks;
  void *keys = key_range(size, 0, tried);
  int32_t *owners = case_memory(tried, sizeof *owners);
  CHECK_OK(run_owner(table, tried, keys, owners));
  int64_t kept = 0;
  for (int64_t i = 0; i < tried && kept < n; i++) {
    if (owners[i] == owner)
      memmove(element(keys, kept++, size), element(keys, i, size), (size_t)size);
  }
  CHECK_EQUAL(kept, n);
  return keys;
}

static double make_real(roost_type type, uint64_t flavour, uint64_t *random) {
  static const double awkward[] = {NAN, -NAN, 0.0, -0.0, INFINITY, -INFINITY, 1.5, -1.5};
  const double sign = random_below(random, 2) ? 1 : -1;
  switch (flavour % 8) {
    case 0:
      return awkward[random_below(random, COUNT_OF(awkward))];
    case 1:
      return random_below(random, 4) ? -0.0 : 0.0;
    case 2:
      return sign * (double)random_below(random, 100) *
             (type == ROOST_F32 ? FLT_TRUE_MIN : DBL_TRUE_MIN);
    default: {
      /* Sizes differ widely, so that a sum depends on the order of its terms. */
      const int exponent = (int)random_below(random, 16) - 70;
      return sign * ldexp((double)random_bits(random), exponent);
    }
  }
}

static uint64_t make_integer(int size, uint64_t flavour, uint64_t *random) {
  const uint64_t sign_bit = (uint64_t)1 << ((8 * size) - 1);
  const uint64_t extremes[] = {0, 1, UINT64_MAX, UINT64_MAX - 1, sign_bit, sign_bit - 1};
  const uint64_t bits = random_bits(random);
  switch (flavour % 8) {
    case 0:
      return extremes[bits % COUNT_OF(extremes)];
    case 1: /* these two keep OR and AND from filling up at once */
      return sign_bit >> (bits % 32);
    case 2:
      return ~(sign_bit >> (bits % 32));
    default:
      return bits;
  }
}

void make_value(void *value, int size, roost_type type, uint64_t flavour, uint64_t *random) {
  const int number_size = type_size(type);
  for (int i = 0; i < size / number_size; i++, flavour++) {
    if (is_real(type)) {
      store_real(type, value, i, make_real(type, flavour, random));
    } else {
      store_bits(value, i, number_size, make_integer(number_size, flavour, random));
    }
  }
}

void *random_values(roost_table_options options, int64_t n) {
  static uint64_t calls;
  uint64_t random = rank_seed() + calls++;
  void *values = case_memory(n, (size_t)options.value_size);
  for (int64_t i = 0; i < n; i++) {
    make_value(element(values, i, options.value_size), options.value_size, options.value_type,
               (uint64_t)i, &random);
  }
  return values;
}
