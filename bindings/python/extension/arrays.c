#include "arrays.h"

bool read_row(PyObject *object, array_row *row) {
  row->object = object;
  if (!PyArg_ParseTuple(object, "OOnOO", &row->dtype, &row->shape, &row->size, &row->strides,
                        &row->scalar))
    return false;
  row->axes = PyTuple_Size(row->shape);
  return true;
}

/* (n, *row.shape) */
static PyObject *shape_of_rows(Py_ssize_t n, const array_row *row) {
  PyObject *length = PyLong_FromSsize_t(n);
  PyObject *shape = length ? PyTuple_New(1 + row->axes) : nullptr;
  if (!shape) {
    Py_XDECREF(length);
    return nullptr;
  }
  PyTuple_SetItem(shape, 0, length);
  for (Py_ssize_t i = 0; i < row->axes; i++)
    PyTuple_SetItem(shape, 1 + i, Py_NewRef(PyTuple_GetItem(row->shape, i)));
  return shape;
}

/* NumPy and CuPy take a bare number for one axis. */
static PyObject *short_shape_of_rows(Py_ssize_t n, const array_row *row) {
  return row->axes ? shape_of_rows(n, row) : PyLong_FromSsize_t(n);
}

static Py_ssize_t extent(PyObject *shape, Py_ssize_t axis) {
  return PyLong_AsSsize_t(PyTuple_GetItem(shape, axis));
}

static bool read_shape(array_facts *facts) {
  PyObject *shape = PyObject_GetAttr(facts->array, names.shape);
  if (!shape) return false;
  Py_ssize_t axes = PyTuple_Size(shape);
  facts->rows = axes > 0 ? extent(shape, 0) : -1;
  facts->has_wanted_rows = axes == 1 + facts->wanted->axes;
  for (Py_ssize_t axis = 1; axis < axes && facts->has_wanted_rows; axis++)
    facts->has_wanted_rows = extent(shape, axis) == extent(facts->wanted->shape, axis - 1);
  Py_DECREF(shape);
  return !PyErr_Occurred();
}

/* ---- NumPy ---- */

/* The C side of NumPy's array interface, which spares the build NumPy's headers. */
typedef struct {
  int two, dimensions;
  char kind;
  int item_size, flags;
  Py_intptr_t *shape, *strides;
  void *data;
} array_interface;

enum { FLAG_C_CONTIGUOUS = 0x1, FLAG_WRITEABLE = 0x400 };

static bool numpy_address(const array_library *, PyObject *array, void **address) {
  PyObject *capsule = PyObject_GetAttr(array, names.array_struct);
  const array_interface *interface = capsule ? PyCapsule_GetPointer(capsule, nullptr) : nullptr;
  if (interface) *address = interface->data;
  Py_XDECREF(capsule);
  return interface != nullptr;
}

static bool numpy_locate(array_facts *facts) {
  /* The interface has the flags too, but NumPy clears them there for an array of records. */
  int flags = 0;
  if (!take_int(take_attribute(PyObject_GetAttr(facts->array, names.flags), names.num), &flags))
    return false;
  facts->contiguous = flags & FLAG_C_CONTIGUOUS;
  facts->read_only = !(flags & FLAG_WRITEABLE);
  facts->gpu = HOST;
  return read_shape(facts) && numpy_address(facts->library, facts->array, &facts->address);
}

static PyObject *numpy_make(PyObject *maker, const array_library *, Py_ssize_t n,
                            const array_row *row) {
  PyObject *shape = short_shape_of_rows(n, row);
  if (!shape) return nullptr;
  PyObject *array = PyObject_CallFunctionObjArgs(maker, shape, row->dtype, nullptr);
  Py_DECREF(shape);
  return array;
}

/* ---- CuPy ---- */

static bool cupy_address(const array_library *, PyObject *array, void **address) {
  return take_address(take_attribute(PyObject_GetAttr(array, names.data), names.ptr), address);
}

static bool cupy_locate(array_facts *facts) {
  PyObject *array = facts->array;
  /* array.flags would build an object out of _c_contiguous each time. */
  return take_flag(PyObject_GetAttr(array, names._c_contiguous), &facts->contiguous) &&
         take_int(take_attribute(PyObject_GetAttr(array, names.data), names.device_id),
                  &facts->gpu) &&
         cupy_address(facts->library, array, &facts->address) && read_shape(facts);
}

