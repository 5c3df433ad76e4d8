"""A bad argument on one rank raises on all, and says how to mend it."""

import gc
import sys

import numpy as np
import pytest
from ranks import COMM, LAST, last_rank_is_blamed, own_keys, several_ranks

import roost

GOOD = own_keys(4)


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (GOOD.astype(np.uint64), ["dtype uint64", "keys.astype('int64')"]),
        (GOOD.astype(GOOD.dtype.newbyteorder()), ["byte order", "astype"]),
        (GOOD.reshape(2, 2), ["shape (2, 2)", "(n,)"]),
        (np.array(3), ["shape ()"]),
        (np.arange(8)[::2], ["ascontiguousarray(keys)"]),
        (np.ma.array(GOOD), ["mask"]),
        (np.zeros(33, np.uint8)[1:].view(np.int64), ["not aligned"]),
        ([1, 2, 3, 4], ["list", "numpy.asarray"]),
        (None, ["NoneType"]),
    ],
)
def test_bad_keys(table, bad, words):
    with last_rank_is_blamed(*words):
        table.insert(bad if LAST else GOOD, GOOD)
    assert table.size() == 0


def test_no_kind_of_array_is_cast(table, kind):
    good = kind.of(GOOD)
    for bad, word in (
        (kind.of(GOOD, np.int32), "dtype int32"),
        (kind.of(range(8))[::2], "contiguous"),
        (good[:3], "shape (3,), but (4,)"),
    ):
        with last_rank_is_blamed("values", word):
            table.assign(good, bad if LAST else good)


def test_bad_outputs(table):
    frozen = np.broadcast_to(np.zeros(4, np.int64), 4)
    for bad, word in ((frozen, "read-only"), (GOOD, "overlaps keys"), (np.zeros(4), "float64")):
        with last_rank_is_blamed("out", word):
            table.find(GOOD, out=bad if LAST else None)


def test_a_set_takes_no_values(context):
    with roost.Table(context, np.int64) as table, last_rank_is_blamed("a set has no values"):
        table.insert(GOOD, GOOD if LAST else None)


def test_a_row_has_the_tables_width(context, kind):
    keys = kind.of(GOOD)
    with roost.Table(context, (np.int64, 2)) as table:
        for bad in (kind.of(GOOD[0]), keys, keys.reshape(1, 4), keys.reshape(2, 2, 1)):
            with last_rank_is_blamed(f"shape {tuple(bad.shape)}", "(n, 2)"):
                table.insert(bad if LAST else keys.reshape(2, 2))


def test_tensors_that_cannot_be_used(context, table):
    torch = pytest.importorskip("torch")
    for bad, word in (
        (torch.zeros(4, dtype=torch.bfloat16), "bfloat16"),
        (torch.zeros(4, dtype=torch.int64, device="meta"), "on meta"),
        (torch.from_numpy(GOOD).to_sparse(), "dense"),
    ):
        with last_rank_is_blamed(word):
            table.find(bad if LAST else GOOD)
    with roost.Table(context, np.int64, "S8") as texts, last_rank_is_blamed("no dtype |S8"):
        texts.find(torch.from_numpy(GOOD) if LAST else GOOD)


def test_a_pending_conjugation_is_not_lost(context):
    torch = pytest.importorskip("torch")
    key, number = GOOD[:1], torch.tensor([1 + 2j], dtype=torch.complex128)
    for lazy in (number.conj(), number.conj().imag):
        resolved = lazy.resolve_conj().resolve_neg()
        with roost.Table(context, np.int64, lazy.dtype) as table:
            with last_rank_is_blamed("resolve_conj"):
                table.insert(key, lazy if LAST else resolved)
            table.insert(key, resolved)
            assert table.find(key)[0].tolist() == resolved.tolist()


def test_a_stride_that_is_never_taken_does_not_matter(context, kind):
    rows = kind.of([[1, 2], [3, 4], [5, 6]], np.int64)
    with roost.Table(context, (np.int64, 2)) as table:
        table.insert(rows[:0:2])
        table.insert(rows[1::2])
        assert kind.list(table.contains(rows)) == [False, True, False]


def test_calls_keep_no_references(table, kind):
    keys, out, short = kind.of(GOOD), kind.of(GOOD), kind.of(GOOD[:3])

    def counts():
        values, _ = table.find(keys)
        table.find(keys, out=out)
        table.find_all(keys)
        table.export(like=keys)
        with pytest.raises(roost.ArgumentError):
            table.find(keys, out=short)
        gc.collect()
        watched = keys, out, short, table.context, table._key, table._handle, values
        return [*map(sys.getrefcount, watched)]

    first = counts()
    assert counts() == first
    assert first[-1] == first[0]


@pytest.mark.parametrize(
    ("bad", "word"),
    [
        ({"key_dtype": "nonsense"}, "nonsense"),
        ({"key_dtype": None}, "None"),
        ({"key_dtype": object}, "objects"),
        ({"key_dtype": np.int16}, "multiple of 4"),
        ({"key_dtype": np.dtype([("a", "i4"), ("b", "i8")], align=True)}, "padding"),
        ({"missing_value": 1.5}, "cannot hold"),
        ({"capacity": 1 << 64}, "capacity"),
        ({"capacity": 1.5}, "capacity"),
    ],
)
def test_bad_table_options(context, bad, word):
    options = {"key_dtype": np.int64, "value_dtype": np.int64} | (bad if LAST else {})
    with last_rank_is_blamed(word):
        roost.Table(context, **options)


def test_other_bad_arguments(context, table):
    with last_rank_is_blamed("'mean'", "'sum'"):
        table.accumulate("mean" if LAST else "sum", GOOD, GOOD)
    with last_rank_is_blamed("path"):
        table.save("a\0b" if LAST else "unwritten.roost")
    with last_rank_is_blamed("queries", "int32"):
        roost.index_of(context, GOOD, GOOD.astype(np.int32) if LAST else GOOD)
    with last_rank_is_blamed("'gpu'", "'cuda'"):
        roost.Context(COMM, backend="gpu" if LAST else "auto")
    with last_rank_is_blamed("no input"):
        context.refuse("no input") if LAST else table.clear()


def test_a_local_call_raises_on_its_rank_alone(table):
    if LAST:
        with pytest.raises(roost.ArgumentError, match="float64"):
            table.owner(np.zeros(3))
    assert table.size() == 0


@several_ranks
def test_ranks_that_make_different_calls_are_told(table):
    with last_rank_is_blamed("roost_erase", "roost_find"):
        table.erase(GOOD) if LAST else table.find(GOOD)


def test_dlpack_arrays_are_not_copied(table):
    table.insert(OnlyDLPack(GOOD), OnlyDLPack(GOOD + 1))
    out = np.zeros(4, np.int64)
    table.find(GOOD, out=OnlyDLPack(out))
    assert np.array_equal(out, GOOD + 1)


def test_the_host_back_end_refuses_gpu_memory():
    class ByInterface:
        @property
        def __cuda_array_interface__(self):
            return {"shape": (4,), "typestr": "<i8", "data": (4096, False), "version": 3}

    class ByDLPack:
        def __dlpack_device__(self):
            return (2, 0)

    with roost.Context(COMM, backend="host", transport="mpi-host") as context:
        table = roost.Table(context, np.int64)
        for bad in (ByInterface(), ByDLPack()):
            with last_rank_is_blamed("GPU memory", "host back end"):
                table.insert(bad if LAST else GOOD)
