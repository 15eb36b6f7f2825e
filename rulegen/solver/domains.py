"""A variable's domain, cut by the rules' literals into regions within which no test changes.

A set of regions is an integer. Bit 0 is the blank; then come the gap below the first literal, the literal,
the next gap, and so on. Text has no order, so its first gap stands for all the text that is never named.
"""

import math
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cached_property, reduce
from itertools import count
from operator import or_
from random import Random
from typing import Any, Generic, TypeVar

from rulegen.model import number_text
from rulegen.solver.definitions import Atom, RampAtom
from rulegen.solver.intervals import ANY_VALUE, Interval

BLANK, UNNAMED = 1, 2
Kind = TypeVar("Kind", float, str)


def bits_of(bits: int) -> Iterator[int]:
    """The places of the bits that are set, from the lowest."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


def union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)


def lower_half(regions: int) -> int:
    """Of two regions or more, those below the middle of their range."""
    return regions & (1 << ((regions & -regions).bit_length() + regions.bit_length()) // 2) - 1


def is_plain(number: float) -> bool:
    """Whether a person might have written it."""
    return number == 0 or (1e-9 <= abs(number) <= 1e15 and float(f"{number:.9g}") == number)


class Domain(ABC, Generic[Kind]):
    """`every` has the regions that hold a value, and `ordinary` those that a real case is likely to be in."""

    every: int
    ordinary: int

    def __init__(self, points: Iterable[Kind]) -> None:
        self.points: list[Kind] = sorted(points)
        self.places: dict[Kind, int] = {point: 2 * at + 2 for at, point in enumerate(self.points)}

    def region(self, value: Kind | None) -> int:
        if value is None or value == "":
            return BLANK
        return 1 << self.places[value] if value in self.places else self._gap(value)

    def among(self, values: Iterable[Any]) -> int:
        return union(map(self.region, values)) & ~BLANK

    def passing(self, atom: Atom) -> int:
        if atom.op == "missing":
            return BLANK
        at = self.among(atom.values)
        orders = {"<": at - 2, "<=": 2 * at - 2, ">": -2 * at, ">=": -at}  # the bits below or above its own
        return at if atom.op == "in" else ~at & ~BLANK if atom.op == "not in" else orders[atom.op]

    def value(self, regions: int, near: Kind | None = None) -> Kind | None:
        """A plain value in these regions, as close to `near` as may be. A blank comes last."""
        regions = regions & self.ordinary or regions & self.every & ~BLANK
        return self._value(regions, near) if regions else None

    def random_value(self, regions: int, random: Random) -> Kind | None:
        return self.value(1 << random.choice(list(bits_of(regions & self.ordinary or regions & self.every))))

    @abstractmethod
    def _gap(self, value: Kind) -> int:
        """The region of a value that is none of the points."""

    @abstractmethod
    def _value(self, regions: int, near: Kind | None) -> Kind:
        """As `value`, for regions without the blank."""


class TextDomain(Domain[str]):
    """No row holds a value in `impossible`. `order` is that of an ordered category."""

    def __init__(
        self,
        texts: Iterable[str],
        impossible: Collection[str],
        known: Sequence[str],
        order: Sequence[str] = (),
    ) -> None:
        super().__init__(set(texts) - {""})  # empty text is missing
        self.every = BLANK | UNNAMED | self.among(self.points) & ~self.among(impossible)
        self.ordinary = self.among(known) & self.every or self.every & ~BLANK
        self.ranks = {text: rank for rank, text in enumerate(order)}

    def texts(self, regions: int) -> list[str]:
        return [self.points[place // 2 - 1] for place in bits_of(regions & self.every & ~BLANK & ~UNNAMED)]

    def unnamed(self) -> Iterator[str]:
        taken = {text.strip().casefold() for text in self.points}
        return (text for n in count(1) if (text := f"other {n}".removesuffix(" 1")) not in taken)

    def _gap(self, value: str) -> int:
        return UNNAMED

    def _value(self, regions: int, near: str | None) -> str:
        if regions == UNNAMED:
            return next(self.unnamed())
        if near not in self.ranks:
            return self.points[next(bits_of(regions & ~UNNAMED)) // 2 - 1]
        return min(
            self.texts(regions), key=lambda text: abs(self.ranks.get(text, math.inf) - self.ranks[near])
        )


class NumberDomain(Domain[float]):
    """`literals` are as the rules write them, and `cuts` are further points that the solver needs.

    With a `step`, every value is a multiple of it. `unit` is a plain step, where that is coarser.
    An input `is_amount` if it is a number that arithmetic reads.
    """

    def __init__(
        self,
        literals: Collection[float],
        cuts: Collection[float] = (),
        limits: Interval = ANY_VALUE,
        step: float = 0.0,
        *,
        impossible: Collection[float] = (),
        known: Collection[float] = (),
        ramp_widths: Collection[float] = (),
        is_amount: bool = False,
        typical: float = 1.0,
        unit: float = 0.0,
    ) -> None:
        super().__init__({*literals, *cuts, *impossible, *known})
        self.literals, self.step = sorted({*literals, *known} - set(impossible)), step
        self._limits, self._known, self._widths = limits, known, ramp_widths
        self._is_amount, self._typical, self._unit = is_amount, typical, unit
        self._intervals: dict[int, Interval] = {}
        self.spans = [(math.inf, -math.inf), *map(self._span, range(1, 2 * len(self.points) + 2))]
        filled = union(1 << place for place, (low, high) in enumerate(self.spans) if low <= high)
        self.every = limits.blank | filled & ~self.among(impossible)

    @cached_property
    def ordinary(self) -> int:  # type: ignore[override]
        """No blank, no value outside a known set, no negative amount, and none that only a cut sets apart."""
        regions = self.among(self._known) & self.every or self.every & ~BLANK
        if self._is_amount and min(self.literals, default=0) >= 0:
            regions &= -self.region(0.0)
        for cut in set(self.points).difference(self.literals) if not self.step else ():
            beside = bits_of(regions & 7 << self.places[cut] - 1)
            regions &= ~union(1 << place for place in beside if not is_plain(self._inside(place)))
        return regions

    @cached_property
    def decimals(self) -> int:
        """How finely the literals are written, or as finely as it takes to step along a ramp."""
        written = (
            -int(Decimal(number_text(x)).as_tuple().exponent) for x in self.literals if math.isfinite(x)
        )
        return max([0, *written, *(math.ceil(1 - math.log10(width)) for width in self._widths)])

    def stride(self, finer: int = 0) -> float:
        """A plain step from one value to the next, or one that is `finer` by so many digits."""
        if not self.step:
            return 10.0 ** -(self.decimals + finer)
        fits_unit = self._unit and not finer and not any(x % self._unit for x in self.literals)
        return self._unit if fits_unit else self.step

    def interval(self, regions: int) -> Interval:
        if (found := self._intervals.get(regions)) is None:
            numbers = regions & self.every & ~BLANK
            first, last = max((numbers & -numbers).bit_length() - 1, 0), max(numbers.bit_length() - 1, 0)
            found = Interval(self.spans[first][0], self.spans[last][1], bool(regions & self.every & BLANK))
            self._intervals[regions] = found
        return found

    def regions(self, interval: Interval) -> int:
        low, high, blank = interval
        return (blank | (2 * self.region(high) - self.region(low) if low <= high else 0)) & self.every

    def touching(self, ramp: RampAtom, fully: bool) -> int:
        """Where a ramp's degree may be above 0 or, if `fully`, is 1."""
        rising, falling = (
            ((">=", ramp.end), ("<=", ramp.start)) if fully else ((">", ramp.start), ("<", ramp.end))
        )
        op, corner = rising if ramp.rises != ramp.negated else falling
        return self.passing(Atom(ramp.variable, op, (corner,)))

    def random_value(self, regions: int, random: Random) -> float | None:
        if (value := super().random_value(regions, random)) is None:
            return None
        low, high, _ = self.interval(self.region(value))
        if math.isinf(high - low):
            drawn = value + math.copysign(
                round(10 ** random.uniform(0, 3)), high + low if high != -low else 1
            )
        else:
            drawn = round(random.uniform(low, high), 0 if self.step else self.decimals + 1)
        return drawn if low <= drawn <= high else value

    def _gap(self, value: float) -> int:
        return 2 << 2 * bisect_left(self.points, value)

    def _value(self, regions: int, near: float | None) -> float:
        if near is None and (written := regions & self.among(self.literals)):
            return self._inside(next(bits_of(written)))
        if near is None:
            near = self.literals[0] if self.literals else self._typical
        here = self.region(near)
        if regions & here:
            return near
        below, above = regions & (here - 1), regions & -here
        nearest = [self._inside(below.bit_length() - 1, from_top=True)] if below else []
        nearest += [self._inside(next(bits_of(above)))] if above else []
        return min(nearest, key=lambda value: abs(value - near))

    def _span(self, place: int) -> tuple[float, float]:
        """The least and the greatest value in a region. An infinity is a value too."""
        at, step = place // 2, self.step
        if place % 2 == 0:
            low = high = self.points[at - 1]
            if step and math.isfinite(low) and low % step:
                return math.inf, -math.inf
        elif (at and self.points[at - 1] == math.inf) or (
            at < len(self.points) and self.points[at] == -math.inf
        ):
            return math.inf, -math.inf
        else:
            low = self._after(self.points[at - 1]) if at else -math.inf
            high = -self._after(-self.points[at]) if at < len(self.points) else math.inf
        return max(low, self._limits.low), min(high, self._limits.high)

    def _after(self, point: float) -> float:
        following = math.nextafter(point, math.inf)
        if self.step and abs(point) < 2**53:
            return max(following, (point // self.step + 1) * self.step)
        return following

    def _inside(self, place: int, from_top: bool = False) -> float:
        """A literal, or the plain value of a gap that is nearest to its bottom, or to its top."""
        low, high = self.spans[place]
        from_top = place == 1 or (from_top and place < 2 * len(self.points))
        for finer in range(17) if low < high else ():
            stride, end = self.stride(finer), high if from_top else low
            if stride and abs(end / stride) < 2**53:
                steps = round(end / stride)
                for each in (steps, steps - 1 if from_top else steps + 1):
                    if low <= (value := round(each * stride, self.decimals + finer)) <= high:
                        return value + 0.0
        return high if from_top else low
