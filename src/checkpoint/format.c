#include "format.h"

#include <endian.h>
#include <string.h>

/* Where the header's fields start. Every later version keeps the first three. */
enum {
  AT_MAGIC = 0,
  AT_VERSION = 8,
  AT_INVERTED_VERSION = 12,
  AT_KEY_SIZE = 16,
  AT_VALUE_SIZE = 20,
  AT_VALUE_TYPE = 24,
  AT_FLAGS = 28,
  AT_MAX_VALUES = 32,
  AT_NEXT_ID = 40,
  AT_ENTRIES = 48,
  AT_DATA_CHECKSUM = 56,
  AT_LABEL = 64,
  AT_MISSING_VALUE = 320,
  AT_HEADER_CHECKSUM = 4416
};
static_assert(AT_MISSING_VALUE - AT_LABEL == ROOST_LABEL_SIZE &&
                  AT_HEADER_CHECKSUM - AT_MISSING_VALUE == MAX_SAVED_VALUE_SIZE,
              "a longer label or value needs a new format version");

enum { FLAG_MULTI = 1, FLAG_ORDERED = 2 };
enum { MAX_SAVED_KEY_SIZE = 64 };

/* The first byte and the line end show up a transfer in text mode. */
static const unsigned char magic[] = {0x89, 'R', 'O', 'O', 'S', 'T', '\r', '\n'};

static uint32_t get32(const unsigned char *at) {
  uint32_t stored = 0;
  memcpy(&stored, at, sizeof stored);
  return le32toh(stored);
}

static uint64_t get64(const unsigned char *at) {
  uint64_t stored = 0;
  memcpy(&stored, at, sizeof stored);
  return le64toh(stored);
}

static void put(unsigned char *at, size_t bytes, uint64_t number) {
  uint64_t stored = htole64(number);
  memcpy(at, &stored, bytes);
}

/* One to one in the word, so a change within one word always changes the sum. This is not the
   table's hash, which is free to change between releases. */
static uint64_t checksum_term(uint64_t word, int64_t offset) {
  uint64_t x = word + (uint64_t)offset * 0x9e3779b97f4a7c15U;
  x = (x ^ (x >> 33)) * 0xff51afd7ed558ccdU;
  x = (x ^ (x >> 33)) * 0xc4ceb9fe1a85ec53U;
  return x ^ (x >> 33);
}

uint64_t column_checksum(file_column column, int64_t first, int64_t n, const void *items) {
  const unsigned char *bytes = items;
  int64_t offset = column.start + first * column.width;
  int64_t length = n * column.width;
  uint64_t sum = 0;
  if (column.width % 8 == 0) {
    for (int64_t i = 0; i < length; i += 8) sum += checksum_term(get64(bytes + i), offset + i);
  } else {
    for (int64_t i = 0; i < length; i += 4) sum += checksum_term(get32(bytes + i), offset + i);
  }
  return sum;
}

static uint64_t header_checksum(const unsigned char *bytes) {
  return column_checksum((file_column){.width = AT_HEADER_CHECKSUM}, 0, 1, bytes);
}

file_column column_in_file(const roost_file_info *info, int which) {
  if (which == KEY_COLUMN) return (file_column){HEADER_BYTES, info->key_size};
  return (file_column){HEADER_BYTES + info->entries * info->key_size, info->value_size};
}

int64_t length_of_file(const roost_file_info *info) {
  return HEADER_BYTES + info->entries * (info->key_size + info->value_size);
}

void encode_header(const file_header *header, unsigned char bytes[HEADER_BYTES]) {
  const roost_file_info *info = &header->info;
  memset(bytes, 0, HEADER_BYTES);
  memcpy(bytes + AT_MAGIC, magic, sizeof magic);
  put(bytes + AT_VERSION, 4, FORMAT_VERSION);
  put(bytes + AT_INVERTED_VERSION, 4, ~(uint32_t)FORMAT_VERSION);
  put(bytes + AT_KEY_SIZE, 4, (uint64_t)info->key_size);
  put(bytes + AT_VALUE_SIZE, 4, (uint64_t)info->value_size);
  put(bytes + AT_VALUE_TYPE, 4, info->value_type);
  put(bytes + AT_FLAGS, 4, (info->multi ? FLAG_MULTI : 0) | (info->ordered ? FLAG_ORDERED : 0));
  put(bytes + AT_MAX_VALUES, 8, (uint64_t)info->max_values);
  put(bytes + AT_NEXT_ID, 8, (uint64_t)info->next_id);
  put(bytes + AT_ENTRIES, 8, (uint64_t)info->entries);
  put(bytes + AT_DATA_CHECKSUM, 8, header->data_checksum);
  memcpy(bytes + AT_LABEL, info->label, strnlen(info->label, ROOST_LABEL_SIZE - 1));
  memcpy(bytes + AT_MISSING_VALUE, header->missing_value, (size_t)info->value_size);
  put(bytes + AT_HEADER_CHECKSUM, 8, header_checksum(bytes));
}

