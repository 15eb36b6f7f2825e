"""Propagate bounds forward from a box's inputs to its hidden variables, and requirements backward."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import cast

from rulegen.model import SUM_BLOCK
from rulegen.solver.definitions import (
    CellValue,
    Computation,
    Computed,
    FixedValue,
    Free,
    Margin,
    Movement,
    Probability,
    RuleScore,
    interval_of,
)
from rulegen.solver.domains import BLANK, NumberDomain
from rulegen.solver.encoding import Encoding
from rulegen.solver.intervals import ANY_VALUE, Interval, apply, meet
from rulegen.solver.search import Box, Constraint, StepBudget, Within
from rulegen.solver.splitting import Depth, Propagated, split_of
from rulegen.solver.sums import WeightedSum
from rulegen.solver.text_theory import TextTheory
from rulegen.solver.trends import EITHER_WAY, FALLS, RISES, trend


class IntervalTheory:
    """`start` is the box before any goal, and `ranges` bounds some inputs more finely than regions can.

    A variable in `links` is checked whenever the two that it ties are.
    """

    def __init__(
        self,
        encoding: Encoding,
        start: Box,
        ranges: Mapping[str, Interval],
        budget: StepBudget,
        links: Sequence[str] = (),
    ) -> None:
        self.encoding, self.table, self.definitions = encoding, encoding.table, encoding.table.definitions
        self.start, self.ranges, self.budget, self.links = start, ranges, budget, links
        self.depth = Depth.SUMS
        self.texts = TextTheory(encoding, start)
        self.nodes = [name for name in start if self._is_node(name)]
        self.bounds = Propagated(encoding, {}, {})  # of the last box
        self._formulas = {
            name: self.table.reads[name]
            for name in self.nodes
            if isinstance(each := self.definitions[name], Computation) and each.op != "sign"
        }
        self._last: dict[str, tuple[object, int, Interval]] = {}
        self._plans: dict[tuple[str, ...], list[str]] = {}

    def plan(self, box: Box) -> list[str]:
        """The variables that the box constrains, and those that they are computed from, in order."""
        constrained = tuple(name for name in self.nodes if box[name] != self.start[name])
        if constrained not in self._plans:
            needed = self.table.closure(constrained)
            needed |= self.table.closure(link for link in self.links if self._is_linked(link, needed))
            self._plans[constrained] = [name for name in self.nodes if name in needed]
        return self._plans[constrained]

    def forward(self, box: Box, ranges: Mapping[str, Interval], plan: Sequence[str]) -> Propagated | None:
        """None if some variable cannot be in its regions."""
        self.budget.spend(3 * len(plan) + len(box) // 8 + 10)
        bounds = Propagated(self.encoding, box, ranges)
        return bounds if all(self.evaluate(name, bounds) for name in plan) else None

    def evaluate(self, name: str, bounds: Propagated) -> bool:
        """Add a variable to `bounds`, and say whether it can be in its regions.

        From one box to the next few operands change, so a formula's last result is kept.
        """
        allowed, operands = bounds.regions[name], self._formulas.get(name)
        key = (allowed, *map(bounds.__getitem__, operands)) if operands else None
        if not key or (last := self._last.get(name)) is None or last[0] != key:
            self.budget.spend(12)
            domain, interval = bounds.number_domain(name), self._interval(name, bounds)
            image = domain.regions(interval)
            last = self._last[name] = key, image, meet(interval, domain.interval(image & allowed))
        _, image, bounds[name] = last
        kept = bounds.regions[name] = image & allowed
        if kept != image:
            bounds.unproved[name] = image
        return kept != 0

    def implied(self, box: Box) -> list[Constraint] | None:
        plan = self.plan(box)
        if (bounds := self.forward(box, self.ranges, plan)) is None:
            return None
        self.bounds = bounds
        found = (*self.texts.implied(box), *self._backward(plan, bounds))
        return [each for each in found if bounds.regions[each.name] & ~each.regions]

    def split(self, box: Box, early: bool) -> Constraint | None:
        return split_of(self.encoding, self.bounds, self.depth, early)

    def bounded_sums(self, bounds: Propagated) -> Iterator[str]:
        """The sums that the box requires to be within their bounds."""
        for name in bounds.unproved:
            is_maximum = isinstance(score := self.definitions[name], RuleScore) and not score.is_sum
            if name in bounds.groups and not is_maximum and not bounds[name].blank:
                yield name

    def _is_linked(self, link: str, needed: set[str]) -> bool:
        """A test on a probability is mostly settled by its scores, so that just one of two may be needed."""
        sides = self.table.reads[link][:2]
        if isinstance(self.definitions[sides[0]], Probability):
            return not needed.isdisjoint(sides)
        return needed.issuperset(sides)

    def _is_node(self, name: str) -> bool:
        definition = self.definitions[name]
        is_computed = isinstance(definition, Computed | RuleScore | Margin | Movement)
        return (
            is_computed
            and not isinstance(definition, FixedValue)
            and isinstance(self.encoding.domains[name], NumberDomain)
        )

    def _interval(self, name: str, bounds: Propagated) -> Interval:
        match definition := self.definitions[name]:
            case RuleScore(_, is_sum):
                total = cast(WeightedSum, self.encoding.sum_of(name))
                groups = bounds.groups[name] = total.by_group(bounds, self.budget)
                bounds.rounding[name] = total.rounding(groups)
                return total.total(groups) if is_sum else total.largest(groups)
            case Margin():
                return self._margin(name, definition, bounds)
            case Movement():
                return self._movement(definition, bounds)
            case Computation("sign", (left, right)):
                return meet(
                    interval_of(definition, bounds.__getitem__), self._by_difference(left, right, bounds)
                )
        return interval_of(cast(Computed, definition), bounds.__getitem__, self.encoding.saturates)

    def _by_difference(self, left: str, right: str, bounds: Propagated) -> Interval:
        """The sign of a comparison is that of the difference, where the rules test that too."""
        for operands in ((left, right), (right, left)):
            name = self.table.find(Computation("-", operands))
            if (
                name in bounds.regions
                and not (known := bounds.number_domain(name).interval(bounds.regions[name])).blank
            ):
                sides = [known, Interval(0, 0)]
                return apply("sign", sides if operands[0] == left else sides[::-1])
        return Interval(-1, 1, True)

    def _margin(self, name: str, margin: Margin, bounds: Propagated) -> Interval:
        by_range = apply("-", [bounds[margin.left], bounds[margin.right]], saturates=True)
        own = ANY_VALUE
        if total := self.encoding.sum_of(name):
            groups = bounds.groups[name] = total.by_group(bounds, self.budget)
            of_sides = bounds.rounding[margin.left] + bounds.rounding[margin.right]
            rounding = 0.0 if total.is_exact else 2 * of_sides + total.rounding(groups)
            own, bounds.rounding[name] = total.estimate(groups, rounding), rounding
        if name in self.links and own.low < 0 < own.high and self._same_parts(margin, bounds):
            own = Interval(0.0, 0.0, True)
        is_cut = own.low < by_range.low or by_range.high < own.high
        if (
            is_cut
            and name in self.links
            and not bounds.unproved.keys().isdisjoint((margin.left, margin.right))
        ):
            bounds.unproved[name] = bounds.number_domain(name).regions(own)
        return meet(own, by_range)

    def _same_parts(self, margin: Margin, bounds: Propagated) -> bool:
        """Whether two scores are made of the same numbers in the same order, and so are equal."""
        found, kinds = [], set()
        for side in (margin.left, margin.right):
            total = cast(WeightedSum, self.encoding.sum_of(side))
            parts = zip(total.summands, total.parts(bounds.groups[side]), strict=True)
            found.append([part if part.is_fixed else summand for summand, part in parts])
            kinds.add(cast(RuleScore, self.definitions[side]).is_sum)
        if kinds == {False} or max(map(len, found)) <= SUM_BLOCK:  # so zeros cannot affect the rounding
            found = [[each for each in side if each != Interval(0.0, 0.0)] for side in found]
        if kinds == {False}:  # two maxima, in which order does not matter
            return set(found[0]) == set(found[1])
        return kinds == {True} and found[0] == found[1]

    def _movement(self, movement: Movement, bounds: Propagated) -> Interval:
        by_range = apply("sign", [bounds[movement.new], bounds[movement.old]])
        sides = movement.old, movement.new
        if by_range.is_empty or all(bounds[x].is_fixed and x not in bounds.unproved for x in sides):
            return by_range
        ways = trend(self.encoding, movement, bounds, self.budget)
        if isinstance(self.definitions[movement.old], Computation) and (ways == EITHER_WAY or by_range.blank):
            bounds.undirected.append(movement)
        return meet(by_range, Interval(-bool(ways & FALLS), +bool(ways & RISES), True))

    def _backward(self, plan: Sequence[str], bounds: Propagated) -> Iterator[Within]:
        """What the regions of hidden variables require of those that they are computed from."""
        not_blank = {name for name, image in bounds.unproved.items() if image & ~bounds.regions[name] & BLANK}
        for name in reversed(plan):
            need, sides = bounds[name], self._sides(name)
            if name in not_blank:
                not_blank.update(sides or self._strict_operands(name))
            if sides and not need.blank and not need.is_empty:
                yield from _ordered(sides if need.low >= 0 else sides[::-1], need, bounds)
        for name in self.bounded_sums(bounds):
            total = cast(WeightedSum, self.encoding.sum_of(name))
            yield from total.implied(bounds.groups[name], bounds[name], bounds.rounding[name])
        yield from (Within(name, ~BLANK) for name in not_blank if isinstance(self.definitions[name], Free))

    def _sides(self, name: str) -> tuple[str, ...]:
        """The two variables whose order this one gives, if it gives one."""
        match self.definitions[name]:
            case Computation("sign", operands):
                return operands
            case Movement(old, new):
                return new, old
        return ()

    def _strict_operands(self, name: str) -> Sequence[str]:
        """Those whose blank makes this variable blank."""
        match self.definitions[name]:
            case Computation(op, operands) if op != "coalesce":
                return operands
            case CellValue(raw):
                return (raw,)
        return ()


def _ordered(sides: Sequence[str], sign: Interval, bounds: Propagated) -> Iterator[Within]:
    """Bounds on two numbers from a sign that rules out that the first is less, or that they differ."""
    if sign.low < 0 < sign.high:
        return
    for high, low in [sides, sides[::-1]] if sign.low == sign.high == 0 else [sides]:
        least, most = bounds[low].low, bounds[high].high
        if sign.low > 0 or sign.high < 0:
            least, most = math.nextafter(least, math.inf), math.nextafter(most, -math.inf)
        yield Within(high, bounds.number_domain(high).regions(Interval(least, math.inf)))
        yield Within(low, bounds.number_domain(low).regions(Interval(-math.inf, most)))
