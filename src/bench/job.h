/* The untimed work around a call, as a step for each position of a batch. A processor runs the
   steps in any order and adds up what they return. Compiles as C and as CUDA. */
#ifndef ROOST_BENCH_JOB_H
#define ROOST_BENCH_JOB_H

#include "workload.h"

typedef enum {
  JOB_MAKE_BATCH,     /* writes keys, and values unless they are null */
  JOB_ADD_UP,         /* adds each position's addend to model.sums */
  JOB_COUNT_STORED,   /* positions whose key is in the model */
  JOB_WRONG_VALUES,   /* positions whose value is not the model's */
  JOB_WRONG_OUTCOMES, /* positions whose outcome is not the model's */
  JOB_COUNT_OUTCOME,  /* positions whose outcome is `counted` */
  JOB_DIGEST          /* a checksum of the entries that ignores their order */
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

ANYWHERE uint64_t job_step(const bench_job *job, int64_t i) {
  if (job->kind == JOB_COUNT_OUTCOME) return job->outcome[i] == job->counted;
  if (job->kind == JOB_DIGEST) {
    uint64_t of_key = digest_words(0, job->keys, i, job->recipe.key_words);
    return digest_words(of_key, job->values, i, job->recipe.value_words);
  }
  int64_t id = drawn_id(&job->draw, i);
  if (job->kind == JOB_MAKE_BATCH) {
    make_entry(job, i, id);
    return 0;
  }
  if (job->kind == JOB_ADD_UP) {
    add_up(job, i, id);
    return 0;
  }
  uint64_t stamp = expected_stamp(&job->recipe, &job->model, id);
  if (job->kind == JOB_WRONG_VALUES) return value_differs(job, i, stamp);
  uint8_t stored = stamp != 0; /* the same number as ROOST_ABSENT or ROOST_PRESENT */
  if (job->kind == JOB_WRONG_OUTCOMES) return job->outcome[i] != stored;
  return stored;
}

#endif
