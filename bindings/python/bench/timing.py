"""Times calls through the package against the same calls made from C, on the same arrays.

    [mpirun -n RANKS] python timing.py [--library numpy cupy torch] [--keys N] [--batches N]

The C loop is compiled here, with $CC or cc. Each figure is a median over rounds that alternate.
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
from roost import _c
from roost._libraries import adopt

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
    repeat.argtypes = (ctypes.c_void_p, ctypes.c_int, *_c.find.argtypes)
    return repeat


def move(library: str, array: Any) -> Any:
    module = importlib.import_module(library)
    return module.from_numpy(array).cuda() if library == "torch" else module.asarray(array)


def microseconds_a_call(one_round: Callable[[], Any]) -> float:
    start = time.perf_counter()
    one_round()
    return (time.perf_counter() - start) * 1e6 / CALLS_A_ROUND


def time_library(
    context: roost.Context, library: str, options: argparse.Namespace, repeat: Any
) -> None:
    n, repeats = options.keys, options.repeats
    rank = MPI.COMM_WORLD.Get_rank()
    host_keys = np.random.default_rng(rank).integers(0, 1 << 62, n)
    keys, values, out = (move(library, host_keys.copy()) for _ in range(3))
    found = move(library, np.zeros(n, bool))

    def address(array: Any) -> int:
        return adopt("array", array, True)[0].describe(array)[3] if array is not None else 0

    def compare(name: str, call: Callable[[], Any], function: Any, *arrays: Any) -> None:
        arguments = (function, CALLS_A_ROUND, table._handle, n, *map(address, arrays))

        def from_c() -> None:
            if repeat(*arguments):
                raise SystemExit(f"{name} failed in C")

        def from_python() -> None:
            for _ in range(CALLS_A_ROUND):
                call()

        rounds = [[*map(microseconds_a_call, (from_python, from_c))] for _ in range(repeats)]
        python, c = map(statistics.median, zip(*rounds, strict=True))
        if rank == 0:
            print(f"{library:6} {name:12} {n:9} {c:9.1f} {python:10.1f} {python / c:6.2f}")

    with roost.Table(context, np.int64, np.int64) as table:
        for batch in range(options.batches):
            table.insert(keys + batch, values)
        compare("find", lambda: table.find(keys), _c.find, keys, out, found)
        compare(
            "find, out=", lambda: table.find(keys, out=out, found=found), _c.find, keys, out, found
        )
        compare("assign", lambda: table.assign(keys, values), _c.assign, keys, values, None)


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
            print(f"{context.device}\narrays call              keys      C/us  Python/us  ratio")
        for library in arguments.library:
            time_library(context, library, arguments, repeat)


if __name__ == "__main__":
    main()
