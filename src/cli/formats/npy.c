#include "npy.h"

#include <inttypes.h>
#include <stdio.h>

static const char magic[] = "\x93NUMPY";
enum { MAGIC_SIZE = sizeof magic - 1, MAX_HEADER = 65535, MAX_ITEM_SIZE = 16 };

bool npy_has_magic(const char *bytes, size_t size) {
  return size > 0 && memcmp(bytes, magic, size < MAGIC_SIZE ? size : MAGIC_SIZE) == 0;
}

/* ---- The header: a Python dictionary ---- */

static const char *skip_spaces(const char *p) { return p + strspn(p, " "); }

/* Where the value of a key begins; an empty text if the key is missing. */
static const char *value_of(const char *header, const char *key) {
  const char *p = strstr(header, key);
  p = p ? strchr(p, ':') : nullptr;
  return p ? skip_spaces(p + 1) : "";
}

static bool is_one_of(char c, const char *set) { return c && strchr(set, c); }

static bool read_type(const char *type, npy_format *format, problem *p) {
  if (is_one_of(type[0], "'\"") && is_one_of(type[1], "<>|=") && is_one_of(type[2], "iufb")) {
    uint64_t size = 0;
    const char *end = scan_digits(type + 3, type, &size);
    bool known = size == 2 || size == 4 || size == 8 ||
                 size == (type[2] == 'f' ? sizeof(long double) : sizeof(char));
    if (known && *end == type[0]) {
      format->kind = (char)(type[2] == 'b' ? 'u' : type[2]);
      format->item_size = (int)size;
      format->swapped = type[1] == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '>' : '<');
      return true;
    }
  }
  return problem_note(p, 0, "the array's type is %s, not an integer or float type",
                      *type == '[' ? "a record" : excerpt_of(type, type + strcspn(type, ",")).text);
}

static bool read_shape(const char *shape, npy_format *format, problem *p) {
  uint64_t extent[2] = {0, 1};
  int dimensions = 0;
  if (*shape != '(') return problem_note(p, 0, "the .npy header has no shape");
  for (const char *at = skip_spaces(shape + 1); *at != ')'; dimensions++) {
    number n;
    at = number_scan(at, &n);
    if (!at || n.kind != NUMBER_INTEGER || n.negative || n.magnitude > INT64_MAX)
      return problem_note(p, 0, "the .npy header has a malformed shape");
    if (dimensions < 2) extent[dimensions] = n.magnitude;
    at += strspn(at, "L, "); /* Python 2 marked long integers */
  }
  if (dimensions < 1 || dimensions > 2)
    return problem_note(p, 0, "the array has %d dimensions, not 1 or 2", dimensions);
  if (extent[1] < 1 || extent[1] > MAX_COLUMNS)
    return problem_note(p, 0, "the array has %" PRIu64 " columns, not 1 to %d", extent[1],
                        MAX_COLUMNS);
  format->rows = (int64_t)extent[0];
  format->columns = (int)extent[1];
  return true;
}

static bool read_order(const char *order, npy_format *format, problem *p) {
  format->column_major = strncmp(order, "True", strlen("True")) == 0;
  return format->column_major || strncmp(order, "False", strlen("False")) == 0 ||
         problem_note(p, 0, "the .npy header has no fortran_order");
}

static bool check_size(const npy_format *format, int64_t file_size, problem *p) {
  int64_t row_size = (int64_t)format->columns * format->item_size;
  int64_t data_size = file_size - format->data_offset;
  if (data_size / row_size < format->rows)
    return problem_note(
        p, 0, "the file is cut short: it has room for %" PRId64 " of its %" PRId64 " rows",
        data_size / row_size, format->rows);
  if (data_size > format->rows * row_size)
    return problem_note(p, 0, "%" PRId64 " bytes follow the array; save one array to a file",
                        data_size - format->rows * row_size);
  return true;
}

