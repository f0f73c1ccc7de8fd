"""Display names: what a paper calls a method, a dataset, a setting, a class or a parameter."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from rigbench.contracts.errors import InputError, unknown
from rigbench.contracts.plugin import as_list
from rigbench.contracts.row import Header, Row
from rigbench.leaderboard.row_parameters import (
    KINDS,
    changed_paths,
    in_stored_order,
    protocol_without_noise,
    split_setting,
)
from rigbench.notices import log
from rigbench.registry.spec import NAME


@dataclass(frozen=True)
class DisplayNames:
    names: Mapping[str, str] = field(default_factory=dict)

    def __call__(self, name: str) -> str:
        return self.names.get(name, name)

    def plugin(self, spec: str) -> str:
        """With `wdcnn` shown as WDCNN, `wdcnn:epochs=10` is `WDCNN (epochs=10)`."""
        known = [name for name in self.names if f"{spec} ".startswith(tuple(name + mark for mark in ":, "))]
        if not known:
            return self._nested(spec)
        name = max(known, key=len)
        rest = self._nested(spec.removeprefix(name))
        return self.names[name] + (f" ({rest[1:]})" if rest.startswith((":", ",")) else rest)

    def _nested(self, text: str) -> str:
        """With the names of the plugins within a spec, such as a backbone."""
        return re.sub(rf"(?<=[=(\[,])[^\W\d]{NAME}(?=[:,)\]]|$)", lambda match: self(match[0]), text)

    def setting(self, setting: str) -> str:
        """`0 to 1, -4 dB` gets an arrow and a minus sign."""
        return self.names.get(setting) or with_minus(setting.replace(" to ", "→", 1))

    def place(self, header: Header, with_noise: bool = True) -> str:
        """A row's dataset, protocol and setting."""
        setting, noise = split_setting(header)
        parts = ["" if setting == "all" else self.setting(setting), self.setting(noise) if with_noise else ""]
        return ", ".join(
            filter(None, [self.plugin(header.dataset), self.plugin(protocol_without_noise(header)), *parts])
        )


def with_minus(text: str) -> str:
    return re.sub(r"(?<!\S)-(?=\d)", "\N{MINUS SIGN}", text)


def display_names(names: Mapping[str, str] | str | Iterable[str], rows: Sequence[Row]) -> DisplayNames:
    """From a mapping, or from texts such as `wdcnn=WDCNN`."""
    if not names:
        return DisplayNames()
    headers = [row.header for row in rows]
    paths = [path for kind in KINDS for path in changed_paths(headers, kind)]
    known = {path.split(".", depth)[-1] for path in paths for depth in range(1, path.count(".") + 1)}
    for row, header in zip(rows, headers, strict=True):
        specs = (header.dataset, header.protocol, header.variant)
        known |= {*specs, *(spec.partition(":")[0] for spec in specs), header.setting, *split_setting(header)}
        known |= {*row.catalogue.labels, *map(str, header.all_parameters.values())}
    pairs = dict(names) if isinstance(names, Mapping) else dict(_split(text, known) for text in as_list(names))
    pairs = {name if name in known else in_stored_order(name): shown for name, shown in pairs.items()}
    for name in pairs:
        if name not in known and name.partition(":")[0] not in known:
            log.warning("The display name is not used. %s", str(unknown("name", name, known)).partition(" Choose")[0])
    return DisplayNames(pairs)


def _split(text: str, known: set[str]) -> tuple[str, str]:
    """Either side may hold `=`, as in `knn:n_neighbors=3=kNN (k=3)`."""
    starts = [text[: match.start()] for match in re.finditer("=", text)]
    names = [start for start in starts if start in known or in_stored_order(start) in known]
    name = max(names, key=len, default=text.rpartition("=")[0])
    if not name or not text[len(name) + 1 :].strip():
        raise InputError(f'--name takes a name and what to show for it, as in --name "wdcnn=WDCNN", not {text!r}.')
    return name, text[len(name) + 1 :]
