"""Roost: a hash table spread over a cluster's GPUs.

Every call is collective unless it says that it is local. Methods carry the names of roost.h.
"""

from ._c import version
from ._context import Context
from ._errors import (
    ArgumentError,
    Error,
    FatalError,
    FileError,
    OutOfMemoryError,
    RoomError,
    UnavailableError,
)
from ._files import FileInfo, inspect, load
from ._index_of import index_of
from ._table import ABSENT, PRESENT, SKIPPED, Options, Stats, Table

__version__ = version()

__all__ = [
    "ABSENT",
    "PRESENT",
    "SKIPPED",
    "ArgumentError",
    "Context",
    "Error",
    "FatalError",
    "FileError",
    "FileInfo",
    "Options",
    "OutOfMemoryError",
    "RoomError",
    "Stats",
    "Table",
    "UnavailableError",
    "index_of",
    "inspect",
    "load",
    "version",
]
