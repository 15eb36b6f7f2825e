"""An axis between round numbers, of numbers, dates or times."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

import numpy as np

from rulegen.interpreter.numbering import SECONDS_A_DAY, from_number
from rulegen.language.spelling import value_text
from rulegen.model import Type, number_text

_REACH = 1e300  # beyond this, the length of an axis could overflow
_TICK_CHARACTERS = 30  # that fit along the narrowest plot
_CLOCK_STEPS = (1.0, 10.0, 60.0, 300.0, 900.0, 1800.0, 3600.0, 7200.0, 10800.0, 21600.0, 43200.0)

Tick = tuple[float, str]  # a share of the axis, and its text


@dataclass(frozen=True)
class Axis:
    low: float
    high: float

    @classmethod
    def around(cls, numbers: Iterable[float]) -> "Axis":
        held = [min(max(number, -_REACH), _REACH) for number in numbers] or [0.0]
        low, high = min(held), max(held)
        if high - low <= max(abs(low) * 1e-12, 1 / _REACH):
            margin = abs(low) / 2 if abs(low) > 1 / _REACH else 1.0
            low, high = low - margin, high + margin
        step = cls._round((high - low) / 12)
        return cls(_multiple(math.floor(low / step), step), _multiple(math.ceil(high / step), step))

    @classmethod
    def _round(cls, least: float) -> float:
        return _round_step(least)

    def share(self, number: float) -> float:
        """Where a number lies, from 0 at the left end to 1 at the right. One beyond an end lies on it."""
        return min(max((number - self.low) / (self.high - self.low), 0.0), 1.0)

    def step(self, parts: int) -> float:
        """A round length that cuts the axis into at most this many parts."""
        return self._round((self.high - self.low) / parts)

    def multiples(self, step: float) -> list[float]:
        first, last = math.floor(self.low / step), math.ceil(self.high / step)
        return [_multiple(times, step) for times in range(first, last + 1)]

    @property
    def ticks(self) -> list[Tick]:
        """As many as a narrow plot has room for."""
        for parts in (7, 5, 3):
            ticks = self._ticks(parts)
            gaps = (((right - left) * _TICK_CHARACTERS, a + b) for (left, a), (right, b) in pairwise(ticks))
            if all(gap >= len(texts) / 2 + 1 for gap, texts in gaps):
                return ticks
        return ticks[:: len(ticks) - 1 or 1]

    def _ticks(self, parts: int) -> list[Tick]:
        inside = (tick for tick in self.multiples(self.step(parts)) if self.low <= tick <= self.high)
        return [(self.share(tick), number_text(tick)) for tick in inside]


class DateAxis(Axis):
    """Its numbers are days, as the column interpreter counts them."""

    @classmethod
    def _round(cls, least: float) -> float:
        return max(_round_step(least), 1.0)

    def _ticks(self, parts: int) -> list[Tick]:
        """At the starts of years or, on a shorter axis, of months or days."""
        first, last = math.ceil(self.low), math.floor(self.high)
        unit = "Y" if last - first > 900 else "M" if last - first > 75 else "D"
        before, end = np.array([first - 1, last], "datetime64[D]").astype(f"datetime64[{unit}]").astype(int)
        starts = np.arange(before + 1, end + 1)
        shown = starts[:: len(starts) // parts + 1].astype(f"datetime64[{unit}]")
        days = shown.astype("datetime64[D]").astype(int).tolist()
        return [(self.share(day), str(start)) for day, start in zip(days, shown, strict=True)]


class ClockAxis(Axis):
    """Its numbers are the seconds of timestamps, or of times of day."""

    @classmethod
    def _round(cls, least: float) -> float:
        steps = (step for step in _CLOCK_STEPS if step >= least)
        return next(steps, SECONDS_A_DAY * max(_round_step(least / SECONDS_A_DAY), 1.0))

    def _ticks(self, parts: int) -> list[Tick]:
        if self.high - self.low > 2 * SECONDS_A_DAY:
            return DateAxis(self.low / SECONDS_A_DAY, self.high / SECONDS_A_DAY)._ticks(parts)
        inside = (tick for tick in self.multiples(self.step(parts)) if self.low <= tick <= self.high)
        return [
            (self.share(tick), value_text(from_number(Type.TIME, tick % SECONDS_A_DAY))) for tick in inside
        ]


def axis_type(kind: Type) -> type[Axis]:
    return DateAxis if kind is Type.DATE else ClockAxis if kind.is_temporal else Axis


def _round_step(least: float) -> float:
    """The smallest of 1, 2 and 5 times a power of ten that is at least `least`."""
    power = math.floor(math.log10(least))
    return next(step for times in (1, 2, 5, 10) if (step := float(f"{times}e{power}")) >= least * (1 - 1e-9))


def _multiple(times: int, step: float) -> float:
    return float(times * Decimal(repr(step)))  # in floats, three times 0.1 is not 0.3
