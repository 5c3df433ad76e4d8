/* What a call takes. It is read from Python once, so that each batch only has its arrays to read.
 *
 * The objects are borrowed from whatever the signature was read from.
 */
#ifndef ROOST_PYTHON_SIGNATURE_H
#define ROOST_PYTHON_SIGNATURE_H

#include "arrays.h"

enum { MAX_PARAMETERS = 3 };

/* How a call uses an array. Those from ANSWER on are made if the caller gave None, and returned. */
typedef enum {
  KEYS, /* read; they set n and the kind of the answers for what follows */
  READ,
  WRITTEN,
  ANSWER,
  OFFSETS, /* an answer of n + 1 rows */
  ROOM,    /* an answer of as many rows as the call's scalar says */
  OUTCOME  /* an answer that is made for True, and left out for None or False */
} array_use;

typedef struct {
  PyObject *name;
  array_row row; /* without an object there is no array, and the library gets null */
  array_use use;
} parameter;

typedef struct {
  PyObject *context;
  void *context_handle;
  int gpu; /* the context's */
  parameter parameters[MAX_PARAMETERS];
  int count, answers;
} signature;

bool read_context(signature *s, PyObject *context);
/* Takes a tuple of the Parameters of _bound.py. */
bool read_parameters(signature *s, PyObject *parameters);

#endif
