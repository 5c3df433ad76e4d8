"""Under a launcher like Open MPI 5's, standard error is silent until it has read all results.

slow_relay.py ROOST
"""

import contextlib
import os
import select
import subprocess
import sys
import tempfile
import tty
from pathlib import Path

ROWS = b"".join(b"%d\t%d\n" % (key, 3 * key) for key in range(300))


def relay(*command, status=0, says=b" 300 "):
    reader, writer = os.openpty()
    tty.setraw(writer)
    environment = os.environ | {"PRTE_LAUNCHED": "1", "OMPI_MCA_ess_singleton_isolated": "1"}
    with subprocess.Popen(command, stdout=writer, stderr=subprocess.PIPE, env=environment) as run:
        os.close(writer)
        select.select([reader], [], [])
        early, _, _ = select.select([run.stderr], [], [], 0.2)
        results = b""
        with contextlib.suppress(OSError):  # the end of a terminal is an error
            while chunk := os.read(reader, 4096):
                results += chunk
        os.close(reader)
        summary = run.stderr.read()
    assert run.returncode == status, summary
    assert not early, summary
    assert says in summary
    return results


if b"Open" not in subprocess.check_output([os.environ["MPIEXEC_EXECUTABLE"], "--version"]):
    print("skipped: other MPI libraries refuse to start under that launcher")
    sys.exit(77)

roost = sys.argv[1]
with tempfile.TemporaryDirectory() as folder:
    rows, table = Path(folder, "rows.txt"), Path(folder, "t.roost")
    rows.write_bytes(ROWS)
    subprocess.run([roost, "build", rows, "-o", table], check=True)
    assert relay(roost, "dump", table) == ROWS
    assert relay(roost, "query", table, rows, "--progress", "-o", "/dev/stdout") == ROWS
    rows.write_bytes(ROWS + b"oops\n")
    answered = relay(roost, "query", table, rows, "--block-size", "1000", status=1, says=b"oops")
    assert answered.endswith(b"\n")
    assert ROWS.startswith(answered)
