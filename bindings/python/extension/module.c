/* roost._batch: the calls that take arrays, where ctypes would add a third to a GPU's find.
 *
 * _batch.pyi describes the functions. Only the package calls them, so their own arguments are
 * trusted; the user's arrays are not.
 */
#include "batch.h"

#include <roost.h>

typedef enum {
  INSERT,
  ASSIGN,
  ACCUMULATE,
  FIND_OR_INSERT,
  FIND,
  ERASE,
  NUMBER,
  COUNT,
  FIND_ALL,
  OWNER,
  INDEX_OF
} call_name;

static roost_status call_library(call_name call, void *handle, const batch *b) {
  int64_t n = b->arrays[0].rows;
  const void *keys = b->arrays[0].facts.address;
  void *second = b->arrays[1].facts.address;
  void *third = b->arrays[2].facts.address;
  switch (call) {
    case INSERT:
      return roost_insert(handle, n, keys, second, third);
    case ASSIGN:
      return roost_assign(handle, n, keys, second, third);
    case ACCUMULATE:
      return roost_accumulate(handle, (roost_op)b->scalar, n, keys, second, third);
    case FIND_OR_INSERT:
      return roost_find_or_insert(handle, n, keys, second, third);
    case FIND:
      return roost_find(handle, n, keys, second, third);
    case ERASE:
      return roost_erase(handle, n, keys, second);
    case NUMBER:
      return roost_number(handle, n, keys, second, third);
    case COUNT:
      return roost_count(handle, n, keys, second);
    case FIND_ALL:
      return roost_find_all(handle, n, keys, second, b->scalar, third);
    case OWNER:
      return roost_owner(handle, n, keys, second);
    case INDEX_OF:
      return roost_index_of(handle, (int)b->scalar, n, keys, b->arrays[1].rows, second, third);
  }
  return ROOST_ERR_ARGUMENT;
}

/* Hands the exception to Python, which tells the other ranks, and raises the one they all get. */
static PyObject *fail_call(PyObject *context, call_name call) {
  if (!PyErr_ExceptionMatches(PyExc_Exception)) return nullptr;
  PyObject *type = nullptr;
  PyObject *problem = nullptr;
  PyObject *traceback = nullptr;
  PyErr_Fetch(&type, &problem, &traceback);
  PyErr_NormalizeException(&type, &problem, &traceback);
  if (traceback) PyException_SetTraceback(problem, traceback);
  PyObject *result = call_python("fail_call", "(OOi)", context, problem, call == OWNER);
  Py_XDECREF(type);
  Py_XDECREF(problem);
  Py_XDECREF(traceback);
  return result;
}

typedef struct {
  signature signature;
  call_name call;
  void **handle; /* closing a table sets it to null */
} bound_call;

/* A bound call's self is a tuple of its capsule and of the objects that it borrows from. */
static PyObject *run(PyObject *self, PyObject *const *given, Py_ssize_t count) {
  const bound_call *bound = PyCapsule_GetPointer(PyTuple_GetItem(self, 0), nullptr);
  const signature *s = &bound->signature;
  void *handle = *bound->handle;
  if (!handle) return call_python("reject_closed_table", "()");
  batch b = {.signature = s, .scalar = count > s->count ? PyLong_AsSsize_t(given[s->count]) : 0};

  PyObject *result = nullptr;
  if (batch_prepare(&b, given)) {
    PyThreadState *thread = PyEval_SaveThread();
    roost_status status = call_library(bound->call, handle, &b);
    PyEval_RestoreThread(thread);
    result = status == ROOST_OK
                 ? Py_NewRef(b.answers)
                 : call_python("raise_status", "(iiO)", (int)status,
                               s->parameters[s->count - 1].use == OUTCOME, b.answers);
  } else {
    result = fail_call(s->context, bound->call);
  }
  batch_release(&b);
  return result;
}

static void free_bound_call(PyObject *capsule) {
  PyMem_Free(PyCapsule_GetPointer(capsule, nullptr));
}

static PyObject *capsule_of(const bound_call *bound) {
  bound_call *copy = PyMem_Malloc(sizeof *copy);
  if (!copy) return PyErr_NoMemory();
  *copy = *bound;
  PyObject *capsule = PyCapsule_New(copy, nullptr, free_bound_call);
  if (!capsule) PyMem_Free(copy);
  return capsule;
}

