/* The part of DLPack 1.3's binary interface that reads a tensor without calls into Python. */
#ifndef ROOST_PYTHON_DLPACK_H
#define ROOST_PYTHON_DLPACK_H

#include <stdint.h>

enum { DLPACK_CPU = 1, DLPACK_CUDA = 2, DLPACK_PINNED = 3 }; /* device types */
enum { DLPACK_COMPLEX = 5 };                                 /* a type code */

typedef struct {
  char *data;
  int32_t device_type, device, axes;
  uint8_t type_code, bits;
  uint16_t lanes;
  const int64_t *extents, *strides; /* in elements */
  uint64_t byte_offset;
} dlpack_tensor;

/* What the capsule __dlpack_c_exchange_api__ of an array type holds. */
typedef struct {
  uint32_t major_version, minor_version;
  const void *unused[4];
  /* Gives 0, or sets an exception. The tensor borrows from the array. */
  int (*read_tensor)(void *array, dlpack_tensor *tensor);
} dlpack_exchange;

#endif
