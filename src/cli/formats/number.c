#include "number.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__extension__ typedef unsigned __int128 uint128;

enum { LARGEST_POWER_OF_FIVE = 27, EXPONENT_CAP = 1000000 };

const double number_powers_of_ten[LARGEST_EXACT_POWER + 1] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static const uint64_t powers_of_five[LARGEST_POWER_OF_FIVE + 1] = {1,
                                                                   5,
                                                                   25,
                                                                   125,
                                                                   625,
                                                                   3125,
                                                                   15625,
                                                                   78125,
                                                                   390625,
                                                                   1953125,
                                                                   9765625,
                                                                   48828125,
                                                                   244140625,
                                                                   1220703125,
                                                                   6103515625,
                                                                   30517578125,
                                                                   152587890625,
                                                                   762939453125,
                                                                   3814697265625,
                                                                   19073486328125,
                                                                   95367431640625,
                                                                   476837158203125,
                                                                   2384185791015625,
                                                                   11920928955078125,
                                                                   59604644775390625,
                                                                   298023223876953125,
                                                                   1490116119384765625,
                                                                   7450580596923828125};

/* For the exponent of a normal double. Several times faster than ldexp. */
static double power_of_two(int exponent) {
  uint64_t bits = (uint64_t)(exponent + DBL_MAX_EXP - 1) << (DBL_MANT_DIG - 1);
  double power;
  memcpy(&power, &bits, sizeof power);
  return power;
}

/* mantissa / 10^places, correctly rounded: the quotient has 62 or 63 bits, and its last one
   stands for any remainder. */
static double divide_exactly(uint64_t mantissa, int places) {
  uint64_t divisor = powers_of_five[places];
  int up = __builtin_clzll(mantissa) + 62;
  int down = __builtin_clzll(divisor);
  uint128 dividend = (uint128)mantissa << up;
  divisor <<= down;
  uint64_t quotient = (uint64_t)(dividend / divisor);
  quotient |= quotient * divisor != (uint64_t)dividend;
  return (double)(int64_t)quotient * power_of_two(down - up - places);
}

/* mantissa * 10^exponent in the cases that need no strtod, which is several times slower. */
static bool scale_quickly(uint64_t mantissa, int exponent, double *real) {
  if (mantissa <= 1ULL << DBL_MANT_DIG && abs(exponent) <= LARGEST_EXACT_POWER) {
    double power = number_powers_of_ten[abs(exponent)];
    *real = exponent < 0 ? (double)mantissa / power : (double)mantissa * power;
    return true;
  }
  if (mantissa == 0 || exponent > 0 || exponent < -LARGEST_POWER_OF_FIVE) return false;
  *real = divide_exactly(mantissa, -exponent);
  return true;
}

static const char *scan_exponent(const char *p, int *exponent) {
  *exponent = 0;
  if (!is_exponent_mark(*p)) return p;
  const char *digit = p + 1 + (p[1] == '-' || p[1] == '+');
  if (!is_digit(*digit)) return p;
  for (; is_digit(*digit); digit++)
    if (*exponent < EXPONENT_CAP) *exponent = *exponent * 10 + (*digit - '0');
  if (p[1] == '-') *exponent = -*exponent;
  return digit;
}

static const char *scan_word(const char *p, number *n) {
  static const char *const words[] = {"infinity", "inf", "nan"};
  for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
    if (!starts_with_word(p, words[i])) continue;
    double infinite = n->negative ? -INFINITY : INFINITY;
    *n = (number){.kind = NUMBER_REAL, .real = words[i][0] == 'n' ? NAN : infinite};
    return p + strlen(words[i]);
  }
  return nullptr;
}

static void finish_long_integer(const char *digits, const char *end, number *n) {
  static const char largest[] = "18446744073709551615";
  while (*digits == '0') digits++;
  size_t length = (size_t)(end - digits);
  bool fits = length <= NUMBER_SAFE_DIGITS ||
              (length == strlen(largest) && memcmp(digits, largest, length) <= 0);
  if (n->negative && n->magnitude > 1ULL << 63) fits = false;
  n->kind = fits ? NUMBER_INTEGER : NUMBER_OUT_OF_RANGE;
}

/* Whether the digits, taken as an integer, times 10^exponent make a whole number. */
static bool is_whole(const char *digits, const char *end, int exponent) {
  for (; end > digits && exponent < 0; end--) {
    if (end[-1] == '.') continue;
    if (end[-1] != '0') return false;
    exponent++;
  }
  return true;
}

static bool has_safe_digits(const char *digits, const char *point, const char *end) {
  while (end - digits > NUMBER_SAFE_DIGITS && (*digits == '0' || *digits == '.')) digits++;
  return end - digits - (digits <= point && point < end) <= NUMBER_SAFE_DIGITS;
}

const char *number_scan_rest(const char *digits, const char *point, const char *end, number *n) {
  bool has_point = point < end;
  if (end - digits == has_point) return scan_word(digits, n);
  int exponent = 0;
  const char *after = scan_exponent(end, &exponent);
  if (after == point) {
    finish_long_integer(digits, end, n);
    return end;
  }
  if (has_point) exponent -= (int)(end - point - 1);
  n->kind = NUMBER_REAL;
  n->whole = is_whole(digits, end, exponent);
  n->decimal_mark = has_point ? '.' : '\0';
  if (!has_safe_digits(digits, point, end) || !scale_quickly(n->magnitude, exponent, &n->real)) {
    errno = 0;
    n->real = strtod(digits, nullptr);
    if (errno == ERANGE && (n->real == 0 || isinf(n->real))) n->kind = NUMBER_OUT_OF_RANGE;
  }
  n->real = with_sign(n->real, n->negative);
  return after;
}

char *print_unsigned(char *out, uint64_t value) {
  char reversed[NUMBER_TEXT_SIZE];
  int length = 0;
  do {
    reversed[length++] = (char)('0' + value % 10);
    value /= 10;
  } while (value);
  while (length) *out++ = reversed[--length];
  return out;
}

char *print_signed(char *out, int64_t value) {
  if (value >= 0) return print_unsigned(out, (uint64_t)value);
  *out = '-';
  return print_unsigned(out + 1, -(uint64_t)value);
}

static char *print_real(char *out, double value, bool single) {
  if (isnan(value)) value = NAN; /* its sign depends on the processor */
  int most = single ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG;
  for (int digits = single ? FLT_DIG : DBL_DIG;; digits++) {
    int length = snprintf(out, NUMBER_TEXT_SIZE, "%.*g", digits, value);
    if (digits == most || (single ? strtof(out, nullptr) : strtod(out, nullptr)) == value)
      return out + length;
  }
}

char *print_double(char *out, double value) { return print_real(out, value, false); }

char *print_float(char *out, float value) { return print_real(out, value, true); }
