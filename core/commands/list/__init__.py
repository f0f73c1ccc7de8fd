"""`rigbench.list`."""

from collections.abc import Iterable

from rigbench.commands.list.listing import details, overview
from rigbench.contracts.document import Document
from rigbench.registry.hooks import HOOKS
from rigbench.registry.registry import PathLike, Registry


def list(name: str | None = None, *, plugins: PathLike | Iterable[PathLike] = ()) -> Document:
    """List all plugins or those of one kind (`methods`), or show one plugin's parameters, needs and source."""
    registry = Registry(plugins)
    if name is None:
        return overview(registry)
    kinds = tuple(kind for kind, hook in HOOKS.items() if name in (kind, hook.removeprefix("register_")))
    return overview(registry, kinds) if kinds else details(registry, name.partition(":")[0])
