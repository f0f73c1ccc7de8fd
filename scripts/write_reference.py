"""Writes docs/reference/ from the code. The pages are committed, so that they can also be read on GitHub."""

import ast
import inspect
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from pathlib import Path
from pkgutil import resolve_name
from types import UnionType
from typing import Literal, Union, get_args, get_origin

from typer.models import ArgumentInfo

import rigbench
from rigbench.cli.main import application
from rigbench.commands.list.listing import TITLES
from rigbench.contracts.document import Table
from rigbench.contracts.faults import FAULTS
from rigbench.contracts.plugin import to_json
from rigbench.registry.registry import Entry, Registry
from rigbench.registry.spec import format_key, format_spec

FOLDER = Path(__file__).parents[1] / "docs" / "reference"
NOTICE = "<!-- Written by scripts/write_reference.py. Change the docstrings in the code, and run it again. -->"

OTHER_NAMES = {
    "What the calls return": (
        "rigbench.commands.run.Results",
        "rigbench.commands.report.Report",
        "rigbench.commands.inspect.report.Inspection",
        "rigbench.commands.inspect.one_file.FileInspection",
        "rigbench.commands.diagnose.result.Diagnosis",
        "rigbench.commands.diagnose.result.RecordingDiagnosis",
        "rigbench.commands.diagnose.bearing.result.BearingResult",
        "rigbench.commands.fit.model.Model",
        "rigbench.commands.fit.screening.Prediction",
        "rigbench.commands.explain.Explanation",
        "rigbench.commands.splits.Splits",
        "rigbench.runner.external.Split",
        "rigbench.commands.reproduce.Reproduction",
    ),
    "Other base classes": (
        "rigbench.plugins.shared.networks.method.NetworkMethod",
        "rigbench.plugins.shared.networks.adaptation.Alignment",
        "rigbench.contracts.release.PublicDataset",
        "rigbench.plugins.shared.named_files.NamedFiles",
        "rigbench.contracts.method.Contributions",
    ),
    "Other functions": (
        "rigbench.scoring.intervals.estimate",
        "rigbench.scoring.comparison.difference",
        "rigbench.scoring.details.class_recall",
        "rigbench.scoring.details.confusion",
        "rigbench.scoring.details.classification",
        "rigbench.scoring.details.roc",
        "rigbench.contracts.machine.bearing",
    ),
}
"""The public names that are not directly under `rigbench`, by the heading that lists them."""

Parameter = tuple[str, ...]
"""A name, a type, a default and a meaning."""


def command_line() -> Iterator[str]:
    yield "# Command line"
    yield "`bench COMMAND --help` shows the same. `bench --version` prints the version."
    for command in application().registered_commands:
        assert command.callback
        yield f"## bench {command.name}"
        yield inspect.getdoc(command.callback) or ""
        parameters = inspect.signature(command.callback).parameters.values()
        yield "\n".join(map(option, parameters))


def option(parameter: inspect.Parameter) -> str:
    hint, info = get_args(parameter.annotation)
    if get_origin(hint) in (Union, UnionType):
        hint = get_args(hint)[0]
    meaning = info.help or ""
    if parameter.default and parameter.default is not parameter.empty:
        meaning += f" Default: `{parameter.default}`."
    if isinstance(info, ArgumentInfo):
        return f"- `{info.metavar or parameter.name.upper()}`: {meaning}"
    if get_origin(hint) is list and "repeat" not in meaning.lower():
        meaning += " May be repeated."
    # Within `Annotated`, Typer keeps an option's first flag as its default.
    flags = [flag for flag in (info.default, *info.param_decls) if isinstance(flag, str)]
    choices = get_args(hint) if get_origin(hint) is Literal else ()
    flags = flags or [f"--{parameter.name.replace('_', '-')}"]
    usage = f"{', '.join(flags)} {info.metavar or '|'.join(choices)}"
    return f"- `{usage.strip()}`: {meaning}"


def plugins() -> Iterator[str]:
    yield "# Plugins"
    yield "Give parameters as `name:key=value,key=value`. Each is shown here with its default and its possible values."
    yield "`bench list NAME` shows the same, also for your own plugins."
    registry = Registry()
    entries = {kind: [entry for entry in registry.entries(kind) if entry.origin == "rigbench"] for kind in TITLES}
    parameters = {entry.name: parameters_by_base(entry) for group in entries.values() for entry in group}
    shared = shared_parameters(parameters.values())
    for kind, title in TITLES.items():
        yield f"## {title}"
        for entry in entries[kind]:
            yield from plugin(entry, parameters[entry.name], shared)
    yield "## Shared parameters"
    for base, rows in shared.items():
        yield f"### {base.__name__} parameters"
        yield parameter_list(rows)
    yield "## Fault vocabulary"
    yield "A fault is written `part/fault`, as in `bearing/inner-race`."
    yield "\n".join(f"- `{part}`: `{'`, `'.join(faults)}`" for part, faults in FAULTS.items())


def parameters_by_base(entry: Entry) -> dict[type, list[Parameter]]:
    """A plugin's rows in `bench list`, under the class that first declares each."""
    owners = {format_key(name): base for base in entry.cls.__mro__ for name in inspect.get_annotations(base)}
    groups = defaultdict(list)
    for block in rigbench.list(entry.name).sections[0].blocks:
        if isinstance(block, Table) and block.title == "Parameters":
            for row in block.rows:
                groups[owners.get(str(row[0])) or owners["options"]].append(tuple(map(str, row)))
    return groups


