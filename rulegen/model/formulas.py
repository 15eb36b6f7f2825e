"""The arithmetic of a `let`."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

from rulegen.model.values import Label

OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}


@dataclass(frozen=True, slots=True)
class Reference:
    name: str


@dataclass(frozen=True, slots=True)
class Chance:
    """The probability that the decision `name` gives to `label`."""

    name: str
    label: Label


@dataclass(frozen=True, slots=True)
class Negate:
    operand: "Formula"


@dataclass(frozen=True, slots=True)
class Arithmetic:
    op: str
    left: "Formula"
    right: "Formula"


Formula: TypeAlias = float | Reference | Chance | Negate | Arithmetic


def leaves_of(formula: Formula) -> Iterator[Reference | Chance]:
    match formula:
        case Reference() | Chance():
            yield formula
        case Negate(operand):
            yield from leaves_of(operand)
        case Arithmetic(_, left, right):
            yield from leaves_of(left)
            yield from leaves_of(right)
