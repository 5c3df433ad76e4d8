/* A user's kernels, for the tests of views. Arrays are in device memory; each function waits. */
#ifndef ROOST_TESTS_VIEW_KERNELS_H
#define ROOST_TESTS_VIEW_KERNELS_H

#include <roost.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  roost_view view;
  int key_size, value_size;
  int64_t n;
  char *keys, *values;
  int32_t *results;
} view_job;

typedef enum {
  VIEW_OWNER,  /* gives the rank */
  VIEW_READ,   /* gives whether the key was found, and copies its value if so */
  VIEW_ADD,    /* gives the same, and adds the value to the stored one, in its widest words */
  VIEW_ENQUEUE /* gives whether the entry was taken */
} view_task;

/* Returns CUDA's error code. */
int run_view_kernel(view_task task, view_job job);

#ifdef __cplusplus
}
#endif

#endif
