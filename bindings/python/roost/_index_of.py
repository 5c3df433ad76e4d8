"""Positions among references."""

from . import _c
from ._call import ANSWER, KEYS, Call, locate
from ._context import Context
from ._errors import check
from ._libraries import adopt
from ._rows import INT64, key_row
from ._table import Array


def index_of(context: Context, references: Array, queries: Array, *, out: Array = None) -> Array:
    """Where each query first stands in the references of all ranks, laid end to end; else -1.

    The queries have the references' dtype and width. Returns int64, of the queries' kind.
    """
    with Call(context):
        library, references = adopt("references", references, context.gpu is not None)
        dtype, shape, *_ = library.describe(references)
        key = key_row("the dtype of references", (dtype, tuple(shape[1:])))
        arguments = (
            ("references", references, key, KEYS),
            ("queries", queries, key, KEYS),
            ("out", out, INT64, ANSWER),
        )
        batch, (out,), _held = locate(context, arguments)
    check(_c.index_of(context._handle, key.size, *batch))
    return out
