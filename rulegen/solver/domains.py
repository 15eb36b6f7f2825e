"""The regions into which the rules' literals cut one name's values.

A set of regions is an integer. Bit 0 is the blank; then come the gap below the first literal, the literal,
the next gap, and so on. Text has no order, so its first gap stands for all the text that is never named.
"""

import math
import sys
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from datetime import date
from decimal import Decimal
from functools import cached_property, reduce
from itertools import count
from operator import or_
from random import Random
from typing import Any

from rulegen.model import Compare, IsMissing, Literal, Member, Term, Test, Type, Value, compare, number_text

BLANK = 1
_ORDERED = (Type.NUMBER, Type.INTEGER, Type.DATE)


def bits_of(bits: int) -> Iterator[int]:
    """The places of the bits that are set, from the lowest."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


def union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)


class Domain:
    def __init__(
        self,
        kind: Type,
        literals: Iterable[Value],
        known: Collection[Value] = (),
        terms: Collection[Term] = (),
    ) -> None:
        corners = [end for term in terms for ramp in term.ramps for end in (*ramp.start, *ramp.end)]
        named: set[Any] = {False, True} if kind is Type.BOOLEAN else {*literals, *known, *corners}
        self.type, self.known, self.terms = kind, known, terms
        self.literals: list[Any] = sorted(named - {""})  # empty text is missing
        self._places = {literal: 2 * at + 2 for at, literal in enumerate(self.literals)}

    @cached_property
    def every(self) -> int:
        """The regions that hold a value. There is none between neighbouring floats, or between two days."""
        gaps = (1 << place for place in range(1, 2 * len(self.literals) + 2, 2) if self._is_filled(place))
        return BLANK | union(gaps) | self._among(self.literals)

    @cached_property
    def ordinary(self) -> int:
        """The regions that a real case is likely to be in: no blank, and no value outside a known set."""
        return self._among(self.known) & ~BLANK or self.every & ~BLANK

    @cached_property
    def decimals(self) -> int:
        """How finely the literals are written, or as finely as it takes to step along a ramp."""
        written = (
            -int(Decimal(number_text(x)).as_tuple().exponent) for x in self.literals if math.isfinite(x)
        )
        widths = (ramp.end[0] - ramp.start[0] for term in self.terms for ramp in term.ramps)
        return max([0, *written, *(math.ceil(1 - math.log10(width)) for width in widths)])

    def region(self, value: Value | None) -> int:
        if value is None or value == "":
            return BLANK
        if value in self._places:
            return 1 << self._places[value]
        return 2 << 2 * bisect_left(self.literals, value) if self.type in _ORDERED else 2

    def passing(self, test: Test) -> int:
        match test:
            case IsMissing(_, negated):
                return ~BLANK if negated else BLANK
            case Member(_, values, negated):
                return self._among(values, negated)
            case Compare(_, op, Literal(value)) if op in ("=", "!="):
                return self._among([value], op == "!=")
            case Compare(_, op, Literal(value)):
                at = self.region(value)
                return {"<": at - 2, "<=": 2 * at - 2, ">": -2 * at, ">=": -at}[op]
        raise NotImplementedError(test)  # TRANSITION

    def touching(self, term: Term, fully: bool) -> int:
        """Where a term's upper membership may be above 0 or, if `fully`, its lower one is 1."""
        regions = ~BLANK
        for ramp in term.ramps:
            start, end = ramp.reading(upper=not fully)
            rising, falling = ((">=", end), ("<=", start)) if fully else ((">", start), ("<", end))
            regions &= self.passing(compare(term.name, *(rising if ramp.rises else falling)))
        return regions

    def value(self, regions: int, near: Value | None = None) -> Value | None:
        """A plain value in these regions: the closest to `near`, or else a literal. A blank comes last."""
        regions = regions & self.ordinary or regions & self.every & ~BLANK
        if not regions:
            return None
        if near is None or self.type not in _ORDERED:
            places = list(bits_of(regions))
            return self.values(1 << next((place for place in places if place % 2 == 0), places[0]))[0]
        here = self.region(near)
        if regions & here:
            return near
        below, above = regions & (here - 1), regions & -here
        nearest = [self._inside(below.bit_length() - 1, from_top=True)] if below else []
        nearest += [self._inside(next(bits_of(above)))] if above else []
        return min(nearest, key=lambda value: abs(value - near))  # type: ignore[no-any-return]

    def values(self, regions: int) -> list[Value]:
        """A value from each of these regions, but for the blank."""
        return [self._inside(place) for place in bits_of(regions & self.every & ~BLANK)]

    def random_value(self, regions: int, random: Random) -> Value | None:
        place = random.choice(list(bits_of(regions & self.ordinary or regions & self.every)))
        if place % 2 == 0 or self.type is not Type.NUMBER:
            return self._inside(place) if place else None
        low, high = self._ends(place)
        if math.isinf(high - low):
            value = self._inside(place) + math.copysign(10 ** random.uniform(0, 3), -1 if place == 1 else 1)
            return abs(round(value, 0)) if low == -high else round(value, 0)  # type: ignore[no-any-return]
        value = round(random.uniform(low, high), self.decimals + 1)
        return value if low < value < high else self._inside(place)

    def _among(self, values: Iterable[Value], negated: bool = False) -> int:
        regions = union(map(self.region, values))
        return (~regions if negated else regions) & ~BLANK

    def _ends(self, gap: int) -> tuple[float, float]:
        """The literals on either side of a gap, as numbers."""
        at, is_date = gap // 2, self.type is Type.DATE
        first, last = (0, date.max.toordinal() + 1) if is_date else (-math.inf, math.inf)
        number: Any = date.toordinal if is_date else float
        return (
            number(self.literals[at - 1]) if at else first,
            number(self.literals[at]) if at < len(self.literals) else last,
        )

    def _is_filled(self, gap: int) -> bool:
        if self.type not in _ORDERED:
            return gap == 1 and self.type is not Type.BOOLEAN
        low, high = self._ends(gap)
        if self.type is Type.DATE:
            return low + 1 < high
        # A region may hold an infinity, which is past every literal.
        return math.nextafter(low, high) < high or (low < high and sys.float_info.max in (low, -high))

    def _inside(self, place: int, from_top: bool = False) -> Any:
        """A literal, or the value of a gap that is one plain step from its bottom, or from its top."""
        if place % 2 == 0:
            return self.literals[place // 2 - 1]
        if self.type not in _ORDERED:
            return next(
                text for n in count(1) if (text := f"other {n}".removesuffix(" 1")) not in self._places
            )
        if not self.literals:
            return date(2000, 1, 1) if self.type is Type.DATE else 1.0
        low, high = self._ends(place)
        from_top = place == 1 or (from_top and place < 2 * len(self.literals))
        if self.type is Type.DATE:
            return date.fromordinal(int(high - 1 if from_top else low + 1))
        for decimals in range(self.decimals, self.decimals + 17):
            value = round(high - 10**-decimals if from_top else low + 10**-decimals, decimals)
            if low < value < high:
                return value
        return math.nextafter(high, low) if from_top else math.nextafter(low, high)
