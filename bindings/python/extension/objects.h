/* Reading Python objects through the stable ABI, so that one build serves every later Python.
 *
 * As in Python's own API, null and false mean that an exception is set.
 */
#ifndef ROOST_PYTHON_OBJECTS_H
#define ROOST_PYTHON_OBJECTS_H

#include <Python.h>

/* The attributes that calls read. Looking one up by a C string would take far longer. */
/* clang-format off */
#define FOR_EACH_NAME(X)                                                                      \
  X(_c_contiguous) X(_chosen_stream) X(_handle) X(_init) X(data) X(device_id) X(dtype)        \
  X(flags) X(gpu) X(num) X(ptr) X(shape) X(value)
/* clang-format on */

#define DECLARE_NAME(name) PyObject *name;
typedef struct {
  FOR_EACH_NAME(DECLARE_NAME)
  PyObject *array_struct; /* C reserves the name __array_struct__ */
} interned_names;
extern interned_names names;

bool intern_names();

/* Calls a function of the module roost._call, with arguments as Py_BuildValue takes them. */
PyObject *call_python(const char *function, const char *format, ...);

#define CALL_METHOD(object, ...) PyObject_CallMethodObjArgs(object, __VA_ARGS__, nullptr)

/* These use up the reference to an object that was just fetched, and pass on a failure to do so. */

static inline bool take_nothing(PyObject *object) {
  Py_XDECREF(object);
  return object != nullptr;
}

static inline bool take_flag(PyObject *object, bool *flag) {
  *flag = object == Py_True;
  return take_nothing(object);
}

static inline bool take_int(PyObject *object, int *number) {
  if (!object) return false;
  *number = (int)PyLong_AsLong(object);
  Py_DECREF(object);
  return !PyErr_Occurred();
}

/* None is the null address. */
static inline bool take_address(PyObject *object, void **address) {
  if (!object) return false;
  *address = object == Py_None ? nullptr : PyLong_AsVoidPtr(object);
  Py_DECREF(object);
  return *address || !PyErr_Occurred();
}

static inline PyObject *take_attribute(PyObject *object, PyObject *name) {
  if (!object) return nullptr;
  PyObject *attribute = PyObject_GetAttr(object, name);
  Py_DECREF(object);
  return attribute;
}

#endif
