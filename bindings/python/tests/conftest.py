"""Every rank runs the same tests, on the back end that ROOST_BACKEND names."""

import importlib.util
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest
from mpi4py import MPI

import roost

SKIPPED_STATUS = 77


class Kind:
    """Moves arrays between NumPy and one library on one device."""

    def __init__(self, name):
        self.name = name
        self.module = importlib.import_module(name.split("-")[0])

    def of(self, array, dtype=None):
        array = np.array(array, dtype)
        if self.name.startswith("torch"):
            return self.module.from_numpy(array).to(self.name.split("-")[1])
        return self.module.asarray(array)

    def read(self, array):
        """Also checks that the answer came in kind."""
        if self.name.startswith("torch"):
            assert array.device.type == self.name.split("-")[1]
            return array.cpu().numpy()
        assert type(array) is self.module.ndarray
        return array.get() if self.name == "cupy" else array

    def list(self, array):
        return self.read(array).tolist()


def make_kind(context, name):
    if name in ("cupy", "torch-cuda") and context.gpu is None:
        pytest.skip("needs a GPU")
    if not importlib.util.find_spec(name.split("-")[0]):
        pytest.skip(f"needs {name}")
    kind = Kind(name)
    if name == "cupy":
        kind.module.cuda.Device(context.gpu).use()
    if name == "torch-cuda":
        kind.module.cuda.set_device(context.gpu)
    return kind


@pytest.fixture(scope="session")
def context():
    try:
        # With a timeout, a failed assertion on one rank ends the others too.
        context = roost.Context(MPI.COMM_WORLD, timeout=60)
    except roost.UnavailableError as error:
        pytest.exit(f"skipped: {error}", SKIPPED_STATUS)
    with context:
        yield context


@pytest.fixture(params=["numpy", "torch-cpu", "cupy", "torch-cuda"])
def kind(request, context):
    return make_kind(context, request.param)


@pytest.fixture(params=["cupy", "torch-cuda"])
def gpu_kind(request, context):
    return make_kind(context, request.param)


@pytest.fixture
def cupy(context):
    return make_kind(context, "cupy").module


@pytest.fixture
def torch(context):
    return make_kind(context, "torch-cuda").module


@pytest.fixture
def table(context):
    with roost.Table(context, np.int64, np.int64) as table:
        yield table


@pytest.fixture
def folder():
    comm = MPI.COMM_WORLD
    path = comm.bcast(tempfile.mkdtemp() if comm.rank == 0 else None)
    yield Path(path)
    comm.barrier()
    if comm.rank == 0:
        shutil.rmtree(path)
