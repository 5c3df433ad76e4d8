#include "number.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__extension__ typedef unsigned __int128 uint128;

enum { LARGEST_EXACT_POWER = 22, LARGEST_POWER_OF_FIVE = 27, EXPONENT_CAP = 1000000 };

static const double powers_of_ten[LARGEST_EXACT_POWER + 1] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* mantissa / 10^places, correctly rounded: the quotient has 64 bits or more, and its last one
   stands for any remainder. */
static double divide_exactly(uint64_t mantissa, int places) {
  uint64_t divisor = 1;
  for (uint64_t base = 5, rest = (uint64_t)places; rest; rest /= 2, base *= base)
    if (rest % 2) divisor *= base;
  int up = __builtin_clzll(mantissa) + 63;
  int down = __builtin_clzll(divisor);
  uint128 dividend = (uint128)mantissa << up;
  divisor <<= down;
  uint64_t quotient = (uint64_t)(dividend / divisor);
  quotient |= (uint128)quotient * divisor != dividend;
  return ldexp((double)quotient, down - up - places);
}

/* mantissa * 10^exponent in the cases that need no strtod, which is several times slower. */
static bool scale_quickly(uint64_t mantissa, int exponent, double *real) {
  if (mantissa <= 1ULL << DBL_MANT_DIG && abs(exponent) <= LARGEST_EXACT_POWER) {
    double power = powers_of_ten[abs(exponent)];
    *real = exponent < 0 ? (double)mantissa / power : (double)mantissa * power;
    return true;
  }
  if (mantissa == 0 || exponent > 0 || exponent < -LARGEST_POWER_OF_FIVE) return false;
  *real = divide_exactly(mantissa, -exponent);
  return true;
}

static const char *scan_exponent(const char *p, int *exponent) {
  *exponent = 0;
  if ((*p | 0x20) != 'e') return p;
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
  return NULL;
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

static ptrdiff_t significant_digits(const char *digits, const char *point, const char *end) {
  while (digits < end && (*digits == '0' || *digits == '.')) digits++;
  return end - digits - (digits < point && point < end);
}

const char *number_scan_rest(const char *digits, const char *end, number *n) {
  const char *point = end;
  bool has_point = *point == '.';
  if (has_point) end = scan_digits(point + 1, &n->magnitude);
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
  if (significant_digits(digits, point, end) > NUMBER_SAFE_DIGITS ||
      !scale_quickly(n->magnitude, exponent, &n->real)) {
    errno = 0;
    n->real = strtod(digits, NULL);
    if (errno == ERANGE && (n->real == 0 || isinf(n->real))) n->kind = NUMBER_OUT_OF_RANGE;
  }
  if (n->negative) n->real = -n->real;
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
    if (digits == most || (single ? strtof(out, NULL) : strtod(out, NULL)) == value)
      return out + length;
  }
}

char *print_double(char *out, double value) { return print_real(out, value, false); }

char *print_float(char *out, float value) { return print_real(out, value, true); }
