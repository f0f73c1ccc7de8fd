"""Tables as LaTeX, Markdown or CSV. Users' text is escaped in each format."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rigbench.leaderboard.formatting import single_line

_GREEK_NAMES = {  # The other letters look like Latin ones, and have no command.
    letter: unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")
    for letter in "ΓΔΘΛΞΠΣΦΨΩαβγδεζηθικλμνξπρστυφχψω"
}
_GREEK = {letter: rf"$\{name.title() if letter.isupper() else name.lower()}$" for letter, name in _GREEK_NAMES.items()}
_LATEX = str.maketrans({
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "`": r"\textasciigrave{}", "*": "{*}",
    "→": r"$\rightarrow$", "↓": r"$\downarrow$", "±": r"$\pm$", "\N{MINUS SIGN}": "$-$",
    "\N{EN DASH}": r"\textendash{}", "†": r"$\dagger$",
    **{mark: "\\" + mark for mark in "&%$#_{}"}, **_GREEK,
})  # fmt: skip


def latex_text(text: str) -> str:
    return re.sub("-(?=-)", "-{}", single_line(text).translate(_LATEX))


def latex_tabular(alignment: str, *blocks: Sequence[Sequence[str]]) -> list[str]:
    """The lines of a `booktabs` table, with a rule between its blocks of rows. The first block is the heading."""
    lines = [rf"\begin{{tabular}}{{{alignment}}}"]
    for index, rows in enumerate(blocks):
        lines += [r"\midrule" if index else r"\toprule", *(" & ".join(cells) + r" \\" for cells in rows)]
    return [*lines, r"\bottomrule", r"\end{tabular}"]


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#@]|:(?=//|\w+:)|(?<=www)\.", r"\\\g<0>", single_line(text))


def markdown_table(title: str, alignment: str, rows: Sequence[Sequence[str]], caption: str) -> str:
    """The first row is the heading. Only the cells have been escaped already."""
    rule = ["---" if side == "l" else "---:" for side in alignment]
    grid = "\n".join(f"| {' | '.join(cells)} |" for cells in (rows[0], rule, *rows[1:]))
    return f"### {markdown_text(title)}\n\n{grid}\n\n{markdown_text(caption)}\n"


def csv_table(columns: Sequence[str], records: Iterable[Mapping[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_csv_cell, columns))
    writer.writerows([_csv_cell(record.get(name)) for name in columns] for record in records)
    return text.getvalue()


def _csv_cell(value: Any) -> Any:
    if isinstance(value, str):
        # A spreadsheet would run a cell that starts like a formula.
        text = single_line(value)
        return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
    return round(value, 6) if isinstance(value, float) else value
