"""Bounds on a weighted sum of degrees within a box, and what a required total implies for its variables.

Rules that read the same variables are bounded together, so that the bins of one input exclude each other.
"""

import math
import operator
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from rulegen.interpreter.row import add_in_blocks
from rulegen.solver.definitions import RampAtom
from rulegen.solver.degrees import BoxBounds, Degree, degree_bounds, leaves, residual, slope_bounds
from rulegen.solver.domains import Domain, bits_of
from rulegen.solver.intervals import MISSING, Interval, corners, limited, meet
from rulegen.solver.search import Constraint, StepBudget, Within, opposite

# A group is bounded in time that grows as the square of its rules.
_GROUP_RULES = 64


class Summand(NamedTuple):
    """A degree times a factor and, if there is one, the variable `amount`."""

    degree: Degree
    factor: float
    amount: str | None = None

    def bounds(self, bounds: BoxBounds, saturates: bool = False) -> Interval:
        """A rule that does not hold adds nothing, even if its amount is missing."""
        low, high = degree_bounds(self.degree, bounds)
        low, high = low * self.factor, high * self.factor
        if self.factor <= 0:
            low, high = high, low
        if self.amount is None or low == high == 0:
            return Interval(low, high)
        amount = limited(bounds[self.amount], saturates)
        if amount.is_empty:
            return Interval(0.0, 0.0, True) if low * high == 0 else MISSING
        return corners(operator.mul, Interval(low, high), amount)._replace(blank=amount.blank)


def collected(summands: Iterable[Summand]) -> list[Summand]:
    """With like terms added up, and those that cancel left out."""
    factors = defaultdict[tuple[Degree, str | None], float](float)
    for degree, factor, amount in summands:
        factors[degree, amount] += factor
    return [Summand(degree, factor, amount) for (degree, amount), factor in factors.items() if factor]


class GroupBounds(NamedTuple):
    """`each` has its summands' own bounds. If it reads one variable, `cases` has bounds by its regions."""

    low: float
    high: float
    each: list[Interval]
    cases: list[tuple[int, float, float]]


class SummandGroup:
    """Summands that read the same variables, `names`. `numbers` are those read by a ramp or as an amount."""

    def __init__(
        self, summands: list[Summand], names: tuple[str, ...], domain: Domain[Any] | None, saturates: bool
    ) -> None:
        """`domain` is that of its variable, if it reads one and tests it."""
        self.summands, self.names, self._domain, self._saturates = summands, names, domain, saturates
        self._leaves = [leaf for each in summands for leaf in leaves(each.degree)]
        ramps = (leaf.variable for leaf in self._leaves if isinstance(leaf, RampAtom))
        self.numbers = tuple({*ramps, *(each.amount for each in summands if each.amount)})
        self._known: dict[tuple[object, ...], GroupBounds] = {}

    def bounds(self, bounds: BoxBounds, budget: StepBudget) -> GroupBounds:
        key = *map(bounds.regions.__getitem__, self.names), *map(bounds.__getitem__, self.numbers)
        if (found := self._known.get(key)) is None:
            budget.spend(15 * len(self._leaves) + 20)
            found = self._known[key] = self._bounds(bounds, budget)
        return found

    def split(self, bounds: BoxBounds, found: GroupBounds, rising: bool) -> Constraint | None:
        """A case that is best for a total that must be `rising`, or else falling."""
        if found.cases[1:]:
            ordinary = bounds.domains[self.names[0]].ordinary
            best = max(
                found.cases, key=lambda case: (case[2] if rising else -case[1], case[0] & ordinary != 0)
            )
            return Within(self.names[0], best[0])
        for summand in self.summands:
            holds = rising == (summand.factor > 0)
            for leaf in leaves(residual(summand.degree, bounds)):
                if isinstance(leaf, Within):
                    return leaf if holds else opposite(leaf)
                if (regions := bounds.regions[leaf.variable]).bit_count() > 1:
                    extreme = bounds.number_domain(leaf.variable).touching(leaf, fully=holds)
                    part = regions & (extreme if holds else ~extreme)
                    return Within(
                        leaf.variable, part if 0 != part != regions else 1 << regions.bit_length() - 1
                    )
        return None

    @cached_property
    def _cases(self) -> list[int]:
        """The sets of regions that none of its tests tells apart."""
        assert self._domain is not None
        if self.numbers:
            return [1 << place for place in bits_of(self._domain.every)]
        cases = [self._domain.every]
        for regions in {leaf.regions for leaf in self._leaves if isinstance(leaf, Within)}:
            cases = [part for case in cases for part in (case & regions, case & ~regions) if part]
        return sorted(cases)

    def _bounds(self, bounds: BoxBounds, budget: StepBudget) -> GroupBounds:
        each = [summand.bounds(bounds, self._saturates) for summand in self.summands]
        low, high = sum(part.low for part in each), sum(part.high for part in each)
        if self._domain is None:
            return GroupBounds(low, high, each, [])
        name, cases = self.names[0], []
        inside = [part for case in self._cases if (part := case & bounds.regions[name])]
        for regions in inside if inside[1:] else ():
            ranges = {x: meet(bounds[x], bounds.number_domain(x).interval(regions)) for x in self.numbers}
            found = self.bounds(BoxBounds(bounds.domains, {name: regions}, ranges), budget)
            cases.append((regions, found.low, found.high))
        if cases:
            return GroupBounds(min(case[1] for case in cases), max(case[2] for case in cases), each, cases)
        if sum(part.low < part.high for part in each) > 1:
            low, high = self._at_ends(bounds) or (low, high)
        return GroupBounds(low, high, each, [])

    def _at_ends(self, bounds: BoxBounds) -> list[float] | None:
        """If the sum of opposing ramps is monotone within a region, its extremes are at the region's ends."""
        name = self.names[0]
        low, high = slope_of(self.summands, name, bounds)
        if low < 0 < high:
            return None
        ends = (BoxBounds(bounds.domains, bounds.regions, {name: Interval(x, x)}) for x in bounds[name][:2])
        return sorted(sum(each.bounds(end).low for each in self.summands) for end in ends)


