"""Closing, and exceptions that leave a with block on some ranks only."""

import gc
import weakref

import numpy as np
import pytest
from ranks import COMM, LAST, RANKS, own_keys, several_ranks

import roost


@pytest.fixture
def own_context():
    """For tests that break it."""
    with roost.Context(COMM, backend="host", transport="mpi-host", timeout=60) as context:
        yield context


def test_closing_a_context_closes_its_tables(own_context):
    table = roost.Table(own_context, np.int64)
    own_context.close()
    table.close()
    with pytest.raises(roost.ArgumentError, match="the table is closed"):
        table.find(own_keys(1))
    with pytest.raises(roost.ArgumentError, match="the context is closed"):
        roost.Table(own_context, np.int64)


def test_nothing_keeps_a_closed_context_alive():
    with roost.Context(COMM) as context:
        context.kept = roost.Table(context, np.int64)
    alive = weakref.ref(context)
    del context
    gc.collect()
    assert alive() is None


def test_dropping_a_table_on_one_rank_calls_nothing(own_context):
    tables = [roost.Table(own_context, np.int64) for _ in range(2)]
    if LAST:
        del tables[0]
        gc.collect()
    assert tables[-1].size() == 0


def test_an_exception_on_every_rank_leaves_the_context_working(context, table):
    with pytest.raises(KeyError), roost.Table(context, np.int64):
        raise KeyError("everywhere")
    assert table.size() == 0


@several_ranks
@pytest.mark.parametrize("others_call", [True, False])
def test_an_exception_on_one_rank_reaches_the_others(context, table, others_call):
    with pytest.raises(Exception, match="only here") as caught, roost.Table(context, "i8") as inner:
        if LAST:
            raise KeyError("only here")
        if others_call:
            inner.insert(own_keys(3))
    assert caught.type is (KeyError if LAST else roost.ArgumentError)
    assert LAST or str(caught.value).startswith(f"rank {RANKS - 1}: left a with block by KeyError")
    assert table.size() == 0


@several_ranks
def test_a_rank_with_an_exception_does_not_wait_for_ever(own_context, monkeypatch):
    monkeypatch.setattr(roost._context, "PATIENCE", 0.2)
    table = roost.Table(own_context, np.int64)
    if LAST:
        with pytest.raises(KeyError), table:
            raise KeyError("only here")
    COMM.barrier()
    with pytest.raises(roost.FatalError, match="only here"):
        roost.Table(own_context, np.int64)


@several_ranks
def test_ranks_that_ignore_the_news_are_cut_off(own_context):
    table = roost.Table(own_context, np.int64)
    if LAST:
        with pytest.raises(KeyError), table:
            raise KeyError("only here")
        return
    with pytest.raises(roost.FatalError, match="only here"):
        for _ in range(10):
            with pytest.raises(roost.ArgumentError):
                table.size()
