/* The untimed work around a call, as a step for each position of a batch. A processor runs the
   steps in any order and adds up what they return. Compiles as C and as CUDA. */
#ifndef ROOST_BENCH_JOB_H
#define ROOST_BENCH_JOB_H

#include "workload.h"

typedef enum {
  JOB_MAKE_BATCH,      /* writes keys, and values unless they are null */
  JOB_ADD_UP,          /* adds each position's addend to model.sums */
  JOB_COUNT_STORED,    /* positions whose key is in the model */
  JOB_WRONG_VALUES,    /* positions whose value is not the model's */
  JOB_WRONG_OUTCOMES,  /* positions whose outcome is not the model's */
  JOB_COUNT_OUTCOME,   /* positions whose outcome is `counted` */
  JOB_WRONG_POSITIONS, /* positions whose number is not first_number plus their key's id */
  JOB_COUNT_NONZERO,   /* positions whose number is not 0 */
  /* The others are checksums that ignore the order. */
  JOB_DIGEST,         /* of the entries */
  JOB_DIGEST_RANGES,  /* the same, of n values that `numbers` divides among `ranges` keys */
  JOB_WEIGH_KEYS,     /* of the keys, each as many times as its number says, or once */
  JOB_UNLIKE_COUNTING /* of the numbers, less that of a count from first_number */
} job_kind;

typedef struct {
  job_kind kind;
  int64_t n;
  entry_recipe recipe;
  id_draw draw;
  stamp_kind stamp;
  table_model model;
  uint32_t *keys, *values;
  uint8_t *outcome;
  uint8_t counted;
  int64_t *numbers; /* ids, positions, counts or offsets */
  int64_t first_number, ranges;
} bench_job;

ANYWHERE void make_entry(const bench_job *job, int64_t i, int64_t id) {
  const entry_recipe *recipe = &job->recipe;
  for (int word = 0; word < recipe->key_words; word++) {
    job->keys[i * recipe->key_words + word] = key_word(recipe, id, word);
  }
  if (!job->values) return;
  uint64_t stamp = job->stamp == STAMP_ADDEND ? addend_stamp(i) : id_stamp(recipe, job->stamp, id);
  for (int word = 0; word < recipe->value_words; word++) {
    job->values[i * recipe->value_words + word] = value_word(recipe, stamp, word);
  }
}

ANYWHERE void add_up(const bench_job *job, int64_t i, int64_t id) {
#ifdef __CUDA_ARCH__
  atomicAdd((unsigned long long *)&job->model.sums[id], (unsigned long long)addend_stamp(i));
#else
  job->model.sums[id] += addend_stamp(i);
#endif
}

ANYWHERE uint64_t value_differs(const bench_job *job, int64_t i, uint64_t stamp) {
  const entry_recipe *recipe = &job->recipe;
  for (int word = 0; word < recipe->value_words; word++) {
    if (job->values[i * recipe->value_words + word] != value_word(recipe, stamp, word)) return 1;
  }
  return 0;
}

ANYWHERE uint64_t digest_words(uint64_t digest, const uint32_t *array, int64_t i, int words) {
  for (int word = 0; word < words; word++) digest = random_bits(digest, array[i * words + word]);
  return digest;
}

ANYWHERE uint64_t digest_key(const bench_job *job, int64_t i) {
  return digest_words(0, job->keys, i, job->recipe.key_words);
}

ANYWHERE uint64_t digest_entry(const bench_job *job, int64_t key, int64_t value) {
  return digest_words(digest_key(job, key), job->values, value, job->recipe.value_words);
}

/* A search for each value keeps the work even when one key has them all. */
ANYWHERE uint64_t digest_in_range(const bench_job *job, int64_t i) {
  const int64_t *offsets = job->numbers;
  int64_t low = 0;
  for (int64_t high = job->ranges; high - low > 1;) {
    int64_t middle = (low + high) / 2;
    if (offsets[middle] <= i) {
      low = middle;
    } else {
      high = middle;
    }
  }
  return offsets[0] == 0 && offsets[job->ranges] == job->n ? digest_entry(job, low, i) : 0;
}

/* The jobs that need to know which key stands at the position. */
ANYWHERE uint64_t drawn_step(const bench_job *job, int64_t i) {
  int64_t id = drawn_id(&job->draw, i);
  if (job->kind == JOB_MAKE_BATCH) {
    make_entry(job, i, id);
    return 0;
  }
  if (job->kind == JOB_ADD_UP) {
    add_up(job, i, id);
    return 0;
  }
  if (job->kind == JOB_WRONG_POSITIONS) return job->numbers[i] != job->first_number + id;
  uint64_t stamp = expected_stamp(&job->recipe, &job->model, id);
  if (job->kind == JOB_WRONG_VALUES) return value_differs(job, i, stamp);
  uint8_t stored = stamp != 0; /* the same number as ROOST_ABSENT or ROOST_PRESENT */
  if (job->kind == JOB_WRONG_OUTCOMES) return job->outcome[i] != stored;
  return stored;
}

ANYWHERE uint64_t job_step(const bench_job *job, int64_t i) {
  switch (job->kind) {
    case JOB_COUNT_OUTCOME:
      return job->outcome[i] == job->counted;
    case JOB_COUNT_NONZERO:
      return job->numbers[i] != 0;
    case JOB_DIGEST:
      return digest_entry(job, i, i);
    case JOB_DIGEST_RANGES:
      return digest_in_range(job, i);
    case JOB_WEIGH_KEYS:
      return digest_key(job, i) * (job->numbers ? (uint64_t)job->numbers[i] : 1);
    case JOB_UNLIKE_COUNTING:
      return random_bits(0, (uint64_t)job->numbers[i]) -
             random_bits(0, (uint64_t)(job->first_number + i));
    default:
      return drawn_step(job, i);
  }
}

#endif