static PyObject *bind(PyObject *, PyObject *given) {
  static PyMethodDef definition = {"run", (PyCFunction)(void (*)())run, METH_FASTCALL, nullptr};
  PyObject *context = nullptr;
  PyObject *handle_address = nullptr;
  PyObject *parameters = nullptr;
  int call = 0;
  if (!PyArg_ParseTuple(given, "OOiO", &context, &handle_address, &call, &parameters))
    return nullptr;
  bound_call bound = {.call = (call_name)call, .handle = (void **)PyLong_AsVoidPtr(handle_address)};
  if (!read_context(&bound.signature, context) || !read_parameters(&bound.signature, parameters))
    return nullptr;
  PyObject *self = Py_BuildValue("NO", capsule_of(&bound), given);
  PyObject *function = self ? PyCFunction_New(&definition, self) : nullptr;
  Py_XDECREF(self);
  return function;
}

static PyObject *follow(PyObject *, PyObject *given) {
  signature s = {.count = 1};
  PyObject *context = nullptr;
  PyObject *like = nullptr;
  if (!PyArg_ParseTuple(given, "OUO", &context, &s.parameters[0].name, &like) ||
      !read_context(&s, context))
    return nullptr;
  batch b = {.signature = &s};
  const array_facts *facts = &b.arrays[0].facts;
  PyObject *place = batch_prepare_like(&b, like)
                        ? Py_BuildValue("Oi", facts->library->object, facts->gpu)
                        : nullptr;
  batch_release(&b);
  return place;
}

static PyObject *empty(PyObject *, PyObject *given) {
  PyObject *library = nullptr;
  PyObject *row_object = nullptr;
  int gpu = HOST;
  Py_ssize_t n = 0;
  array_row row;
  if (!PyArg_ParseTuple(given, "OinO", &library, &gpu, &n, &row_object) ||
      !read_row(row_object, &row))
    return nullptr;
  array_place place = {library_for(library), gpu, false};
  void *address = nullptr;
  PyObject *array = place.library ? new_array(&place, n, &row, &address) : nullptr;
  return array ? Py_BuildValue("NN", array, PyLong_FromVoidPtr(address)) : nullptr;
}

static PyMethodDef functions[] = {{"bind", bind, METH_VARARGS, nullptr},
                                  {"follow", follow, METH_VARARGS, nullptr},
                                  {"empty", empty, METH_VARARGS, nullptr},
                                  {}};

static bool add_constants(PyObject *module) {
#define CONSTANT(name) \
  {                    \
    #name, name        \
  }
  static const struct {
    const char *name;
    int value;
  } constants[] = {CONSTANT(NUMPY),      CONSTANT(CUPY),    CONSTANT(PYTORCH),
                   CONSTANT(KEYS),       CONSTANT(READ),    CONSTANT(WRITTEN),
                   CONSTANT(ANSWER),     CONSTANT(OFFSETS), CONSTANT(ROOM),
                   CONSTANT(OUTCOME),    CONSTANT(INSERT),  CONSTANT(ASSIGN),
                   CONSTANT(ACCUMULATE), CONSTANT(FIND),    CONSTANT(FIND_OR_INSERT),
                   CONSTANT(ERASE),      CONSTANT(NUMBER),  CONSTANT(COUNT),
                   CONSTANT(FIND_ALL),   CONSTANT(OWNER),   CONSTANT(INDEX_OF)};
  for (size_t i = 0; i < sizeof constants / sizeof *constants; i++)
    if (PyModule_AddIntConstant(module, constants[i].name, constants[i].value) < 0) return false;
  return true;
}

PyMODINIT_FUNC PyInit__batch() { /* NOLINT(misc-use-internal-linkage): Python looks it up */
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "roost._batch", .m_size = -1,
                                   .m_methods = functions};
  library_by_type = intern_names() ? PyDict_New() : nullptr;
  PyObject *module = library_by_type ? PyModule_Create(&definition) : nullptr;
  if (module && (!add_constants(module) ||
                 PyModule_AddObjectRef(module, "library_by_type", library_by_type) < 0))
    Py_CLEAR(module);
  return module;
}
