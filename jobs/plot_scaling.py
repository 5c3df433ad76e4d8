#!/usr/bin/env python3
"""Plots the rows of jobs/slurm/scaling.sh as one SVG, each curve beside its ideal."""

import argparse
import csv
from collections import defaultdict
from pathlib import Path

from matplotlib.axes import Axes
from plotting import RATE_LABEL, exit_on_bad_input, svg_figure

# The rate on each rank count, for each line of the benchmark.
Curves = dict[str, dict[int, float]]


def read_rows(path: Path) -> dict[str, Curves]:
    scalings: dict[str, Curves] = defaultdict(lambda: defaultdict(dict))
    with path.open(newline="") as file:
        for row in csv.DictReader(file):
            if row["unit"] == "G/s" and not row["line"].startswith("ceiling-"):
                line = f"{row['line']}, {row['key_size']}+{row['value_size']} bytes"
                scalings[row["scaling"]][line][int(row["ranks"])] = float(row["rate"])
    if not scalings:
        raise ValueError(f"{path} has no rows that count keys")
    return scalings


def draw_panel(axes: Axes, scaling: str, curves: Curves) -> None:
    for line, rates in curves.items():
        ranks = sorted(rates)
        (curve,) = axes.plot(ranks, [rates[n] for n in ranks], ".-", linewidth=1, label=line)
        ideal = [rates[ranks[0]] * n / ranks[0] for n in ranks]
        axes.plot(ranks, ideal, ":", linewidth=0.7, color=curve.get_color())
    counts = sorted({n for rates in curves.values() for n in rates})
    axes.set(xscale="log", yscale="log", xlabel="ranks", ylabel=RATE_LABEL)
    axes.set_title(f"{scaling} scaling (dotted: ideal)")
    axes.set_xticks(counts, [str(n) for n in counts])
    axes.set_xticks([], minor=True)
    axes.grid(linewidth=0.3)
    axes.legend(frameon=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path, help="the CSV file")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the SVG file")
    options = parser.parse_args()
    with exit_on_bad_input(parser), svg_figure(options.output, rows=1) as figure:
        scalings = read_rows(options.rows)
        for i, (scaling, curves) in enumerate(scalings.items()):
            draw_panel(figure.add_subplot(1, len(scalings), i + 1), scaling, curves)


if __name__ == "__main__":
    main()
