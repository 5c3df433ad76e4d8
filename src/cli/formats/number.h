/* Numbers, from text and to text. */
#ifndef ROOST_CLI_NUMBER_H
#define ROOST_CLI_NUMBER_H

#include <ctype.h>
#include <endian.h>
#include <float.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* For what runs once a number: a call would move its parts from registers to memory. */
#define NUMBER_INLINE [[gnu::always_inline]] static inline

typedef enum { NUMBER_INTEGER, NUMBER_REAL, NUMBER_OUT_OF_RANGE } number_kind;

typedef struct {
  number_kind kind;
  bool negative;      /* integers */
  bool whole;         /* reals: had no fraction, even before it was rounded to a double */
  char decimal_mark;  /* reals: '.', ',' or none */
  uint64_t magnitude; /* integers */
  double real;
} number;

enum {
  NUMBER_SAFE_DIGITS = 19, /* so many cannot overflow 64 bits */
  NUMBER_TEXT_SIZE = 32    /* holds any printed number and one more character */
};

static inline bool is_digit(char c) { return (unsigned char)(c - '0') < 10; }

static inline bool is_exponent_mark(char c) { return (c | 0x20) == 'e'; }

/* Without a branch. */
static inline double with_sign(double real, bool negative) {
  return copysign(real, (double)-negative);
}

enum { LARGEST_EXACT_POWER = 22 };
extern const double number_powers_of_ten[LARGEST_EXACT_POWER + 1];

/* Ignores case. Text has no zero at its end, so strncasecmp would be free to read beyond it. */
static inline bool starts_with_word(const char *p, const char *word) {
  while (*word && tolower((unsigned char)*p) == tolower((unsigned char)*word)) p++, word++;
  return !*word;
}

/* The number whose eight digits are these bytes, the lowest first. Pairs are joined, then fours. */
NUMBER_INLINE uint64_t join_digits(uint64_t bytes) {
  uint64_t pairs = (bytes * (10 << 8 | 1)) >> 8 & 0x00ff00ff00ff00ff;
  uint64_t fours = (pairs * (100 << 16 | 1)) >> 16 & 0x0000ffff0000ffff;
  return (fours * (10000ULL << 32 | 1)) >> 32;
}

/* Appends to *sum the digits that the eight bytes at *p begin with, and passes over them. True if
   the run ends there. */
NUMBER_INLINE bool scan_eight_bytes(const char **p, uint64_t *sum) {
  static const uint32_t powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000};
  const uint64_t each_byte = 0x0101010101010101;
  uint64_t bytes;
  memcpy(&bytes, *p, sizeof bytes);
  bytes = le64toh(bytes) ^ '0' * each_byte;
  uint64_t above_nine = ((bytes + (0x80 - 10) * each_byte) | bytes) & 0x80 * each_byte;
  if (!above_nine) {
    *sum = *sum * 100000000 + join_digits(bytes);
    *p += 8;
    return false;
  }
  unsigned last_bit = (unsigned)__builtin_ctzll(above_nine);
  *sum = *sum * powers[last_bit / 8] + join_digits(bytes << 8 << (63 - last_bit));
  *p += last_bit / 8;
  return true;
}

/* Appends a run of digits to *sum, which may wrap, and returns the end of the run. Before `limit`
   it reads eight bytes at a time, so that the length of a number is no branch to guess. */
NUMBER_INLINE const char *scan_digits(const char *p, const char *limit, uint64_t *sum) {
  /* Apart from the loop, since a sum that is known to be 0 then takes no multiplication. */
  if (limit - p >= 8 && scan_eight_bytes(&p, sum)) return p;
  while (limit - p >= 8)
    if (scan_eight_bytes(&p, sum)) return p;
  for (; is_digit(*p); p++) *sum = *sum * 10 + (uint64_t)(*p - '0');
  return p;
}

/* The part of number_scan for all but short integers and decimals. Takes the digits, with a point
   among them or with `point` at their end, and what they are as an integer. */
const char *number_scan_rest(const char *digits, const char *point, const char *end, number *n);

/* A faster number_scan, for text that can be read up to `limit`. The number may go on beyond it.
   With often_signed it does not branch on a sign, which would be chance. */
NUMBER_INLINE const char *number_scan_in(const char *p, const char *limit, bool often_signed,
                                         number *n) {
  *n = (number){.kind = NUMBER_INTEGER};
  if (often_signed || !is_digit(*p)) {
    n->negative = *p == '-';
    p += (*p == '-') | (*p == '+');
  }
  const char *point = scan_digits(p, limit, &n->magnitude);
  const char *end = point;
  if (*point != '.') {
    if (end > p && end - p + n->negative <= NUMBER_SAFE_DIGITS && !is_exponent_mark(*end))
      return end;
  } else {
    uint64_t whole_part = n->magnitude;
    end = scan_digits(point + 1, limit, &n->magnitude);
    if (end - p > 1 && end - p <= DBL_DIG + 1 && !is_exponent_mark(*end)) {
      /* Both are exact, so the quotient is correctly rounded. */
      double real = (double)(int64_t)n->magnitude / number_powers_of_ten[end - point - 1];
      *n = (number){.kind = NUMBER_REAL,
                    .whole = real == (double)(int64_t)whole_part,
                    .decimal_mark = '.',
                    .real = with_sign(real, n->negative)};
      return end;
    }
  }
  number rest = {.negative = n->negative, .magnitude = n->magnitude};
  end = number_scan_rest(p, point, end, &rest);
  *n = rest;
  return end;
}

/* Reads the number that the text begins with and returns its end, or null if there is none. A
   character that is part of no number, such as a line end, must follow somewhere. */
static inline const char *number_scan(const char *p, number *n) {
  return number_scan_in(p, p, true, n);
}

/* Each returns the end of what it wrote, which is not terminated. A real gets just enough digits
   to read back the same. */
char *print_unsigned(char *out, uint64_t value);
char *print_signed(char *out, int64_t value);
char *print_double(char *out, double value);
char *print_float(char *out, float value);

#endif
