#include "check.h"

#include <inttypes.h>
#include <stdlib.h>

const selection key_and_value = {
    .keys = 1, .values = 1, .column = {1, 2}, .as_real = {false, true}};

static int failures;

void check_that(bool holds, const char *condition, const char *about, const char *file, int line) {
  if (holds) return;
  fprintf(stderr, "%s:%d: failed: %s, for %.200s\n", file, line, condition, about);
  failures++;
}

void reading_add_rows(reading *result, const rows *r) {
  char *out = result->text + strlen(result->text);
  for (int64_t i = 0; i < r->count; i++) {
    if (out > result->text) *out++ = ' ';
    out = print_signed(out, (int64_t)r->keys[i]);
    if (!r->values) continue;
    double value;
    memcpy(&value, &r->values[i], sizeof value);
    *out++ = '=';
    out = print_double(out, value);
  }
  *out = '\0';
}

reading reading_of_problem(const problem *p, int64_t lines_above) {
  reading result;
  snprintf(result.text, sizeof result.text, "line %" PRId64 ": %s", lines_above + p->line,
           p->cause);
  return result;
}

void check_reading(const reading *result, const char *expected, const char *about) {
  bool is_problem = strncmp(expected, "line ", strlen("line ")) == 0;
  if (strncmp(result->text, expected, strlen(expected) + !is_problem) == 0) return;
  fprintf(stderr, "%.200s\n  gave     %s\n  expected %s\n", about, result->text, expected);
  failures++;
}

int main() {
  test_numbers();
  test_text();
  test_npy();
  return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
