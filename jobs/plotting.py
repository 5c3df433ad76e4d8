"""What the plots of the benchmark's rows share."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

RATE_LABEL = "10⁹ keys a second"


@contextmanager
def svg_figure(output: Path, rows: int) -> Iterator[Figure]:
    # Text stays text, and the same rows give the same file.
    plt.rcParams.update({"font.size": 8, "svg.fonttype": "none", "svg.hashsalt": "roost"})
    figure = plt.figure(figsize=(9, 0.3 + 2.4 * rows), layout="constrained")
    yield figure
    figure.savefig(output, metadata={"Date": None})


@contextmanager
def exit_on_bad_input(parser: argparse.ArgumentParser) -> Iterator[None]:
    try:
        yield
    except KeyError as column:
        parser.exit(1, f"{parser.prog}: the column {column} is missing\n")
    except (OSError, ValueError) as error:
        parser.exit(1, f"{parser.prog}: {error}\n")
