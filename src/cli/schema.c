#include "schema.h"

/* A label is like "roost columns: key ii, value f", with a letter for each column. */
static const char KEY_MARK[] = "roost columns: key ", VALUE_MARK[] = ", value ";

static const struct {
  const char *name;
  int width;
  char letter;
} types[] = {[ROOST_I32] = {"int32", 4, 0},   [ROOST_U32] = {"uint32", 4, 0},
             [ROOST_I64] = {"int64", 8, 'i'}, [ROOST_U64] = {"uint64", 8, 'u'},
             [ROOST_F32] = {"float32", 4, 0}, [ROOST_F64] = {"float64", 8, 'f'}};

static_assert(sizeof KEY_MARK + sizeof VALUE_MARK + MAX_FIELDS <= ROOST_LABEL_SIZE,
              "a label must hold a letter for every field");

const char *type_name(roost_type type) { return types[type].name; }

static char *write_letters(char *out, const char *mark, const tuple *t) {
  out = stpcpy(out, mark);
  for (int i = 0; i < t->count; i++) *out++ = types[t->type[i]].letter;
  return out;
}

void schema_to_label(const schema *s, char label[ROOST_LABEL_SIZE]) {
  *write_letters(write_letters(label, KEY_MARK, &s->key), VALUE_MARK, &s->value) = '\0';
}

/* Moves *p past a mark and its letters. False unless they make columns of `size` bytes. */
static bool read_letters(const char **p, const char *mark, const char *allowed, int size,
                         tuple *t) {
  if (strncmp(*p, mark, strlen(mark)) != 0) return false;
  *p += strlen(mark);
  t->width = sizeof(uint64_t);
  t->count = (int)strspn(*p, allowed);
  for (int i = 0; i < t->count; i++, ++*p)
    for (roost_type type = ROOST_I32; type <= ROOST_F64; type++)
      if (types[type].letter == **p) t->type[i] = type;
  return tuple_size(t) == (size_t)size;
}

/* Plain bytes are shown as the widest unsigned words that divide them. */
static void fill_uniform(int size, roost_type type, tuple *t) {
  if (type == ROOST_BYTES) type = size % 8 ? ROOST_U32 : ROOST_U64;
  t->width = types[type].width;
  t->count = size / t->width;
  for (int i = 0; i < t->count; i++) t->type[i] = type;
}

void schema_from_label(const char *label, const roost_table_options *table_options, schema *s) {
  s->multi = table_options->multi;
  s->key_sign_unknown =
      !read_letters(&label, KEY_MARK, "iu", table_options->key_size, &s->key) ||
      !read_letters(&label, VALUE_MARK, "iuf", table_options->value_size, &s->value);
  if (!s->key_sign_unknown) return;
  fill_uniform(table_options->key_size, ROOST_BYTES, &s->key);
  fill_uniform(table_options->value_size, table_options->value_type, &s->value);
}

void schema_of_table(const roost_table *table, schema *s) {
  roost_table_options table_options = ROOST_TABLE_OPTIONS_INIT;
  roost_table_get_options(table, &table_options);
  schema_from_label(roost_table_label(table), &table_options, s);
}

typedef union {
  int32_t i32;
  uint32_t u32;
  int64_t i64;
  uint64_t u64;
  float f32;
  double f64;
} scalar;

static scalar column_of(const tuple *t, const void *bytes, size_t i) {
  scalar x = {.u64 = 0};
  if (t->width == sizeof x.u64)
    memcpy(&x, (const char *)bytes + i * sizeof x.u64, sizeof x.u64);
  else
    memcpy(&x, (const char *)bytes + i * sizeof x.u32, sizeof x.u32);
  return x;
}

char *tuple_print(char *out, const tuple *t, const void *bytes) {
  for (int i = 0; i < t->count; i++) {
    scalar x = column_of(t, bytes, (size_t)i);
    switch (t->type[i]) {
      case ROOST_I32:
        out = print_signed(out, x.i32);
        break;
      case ROOST_U32:
        out = print_unsigned(out, x.u32);
        break;
      case ROOST_I64:
        out = print_signed(out, x.i64);
        break;
      case ROOST_F32:
        out = print_float(out, x.f32);
        break;
      case ROOST_F64:
        out = print_double(out, x.f64);
        break;
      default:
        out = print_unsigned(out, x.u64);
    }
    *out++ = '\t';
  }
  return out;
}

int tuple_compare(const tuple *t, const void *a, const void *b) {
  for (int i = 0; i < t->count; i++) {
    scalar x = column_of(t, a, (size_t)i);
    scalar y = column_of(t, b, (size_t)i);
    if (x.u64 == y.u64) continue;
    if (t->type[i] == ROOST_I64) return x.i64 < y.i64 ? -1 : 1;
    if (t->type[i] == ROOST_U32) return x.u32 < y.u32 ? -1 : 1;
    return x.u64 < y.u64 ? -1 : 1;
  }
  return 0;
}
