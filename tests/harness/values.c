#include "values.h"

#include <math.h>
#include <stdio.h>

int type_size(roost_type type) {
  return type == ROOST_I64 || type == ROOST_U64 || type == ROOST_F64 ? 8 : 4;
}

bool is_real(roost_type type) { return type == ROOST_F32 || type == ROOST_F64; }

typedef union {
  uint64_t bits;
  float f32;
  double f64;
} number_bits;

double load_real(roost_type type, const void *array, int64_t i) {
  const number_bits number = {.bits = load_bits(array, i, type_size(type))};
  return type == ROOST_F32 ? number.f32 : number.f64;
}

void store_real(roost_type type, void *array, int64_t i, double number) {
  number_bits stored = {.f64 = number};
  if (type == ROOST_F32) stored.f32 = (float)number;
  store_bits(array, i, type_size(type), stored.bits);
}

static bool is_below(double a, double b) { return a < b || (a == b && signbit(a) && !signbit(b)); }

/* A double has over twice the digits of a float, so a float sum made this way is rounded right. */
static double fold_reals(roost_op op, double stored, double input) {
  if (op == ROOST_SUM) return stored + input;
  if (isnan(stored)) return input;
  const bool input_wins = op == ROOST_MIN ? is_below(input, stored) : is_below(stored, input);
  return input_wins ? input : stored;
}

static uint64_t fold_integers(roost_type type, roost_op op, uint64_t stored, uint64_t input) {
  /* With the sign bit flipped, signed numbers compare as unsigned ones. */
  const uint64_t is_signed = type == ROOST_I32 || type == ROOST_I64;
  const uint64_t flip = is_signed << ((8 * type_size(type)) - 1);
  switch (op) {
    case ROOST_SUM:
      return stored + input;
    case ROOST_MIN:
      return (input ^ flip) < (stored ^ flip) ? input : stored;
    case ROOST_MAX:
      return (input ^ flip) > (stored ^ flip) ? input : stored;
    case ROOST_OR:
      return stored | input;
    default:
      return stored & input;
  }
}

void fold_value(roost_type type, int value_size, roost_op op, void *stored, const void *input) {
  const int size = type_size(type);
  for (int i = 0; i < value_size / size; i++) {
    if (is_real(type)) {
      store_real(type, stored, i,
                 fold_reals(op, load_real(type, stored, i), load_real(type, input, i)));
    } else {
      store_bits(stored, i, size,
                 fold_integers(type, op, load_bits(stored, i, size), load_bits(input, i, size)));
    }
  }
}

void fill_with_ones(roost_type type, void *array, int64_t bytes) {
  for (int64_t i = 0; i < bytes / type_size(type); i++) {
    if (is_real(type)) {
      store_real(type, array, i, 1);
    } else {
      store_bits(array, i, type_size(type), 1);
    }
  }
}

hex_text hex(const void *data, int size) {
  enum { WORD_WIDTH = 9 };
  hex_text result = {"-"};
  for (size_t i = 0; i < (size_t)size / 4 && (i + 1) * WORD_WIDTH < sizeof result.text; i++) {
    snprintf(&result.text[i * WORD_WIDTH], WORD_WIDTH + 1, ":%08x",
             (unsigned)load_bits(data, (int64_t)i, 4));
  }
  return result;
}
