"""Times calls through the package against the same calls made from C, on the same arrays.

    [mpirun -n RANKS] python timing.py [--library numpy cupy torch] [--keys N] [--batches N]

The C loop is compiled here, with $CC or cc. Each figure is a median over rounds that alternate.
A library's last line is the time to make and drop a find's two answers, without the find.
"""

import argparse
import ctypes
import importlib
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from mpi4py import MPI

import roost
from roost import _batch, _c, _rows

CALLS_A_ROUND = 20

C_LOOP = """
typedef int batch_call(void *, long long, void *, void *, void *);
int repeat(batch_call *call, int times, void *t, long long n, void *a, void *b, void *c) {
  int status = 0;
  while (times-- > 0) status |= call(t, n, a, b, c);
  return status;
}
"""


def compile_loop() -> Any:
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "loop.so")
        command = [os.environ.get("CC", "cc"), "-O2", "-shared", "-fPIC", "-xc", "-", "-o", path]
        subprocess.run(command, input=C_LOOP, text=True, check=True)
        repeat = ctypes.CDLL(path).repeat
    pointer = ctypes.c_void_p
    repeat.argtypes = (pointer, ctypes.c_int, pointer, ctypes.c_int64, pointer, pointer, pointer)
    return repeat


def move(library: str, array: Any, gpu: int | None) -> Any:
    module = importlib.import_module(library)
    if library == "torch":
        return module.from_numpy(array).to("cpu" if gpu is None else gpu)
    return module.asarray(array)


def address(library: str, array: Any) -> Any:
    if array is None:
        return None
    if library == "torch":
        return array.data_ptr()
    return array.data.ptr if library == "cupy" else array.ctypes.data


def microseconds_a_call(one_round: Callable[[], Any]) -> float:
    start = time.perf_counter()
    one_round()
    return (time.perf_counter() - start) * 1e6 / CALLS_A_ROUND


def round_of(call: Callable[[], Any]) -> Callable[[], None]:
    def one_round() -> None:
        for _ in range(CALLS_A_ROUND):
            call()

    return one_round


def time_library(
    context: roost.Context, library: str, options: argparse.Namespace, repeat: Any
) -> None:
    n, repeats = options.keys, options.repeats
    rank = MPI.COMM_WORLD.Get_rank()
    host_keys = np.random.default_rng(rank).integers(0, 1 << 62, n)
    keys, values, out = (move(library, host_keys.copy(), context.gpu) for _ in range(3))
    found = move(library, np.zeros(n, bool), context.gpu)

    def compare(name: str, call: Callable[[], Any], function: Any, *arrays: Any) -> None:
        addresses = [address(library, array) for array in arrays]

        def from_c() -> None:
            if repeat(function, CALLS_A_ROUND, table._handle, n, *addresses):
                raise SystemExit(f"{name} failed in C")

        rounds = [[*map(microseconds_a_call, (round_of(call), from_c))] for _ in range(repeats)]
        python, c = map(statistics.median, zip(*rounds, strict=True))
        if rank == 0:
            figures = f"{c:9.2f} {python:10.2f} {python - c:9.2f} {python / c:6.2f}"
            print(f"{library:6} {name:12} {n:9} {figures}")

    def time_answers() -> None:
        kind, gpu = _batch.follow(context, "keys", keys)
        empty, value, flag = _batch.empty, _rows.INT64, _rows.FLAG
        one_round = round_of(lambda: (empty(kind, gpu, n, value), empty(kind, gpu, n, flag)))
        taken = statistics.median(microseconds_a_call(one_round) for _ in range(repeats))
        if rank == 0:
            print(f"{library:6} {'two arrays':12} {n:9} {taken:30.2f}")

    find, assign = _c._library.roost_find, _c._library.roost_assign
    with roost.Table(context, np.int64, np.int64) as table:
        for batch in range(options.batches):
            table.insert(keys + batch, values)
        compare("find", lambda: table.find(keys), find, keys, out, found)
        compare(
            "find, out=", lambda: table.find(keys, out=out, found=found), find, keys, out, found
        )
        compare("assign", lambda: table.assign(keys, values), assign, keys, values, None)
    time_answers()


def main() -> None:
    parser = argparse.ArgumentParser(description="Times Python against C.")
    parser.add_argument("--library", nargs="+", default=["numpy"])
    parser.add_argument("--keys", type=int, default=10**6)
    parser.add_argument("--batches", type=int, default=1, help="that the table holds")
    parser.add_argument("--repeats", type=int, default=25)
    arguments = parser.parse_args()
    repeat = compile_loop()
    with roost.Context(MPI.COMM_WORLD) as context:
        if MPI.COMM_WORLD.Get_rank() == 0:
            print(context.device)
            print("arrays call              keys      C/us  Python/us  extra/us  ratio")
        for library in arguments.library:
            time_library(context, library, arguments, repeat)


if __name__ == "__main__":
    main()
