"""The bounds of a counterfactual search: how many inputs may change, and how far."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache, cached_property
from typing import cast

from rulegen.interpreter.numbering import SECONDS_A_DAY
from rulegen.model import Type
from rulegen.solver.definitions import Point
from rulegen.solver.degrees import BoxBounds
from rulegen.solver.domains import NumberDomain, TextDomain
from rulegen.solver.intervals import Interval, meet
from rulegen.solver.propagation import IntervalTheory
from rulegen.solver.queries import Query, Solver
from rulegen.solver.search import Box, Constraint, Within
from rulegen.solver.sums import GroupBounds, SummandGroup, WeightedSum

# The move of a date or a time that counts as much as another category does.
_SPANS = {Type.DATE: 365.0, Type.DATETIME: 365.0 * SECONDS_A_DAY, Type.TIME: float(SECONDS_A_DAY)}


class ChangeLimits(IntervalTheory):
    """Allows rows that change just `count` of the `free` inputs of `home`, and are nearer than those found.

    `found` has the least distance so far for each set of changed inputs, and `most` such sets are wanted.
    """

    def __init__(self, query: Query, home: Solver, free: list[str], most: int) -> None:
        super().__init__(query.encoding, query.start, query.solver.ranges, query.budget)
        self.home, self.free, self.most, self.count = home, free, most, 0
        self.found: dict[frozenset[str], float] = {}
        self._query, self._nearest = query, cache(self._nearest_of)
        self._undecided: list[str] = []
        self._gains: dict[str, float] = {}
        self._shares: dict[tuple[object, ...], tuple[float, float, list[str], bool]] = {}

    def distance(self, name: str, new: Point | None) -> float:
        """A number's move counts against its size, and a grade's against its scale. Any other change is 1."""
        old, domain = self.home.known[name], self.encoding.domains[name]
        if isinstance(domain, TextDomain) and old in domain.ranks and new in domain.ranks:
            return abs(domain.ranks[str(new)] - domain.ranks[str(old)]) / len(domain.ranks)
        span = self._span(name)
        return (
            abs(new - old) / span
            if span and isinstance(new, float) and isinstance(old, float) and math.isfinite(new)
            else 1.0
        )

    def implied(self, box: Box) -> list[Constraint] | None:
        home = self.home.start
        changed = frozenset(name for name in self.free if not box[name] & home[name])
        left = self.count - len(changed)
        if left < 0 or any(len(each) < self.count and each <= changed for each in self.found):
            return None
        self._undecided = undecided = [
            name for name in self.free if box[name] != home[name] and name not in changed
        ]
        self.budget.spend(len(self.free) // 3 + 20)
        limit, spent = self._limit(changed), {name: self._nearest(name, box[name]) for name in changed}
        to_come = (
            sorted(self._nearest(name, box[name] & ~home[name]) for name in undecided)[:left]
            if left and limit < math.inf
            else []
        )
        if left > len(undecided) or (spare := limit - math.fsum([*spent.values(), *to_come])) <= 1e-12:
            return None
        if self._query.is_exact:
            return []
        if undecided and not left:
            return [Within(name, home[name]) for name in undecided]
        reaches = {name: self._reach(name, box[name], spare + own) for name, own in spent.items()}
        self.ranges = self._query.solver.ranges | {name: reach for name, reach in reaches.items() if reach}
        near = [
            Within(x, cast(NumberDomain, self.encoding.domains[x]).regions(r))
            for x, r in reaches.items()
            if r
        ]
        found = [each for each in near if box[each.name] & ~each.regions] or super().implied(box)
        return (
            self._within_reach(changed, left)
            if found == [] and undecided
            else cast(list[Constraint] | None, found)
        )

    def split(self, box: Box, early: bool) -> Constraint | None:
        """Which inputs change is settled before how they do."""
        if early or self._query.is_exact:
            return None
        compared = (name for name in self.texts.pairs if box[name] != self.start[name])
        behind = self.table.closure([*self.bounds.unproved, *compared])
        if candidates := [name for name in self._undecided if name in behind]:
            name = max(candidates, key=lambda each: self._gains.get(each, 0.0))
            return Within(name, ~self.home.start[name])
        return super().split(box, early)

    def _span(self, name: str) -> float:
        reader, old = self.table.reader(name), self.home.known[name]
        if reader is None or not isinstance(old, float) or not math.isfinite(old):
            return 0.0
        if reader.declared.type is not Type.NUMBER:
            return _SPANS.get(reader.declared.type, 0.0)
        literals = cast(NumberDomain, self.encoding.domains[name]).literals
        return max(-literals[0], literals[-1]) or 1.0

    def _nearest_of(self, name: str, regions: int) -> float:
        return self.distance(name, self.encoding.domains[name].value(regions, self.home.known[name]))

    def _limit(self, changed: frozenset[str]) -> float:
        """The distance that a row must beat to be among the answers."""
        rivals = sorted(distance for each, distance in self.found.items() if len(each) == self.count)
        places = self.most - (len(self.found) - len(rivals))
        return min(
            self.found.get(changed, math.inf), rivals[places - 1] if 0 < places <= len(rivals) else math.inf
        )

    def _reach(self, name: str, regions: int, distance: float) -> Interval | None:
        if distance == math.inf or not (span := self._span(name)):
            return None
        old, domain = cast(float, self.home.known[name]), cast(NumberDomain, self.encoding.domains[name])
        return meet(Interval(old - distance * span, old + distance * span, True), domain.interval(regions))

    def _within_reach(self, changed: frozenset[str], left: int) -> list[Constraint] | None:
        """A knapsack bound on each sum: the changes that are left can add at most their largest gains."""
        staying: list[Constraint] = []
        self._gains, undecided = {}, frozenset(self._undecided)
        for total, groups, sign, need in self._needs():
            gains = dict.fromkeys(self._undecided, 0.0)
            self.budget.spend(8 * len(groups))
            for group, own in zip(total.groups, groups, strict=True):
                base, gain, inputs, takes_all = self._share(group, own, sign, changed, undecided)
                need -= base
                for name in inputs if not takes_all or len(inputs) <= left else ():
                    gains[name] += gain / len(inputs) if takes_all else gain
            best = sorted(gains.values(), reverse=True)[:left]
            if (spare := sum(best) - need) < 0:
                return None
            staying += (
                Within(name, self.home.start[name]) for name, gain in gains.items() if best[-1] - gain > spare
            )
            self._gains = self._gains or gains
        return staying

    def _needs(self) -> Iterator[tuple[WeightedSum, list[GroupBounds], int, float]]:
        """The sums that, times a sign, must reach some total."""
        for name in self.bounded_sums(self.bounds):
            total, groups = cast(WeightedSum, self.encoding.sum_of(name)), self.bounds.groups[name]
            need, rounding = self.bounds[name], self.bounds.rounding[name] + 1e-9 * total.size
            own = total.estimate(groups, 0.0)
            if -math.inf < own.low < need.low and own.high < math.inf:
                yield total, groups, 1, need.low - rounding
            if math.inf > own.high > need.high and own.low > -math.inf:
                yield total, groups, -1, -need.high - rounding

    def _share(
        self,
        group: SummandGroup,
        own: GroupBounds,
        sign: int,
        changed: frozenset[str],
        undecided: frozenset[str],
    ) -> tuple[float, float, list[str], bool]:
        """A group's best with no further change, its gain beyond that, its inputs, and if it takes all."""
        inputs = self._inputs_of(group.names)
        key = id(own), sign, inputs & changed, (open_inputs := inputs & undecided)
        if key not in self._shares:

            def best(moving: Collection[str]) -> float:
                sides = {
                    x: self.home.bounds if self._sources[x].isdisjoint(moving) else self.bounds
                    for x in group.names
                }
                there = BoxBounds(
                    self.bounds.domains,
                    {x: side.regions[x] for x, side in sides.items()},
                    {x: sides[x][x] for x in group.numbers},
                )
                found = group.bounds(there, self.budget)
                return found.high if sign > 0 else -found.low

            self.budget.spend(30 * len(open_inputs))
            most = own.high if sign > 0 else -own.low
            base = min(best(changed), most) if open_inputs else most
            needed = [name for name in open_inputs if best(changed | open_inputs - {name}) <= base]
            self._shares[key] = base, most - base, sorted(needed or open_inputs), bool(needed)
        return self._shares[key]

    @cached_property
    def _inputs_of(self) -> Callable[[tuple[str, ...]], frozenset[str]]:
        return cache(lambda names: frozenset().union(*map(self._sources.__getitem__, names)))

    @cached_property
    def _sources(self) -> Mapping[str, frozenset[str]]:
        """For each variable, the inputs that it depends on."""
        found: dict[str, frozenset[str]] = {}
        for name, reads in self.table.reads.items():
            found[name] = frozenset([name] if name in self.home.known else ()).union(
                *map(found.__getitem__, reads)
            )
        return found
