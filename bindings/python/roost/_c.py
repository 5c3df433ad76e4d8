"""roost.h in ctypes, less the calls on batches, which the extension _batch makes."""

from ctypes import (
    CDLL,
    CFUNCTYPE,
    Structure,
    c_char,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_size_t,
    c_void_p,
    sizeof,
)
from pathlib import Path
from typing import Any, ClassVar

# Each enumeration's names, in the order of their numbers.
BACKENDS = ("auto", "cuda", "host")
TRANSPORTS = ("auto", "nccl", "mpi-device", "mpi-host")
OPS = ("sum", "min", "max", "or", "and")
VALUE_TYPES = ("bytes", "int32", "uint32", "int64", "uint64", "float32", "float64")

Allocate = CFUNCTYPE(c_void_p, c_size_t, c_void_p, c_void_p)
Release = CFUNCTYPE(None, c_void_p, c_size_t, c_void_p, c_void_p)


class Sized(Structure):
    _fields_: ClassVar[Any] = (("size", c_size_t),)

    def __init__(self, **fields: Any) -> None:
        super().__init__(size=sizeof(self), **fields)


class ContextOptions(Sized):
    _fields_ = (
        ("backend", c_int),
        ("transport", c_int),
        ("scratch_limit", c_int64),
        ("timeout", c_double),
        ("allocate", Allocate),
        ("release", Release),
        ("user", c_void_p),
    )


class TableOptions(Sized):
    _fields_ = (
        ("key_size", c_int),
        ("value_size", c_int),
        ("value_type", c_int),
        ("multi", c_int),
        ("ordered", c_int),
        ("missing_value", c_void_p),
        ("capacity", c_int64),
        ("max_load", c_double),
        ("memory_limit", c_int64),
        ("max_values", c_int64),
    )


class Stats(Sized):
    _fields_ = (
        ("entries", c_int64),
        ("slots", c_int64),
        ("table_bytes", c_int64),
        ("scratch_bytes", c_int64),
        ("bytes_sent", c_int64),
        ("growths", c_int64),
    )


class FileInfo(Sized):
    _fields_ = (
        ("format_version", c_int),
        ("key_size", c_int),
        ("value_size", c_int),
        ("value_type", c_int),
        ("multi", c_int),
        ("ordered", c_int),
        ("max_values", c_int64),
        ("next_id", c_int64),
        ("entries", c_int64),
        ("label", c_char * 256),
    )


_library = CDLL(str(Path(__file__).with_name("libroost.so")))


def _declare(name: str, *arguments: Any, result: Any = c_int) -> Any:
    function = getattr(_library, f"roost_{name}")
    function.argtypes = arguments
    function.restype = result
    return function


_pointer = c_void_p

_version = _declare("version", result=c_char_p)
last_error = _declare("last_error", result=c_char_p)

context_create_f = _declare("context_create_f", c_int, _pointer, _pointer)
context_set_stream = _declare("context_set_stream", _pointer, _pointer)
context_set_timeout = _declare("context_set_timeout", _pointer, c_double)
context_backend = _declare("context_backend", _pointer)
context_transport = _declare("context_transport", _pointer)
context_device = _declare("context_device", _pointer, result=c_char_p)
context_fallback = _declare("context_fallback", _pointer, result=c_char_p)
context_destroy = _declare("context_destroy", _pointer)
context_abandon = _declare("context_abandon", _pointer, c_char_p)
refuse = _declare("refuse", _pointer, c_char_p)

table_create = _declare("table_create", _pointer, _pointer, _pointer)
table_get_options = _declare("table_get_options", _pointer, _pointer)
table_set_label = _declare("table_set_label", _pointer, c_char_p)
table_label = _declare("table_label", _pointer, result=c_char_p)
table_stats = _declare("table_stats", _pointer, _pointer)
table_destroy = _declare("table_destroy", _pointer)

reserve = _declare("reserve", _pointer, c_int64)
shrink = _declare("shrink", _pointer)
clear = _declare("clear", _pointer)
size = _declare("size", _pointer, _pointer)
export = _declare("export", _pointer, _pointer, c_int64, _pointer, _pointer, _pointer)
view_open_release = _declare("view_open_release", _pointer, c_int64, _pointer, c_int)
view_close = _declare("view_close", _pointer)
save = _declare("save", _pointer, c_char_p)
load = _declare("load", _pointer, c_char_p, _pointer, _pointer)
inspect = _declare("inspect", c_char_p, _pointer)


def text(encoded: bytes) -> str:
    # The library may cut a long message in the middle of a character.
    return encoded.decode(errors="replace")


def version() -> str:
    """Local. The library's version, as "major.minor.patch"."""
    return text(_version())


def version_number() -> int:
    major, minor, patch = map(int, version().split("."))
    return major * 10000 + minor * 100 + patch
