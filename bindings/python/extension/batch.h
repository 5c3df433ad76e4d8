/* The arrays of one call, on their way to the library: checked, made, and ordered on a stream. */
#ifndef ROOST_PYTHON_BATCH_H
#define ROOST_PYTHON_BATCH_H

#include "signature.h"

typedef struct {
  array_facts facts; /* only the address, unless the caller gave the array */
  const parameter *parameter;
  Py_ssize_t rows, bytes;
} batch_array;

typedef struct {
  const signature *signature;
  Py_ssize_t scalar;
  batch_array arrays[MAX_PARAMETERS];
  Py_ssize_t keys;
  array_place place; /* of the keys, and so of the answers */
  PyObject *answers; /* an owned tuple */
  void *stream;
  bool has_stream;
  const array_library *followed; /* the library whose stream was last seen to */
} batch;

/* A dict of the libraries of the array types seen so far, which _libraries.py fills. */
extern PyObject *library_by_type;

/* These take a batch with only its signature and scalar set. The context gets the stream to use. */
bool batch_prepare(batch *b, PyObject *const *arrays);
/* For a call without keys: like only sets the stream and the kind of the answers. */
bool batch_prepare_like(batch *b, PyObject *like);

void batch_release(batch *b);

#endif
