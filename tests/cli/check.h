/* What the readers' unit tests share. They run without MPI. */
#ifndef ROOST_TESTS_CLI_CHECK_H
#define ROOST_TESTS_CLI_CHECK_H

#include <stdio.h>

#include "formats/rows.h"

void check_that(bool holds, const char *condition, const char *about, const char *file, int line);
#define CHECK(condition, about) check_that(condition, #condition, about, __FILE__, __LINE__)

/* A reader's result as text: "1=10 2=20" for rows, or "line 3: cause" for a problem. */
typedef struct {
  char text[2 * PROBLEM_SIZE];
} reading;
void reading_add_rows(reading *result, const rows *r);
reading reading_of_problem(const problem *p, int64_t lines_above);
/* Rows must match in full, and a problem must begin with what is expected. */
void check_reading(const reading *result, const char *expected, const char *about);

/* Column 1 as the key, and column 2 as a real value. */
extern const selection key_and_value;

void test_numbers();
void test_text();
void test_npy();

#endif
