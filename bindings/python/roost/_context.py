"""The life of a context, and how ranks leave a with block together."""

import re
from collections.abc import Callable
from ctypes import byref, c_void_p
from typing import TYPE_CHECKING, Any, Literal

from . import _c
from ._call import LocalCall
from ._errors import ArgumentError, check, describe, error_for
from ._scalars import choice, integer, real

if TYPE_CHECKING:
    from mpi4py import MPI

    from ._table import Table

PATIENCE = 10.0
"""Seconds that a rank with an exception waits for the others at the end of a with block."""

Allocate = Callable[[int, int], int]
Release = Callable[[int, int, int], None]


def _allocator(allocate: Allocate | None, release: Release | None) -> dict[str, Any]:
    if allocate is None and release is None:
        return {}
    if not (callable(allocate) and callable(release)):
        raise ArgumentError("allocate and release must be two functions, or both None")

    def allocate_or_null(size: int, stream: int | None, user: None) -> int | None:
        try:
            return allocate(size, stream or 0)
        except Exception:  # each library has its own for running out of memory
            return None

    def release_memory(address: int, size: int, stream: int | None, user: None) -> None:
        release(address, size, stream or 0)

    return {"allocate": _c.Allocate(allocate_or_null), "release": _c.Release(release_memory)}


def _create(comm: "MPI.Intracomm", read_options: Callable[[], Any]) -> tuple[c_void_p, Any]:
    from mpi4py import MPI  # not at the top, because importing it starts MPI

    if not isinstance(comm, MPI.Intracomm) or comm == MPI.COMM_NULL:
        raise ArgumentError("comm must be an mpi4py intracommunicator, such as MPI.COMM_WORLD")
    if not MPI.Is_initialized() or MPI.Is_finalized():
        raise ArgumentError("a context belongs between MPI.Init() and MPI.Finalize()")
    problem = None
    try:
        options = read_options()
    except Exception as error:
        # There is no context to refuse with yet. Bad options fail every rank as well.
        options = _c.ContextOptions(backend=-1)
        problem = f"rank {comm.Get_rank()}: {describe(error)}"
    handle = c_void_p()
    status = _c.context_create_f(comm.py2f(), byref(options), byref(handle))
    if not status:
        return handle, options
    failure = error_for(status)
    if isinstance(failure, ArgumentError):
        raise ArgumentError(next(filter(None, comm.allgather(problem)), str(failure)))
    raise failure


class Context:
    """Owns a duplicate of the communicator, the GPU and the scratch memory of its tables.

    Closing is collective, so garbage collection never does it: use with, or close().
    """

    backend: str
    transport: str
    device: str
    """This rank's processor in words."""
    gpu: int | None
    """The number of this rank's GPU; None with the host back end."""
    fallback: str
    """Why a faster back end or transport was passed over; empty if none was."""

    def __init__(
        self,
        comm: "MPI.Intracomm",
        *,
        backend: Literal["auto", "cuda", "host"] = "auto",
        transport: Literal["auto", "nccl", "mpi-device", "mpi-host"] = "auto",
        scratch_limit: int = 0,
        timeout: float = 0,
        allocate: Allocate | None = None,
        release: Release | None = None,
    ) -> None:
        # The options are kept because they own the allocator's entry points.
        self._handle, self._options = _create(
            comm,
            lambda: _c.ContextOptions(
                backend=choice("backend", backend, _c.BACKENDS),
                transport=choice("transport", transport, _c.TRANSPORTS),
                scratch_limit=integer("scratch_limit", scratch_limit),
                timeout=real("timeout", timeout),
                **_allocator(allocate, release),
            ),
        )
        self._tables: list[Table] = []
        self._chosen_stream: int | None = None
        self.backend = _c.BACKENDS[_c.context_backend(self._handle)]
        self.transport = _c.TRANSPORTS[_c.context_transport(self._handle)]
        self.device = _c.text(_c.context_device(self._handle))
        self.fallback = _c.text(_c.context_fallback(self._handle))
        named_gpu = re.match(r"GPU (\d+)", self.device)
        self.gpu = int(named_gpu[1]) if named_gpu else None

    def set_stream(self, stream: int | None) -> None:
        """Local. Runs later calls on this cudaStream_t. None follows the arrays, as at first."""
        self._chosen_stream = None if stream is None else integer("stream", stream, 64)

    def set_timeout(self, seconds: float) -> None:
        """Local. Limits any one wait of this rank on the others; 0 means no limit."""
        with LocalCall(self):
            check(_c.context_set_timeout(self._handle, real("seconds", seconds)))
        self._options.timeout = seconds

    def refuse(self, reason: str) -> None:
        """Stands in for the next collective call, which raises ArgumentError on every rank."""
        with LocalCall(self):
            encoded = str(reason).encode(errors="replace")
        check(_c.refuse(self._handle, encoded))

    def abandon(self, reason: str) -> None:
        """Local. The present or next call of every rank raises FatalError with this reason."""
        _c.context_abandon(self._handle, str(reason).encode(errors="replace"))

    def close(self) -> None:
        """Closes the tables that are still open, and then the context. It may be repeated."""
        while self._tables:
            self._tables[-1].close()
        if self._handle:
            self._destroy(_c.context_destroy, self._handle)

    def _destroy(self, destroy: Callable[[Any], int], handle: c_void_p) -> None:
        with LocalCall(self):
            place = byref(handle)
        check(destroy(place))

    def _leave(self, close: Callable[[], None], problem: BaseException | None) -> None:
        """Ends a with block, which other ranks may be leaving too, or may still be working in."""
        if not self._handle:
            return
        if problem is None:
            try:
                return close()
            except ArgumentError:  # another rank has an exception, and will now close as well
                self._close_after_failure(close, "left a with block")
                raise
        reason = f"left a with block by {type(problem).__name__}: {problem}"
        self._close_after_failure(close, reason, announce=True)

    def _close_after_failure(
        self, close: Callable[[], None], reason: str, announce: bool = False
    ) -> None:
        _c.context_set_timeout(self._handle, min(self._options.timeout or PATIENCE, PATIENCE))
        if announce:
            with LocalCall(self):
                encoded = reason.encode(errors="replace")
            _c.refuse(self._handle, encoded)
        # The first try may meet the announcement of a rank that has just heard ours.
        for _ in range(2):
            try:
                close()
                break
            except ArgumentError:
                continue
        else:
            self.abandon(reason)
            close()
        _c.context_set_timeout(self._handle, self._options.timeout)

    def __enter__(self) -> "Context":
        return self

    def __exit__(self, kind: object, problem: BaseException | None, traceback: object) -> None:
        self._leave(self.close, problem)