/* The two steps of cupy.ndarray(shape, dtype), whose wrappers take as long again. */
static PyObject *cupy_make(PyObject *maker, const array_library *, Py_ssize_t n,
                           const array_row *row) {
  PyObject *shape = short_shape_of_rows(n, row);
  PyObject *array = shape ? PyObject_CallNoArgs(maker) : nullptr;
  if (array && !take_nothing(CALL_METHOD(array, names._init, shape, row->scalar))) Py_CLEAR(array);
  Py_XDECREF(shape);
  return array;
}

static bool cupy_stream_handle(PyObject *stream, void **handle) {
  return take_address(take_attribute(stream, names.ptr), handle);
}

/* ---- PyTorch ---- */

static PyObject *translate(PyObject *table, PyObject *dtype, const char *rejection) {
  PyObject *translated = PyDict_GetItem(table, dtype);
  return translated ? Py_NewRef(translated) : call_python(rejection, "(O)", dtype);
}

static bool is_usable(int device_type) {
  return device_type == DLPACK_CPU || device_type == DLPACK_CUDA || device_type == DLPACK_PINNED;
}

static bool read_tensor(const array_library *library, PyObject *array, dlpack_tensor *tensor) {
  if (library->exchange->read_tensor(array, tensor) == 0 && is_usable(tensor->device_type))
    return true;
  PyErr_Clear(); /* PyTorch's message is a stack trace */
  take_nothing(call_python("reject_tensor", "(O)", array));
  return false;
}

/* conj() only marks a tensor. Its imag, a view of every other number, inherits a mark. */
static bool may_be_lazy(const dlpack_tensor *tensor) {
  return tensor->type_code == DLPACK_COMPLEX ||
         (tensor->axes > 0 && tensor->strides[tensor->axes - 1] != 1);
}

static bool pytorch_address(const array_library *library, PyObject *array, void **address) {
  dlpack_tensor tensor;
  if (!read_tensor(library, array, &tensor)) return false;
  *address = tensor.data + tensor.byte_offset;
  return true;
}

/* An axis of one element may have any stride, and an empty tensor any at all. */
static bool is_contiguous(const dlpack_tensor *tensor) {
  bool packed = true;
  int64_t elements = 1;
  for (int axis = tensor->axes - 1; axis >= 0; axis--) {
    packed &= tensor->extents[axis] == 1 || tensor->strides[axis] == elements;
    elements *= tensor->extents[axis];
  }
  return packed || elements == 0;
}

/* The attribute would build a torch.Size. */
static void read_tensor_shape(array_facts *facts, const dlpack_tensor *tensor) {
  facts->rows = tensor->axes > 0 ? tensor->extents[0] : -1;
  facts->has_wanted_rows = tensor->axes == 1 + facts->wanted->axes;
  for (int axis = 1; axis < tensor->axes && facts->has_wanted_rows; axis++)
    facts->has_wanted_rows = tensor->extents[axis] == extent(facts->wanted->shape, axis - 1);
}

static bool pytorch_locate(array_facts *facts) {
  PyObject *theirs = facts->dtype;
  facts->dtype = translate(facts->library->to_numpy, theirs, "reject_pytorch_dtype");
  Py_DECREF(theirs);
  if (!facts->dtype) return false;
  dlpack_tensor tensor;
  if (!read_tensor(facts->library, facts->array, &tensor)) return false;
  facts->gpu = tensor.device_type == DLPACK_CUDA ? tensor.device : HOST;
  facts->address = tensor.data + tensor.byte_offset;
  facts->contiguous = is_contiguous(&tensor);
  read_tensor_shape(facts, &tensor);
  return !may_be_lazy(&tensor) || take_nothing(call_python("check_resolved", "(O)", facts->array));
}

static PyObject *pytorch_make(PyObject *maker, const array_library *library, Py_ssize_t n,
                              const array_row *row) {
  PyObject *dtype = translate(library->from_numpy, row->dtype, "reject_for_pytorch");
  PyObject *shape = dtype ? shape_of_rows(n, row) : nullptr;
  PyObject *array =
      shape ? PyObject_CallFunctionObjArgs(maker, shape, row->strides, dtype, nullptr) : nullptr;
  Py_XDECREF(shape);
  Py_XDECREF(dtype);
  return array;
}

