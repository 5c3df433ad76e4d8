/* The arrays of one call, on their way to the library: checked, made, and ordered on a stream. */
#ifndef ROOST_PYTHON_BATCH_H
#define ROOST_PYTHON_BATCH_H

#include "arrays.h"

enum { MAX_ARGUMENTS = 3 };

/* How a call uses an array. Those from ANSWER on are made if the caller gave None, and returned. */
typedef enum {
  KEYS, /* read; they set n and the kind of the answers for what follows */
  READ,
  WRITTEN,
  ANSWER,
  OFFSETS, /* an answer of n + 1 rows */
  ROOM     /* an answer of as many rows as the call's scalar says */
} array_use;

/* An argument is a tuple of these. Without a row there is no array, and the library gets null. */
enum { ARGUMENT_NAME, ARGUMENT_ARRAY, ARGUMENT_ROW, ARGUMENT_USE };

typedef struct {
  array_facts facts; /* only the address, unless the caller gave the array */
  PyObject *name;
  Py_ssize_t rows, bytes;
} batch_array;

typedef struct {
  PyObject *context;
  Py_ssize_t scalar;
  batch_array arrays[MAX_ARGUMENTS];
  int count;
  const batch_array *keys;
  array_place place; /* of the keys, and so of the answers */
  PyObject *answers; /* an owned tuple */
  void *stream;
  bool has_stream;
  const array_library *followed; /* the library whose stream was last seen to */
} batch;

/* A dict of the libraries of the array types seen so far, which _libraries.py fills. */
extern PyObject *library_by_type;

/* These take a batch with only its context and scalar set. The context gets the stream to use. */
bool batch_prepare(batch *b, PyObject *const *arguments, int count);
/* For a call without keys: like only sets the stream and the kind of the answers. */
bool batch_prepare_like(batch *b, PyObject *name, PyObject *like);

void batch_release(batch *b);

/* Reads one of the package's ctypes.c_void_p. */
static inline bool take_handle(PyObject *handle, void **address) {
  return take_address(take_attribute(handle, names.value), address);
}

#endif
