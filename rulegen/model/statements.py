"""The statements of a .rules file: inputs, lets, terms, decisions and examples."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import TypeAlias

from rulegen.model.conditions import Condition, Normal, Test, normal_form, tests_in
from rulegen.model.formulas import Formula, leaves_of
from rulegen.model.values import Label, Type, Value

# Votes are added in blocks of this size everywhere, because SQL engines refuse longer sums.
VOTE_BLOCK = 100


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


@dataclass(frozen=True)
class Let(Placed):
    name: str
    formula: Formula

    @cached_property
    def reads(self) -> tuple[str, ...]:
        """The names in its formula, each once."""
        return tuple(dict.fromkeys(leaf.name for leaf in leaves_of(self.formula)))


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
class Counts(Placed):
    """A rule decided `total` rows, and `hits` had its label. `others` is needed with three labels or more."""

    hits: float
    total: float
    others: tuple[tuple[Label, float], ...] = ()


@dataclass(frozen=True)
class Rule(Placed):
    """An `else` is a rule whose condition is ALWAYS. A rule's place stops short of its counts."""

    condition: Condition
    label: Label
    name: str | None = None
    weight: float = 1.0
    reason: str | None = None
    counts: Counts | None = None

    @cached_property
    def normal(self) -> Normal:
        return normal_form(self.condition)


@dataclass(frozen=True)
class Counted(Placed):
    table: str
    seal: str | None = None


class Policy(StrEnum):
    FIRST = "first"
    STRONGEST = "strongest"
    VOTE = "vote"


@dataclass(frozen=True)
class Decision(Placed):
    """Its place is that of its heading."""

    name: str
    rules: tuple[Rule, ...]
    default: Rule
    policy: Policy = Policy.FIRST
    declared_labels: tuple[Label, ...] = ()
    counted: Counted | None = None

    @cached_property
    def branches(self) -> tuple[Rule, ...]:
        """The rules, then `else`. Evaluators report a rule by its index here."""
        return (*self.rules, self.default)

    @cached_property
    def branch_names(self) -> tuple[str, ...]:
        names = (str(at) if rule.name is None else rule.name for at, rule in enumerate(self.rules, 1))
        return (*names, "else")

    @cached_property
    def labels(self) -> tuple[Label, ...]:
        return self.declared_labels or tuple(dict.fromkeys(rule.label for rule in self.branches))

    @cached_property
    def rules_by_label(self) -> tuple[tuple[int, ...], ...]:
        """For each label, the indices of its rules in file order."""
        found: dict[Label, list[int]] = {label: [] for label in self.labels}
        for index, rule in enumerate(self.rules):
            found[rule.label].append(index)
        return tuple(map(tuple, found.values()))

    @cached_property
    def tests(self) -> tuple[Test, ...]:
        """Every distinct test, in normal form."""
        return tuple(dict.fromkeys(test for rule in self.rules for test in tests_in(rule.normal)))

    @cached_property
    def reads(self) -> tuple[str, ...]:
        """The names that it tests, each once."""
        return tuple(dict.fromkeys(test.name for test in self.tests))


@dataclass(frozen=True)
class Example(Placed):
    given: tuple[tuple[str, Value | None], ...]
    expected: tuple[tuple[str, Label], ...]


Statement: TypeAlias = Input | Let | Term | Decision | Example
