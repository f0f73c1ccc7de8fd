"""Which grid, column and line each scored row belongs in."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from rigbench.contracts.errors import unknown
from rigbench.contracts.row import Header
from rigbench.leaderboard.means import Tracks
from rigbench.leaderboard.names import DisplayNames, with_minus
from rigbench.leaderboard.ranked_tables import RankedTable, TableEntry
from rigbench.leaderboard.row_parameters import (
    ABSENT,
    KINDS,
    NOISE,
    SweptParameter,
    changed_paths,
    protocol_without_noise,
    split_setting,
)
from rigbench.registry.spec import format_spec
from rigbench.scoring.metrics import METRICS

AXES = ("setting", "dataset", "protocol", "metric")
"""What columns can be, besides the values of a parameter."""
POOLED = object()
"""The column of a row of the setting `all`, which holds the tasks of the other columns."""


@dataclass(frozen=True)
class Placed:
    table: RankedTable
    entry: TableEntry
    grid: tuple[Any, ...]
    title: str
    column: Any
    """A label, a parameter's value, `POOLED`, or `ABSENT` for a method that lacks the parameter."""
    line: tuple[str, ...]
    label: str
    is_variant: bool
    """Whether columns are variants of the methods, so that they compete with each other."""


def place_rows(tables: Sequence[RankedTable], by: str, names: DisplayNames, tracks: Tracks) -> Iterator[Placed]:
    """`tracks` has a suite's track for each dataset and protocol."""
    headers = [row.header for table in tables for row in table.rows]
    parameter = None if by in AXES else SweptParameter.find(by, headers)
    if by not in AXES and not parameter:
        raise unknown("value of --by", by, {*AXES, *swept_names(headers)})
    variants = parameter is not None and parameter.kind == "method"
    divided = {(header.data_id, header.protocol) for header in headers if split_setting(header)[0] != "all"}
    for table in tables:
        if by != "setting" and not table.overall:
            continue
        for entry in table.entries:
            header = entry.row.header
            setting, noise = split_setting(header)
            data, protocol, label = header.data_id, protocol_without_noise(header), entry.name
            line: tuple[str, ...] = (label,)
            parts = {
                "dataset": names.plugin(header.dataset),
                "protocol": names.plugin(protocol),
                "setting": "" if setting == "all" else names.setting(setting),
                "noise": names.setting(noise),
            }
            column: Any
            if by == "setting" and (data, header.protocol) in divided:
                column, setting = parts.pop("setting") or POOLED, ""
            elif by == "setting":
                column, noise = parts.pop("noise") or "all", noise and "any"
            elif by == "dataset":
                column, data = parts.pop("dataset"), ""
                if track := tracks.get((header.dataset, protocol)):
                    parts["protocol"] = protocol = names(track)
            elif by == "protocol":
                column = ", ".join(filter(None, map(parts.pop, ("protocol", "setting", "noise"))))
                protocol = setting = noise = ""
            elif parameter is None:
                column = METRICS[table.metric].title
            elif parameter.kind == "method":
                column, details = parameter.value(header), _details(entry)
                line, label = (parameter.rest(header), details), parameter.spec_without(header) + details
            elif (column := parameter.value(header)) is ABSENT:
                continue
            else:
                protocol, parts["protocol"] = parameter.rest(header), names.plugin(parameter.spec_without(header))
                if by.endswith(NOISE):
                    noise = parts["noise"] = ""
            # Datasets and protocols may need tasks of their own. Otherwise, other seeds or sensors are another grid.
            tasks = () if by in ("dataset", "protocol") else (header.seeds, header.episodes, header.channel_kinds)
            mode = (header.simulated, header.budget, header.dev, "" if by == "metric" else table.metric, *tasks)
            title = ", ".join(filter(None, parts.values()))
            yield Placed(table, entry, (data, protocol, setting, noise, *mode), title, column, line, label, variants)


def swept_names(headers: Sequence[Header]) -> list[str]:
    """The names of the parameters that some row has changed. One that is also among `AXES` keeps its path."""
    names = {path: path.rpartition(".")[2] for kind in KINDS for path in changed_paths(headers, kind)}
    return sorted({path if name in AXES else name for path, name in names.items()})


def value_label(value: Any, names: DisplayNames) -> str:
    return with_minus(f"{value:g}") if isinstance(value, float) else names(with_minus(format_spec(value)))


def natural_order(value: Any) -> tuple[Any, ...]:
    """Numbers first and by size, also within text: -4 dB, 2 dB, 10 dB, clean."""
    if is_number(value):
        return (0, value)
    parts = re.split(r"(\N{MINUS SIGN}?\d+(?:\.\d+)?)", str(value))
    return (1, [float(part.replace("\N{MINUS SIGN}", "-")) if index % 2 else part for index, part in enumerate(parts)])


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _details(entry: TableEntry) -> str:
    """What its name has after the method's spec, such as a hash or its windows."""
    return entry.name.removeprefix(re.sub(r" #[0-9a-f]{6}$", "", entry.row.header.variant))
