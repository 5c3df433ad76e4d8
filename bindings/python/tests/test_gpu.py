"""Streams, and the exchange protocols on GPU memory."""

import numpy as np
import pytest
from ranks import COMM, last_rank_is_blamed, own_keys
from test_arguments import OnlyDLPack

import roost

KEYS = own_keys(1000) + 1
DELAY = 100_000_000  # clock cycles: a call that does not wait reads zeros

LATE_COPY = """
extern "C" __global__ void late_copy(long long *to, const long long *from, long long delay) {
  for (long long start = clock64(); clock64() - start < delay;) {}
  to[threadIdx.x] = from[threadIdx.x];
}
"""


class OnlyInterface:
    def __init__(self, array):
        self.array = array
        self.__cuda_array_interface__ = array.__cuda_array_interface__


def late_cupy_keys(cupy):
    """Keys that the current stream has yet to write."""
    source, keys = cupy.asarray(KEYS), cupy.asarray(0 * KEYS)
    cupy.cuda.Device().synchronize()
    cupy.RawKernel(LATE_COPY, "late_copy")((1,), (len(KEYS),), (keys, source, np.int64(DELAY)))
    return keys, source


def late_torch_keys(torch):
    source, keys = torch.from_numpy(KEYS).cuda(), torch.from_numpy(0 * KEYS).cuda()
    torch.cuda.synchronize()
    torch.cuda._sleep(DELAY)
    return keys.copy_(source)


def holds_the_keys(table):
    return np.array_equal(table.find(KEYS)[0], KEYS)


def test_cupys_current_stream_is_followed(table, cupy):
    with cupy.cuda.Stream(non_blocking=True):
        keys, _source = late_cupy_keys(cupy)
        table.insert(keys, keys)
    assert holds_the_keys(table)


def test_pytorchs_current_stream_is_followed(table, torch):
    with torch.cuda.stream(torch.cuda.Stream()):
        keys = late_torch_keys(torch)
        table.insert(keys, keys)
    assert holds_the_keys(table)


def test_two_libraries_streams_are_both_followed(table, cupy, torch):
    keys = cupy.asarray(KEYS)
    with cupy.cuda.Stream(non_blocking=True), torch.cuda.stream(torch.cuda.Stream()):
        table.insert(keys, late_torch_keys(torch))
    assert holds_the_keys(table)


def test_a_chosen_stream_waits_for_the_current_one(context, table, cupy):
    chosen = cupy.cuda.Stream(non_blocking=True)
    context.set_stream(chosen.ptr)
    with cupy.cuda.Stream(non_blocking=True):
        keys, _source = late_cupy_keys(cupy)
        table.insert(keys, keys)
    context.set_stream(None)
    assert holds_the_keys(table)


def test_the_stream_of_the_cuda_array_interface_is_followed(table, cupy):
    producer = cupy.cuda.Stream(non_blocking=True)
    with producer:
        keys, _source = late_cupy_keys(cupy)
        foreign = OnlyInterface(keys)
    table.insert(foreign, foreign)
    assert holds_the_keys(table)


@pytest.mark.parametrize("wrap", [OnlyDLPack, OnlyInterface])
def test_foreign_arrays_are_not_copied(table, cupy, gpu_kind, wrap):
    keys, out = gpu_kind.of(KEYS), gpu_kind.of(0 * KEYS)
    table.insert(wrap(keys), KEYS)
    _, found = table.find(wrap(keys), out=wrap(out))
    assert np.array_equal(gpu_kind.read(out), KEYS)
    assert isinstance(found, cupy.ndarray)
    assert found.get().all()


def test_a_pinned_tensor_is_in_host_memory(table, torch):
    keys = torch.from_numpy(KEYS).pin_memory()
    table.insert(keys, keys)
    values, _ = table.find(keys)
    assert values.is_cpu
    assert values.equal(keys)


def test_the_host_back_end_refuses_gpu_arrays(gpu_kind):
    keys = gpu_kind.of(KEYS) if COMM.rank == COMM.size - 1 else KEYS
    host = roost.Context(COMM, backend="host", transport="mpi-host")
    with host, last_rank_is_blamed("host back end"):
        roost.Table(host, np.int64).insert(keys)


def test_an_open_view_holds_off_writes(context, table):
    if context.gpu is None:
        pytest.skip("needs a GPU")
    assert table.view_open(8) != 0
    with pytest.raises(roost.ArgumentError, match="view"):
        table.insert(KEYS, KEYS)
    table.view_close()
    table.insert(KEYS, KEYS)
    assert holds_the_keys(table)
