"""The calls that take arrays. The source is in ../extension."""

from collections.abc import Callable
from typing import Any

from ._bound import Parameter
from ._context import Context
from ._libraries import Library
from ._rows import Row

# The libraries.
NUMPY: int
CUPY: int
PYTORCH: int

# How a call uses an array, as signature.h explains.
KEYS: int
READ: int
WRITTEN: int
ANSWER: int
OFFSETS: int
ROOM: int
OUTCOME: int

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

def bind(
    context: Context, handle_address: int, call: int, parameters: tuple[Parameter, ...], /
) -> Callable[..., Any]:
    """Makes a function that checks arrays, makes the call, and returns a tuple of the answers.

    It takes an array or None for each of up to three parameters, keys first, and then the call's
    op, room or key size, if it has one. The handle must stay at its address meanwhile.
    """

def follow(context: Context, name: str, like: Any, /) -> tuple[Library, int]:
    """For a call without keys: follows like's stream, and returns its library and device."""

def empty(library: Library, gpu: int, n: int, row: Row, /) -> tuple[Any, int]:
    """A new array of n rows, and its address."""
