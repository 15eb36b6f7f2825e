"""Bounds on a condition's degree within a box, and on its slope along one variable."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias, cast

from rulegen.solver.definitions import RampAtom
from rulegen.solver.domains import Domain, NumberDomain
from rulegen.solver.intervals import Interval
from rulegen.solver.search import FALSE, TRUE, Box, Constraint, Junction, Within, reduced


class BoxBounds(dict[str, Interval]):
    """For one box, each variable's `regions` and the interval of each number, which may be narrower."""

    def __init__(
        self, domains: Mapping[str, Domain[Any]], regions: Box, ranges: Mapping[str, Interval]
    ) -> None:
        super().__init__(ranges)
        self.domains, self.regions = domains, regions

    def __missing__(self, name: str) -> Interval:
        interval = self[name] = self.number_domain(name).interval(self.regions[name])
        return interval

    def number_domain(self, name: str) -> NumberDomain:
        return cast(NumberDomain, self.domains[name])


class FuzzyJoin(NamedTuple):
    join: Callable[[tuple[float, ...]], float]  # min, max or midpoint
    parts: tuple["Degree", ...]


Degree: TypeAlias = float | Constraint | RampAtom | FuzzyJoin


def midpoint(readings: tuple[float, ...]) -> float:
    return (readings[0] + readings[1]) / 2


def leaves(degree: Degree) -> Iterator[Within | RampAtom]:
    if isinstance(degree, Junction | FuzzyJoin):
        for part in degree.parts:
            yield from leaves(part)
    elif isinstance(degree, Within | RampAtom):
        yield degree


def degree_bounds(degree: Degree, bounds: BoxBounds) -> tuple[float, float]:
    if isinstance(degree, Within | Junction):
        rest = reduced(degree, bounds.regions)
        return float(rest is TRUE), float(rest is not FALSE)
    if isinstance(degree, FuzzyJoin):
        lows, highs = zip(*[degree_bounds(part, bounds) for part in degree.parts], strict=True)
        return degree.join(lows), degree.join(highs)
    if not isinstance(degree, RampAtom):
        return degree, degree
    variable, rises, a, b, negated = degree
    low, high, blank = bounds[variable]
    if low > high:
        return 0.0, 0.0
    low, high = (low - a, high - a) if rises else (b - high, b - low)
    low, high = max(0.0, min(1.0, low / (b - a))), max(0.0, min(1.0, high / (b - a)))
    low, high = (1 - high, 1 - low) if negated else (low, high)
    return 0.0 if blank else low, high


def residual(degree: Degree, bounds: BoxBounds) -> Degree:
    """What is left of a degree within a box: a number, or the parts that can still set it."""
    low, high = degree_bounds(degree, bounds)
    if low == high:
        return low
    if isinstance(degree, Within | Junction):
        return reduced(degree, bounds.regions)
    if not isinstance(degree, FuzzyJoin):
        return degree
    parts = list(degree.parts)
    if degree.join is not midpoint:
        sign = 1 if degree.join is min else -1
        # With their signs turned, the parts of a maximum are those of a minimum.
        ends = [sorted(sign * end for end in degree_bounds(part, bounds)) for part in parts]
        least = min(range(len(parts)), key=lambda at: ends[at][::-1])
        parts = [part for at, part in enumerate(parts) if at == least or ends[at][0] < ends[least][1]]
    rest = tuple(residual(part, bounds) for part in parts)
    return FuzzyJoin(degree.join, rest) if rest[1:] else rest[0]


def slope_bounds(rest: Degree, variable: str) -> tuple[float, float]:
    """`rest` is a residual with the variable within one region, where each ramp is straight."""
    if isinstance(rest, RampAtom) and rest.variable == variable:
        slope = (1 if rest.rises != rest.negated else -1) / (rest.end - rest.start)
        return slope, slope
    if not isinstance(rest, FuzzyJoin):
        return 0.0, 0.0
    lows, highs = zip(*(slope_bounds(part, variable) for part in rest.parts), strict=True)
    return (midpoint(lows), midpoint(highs)) if rest.join is midpoint else (min(lows), max(highs))
