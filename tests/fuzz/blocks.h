/* Reads a file as the program does. However it is cut into blocks, the result must be the same. */
#ifndef ROOST_TESTS_FUZZ_BLOCKS_H
#define ROOST_TESTS_FUZZ_BLOCKS_H

#include "fuzz.h"
#include "input.h"

/* The low 16 bits of `choices` pick the columns and the size of the blocks. */
void read_whole_and_in_blocks(const void *bytes, size_t size, text_options options,
                              uint32_t choices);

/* Takes the last four bytes off an input, to stand for the command line. */
static inline uint32_t take_choices(const uint8_t *data, size_t *size) {
  uint32_t choices = 0;
  if (*size < sizeof choices) return 0;
  *size -= sizeof choices;
  memcpy(&choices, data + *size, sizeof choices);
  return choices;
}

#endif
