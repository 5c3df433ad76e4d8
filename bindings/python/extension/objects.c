#include "objects.h"

#include <stdarg.h>

interned_names names;

bool intern_names() {
#define INTERN_NAME(name) names.name = PyUnicode_InternFromString(#name);
  FOR_EACH_NAME(INTERN_NAME)
  names.array_struct = PyUnicode_InternFromString("__array_struct__");
  return !PyErr_Occurred();
}

PyObject *call_python(const char *function, const char *format, ...) {
  PyObject *module = PyImport_ImportModule("roost._call");
  if (!module) return nullptr;
  va_list values;
  va_start(values, format);
  PyObject *arguments = Py_VaBuildValue(format, values);
  va_end(values);
  PyObject *callable = arguments ? PyObject_GetAttrString(module, function) : nullptr;
  PyObject *result = callable ? PyObject_CallObject(callable, arguments) : nullptr;
  Py_XDECREF(callable);
  Py_XDECREF(arguments);
  Py_DECREF(module);
  return result;
}
