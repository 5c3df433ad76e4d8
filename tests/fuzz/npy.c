/* Fuzzes the reader of NumPy arrays. An input that begins with '{' is a header up to its first line
   end, and then the data: the magic and the length, which few mutations leave right, are added. */
#include <stdlib.h>

#include "blocks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const uint32_t choices = take_choices(data, &size);
  const uint8_t *line_end = size > 0 && data[0] == '{' ? memchr(data, '\n', size) : nullptr;
  if (!line_end) {
    if (npy_has_magic((const char *)data, size)) {
      read_whole_and_in_blocks(data, size, (text_options){}, choices);
    }
    return 0;
  }
  const size_t length = (size_t)(line_end - data) + 1;
  const uint8_t version = 1 + (choices >> 16) % 3;
  const uint8_t frame[12] = {0x93, 'N', 'U', 'M', 'P', 'Y', version, 0, length % 256, length / 256};
  const size_t start = version == 1 ? 10 : 12;
  uint8_t *file = malloc(start + size);
  REQUIRE(file);
  memcpy(file, frame, start);
  memcpy(file + start, data, size);
  read_whole_and_in_blocks(file, start + size, (text_options){}, choices);
  free(file);
  return 0;
}
