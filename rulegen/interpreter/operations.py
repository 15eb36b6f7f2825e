"""The operators, functions and tests of text, on single values that are not missing."""

import math
from collections.abc import Callable
from datetime import date, datetime, timedelta
from typing import Any

from rulegen.interpreter.cells import fold
from rulegen.interpreter.numbering import SECONDS_A_DAY
from rulegen.model import OPERATIONS, Function, TextMatch
from rulegen.model.functions import JUST_UNDER_HALF


def arithmetic(op: str, left: Any, right: Any) -> Any:
    """None if the result is not finite, or is no day of the calendar."""
    if isinstance(left, datetime):
        return (left - right).total_seconds() / SECONDS_A_DAY
    if isinstance(left, date) and isinstance(right, date):
        return float((left - right).days)
    if isinstance(left, date) or isinstance(right, date):
        day, days = (left, right) if isinstance(left, date) else (right, left)
        try:
            return OPERATIONS[op](day, timedelta(days)) if float(days).is_integer() else None
        except OverflowError:
            return None
    if op == "/" and right == 0:
        return None
    result = OPERATIONS[op](float(left), float(right))
    return result if math.isfinite(result) else None


def _floor(x: float) -> float:
    return float(math.floor(x)) if math.isfinite(x) else x


FUNCTIONS: dict[Function, Callable[..., Any]] = {
    Function.MIN: min,
    Function.MAX: max,
    Function.ABS: abs,
    Function.FLOOR: _floor,
    Function.ROUND: lambda x: math.copysign(_floor(abs(x) + JUST_UNDER_HALF), x) + 0.0,
    Function.COALESCE: lambda first, *_: first,  # of the arguments that are not missing
    Function.YEAR: lambda day: float(day.year),
    Function.MONTH: lambda day: float(day.month),
    Function.DAY: lambda day: float(day.day),
    Function.WEEKDAY: lambda day: float(day.isoweekday()),
    Function.HOUR: lambda moment: float(moment.hour),
    Function.DATE: datetime.date,
}
_MATCHES: dict[TextMatch, Callable[[str, str], bool]] = {
    TextMatch.CONTAINS: str.__contains__,
    TextMatch.STARTS: str.startswith,
    TextMatch.ENDS: str.endswith,
}


def has_text(cell: str, match: TextMatch, text: str, exact: bool) -> bool:
    return _MATCHES[match](cell, text) if exact else _MATCHES[match](fold(cell).strip(), fold(text))
