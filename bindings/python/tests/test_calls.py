"""Each call gives the right answers, in kind."""

import numpy as np
import pytest
from ranks import COMM, LAST, RANK, RANKS, last_rank_is_blamed, own_keys

import roost
from roost import ABSENT, PRESENT, SKIPPED


def test_keys_of_one_rank_are_found_from_another(context, kind):
    keys = own_keys(100)
    asked = np.append(own_keys(100, (RANK + 1) % RANKS), -5)
    with roost.Table(context, np.int64, np.float32, missing_value=-1) as table:
        assert table.insert(kind.of(keys), kind.of(keys / 2, np.float32)) is None
        values, found = table.find(kind.of(asked))
        assert kind.list(values) == [*(asked[:-1] / 2), -1]
        assert kind.read(found).dtype == bool
        assert kind.list(found) == kind.list(table.contains(kind.of(asked))) == [1] * 100 + [0]
        assert table.size() == 100 * RANKS


def test_writes_report_outcomes(table, kind):
    a, b, c = own_keys(3)
    keys, ones = kind.of([a, b]), kind.of([1, 1])
    assert kind.list(table.insert(keys[:1], ones[:1], outcome=True)) == [ABSENT]
    assert kind.list(table.assign(keys, kind.of([5, 6]), outcome=True)) == [PRESENT, ABSENT]
    table.accumulate("sum", keys)
    assert kind.list(table.accumulate("max", keys, kind.of([9, 0]), outcome=True)) == [PRESENT] * 2
    offered = kind.of([0, 0, 3])
    stored, outcome = table.find_or_insert(kind.of([a, b, c]), offered, outcome=True)
    assert stored is offered
    assert (kind.list(stored), kind.list(outcome)) == ([9, 7, 3], [PRESENT, PRESENT, ABSENT])
    assert kind.list(table.erase(kind.of([a, -1]), outcome=True)) == [PRESENT, ABSENT]
    assert table.size() == 2 * RANKS


def test_answers_go_into_given_arrays(table, kind):
    keys = own_keys(4)
    outcome = kind.of([9] * 4, np.uint8)
    assert table.insert(kind.of(keys), kind.of(keys + 1), outcome=outcome) is outcome
    out, found = kind.of([0] * 6), kind.of([False] * 4)
    table.find(kind.of(keys), out=out[1:5], found=found)
    assert kind.list(out) == [0, *(keys + 1), 0]
    assert (kind.list(found), kind.list(outcome)) == ([True] * 4, [ABSENT] * 4)


def test_a_rank_may_have_no_keys(table, kind):
    keys = kind.of(own_keys(0 if LAST else 5))
    table.insert(keys, keys)
    assert kind.list(table.find(keys)[0]) == kind.list(keys)
    assert kind.list(table.find_all(keys)[0]) == list(range(len(keys) + 1))


def test_rows_are_wide_keys_and_vector_values(context, kind):
    keys = kind.of([[1, 2, 3], [1, 2, 4]], np.int32)
    with roost.Table(context, (np.int32, 3), (np.float64, 2), missing_value=[7, 8]) as table:
        table.accumulate("sum", keys[:1], kind.of([[1.0, 0.5]]))
        assert kind.list(table.find(keys)[0]) == [[RANKS, RANKS / 2], [7, 8]]
        assert table.key_dtype == np.dtype((np.int32, 3))
        assert table.get_options().missing_value.tolist() == [7, 8]


def test_a_value_may_be_a_matrix(context, kind):
    keys, values = own_keys(2), np.arange(12.0).reshape(2, 2, 3)
    with roost.Table(context, np.int64, (np.float64, (2, 3))) as table:
        table.insert(keys, values)
        assert kind.list(table.find(kind.of(keys))[0]) == values.tolist()


def test_dtypes_of_the_arrays_library_make_a_table(context, kind):
    keys = kind.of([[RANK, 1]], np.int32)
    with roost.Table(context, (keys.dtype, 2), keys.dtype) as table:
        assert (table.key_dtype, table.value_dtype) == (np.dtype(("i4", 2)), np.dtype("i4"))


def test_records_and_strings(context):
    record = np.dtype([("mass", "f8"), ("kind", "i4")])
    keys = np.array([f"rank {RANK}"], "S12")
    with roost.Table(context, "S12", record) as table:
        table.insert(keys, np.array([(1.5, RANK)], record))
        assert table.find(keys)[0].tolist() == [(1.5, RANK)]


def test_a_set_has_no_values(context, kind):
    with roost.Table(context, np.uint32) as table:
        table.insert(kind.of([1], np.uint32))
        values, found = table.find(kind.of([1, 2], np.uint32))
        assert (values, kind.list(found), table.export()[1]) == (None, [True, False], None)


