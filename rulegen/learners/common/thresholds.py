"""Choose the value to write for a threshold, of all those that part the same rows."""

from datetime import date
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from rulegen.interpreter.numbering import SECONDS_A_DAY, as_date, as_number, from_number
from rulegen.learners.common.binning import Gap
from rulegen.learners.common.problem import Feature
from rulegen.learners.common.virtual_features import CalendarPart
from rulegen.model import Type, Value
from rulegen.model.rounding import shortest_between

_TIME_UNITS = (SECONDS_A_DAY, 3_600, 900, 60, 1)


class Cutpoint(NamedTuple):
    """The low side of it is `< number` if `is_strict`, and otherwise `<= number`."""

    number: float
    is_strict: bool = False

    def operator(self, is_upper: bool) -> str:
        return (">", ">=", "<=", "<")[2 * is_upper + self.is_strict]

    def value(self, feature: Feature) -> Value:
        return from_number(feature.type, self.number)


def inclusive_threshold(feature: Feature, gap: Gap) -> Cutpoint:
    """The shortest for `<=` and `>`, which is how trees are written."""
    low, high = map(float, gap)
    if not feature.type.is_temporal:
        return Cutpoint(shortest_between(low, high))
    units, middle = (1,) if feature.type is Type.DATE else _TIME_UNITS, int(low + high - 1) // 2
    rounded = (middle // unit * unit + more for unit in units for more in (0, unit))
    return Cutpoint(next(each for each in rounded if low <= each < high))


def roundest_threshold(feature: Feature, gap: Gap) -> Cutpoint:
    """Between 14990 and 15000 it is `< 15000`, and between 15000 and 15010 `<= 15000`.

    Of two as round, the one inside the gap wins, or else the commoner value.
    """
    low, high = map(float, gap)
    inclusive = inclusive_threshold(feature, gap)
    if feature.type.is_temporal:
        return _period_start(feature.type, low, high) or inclusive
    if isinstance(feature, CalendarPart):  # a period is named by its start: hour >= 22, weekday >= 6
        return Cutpoint(high, True)
    five = shortest_between(2 * low, 2 * high) / 2 if abs(low) + abs(high) < 1e300 else inclusive.number
    number = max(inclusive.number, five, key=round_unit)
    own, other = round_unit(number), round_unit(high) if np.isfinite(high) else 0.0
    if own == other and number == low:
        own, other = (int(np.count_nonzero(feature.values == each)) for each in (low, high))
    return Cutpoint(high, True) if other > own else Cutpoint(number)


def round_unit(number: float) -> float:
    """The largest of ..., 0.5, 1, 5, 10, ... that the number is a multiple of."""
    if not number:
        return np.inf
    _, digits, exponent = Decimal(repr(number)).normalize().as_tuple()
    return float(f"{5 if digits[-1] == 5 else 1}e{exponent}")


def digits_of(number: float) -> int:
    """How many are significant."""
    return len(Decimal(repr(number)).normalize().as_tuple().digits)


def _period_start(kind: Type, low: float, high: float) -> Cutpoint | None:
    """The start of a year or a month, or of a day, an hour or a minute: people write `>=` with those."""
    starts: list[float] = []
    if kind is not Type.TIME:
        ticks = 1 if kind is Type.DATE else SECONDS_A_DAY
        last = as_date(high // ticks)
        starts += [as_number(date(last.year, month, 1)) * ticks for month in (1, last.month)]
    for unit in _TIME_UNITS[:-1] if kind is not Type.DATE else ():
        starts += [(low + high) / 2 // unit * unit + more for more in (0, unit)]
    return next((Cutpoint(each, each > low) for each in starts if low <= each <= high), None)
