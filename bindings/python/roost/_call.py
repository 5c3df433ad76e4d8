"""The arguments of one call, on their way to C. This is the hot path: it counts microseconds."""

from typing import TYPE_CHECKING, Any

from . import _c
from ._errors import ArgumentError, describe, error_for
from ._libraries import HOST, NUMPY, GpuLibrary, Library, adopt, by_type, needs_gpu, read_only
from ._rows import BYTE, Row

if TYPE_CHECKING:
    from ._context import Context


def _misfit(name: str, library: Library, array: Any, row: Row, rows: int | None) -> ArgumentError:
    dtype, shape, contiguous, _, _ = library.describe(array)
    if dtype != row.dtype:
        fault = "the wrong byte order" if dtype.newbyteorder() == row.dtype else f"dtype {dtype}"
        cure = library.cast.format(name=name, dtype=row.dtype)
        return ArgumentError(f"{name} has {fault}, but {row.dtype} is needed; pass {cure}")
    if not contiguous:
        cure = library.make_contiguous.format(name=name)
        return ArgumentError(f"{name} is not C-contiguous; pass {cure}")
    needed = str(("n" if rows is None else rows, *row.shape)).replace("'", "")
    return ArgumentError(
        f"{name} has shape {tuple(shape)}, but {needed} is needed; pass one row for each key"
    )


class LocalCall:
    """Checks arguments inside a with block, and then gives the context the stream to use."""

    __slots__ = ("_context", "_kind", "_spans", "_stream", "n")
    n: int

    def __init__(self, context: "Context") -> None:
        self._context = context
        self._stream = context._chosen_stream
        self._kind: tuple[Library, Any] = (NUMPY, None)
        # The array is here to keep a view of foreign memory alive.
        self._spans: list[tuple[int, int, str, Any]] = []

    def __enter__(self) -> "LocalCall":
        if not self._context._handle:
            raise ArgumentError("the context is closed")
        return self

    def __exit__(self, kind: object, problem: BaseException | None, traceback: object) -> None:
        context = self._context
        # Never the last call's stream, which may have been destroyed since.
        stream = self._stream or 0
        if stream != context._stream:
            _c.context_set_stream(context._handle, stream)
            context._stream = stream
        if isinstance(problem, Exception):
            self._fail(problem)

    def _fail(self, problem: Exception) -> None:
        if not isinstance(problem, ArgumentError):
            raise ArgumentError(describe(problem)) from problem

    def _follow(self, name: str, library: GpuLibrary, gpu: int) -> None:
        """Orders the call after the current stream of a GPU array's library."""
        ours = self._context.gpu
        if gpu != ours:
            if ours is None:
                raise needs_gpu(name)
            raise ArgumentError(
                f"{name} is on GPU {gpu}, but the context has GPU {ours}; move it there"
            )
        stream = library.stream(gpu)
        if self._stream is None:
            self._stream = stream
        elif stream != self._stream:
            library.synchronize(gpu)

    def array(
        self, name: str, array: Any, row: Row, rows: int | None, written: bool = False
    ) -> int:
        """Gives an array's address. With rows None it sets n, and the kind of the answers."""
        library: Any = by_type.get(type(array))
        if library is None:
            library, array = adopt(name, array, self._context.gpu is not None, written)
        dtype, shape, contiguous, address, gpu = library.describe(array)
        n = rows
        if n is None:
            self.n = n = shape[0] if shape else 0
            self._kind = library, array
        if dtype != row.dtype or not contiguous or shape != (n, *row.shape):
            raise _misfit(name, library, array, row, rows)
        if gpu != HOST:
            self._follow(name, library, gpu)
        end = address + n * row.size
        if written:
            if library is NUMPY and not array.flags.writeable:
                raise read_only(name)
            for other_address, other_end, other_name, _ in self._spans:
                if address < other_end and other_address < end:
                    raise ArgumentError(f"{name} overlaps {other_name}; pass separate arrays")
        self._spans.append((address, end, name, array))
        return address  # type: ignore[no-any-return]

    def answer_like(self, like: Any) -> None:
        """Sets the kind of the answers, for a call that takes no keys."""
        if like is not None:
            self._kind = adopt("like", like, self._context.gpu is not None)
            library: Any = self._kind[0]
            gpu = library.describe(self._kind[1])[-1]
            if gpu != HOST:
                self._follow("like", library, gpu)

    def empty(self, row: Row | None, rows: int) -> tuple[Any, int]:
        if row is None:
            return None, 0
        library, like = self._kind
        return library.empty(like, (rows, *row.shape), row.dtype)

    def output(self, name: str, given: Any, row: Row) -> tuple[Any, int]:
        """The caller's array of n rows or a new one, and its address."""
        if given is None:
            library, like = self._kind
            return library.empty(like, (self.n, *row.shape), row.dtype)
        return given, self.array(name, given, row, self.n, True)

    def outcome(self, wanted: Any) -> tuple[Any, int]:
        if wanted is False or wanted is None:
            return None, 0
        return self.output("outcome", None if wanted is True else wanted, BYTE)


class Call(LocalCall):
    """For a collective call: an exception in the with block fails that call on every rank."""

    __slots__ = ()

    def _fail(self, problem: Exception) -> None:
        status = _c.refuse(self._context._handle, describe(problem).encode(errors="replace"))
        raise error_for(status) from (None if isinstance(problem, ArgumentError) else problem)
