"""What all figures share: a journal's column width, styles that survive greyscale print, marks and saving."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from rigbench.contracts.errors import InputError
from rigbench.leaderboard.formatting import MARKS, single_line
from rigbench.leaderboard.paper.grids import Paper
from rigbench.paths import replacing

COLUMN_INCHES = 3.5
CREATOR = "rigbench figure"
COLOURS = ("#000000", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
"""Okabe and Ito's, for colour-blind readers. Markers and dashes tell lines apart without them."""
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*", "<", ">", "p", "h", "d", (6, 1, 0), (4, 1, 0), (3, 1, 0))
DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
MAX_LABEL = 60
LETTER_INCHES = 0.062
"""About the width of a letter in a label."""
SLANTED: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
STYLE: dict[Any, Any] = {
    "font.size": 8, "axes.labelsize": 8, "xtick.labelsize": 7, "ytick.labelsize": 7, "legend.fontsize": 7,
    "legend.frameon": False, "legend.columnspacing": 1.0, "legend.handletextpad": 0.5,
    "axes.linewidth": 0.6, "xtick.major.width": 0.6, "ytick.major.width": 0.6,
    "axes.spines.top": False, "axes.spines.right": False, "lines.linewidth": 1.0, "lines.markersize": 4,
    "text.parse_math": False, "text.usetex": False,  # A name with a dollar sign is only a name.
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "svg.hashsalt": CREATOR,  # The same rows give the same bytes.
}  # fmt: skip


@dataclass(frozen=True)
class PaperFigure:
    name: str
    figure: Figure
    caption: str
    paths: tuple[Path, ...] = ()
    """Its SVG, its PDF and its caption, once saved."""


def journal_style() -> AbstractContextManager[None]:
    return matplotlib.rc_context(STYLE)


def new_figure(height: float, width: float = COLUMN_INCHES) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def line_style(index: int) -> dict[str, Any]:
    styles: dict[str, Sequence[Any]] = {"color": COLOURS, "marker": MARKERS, "linestyle": DASHES}
    return {name: values[index % len(values)] for name, values in styles.items()}


def changed(style: dict[str, Any], **changes: Any) -> dict[str, Any]:
    return style | changes


def method_styles(paper: Paper, methods: Sequence[str]) -> list[dict[str, Any]]:
    """A style for each line. A method has the same one in every figure, and its further variants take free ones."""
    rows = [row for table in paper.board.tables for row in table.rows]
    ordered = sorted((paper.board.places[row.header.id].get("method", 0), row.header.method) for row in rows)
    known = list(dict.fromkeys(method for _, method in ordered))
    free = (index for index in itertools.count() if index >= len(known) or known[index] not in methods)
    return [line_style(next(free) if name in methods[:i] else known.index(name)) for i, name in enumerate(methods)]


def label_text(text: str) -> str:
    """On one line. A long text loses its middle, since variants often differ at the end."""
    text = single_line(text)
    return text if len(text) <= MAX_LABEL else f"{text[: MAX_LABEL // 2]}…{text[-MAX_LABEL // 2 :]}"


def add_legend(figure: Figure, handles: Sequence[Artist], labels: Sequence[str], handle_length: float = 2.8) -> None:
    """Under the axes, in as many columns as fit. The figure grows by its height."""
    texts, (width, height) = list(map(label_text, labels)), figure.get_size_inches()
    for columns in range(min(len(texts), 6), 0, -1):
        legend = figure.legend(handles, texts, loc="outside lower center", ncols=columns, handlelength=handle_length)
        box = legend.get_window_extent().transformed(figure.dpi_scale_trans.inverted())
        if box.width < width - 0.1 or columns == 1:
            figure.set_size_inches(max(width, box.width + 0.1), height + box.height)
            return
        legend.remove()


def finished(name: str, figure: Figure, caption: str, marks: Sequence[str], warnings: Sequence[str]) -> PaperFigure:
    """A figure has no title, since a journal sets the caption. Its marks, such as `simulated`, stand in the picture."""
    if marks:
        figure.suptitle(", ".join(marks).capitalize(), x=0.99, ha="right", size=7, style="italic")
        figure.set_figheight(figure.get_figheight() + 0.15)
    sentences = [caption, *(MARKS[mark] for mark in marks if mark in MARKS), *warnings]
    words = re.sub(r"(?<!\w)[-\N{MINUS SIGN}](?=\d)", "minus", name).replace("→", " to ")
    return PaperFigure(re.sub(r"[\W_]+", "-", words).strip("-")[:100].lower(), figure, " ".join(sentences))


def save_all(figures: Sequence[PaperFigure], folder: Path) -> list[PaperFigure]:
    """A file that rigbench did not write is never overwritten."""
    uses: Counter[str] = Counter()
    saved = []
    for figure in figures:
        uses[figure.name] += 1
        name = figure.name if uses[figure.name] == 1 else f"{figure.name}_{uses[figure.name]}"
        saved.append(replace(figure, name=name, paths=tuple(folder / f"{name}.{end}" for end in ("svg", "pdf", "txt"))))
    try:
        for path in (path for figure in saved for path in figure.paths):
            if path.exists() and CREATOR.encode() not in path.read_bytes():
                raise InputError(f"{path} is not a file that rigbench wrote. Move it, or choose another --out.")
        for figure in saved:
            *pictures, caption = figure.paths
            for path, date in zip(pictures, ("Date", "CreationDate"), strict=True):
                with replacing(path) as partial:
                    figure.figure.savefig(partial, format=path.suffix[1:], metadata={"Creator": CREATOR, date: None})
            caption.write_text(f"Caption of a {CREATOR}:\n\n{figure.caption}\n", "utf-8")
    except OSError as error:
        raise InputError(f"Cannot write into {folder}: {error.strerror}. Choose another --out.") from None
    return saved
