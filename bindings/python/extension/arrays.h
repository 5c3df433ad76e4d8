/* Arrays of NumPy, CuPy and PyTorch: where one lies, how to make one, and the current stream. */
#ifndef ROOST_PYTHON_ARRAYS_H
#define ROOST_PYTHON_ARRAYS_H

#include "dlpack.h"
#include "objects.h"

enum { HOST = -1 }; /* in place of a GPU's number */

enum { NUMPY, CUPY, PYTORCH, LIBRARIES }; /* a library's number */

/* A Row of _rows.py, and its fields, all borrowed. */
typedef struct {
  PyObject *object, *dtype, *shape, *strides, *scalar;
  Py_ssize_t size, axes;
} array_row;

bool read_row(PyObject *object, array_row *row);

/* An object of _libraries.py, with the attributes that calls need at hand. It is never freed. */
typedef struct {
  PyObject *object;
  PyObject *new_on_host, *new_on_gpu, *current_gpu, *current_stream;
  PyObject *to_numpy, *from_numpy;
  const dlpack_exchange *exchange;
  int number;
} array_library;

const array_library *library_for(PyObject *object);

typedef struct {
  const array_library *library;
  const array_row *wanted;
  PyObject *array, *dtype; /* owned; the dtype is NumPy's */
  Py_ssize_t rows;         /* -1 for an array without axes */
  void *address;
  int gpu;
  bool contiguous, read_only, has_wanted_rows;
} array_facts;

/* Fills in the rest from the array, its library and the wanted row. */
bool describe_array(array_facts *facts);
void release_array(array_facts *facts);

/* Where a call makes its arrays. */
typedef struct {
  const array_library *library;
  int gpu;
  bool is_current; /* that GPU, as far as is known */
} array_place;

PyObject *new_array(array_place *place, Py_ssize_t n, const array_row *row, void **address);

bool current_stream(const array_library *library, int gpu, void **stream);

#endif
