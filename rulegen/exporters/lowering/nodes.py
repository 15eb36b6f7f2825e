"""The lowered form: variables whose values are operations, conditionals, look-ups and arg-maxes."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import count
from typing import NamedTuple, TypeAlias, assert_never

from rulegen.model import Function, Label, TextMatch, Type, Value, type_of


class Operator(Enum):
    """What an `Operation` may do besides the functions of the language."""

    ADD = auto()  # two or more numbers, from left to right
    SUBTRACT = auto()
    MULTIPLY = auto()
    DIVIDE = auto()  # the divisor is never 0
    NONZERO = auto()  # the number, or missing if it is 0
    FINITE = auto()  # the number, or missing if it is not finite
    TO_FLOAT = auto()  # of an integer label
    POWER_OF_TWO = auto()
    DAYS_BETWEEN = auto()  # the first date less the second
    SECONDS_BETWEEN = auto()
    ADD_DAYS = auto()  # missing if the days are not whole, or the year is not from 1 to 9999
    FOLD = auto()  # text without its letter case, outer spaces and Unicode form
    SPELLING_KEY = auto()  # the same, but a single letter keeps its case


@dataclass(frozen=True)
class Constant:
    value: Value | None
    type: Type

    @property
    def nullable(self) -> bool:
        return self.value is None


@dataclass(frozen=True, eq=False)
class Variable:
    """A value that is worked out once. An input has no `value`.

    `words` make its name. `owner` is the decision that it is a step of, and `note` a comment for it.
    """

    words: tuple[object, ...]
    type: Type
    nullable: bool
    value: "Scalar | None" = field(default=None, repr=False)
    owner: str | None = None
    note: str = ""
    is_per_rule: bool = False  # each rule has one, so there may be more than a printer can name
    position: int = field(default_factory=count().__next__)  # after each variable that it reads


@dataclass(frozen=True, eq=False)
class Operation:
    """Missing if any operand is, but for `coalesce`. `round` has one operand."""

    operator: Operator | Function
    operands: "tuple[Scalar, ...]"
    type: Type
    nullable: bool


class When(NamedTuple):
    test: "Check"
    result: "Scalar"


@dataclass(frozen=True, eq=False)
class Conditional:
    """The result of the first arm whose test holds."""

    arms: tuple[When, ...]
    otherwise: "Scalar"
    type: Type
    nullable: bool


@dataclass(frozen=True, eq=False)
class Lookup:
    """The result for the name of a rule. `results` has every name that `key` can hold."""

    key: Variable
    results: "dict[str, Scalar]"
    type: Type
    nullable: bool


class Scored(NamedTuple):
    score: "Scalar"  # never missing
    result: "Scalar"


@dataclass(frozen=True, eq=False)
class ArgMax:
    """The result of the earliest candidate with the highest score or, if `lowest`, the lowest.

    `words` name the best score, which is the same for all those of one `owner` that have these words.
    """

    words: tuple[object, ...]
    owner: str
    candidates: tuple[Scored, ...]
    type: Type
    lowest: bool = False
    nullable: bool = False


# A check on a missing value never holds, negated or not, but for a `NullCheck`.
@dataclass(frozen=True, eq=False)
class OrderCheck:
    subject: "Scalar"
    op: str  # a key of COMPARISONS
    other: "Scalar"


@dataclass(frozen=True, eq=False)
class SetCheck:
    subject: "Scalar"
    values: tuple[Value, ...]  # distinct, and at least one
    negated: bool = False


@dataclass(frozen=True, eq=False)
class NullCheck:
    subject: "Scalar"
    negated: bool = False


@dataclass(frozen=True, eq=False)
class TextCheck:
    """A search for plain text, code point by code point. If `folded`, both sides have been through FOLD."""

    subject: Variable
    match: TextMatch
    text: str
    negated: bool
    folded: bool
    written: str  # for an engine that can only lower the case, and so keeps ß and a final ς


@dataclass(frozen=True, eq=False)
class JoinedChecks:
    parts: "tuple[Check, ...]"
    needs_all: bool


Scalar: TypeAlias = Constant | Variable | Operation | Conditional | Lookup | ArgMax
Check: TypeAlias = OrderCheck | SetCheck | NullCheck | TextCheck | JoinedChecks

ZERO, ONE = Constant(0.0, Type.NUMBER), Constant(1.0, Type.NUMBER)


def constant(value: Value | Label) -> Constant:
    return Constant(value, type_of(value))


def operation(operator: Operator | Function, *operands: Scalar, gives: Type = Type.NUMBER) -> Operation:
    nullable = [each.nullable for each in operands]
    may_fail = operator in (Operator.NONZERO, Operator.FINITE, Operator.ADD_DAYS)
    join = all if operator is Function.COALESCE else any
    return Operation(operator, operands, gives, may_fail or join(nullable))


def conditional(arms: Iterable[When], otherwise: Scalar) -> Scalar:
    found = tuple(arms)
    nullable = otherwise.nullable or any(arm.result.nullable for arm in found)
    return Conditional(found, otherwise, otherwise.type, nullable) if found else otherwise


def extreme(function: Function, terms: Iterable[Scalar]) -> Scalar:
    """The `min` or `max` of one or more numbers."""
    first, *others = terms
    return operation(function, first, *others) if others else first


def midpoint(lower: Scalar, upper: Scalar) -> Scalar:
    return operation(Operator.DIVIDE, operation(Operator.ADD, lower, upper), constant(2.0))


def parts_of(node: Scalar | Check) -> Iterable[Scalar | Check]:
    """The nodes that this one is made of. A variable's value is no part of it."""
    match node:
        case Constant() | Variable():
            return ()
        case OrderCheck():
            return node.subject, node.other
        case SetCheck() | NullCheck() | TextCheck():
            return (node.subject,)
        case JoinedChecks():
            return node.parts
        case Operation():
            return node.operands
        case Conditional():
            return *(part for arm in node.arms for part in arm), node.otherwise
        case Lookup():
            return node.key, *node.results.values()
        case ArgMax():
            return (part for candidate in node.candidates for part in candidate)
        case _:
            assert_never(node)


def uses(
    roots: Iterable[Scalar | Check], given: Collection[Variable] = ()
) -> Iterator[tuple[Variable, object]]:
    """Each use of a variable in working out the roots, with the node that reads it.

    The values of those that are `given` are not looked into.
    """
    pending: list[tuple[Scalar | Check, object]] = [(root, None) for root in roots]
    seen = set()
    while pending:
        node, reader = pending.pop()
        if not isinstance(node, Variable):
            pending += ((part, node) for part in parts_of(node) if not isinstance(part, Constant))
            continue
        yield node, reader
        if node not in seen and node not in given and node.value is not None:
            seen.add(node)
            pending.append((node.value, node))


def needed(roots: Iterable[Scalar | Check], given: Collection[Variable] = ()) -> list[Variable]:
    """The variables that the roots read, directly or not, in an order in which they can be worked out."""
    return sorted({variable for variable, _ in uses(roots, given)}, key=lambda each: each.position)
