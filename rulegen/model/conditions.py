"""Conditions as they are written, and the normal form from which every evaluator works."""

import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeAlias, TypeVar

from rulegen.model.values import Value

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_OPPOSITES = {"=": "!=", "!=": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}

Part = TypeVar("Part", covariant=True)


@dataclass(frozen=True, slots=True)
class Compare:
    name: str
    op: str
    value: Value


@dataclass(frozen=True, slots=True)
class Member:
    name: str
    values: tuple[Value, ...]
    negated: bool = False


@dataclass(frozen=True, slots=True)
class IsMissing:
    name: str
    negated: bool = False


@dataclass(frozen=True, slots=True)
class IsTerm:
    name: str
    term: str
    negated: bool = False


@dataclass(frozen=True, slots=True)
class Between:
    """`a < x <= b`: a lower bound (`>` or `>=`) and an upper bound (`<` or `<=`) on one name."""

    lower: Compare
    upper: Compare


@dataclass(frozen=True, slots=True)
class Flag:
    """A boolean on its own."""

    name: str


@dataclass(frozen=True, slots=True)
class Not:
    part: "Condition"


@dataclass(frozen=True, slots=True)
class And(Generic[Part]):
    parts: tuple[Part, ...]


@dataclass(frozen=True, slots=True)
class Or(Generic[Part]):
    parts: tuple[Part, ...]


Test: TypeAlias = Compare | Member | IsMissing | IsTerm
Normal: TypeAlias = Test | And["Normal"] | Or["Normal"]
Condition: TypeAlias = Test | Between | Flag | Not | And["Condition"] | Or["Condition"]

ALWAYS: And[Any] = And(())


def compare(name: str, op: str, value: Value) -> Compare:
    """The test `name op value`."""
    return Compare(name, op, value)


def member(name: str, values: Iterable[Value], negated: bool = False) -> Member:
    return Member(name, tuple(values), negated)


def is_missing(name: str, negated: bool = False) -> IsMissing:
    return IsMissing(name, negated)


def is_term(name: str, term: str, negated: bool = False) -> IsTerm:
    return IsTerm(name, term, negated)


def is_true(name: str) -> Flag:
    return Flag(name)


def names_in(condition: Normal) -> tuple[str, ...]:
    """The names that a condition reads, each once."""
    return tuple(dict.fromkeys(test.name for test in tests_in(condition)))


def all_of(parts: Iterable[Part]) -> Part | And[Part]:
    found = tuple(parts)
    return found[0] if len(found) == 1 else And(found)


def any_of(parts: Iterable[Part]) -> Part | Or[Part]:
    found = tuple(parts)
    return found[0] if len(found) == 1 else Or(found)


def normal_form(condition: Condition, negate: bool = False) -> Normal:
    """Push `not` down to the tests, so that a test on a missing value fails whether negated or not."""
    match condition:
        case Compare(name, op, value):
            return Compare(name, _OPPOSITES[op], value) if negate else condition
        case And(parts) | Or(parts):
            join = And if isinstance(condition, And) != negate else Or
            flat: list[Normal] = []
            for part in parts:
                normal = normal_form(part, negate)
                flat.extend(
                    normal.parts if isinstance(normal, And | Or) and type(normal) is join else [normal]
                )
            return flat[0] if len(flat) == 1 else join(tuple(flat))
        case Not(part):
            return normal_form(part, not negate)
        case Between(lower, upper):
            return normal_form(And((lower, upper)), negate)
        case Flag(name):
            return Compare(name, "=", not negate)
        case _:
            return replace(condition, negated=not condition.negated) if negate else condition


def tests_in(condition: Normal) -> Iterator[Test]:
    if isinstance(condition, And | Or):
        for part in condition.parts:
            yield from tests_in(part)
    else:
        yield condition


def values_in(test: Test) -> tuple[Value, ...]:
    """The literals that a test names."""
    if isinstance(test, Member):
        return test.values
    return (test.value,) if isinstance(test, Compare) else ()
