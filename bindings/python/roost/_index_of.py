"""Positions among references."""

from . import _c
from ._call import Call
from ._context import Context
from ._errors import check
from ._libraries import adopt
from ._rows import INT64, key_row
from ._table import Array


def index_of(context: Context, references: Array, queries: Array, *, out: Array = None) -> Array:
    """Where each query first stands in the references of all ranks, laid end to end; else -1.

    The queries have the references' dtype and width. Returns int64, of the queries' kind.
    """
    with Call(context) as call:
        library, references = adopt("references", references, context.gpu is not None)
        dtype, shape, *_ = library.describe(references)
        key = key_row("the dtype of references", (dtype, tuple(shape[1:])))
        references_at = call.array("references", references, key, None)
        n_references = call.n
        queries_at = call.array("queries", queries, key, None)
        out, out_at = call.output("out", out, INT64)
    check(
        _c.index_of(
            context._handle, key.size, n_references, references_at, call.n, queries_at, out_at
        )
    )
    return out
