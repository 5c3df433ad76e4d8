"""Checks of the arguments that are not arrays. ctypes would cut these short in silence."""

import os
from numbers import Integral, Real

from ._errors import ArgumentError

FilePath = str | os.PathLike[str]


def integer(name: str, given: object, bits: int = 63) -> int:
    if isinstance(given, Integral) and 0 <= int(given) < 1 << bits:
        return int(given)
    raise ArgumentError(f"{name} is {given!r}; it must be an integer from 0 to 2**{bits} - 1")


def real(name: str, given: object) -> float:
    if isinstance(given, Real):
        return float(given)
    raise ArgumentError(f"{name} is {given!r}; it must be a number")


def choice(name: str, given: str, names: tuple[str, ...]) -> int:
    if given in names:
        return names.index(given)
    raise ArgumentError(f"{name} is {given!r}; it must be one of {', '.join(map(repr, names))}")


def string(name: str, given: FilePath) -> bytes:
    if isinstance(given, str | os.PathLike) and b"\0" not in (encoded := os.fsencode(given)):
        return encoded
    raise ArgumentError(f"{name} is {given!r}; it must be text without a zero character")
