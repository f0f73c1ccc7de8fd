"""Demšar's critical-difference diagram."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import ceil
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from rigbench.contracts.errors import Skip
from rigbench.contracts.row import Row
from rigbench.leaderboard.figures.drawing import (
    COLUMN_INCHES,
    LETTER_INCHES,
    PaperFigure,
    finished,
    label_text,
    new_figure,
)
from rigbench.leaderboard.formatting import count
from rigbench.leaderboard.paper.grids import Grid, Paper
from rigbench.scoring.friedman import Friedman, friedman
from rigbench.scoring.intervals import ALPHA
from rigbench.scoring.metrics import METRICS

LINE_INCHES = 0.16
BAR_STEP = 0.45
"""In lines."""


def draw(paper: Paper) -> Iterator[PaperFigure]:
    """Over datasets, or with `by="setting"` over one dataset's settings."""
    figures = list(filter(None, map(_diagram, paper.grids("setting" if paper.by == "setting" else "dataset"))))
    if not figures:
        raise Skip(
            "It needs two methods that ran on two or more datasets, under one protocol and without a leak. "
            "For the settings of one dataset, add --by setting."
        )
    return iter(figures)


def _diagram(grid: Grid) -> PaperFigure | None:
    """A column with a leaky score is left out, as is a method that did not run on the others."""
    rows = {
        index: {
            str(number): cell.entry.row
            for number, line in enumerate(grid.lines)
            if (cell := line.cells[index]) and cell.entry
        }
        for index, column in enumerate(grid.columns)
        if all(table.ranked for table in column.tables)
    }
    numbers, shared = _shared_variants(list(rows.values()))
    used = [index for index, column in rows.items() if column in shared]
    if len(used) < 2:
        return None
    lines = [grid.lines[int(number)] for number in numbers]
    scores = np.array([[cell.score.mean for line in lines if (cell := line.cells[index])] for index in used])
    metric = METRICS[grid.metric]
    test = friedman(metric.sign * scores)
    sentences = [
        f"Mean rank by {metric.title} over {count(len(used), grid.by)}: {grid.title}.",
        f"Friedman's test gives p = {test.p_value:.2g}.",
        f"A bar joins methods that differ by less than Nemenyi's critical difference, {test.critical_difference:.2f}."
        if test.p_value < ALPHA
        else "No difference is significant, so one bar joins all methods.",
        "Both tests are at the 5% level.",
    ]
    left_out = [line.label for number, line in enumerate(grid.lines) if str(number) not in numbers]
    left_out += [column.label for index, column in enumerate(grid.columns) if index not in used]
    if left_out:
        sentences.append(f"Left out, as leaky or incomplete: {', '.join(left_out)}.")
    marks = grid.marks
    if grid.by == "setting":
        marks = [*marks, "settings share runs"]
        sentences.append("Settings share runs, while the test assumes that they are independent, so p is too small.")
    figure = _figure(test, [label_text(line.label) for line in lines])
    return finished(
        f"critical-difference {grid.title} {grid.metric}", figure, " ".join(sentences), marks, grid.warnings
    )


def _shared_variants(tables: list[dict[str, Row]]) -> tuple[list[str], list[dict[str, Row]]]:
    """The most common variants and the tables that hold them all: the most rows, over several datasets if possible."""
    counts = Counter(variant for table in tables for variant in table)
    by_count = sorted(counts, key=lambda variant: (-counts[variant], variant))
    best: tuple[list[str], list[dict[str, Row]]] = [], []
    best_coverage = (False, 0)
    for size, variant in enumerate(by_count, 1):
        tables = [table for table in tables if variant in table]
        coverage = len({table[variant].header.data_id for table in tables}) > 1, size * len(tables)
        if size > 1 and coverage >= best_coverage:
            best, best_coverage = (sorted(by_count[:size]), tables), coverage
    return best


def _figure(test: Friedman, labels: Sequence[str]) -> Figure:
    """The axis of ranks is at height 0, and heights count lines of text downwards."""
    methods, order = len(labels), test.ranks.argsort(kind="stable")
    half = ceil(methods / 2)
    first = 0.9 + BAR_STEP * len(test.groups)
    longest = [max(len(labels[index]) for index in side) for side in (order[:half], order[half:])]
    width = (
        COLUMN_INCHES
        if LETTER_INCHES * (sum(longest) + 14) + max(1.1, 0.13 * methods) < COLUMN_INCHES
        else 2 * COLUMN_INCHES
    )
    figure = new_figure(LINE_INCHES * (first + half + 3), width)
    axes = figure.add_subplot()
    axes.set_axis_off()
    overhang = 0.04 * (methods - 1)
    axes.set(xlim=(1 - overhang, methods + overhang), ylim=(first + half - 0.5, -3))
    ink: dict[str, Any] = {"color": "black", "linewidth": 0.7, "clip_on": False}
    axes.plot([1, methods], [0, 0], **ink)
    for rank in range(1, methods + 1):
        axes.plot([rank, rank], [0, -0.25], **ink)
        if methods <= 20 or rank % 5 == 0 or rank == 1:
            axes.text(rank, -0.35, str(rank), ha="center", va="bottom", size=7)
    end = min(1 + test.critical_difference, methods)
    axes.plot([1, end], [-1.8, -1.8], **ink, marker="|", markevery=[0] if end == methods else None)
    heading = f"CD = {test.critical_difference:.2f}, Friedman p = {test.p_value:.2g}"
    axes.text(1, -2.1, heading, va="bottom", size=7, in_layout=False)
    for place, index in enumerate(order):
        rank, is_left = test.ranks[index], place < half
        edge, height = (1 - overhang, first + place) if is_left else (methods + overhang, first + methods - 1 - place)
        axes.plot([rank, rank, edge], [0, height, height], **ink)
        text = f"{labels[index]} ({rank:.2f}) " if is_left else f" ({rank:.2f}) {labels[index]}"
        axes.text(edge, height, text, ha="right" if is_left else "left", va="center", size=7)
    for number, group in enumerate(test.groups):
        ends = test.ranks[[group[0], group[-1]]] + np.array([-0.3, 0.3]) * overhang
        axes.plot(ends, [0.5 + BAR_STEP * number] * 2, color="black", linewidth=2.5, solid_capstyle="butt")
    return figure
