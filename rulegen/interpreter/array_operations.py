"""The operators and functions of formulas on arrays, in which NaN is missing."""

from collections.abc import Sequence
from functools import cache, reduce
from typing import Any, assert_never

import numpy as np
import polars as pl

from rulegen.interpreter.arrays import Array
from rulegen.interpreter.numbering import FIRST_DAY, LAST_DAY, SECONDS_A_DAY
from rulegen.model import OPERATIONS, Function, Type
from rulegen.model.functions import JUST_UNDER_HALF

_CYCLE_DAYS = 146_097


def finite(numbers: Any) -> Any:
    infinite = np.isinf(numbers)
    return np.where(infinite, np.nan, numbers) if infinite.any() else numbers


def array_arithmetic(op: str, left: Any, right: Any, kinds: tuple[Type, Type]) -> Any:
    result = OPERATIONS[op](left, right)
    if kinds[0] is Type.DATETIME:
        return result / SECONDS_A_DAY
    if kinds.count(Type.DATE) == 1:
        days = right if kinds[0] is Type.DATE else left
        return np.where(
            (days == np.floor(days)) & (result >= FIRST_DAY) & (result <= LAST_DAY), result, np.nan
        )
    return result if kinds[0] is Type.DATE else finite(result)


def array_function(function: Function, arguments: Sequence[Any], kind: Type) -> Any:
    """`kind` is the type of the arguments."""
    x = arguments[0]
    match function:
        case Function.MIN | Function.MAX:
            return reduce(np.minimum if function is Function.MIN else np.maximum, arguments)
        case Function.ABS:
            return np.abs(x)
        case Function.FLOOR:
            return np.floor(x)
        case Function.ROUND:
            return np.copysign(np.floor(np.abs(x) + JUST_UNDER_HALF), x) + 0.0
        case Function.COALESCE:
            return reduce(lambda first, second: np.where(np.isnan(first), second, first), arguments)
        case Function.HOUR:
            return np.floor(x / 3600) - 24 * _days(x, Type.DATETIME)  # several times quicker than %
        case Function.DATE:
            return _days(x, kind)
        case Function.YEAR | Function.MONTH | Function.DAY | Function.WEEKDAY:
            return _calendar_part(function, _days(x, kind))
        case _:
            assert_never(function)


def _days(moments: Any, kind: Type) -> Any:
    return moments if kind is Type.DATE else np.floor(moments / SECONDS_A_DAY)


def _calendar_part(function: Function, days: Array) -> Array:
    """The calendar repeats every 400 years, weekdays included, so one table serves every date."""
    cycles = np.floor(days / _CYCLE_DAYS)  # a blank's NaN comes back through these
    parts = _cycle(function).take((days - cycles * _CYCLE_DAYS).astype(np.intp), mode="clip")
    return np.asarray(parts + cycles * (400 if function is Function.YEAR else 0))


@cache
def _cycle(function: Function) -> Array:
    dates = pl.int_range(_CYCLE_DAYS, dtype=pl.Int32, eager=True).cast(pl.Date)
    return np.asarray(getattr(dates.dt, function)().cast(pl.Float64).to_numpy())
