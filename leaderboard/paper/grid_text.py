"""Grids as LaTeX, Markdown or CSV."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil
from statistics import fmean
from typing import Any

from rigbench.leaderboard.formatting import MARKS, count
from rigbench.leaderboard.markup import csv_table, latex_tabular, latex_text, markdown_table, markdown_text
from rigbench.leaderboard.paper.grids import Cell, Grid, Line
from rigbench.leaderboard.paper.layout import AXES
from rigbench.scoring.fits import distinct_tasks
from rigbench.scoring.metrics import METRICS

SPREADS = ("sd", "interval", "none")
MISSING = "\N{EN DASH}"
CONTROL = "No-signal control"
LATEX_COLUMNS = {"sd": 5, "interval": 4, "none": 13}
"""A grid with more columns of scores is printed in parts, one under another."""
LATEX_LINES = 36
"""Parts go into a further table beyond this many lines, which leaves a page room for the caption."""


@dataclass(frozen=True)
class Markup:
    text: Callable[[str], str]
    bold: str
    superscript: str


LATEX = Markup(latex_text, r"\textbf{%s}", r"\textsuperscript{%s}")
MARKDOWN = Markup(markdown_text, "**%s**", "<sup>%s</sup>")


@dataclass(frozen=True)
class GridText:
    grid: Grid
    spread: str
    percent: bool

    def latex(self) -> str:
        head, *body, control = self._rows(LATEX)
        fixed = len(head) - len(self._headings())
        parts = ceil((len(head) - fixed) / LATEX_COLUMNS[self.spread])
        size = ceil((len(head) - fixed) / parts)
        blocks: list[list[list[str]]] = []
        for start in range(fixed, len(head), size):
            for rows in ([head], body, [control]):
                blocks.append([row[:fixed] + (row[start : start + size] + [""] * size)[:size] for row in rows])
        step, caption = 3 * max(1, LATEX_LINES // (len(body) + 2)), f"{self.title}. {self._method()}"
        alignment = "l" + "r" * (fixed - 1) + "c" * size
        return "".join(
            self._latex_float(
                f"{self.title}, continued." if start else caption, alignment, blocks[start : start + step]
            )
            for start in range(0, len(blocks), step)
        )

    def _latex_float(self, caption: str, alignment: str, blocks: list[list[list[str]]]) -> str:
        lines = [
            r"\begin{table*}[tbp]",
            r"\centering\small",
            rf"\caption{{{latex_text(caption)}}}\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            *latex_tabular(alignment, *blocks),
        ]
        lines[-1] += "}"
        if notes := self._notes():
            lines.append(rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {latex_text(notes)}}}")
        return "\n".join([*lines, r"\end{table*}"]) + "\n"

    def markdown(self) -> str:
        rows = self._rows(MARKDOWN)
        return markdown_table(self.title, "l" + "r" * (len(rows[0]) - 1), rows, f"{self._method()} {self._notes()}")

    def records(self) -> list[dict[str, Any]]:
        """One for each line. `best`, `tied` and `leaky` name columns."""
        grid, scale, records = self.grid, 100.0 if self.percent else 1.0, []
        common: dict[str, Any] = {"table": grid.title, "metric": None if grid.by == "metric" else grid.metric}
        for line in grid.lines:
            cells = {name: cell for name, cell in zip(self._headings(), self._cells(line), strict=True) if cell}
            record = common | {
                "method": line.label,
                "marks": "; ".join([*grid.marks, *line.caveats]),
                "parameters": max(line.parameter_counts, default=None),
                "best": "; ".join(name for name, cell in cells.items() if cell.best),
                "tied": "; ".join(name for name, cell in cells.items() if cell.tied),
                "leaky": "; ".join(name for name, cell in cells.items() if cell.leaky),
            }
            numbers = {"sd": ["sd"], "interval": ["low", "high"], "none": []}[self.spread]
            for name, cell in cells.items():
                values = {name: cell.score.mean} | {f"{name} {key}": getattr(cell.score, key) for key in numbers}
                record |= {key: value and scale * value for key, value in values.items()}
            records.append(record)
        controls = {name: scale * value for name, value in zip(self._headings(), self._controls(), strict=True)}
        return [*records, common | {"method": CONTROL, "marks": "; ".join(grid.marks)} | controls]

    @property
    def title(self) -> str:
        grid = self.grid
        score = ("Scores" if grid.by == "metric" else METRICS[grid.metric].title) + (" (%)" if self.percent else "")
        axis = "" if grid.by == "metric" else f" by {grid.axis}"
        return f"{score}{axis}: {grid.title}" + (f" ({', '.join(grid.marks)})" if grid.marks else "")

    def _headings(self) -> list[str]:
        return [*(column.label for column in self.grid.columns), *(["Average"] if self.grid.has_average else [])]

    def _cells(self, line: Line) -> list[Cell | None]:
        return [*line.cells, line.average] if self.grid.has_average else line.cells

    def _controls(self) -> list[float]:
        controls = [column.control for column in self.grid.columns]
        return [*controls, fmean(controls)] if self.grid.has_average else controls

    def _footnotes(self) -> dict[str, str]:
        """A number for each caveat."""
        caveats = dict.fromkeys(caveat for line in self.grid.lines for caveat in line.caveats)
        return {caveat: str(number) for number, caveat in enumerate(caveats, 1)}

    def _rows(self, markup: Markup) -> list[list[str]]:
        """The heading, the lines and the control."""
        footnotes, sized = self._footnotes(), any(line.parameter_counts for line in self.grid.lines)
        rows = [["Method", "Parameters", *map(markup.text, self._headings())]]
        for line in self.grid.lines:
            notes = ",".join(sorted((footnotes[caveat] for caveat in line.caveats), key=int))
            label = markup.text(line.label) + (markup.superscript % f"({notes})" if notes else "")
            scores = [self._score(cell, markup) for cell in self._cells(line)]
            rows.append([label, markup.text(_sizes(line.parameter_counts)), *scores])
        rows.append([CONTROL, "", *map(self._number, self._controls())])
        return rows if sized else [[row[0], *row[2:]] for row in rows]

    def _number(self, value: float) -> str:
        return f"{100 * value:.1f}" if self.percent else f"{value:.3f}"

    def _score(self, cell: Cell | None, markup: Markup) -> str:
        if cell is None:
            return markup.text(MISSING)
        score, text = cell.score, self._number(cell.score.mean)
        if cell.best:
            text = markup.bold % text
        if self.spread == "sd" and score.sd is not None:
            text += f" {markup.text('±')} {self._number(score.sd)}"
        elif self.spread == "interval":
            text += " " + markup.text(f"({self._number(score.low)}\N{EN DASH}{self._number(score.high)})")
        mark = "†" if cell.leaky else "↓" if cell.worse else ""
        return text + (mark and markup.superscript % markup.text(mark))

    def _method(self) -> str:
        """What the numbers are."""
        grid = self.grid
        spread = {"sd": "Mean ± SD", "interval": "Mean (95% interval)", "none": "Mean"}[self.spread]
        if self.spread == "sd" and _task_counts(grid) == {1}:
            spread = "Score"
        sentences = [f"{spread} over {task_counts(grid)}."]
        if grid.has_average:
            columns = count(len(grid.columns), grid.by if grid.by in AXES else "column")
            sentences.append(f"Average: the mean{' ± SD' if self.spread == 'sd' else ''} over the {columns}.")
        cells = [cell for line in grid.lines for cell in self._cells(line) if cell]
        if any(cell.best for cell in cells):
            differs = any(cell.worse for cell in cells)
            worse = "↓: significantly worse than another score" if differs else "No difference is significant"
            sentences.append(
                f"Bold: the best of {'the table' if grid.of_variants else 'each column'}. {worse} "
                "(paired, at the 5% level, corrected for the number of pairs)."
            )
        return " ".join(sentences)

    def _notes(self) -> str:
        grid = self.grid
        notes = [f"({number}) {caveat[0].upper()}{caveat[1:]}." for caveat, number in self._footnotes().items()]
        if any(cell is None for line in grid.lines for cell in line.cells):
            notes.append(f"{MISSING} Not run, skipped or failed.")
        if any("leaky" in table.marks for table in grid.tables):
            notes.append(f"† Leaky. {MARKS['leaky']}")
        return " ".join([*notes, *(MARKS[mark] for mark in grid.marks if mark != "leaky"), *grid.warnings])


def task_counts(grid: Grid) -> str:
    """How many tasks stand behind each score."""
    tasks = _task_counts(grid)
    return count(max(tasks), "task") if len(tasks) == 1 else f"{min(tasks)} to {max(tasks)} tasks"


def _task_counts(grid: Grid) -> set[int]:
    return {distinct_tasks(table.rows[0]) for table in grid.tables}


def grids_csv(texts: Sequence[GridText]) -> str:
    records = [record for text in texts for record in text.records()]
    return csv_table(list(dict.fromkeys(name for record in records for name in record)), records)


def _sizes(counts: Sequence[int]) -> str:
    """A number of parameters, such as 54.5k, or their range."""

    def short(number: int) -> str:
        rounded = float(f"{number:.3g}")
        scale, suffix = (1e6, "M") if rounded >= 1e6 else (1e3, "k") if rounded >= 1e3 else (1, "")
        return f"{rounded / scale:g}{suffix}"

    return "\N{EN DASH}".join(dict.fromkeys(map(short, (counts[0], counts[-1])))) if counts else ""