bool npy_read_head(const char *bytes, size_t size, int64_t file_size, npy_format *format,
                   problem *p) {
  if (size < MAGIC_SIZE + 6) return problem_note(p, 0, "the .npy header is cut short");
  /* After the magic come two version bytes, then the header's length in two bytes or four. */
  const uint8_t *field = (const uint8_t *)bytes + MAGIC_SIZE;
  if (field[0] < 1 || field[0] > 3)
    return problem_note(p, 0, "the .npy format is version %d, not 1, 2 or 3", field[0]);
  size_t length_size = field[0] == 1 ? 2 : 4;
  size_t start = MAGIC_SIZE + 2 + length_size;
  size_t length = 0;
  for (size_t i = 0; i < length_size; i++) length |= (size_t)field[2 + i] << (8 * i);
  if (length > MAX_HEADER)
    return problem_note(p, 0, "the .npy header is longer than %d bytes", MAX_HEADER);
  if (start + length > size) return problem_note(p, 0, "the .npy header is cut short");

  char header[MAX_HEADER + 1];
  memcpy(header, bytes + start, length);
  header[length] = '\0';
  format->data_offset = (int64_t)(start + length);
  return read_type(value_of(header, "descr"), format, p) &&
         read_shape(value_of(header, "shape"), format, p) &&
         read_order(value_of(header, "fortran_order"), format, p) &&
         check_size(format, file_size, p);
}

/* ---- The items ---- */

typedef union {
  char bytes[MAX_ITEM_SIZE];
  uint8_t u8;
  uint16_t u16;
  uint32_t u32;
  uint64_t u64;
  float f32;
  double f64;
  long double extended;
} item;

static double from_half(uint16_t bits) {
  int exponent = bits >> 10 & 0x1f;
  int fraction = bits & 0x3ff;
  double magnitude = exponent ? ldexp(0x400 + fraction, exponent - 25) : ldexp(fraction, -24);
  if (exponent == 0x1f) magnitude = fraction ? NAN : INFINITY;
  return bits >> 15 ? -magnitude : magnitude;
}

static number real_of(const item *it, int size) {
  number n = {.kind = NUMBER_REAL};
  switch (size) {
    case 2:
      n.real = from_half(it->u16);
      break;
    case 4:
      n.real = it->f32;
      break;
    case 8:
      n.real = it->f64;
      break;
    default:
      n.real = (double)it->extended;
  }
  n.whole = isfinite(n.real) && n.real == trunc(n.real);
  if (size > 8 && n.real != it->extended) {
    n.whole = false;
    if (isinf(n.real) || n.real == 0) n.kind = NUMBER_OUT_OF_RANGE;
  }
  return n;
}

static number integer_of(const item *it, int size, bool is_signed) {
  uint64_t bits = it->u64;
  if (size == 1) bits = it->u8;
  if (size == 2) bits = it->u16;
  if (size == 4) bits = it->u32;
  uint64_t sign = 1ULL << (8 * size - 1);
  bool negative = is_signed && (bits & sign);
  return (number){
      .kind = NUMBER_INTEGER, .negative = negative, .magnitude = negative ? 2 * sign - bits : bits};
}

static inline item item_at(const char *bytes, int size, bool swapped) {
  item it = {{}};
  if (!swapped)
    memcpy(it.bytes, bytes, (size_t)size);
  else
    for (int i = 0; i < size; i++) it.bytes[i] = bytes[size - 1 - i];
  return it;
}

[[gnu::always_inline]] static inline void read_items(const char *items, size_t stride,
                                                     const npy_format *format, int size, int field,
                                                     rows *r) {
  for (int64_t row = 0; row < r->count; row++, items += stride) {
    item it = item_at(items, size, format->swapped);
    number n =
        format->kind == 'f' ? real_of(&it, size) : integer_of(&it, size, format->kind == 'i');
    if (rows_store(r, row, row + 1, field, &n)) continue;
    char text[NUMBER_TEXT_SIZE];
    snprintf(text, sizeof text, "%.21Lg", size > 8 ? it.extended : n.real);
    rows_refuse(r, row + 1, field, &n, text);
    return;
  }
}

void npy_read_field(const char *items, size_t stride, const npy_format *format, int field,
                    rows *r) {
  /* With a constant size, an item is one load rather than a call of memcpy. */
  if (format->item_size == 8)
    read_items(items, stride, format, 8, field, r);
  else if (format->item_size == 4)
    read_items(items, stride, format, 4, field, r);
  else
    read_items(items, stride, format, format->item_size, field, r);
}
