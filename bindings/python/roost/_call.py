"""The arguments of one call, on their way to C. This is the hot path: it counts microseconds."""

from typing import TYPE_CHECKING, Any, NoReturn

from . import _c
from ._errors import ArgumentError, describe, error_for
from ._libraries import HOST, NUMPY, GpuLibrary, Library, adopt, by_type, needs_gpu, read_only
from ._rows import Row

if TYPE_CHECKING:
    from ._context import Context

# How a call uses an array. Keys are read, and set n and the kind of the answers for what follows.
# An answer is written, and is made here if the caller gave None.
KEYS, READ, WRITTEN, ANSWER = range(4)

Argument = tuple[str, Any, Row | None, int]
"""A name, an array, its row and its use. Without a row there is no array, and C gets NULL."""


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


def _use_stream(context: "Context", stream: int | None) -> None:
    # Never the last call's stream, which may have been destroyed since.
    stream = stream or 0
    if stream != context._stream:
        _c.context_set_stream(context._handle, stream)
        context._stream = stream


def _follow(
    context: "Context", stream: int | None, name: str, library: GpuLibrary, gpu: int
) -> int:
    """Orders the call after the current stream of a GPU array's library. Gives the call's own."""
    if gpu != context.gpu:
        if context.gpu is None:
            raise needs_gpu(name)
        raise ArgumentError(
            f"{name} is on GPU {gpu}, but the context has GPU {context.gpu}; move it there"
        )
    current = library.stream(gpu)
    if stream is None:
        return current
    if current != stream:
        library.synchronize(gpu)
    return stream


def locate(context: "Context", arguments: tuple[Argument, ...]) -> tuple[list[int], list[Any], Any]:
    """Checks a call's arrays, keys first, and gives the context the stream to use.

    Returns n and the addresses, as C takes them; the answers; and what must outlive the C call.
    It is one loop over local variables because objects and further calls cost too much here.
    """
    stream = context._chosen_stream
    followed = None
    batch: list[int] = []
    answers: list[Any] = []
    spans: list[tuple[int, int, str, Any]] = []  # the array keeps a view of foreign memory alive
    n = 0
    kind: Library = NUMPY
    like = None
    for name, array, row, use in arguments:
        if row is None:
            if array is not None:
                raise ArgumentError("a set has no values; give the table a value_dtype")
            if use == ANSWER:
                answers.append(None)
            batch.append(0)
            continue
        if use == ANSWER:
            if array is None:
                array, address = kind.empty(like, n, row)
                answers.append(array)
                batch.append(address)
                continue
            answers.append(array)

        library: Any = by_type.get(type(array))
        if library is None:
            library, array = adopt(name, array, context.gpu is not None, use >= WRITTEN)
        dtype, shape, contiguous, address, gpu = library.describe(array)
        if use == KEYS:
            n = shape[0] if shape else 0
            kind, like = library, array
            batch.append(n)
        if (
            (dtype is not row.dtype and dtype != row.dtype)
            or not contiguous
            or shape != ((n, *row.shape) if row.shape else (n,))
        ):
            raise _misfit(name, library, array, row, None if use == KEYS else n)
        if gpu != HOST and (library is not followed or gpu != context.gpu):
            stream = _follow(context, stream, name, library, gpu)
            followed = library
        end = address + n * row.size
        if use >= WRITTEN:
            if library is NUMPY and not array.flags.writeable:
                raise read_only(name)
            for other_address, other_end, other_name, _ in spans:
                if address < other_end and other_address < end:
                    raise ArgumentError(f"{name} overlaps {other_name}; pass separate arrays")
        spans.append((address, end, name, array))
        batch.append(address)
    _use_stream(context, stream)
    return batch, answers, spans


def answer_like(context: "Context", like: Any) -> tuple[Library, Any]:
    """For a call without keys: follows like's stream, and gives the kind of the answers."""
    if like is None:
        return NUMPY, None
    library: Any
    library, like = adopt("like", like, context.gpu is not None)
    gpu = library.describe(like)[-1]
    if gpu != HOST:
        _use_stream(context, _follow(context, context._chosen_stream, "like", library, gpu))
    return library, like


class LocalCall:
    """A with block for checking arguments. It starts on the stream of a call without arrays."""

    __slots__ = ("_context",)

    def __init__(self, context: "Context") -> None:
        self._context = context

    def __enter__(self) -> None:
        if not self._context._handle:
            raise ArgumentError("the context is closed")
        _use_stream(self._context, self._context._chosen_stream)

    def __exit__(self, kind: object, problem: BaseException | None, traceback: object) -> None:
        if isinstance(problem, Exception):
            self.fail(problem)

    def fail(self, problem: Exception) -> NoReturn:
        """Also for an except clause, which unlike a with block is free until something fails."""
        if isinstance(problem, ArgumentError):
            raise problem
        raise ArgumentError(describe(problem)) from problem


class Call(LocalCall):
    """For a collective call: an exception in the with block fails that call on every rank."""

    __slots__ = ()

    def fail(self, problem: Exception) -> NoReturn:
        context = self._context
        _use_stream(context, context._chosen_stream)
        status = _c.refuse(context._handle, describe(problem).encode(errors="replace"))
        raise error_for(status) from (None if isinstance(problem, ArgumentError) else problem)
