/* Fuzzes the reader of text in columns. */
#include "blocks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const char separators[8] = {0, 0, 0, 0, ' ', '\t', ',', ';'};
  const uint32_t choices = take_choices(data, &size);
  const bool skip_given = (choices >> 20) % 4 == 3;
  const text_options options = {.separator = separators[(choices >> 16) % 8],
                                .skip_given = skip_given,
                                .skip = skip_given ? (choices >> 24) % 4 : 0,
                                .decimal_comma = (choices >> 28) % 4 == 3};
  read_whole_and_in_blocks(data, size, options, choices);
  return 0;
}
