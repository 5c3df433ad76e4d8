"""A table and its calls."""

from collections.abc import Iterator
from ctypes import byref, c_int64, c_void_p, string_at
from typing import Any, Literal, NamedTuple

import numpy as np

from . import _batch, _c
from ._bound import BoundCalls
from ._call import Call, LocalCall, reject_closed_table
from ._context import Context
from ._errors import ArgumentError, check
from ._rows import Row, entry_rows
from ._scalars import FilePath, choice, integer, real, string

ABSENT, PRESENT, SKIPPED = range(3)

Array = Any
"""Of NumPy, CuPy or PyTorch, or anything with DLPack or __cuda_array_interface__."""


class Options(NamedTuple):
    multi: bool
    ordered: bool
    missing_value: Any
    capacity: int
    max_load: float
    memory_limit: int
    max_values: int


class Stats(NamedTuple):
    entries: int
    slots: int
    table_bytes: int
    scratch_bytes: int
    bytes_sent: int
    growths: int


def limits(capacity: int, max_load: float, memory_limit: int) -> _c.TableOptions:
    return _c.TableOptions(
        capacity=integer("capacity", capacity),
        max_load=real("max_load", max_load),
        memory_limit=integer("memory_limit", memory_limit),
    )


class Table:
    """Keys and values of fixed dtypes. A pair such as (numpy.int32, 3) makes rows of a 2-D array.

    Answers are arrays of the keys' library, on the keys' device, unless out= gives the place.
    outcome=True, or a uint8 array to fill, asks for ABSENT, PRESENT or SKIPPED for each key.
    """

    def __init__(
        self,
        context: Context,
        key_dtype: Any,
        value_dtype: Any = None,
        *,
        multi: bool = False,
        ordered: bool = False,
        missing_value: Any = None,
        capacity: int = 0,
        max_load: float = 0,
        memory_limit: int = 0,
        max_values: int = 0,
    ) -> None:
        with Call(context):
            key, value = entry_rows(key_dtype, value_dtype)
            options = limits(capacity, max_load, memory_limit)
            options.key_size = key.size
            options.multi, options.ordered = bool(multi), bool(ordered)
            options.max_values = integer("max_values", max_values)
            if value:
                options.value_size, options.value_type = value.size, value.value_type
            if missing_value is not None:
                if not value:
                    raise ArgumentError("a set has no missing_value; give a value_dtype")
                missing = value.holding("missing_value", missing_value)
                options.missing_value = missing.ctypes.data
        handle = c_void_p()
        check(_c.table_create(context._handle, byref(options), byref(handle)))
        self._adopt(context, handle, key, value)

    def _adopt(self, context: Context, handle: c_void_p, key: Row, value: Row | None) -> None:
        self.context = context
        self._handle = handle
        self._key = key
        self._value = value
        self._bound = BoundCalls(context, handle, key, value)
        context._tables.append(self)

    @property
    def key_dtype(self) -> np.dtype[Any]:
        return self._key.whole_dtype

    @property
    def value_dtype(self) -> np.dtype[Any] | None:
        return self._value.whole_dtype if self._value else None

    def _call(self, kind: type[LocalCall] = Call) -> LocalCall:
        if not self._handle:
            reject_closed_table()
        return kind(self.context)

    # ---- Batches ----

    def insert(self, keys: Array, values: Array = None, *, outcome: Any = False) -> Array:
        """Stores the keys that are absent; a multi table appends. Returns the outcome or None."""
        return self._bound.insert(keys, values, outcome)[0]

    def assign(self, keys: Array, values: Array = None, *, outcome: Any = False) -> Array:
        """Stores the keys, and replaces stored values. Returns the outcome or None."""
        return self._bound.assign(keys, values, outcome)[0]

    def find_or_insert(self, keys: Array, values: Array = None, *, outcome: Any = False) -> Any:
        """Inserts, and overwrites values with those stored. Returns values or (values, outcome)."""
        (outcome,) = self._bound.find_or_insert(keys, values, outcome)
        return values if outcome is None else (values, outcome)

    def accumulate(
        self,
        op: Literal["sum", "min", "max", "or", "and"],
        keys: Array,
        values: Array = None,
        *,
        outcome: Any = False,
    ) -> Array:
        """Folds values into those stored; "sum" without any counts. Returns the outcome or None."""
        try:
            fold = choice("op", op, _c.OPS)
        except Exception as problem:
            self._call().fail(problem)
        counts = values is None and op == "sum"
        call = self._bound.accumulate_ones if counts else self._bound.accumulate
        return call(keys, values, outcome, fold)[0]

    def find(self, keys: Array, *, out: Array = None, found: Array = None) -> tuple[Array, Array]:
        """Returns the values (None from a set), and a bool for each key."""
        answers: tuple[Array, Array] = self._bound.find(keys, out, found)
        return answers

    def contains(self, keys: Array, *, out: Array = None) -> Array:
        """A find without values: returns a bool for each key."""
        return self._bound.contains(keys, None, out)[0]

    def erase(self, keys: Array, *, outcome: Any = False) -> Array:
        """Returns the outcome or None."""
        return self._bound.erase(keys, outcome)[0]

    def number(self, keys: Array, *, out: Array = None, outcome: Any = False) -> Any:
        """Gives each new key the next id, in a table of int64. Returns ids or (ids, outcome)."""
        out, outcome = self._bound.number(keys, out, outcome)
        return out if outcome is None else (out, outcome)

    def count(self, keys: Array, *, out: Array = None) -> Array:
        """Returns the number of each key's values, as int64."""
        return self._bound.count(keys, out)[0]

    def owner(self, keys: Array, *, out: Array = None) -> Array:
        """Local. Returns the rank that owns each key, as int32."""
        return self._bound.owner(keys, out)[0]

    def find_all(self, keys: Array) -> tuple[Array, Array]:
        """Returns offsets and values: key i has values[offsets[i] : offsets[i + 1]]."""
        (offsets,) = self._bound.find_offsets(keys, None)
        with self._call():
            total = int(offsets[-1])
        offsets, values = self._bound.find_all(keys, offsets, None, total)
        return offsets, values

    # ---- Whole tables ----

    def _act(self, action: Any, *arguments: Any) -> None:
        with self._call():
            handle = self._handle
        check(action(handle, *arguments))

    def reserve(self, capacity: int) -> None:
        """Makes room for this many distinct keys over all ranks."""
        with self._call():
            capacity = integer("capacity", capacity)
        check(_c.reserve(self._handle, capacity))

    def shrink(self) -> None:
        """Gives back the memory that the entries do not need."""
        self._act(_c.shrink)

    def clear(self) -> None:
        """Erases every key, and keeps the room."""
        self._act(_c.clear)

    def size(self) -> int:
        """Counts the entries of all ranks."""
        entries = c_int64()
        self._act(_c.size, byref(entries))
        return entries.value

    def _export(self, cursor: Any, room: int, like: Array) -> tuple[Array, Array]:
        n = c_int64()
        with self._call(LocalCall):
            room = min(integer("room", room), max(self.stats().entries, 1))
            place = _batch.follow(self.context, "like", np.empty(0) if like is None else like)
            keys, keys_at = _batch.empty(*place, room, self._key)
            values, values_at = (
                _batch.empty(*place, room, self._value) if self._value else (None, 0)
            )
        check(_c.export(self._handle, cursor, room, keys_at, values_at, byref(n)))
        return keys[: n.value], None if values is None else values[: n.value]

    def export(self, *, like: Array = None) -> tuple[Array, Array]:
        """Local. Returns this rank's keys and values, as arrays of like's kind or of NumPy."""
        return self._export(None, self.stats().entries, like)

    def export_batches(self, room: int, *, like: Array = None) -> Iterator[tuple[Array, Array]]:
        """Local. The same, at most room entries at a time. The table must not change meanwhile."""
        cursor = c_int64()
        while len((batch := self._export(byref(cursor), room, like))[0]):
            yield batch

    def _read(self, read: Any, struct: Any) -> Any:
        with self._call(LocalCall):
            check(read(self._handle, byref(struct)))
        return struct

    def stats(self) -> Stats:
        """Local. This rank's figures."""
        stats = self._read(_c.table_stats, _c.Stats())
        return Stats._make(getattr(stats, name) for name in Stats._fields)

    def get_options(self) -> Options:
        """Local. The options, with the defaults filled in."""
        options = self._read(_c.table_get_options, _c.TableOptions())
        missing = None
        if self._value:
            stored = string_at(options.missing_value, self._value.size)
            missing = np.frombuffer(stored, self._value.whole_dtype)[0]
        return Options._make(getattr(options, name) for name in Options._fields)._replace(
            multi=bool(options.multi), ordered=bool(options.ordered), missing_value=missing
        )

    def label(self) -> str:
        """Local. The text that says what the table holds; empty unless set."""
        with self._call(LocalCall):
            return _c.text(_c.table_label(self._handle))

    def _act_on_text(self, action: Any, name: str, text: FilePath) -> None:
        with self._call():
            encoded = string(name, text)
        check(action(self._handle, encoded))

    def set_label(self, label: str) -> None:
        """The label is saved and loaded with the table."""
        self._act_on_text(_c.table_set_label, "label", label)

    def save(self, path: FilePath) -> None:
        """Writes one file, on a file system that all ranks share."""
        self._act_on_text(_c.save, "path", path)

    def view_open(self, room: int) -> int:
        """Local. Returns the roost_view, one pointer, for kernels built with this release."""
        view = c_void_p()
        with self._call(LocalCall):
            room = integer("room", room)
        check(_c.view_open_release(self._handle, room, byref(view), _c.version_number()))
        return view.value or 0

    def view_close(self) -> None:
        """Inserts what kernels have queued. They must have ended, or be on the set_stream one."""
        self._act(_c.view_close)

    def close(self) -> None:
        """Frees the table. It may be repeated."""
        if self._handle:
            self.context._destroy(_c.table_destroy, self._handle)
            self.context._tables.remove(self)

    def __enter__(self) -> "Table":
        return self

    def __exit__(self, kind: object, problem: BaseException | None, traceback: object) -> None:
        self.context._leave(self.close, problem)
