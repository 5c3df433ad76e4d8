"""What each of a table's batch calls takes, handed to the extension when the table is made."""

from ctypes import addressof, c_void_p
from typing import Any

from . import _batch
from ._batch import ANSWER, KEYS, OFFSETS, OUTCOME, READ, ROOM, WRITTEN
from ._context import Context
from ._rows import BYTE, FLAG, INT32, INT64, Row

Parameter = tuple[str, Row | None, int]
"""An array's name, row and use. Without a row there is no array, and C gets NULL."""


class BoundCalls:
    def __init__(self, context: Context, handle: c_void_p, key: Row, value: Row | None) -> None:
        def bind(call: int, *others: Parameter) -> Any:
            return _batch.bind(context, addressof(handle), call, (("keys", key, KEYS), *others))

        values = ("values", value, READ)
        no_values = ("values", None, READ)
        outcome = ("outcome", BYTE, OUTCOME)
        offsets = ("offsets", INT64, OFFSETS)
        self.insert = bind(_batch.INSERT, values, outcome)
        self.assign = bind(_batch.ASSIGN, values, outcome)
        self.find_or_insert = bind(_batch.FIND_OR_INSERT, ("values", value, WRITTEN), outcome)
        self.accumulate = bind(_batch.ACCUMULATE, values, outcome)
        self.accumulate_ones = bind(_batch.ACCUMULATE, no_values, outcome)
        self.find = bind(_batch.FIND, ("out", value, ANSWER), ("found", FLAG, ANSWER))
        self.contains = bind(_batch.FIND, no_values, ("out", FLAG, ANSWER))
        self.erase = bind(_batch.ERASE, outcome)
        self.number = bind(_batch.NUMBER, ("out", INT64, ANSWER), outcome)
        self.count = bind(_batch.COUNT, ("out", INT64, ANSWER))
        self.owner = bind(_batch.OWNER, ("out", INT32, ANSWER))
        self.find_offsets = bind(_batch.FIND_ALL, offsets)
        self.find_all = bind(_batch.FIND_ALL, offsets, ("values", value, ROOM))
