#!/usr/bin/env python3
"""Plots the rows of `roost bench --sweep ... --csv` as one SVG, but for the sweep of options."""

import argparse
import csv
import math
from collections import defaultdict
from pathlib import Path
from typing import Literal, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from plotting import RATE_LABEL, exit_on_bad_input, svg_figure

AXIS_LABELS = {
    "batch": "keys a call",
    "table": "keys in the table",
    "load": "load",
    "hit-ratio": "share of the keys present",
    "shape": "key shape",
    "width": "bytes of key + value",
}
SIZE_SWEEPS = ("batch", "table")
NUMERIC_SWEEPS = (*SIZE_SWEEPS, "load", "hit-ratio")
COLOURS = {"insert": "#d55e00", "find": "#0072b2", "find, absent": "#009e73"}
Dash = Literal["-", "--", "-.", ":"]
DASHES: tuple[Dash, ...] = ("-", "--", "-.", ":")
PEER_ALPHA = 0.4
PANELS_A_ROW = 3


class Curve(NamedTuple):
    call: str
    width: str  # empty in the sweep over widths
    is_peer: bool


# The rate at each point of each curve of each sweep.
Sweeps = dict[str, dict[Curve, dict[str, float]]]


def call_of(line: str) -> str:
    if line == "find-absent":
        return "find, absent"
    return "find" if line.startswith("find") else "insert"


def read_rows(path: Path, is_peer: bool, sweeps: Sweeps) -> None:
    with path.open(newline="") as file:
        # The rows of several runs may follow each other, each with its heading.
        rows = [row for row in csv.DictReader(file) if row.get("sweep") in AXIS_LABELS]
    if not rows:
        raise ValueError(f"{path} has no rows of a sweep")
    for row in rows:
        width = "" if row["sweep"] == "width" else f"{row['key_size']}+{row['value_size']}"
        curve = Curve(call_of(row["line"]), width, is_peer)
        sweeps[row["sweep"]].setdefault(curve, {})[row["point"]] = float(row["rate"])


def draw_panel(
    axes: Axes, sweep: str, curves: dict[Curve, dict[str, float]], dashes: dict[str, Dash]
) -> None:
    names = list(dict.fromkeys(point for rates in curves.values() for point in rates))
    numeric = sweep in NUMERIC_SWEEPS
    for curve, rates in curves.items():
        axes.plot(
            [float(point) if numeric else names.index(point) for point in rates],
            list(rates.values()),
            color=COLOURS[curve.call],
            linestyle=dashes.get(curve.width, "-"),
            linewidth=1,
            marker="x" if curve.is_peer else ".",
            markersize=3,
            alpha=PEER_ALPHA if curve.is_peer else 1,
        )
    if not numeric:
        axes.set_xticks(range(len(names)), names, rotation=45, horizontalalignment="right")
    if sweep in SIZE_SWEEPS:
        axes.set_xscale("log")
    if sweep in (*SIZE_SWEEPS, "width"):
        axes.set_yscale("log")
    else:
        axes.set_ylim(bottom=0)
    axes.set_xlabel(AXIS_LABELS[sweep])
    axes.grid(linewidth=0.3)


def legend_entries(dashes: dict[str, Dash], peer_name: str | None) -> list[Line2D]:
    entries = [Line2D([], [], color=colour, label=call) for call, colour in COLOURS.items()]
    for width, dash in dashes.items():
        entries.append(Line2D([], [], color="black", linestyle=dash, label=f"{width} bytes"))
    if peer_name:
        entries.append(Line2D([], [], color="black", marker="x", alpha=PEER_ALPHA, label=peer_name))
    return entries


def plot(sweeps: Sweeps, peer_name: str | None, figure: Figure, rows: int) -> None:
    widths = sorted({curve.width for curves in sweeps.values() for curve in curves} - {""})
    dashes = {width: DASHES[i % len(DASHES)] for i, width in enumerate(widths)}
    for i, sweep in enumerate(name for name in AXIS_LABELS if name in sweeps):
        axes = figure.add_subplot(rows, min(len(sweeps), PANELS_A_ROW), i + 1)
        draw_panel(axes, sweep, sweeps[sweep], dashes)
        if i % PANELS_A_ROW == 0:
            axes.set_ylabel(RATE_LABEL)
    entries = legend_entries(dashes, peer_name)
    figure.legend(handles=entries, loc="outside upper center", ncols=len(entries), frameon=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sweeps", type=Path, help="the CSV file")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the SVG file")
    parser.add_argument("--peer", type=Path, help="another table's CSV, with the same columns")
    parser.add_argument("--peer-name", default="peer", help="what the legend calls it")
    options = parser.parse_args()
    sweeps: Sweeps = defaultdict(dict)
    with exit_on_bad_input(parser):
        read_rows(options.sweeps, False, sweeps)
        if options.peer:
            read_rows(options.peer, True, sweeps)
        rows = math.ceil(len(sweeps) / PANELS_A_ROW)
        with svg_figure(options.output, rows) as figure:
            plot(sweeps, options.peer_name if options.peer else None, figure, rows)


if __name__ == "__main__":
    main()
