/* Keys, values and expected answers as pure functions of a position, so that a batch is made and
 * checked where it lies, with no copy kept. Compiles as C and as CUDA.
 *
 * A rank names its keys by ids from 0. A value is spelled out from one 64-bit stamp, linearly: the
 * sum of two values has the sum of their stamps, and stamp 0 is the default missing value. */
#ifndef ROOST_BENCH_WORKLOAD_H
#define ROOST_BENCH_WORKLOAD_H

#include <math.h>
#include <stdint.h>

/* Nothing here comes from core/, which roost_device.cuh hides in a namespace of its own. */
#ifdef __CUDACC__
#define ANYWHERE static inline __host__ __device__
#else
#define ANYWHERE static inline
#endif

/* A rank needs an id for each key that it stores, and one for each that it must not find. */
enum { IDS_PER_KEY = 2 };

typedef enum { SHAPE_RANDOM, SHAPE_SEQUENTIAL, SHAPE_STRIDED, SHAPE_PACKED } key_shape;

typedef struct {
  int key_words, value_words; /* of 4 bytes */
  key_shape shape;
  uint64_t seed;
  uint64_t first_serial; /* added to this rank's ids, so that no two ranks share a key */
} entry_recipe;

typedef enum { DRAW_IN_ORDER, DRAW_SHUFFLED, DRAW_UNIFORM, DRAW_ZIPF, DRAW_ONE } draw_kind;

/* Which id stands at each position of a batch. */
typedef struct {
  draw_kind kind;
  int64_t first, span; /* ids are taken from first up to first + span */
  uint64_t seed;
  double miss_ratio; /* this share is moved up by miss_offset, to ids that are never stored */
  int64_t miss_offset;
} id_draw;

/* Tells the values that a table was filled with from those that the timed call brings. */
typedef enum { STAMP_OLD, STAMP_NEW, STAMP_ADDEND } stamp_kind;

/* What a table should hold. */
typedef struct {
  int64_t old_end, new_end; /* old values below old_end, then new ones below new_end */
  uint64_t *sums;           /* if not null, each id's stamp instead */
} table_model;

/* Both scrambles are one to one. */
ANYWHERE uint64_t scramble64(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31);
}

ANYWHERE uint32_t scramble32(uint32_t x) {
  x = (x ^ (x >> 16)) * 0x7feb352dU;
  x = (x ^ (x >> 15)) * 0x846ca68bU;
  return x ^ (x >> 16);
}

ANYWHERE uint64_t random_bits(uint64_t seed, uint64_t i) {
  return scramble64(seed + (i + 1) * 0x9e3779b97f4a7c15U);
}

ANYWHERE double random_fraction(uint64_t seed, uint64_t i) {
  return (double)(random_bits(seed, i) >> 11) * 0x1p-53;
}

/* Permutes the next power of two, and steps again until the result is below span. */
ANYWHERE uint64_t shuffle(uint64_t i, uint64_t span, uint64_t seed) {
  int half_bits = 1;
  while (span >> half_bits >> half_bits) half_bits++;
  uint64_t mask = ((uint64_t)1 << 2 * half_bits) - 1;
  if (span <= mask / 2) mask /= 2;
  do {
    for (int round = 0; round < 3; round++) {
      i = (i * 0x9e3779b97f4a7c15U + (seed >> 8 * round)) & mask;
      i ^= i >> half_bits;
    }
  } while (i >= span);
  return i;
}

ANYWHERE int64_t drawn_id(const id_draw *draw, int64_t position) {
  uint64_t i = (uint64_t)position;
  uint64_t span = (uint64_t)draw->span;
  /* A batch that is longer than the span goes over it again and again. */
  if (draw->kind == DRAW_IN_ORDER) i %= span;
  if (draw->kind == DRAW_SHUFFLED) i = shuffle(i % span, span, draw->seed + i / span);
  if (draw->kind == DRAW_UNIFORM) i = random_bits(draw->seed, i) % span;
  if (draw->kind == DRAW_ZIPF) i = (uint64_t)pow((double)span, random_fraction(draw->seed, i)) - 1;
  if (draw->kind == DRAW_ONE) i = 0;
  int misses = random_fraction(~draw->seed, (uint64_t)position) < draw->miss_ratio;
  return draw->first + (int64_t)i + (misses ? draw->miss_offset : 0);
}

/* Every shape gives distinct keys. Strided keys fill their gaps, and packed ones the spare bits of
   their fields, only once the serial numbers no longer fit otherwise. */
ANYWHERE uint32_t key32(const entry_recipe *recipe, uint32_t serial) {
  switch (recipe->shape) {
    case SHAPE_RANDOM:
      return scramble32(serial + (uint32_t)recipe->seed);
    case SHAPE_STRIDED:
      return serial << 4 | serial >> 28;
    case SHAPE_PACKED: /* a box of 512 x 512 x 1024, in fields of 11, 11 and 10 bits */
      return (serial & 511) | (serial >> 9 & 511) << 11 | (serial >> 18) << 22 |
             (serial >> 28 & 3) << 9 | (serial >> 30) << 20;
    default:
      return serial;
  }
}

ANYWHERE uint64_t key64(const entry_recipe *recipe, uint64_t serial) {
  switch (recipe->shape) {
    case SHAPE_RANDOM:
      return scramble64(serial + recipe->seed);
    case SHAPE_STRIDED:
      return serial << 20 | serial >> 44;
    case SHAPE_PACKED: /* a column of 512 x 512, in fields of 21, 21 and 22 bits */
      return (serial & 511) | (serial >> 9 & 511) << 21 | (serial >> 18) << 42 |
             (serial >> 40) << 9;
    default:
      return serial;
  }
}

ANYWHERE uint32_t key_word(const entry_recipe *recipe, int64_t id, int word) {
  uint64_t serial = recipe->first_serial + (uint64_t)id;
  if (recipe->key_words == 1) return key32(recipe, (uint32_t)serial);
  if (word < 2) return (uint32_t)(key64(recipe, serial) >> 32 * word);
  return (uint32_t)random_bits(serial, (uint64_t)word);
}

/* A value is a vector of 64-bit integers if its size allows, or else of 32-bit ones. */
ANYWHERE int element_words(const entry_recipe *recipe) { return recipe->value_words % 2 ? 1 : 2; }

ANYWHERE uint32_t value_word(const entry_recipe *recipe, uint64_t stamp, int word) {
  int half = word % element_words(recipe);
  return (uint32_t)(stamp * (uint64_t)(2 * (word - half) + 1) >> 32 * half);
}

/* Odd, so never the missing value. */
ANYWHERE uint64_t id_stamp(const entry_recipe *recipe, stamp_kind kind, int64_t id) {
  return random_bits((uint64_t)kind, recipe->first_serial + (uint64_t)id) | 1;
}

/* Small enough that a key's sum cannot wrap to 0, large enough to carry past 32 bits. */
ANYWHERE uint64_t addend_stamp(int64_t position) {
  return random_bits(STAMP_ADDEND, (uint64_t)position) >> 36 | 1;
}

/* 0 for an absent key. */
ANYWHERE uint64_t expected_stamp(const entry_recipe *recipe, const table_model *model, int64_t id) {
  if (id >= model->new_end) return 0;
  if (model->sums) return model->sums[id];
  return id_stamp(recipe, id < model->old_end ? STAMP_OLD : STAMP_NEW, id);
}

#endif
