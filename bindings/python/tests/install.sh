#!/usr/bin/env bash
# Installs the package with pip into a fresh environment, and uses it from outside the checkout.
# pip fetches the package's dependencies.
#
#   install.sh PYTHON LAUNCH
set -euo pipefail

root=$(cd "$(dirname "$0")/../../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"$1" -m venv environment
environment/bin/pip install --quiet "$root" --config-settings cmake.define.ROOST_CUDA=OFF
ls environment/lib/python*/site-packages/roost/{py.typed,_batch.pyi}
"$2" 3 environment/bin/python -c '
import numpy, roost
from mpi4py import MPI
with roost.Context(MPI.COMM_WORLD) as context, roost.Table(context, "int64") as table:
    table.insert(numpy.array([MPI.COMM_WORLD.rank]))
    assert table.size() == 3
'
