"""What a user may say about how files are read, and how a refusal asks for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from rigbench.contracts.catalogue import abbreviate
from rigbench.contracts.errors import InputError
from rigbench.contracts.files import File
from rigbench.io.names import key, split_unit
from rigbench.io.table import Column
from rigbench.registry.spec import format_spec, single_quoted
from rigbench.shell import command_line

TimeUnit = Literal["s", "ms", "us", "ns", "min", "h", "d"]
Rows = Literal["samples", "windows"]
MAX_CHOICES = 8


@dataclass(frozen=True)
class ReadOptions:
    """The first five are the parameters of `FileDataset` that have these names."""

    group: str | None = None
    columns: tuple[str, ...] = ()
    time_unit: TimeUnit | None = None
    rows: Rows | None = None
    device: str | None = None
    metadata: tuple[str, ...] = ()
    """Columns that describe the runs, such as a label. They are read as text, and are never channels."""
    dataset: str = ""
    parameters: Mapping[str, object] = field(default_factory=dict)
    """The dataset's name and its parameters as given, so that a refusal can show the whole of what to type."""

    def ask(self, cause: str, name: str, choices: Mapping[str, object]) -> str:
        """A refusal that offers values for the parameter `name`. `choices` has each value under its meaning."""
        lines = [f"{cause} Add the parameter `{name}`:"]
        for meaning, value in list(choices.items())[:MAX_CHOICES]:
            spec = single_quoted(format_spec({"name": self.dataset, **self.parameters, name: value}))
            lines.append(f"  for {meaning}: {command_line([spec.lstrip(':')])}")
        return "\n".join(lines)

    def choose_group(self, file: File, kind: str, groups: Mapping[str, str]) -> str:
        """The name that `group` stands for. `groups` has a description of each sheet, group or struct."""
        for name in groups:
            if self.group is not None and key(name) == key(self.group):
                return name
        cause = f"has no {kind} {self.group!r}" if self.group else f"has {len(groups)} {kind}s that are not one table"
        choices = {description: name for name, description in groups.items()}
        raise InputError(self.ask(f"{file} {cause}.", "group", choices) if groups else f"{file} {cause}.")


DEFAULTS = ReadOptions()


def find_columns(columns: Sequence[Column], wanted: str) -> list[int]:
    """The positions of the column of this name or number, or of all the columns of a variable."""

    def spellings(column: Column) -> set[str]:
        name = column.name or ""
        return set(map(key, (name, split_unit(name)[0], column.variable, column.variable.rpartition(".")[2])))

    by_name = [position for position, column in enumerate(columns) if key(wanted) in spellings(column)]
    return by_name or ([int(wanted) - 1] if wanted.isdecimal() and 0 < int(wanted) <= len(columns) else [])


def require_columns(file: File, columns: Sequence[Column], parameter: str, wanted: str) -> list[int]:
    if positions := find_columns(columns, wanted):
        return positions
    names = dict.fromkeys(column.name or column.variable or str(number) for number, column in enumerate(columns, 1))
    raise InputError(
        f"{file} has no column {wanted!r}, only {abbreviate(list(names), 12)}. "
        f"Give `{parameter}` one of those, or a column's number from 1."
    )
