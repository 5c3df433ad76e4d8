/* Makes inputs and checks answers by a closed form, where the arrays are: GPU or host. */
#ifndef ROOST_TESTS_STRESS_WORK_H
#define ROOST_TESTS_STRESS_WORK_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Input i has the key of number first + i % period. Each element of its value is factor times a
   number that the key and the element's place give, plus offset. */
typedef struct {
  int64_t first, n, period;
  uint64_t factor, offset;
} series;

/* A value of a multiple of 8 bytes has elements of 8 bytes, and any other has elements of 4. */
typedef struct {
  int key_size, value_size;
  char *keys, *values;
  uint8_t *outcome;
} arrays;

typedef enum {
  MAKE_INPUTS,     /* also spoils the outcomes */
  WRONG_VALUES,    /* counts them */
  COUNT_OUTCOMES,  /* those equal to `outcome` */
  UNFOUND_APPLIED, /* inputs that were applied by `earlier` but are not present, or the reverse */
  DIGEST_ARRAYS,   /* in any order */
  DIGEST_SERIES    /* the same for the arrays that MAKE_INPUTS would give */
} task;

typedef struct {
  task task;
  series series;
  arrays arrays;
  int outcome;
  const uint8_t *earlier;
} work;

/* Each returns the sum over the inputs, when all is done. The second returns CUDA's status. */
uint64_t work_on_host(const work *w);
int work_on_gpu(const work *w, uint64_t *sum);

/* Runs a kernel that traps, after which CUDA fails every call of this process. */
void trap_on_gpu();

#ifdef __cplusplus
}
#endif

#endif