def test_a_multi_table_gives_every_value(context, kind):
    with roost.Table(context, np.int64, np.int32, multi=True, ordered=True) as table:
        table.insert(kind.of([7, 8, 7]), kind.of([RANK, 50, -RANK], np.int32))
        keys = kind.of([7, 9, 8])
        offsets, values = table.find_all(keys)
        assert kind.list(table.count(keys)) == [2 * RANKS, 0, RANKS]
        assert kind.list(offsets) == [0, 2 * RANKS, 2 * RANKS, 3 * RANKS]
        sevens = [sign * rank for rank in range(RANKS) for sign in (1, -1)]
        assert kind.list(values) == sevens + [50] * RANKS


def test_numbering(context, kind):
    with roost.Table(context, np.int64, np.int64, ordered=True) as table:
        assert kind.list(table.number(kind.of([-1, 100 + RANK, -1]))) == [0, RANK + 1, 0]
        ids, outcome = table.number(kind.of([100]), outcome=True)
        assert (kind.list(ids), kind.list(outcome)) == ([1], [PRESENT])


def test_index_of(context, kind):
    positions = roost.index_of(context, kind.of(own_keys(4) * 10), kind.of([40 * RANKS - 10, 5, 0]))
    assert kind.list(positions) == [4 * RANKS - 1, -1, 0]
    pairs = kind.of([[RANK, 0], [RANK, 1]], np.int32)
    assert kind.list(roost.index_of(context, pairs, pairs[1:])) == [2 * RANK + 1]


def test_export_gives_the_keys_that_a_rank_owns(table, kind):
    assert kind.list(table.export(like=kind.of([0]))[0]) == []
    table.insert(own_keys(50), own_keys(50) + 1)
    keys, values = table.export(like=kind.of([0]))
    assert kind.list(values) == [key + 1 for key in kind.list(keys)]
    assert kind.list(table.owner(keys)) == [RANK] * table.stats().entries
    assert sorted(COMM.allreduce(kind.list(keys))) == list(range(50 * RANKS))
    batches = [kind.list(some) for some, _ in table.export_batches(7, like=keys)]
    assert max(map(len, batches)) == 7
    assert sorted(np.concatenate(batches)) == sorted(kind.list(keys))


def test_reserve_shrink_and_clear(table):
    table.reserve(100_000 * RANKS)
    roomy = table.stats()
    assert roomy.slots > 100_000
    table.insert(own_keys(5), own_keys(5))
    table.clear()
    table.shrink()
    assert (table.size(), table.stats().table_bytes < roomy.table_bytes) == (0, True)


def test_running_out_of_memory_says_what_was_applied(context):
    keys = own_keys(200_000)
    with roost.Table(context, np.int64, np.int64, memory_limit=1 << 20) as table:
        with pytest.raises(roost.OutOfMemoryError) as caught:
            table.insert(keys, keys, outcome=True)
        assert np.array_equal(table.contains(keys), caught.value.outcome != SKIPPED)


def test_a_saved_table_loads(context, folder):
    path, keys = folder / "table.roost", own_keys(10)
    with roost.Table(context, np.int64, np.float64, missing_value=0.5, ordered=True) as table:
        table.insert(keys, keys * 2.0)
        table.set_label("Größen")
        table.save(path)
    info = roost.inspect(path)
    assert (info.entries, info.value_type, info.label) == (10 * RANKS, "float64", "Größen")
    with roost.load(context, path, np.int64, np.float64, max_load=0.5) as table:
        assert np.array_equal(table.find(keys)[0], keys * 2)
        assert table.label() == "Größen"
        options = table.get_options()
        assert (options.ordered, options.missing_value, options.max_load) == (True, 0.5, 0.5)
    with last_rank_is_blamed("value_dtype is int64", "float64"):
        roost.load(context, path, np.int64, np.int64 if LAST else np.float64)
    with pytest.raises(roost.FileError, match="absent"):
        roost.load(context, folder / "absent", np.int64)


def test_an_allocator_supplies_the_memory():
    blocks = {}

    def allocate(size, stream):
        if size > 1 << 26:
            raise MemoryError
        block = np.empty(size + 256, np.uint8)
        address = -(-block.ctypes.data // 256) * 256
        blocks[address] = block
        return address

    def release(address, size, stream):
        del blocks[address]

    on_host = {"backend": "host", "transport": "mpi-host"}
    with roost.Context(COMM, **on_host, allocate=allocate, release=release) as context:
        table = roost.Table(context, np.int64)
        table.insert(own_keys(1000))
        assert blocks
        assert (context.backend, context.transport, context.gpu) == ("host", "mpi-host", None)
        with pytest.raises(roost.ArgumentError, match="host back end"):
            table.view_open(1)
    assert not blocks
