"""The operators and functions of formulas on arrays, in which NaN is missing."""

from collections.abc import Sequence
from functools import reduce
from typing import Any, assert_never

import numpy as np
import polars as pl

from rulegen.interpreter.arrays import FIRST_DAY, LAST_DAY
from rulegen.interpreter.operations import SECONDS_A_DAY
from rulegen.model import OPERATIONS, Function, Type
from rulegen.model.functions import JUST_UNDER_HALF

_THURSDAY = 4  # the weekday of day 0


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
            return _remainder(np.floor(x / 3600), 24)
        case Function.DATE:
            return _days(x, kind)
        case Function.WEEKDAY:
            return _remainder(_days(x, kind) + (_THURSDAY - 1), 7) + 1
        case Function.YEAR | Function.MONTH | Function.DAY:
            days = pl.Series(np.atleast_1d(_days(x, kind))).cast(pl.Int32, strict=False).cast(pl.Date)
            return getattr(days.dt, function)().cast(pl.Float64).to_numpy().reshape(np.shape(x))
        case _:
            assert_never(function)


def _days(moments: Any, kind: Type) -> Any:
    return moments if kind is Type.DATE else np.floor(moments / SECONDS_A_DAY)


def _remainder(whole: Any, divisor: int) -> Any:
    return whole - divisor * np.floor(whole / divisor)  # several times quicker than %
