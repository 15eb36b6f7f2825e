"""An axis between round numbers, of numbers or of dates."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from rulegen.model import number_text

_REACH = 1e300  # beyond this, the length of an axis could overflow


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
        step = _round_step((high - low) / 12)
        return cls(_multiple(math.floor(low / step), step), _multiple(math.ceil(high / step), step))

    def share(self, number: float) -> float:
        """Where a number lies, from 0 at the left end to 1 at the right. One beyond an end lies on it."""
        return min(max((number - self.low) / (self.high - self.low), 0.0), 1.0)

    def step(self, parts: int) -> float:
        """A round length that cuts the axis into at most this many parts."""
        return _round_step((self.high - self.low) / parts)

    def multiples(self, step: float) -> list[float]:
        first, last = math.floor(self.low / step), math.ceil(self.high / step)
        return [_multiple(times, step) for times in range(first, last + 1)]

    @property
    def ticks(self) -> list[tuple[float, str]]:
        inside = (tick for tick in self.multiples(self.step(7)) if self.low <= tick <= self.high)
        return [(self.share(tick), number_text(tick)) for tick in inside]


class DateAxis(Axis):
    """Its numbers are days, as the column interpreter counts them."""

    def step(self, parts: int) -> float:
        return max(super().step(parts), 1.0)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """At the starts of years or, on a shorter axis, of months or days."""
        first, last = math.ceil(self.low), math.floor(self.high)
        unit = "Y" if last - first > 900 else "M" if last - first > 75 else "D"
        before, end = np.array([first - 1, last], "datetime64[D]").astype(f"datetime64[{unit}]")
        starts = np.arange(before + 1, end + 1)
        shown = starts[:: len(starts) // (7 if unit == "Y" else 5) + 1]
        days = shown.astype("datetime64[D]").astype(int).tolist()
        return [(self.share(day), str(start)) for day, start in zip(days, shown, strict=True)]


def _round_step(least: float) -> float:
    """The smallest of 1, 2 and 5 times a power of ten that is at least `least`."""
    power = math.floor(math.log10(least))
    return next(step for times in (1, 2, 5, 10) if (step := float(f"{times}e{power}")) >= least * (1 - 1e-9))


def _multiple(times: int, step: float) -> float:
    return float(times * Decimal(repr(step)))  # in floats, three times 0.1 is not 0.3
