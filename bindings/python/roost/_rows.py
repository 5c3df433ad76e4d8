"""What one row of an array is: a key, a value or an answer."""

import math
from typing import Any, NamedTuple

import numpy as np

from . import _c
from ._errors import ArgumentError


class Row(NamedTuple):
    """extension/arrays.c knows the fields by their order."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    size: int
    strides: tuple[int, ...]
    """Of an array of such rows, in elements."""
    scalar: Any
    """The dtype as CuPy reads it fastest."""

    @property
    def whole_dtype(self) -> np.dtype[Any]:
        return np.dtype((self.dtype, self.shape))

    @property
    def value_type(self) -> int:
        name = self.dtype.name
        return _c.VALUE_TYPES.index(name) if name in _c.VALUE_TYPES else 0

    def holding(self, name: str, given: Any) -> np.ndarray[Any, Any]:
        """Makes one row out of a number or a sequence. Only a float may be rounded."""
        row = np.empty(self.shape, self.dtype)
        row[...] = given
        if self.dtype.kind in "iub" and not np.all(row == given):
            raise ArgumentError(f"{name} is {given!r}, which {self.dtype} cannot hold")
        return row


def _row(dtype: np.dtype[Any], shape: tuple[int, ...] = ()) -> Row:
    strides = tuple(math.prod(shape[axis:]) for axis in range(len(shape) + 1))
    scalar = dtype.type if dtype.kind in "biufc" else dtype
    return Row(dtype, shape, dtype.itemsize * strides[0], strides, scalar)


INT32, INT64, BYTE, FLAG = (_row(np.dtype(name)) for name in ("int32", "int64", "uint8", "bool"))


def _without_torch(given: Any) -> Any:
    if isinstance(given, tuple):
        return tuple(map(_without_torch, given))
    return str(given).removeprefix("torch.") if type(given).__module__ == "torch" else given


def _has_padding(dtype: np.dtype[Any]) -> bool:
    if dtype.names is None:
        return False
    fields = [dtype[name] for name in dtype.names]
    packed = sum(field.itemsize for field in fields) == dtype.itemsize
    return not packed or any(_has_padding(field.base) for field in fields)


def value_row(name: str, given: Any) -> Row:
    """Reads a dtype, or a pair of a dtype and a width."""
    whole = np.dtype(_without_torch(given))
    if whole.hasobject:
        raise ArgumentError(f"{name} holds Python objects; use a dtype of plain data")
    if not whole.base.isnative:
        raise ArgumentError(f"{name} is {whole}; use this machine's byte order")
    if whole.itemsize == 0:
        raise ArgumentError(f"{name} is {whole}, which has no bytes")
    return _row(whole.base, whole.shape)


def key_row(name: str, given: Any) -> Row:
    if given is None:  # NumPy would read it as float64
        raise ArgumentError(f"{name} is None; give a dtype such as numpy.int64")
    row = value_row(name, given)
    if _has_padding(row.dtype):
        raise ArgumentError(f"{name} has padding, which would make equal keys differ; pack it")
    return row


def entry_rows(key_dtype: Any, value_dtype: Any) -> tuple[Row, Row | None]:
    values = None if value_dtype is None else value_row("value_dtype", value_dtype)
    return key_row("key_dtype", key_dtype), values
