"""Select the helper functions that an exported module uses, so that it carries no others."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple


class Definition(NamedTuple):
    source: str
    reads: frozenset[str]
    is_function: bool


def with_dependencies(wanted: Iterable[str], definitions: Mapping[str, Definition]) -> set[str]:
    """The wanted names, and all that their definitions read, directly or not."""
    needed, pending = set(), list(wanted)
    while pending:
        if (name := pending.pop()) not in needed:
            needed.add(name)
            pending += definitions[name].reads if name in definitions else ()
    return needed
