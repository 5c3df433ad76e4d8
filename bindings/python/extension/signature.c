#include "signature.h"

bool read_context(signature *s, PyObject *context) {
  s->context = context;
  PyObject *handle = PyObject_GetAttr(context, names._handle);
  if (!take_address(take_attribute(handle, names.value), &s->context_handle)) return false;
  PyObject *gpu = PyObject_GetAttr(context, names.gpu);
  s->gpu = HOST;
  return gpu == Py_None ? take_nothing(gpu) : take_int(gpu, &s->gpu);
}

bool read_parameters(signature *s, PyObject *parameters) {
  for (; s->count < PyTuple_Size(parameters); s->count++) {
    parameter *next = &s->parameters[s->count];
    PyObject *row = nullptr;
    int use = KEYS;
    if (!PyArg_ParseTuple(PyTuple_GetItem(parameters, s->count), "UOi", &next->name, &row, &use))
      return false;
    if (row != Py_None && !read_row(row, &next->row)) return false;
    next->use = (array_use)use;
    s->answers += use >= ANSWER;
  }
  return true;
}
