"""Interval arithmetic: bounds on a hidden variable from bounds on its operands.

Each float operation is monotone, so the interpreter's own result at the ends of an interval is a true bound,
and at a single value it is exact. An overflow is a blank, unless `saturates` holds it at the largest number.
"""

import math
import operator
import sys
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from functools import partial
from typing import NamedTuple

from rulegen.interpreter.numbering import FIRST_DAY, LAST_DAY, as_date
from rulegen.interpreter.operations import FUNCTIONS
from rulegen.interpreter.row import add_in_blocks
from rulegen.model import Function

LARGEST, TINY = sys.float_info.max, math.ulp(0.0)
# A probability takes a power and a division, which together are monotone only to within this share.
_PROBABILITY_ERROR = 1e-12


class Interval(NamedTuple):
    """The numbers from `low` to `high`, both included, and perhaps the blank."""

    low: float
    high: float
    blank: bool = False

    @property
    def is_empty(self) -> bool:
        """Whether it holds no number."""
        return self.low > self.high

    @property
    def is_fixed(self) -> bool:
        """Whether it holds just one number, or just the blank."""
        return self.low > self.high or (self.low == self.high and not self.blank)


MISSING = Interval(math.inf, -math.inf, True)
ANY_VALUE = Interval(-math.inf, math.inf, True)


def single(value: float | None) -> Interval:
    return MISSING if value is None else Interval(value, value)


def hull(intervals: Iterable[Interval]) -> Interval:
    low, high, blank = math.inf, -math.inf, False
    for each in intervals:
        if each.low <= each.high:
            low, high = min(low, each.low), max(high, each.high)
        blank |= each.blank
    return Interval(low, high, blank)


def meet(a: Interval, b: Interval) -> Interval:
    """The intersection."""
    return Interval(max(a.low, b.low), min(a.high, b.high), a.blank and b.blank)


def limited(x: Interval, saturates: bool, least: float = -LARGEST, most: float = LARGEST) -> Interval:
    """What lies beyond the limits becomes a blank or, if it `saturates`, the nearer limit."""
    if least <= x.low and x.high <= most:
        return x
    if saturates and not x.is_empty:
        return Interval(min(max(x.low, least), most), max(min(x.high, most), least), x.blank)
    return Interval(max(x.low, least), min(x.high, most), True)


def apply(op: str, operands: Sequence[Interval], saturates: bool = False) -> Interval:
    if op == "coalesce":
        last = next((at for at, each in enumerate(operands) if not each.blank), len(operands) - 1)
        return hull(operands[: last + 1])._replace(blank=operands[last].blank)
    if op in "+-*/":  # an infinite operand gives a blank, unless it is a divisor
        a, b = operands
        operands = limited(a, saturates), b if op == "/" else limited(b, saturates)
    blank = False
    for each in operands:
        if each.low > each.high:
            return MISSING
        blank |= each.blank
    result = OPERATIONS[op](*operands)
    if op in "+-*/":
        result = limited(result, saturates)
    elif op == "calendar":
        result = limited(result, saturates, FIRST_DAY, LAST_DAY)
    return Interval(result.low, result.high, True) if blank else result


def probability(scores: Sequence[Interval], place: int, doubling: float | None, otherwise: float) -> Interval:
    """A share rises with its own score, and falls with each other."""

    def share(own: int, others: int) -> float:
        ends = [each[own if at == place else others] for at, each in enumerate(scores)]
        if doubling is None:  # no weighted score is negative, or near to overflow
            weights = [min(max(end, 0.0), 1e300) for end in ends]
        else:
            best = max(ends)
            weights = [2.0 ** ((end - best) / doubling) if end < best else 1.0 for end in ends]
        whole = add_in_blocks(weights)
        return weights[place] / whole if whole else otherwise

    low, high = share(0, 1), share(1, 0)
    if all(each.low == each.high for each in scores):
        return Interval(low, high)
    return Interval(low * (1 - _PROBABILITY_ERROR), min(1.0, high * (1 + _PROBABILITY_ERROR) + TINY))


def corners(combine: Callable[[float, float], float], a: Interval, b: Interval) -> Interval:
    ends = combine(a.low, b.low), combine(a.low, b.high), combine(a.high, b.low), combine(a.high, b.high)
    return Interval(min(ends), max(ends))


def _divide(a: Interval, b: Interval) -> Interval:
    sides = Interval(b.low, min(b.high, -TINY)), Interval(max(b.low, TINY), b.high)
    quotient = hull(corners(operator.truediv, a, side) for side in sides if side.low <= side.high)
    return Interval(quotient.low, quotient.high, b.low <= 0 <= b.high)


def _sign(a: Interval, b: Interval) -> Interval:
    return Interval((a.low > b.high) - (a.low < b.high), (a.high > b.low) - (a.high < b.low))


def _rising(function: Callable[..., float], *operands: Interval) -> Interval:
    return Interval(function(*(each.low for each in operands)), function(*(each.high for each in operands)))


def _whole(x: Interval) -> Interval:
    floor = FUNCTIONS[Function.FLOOR]
    return Interval(-floor(-x.low), floor(x.high), x.low < x.high or x.low % 1 != 0)


def _modulo(x: Interval, period: Interval) -> Interval:
    (first, low), (last, high) = divmod(x.low, period.low), divmod(x.high, period.low)
    return Interval(low, high) if first == last else Interval(0, period.low - 1)


def _date_part(place: int, most: int, days: Interval) -> Interval:
    """A date's year, month or day, which rises for as long as the parts before it stay the same."""
    first, last = (_parts(as_date(min(max(end, FIRST_DAY), LAST_DAY))) for end in days[:2])
    return Interval(first[place], last[place]) if first[:place] == last[:place] else Interval(1, most)


def _parts(day: date) -> tuple[int, int, int]:
    return day.year, day.month, day.day


OPERATIONS: dict[str, Callable[..., Interval]] = {
    "+": lambda a, b: Interval(a.low + b.low, a.high + b.high),
    "-": lambda a, b: Interval(a.low - b.high, a.high - b.low),
    "*": partial(corners, operator.mul),
    "/": _divide,
    "sign": _sign,  # of the first operand less the second: -1, 0 or 1
    "min": partial(_rising, min),
    "max": partial(_rising, max),
    "abs": lambda x: Interval(max(x.low, -x.high, 0.0), max(-x.low, x.high)),
    "floor": partial(_rising, FUNCTIONS[Function.FLOOR]),
    "round": partial(_rising, FUNCTIONS[Function.ROUND]),
    "year": partial(_date_part, 0, date.max.year),
    "month": partial(_date_part, 1, 12),
    "day": partial(_date_part, 2, 31),
    "modulo": _modulo,
    "whole": _whole,  # a number of days, or a blank if it is a fraction
    "calendar": lambda days: Interval(days.low, days.high),  # a blank outside the years 1 to 9999
}
PERIODIC = {"month", "day", "modulo", "whole"}
