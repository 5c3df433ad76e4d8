/* The split of a piece by owner, and its reverse, for more owners than a test can have ranks. */
#include <inttypes.h>
#include <string.h>

#include "harness/calls.h"
#include "harness/inputs.h"
#include "harness/routing.h"

/* Each row must be the next of its owner's run, and each run must end where the next begins. */
static void check_runs(const partition_trial *trial) {
  uint32_t *next = case_memory(trial->owners, sizeof *next);
  memcpy(next, trial->starts, (size_t)trial->owners * sizeof *next);
  CHECK_EQUAL(trial->starts[0], 0);
  for (int64_t i = 0; i < trial->n; i++) {
    const int key_size = trial->size[0];
    const int64_t place =
        next[owner_among(trial->owners, element(trial->columns[0], i, key_size), key_size)]++;
    for (int c = 0; c < 2; c++) {
      const int size = trial->size[c];
      const bool there =
          place < trial->n && memcmp(element(trial->split[c], place, size),
                                     element(trial->columns[c], i, size), (size_t)size) == 0;
      if (!CHECK_THAT(there, "row %" PRId64 " of column %d is not at %" PRId64, i, c, place))
        return;
    }
  }
  CHECK(memcmp(next, trial->starts + 1, (size_t)trial->owners * sizeof *next) == 0);
}

static void check_partition(int64_t n, int64_t distinct, int owners, int key_size, int value_size) {
  describe("%" PRId64 " rows of %d+%d bytes, %d owners", n, key_size, value_size, owners);
  partition_trial trial = {
      .n = n,
      .owners = owners,
      .size = {key_size, value_size},
      .columns = {random_keys(key_size, n, distinct), key_range(value_size ? value_size : 4, 0, n)},
      .starts = case_memory(owners + 1, sizeof(uint32_t))};
  for (int c = 0; c < 2; c++) {
    trial.split[c] = case_memory(n, (size_t)trial.size[c] + 1);
    trial.restored[c] = case_memory(n, (size_t)trial.size[c] + 1);
  }
  if (!CHECK_OK(run_partition(default_context(), &trial))) return;
  check_runs(&trial);
  for (int c = 0; c < 2; c++) {
    CHECK(memcmp(trial.restored[c], trial.columns[c], (size_t)(n * trial.size[c])) == 0);
  }
}

TEST(is_stable_for_any_number_of_owners) {
  const int owners[] = {1, 2, 7, 32, 33, 128, 129, 1024, 4096, 4097, 40000, 1100000};
  for (int i = 0; i < COUNT_OF(owners); i++) check_partition(20011, 1 << 20, owners[i], 8, 8);
}

TEST(takes_rows_of_any_width) {
  const int sizes[][2] = {{4, 0}, {4, 4}, {4, 8}, {8, 0}, {8, 4}, {8, 24}, {12, 8}, {64, 16}};
  for (int i = 0; i < COUNT_OF(sizes); i++) {
    check_partition(9001, 1 << 20, 8, sizes[i][0], sizes[i][1]);
    check_partition(9001, 1 << 20, 1000, sizes[i][0], sizes[i][1]);
  }
}

TEST(takes_any_length_and_any_skew) {
  const int64_t lengths[] = {1, 31, 33, 4095, 4096, 4097, 8192, 8193, 30000};
  for (int i = 0; i < COUNT_OF(lengths); i++) {
    check_partition(lengths[i], 1, 32, 8, 4);
    check_partition(lengths[i], 5, 1024, 4, 8);
  }
}
