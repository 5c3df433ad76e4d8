/* Arrays of NumPy, CuPy and PyTorch: where one lies, how to make one, and the current stream.
 *
 * A library is an object of _libraries.py, and a row is a Row of _rows.py.
 */
#ifndef ROOST_PYTHON_ARRAYS_H
#define ROOST_PYTHON_ARRAYS_H

#include "objects.h"

enum { HOST = -1 }; /* in place of a GPU's number */

enum { NUMPY, CUPY, PYTORCH }; /* a library's number */

enum { ROW_DTYPE, ROW_SHAPE, ROW_SIZE, ROW_STRIDES, ROW_SCALAR };

typedef struct {
  PyObject *array, *library, *dtype, *shape; /* owned; the dtype is NumPy's */
  void *address;
  int gpu;
  bool contiguous, read_only;
} array_facts;

/* Fills in the rest from the array and its library. */
bool describe_array(array_facts *facts);
void release_array(array_facts *facts);

/* Where a call makes its arrays. */
typedef struct {
  PyObject *library;
  int gpu;
  bool is_current; /* that GPU, as far as is known */
} array_place;

PyObject *new_array(array_place *place, Py_ssize_t n, PyObject *row, void **address);

bool current_stream(PyObject *library, int gpu, void **stream);

#endif