/* ---- Any of them ---- */

typedef struct {
  bool (*locate)(array_facts *facts);
  bool (*address)(const array_library *library, PyObject *array, void **address);
  /* maker is the library's new_on_host or new_on_gpu. */
  PyObject *(*make)(PyObject *maker, const array_library *library, Py_ssize_t n,
                    const array_row *row);
  /* Takes what the library's current_stream gives. */
  bool (*stream_handle)(PyObject *stream, void **handle);
} library_ops;

static const library_ops ops_by_number[] = {
    [NUMPY] = {.locate = numpy_locate, .address = numpy_address, .make = numpy_make},
    [CUPY] = {.locate = cupy_locate,
              .address = cupy_address,
              .make = cupy_make,
              .stream_handle = cupy_stream_handle},
    [PYTORCH] = {.locate = pytorch_locate,
                 .address = pytorch_address,
                 .make = pytorch_make,
                 .stream_handle = take_address},
};

static const library_ops *ops_of(const array_library *library) {
  return &ops_by_number[library->number];
}

/* The library's object keeps the capsule alive. */
static bool read_exchange(array_library *library) {
  PyObject *capsule = PyObject_GetAttrString(library->object, "exchange");
  if (!capsule || capsule == Py_None) return take_nothing(capsule);
  library->exchange = PyCapsule_GetPointer(capsule, "dlpack_exchange_api");
  Py_DECREF(capsule);
  if (!library->exchange) return false;
  if (library->exchange->major_version == 1) return true;
  PyErr_SetString(PyExc_TypeError, "this PyTorch has a later DLPack than Roost knows");
  return false;
}

static bool read_library(array_library *library) {
#define READ_ATTRIBUTE(name) (library->name = PyObject_GetAttrString(library->object, #name))
  return take_int(PyObject_GetAttrString(library->object, "number"), &library->number) &&
         READ_ATTRIBUTE(new_on_host) && READ_ATTRIBUTE(new_on_gpu) && READ_ATTRIBUTE(current_gpu) &&
         READ_ATTRIBUTE(current_stream) && READ_ATTRIBUTE(to_numpy) && READ_ATTRIBUTE(from_numpy) &&
         read_exchange(library);
}

const array_library *library_for(PyObject *object) {
  static array_library known[LIBRARIES];
  for (int i = 0; i < LIBRARIES; i++)
    if (known[i].object == object) return &known[i];
  array_library library = {.object = Py_NewRef(object)};
  if (!read_library(&library)) return nullptr;
  known[library.number] = library;
  return &known[library.number];
}

bool describe_array(array_facts *facts) {
  facts->dtype = PyObject_GetAttr(facts->array, names.dtype);
  return facts->dtype && ops_of(facts->library)->locate(facts);
}

void release_array(array_facts *facts) {
  Py_XDECREF(facts->array);
  Py_XDECREF(facts->dtype);
}

static PyObject *make_on(array_place *place, Py_ssize_t n, const array_row *row) {
  const array_library *library = place->library;
  int gpu = place->gpu;
  int current = gpu;
  if (gpu != HOST && !place->is_current &&
      !take_int(PyObject_CallNoArgs(library->current_gpu), &current))
    return nullptr;
  place->is_current = gpu == current;
  if (!place->is_current)
    return call_python("empty_on_other_gpu", "(OinO)", library->object, gpu, n, row->object);
  PyObject *maker = gpu == HOST ? library->new_on_host : library->new_on_gpu;
  return ops_of(library)->make(maker, library, n, row);
}

PyObject *new_array(array_place *place, Py_ssize_t n, const array_row *row, void **address) {
  PyObject *array = make_on(place, n, row);
  if (array && !ops_of(place->library)->address(place->library, array, address)) Py_CLEAR(array);
  return array;
}

bool current_stream(const array_library *library, int gpu, void **stream) {
  PyObject *number = PyLong_FromLong(gpu);
  PyObject *current =
      number ? PyObject_CallFunctionObjArgs(library->current_stream, number, nullptr) : nullptr;
  Py_XDECREF(number);
  return ops_of(library)->stream_handle(current, stream);
}
