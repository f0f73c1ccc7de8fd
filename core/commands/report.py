"""`rigbench.report`."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from rigbench.commands.pages import page_path
from rigbench.commands.pinning import suite_pins
from rigbench.commands.reference import is_reference
from rigbench.commands.suites import with_tracks
from rigbench.contracts.errors import InputError, unknown
from rigbench.contracts.plugin import as_list
from rigbench.leaderboard.board import Board, build_board, write_board_page
from rigbench.leaderboard.compact import write_packs
from rigbench.leaderboard.figures import draw_figures, figure_kinds
from rigbench.leaderboard.formatting import count, printable
from rigbench.leaderboard.merge import SourcedRow
from rigbench.leaderboard.names import display_names
from rigbench.leaderboard.paper.grid_text import SPREADS
from rigbench.leaderboard.paper.grids import Paper
from rigbench.leaderboard.paper.layout import AXES
from rigbench.leaderboard.selection import Selection
from rigbench.leaderboard.submissions import Refusal, SubmissionChecker
from rigbench.leaderboard.tables import table_text
from rigbench.notices import log
from rigbench.registry.registry import PathLike
from rigbench.registry.suite import read_suite
from rigbench.scoring.metrics import metric_named
from rigbench.store.results import NewerFormat, result_paths
from rigbench.store.score_cache import ScoreCache

if TYPE_CHECKING:
    import pandas

    from rigbench.leaderboard.figures.drawing import PaperFigure

Paths = PathLike | Iterable[PathLike]
Texts = str | Iterable[str]


@dataclass(frozen=True, repr=False)
class Report:
    paper: Paper
    refused: dict[Path, str]
    """Each result file that was refused, and why."""
    page: Path | None = None
    figures: list["PaperFigure"] = field(default_factory=list)

    @property
    def board(self) -> Board:
        """The rows, ranked by the first metric."""
        return self.paper.board

    @cached_property
    def records(self) -> list[dict[str, Any]]:
        """As for `rigbench.run`, and each scored row's `rank`, `difference`, `variants` and `rerun`.

        Each metric that was asked for is a key too.
        """
        records = self.board.records()
        for metric, board in self.paper.boards.items():
            if metric:
                scores = {
                    e.record["id"]: e.record["score"] for t in board.tables if t.metric == metric for e in t.entries
                }
                records = [record | {metric: scores.get(record["id"])} for record in records]
        return with_tracks(records, dict(self.board.tracks))

    @cached_property
    def table(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(self.records)

    @property
    def conflicts(self) -> list[str]:
        return [conflict.text for conflict in self.board.conflicts]

    def text(self, form: str = "markdown") -> str:
        """The tables in `latex`, `markdown` or `csv`."""
        return table_text(self.paper, form)

    def __repr__(self) -> str:
        return self.text()


def report(
    folders: Paths = (),
    *,
    suite: PathLike | None = None,
    rerun_here: Paths = (),
    datasets: Texts = (),
    protocols: Texts = (),
    settings: Texts = (),
    methods: Texts = (),
    metric: Texts | None = None,
    baseline: str | None = None,
    by: str | None = None,
    spread: Literal["sd", "interval", "none"] | None = None,
    percent: bool = False,
    names: Mapping[str, str] | Texts = (),
    figures: Texts = (),
    pin: bool = False,
    pack: PathLike | None = None,
    plugins: Paths = (),
    out: PathLike | None = "report",
) -> Report:
    """Merge results folders into one leaderboard, as `bench report` does. With `out=None`, no page is written.

    Rows under `rerun_here` are marked as run by the board's maintainer. `pin` draws the suite's tasks and writes its
    lock file, and may be given with no folder. `plugins` are only for drawing a suite's tasks. `datasets`,
    `protocols`, `settings` and `methods` select rows. `by`, `spread`, `percent` and `names` shape the tables of
    `text` and the `figures`, which go into `out`/figures. `pack` is a folder for compact copies of all the rows.
    """
    metrics, kinds = _words(metric), figure_kinds(_words(figures))
    chosen_metrics = [metric_named(name) for name in metrics]  # An unknown name is refused before any file is read.
    by_window = any(chosen.windows for chosen in chosen_metrics)
    if spread not in (None, *SPREADS):
        raise unknown("spread", str(spread), SPREADS)
    if pin and not suite:
        raise InputError("--pin records a suite's tasks. Name the suite with --suite FILE.toml.")
    rerun_files = _files(rerun_here)
    files = _files(folders) | rerun_files
    if not files and not pin:
        raise InputError("Name one or more results folders, as in: bench report results")
    rules = read_suite(suite) if suite else None
    pins = suite_pins(rules, pin, _paths(plugins)) if rules else []
    if not files:
        return Report(Paper({None: build_board([])}), {})

    checker = SubmissionChecker(rules, pins, by_window)
    with ScoreCache(checker.verify, "verified windows" if by_window else "verified") as cache:
        results, refused, notes = _admitted(files, cache, checker, rerun_files, bool(suite))
        if pack is not None:
            if refused:
                raise InputError("Nothing was packed, since results were refused. Remove them, or run them again.")
            packs = write_packs([result.row for result in results], Path(pack).expanduser(), files)
            log.info("Packed in %s: %.1f MB", pack, sum(path.stat().st_size for path in packs) / 1e6)

        is_sweep = by not in AXES and (by is not None or "sweep" in kinds)
        selection = Selection(as_list(datasets), as_list(protocols), as_list(settings), as_list(methods), is_sweep)
        ranked_by: Sequence[str | None] = metrics or (None,)
        tracks = {(pin.dataset, pin.protocol): pin.track for pin in pins if pin.track}
        boards = {name: build_board(results, name, baseline, selection, rules, tracks) for name in ranked_by}
        paper = Paper(boards, by, display_names(names, [result.row for result in results]), spread, percent)
        board, folder = paper.board, None if out is None else Path(out).expanduser()
        drawn = draw_figures(paper, kinds, folder and folder / "figures", required="all" not in _words(figures))
        for conflict in board.conflicts:
            log.warning("Conflict: %s", printable("\n  ".join([conflict.text, *conflict.sources])))
        page = folder and page_path(folder / "index.html")
        if page:
            write_board_page(board, page, notes)
        return Report(paper, refused, page, drawn)


def _admitted(
    files: dict[Path, Path], cache: ScoreCache, checker: SubmissionChecker, rerun: Collection[Path], of_suite: bool
) -> tuple[list[SourcedRow], dict[Path, str], list[str]]:
    """The rows that pass the checks, the messages for each refused file, and the same without paths for the page."""
    results, notes, development = [], [], 0
    messages: dict[Path, list[str]] = {}

    def refuse(path: Path, error: InputError) -> None:
        if isinstance(error, Refusal):
            message, note = f"{path}, {error}", str(error)
        else:
            message = str(error)
            note = "A file is in a newer format." if isinstance(error, NewerFormat) else "A file is damaged."
        messages.setdefault(path, []).append(message)
        notes.append(note)

    for (real_path, path), rows in zip(files.items(), cache.open(list(files.values())), strict=True):
        reference = is_reference(path)
        was_rerun = reference or (real_path in rerun if of_suite or rerun else None)
        for row in rows:
            if isinstance(row, InputError):
                refuse(path, row)
            elif of_suite and row.header.dev:
                development += 1
            else:
                try:
                    results.append(checker.admit(SourcedRow(row, str(path), was_rerun, reference)))
                except Refusal as refusal:
                    refuse(path, refusal)
    refused = {path: "\n".join(texts) for path, texts in messages.items()}
    if not results:
        causes = "\n".join(refused.values()) or "All are development rows, which a suite's board leaves out."
        raise InputError(printable(f"Every result was refused.\n{causes}"))
    for message in refused.values():
        log.error("Refused: %s", printable(message))
    if development:
        log.info("Left out %s, which a suite's board does not show.", count(development, "development row"))
    return results, refused, notes


def _words(texts: Texts | None) -> list[str]:
    """The distinct words of one text or several, in which commas separate words."""
    return list(dict.fromkeys(filter(None, (word.strip() for text in as_list(texts) for word in text.split(",")))))


def _paths(paths: Paths) -> list[Path]:
    return [Path(path).expanduser() for path in as_list(paths)]


def _files(folders: Paths) -> dict[Path, Path]:
    """Result files as they were named, by their real paths, so that none is read twice."""
    files: dict[Path, Path] = {}
    for folder in _paths(folders):
        if not folder.exists():
            raise InputError(f"{folder} does not exist. Name a folder that `bench run --out` wrote.")
        if not (paths := [folder] if folder.is_file() else result_paths(folder)):
            raise InputError(f"{folder} holds no results: they are the .parquet files in a folder named rows.")
        files |= {path.resolve(): path for path in paths}
    return files
