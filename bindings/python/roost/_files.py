"""Reading saved tables."""

from ctypes import byref, c_void_p
from typing import Any, NamedTuple

from . import _c
from ._call import Call
from ._context import Context
from ._errors import ArgumentError, check
from ._rows import Row, entry_rows
from ._scalars import FilePath, string
from ._table import Table, limits


class FileInfo(NamedTuple):
    format_version: int
    key_size: int
    value_size: int
    value_type: str
    multi: bool
    ordered: bool
    max_values: int
    next_id: int
    entries: int
    label: str


def inspect(path: FilePath) -> FileInfo:
    """Local, and needs no MPI. What a saved table holds."""
    info = _c.FileInfo()
    check(_c.inspect(string("path", path), byref(info)))
    return FileInfo._make(getattr(info, name) for name in FileInfo._fields)._replace(
        value_type=_c.VALUE_TYPES[info.value_type],
        multi=bool(info.multi),
        ordered=bool(info.ordered),
        label=_c.text(info.label),
    )


def _check_fit(saved: _c.TableOptions, key: Row, value: Row | None) -> None:
    if saved.key_size != key.size:
        raise ArgumentError(
            f"key_dtype has {key.size} bytes, but the file's keys have {saved.key_size}"
        )
    size, value_type = (value.size, value.value_type) if value else (0, 0)
    # Plain bytes may be read as anything of their size.
    if saved.value_size != size or (size and saved.value_type not in (0, value_type)):
        raise ArgumentError(
            f"value_dtype is {value.whole_dtype if value else None}, but the file's values are "
            f"{saved.value_size} bytes of type {_c.VALUE_TYPES[saved.value_type]}"
        )


def load(
    context: Context,
    path: FilePath,
    key_dtype: Any,
    value_dtype: Any = None,
    *,
    capacity: int = 0,
    max_load: float = 0,
    memory_limit: int = 0,
) -> Table:
    """Creates a table from a file saved on any number of ranks. The dtypes must fit the file's."""
    with Call(context):
        key, value = entry_rows(key_dtype, value_dtype)
        encoded = string("path", path)
        options = limits(capacity, max_load, memory_limit)
    handle = c_void_p()
    check(_c.load(context._handle, encoded, byref(options), byref(handle)))
    table = Table.__new__(Table)
    table._adopt(context, handle, key, value)
    try:
        with Call(context):
            _check_fit(table._read(_c.table_get_options, _c.TableOptions()), key, value)
        table.size()  # the call that a rank with other dtypes refuses
    except ArgumentError:
        table.close()
        raise
    return table
