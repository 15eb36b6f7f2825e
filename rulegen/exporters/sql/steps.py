"""Values that SQL works out once and names. Each stands in the step after the last one that it reads."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass

from rulegen.exporters.layout import Code
from rulegen.exporters.names import Namer
from rulegen.model import Type

# Keeps these names clear of SQL's keywords, and of the table's columns, which an export cannot see.
PREFIX = "rg_"


@dataclass(frozen=True)
class Named:
    name: str
    type: Type
    code: Code
    note: str


class Steps:
    """If `inline`, nothing is named: a value's code stands wherever the value is used."""

    def __init__(self, inline: bool, columns: Iterable[str]) -> None:
        self.inline = inline
        self.steps: list[list[Named]] = []
        self._namer = Namer(map(str.lower, columns), PREFIX)
        self._known: dict[Hashable, tuple[Code, int]] = {}
        self._latest = 0  # the latest step that the code being built has read

    def __contains__(self, words: tuple[object, ...]) -> bool:
        return words in self._known

    def named(self, words: tuple[object, ...], kind: Type, build: Callable[[], Code], note: str = "") -> Code:
        """The value that `words` describe, built on first use."""
        if words not in self._known:
            outer, self._latest = self._latest, 0
            code = build()
            is_a_name = isinstance(code, str) and code.startswith(PREFIX)
            if not (self.inline or is_a_name):
                if self._latest == len(self.steps):
                    self.steps.append([])
                value = Named(self._namer.fresh(*words), kind, code, note)
                self.steps[self._latest].append(value)
                code, self._latest = value.name, self._latest + 1
            self._known[words] = code, self._latest
            self._latest = outer
        code, step = self._known[words]
        self._latest = max(self._latest, step)
        return code
