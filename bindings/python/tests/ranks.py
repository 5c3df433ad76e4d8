"""What the tests know about the ranks."""

from contextlib import contextmanager

import numpy as np
import pytest
from mpi4py import MPI

import roost

COMM = MPI.COMM_WORLD
RANK, RANKS = COMM.rank, COMM.size
LAST = RANK == RANKS - 1

several_ranks = pytest.mark.skipif(RANKS == 1, reason="needs several ranks")


def own_keys(n, rank=RANK):
    return np.arange(rank * n, (rank + 1) * n, dtype=np.int64)


@contextmanager
def last_rank_is_blamed(*words):
    with pytest.raises(roost.ArgumentError) as caught:
        yield
    message = str(caught.value)
    assert message.startswith(f"rank {RANKS - 1}: ")
    assert [word for word in words if word not in message] == []
    assert set(COMM.allgather(message)) == {message}
