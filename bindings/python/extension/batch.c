#include "batch.h"

#include <roost.h>

PyObject *library_by_type;

/* ---- Streams ---- */

static bool start_on_chosen_stream(batch *b) {
  PyObject *chosen = PyObject_GetAttr(b->context, names._chosen_stream);
  b->has_stream = chosen != Py_None;
  return take_address(chosen, &b->stream);
}

static bool check_gpu(const batch *b, const batch_array *array) {
  PyObject *ours = PyObject_GetAttr(b->context, names.gpu);
  if (!ours) return false;
  int gpu = array->facts.gpu;
  bool ok = (ours != Py_None && PyLong_AsLong(ours) == gpu) ||
            take_nothing(call_python("reject_gpu", "(OiO)", array->name, gpu, ours));
  Py_DECREF(ours);
  return ok;
}

/* Orders the call after the current stream of a GPU array's library. */
static bool follow_stream(batch *b, const batch_array *array) {
  const array_library *library = array->facts.library;
  int gpu = array->facts.gpu;
  if (gpu == HOST) return true;
  if (!check_gpu(b, array)) return false;
  if (library == b->followed) return true;
  b->followed = library;
  void *current = nullptr;
  if (!current_stream(library, gpu, &current)) return false;
  if (!b->has_stream) b->stream = current;
  b->has_stream = true;
  return current == b->stream ||
         take_nothing(PyObject_CallMethod(library->object, "synchronize", "i", gpu));
}

static bool use_stream(const batch *b) {
  void *context = nullptr;
  if (!take_handle(PyObject_GetAttr(b->context, names._handle), &context)) return false;
  roost_context_set_stream(context, b->stream);
  return true;
}

/* ---- The caller's arrays ---- */

/* A view stands in for an array of another library, and keeps its memory alive for the call. */
static bool inspect(const batch *b, batch_array *array, PyObject *given, bool written) {
  array_facts *facts = &array->facts;
  PyObject *library = PyDict_GetItem(library_by_type, (PyObject *)Py_TYPE(given));
  PyObject *adopted = nullptr;
  if (!library) {
    adopted = call_python("adopt_for", "(OOOi)", b->context, array->name, given, written);
    if (!adopted) return false;
    library = PyTuple_GetItem(adopted, 0);
    given = PyTuple_GetItem(adopted, 1);
  }
  facts->library = library_for(library);
  facts->array = Py_NewRef(given);
  Py_XDECREF(adopted);
  return facts->library && describe_array(facts);
}

static Py_ssize_t extent(PyObject *shape, Py_ssize_t axis) {
  return PyLong_AsSsize_t(PyTuple_GetItem(shape, axis));
}

static bool has_rows(PyObject *shape, Py_ssize_t rows, PyObject *row_shape) {
  Py_ssize_t row_axes = PyTuple_Size(row_shape);
  bool same = PyTuple_Size(shape) == 1 + row_axes && extent(shape, 0) == rows;
  for (Py_ssize_t i = 0; same && i < row_axes; i++)
    same = extent(shape, 1 + i) == extent(row_shape, i);
  return same;
}

static bool check_fit(const batch_array *array, PyObject *row, array_use use) {
  const array_facts *facts = &array->facts;
  int same_dtype = PyObject_RichCompareBool(facts->dtype, PyTuple_GetItem(row, ROW_DTYPE), Py_EQ);
  if (same_dtype < 0) return false;
  if (!same_dtype)
    return take_nothing(call_python("reject_dtype", "(OOOO)", array->name, facts->library->object,
                                    facts->dtype, row));
  if (!facts->contiguous)
    return take_nothing(call_python("reject_strides", "(OO)", array->name, facts->library->object));
  if (has_rows(facts->shape, array->rows, PyTuple_GetItem(row, ROW_SHAPE))) return true;
  if (PyErr_Occurred()) return false;
  return take_nothing(call_python("reject_shape", "(OOOni)", array->name, facts->shape, row,
                                  array->rows, use == KEYS));
}

static bool check_writable(const batch *b, const batch_array *array) {
  if (array->facts.read_only)
    return take_nothing(call_python("reject_read_only", "(O)", array->name));
  uintptr_t start = (uintptr_t)array->facts.address;
  for (const batch_array *other = b->arrays; other < array; other++) {
    uintptr_t other_start = (uintptr_t)other->facts.address;
    if (start < other_start + other->bytes && other_start < start + array->bytes)
      return take_nothing(call_python("reject_overlap", "(OO)", array->name, other->name));
  }
  return true;
}

static bool accept(batch *b, batch_array *array, PyObject *given, PyObject *row, array_use use) {
  if (!inspect(b, array, given, use >= WRITTEN)) return false;
  if (use == KEYS) {
    b->keys = array;
    b->place = (array_place){array->facts.library, array->facts.gpu, false};
    array->rows = PyTuple_Size(array->facts.shape) ? extent(array->facts.shape, 0) : 0;
    if (array->rows < 0) return false;
  }
  if (!check_fit(array, row, use) || !follow_stream(b, array)) return false;
  array->bytes = array->rows * extent(row, ROW_SIZE);
  return use < WRITTEN || check_writable(b, array);
}

/* ---- A call's arguments ---- */

static array_use use_of(PyObject *argument) { return (array_use)extent(argument, ARGUMENT_USE); }

/* Gives the argument's array, or None. */
static PyObject *add_argument(batch *b, PyObject *argument, array_use use) {
  PyObject *given = PyTuple_GetItem(argument, ARGUMENT_ARRAY);
  PyObject *row = PyTuple_GetItem(argument, ARGUMENT_ROW);
  batch_array *array = &b->arrays[b->count++];
  array->name = PyTuple_GetItem(argument, ARGUMENT_NAME);
  if (row == Py_None)
    return given == Py_None ? Py_NewRef(given) : call_python("reject_values", "()");

  if (use != KEYS) array->rows = use == ROOM ? b->scalar : b->keys->rows + (use == OFFSETS);
  if (use < ANSWER || given != Py_None)
    return accept(b, array, given, row, use) ? Py_NewRef(given) : nullptr;
  return new_array(&b->place, array->rows, row, &array->facts.address);
}

bool batch_prepare(batch *b, PyObject *const *arguments, int count) {
  array_use uses[MAX_ARGUMENTS];
  Py_ssize_t answers = 0;
  for (int i = 0; i < count; i++) {
    uses[i] = use_of(arguments[i]);
    answers += uses[i] >= ANSWER;
  }
  b->keys = b->arrays;
  b->answers = PyTuple_New(answers);
  if (!b->answers || !start_on_chosen_stream(b)) return false;
  for (int i = 0, answer = 0; i < count; i++) {
    PyObject *array = add_argument(b, arguments[i], uses[i]);
    if (!array) return false;
    if (uses[i] >= ANSWER)
      PyTuple_SetItem(b->answers, answer++, array);
    else
      Py_DECREF(array);
  }
  return use_stream(b);
}

bool batch_prepare_like(batch *b, PyObject *name, PyObject *like) {
  batch_array *array = &b->arrays[b->count++];
  array->name = name;
  b->keys = array;
  return start_on_chosen_stream(b) && inspect(b, array, like, false) && follow_stream(b, array) &&
         use_stream(b);
}

void batch_release(batch *b) {
  for (int i = 0; i < b->count; i++) release_array(&b->arrays[i].facts);
  Py_XDECREF(b->answers);
}
