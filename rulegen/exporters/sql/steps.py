"""Named intermediate values in SQL. Each is computed once, in a later step than the values that it reads."""

from collections.abc import Iterable
from typing import NamedTuple

from rulegen.exporters.layout import Code, Group, texts_in
from rulegen.exporters.names import Namer
from rulegen.exporters.sql.syntax import in_form
from rulegen.model import Type

# Keeps these names clear of SQL's keywords, and of the table's columns, which an export cannot see.
PREFIX = "rg_"
Words = tuple[object, ...]


class Named(NamedTuple):
    name: str
    type: Type
    code: Code
    note: str = ""


class StepName(str):
    """The name of a value, which `reads` others. `inlined` is the size of its code with no name in it."""

    reads: list["StepName"]
    earliest: int  # the first step in which it can stand
    inlined: int


class Steps:
    """If `inline`, nothing is named: a value's code stands wherever the value is used."""

    def __init__(self, inline: bool, columns: Iterable[str] = ()) -> None:
        self.inline = inline
        self._named: dict[StepName, Named] = {}
        self._early: set[StepName] = set()
        self._namer = Namer(map(str.lower, columns), PREFIX)

    def named(self, words: Words, kind: Type, code: Code, note: str = "") -> Code:
        if self.inline or isinstance(code, StepName):
            return code
        name = StepName(self._namer.fresh(*words))
        name.reads = _names_in(code)
        name.earliest = max((each.earliest + 1 for each in name.reads), default=0)
        name.inlined = min(_size(code) + sum(each.inlined for each in name.reads), 10**18)
        self._named[name] = Named(name, kind, code, note)
        return name

    def keep_early(self, code: Code) -> None:
        if isinstance(code, StepName):
            self._early.add(code)

    def arranged(self) -> list[list[Named]]:
        """Inputs come as early as they can and all else as late, so that a decision's rules share a step."""
        count = max((name.earliest + 1 for name in self._named), default=0)
        latest = dict.fromkeys(self._named, count - 1)
        for name in reversed(self._named):
            if name in self._early:
                latest[name] = name.earliest
            for read in name.reads:
                latest[read] = min(latest[read], latest[name] - 1)
        steps: list[list[Named]] = [[] for _ in range(count)]
        for name, value in self._named.items():
            steps[latest[name]].append(value)
        return steps

    def shared(self, words: Words, kind: Type, code: Code) -> Code:
        """Code that is about to be used more than once."""
        return code if isinstance(code, str) else self.named(words, kind, code)

    def through(self, forms: Iterable[str], code: Code, words: Words, kind: Type) -> Code:
        """Apply each form in turn. Values of this `kind` that one of them repeats get a name."""
        for form in forms:
            code = in_form(form, self.shared(words, kind, code) if form.count("{0}") > 1 else code)
        return code

    def growth(self, results: Iterable[Code]) -> float:
        """How many times as long the SQL would be if each named value stood wherever it is used."""
        codes = list(results)
        own, named = sum(map(_size, codes)), sum(_size(each.code) for each in self._named.values())
        return (own + sum(each.inlined for code in codes for each in _names_in(code))) / (own + named)


def _names_in(code: Code) -> list[StepName]:
    return [each for each in texts_in(code) if isinstance(each, StepName)]


def _size(code: Code) -> int:
    return code.size if isinstance(code, Group) else len(code)
