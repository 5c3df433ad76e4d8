#include "batch.h"

#include <roost.h>

PyObject *library_by_type;

/* ---- Streams ---- */

static bool start_on_chosen_stream(batch *b) {
  PyObject *chosen = PyObject_GetAttr(b->signature->context, names._chosen_stream);
  b->has_stream = chosen != Py_None;
  return take_address(chosen, &b->stream);
}

/* Orders the call after the current stream of a GPU array's library. */
static bool follow_stream(batch *b, const batch_array *array) {
  const array_library *library = array->facts.library;
  int gpu = array->facts.gpu;
  if (gpu == HOST) return true;
  if (gpu != b->signature->gpu)
    return take_nothing(
        call_python("reject_gpu", "(OOi)", b->signature->context, array->parameter->name, gpu));
  if (library == b->followed) return true;
  b->followed = library;
  void *current = nullptr;
  if (!current_stream(library, gpu, &current)) return false;
  if (!b->has_stream) b->stream = current;
  b->has_stream = true;
  return current == b->stream ||
         take_nothing(PyObject_CallMethod(library->object, "synchronize", "i", gpu));
}

/* ---- The caller's arrays ---- */

/* A view stands in for an array of another library, and keeps its memory alive for the call. */
static bool inspect(const batch *b, batch_array *array, PyObject *given) {
  array_facts *facts = &array->facts;
  PyObject *library = PyDict_GetItem(library_by_type, (PyObject *)Py_TYPE(given));
  PyObject *adopted = nullptr;
  if (!library) {
    adopted = call_python("adopt_for", "(OOOi)", b->signature->context, array->parameter->name,
                          given, array->parameter->use >= WRITTEN);
    if (!adopted) return false;
    library = PyTuple_GetItem(adopted, 0);
    given = PyTuple_GetItem(adopted, 1);
  }
  facts->library = library_for(library);
  facts->wanted = &array->parameter->row;
  facts->array = Py_NewRef(given);
  Py_XDECREF(adopted);
  return facts->library && describe_array(facts);
}

static bool check_dtype(const batch_array *array) {
  const array_facts *facts = &array->facts;
  const parameter *wanted = array->parameter;
  int same = PyObject_RichCompareBool(facts->dtype, wanted->row.dtype, Py_EQ);
  if (same != 0) return same > 0;
  return take_nothing(call_python("reject_dtype", "(OOOO)", wanted->name, facts->library->object,
                                  facts->dtype, wanted->row.object));
}

static bool check_layout(const batch_array *array) {
  const array_facts *facts = &array->facts;
  const parameter *wanted = array->parameter;
  if (!facts->contiguous)
    return take_nothing(
        call_python("reject_strides", "(OO)", wanted->name, facts->library->object));
  if (facts->has_wanted_rows && facts->rows == array->rows) return true;
  return take_nothing(call_python("reject_shape", "(OOOni)", wanted->name, facts->array,
                                  wanted->row.object, array->rows, wanted->use == KEYS));
}

static bool check_writable(const batch *b, const batch_array *array) {
  PyObject *name = array->parameter->name;
  if (array->facts.read_only) return take_nothing(call_python("reject_read_only", "(O)", name));
  uintptr_t start = (uintptr_t)array->facts.address;
  for (const batch_array *other = b->arrays; other < array; other++) {
    uintptr_t other_start = (uintptr_t)other->facts.address;
    if (start < other_start + other->bytes && other_start < start + array->bytes)
      return take_nothing(call_python("reject_overlap", "(OO)", name, other->parameter->name));
  }
  return true;
}

static bool accept(batch *b, batch_array *array, PyObject *given) {
  array_use use = array->parameter->use;
  if (!inspect(b, array, given)) return false;
  if (use == KEYS) {
    b->place = (array_place){array->facts.library, array->facts.gpu, false};
    b->keys = array->rows = Py_MAX(array->facts.rows, 0);
  }
  if (!check_dtype(array) || !check_layout(array) || !follow_stream(b, array)) return false;
  array->bytes = array->rows * array->parameter->row.size;
  return use < WRITTEN || check_writable(b, array);
}

/* ---- A call's arguments ---- */

/* Gives the argument's array, or None. */
static PyObject *add_argument(batch *b, batch_array *array, PyObject *given) {
  const array_row *row = &array->parameter->row;
  array_use use = array->parameter->use;
  if (!row->object) return given == Py_None ? Py_NewRef(given) : call_python("reject_values", "()");
  if (use == OUTCOME && (given == Py_None || given == Py_False)) return Py_NewRef(Py_None);

  array->rows = use == ROOM ? b->scalar : b->keys + (use == OFFSETS);
  if (use >= ANSWER && given == (use == OUTCOME ? Py_True : Py_None))
    return new_array(&b->place, array->rows, row, &array->facts.address);
  return accept(b, array, given) ? Py_NewRef(given) : nullptr;
}

bool batch_prepare(batch *b, PyObject *const *arrays) {
  const signature *s = b->signature;
  b->answers = PyTuple_New(s->answers);
  if (!b->answers || !start_on_chosen_stream(b)) return false;
  for (int i = 0, answer = 0; i < s->count; i++) {
    b->arrays[i].parameter = &s->parameters[i];
    PyObject *array = add_argument(b, &b->arrays[i], arrays[i]);
    if (!array) return false;
    if (s->parameters[i].use >= ANSWER)
      PyTuple_SetItem(b->answers, answer++, array);
    else
      Py_DECREF(array);
  }
  roost_context_set_stream(s->context_handle, b->stream);
  return true;
}

bool batch_prepare_like(batch *b, PyObject *like) {
  batch_array *array = b->arrays;
  array->parameter = b->signature->parameters;
  if (!start_on_chosen_stream(b) || !inspect(b, array, like) || !follow_stream(b, array))
    return false;
  roost_context_set_stream(b->signature->context_handle, b->stream);
  return true;
}

void batch_release(batch *b) {
  for (int i = 0; i < b->signature->count; i++) release_array(&b->arrays[i].facts);
  Py_XDECREF(b->answers);
}
