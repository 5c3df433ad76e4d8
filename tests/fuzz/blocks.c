#include "blocks.h"

#include <stdlib.h>
#include <unistd.h>

enum { MOST_BLOCKS = 8 };

static const selection selections[] = {
    {.keys = 1, .values = 1, .column = {1, 2}, .as_real = {false, true}},
    {.keys = 1, .values = 1, .column = {1, 2}},
    {.keys = 1, .column = {1}},
    {.keys = 1, .values = 1, .column = {1, 1}, .as_real = {false, true}},
    {.keys = 1, .values = 1, .column = {2, 1}, .as_real = {false, true}},
    {.keys = 2, .values = 1, .column = {1, 2, 3}},
    {.keys = 2, .values = 2, .column = {3, 1, 4, 2}, .as_real = {false, false, true, true}},
    {.keys = 1, .column = {3}}};

typedef struct {
  int64_t rows, lines;
  uint64_t digest; /* of the fields, in order */
  problem problem;
} result;

static void add_block(result *all, const rows *block) {
  const selection *s = block->selection;
  for (int64_t row = 0; row < block->count && !block->problem.found; row++) {
    for (int i = 0; i < selection_fields(s); i++) {
      all->digest = all->digest * 0x100000001b3U + *rows_cell(block, row, i);
    }
  }
  all->problem = block->problem;
  if (block->problem.found && block->problem.line) all->problem.line += all->lines;
  all->rows += block->count;
  all->lines += block->lines;
}

static result read_blocks(const input *in, int file, const selection *s, int64_t units) {
  const int64_t bytes = units * input_unit_size(in);
  char *buffer = malloc(input_buffer_size(bytes));
  rows block = {};
  REQUIRE(rows_create(&block, s, bytes) && buffer);
  result all = {};
  for (int64_t first = 0; first < input_units(in) && !all.problem.found; first += units) {
    const int64_t left = input_units(in) - first;
    rows_clear(&block);
    input_read(in, file, first, units < left ? units : left, buffer, &block);
    REQUIRE(block.count <= rows_room(s, bytes));
    add_block(&all, &block);
  }
  rows_destroy(&block);
  free(buffer);
  return all;
}

static void compare_results(const result *whole, const result *parts) {
  REQUIRE(whole->problem.found == parts->problem.found);
  if (whole->problem.found) {
    REQUIRE(whole->problem.line == parts->problem.line);
    REQUIRE(strcmp(whole->problem.cause, parts->problem.cause) == 0);
  } else {
    REQUIRE(whole->rows == parts->rows && whole->lines == parts->lines);
    REQUIRE(whole->digest == parts->digest);
  }
}

void read_whole_and_in_blocks(const void *bytes, size_t size, text_options options,
                              uint32_t choices) {
  const selection *s = &selections[choices % (sizeof selections / sizeof selections[0])];
  const char *path = file_holding(bytes, size);
  input in = {};
  problem refusal = {};
  if (!input_inspect(path, &options, s->column[0], &in, &refusal)) {
    REQUIRE(refusal.found && refusal.cause[0]);
    return;
  }
  const int64_t units = input_units(&in);
  REQUIRE(units >= 0 && units * input_unit_size(&in) <= (int64_t)size);
  if (units == 0) return;
  const int file = input_open(path, &in, &refusal);
  REQUIRE(file >= 0);
  const result whole = read_blocks(&in, file, s, units);
  const result parts = read_blocks(&in, file, s, 1 + units / MOST_BLOCKS + (choices >> 8) % 16);
  compare_results(&whole, &parts);
  close(file);
}
