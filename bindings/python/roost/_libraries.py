"""The array libraries: where an array lies, how to make one, and the current stream.

CuPy and PyTorch are never imported for their own arrays; whoever passes one has done that.
"""

import importlib
import sys
from typing import Any, Protocol

import numpy as np

from ._errors import ArgumentError
from ._rows import Row

HOST = -1  # in place of a GPU's number

# The dtype, the shape, whether it is C-contiguous, the address and the GPU.
Description = tuple[Any, tuple[int, ...], bool, int, int]


class Library(Protocol):
    # How a user mends an array: format strings for its name and the dtype wanted.
    cast: str
    make_contiguous: str

    def describe(self, array: Any) -> Description: ...
    def empty(self, like: Any, n: int, row: Row) -> tuple[Any, int]:
        """A new array of n rows where like is, and its address."""


class GpuLibrary(Library, Protocol):
    def stream(self, gpu: int) -> int: ...
    def synchronize(self, gpu: int) -> None: ...


class NumPy:
    cast = "{name}.astype('{dtype}')"
    make_contiguous = "numpy.ascontiguousarray({name})"

    def describe(self, array: Any) -> Description:
        return array.dtype, array.shape, array.flags.c_contiguous, array.ctypes.data, HOST

    def empty(self, like: Any, n: int, row: Row) -> tuple[Any, int]:
        array = np.empty((n, *row.shape), row.dtype)
        return array, array.ctypes.data


class CuPy:
    cast = NumPy.cast
    make_contiguous = "cupy.ascontiguousarray({name})"

    def __init__(self, cupy: Any) -> None:
        self._ndarray = cupy.ndarray
        self._current_device = cupy.cuda.runtime.getDevice
        self._current_stream = cupy.cuda.get_current_stream

    def describe(self, array: Any) -> Description:
        data = array.data
        # array.flags would build an object out of this attribute each time.
        return array.dtype, array.shape, array._c_contiguous, data.ptr, data.device_id

    def empty(self, like: Any, n: int, row: Row) -> tuple[Any, int]:
        shape = (n, *row.shape) if row.shape else (n,)
        if like.data.device_id == self._current_device():
            array = self._ndarray(shape, row.dtype)
        else:
            with like.device:
                array = self._ndarray(shape, row.dtype)
        return array, array.data.ptr

    def stream(self, gpu: int) -> int:
        handle: int = self._current_stream(gpu).ptr
        return handle

    def synchronize(self, gpu: int) -> None:
        self._current_stream(gpu).synchronize()


class PyTorch:
    cast = "{name}.to(torch.{dtype})"
    make_contiguous = "{name}.contiguous()"

    def __init__(self, torch: Any) -> None:
        self._torch = torch
        shared = [
            name for name in np.sctypeDict if isinstance(getattr(torch, name, 0), torch.dtype)
        ]
        # Sized names only: "int" and "float" mean different things in the two libraries.
        self._from_numpy = {
            np.dtype(name): getattr(torch, name) for name in shared if np.dtype(name).name == name
        }
        self._to_numpy = {theirs: ours for ours, theirs in self._from_numpy.items()}

    def describe(self, array: Any) -> Description:
        if array.is_cuda:
            gpu = array.get_device()
        elif array.is_cpu:
            gpu = HOST
        else:
            raise ArgumentError(f"a tensor is on {array.device}; move it to the CPU or to CUDA")
        dtype = self._to_numpy.get(array.dtype)
        if dtype is None:
            raise ArgumentError(f"a tensor has dtype {array.dtype}; view it as an integer dtype")
        return dtype, array.shape, array.is_contiguous(), array.data_ptr(), gpu

    def empty(self, like: Any, n: int, row: Row) -> tuple[Any, int]:
        theirs = self._from_numpy.get(row.dtype)
        if theirs is None:
            raise ArgumentError(f"PyTorch has no dtype {row.dtype}; pass NumPy arrays")
        if row.shape:
            array = like.new_empty(n, *row.shape, dtype=theirs)
        else:  # a tuple, even an unpacked one, takes longer
            array = like.new_empty(n, dtype=theirs)
        return array, array.data_ptr()

    def stream(self, gpu: int) -> int:
        # What PyTorch's own compiled kernels call. The public way builds a Stream object each time.
        handle: int = self._torch._C._cuda_getCurrentRawStream(gpu)
        return handle

    def synchronize(self, gpu: int) -> None:
        self._torch.cuda.current_stream(gpu).synchronize()


NUMPY = NumPy()

by_type: dict[type, Library] = {np.ndarray: NUMPY}
"""The libraries of the array types seen so far."""

_GPU_LIBRARIES = (("cupy", "ndarray", CuPy), ("torch", "Tensor", PyTorch))
_DLPACK_CPU, _DLPACK_CUDA, _DLPACK_PINNED, _DLPACK_MANAGED = 1, 2, 3, 13


def _library_of(array: Any) -> Library | None:
    if isinstance(array, np.ndarray):
        return NUMPY
    for module_name, type_name, make_library in _GPU_LIBRARIES:
        module = sys.modules.get(module_name)
        if module and isinstance(array, getattr(module, type_name)):
            return make_library(module)
    return None


def needs_gpu(name: str) -> ArgumentError:
    return ArgumentError(
        f"{name} is in GPU memory, but the context has the host back end; copy it to the host"
    )


def _view_of_foreign(name: str, array: Any, has_gpu: bool, written: bool) -> Any:
    """NumPy and CuPy know the exchange protocols, and keep their rules on streams."""
    if hasattr(array, "__dlpack_device__"):
        device_type = array.__dlpack_device__()[0]
        if device_type in (_DLPACK_CPU, _DLPACK_PINNED):
            return np.from_dlpack(array)
        if device_type not in (_DLPACK_CUDA, _DLPACK_MANAGED):
            raise ArgumentError(f"{name} is on a device other than the CPU or a CUDA GPU")
        importer = "from_dlpack"
    elif hasattr(array, "__cuda_array_interface__"):
        if written and array.__cuda_array_interface__["data"][1]:
            raise read_only(name)
        importer = "asarray"
    else:
        raise ArgumentError(
            f"{name} is of type {type(array).__name__}, not an array; "
            f"pass numpy.asarray({name}, dtype)"
        )
    if not has_gpu:
        raise needs_gpu(name)
    return getattr(importlib.import_module("cupy"), importer)(array)


def read_only(name: str) -> ArgumentError:
    return ArgumentError(f"{name} is read-only, and the call writes to it; pass a copy")


def adopt(name: str, array: Any, has_gpu: bool, written: bool = False) -> tuple[Library, Any]:
    """Finds an array's library. One of any other library is replaced by a view of its memory."""
    if isinstance(array, np.ma.MaskedArray):
        raise ArgumentError(f"{name} has a mask, which would be ignored; pass {name}.filled(...)")
    library = by_type.get(type(array)) or _library_of(array)
    if library is None:
        return adopt(name, _view_of_foreign(name, array, has_gpu, written), has_gpu)
    by_type[type(array)] = library
    return library, array