/* Whether the bytes are an undamaged header of this version. */
static const char *check_frame(const unsigned char *bytes, int64_t file_bytes) {
  static const char *const cut = "is truncated: it ends inside the header";
  if (file_bytes == 0) return "is empty";
  size_t compared = file_bytes < AT_VERSION ? (size_t)file_bytes : sizeof magic;
  if (memcmp(bytes + AT_MAGIC, magic, compared) != 0) return "is not a Roost table";
  if (file_bytes < AT_KEY_SIZE) return cut;
  uint32_t version = get32(bytes + AT_VERSION);
  if (version == 0 || version != ~get32(bytes + AT_INVERTED_VERSION)) {
    return "is damaged: its format version is unreadable";
  }
  if (version > FORMAT_VERSION) return "has a newer format than this release of Roost reads";
  if (file_bytes < HEADER_BYTES) return cut;
  if (get64(bytes + AT_HEADER_CHECKSUM) != header_checksum(bytes)) {
    return "is damaged: its header does not match its checksum";
  }
  return nullptr;
}

static void read_fields(const unsigned char *bytes, file_header *header) {
  uint32_t flags = get32(bytes + AT_FLAGS);
  *header = (file_header){.info = {.size = sizeof header->info,
                                   .format_version = FORMAT_VERSION,
                                   .key_size = (int)get32(bytes + AT_KEY_SIZE),
                                   .value_size = (int)get32(bytes + AT_VALUE_SIZE),
                                   .value_type = (roost_type)get32(bytes + AT_VALUE_TYPE),
                                   .multi = (flags & FLAG_MULTI) != 0,
                                   .ordered = (flags & FLAG_ORDERED) != 0,
                                   .max_values = (int64_t)get64(bytes + AT_MAX_VALUES),
                                   .next_id = (int64_t)get64(bytes + AT_NEXT_ID),
                                   .entries = (int64_t)get64(bytes + AT_ENTRIES)},
                          .data_checksum = get64(bytes + AT_DATA_CHECKSUM),
                          .fingerprint = get64(bytes + AT_HEADER_CHECKSUM)};
  memcpy(header->info.label, bytes + AT_LABEL, ROOST_LABEL_SIZE);
  memcpy(header->missing_value, bytes + AT_MISSING_VALUE, MAX_SAVED_VALUE_SIZE);
}

static bool is_size(int bytes, int least, int most) {
  return bytes >= least && bytes <= most && bytes % 4 == 0;
}

static bool fields_in_range(const roost_file_info *info) {
  return is_size(info->key_size, 4, MAX_SAVED_KEY_SIZE) &&
         is_size(info->value_size, 0, MAX_SAVED_VALUE_SIZE) &&
         (uint32_t)info->value_type <= ROOST_F64 && info->max_values >= 0 && info->next_id >= 0 &&
         info->entries >= 0;
}

/* Refuses unknown flags, a label without an end, and anything but zeros in the unused bytes. */
static bool encodes_to(const file_header *header, const unsigned char *bytes) {
  unsigned char again[HEADER_BYTES];
  encode_header(header, again);
  return memcmp(again, bytes, HEADER_BYTES) == 0;
}

const char *decode_header(const unsigned char *bytes, int64_t file_bytes, file_header *header) {
  const char *refusal = check_frame(bytes, file_bytes);
  if (refusal) return refusal;
  read_fields(bytes, header);
  const roost_file_info *info = &header->info;
  if (!fields_in_range(info) || !encodes_to(header, bytes)) {
    return "is damaged: its header describes no possible table";
  }
  /* Dividing first keeps a huge count from overflowing. */
  if (info->entries > (file_bytes - HEADER_BYTES) / (info->key_size + info->value_size)) {
    return "is truncated: it is too short for the entries that its header counts";
  }
  if (file_bytes != length_of_file(info)) return "is damaged: bytes follow its last entry";
  return nullptr;
}
