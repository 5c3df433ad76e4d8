#include <inttypes.h>
#include <stdlib.h>

#include "check.h"

static uint64_t next_random() {
  static uint64_t state = 1;
  state = state * 6364136223846793005ULL + 1442695040888963407ULL;
  return state ^ state >> 29;
}

/* It must not matter how much of the text is read eight bytes at a time. */
static number scanned(const char *text) {
  number n = {};
  CHECK(number_scan(text, &n) == text + strlen(text), text);
  char padded[80] = "";
  char *end = stpcpy(padded, text);
  for (const char *limit = padded; limit <= end + 8; limit += 1 + next_random() % 8) {
    number same;
    CHECK(number_scan_in(padded, limit, false, &same) == end && same.kind == n.kind, text);
    CHECK(same.magnitude == n.magnitude && bits_of(same.real) == bits_of(n.real), text);
  }
  return n;
}

static void digits_end_at_any_other_byte() {
  for (size_t length = 1; length <= NUMBER_SAFE_DIGITS; length++) {
    for (int after = 0; after < 256; after++) {
      char text[] = "9012345678901234567890123456789";
      text[length] = (char)after;
      if (is_digit(text[length])) continue;
      uint64_t sum = 0;
      CHECK(scan_digits(text, text + sizeof text, &sum) == text + length, text);
      CHECK(sum == strtoull(text, nullptr, 10), text);
    }
  }
}

static void integers_reach_both_ends_of_64_bits() {
  number n = scanned("18446744073709551615");
  CHECK(n.kind == NUMBER_INTEGER && n.magnitude == UINT64_MAX, "the largest");
  n = scanned("-9223372036854775808");
  CHECK(n.kind == NUMBER_INTEGER && n.negative && n.magnitude == 1ULL << 63, "the smallest");
  n = scanned("+000000000000000000000000042");
  CHECK(n.kind == NUMBER_INTEGER && n.magnitude == 42, "leading zeros");
  static const char *const beyond[] = {
      "18446744073709551616",  "-9223372036854775809", "36893488147419103233", "1e309", "1e-400",
      "1e99999999999999999999"};
  for (size_t i = 0; i < sizeof beyond / sizeof *beyond; i++)
    CHECK(scanned(beyond[i]).kind == NUMBER_OUT_OF_RANGE, beyond[i]);
}

static void words_are_not_numbers() {
  static const char *const words[] = {"", "-", ".", "-.", "e5", ".e5", "x1", "--1"};
  number n;
  for (size_t i = 0; i < sizeof words / sizeof *words; i++)
    CHECK(!number_scan(words[i], &n), words[i]);
}

static void wholeness_is_judged_before_rounding() {
  CHECK(scanned("1.200000000000000000e+01").whole, "NumPy's savetxt");
  CHECK(scanned("-12.000").whole && !scanned("99999999999999.9").whole, "short decimals");
  CHECK(scanned("1200e-2").whole, "zeros before the exponent");
  CHECK(!scanned("1250e-2").whole, "a fraction before the exponent");
  CHECK(!scanned("4503599627370496.5").whole, "a fraction that rounding loses");
}

static void check_against_strtod(const char *text) {
  CHECK(bits_of(scanned(text).real) == bits_of(strtod(text, nullptr)), text);
}

static void reals_round_as_strtod_does() {
  static const char *const edges[] = {"9007199254740993.0",
                                      "9007199254740995.0",
                                      "9007199254740993.001",
                                      "-0.0",
                                      "0e-25",
                                      "5.",
                                      ".5",
                                      "4.9e-324",
                                      "1.7976931348623157e308",
                                      "-Infinity",
                                      "0.000000000000000000000000001"};
  for (size_t i = 0; i < sizeof edges / sizeof *edges; i++) check_against_strtod(edges[i]);
  for (int i = 0; i < 300000; i++) {
    char text[64];
    uint64_t digits = next_random() >> next_random() % 20;
    uint64_t cut = (uint64_t)pow(10, (double)(next_random() % 19));
    snprintf(text, sizeof text, "%" PRIu64 ".%" PRIu64 "e%d", digits / cut, digits % cut,
             (int)(next_random() % 50) - 25);
    check_against_strtod(text);
    *strchr(text, 'e') = '\0';
    check_against_strtod(text);
  }
}

static void printed_numbers_read_back() {
  char text[NUMBER_TEXT_SIZE];
  for (int i = 0; i < 20000; i++) {
    uint64_t bits = next_random();
    double real;
    memcpy(&real, &bits, sizeof real);
    *print_double(text, real) = '\0';
    CHECK(isnan(real) || strtod(text, nullptr) == real, text);
    *print_signed(text, (int64_t)bits) = '\0';
    CHECK(strtoll(text, nullptr, 10) == (int64_t)bits, text);
  }
  *print_double(text, 0.1) = '\0';
  CHECK(strcmp(text, "0.1") == 0, text);
  *print_float(text, 0.1F) = '\0';
  CHECK(strcmp(text, "0.1") == 0, text);
}

void test_numbers() {
  integers_reach_both_ends_of_64_bits();
  digits_end_at_any_other_byte();
  words_are_not_numbers();
  wholeness_is_judged_before_rounding();
  reals_round_as_strtod_does();
  printed_numbers_read_back();
}
