"""Build conditions, and put them into the negation normal form from which every evaluator works."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, TypeVar, assert_never

from rulegen.model.expressions import (
    And,
    Between,
    Compare,
    Condition,
    Flag,
    Formula,
    HasText,
    IsMissing,
    IsTerm,
    Literal,
    Member,
    Normal,
    Not,
    Or,
    Part,
    Reference,
    Test,
)
from rulegen.model.functions import COMPARISONS
from rulegen.model.values import Value

_Whole = TypeVar("_Whole", Normal, Condition)

ALWAYS: And[Any] = And(())
OPPOSITES = {"=": "!=", "!=": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
MIRRORED = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


def compare(name: str, op: str, value: Value, order: tuple[Value, ...] = ()) -> Compare:
    """The test `name op value`. `order` is that of an ordered category."""
    return Compare(Reference(name), op, Literal(value), () if op in ("=", "!=") else order)


def conjuncts(condition: _Whole) -> tuple[_Whole, ...]:
    """The parts of an `and`, or else the condition alone."""
    return condition.parts if isinstance(condition, And) else (condition,)


def member(name: str, values: Iterable[Value], negated: bool = False) -> Member:
    return Member(Reference(name), tuple(values), negated)


def is_missing(name: str, negated: bool = False) -> IsMissing:
    return IsMissing(Reference(name), negated)


def is_term(name: str, term: str, negated: bool = False) -> IsTerm:
    return IsTerm(Reference(name), term, negated)


def is_true(name: str) -> Flag:
    return Flag(Reference(name))


def all_of(parts: Iterable[Part]) -> Part | And[Part]:
    found = tuple(parts)
    return found[0] if len(found) == 1 else And(found)


def any_of(parts: Iterable[Part]) -> Part | Or[Part]:
    found = tuple(parts)
    return found[0] if len(found) == 1 else Or(found)


def normal_form(condition: Condition, negate: bool = False) -> Normal:
    """Push `not` down to the tests, so that a test on a missing value fails whether negated or not.

    A literal goes to the right of its comparison, and a test of order on a category becomes a set of values.
    """
    match condition:
        case Compare(subject, op, other, order):
            if not (negate or order or isinstance(subject, Literal)):
                return condition
            op = OPPOSITES[op] if negate else op
            if isinstance(subject, Literal):
                subject, op, other = other, MIRRORED[op], subject
            return _by_order(subject, op, other, order) if order else Compare(subject, op, other)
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
        case Flag(subject):
            return Compare(subject, "=", Literal(not negate))
        case Member() | IsMissing() | IsTerm() | HasText():
            return replace(condition, negated=not condition.negated) if negate else condition
        case _:
            assert_never(condition)


def _by_order(subject: Formula, op: str, other: Formula, order: tuple[Value, ...]) -> Normal:
    def passing(bound: int) -> tuple[Value, ...]:
        return tuple(value for rank, value in enumerate(order) if COMPARISONS[op](rank, bound))

    ways: list[Normal]
    if isinstance(other, Literal):
        ways = [Member(subject, values)] if (values := passing(order.index(other.value))) else []
    else:
        ways = [
            And((Compare(other, "=", Literal(value)), Member(subject, values)))
            for rank, value in enumerate(order)
            if (values := passing(rank))
        ]
    # No value is below the lowest, and SQL has no empty set.
    return any_of(ways) if ways else And((IsMissing(subject), IsMissing(subject, negated=True)))


def tests_in(condition: Normal) -> Iterator[Test]:
    if isinstance(condition, And | Or):
        for part in condition.parts:
            yield from tests_in(part)
    else:
        yield condition


def values_in(test: Test) -> tuple[Value, ...]:
    """The literals that a test sets its whole subject against."""
    match test:
        case Member(_, values):
            return values
        case Compare(_, _, Literal(value)):
            return (value,)
    return ()


def is_crisp(condition: Normal) -> bool:
    """Whether the condition's degree is always 0 or 1."""
    return not any(isinstance(test, IsTerm) for test in tests_in(condition))