def slope_of(summands: Iterable[Summand], variable: str, bounds: BoxBounds) -> tuple[float, float]:
    """Bounds on a sum's slope along a variable that is within one region."""
    low = high = 0.0
    residuals = (each._replace(degree=residual(each.degree, bounds)) for each in summands)
    for rest, factor, amount in collected(residuals):
        least, most = sorted(factor * end for end in slope_bounds(rest, variable))
        slope = Interval(least, most)
        if amount is not None and not (amounts := limited(bounds[amount], True)).is_empty:
            slope = corners(operator.mul, slope, amounts)
        low, high = low + slope.low, high + slope.high
    return low, high


class WeightedSum:
    """Summands in their groups. If it `is_exact`, adding them in any order gives no rounding error."""

    def __init__(
        self, summands: Sequence[Summand], domains: Mapping[str, Domain[Any]], is_exact: bool, saturates: bool
    ) -> None:
        self.summands, self.is_exact, self._saturates = summands, is_exact, saturates
        self._has_amounts = any(each.amount for each in summands)
        self.size = math.fsum(abs(each.factor) for each in summands)
        by_names: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for at, each in enumerate(summands):
            read = {leaf[0] for leaf in leaves(each.degree)} | {each.amount or ""}
            by_names[tuple(sorted(read - {""}))].append(at)
        self.groups: list[SummandGroup] = []
        self._places = [(0, 0)] * len(summands)
        for names, own in by_names.items():
            for first in range(0, len(own), _GROUP_RULES):
                members = own[first : first + _GROUP_RULES]
                for place, at in enumerate(members):
                    self._places[at] = len(self.groups), place
                is_simple = len(names) == 1 and not any(summands[at].amount for at in members)
                domain = domains[names[0]] if is_simple else None
                self.groups.append(SummandGroup([summands[at] for at in members], names, domain, saturates))

    def by_group(self, bounds: BoxBounds, budget: StepBudget) -> list[GroupBounds]:
        budget.spend(4 * len(self.groups) + 20)
        return [group.bounds(bounds, budget) for group in self.groups]

    def parts(self, found: Sequence[GroupBounds]) -> list[Interval]:
        """Each summand's bounds, in order."""
        return [found[group].each[place] for group, place in self._places]

    def rounding(self, found: Sequence[GroupBounds]) -> float:
        """The most by which the interpreter's total may differ from one that is added in another order."""
        if self.is_exact:
            return 0.0
        size = sum(max(-x.low, x.high, 0.0) for x in self.parts(found)) if self._has_amounts else self.size
        return size * (len(self.summands) + 4) * 2.0**-51

    def estimate(self, found: Sequence[GroupBounds], rounding: float) -> Interval:
        """Bounds by groups. They say nothing of blanks."""
        low, high = sum(each.low for each in found) - rounding, sum(each.high for each in found) + rounding
        return Interval(low if low < math.inf else -math.inf, high if high > -math.inf else math.inf, True)

    def total(self, found: Sequence[GroupBounds]) -> Interval:
        """Bounds on the interpreter's total. Added in its order, they are exact once every part is."""
        estimate = self.estimate(found, self.rounding(found))
        if self.is_exact:
            return estimate._replace(blank=False)
        lows, highs, blanks = zip(*self.parts(found), strict=True)
        if math.inf in lows:
            return MISSING
        low, high = add_in_blocks(lows), add_in_blocks(highs)
        in_order = Interval(
            -math.inf if math.isnan(low) else low, math.inf if math.isnan(high) else high, any(blanks)
        )
        return meet(limited(in_order, self._saturates), estimate)

    def largest(self, found: Sequence[GroupBounds]) -> Interval:
        parts = self.parts(found)
        return Interval(max(part.low for part in parts), max(part.high for part in parts))

    def implied(self, found: Sequence[GroupBounds], need: Interval, rounding: float) -> Iterator[Within]:
        """Rule out the cases of a variable with which the total cannot be within `need`."""
        low, high, _ = self.estimate(found, rounding)
        to_spare, to_add = high - need.low, need.high - low
        for group, own in zip(self.groups, found, strict=True):
            if own.cases and own.high - own.low > min(to_spare, to_add):
                cases = (
                    regions
                    for regions, least, most in own.cases
                    if own.high - most > to_spare or least - own.low > to_add
                )
                yield Within(group.names[0], ~sum(cases))

    def split(self, bounds: BoxBounds, found: Sequence[GroupBounds], rising: bool) -> Constraint | None:
        """Branch in the group that leaves the total most open."""
        for at in sorted(range(len(found)), key=lambda at: found[at].low - found[at].high):
            is_open = not all(part.is_fixed for part in found[at].each)
            if is_open and (split := self.groups[at].split(bounds, found[at], rising)):
                return split
        return None
