"""One self-contained HTML file from a template: styles, scripts and the chart library go inside it."""

import json
from dataclasses import asdict
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from rigbench import __version__
from rigbench.contracts.document import Chart, Document, Heatmap, Table
from rigbench.contracts.errors import InputError
from rigbench.leaderboard import formatting
from rigbench.paths import replacing

ASSETS = Path(__file__).parent / "assets"
WORDY_CHARACTERS = 60
"""On a phone, a table with a longer text shows each row as a paragraph."""


def write_document(document: Document, path: Path) -> None:
    figures = [
        asdict(block) | {"mark": document.mark(block), "headings": [block.title, section.title, document.title]}
        for section in document.sections
        for block in section.blocks
        if isinstance(block, Chart | Heatmap)
    ]
    write_page("document.jinja", path, document=document, figures=figures)


def write_page(template: str, path: Path, **context: Any) -> None:
    page = _environment().get_template(template).render(context)
    try:
        with replacing(Path(path)) as partial:
            partial.write_bytes(page.encode())
    except OSError as error:
        raise InputError(f"Cannot write {path} ({error.strerror}). Choose another place with --out.") from None


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(ASSETS), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.globals.update(asset=_asset, plotly=_plotly, formatting=formatting, version=__version__)
    environment.filters["script_json"] = _script_json
    environment.tests["wordy"] = _is_wordy
    return environment


def _is_wordy(table: Table) -> bool:
    return any(isinstance(cell, str) and len(cell) > WORDY_CHARACTERS for row in table.rows for cell in row)


def _asset(name: str) -> Markup:
    return Markup((ASSETS / name).read_text(encoding="utf-8"))


def _plotly() -> Markup:
    """Plotly's JavaScript. Importing the package to ask for it would take longer than the whole page."""
    spec = find_spec("plotly")
    if not spec or not spec.origin:
        raise InputError("Pages need the plotly package. Install it with: pip install plotly")
    return Markup((Path(spec.origin).parent / "package_data" / "plotly.min.js").read_text(encoding="utf-8"))


def _script_json(value: Any) -> Markup:
    """A JavaScript literal that is safe inside a script element. NaN stays NaN."""
    return Markup(json.dumps(value, separators=(",", ":"), default=lambda item: item.tolist()).replace("<", "\\u003c"))
