/* Fuzzes roost_inspect and roost_load. An input that begins like a saved table is taken as one.
   Any other is made into a file whose checksums are right, since no mutation gets past those. */
#include <stdlib.h>
#include <string.h>

#include "checkpoint/format.h"
#include "fuzz.h"

/* What a load may hold: the smallest table and the scratch memory, and a multiple of the file. */
enum { SCRATCH_LIMIT = 64 << 10, FIXED_BYTES = 512 << 10, BYTES_PER_FILE_BYTE = 16 };

static size_t held, allowed;

static void *allocate(size_t bytes, [[maybe_unused]] void *stream, [[maybe_unused]] void *user) {
  void *memory = nullptr;
  held += bytes;
  REQUIRE(held <= allowed && posix_memalign(&memory, 256, bytes) == 0);
  return memory;
}

static void release(void *memory, size_t bytes, [[maybe_unused]] void *stream,
                    [[maybe_unused]] void *user) {
  held -= bytes;
  free(memory);
}

static roost_context *the_context() {
  static roost_context *context;
  if (context) return context;
  roost_context_options options = ROOST_CONTEXT_OPTIONS_INIT;
  options.backend = ROOST_BACKEND_HOST;
  options.scratch_limit = SCRATCH_LIMIT;
  options.allocate = allocate;
  options.release = release;
  MPI_Init(nullptr, nullptr);
  REQUIRE(roost_context_create(MPI_COMM_SELF, &options, &context) == ROOST_OK);
  return context;
}

static void check_every_key_is_found(roost_table *table, const roost_file_info *info,
                                     const uint8_t *file) {
  int64_t entries = -1;
  REQUIRE(roost_size(table, &entries) == ROOST_OK && entries == info->entries);
  uint8_t *outcome = malloc((size_t)entries + 1);
  REQUIRE(outcome && roost_find(table, entries, file + HEADER_BYTES, nullptr, outcome) == ROOST_OK);
  for (int64_t i = 0; i < entries; i++) REQUIRE(outcome[i] == ROOST_PRESENT);
  free(outcome);
}

static void load(const uint8_t *file, size_t size) {
  const char *path = file_holding(file, size);
  roost_file_info info = ROOST_FILE_INFO_INIT;
  roost_table *table = nullptr;
  allowed = FIXED_BYTES + BYTES_PER_FILE_BYTE * size;
  const roost_status inspected = roost_inspect(path, &info);
  const roost_status loaded = roost_load(the_context(), path, nullptr, &table);
  if (loaded == ROOST_OK) {
    REQUIRE(inspected == ROOST_OK);
    check_every_key_is_found(table, &info, file);
    REQUIRE(roost_table_destroy(&table) == ROOST_OK);
  } else {
    REQUIRE(loaded == ROOST_ERR_FILE && !table && strstr(roost_last_error(), path));
  }
  REQUIRE(held <= SCRATCH_LIMIT);
}

/* The start of an input that is not a file. The entries follow. */
typedef struct {
  uint8_t key_words, value_type, flags, max_values;
  uint16_t value_words;
  uint16_t spoilt_at; /* below HEADER_BYTES: where the header gets the next field */
  uint8_t spoiler[8];
} recipe;

static void load_forged(recipe r, const uint8_t *entries, size_t size) {
  file_header header = {.info = {.key_size = 4 + 4 * (r.key_words % 16),
                                 .value_size = 4 * (r.value_words % 1025),
                                 .value_type = (roost_type)(r.value_type % 8),
                                 .multi = r.flags & 1,
                                 .ordered = r.flags & 2,
                                 .max_values = r.flags & 4 ? r.max_values : 0}};
  roost_file_info *info = &header.info;
  info->entries = (int64_t)size / (info->key_size + info->value_size);
  const size_t length = (size_t)length_of_file(info);
  uint8_t *file = malloc(length);
  REQUIRE(file);
  memcpy(file + HEADER_BYTES, entries, length - HEADER_BYTES);
  for (int which = 0; which < COLUMNS; which++) {
    const file_column column = column_in_file(info, which);
    header.data_checksum += column_checksum(column, 0, info->entries, file + column.start);
  }
  encode_header(&header, file);
  enum { CHECKED_BYTES = HEADER_BYTES - sizeof(uint64_t) };
  if (r.spoilt_at <= CHECKED_BYTES) {
    memcpy(file + r.spoilt_at, r.spoiler, sizeof r.spoiler);
    const uint64_t sum = column_checksum((file_column){.width = CHECKED_BYTES}, 0, 1, file);
    memcpy(file + CHECKED_BYTES, &sum, sizeof sum);
  }
  load(file, length);
  free(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  recipe r;
  if (size < sizeof r || data[0] == 0x89) {
    load(data, size);
  } else {
    memcpy(&r, data, sizeof r);
    load_forged(r, data + sizeof r, size - sizeof r);
  }
  return 0;
}
