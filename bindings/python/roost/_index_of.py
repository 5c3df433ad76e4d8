"""Positions among references."""

from ctypes import addressof

from ._batch import ANSWER, INDEX_OF, KEYS, bind
from ._call import Call, adopt_for
from ._context import Context
from ._rows import INT64, key_row
from ._table import Array


def index_of(context: Context, references: Array, queries: Array, *, out: Array = None) -> Array:
    """Where each query first stands in the references of all ranks, laid end to end; else -1.

    The queries have the references' dtype and width. Returns int64, of the queries' kind.
    """
    with Call(context):
        _, references = adopt_for(context, "references", references, written=False)
        key = key_row("the dtype of references", (references.dtype, tuple(references.shape[1:])))
    parameters = ("references", key, KEYS), ("queries", key, KEYS), ("out", INT64, ANSWER)
    call = bind(context, addressof(context._handle), INDEX_OF, parameters)
    return call(references, queries, out, key.size)[0]
