"""The operators and functions of formulas, with the types that each takes and gives."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from rulegen.model.values import Type

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}
# All the arithmetic that there is on other types than numbers. A difference is in days.
DATE_OPERATIONS = {
    ("-", Type.DATE, Type.DATE): Type.NUMBER,
    ("-", Type.DATETIME, Type.DATETIME): Type.NUMBER,
    ("-", Type.DATE, Type.NUMBER): Type.DATE,
    ("+", Type.DATE, Type.NUMBER): Type.DATE,
    ("+", Type.NUMBER, Type.DATE): Type.DATE,
}
# floor(|x| + JUST_UNDER_HALF) rounds halves away from zero. With 0.5, the float below 0.5 would round up.
JUST_UNDER_HALF = 0.49999999999999994


class Function(StrEnum):
    MIN = "min"
    MAX = "max"
    ABS = "abs"
    FLOOR = "floor"
    ROUND = "round"
    COALESCE = "coalesce"
    YEAR = "year"
    MONTH = "month"
    DAY = "day"
    WEEKDAY = "weekday"
    HOUR = "hour"
    DATE = "date"


@dataclass(frozen=True)
class Signature:
    """The arguments share one of the types in `takes`. With no `gives`, the result has that type too."""

    takes: tuple[Type, ...]
    gives: Type | None = None
    fewest: int = 1
    most: int = 1


_ORDERED = (Type.NUMBER, Type.DATE, Type.DATETIME, Type.TIME)
_CALENDAR_PART = Signature((Type.DATE, Type.DATETIME), Type.NUMBER)
SIGNATURES = {
    Function.MIN: Signature(_ORDERED, fewest=2, most=100),
    Function.MAX: Signature(_ORDERED, fewest=2, most=100),
    Function.ABS: Signature((Type.NUMBER,)),
    Function.FLOOR: Signature((Type.NUMBER,)),
    Function.ROUND: Signature((Type.NUMBER,), most=2),
    Function.COALESCE: Signature((*_ORDERED, Type.TEXT, Type.BOOLEAN), fewest=2, most=100),
    Function.YEAR: _CALENDAR_PART,
    Function.MONTH: _CALENDAR_PART,
    Function.DAY: _CALENDAR_PART,
    Function.WEEKDAY: _CALENDAR_PART,
    Function.HOUR: Signature((Type.DATETIME, Type.TIME), Type.NUMBER),
    Function.DATE: Signature((Type.DATETIME,), Type.DATE),
}
