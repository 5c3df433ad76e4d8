"""The array libraries: which one an array belongs to, and what extension/arrays.c needs of each.

CuPy and PyTorch are never imported for their own arrays; whoever passes one has done that.
"""

import functools
import importlib
import sys
from collections.abc import Callable
from types import MethodType
from typing import Any

import numpy as np

from . import _batch
from ._errors import ArgumentError


class Library:
    number: int

    # How a user mends an array: format strings for its name and the dtype wanted.
    cast = "{name}.astype('{dtype}')"
    make_contiguous: str

    # The extension reads these once. A library sets those that its part of arrays.c uses.
    new_on_host: Any = None
    new_on_gpu: Any = None
    current_gpu: Any = None
    current_stream: Any = None
    to_numpy: dict[Any, Any] | None = None
    from_numpy: dict[Any, Any] | None = None
    exchange: Any = None


class GpuLibrary(Library):
    device: Any
    """Takes a GPU's number, and gives a with block in which that is the current one."""


class NumPy(Library):
    number = _batch.NUMPY
    make_contiguous = "numpy.ascontiguousarray({name})"
    new_on_host = staticmethod(np.empty)


class CuPy(GpuLibrary):
    number = _batch.CUPY
    make_contiguous = "cupy.ascontiguousarray({name})"

    def __init__(self, cupy: Any) -> None:
        self.device = cupy.cuda.Device
        self.current_gpu = cupy.cuda.runtime.getDevice
        self.current_stream = cupy.cuda.get_current_stream
        # An array without shape or memory, which its _init then gives it.
        self.new_on_gpu = MethodType(cupy.ndarray.__base__.__new__, cupy.ndarray)

    def synchronize(self, gpu: int) -> None:
        self.current_stream(gpu).synchronize()


class PyTorch(GpuLibrary):
    number = _batch.PYTORCH
    cast = "{name}.to(torch.{dtype})"
    make_contiguous = "{name}.contiguous()"

    def __init__(self, torch: Any) -> None:
        if torch.__version__ < "2.11":  # PyTorch's own type, which compares as a version
            raise ArgumentError(f"PyTorch is version {torch.__version__}, but 2.11 is needed")
        self.exchange = torch.Tensor.__dlpack_c_exchange_api__
        self._cuda = torch.cuda
        self.device = torch.cuda.device
        # What PyTorch's own compiled kernels call. The public ways pass through its dispatcher
        # or build a Stream object, and take twice as long or more.
        self.new_on_host = torch._C._dynamo.guards._empty_strided_cpu
        if torch.backends.cuda.is_built():
            self.new_on_gpu = torch._C._dynamo.guards._empty_strided_cuda
            self.current_gpu = torch._C._cuda_getDevice
            self.current_stream = torch._C._cuda_getCurrentRawStream
        # Sized names only: "int" and "float" mean different things in the two libraries.
        self.from_numpy = {
            np.dtype(name): getattr(torch, name)
            for name in np.sctypeDict
            if isinstance(getattr(torch, name, 0), torch.dtype) and np.dtype(name).name == name
        }
        self.to_numpy = {theirs: ours for ours, theirs in self.from_numpy.items()}

    def synchronize(self, gpu: int) -> None:
        self._cuda.current_stream(gpu).synchronize()


NUMPY = NumPy()

_GPU_LIBRARIES = (("cupy", "ndarray", CuPy), ("torch", "Tensor", PyTorch))
_DLPACK_CPU, _DLPACK_CUDA, _DLPACK_PINNED, _DLPACK_MANAGED = 1, 2, 3, 13


@functools.cache
def _only(kind: Callable[[Any], Library], module: Any) -> Library:
    """The extension keeps one object of each kind, which subclasses of an array must share."""
    return kind(module)


def _library_of(array: Any) -> Library | None:
    if isinstance(array, np.ndarray):
        return NUMPY
    for module_name, type_name, kind in _GPU_LIBRARIES:
        module = sys.modules.get(module_name)
        if module and isinstance(array, getattr(module, type_name)):
            return _only(kind, module)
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
    library = _batch.library_by_type.get(type(array)) or _library_of(array)
    if library is None:
        return adopt(name, _view_of_foreign(name, array, has_gpu, written), has_gpu)
    _batch.library_by_type[type(array)] = library
    return library, array
