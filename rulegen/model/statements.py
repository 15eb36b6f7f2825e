"""The statements of a .rules file other than decisions: inputs, lets, terms and examples."""

from dataclasses import dataclass, field
from functools import cached_property

from rulegen.model.expressions import Formula, names_in
from rulegen.model.values import Type, Value


@dataclass(frozen=True, slots=True)
class Place:
    """Where something stood in its text (`text[start:end]`), and its comments. No part of the meaning."""

    line: int = 0
    start: int = 0
    end: int = 0
    above: tuple[str, ...] = ()  # whole comments, with their `#`; "" is an empty line after one
    beside: str = ""


@dataclass(frozen=True, kw_only=True)
class Placed:
    place: Place = field(default=Place(), compare=False, repr=False)


@dataclass(frozen=True)
class Input(Placed):
    name: str
    type: Type
    known: tuple[Value, ...] = ()
    question: str | None = None
    ordered: bool = False  # the known values run from the lowest to the highest
    exact: bool = False  # letter case, outer spaces and Unicode form tell its values apart
    missing: tuple[Value, ...] = ()  # further cells that stand for a blank
    percent: bool = False  # a cell that reads 95% is 95
    free_text: bool = False  # declared as `text`, and not as a category


@dataclass(frozen=True)
class Let(Placed):
    name: str
    formula: Formula

    @cached_property
    def reads(self) -> tuple[str, ...]:
        """The names in its formula, each once."""
        return names_in(self.formula)


@dataclass(frozen=True, slots=True)
class Ramp:
    """`rises start to end` or `falls start to end`. Each end is a range, of no width in a type-1 term."""

    rises: bool
    start: tuple[float, float]
    end: tuple[float, float]

    def reading(self, upper: bool) -> tuple[float, float]:
        """The start and end that give the upper membership, or the lower."""
        side = int(upper != self.rises)
        return self.start[side], self.end[side]


@dataclass(frozen=True)
class Term(Placed):
    """The fuzzy set called `term` on the number `name`: the smallest of its one or two ramps."""

    name: str
    term: str
    ramps: tuple[Ramp, ...]

    @property
    def is_interval(self) -> bool:
        return any(ramp.reading(True) != ramp.reading(False) for ramp in self.ramps)


@dataclass(frozen=True)
class Example(Placed):
    """A test case. A numeric decision may be expected to be missing."""

    given: tuple[tuple[str, Value | None], ...]
    expected: tuple[tuple[str, Value | None], ...]
