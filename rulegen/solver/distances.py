"""How far a row is from the one that a counterfactual search starts at."""

import math
from functools import cache
from typing import cast

from rulegen.interpreter.numbering import SECONDS_A_DAY
from rulegen.model import Type
from rulegen.solver.definitions import Point
from rulegen.solver.domains import NumberDomain, TextDomain
from rulegen.solver.intervals import Interval, meet
from rulegen.solver.queries import Solver

# The move of a date or a time that counts as much as another category does.
_SPANS = {Type.DATE: 365.0, Type.DATETIME: 365.0 * SECONDS_A_DAY, Type.TIME: float(SECONDS_A_DAY)}


class Distances:
    """`origin` knows every input of that row.

    A number's move is divided by its largest literal, and an ordered category's by its number of values.
    Any other change has the distance 1.
    """

    def __init__(self, origin: Solver) -> None:
        self.origin, self.domains = origin, origin.encoding.domains
        self.nearest, self._span = cache(self._nearest), cache(self._span_of)

    def to(self, name: str, new: Point | None) -> float:
        old, domain = self.origin.known[name], self.domains[name]
        if isinstance(domain, TextDomain) and old in domain.ranks and new in domain.ranks:
            return abs(domain.ranks[str(new)] - domain.ranks[str(old)]) / len(domain.ranks)
        if isinstance(new, float) and math.isfinite(new) and (span := self._span(name)):
            return abs(new - cast(float, old)) / span
        return 1.0

    def within(self, name: str, regions: int, distance: float) -> Interval | None:
        """The values in these regions that are no further away, if the input has a scale."""
        if distance == math.inf or not (span := self._span(name)):
            return None
        old, domain = cast(float, self.origin.known[name]), cast(NumberDomain, self.domains[name])
        return meet(Interval(old - distance * span, old + distance * span, True), domain.interval(regions))

    def weight(self, name: str) -> float:
        """The distance of a move by 1."""
        return 1 / (self._span(name) or 1.0)

    def roughness(self, name: str, new: object) -> float:
        """The distance of one plain step if a number has more decimals than the rules do, and else 0."""
        domain = cast(NumberDomain, self.domains[name])
        is_rough = isinstance(new, float) and round(new, domain.decimals) != new
        return domain.stride() * self.weight(name) if is_rough else 0.0

    def step(self, name: str) -> float:
        """The distance from one plain value to the next along a ramp, or 0 if the input has no ramp."""
        span, has_ramps = self._span(name), self.origin.encoding.table.ramp_widths[name]
        return cast(NumberDomain, self.domains[name]).stride() / span if span and has_ramps else 0.0

    def _nearest(self, name: str, regions: int) -> float:
        return self.to(name, self.domains[name].value(regions, self.origin.known[name]))

    def _span_of(self, name: str) -> float:
        reader, old = self.origin.encoding.table.reader(name), self.origin.known[name]
        if reader is None or not isinstance(old, float) or not math.isfinite(old):
            return 0.0
        if reader.declared.type is not Type.NUMBER:
            return _SPANS.get(reader.declared.type, 0.0)
        literals = cast(NumberDomain, self.domains[name]).literals
        return max(-literals[0], literals[-1]) or 1.0
