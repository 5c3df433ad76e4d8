"""The calls that take arrays. The source is in ../extension."""

from ctypes import c_void_p
from typing import Any

from ._call import Argument
from ._context import Context
from ._libraries import Library
from ._rows import Row

# The libraries.
NUMPY: int
CUPY: int
PYTORCH: int

# How a call uses an array, as batch.h explains.
KEYS: int
READ: int
WRITTEN: int
ANSWER: int
OFFSETS: int
ROOM: int

# The calls of roost.h.
INSERT: int
ASSIGN: int
ACCUMULATE: int
FIND_OR_INSERT: int
FIND: int
ERASE: int
NUMBER: int
COUNT: int
FIND_ALL: int
OWNER: int
INDEX_OF: int

library_by_type: dict[type, Library]

def run(context: Context, handle: c_void_p, call: int, scalar: int, /, *arguments: Argument) -> Any:
    """Checks up to three arrays, keys first, makes the call, and returns a tuple of the answers.

    The scalar is the call's op, room or key size, if it has one.
    """

def follow(context: Context, name: str, like: Any, /) -> tuple[Library, int]:
    """For a call without keys: follows like's stream, and returns its library and device."""

def empty(library: Library, gpu: int, n: int, row: Row, /) -> tuple[Any, int]:
    """A new array of n rows, and its address."""
