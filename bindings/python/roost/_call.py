"""How a call fails, and the other rare steps that the extension _batch leaves to Python."""

from typing import TYPE_CHECKING, Any, NoReturn

from . import _batch, _c
from ._errors import ArgumentError, describe, error_for
from ._libraries import GpuLibrary, Library, adopt, needs_gpu, read_only
from ._rows import Row

if TYPE_CHECKING:
    from ._context import Context


def _use_chosen_stream(context: "Context") -> None:
    # Never the last call's stream, which may have been destroyed since.
    _c.context_set_stream(context._handle, context._chosen_stream)


class LocalCall:
    """A with block for checking arguments. It starts on the stream of a call without arrays."""

    __slots__ = ("_context",)

    def __init__(self, context: "Context") -> None:
        self._context = context

    def __enter__(self) -> None:
        if not self._context._handle:
            raise ArgumentError("the context is closed")
        _use_chosen_stream(self._context)

    def __exit__(self, kind: object, problem: BaseException | None, traceback: object) -> None:
        if isinstance(problem, Exception):
            self.fail(problem)

    def fail(self, problem: Exception) -> NoReturn:
        if isinstance(problem, ArgumentError):
            raise problem
        raise ArgumentError(describe(problem)) from problem


class Call(LocalCall):
    """For a collective call: an exception in the with block fails that call on every rank."""

    __slots__ = ()

    def fail(self, problem: Exception) -> NoReturn:
        context = self._context
        _use_chosen_stream(context)
        status = _c.refuse(context._handle, describe(problem).encode(errors="replace"))
        raise error_for(status) from (None if isinstance(problem, ArgumentError) else problem)


# ---- Called by name from the extension ----


def adopt_for(context: "Context", name: str, array: Any, written: bool) -> tuple[Library, Any]:
    return adopt(name, array, context.gpu is not None, written)


def empty_on_other_gpu(library: GpuLibrary, gpu: int, n: int, row: Row) -> Any:
    with library.device(gpu):
        return _batch.empty(library, gpu, n, row)[0]


def fail_call(context: "Context", problem: Exception, local: bool) -> NoReturn:
    (LocalCall if local else Call)(context).fail(problem)


def raise_status(status: int, has_outcome: bool, answers: tuple[Any, ...]) -> NoReturn:
    raise error_for(status, answers[-1] if has_outcome else None)


def reject_closed_table() -> NoReturn:
    raise ArgumentError("the table is closed")


def reject_values() -> NoReturn:
    raise ArgumentError("a set has no values; give the table a value_dtype")


def reject_tensor(tensor: Any) -> NoReturn:
    if tensor.is_cpu or tensor.is_cuda:
        raise ArgumentError("a tensor has no plain memory; pass a dense one")
    raise ArgumentError(f"a tensor is on {tensor.device}; move it to the CPU or to CUDA")


def check_resolved(tensor: Any) -> None:
    if tensor.is_conj() or tensor.is_neg():
        raise ArgumentError(
            "a tensor's signs are not yet in its memory; pass its resolve_conj().resolve_neg()"
        )


def reject_pytorch_dtype(dtype: Any) -> NoReturn:
    raise ArgumentError(f"a tensor has dtype {dtype}; view it as an integer dtype")


def reject_for_pytorch(dtype: Any) -> NoReturn:
    raise ArgumentError(f"PyTorch has no dtype {dtype}; pass NumPy arrays")


def reject_gpu(context: "Context", name: str, gpu: int) -> NoReturn:
    ours = context.gpu
    if ours is None:
        raise needs_gpu(name)
    raise ArgumentError(f"{name} is on GPU {gpu}, but the context has GPU {ours}; move it there")


def reject_dtype(name: str, library: Library, dtype: Any, row: Row) -> NoReturn:
    fault = "the wrong byte order" if dtype.newbyteorder() == row.dtype else f"dtype {dtype}"
    cure = library.cast.format(name=name, dtype=row.dtype)
    raise ArgumentError(f"{name} has {fault}, but {row.dtype} is needed; pass {cure}")


def reject_strides(name: str, library: Library) -> NoReturn:
    cure = library.make_contiguous.format(name=name)
    raise ArgumentError(f"{name} is not C-contiguous; pass {cure}")


def reject_shape(name: str, array: Any, row: Row, rows: int, are_keys: bool) -> NoReturn:
    needed = str(("n" if are_keys else rows, *row.shape)).replace("'", "")
    raise ArgumentError(
        f"{name} has shape {tuple(array.shape)}, but {needed} is needed; pass one row for each key"
    )


def reject_read_only(name: str) -> NoReturn:
    raise read_only(name)


def reject_overlap(name: str, other_name: str) -> NoReturn:
    raise ArgumentError(f"{name} overlaps {other_name}; pass separate arrays")
