"""The parameters of a stored row's method and protocol, and the parts of its setting."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from rigbench.contracts.errors import InputError
from rigbench.contracts.plugin import Spec
from rigbench.contracts.row import Header
from rigbench.leaderboard.grouping import group_by
from rigbench.registry.parameters import flatten
from rigbench.registry.spec import format_spec, literal, parse

Kind = Literal["method", "protocol"]
KINDS: tuple[Kind, ...] = ("protocol", "method")
NOISE = "test_snr_db"
ABSENT = object()
"""The value of a parameter that a plugin does not have."""


def split_noise(setting: str, protocol: str) -> tuple[str, str]:
    """The protocol's own setting and the level of noise: `0 to 1, -4 dB` gives `0 to 1` and `-4 dB`."""
    match = re.fullmatch(r"(.*), (clean|\S+ dB)", setting) if f"{NOISE}=" in protocol else None
    return (match[1], match[2]) if match else (setting, "")


def split_setting(header: Header) -> tuple[str, str]:
    return split_noise(header.setting, header.protocol)


def protocol_without_noise(header: Header) -> str:
    """The levels of noise need no mention where the setting names one."""
    return format_spec(_without(spec_of(header, "protocol"), [NOISE])) if split_setting(header)[1] else header.protocol


def spec_of(header: Header, kind: Kind) -> Spec:
    if kind == "method":
        return {**header.parameters, "name": header.method}
    try:
        return parse(header.protocol)
    except InputError:  # A file from someone else may hold any text.
        return {"name": header.protocol}


def in_stored_order(text: str) -> str:
    """A row's name has its parameters in alphabetical order, however they were typed."""
    try:
        return format_spec(dict(sorted(parse(text).items())))
    except InputError:
        return text


def given_values(spec: Spec, kind: Kind) -> dict[str, Any]:
    """The values in a spec by path, such as `method.backbone.epochs`."""
    return {path: literal(value) for path, value in flatten(spec, kind).items()}


def all_values(header: Header, kind: Kind) -> dict[str, Any]:
    """The same for a row, with the defaults that it stores."""
    stored = {path: literal(value) for path, value in header.all_parameters.items() if path.startswith(kind)}
    return stored | given_values(spec_of(header, kind), kind)


def changed_paths(headers: Iterable[Header], kind: Kind) -> list[str]:
    """The parameters that are not at their default in some row."""
    return sorted({path for header in headers for path in given_values(spec_of(header, kind), kind)} - {kind})


class SweptParameter:
    """One parameter across many rows. Its `key` is a name such as `epochs`, or a path such as `backbone.epochs`."""

    def __init__(self, key: str, kind: Kind, headers: Iterable[Header]) -> None:
        self.key, self.kind = key, kind
        self._paths: dict[str, str | None] = {}
        self._others: dict[str, list[str]] = {}
        for name, members in group_by(headers, lambda header: str(spec_of(header, kind)["name"])).items():
            changed = changed_paths(members, kind)
            stored = [path for header in members for path in all_values(header, kind)]
            self._paths[name] = path = self._outermost(changed) or self._outermost(stored)
            self._others[name] = [other for other in changed if other not in (path, f"protocol.{NOISE}")]

    @classmethod
    def find(cls, key: str, headers: list[Header]) -> "SweptParameter | None":
        """The protocols' parameter of this name or the methods', whichever some row has changed."""
        for kind in KINDS:
            if any(_ends_with(path, key) for path in changed_paths(headers, kind)):
                return cls(key, kind, headers)
        return None

    def value(self, header: Header) -> Any:
        path, values = self._paths[spec_of(header, self.kind)["name"]], all_values(header, self.kind)
        if path == f"protocol.{NOISE}":
            return "clean" if header.test_snr_db is None else header.test_snr_db
        # Shorthand such as knn:scheme=8 keeps the learner's defaults one level further in.
        return values.get(path, values.get(self._outermost(values) or "", ABSENT)) if path else ABSENT

    def rest(self, header: Header) -> str:
        """Equal for rows whose plugin differs in this parameter alone."""
        name, values = spec_of(header, self.kind)["name"], all_values(header, self.kind)
        return repr([name, *(values.get(path) for path in self._others[name])])

    def spec_without(self, header: Header) -> str:
        """Its method or protocol without this parameter, and without the levels of noise."""
        spec = spec_of(header, self.kind)
        if self.kind == "protocol":
            spec = _without(spec, [NOISE])
        path = self._paths[spec["name"]]
        return format_spec(_without(spec, path.split(".")[1:]) if path else spec)

    def _outermost(self, paths: Iterable[str]) -> str | None:
        return min((path for path in paths if _ends_with(path, self.key)), key=len, default=None)


def _ends_with(path: str, key: str) -> bool:
    return f".{path}".endswith(f".{key}")


def _without(spec: Mapping[str, Any], path: list[str]) -> dict[str, Any]:
    name, *rest = path
    if rest and isinstance(spec.get(name), Mapping):
        return {**spec, name: _without(spec[name], rest)}
    return {key: value for key, value in spec.items() if rest or key != name}