def shared_parameters(all_groups: Iterable[dict[type, list[Parameter]]]) -> dict[type, list[Parameter]]:
    """The rows of each base class that three or more plugins have, with that class's own defaults."""
    versions = defaultdict(list)
    for groups in all_groups:
        for base, rows in groups.items():
            versions[base].append(tuple(rows))
    usual = {base: Counter(rows).most_common(1)[0][0] for base, rows in versions.items() if len(rows) >= 3}
    return {base: [with_default_of(base, row) for row in rows] for base, rows in usual.items()}


def with_default_of(base: type, row: Parameter) -> Parameter:
    name, kind, default, meaning = row
    if hasattr(base, name):
        default = format_spec(to_json(getattr(base, name)), nested=True)
    return name, kind, default, meaning


def plugin(entry: Entry, groups: dict[type, list[Parameter]], shared: dict[type, list[Parameter]]) -> Iterator[str]:
    yield f"### `{entry.name}`"
    sentences = [entry.summary]
    if entry.cls.kind in ("method", "protocol") and not entry.default:
        sentences.append("It runs only when it is named.")
    if links := [f"[{base.__name__}](#{base.__name__.lower()}-parameters)" for base in groups if base in shared]:
        sentences.append(f"Shared parameters: {', '.join(links)}.")
    yield " ".join(sentences)
    if own := [row for base, rows in groups.items() for row in rows if row not in shared.get(base, ())]:
        yield parameter_list(own)


def parameter_list(rows: Iterable[Parameter]) -> str:
    items = []
    for name, kind, default, meaning in rows:
        if name == "any other":
            items.append(f"- Any other key: {meaning}")
        else:
            setting = f"`{name}`, required" if default == "(required)" else f"`{name}={default}`"
            values = f" ({kind.replace(' | ', ' or ')})" if kind else ""
            items.append(f"- {setting}{values}. {meaning}".rstrip())
    return "\n".join(items)


def python_api() -> Iterator[str]:
    yield "# Python API"
    yield "Each command is also a call. Its keywords are the [options'](command-line.md) names."
    public = {f"rigbench.{name}": getattr(rigbench, name) for name in rigbench.__all__}
    sections = {
        "Calls": [name for name, value in public.items() if inspect.isfunction(value)],
        "Classes": [name for name, value in public.items() if inspect.isclass(value)],
        **OTHER_NAMES,
    }
    for title, names in sections.items():
        yield f"## {title}"
        for name in names:
            yield from definition(name)


def definition(path: str) -> Iterator[str]:
    """Annotations are taken from the source, because each version of Python prints them in its own way."""
    value = resolve_name(":".join(path.rsplit(".", 1)))
    (node,) = ast.parse(textwrap.dedent(inspect.getsource(value))).body
    assert isinstance(node, ast.FunctionDef | ast.ClassDef)
    if isinstance(node, ast.FunctionDef):
        yield f"### `{node.name}`"
        yield f"```py\n{signature(path, node)}\n```"
    else:
        yield f"### class `{node.name}`"  # So that `Run` and `run` have different anchors.
        bases = ", ".join(map(ast.unparse, node.bases))
        yield f"```py\nclass {path}{f'({bases})' if bases else ''}\n```"
    if docstring := ast.get_docstring(node):
        yield docstring
    if isinstance(node, ast.ClassDef) and (items := list(members(node))):
        yield "\n".join(items)


def signature(path: str, node: ast.FunctionDef) -> str:
    arguments, returns = ast.unparse(node.args), f" -> {ast.unparse(node.returns)}" if node.returns else ""
    if len(line := f"{path}({arguments}){returns}") <= 80:
        return line
    # Spaces stay only between arguments, so that lines break there.
    lines = textwrap.wrap(arguments.replace(" ", "\0").replace(",\0", ", "), 76, break_long_words=False)
    return "\n".join([f"{path}(", *("    " + line.replace("\0", " ") for line in lines), f"){returns}"])


def members(node: ast.ClassDef) -> Iterator[str]:
    """A list item for each public attribute, property and method."""
    for member, following in zip_longest(node.body, node.body[1:]):
        match member, following:
            case ast.AnnAssign(), ast.Expr(value=ast.Constant(value=str(docstring))):
                text = ast.unparse(member)
            case ast.AnnAssign(), _:
                text, docstring = ast.unparse(member), ""
            case ast.FunctionDef(name=name, args=arguments, returns=ast.expr() as returns), _:
                docstring, decorators = ast.get_docstring(member) or "", list(map(ast.unparse, member.decorator_list))
                if f"{name}.setter" in decorators:
                    continue
                if any(decorator.endswith("property") for decorator in decorators):
                    text = f"{name}: {ast.unparse(returns)}"
                else:
                    text = f"{name}({ast.unparse(arguments).partition(', ')[2]}) -> {ast.unparse(returns)}"
            case _:
                continue
        if not text.startswith(("_", "kind: ClassVar")):
            yield f"- `{text}`" + (f": {' '.join(docstring.split())}" if docstring else "")


def pages() -> dict[Path, str]:
    writers = {"command-line.md": command_line, "python.md": python_api, "plugins.md": plugins}
    return {FOLDER / name: "\n\n".join([NOTICE, *write()]) + "\n" for name, write in writers.items()}


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, "utf-8", newline="\n")
