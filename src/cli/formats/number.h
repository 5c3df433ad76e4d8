/* Numbers, from text and to text. */
#ifndef ROOST_CLI_NUMBER_H
#define ROOST_CLI_NUMBER_H

#include <ctype.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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

/* Ignores case. Text has no zero at its end, so strncasecmp would be free to read beyond it. */
static inline bool starts_with_word(const char *p, const char *word) {
  while (*word && tolower((unsigned char)*p) == tolower((unsigned char)*word)) p++, word++;
  return !*word;
}

/* Appends a run of digits to *sum, which may wrap, and returns the end of the run. */
static inline const char *scan_digits(const char *p, uint64_t *sum) {
  uint64_t total = *sum;
  for (; is_digit(*p); p++) total = total * 10 + (uint64_t)(*p - '0');
  *sum = total;
  return p;
}

/* The part of number_scan for all but short integers. The digits before any point are scanned. */
const char *number_scan_rest(const char *digits, const char *end, number *n);

/* Reads the number that the text begins with and returns its end, or null if there is none. A
   character that is part of no number, such as a line end, must follow somewhere. */
static inline const char *number_scan(const char *p, number *n) {
  n->negative = *p == '-';
  const char *digits = p + (*p == '-' || *p == '+');
  n->magnitude = 0;
  const char *end = scan_digits(digits, &n->magnitude);
  if (end == digits || end - digits >= NUMBER_SAFE_DIGITS || *end == '.' || (*end | 0x20) == 'e')
    return number_scan_rest(digits, end, n);
  n->kind = NUMBER_INTEGER;
  return end;
}

/* Each returns the end of what it wrote, which is not terminated. A real gets just enough digits
   to read back the same. */
char *print_unsigned(char *out, uint64_t value);
char *print_signed(char *out, int64_t value);
char *print_double(char *out, double value);
char *print_float(char *out, float value);

#endif
