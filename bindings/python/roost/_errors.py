"""An exception for each status."""

from typing import Any

from . import _c


class Error(Exception):
    """A collective call raises the same one, with the same message, on every rank."""


class ArgumentError(Error, ValueError):
    """A bad argument on some rank, or ranks that disagree. Nothing was changed."""


class OutOfMemoryError(Error, MemoryError):
    """An allocation failed or memory_limit was reached. The table still works."""

    outcome: Any = None
    """Which inputs were applied, if the call was asked for outcomes."""


class FileError(Error, OSError):
    """A file is missing, damaged, too new or unwritable."""


class UnavailableError(Error):
    """The back end or transport asked for cannot be had."""


class FatalError(Error):
    """CUDA, NCCL or MPI failed, or a wait passed the timeout. Only close() remains."""


class RoomError(Error):
    """An output array is too short on some rank."""


_BY_STATUS = (ArgumentError, OutOfMemoryError, FileError, UnavailableError, FatalError, RoomError)


def error_for(status: int, outcome: Any = None) -> Error:
    error = _BY_STATUS[status - 1](_c.text(_c.last_error()))
    if isinstance(error, OutOfMemoryError):
        error.outcome = outcome
    return error


def check(status: int) -> None:
    if status:
        raise error_for(status)


def describe(problem: BaseException) -> str:
    if isinstance(problem, ArgumentError):
        return str(problem)
    return f"{type(problem).__name__}: {problem}"
