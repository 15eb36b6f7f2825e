"""The bounds of a counterfactual search: how many inputs may change, and how far."""

import math
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from typing import cast

from rulegen.solver.definitions import Computation, FirstMatch, SameText, TextPattern
from rulegen.solver.distances import Distances
from rulegen.solver.domains import BLANK, NumberDomain, lower_half
from rulegen.solver.knapsack import Relaxation, SumKnapsack
from rulegen.solver.propagation import IntervalTheory
from rulegen.solver.queries import Query
from rulegen.solver.search import Box, Constraint, Within
from rulegen.solver.sums import WeightedSum


class ChangeLimits(IntervalTheory):
    """Allows rows that change just `count` of the `free` inputs, and are nearer than those found.

    `found` has the least distance so far for each set of changed inputs, and `most` such sets are wanted.
    """

    def __init__(self, query: Query, distances: Distances, free: list[str], most: int) -> None:
        super().__init__(query.encoding, query.start, query.solver.ranges, query.budget)
        self.distances, self.origin, self.free = distances, distances.origin.start, free
        self.most, self.count = most, 0
        self.found: dict[frozenset[str], float] = {}
        self.relaxation: Relaxation | None = None  # of the last box
        self.keeps_coupled = True  # whether a box with coupled numbers is left whole
        self.is_coupled = False  # whether the last box is such a one
        self._query, self._knapsack = query, cache(self._knapsack_of)
        self._undecided: list[str] = []

    def implied(self, box: Box) -> list[Constraint] | None:
        origin, nearest = self.origin, self.distances.nearest
        changed = frozenset(name for name in self.free if not box[name] & origin[name])
        self._undecided = undecided = [x for x in self.free if box[x] != origin[x] and x not in changed]
        left, self.relaxation, self.is_coupled = self.count - len(changed), None, False
        self.budget.spend(len(self.free) // 3 + 20)
        if not 0 <= left <= len(undecided) or any(len(x) < self.count and x <= changed for x in self.found):
            return None
        limit, spent = self._limit(changed), {name: nearest(name, box[name]) for name in changed}
        to_come = (
            nearest(name, box[name] & ~origin[name]) for name in undecided if left and limit < math.inf
        )
        if (spare := limit - math.fsum([*spent.values(), *sorted(to_come)[:left]])) <= 1e-12:
            return None
        if self._query.is_exact:
            return []
        if undecided and not left:
            return [Within(name, origin[name]) for name in undecided]
        reaches = {name: spare + own for name, own in spent.items()}
        found = self._within_reach(box, reaches) or super().implied(box)
        if found != []:
            return found
        self.is_coupled = not left and self._are_coupled(changed)
        return [] if self.is_coupled and self.keeps_coupled else self._relaxed(changed, left, limit)

    def split(self, box: Box, early: bool) -> Constraint | None:
        """Which inputs change is settled before how they do, each as a relaxation suggests."""
        if early or self._query.is_exact:
            return None
        compared = (name for name in self.texts.pairs if box[name] != self.start[name])
        behind = self.table.closure([*self.bounds.unproved, *compared])
        moves = self.relaxation.moves if self.relaxation else {}
        for name in (*moves, *self._undecided):
            if name in behind and name in self._undecided:
                return Within(name, ~self.origin[name])
        if self.is_coupled and self.keeps_coupled:  # only what has no order is split
            for name in filter(behind.__contains__, box):
                regions, definition = self.bounds.regions[name], self.definitions[name]
                is_number = isinstance(self.encoding.domains[name], NumberDomain) and not isinstance(
                    definition, FirstMatch | TextPattern | SameText
                )
                if regions.bit_count() > 1 and (not is_number or (name in self.free and regions & BLANK)):
                    return Within(name, ~BLANK if is_number else lower_half(regions))
            return None
        for name, move in moves.items():
            if name in behind and self.bounds.regions[name] != move.region:
                return Within(name, move.region)
        return super().split(box, early)

    def _are_coupled(self, changed: frozenset[str]) -> bool:
        """Whether numbers meet in a formula or in one rule's ramps, where they are best moved together."""
        for name in self.table.closure(self.bounds.unproved):
            total = self.encoding.sum_of(name) if name in self.bounds.groups else None
            joint = [group.names for group in total.groups if group.numbers] if total else []
            joint += [(name,)] if isinstance(self.definitions[name], Computation) else []
            if any(
                len(changed & frozenset().union(*map(self._sources.__getitem__, names))) > 1
                for names in joint
            ):
                return True
        return False

    def _limit(self, changed: frozenset[str]) -> float:
        """The distance that a row must beat to be among the answers."""
        same_size = sorted(distance for each, distance in self.found.items() if len(each) == self.count)
        places = self.most - (len(self.found) - len(same_size))
        return min(
            self.found.get(changed, math.inf),
            same_size[places - 1] if 0 < places <= len(same_size) else math.inf,
        )

    def _within_reach(self, box: Box, reaches: Mapping[str, float]) -> list[Constraint]:
        """Hold each changed input within the distance that the others leave it."""
        ranges = {x: own for x, reach in reaches.items() if (own := self.distances.within(x, box[x], reach))}
        self.ranges = self._query.solver.ranges | ranges
        near = (
            Within(x, cast(NumberDomain, self.encoding.domains[x]).regions(own)) for x, own in ranges.items()
        )
        return [each for each in near if box[each.name] & ~each.regions]

    def _relaxed(self, changed: frozenset[str], left: int, limit: float) -> list[Constraint] | None:
        for name, sign, need in self._needs():
            knapsack, groups = self._knapsack(name, sign), self.bounds.groups[name]
            found = knapsack.relaxed(self.bounds, groups, need, changed, frozenset(self._undecided), left)
            # The bound allows any value and a row has plain ones, so along ramps they may be a step apart.
            steps = map(self.distances.step, found.moves if found and self.count > 1 else ())
            if found is None or found.distance >= limit - max(steps, default=0.0) - 1e-9:
                return None
            if found.staying:
                return [Within(each, self.origin[each]) for each in found.staying]
            if self.relaxation is None or found.distance > self.relaxation.distance:
                self.relaxation = found
        return []

    def _needs(self) -> Iterator[tuple[str, int, float]]:
        """The sums that, times a sign, must reach some total."""
        for name in self.bounded_sums(self.bounds):
            total, need = cast(WeightedSum, self.encoding.sum_of(name)), self.bounds[name]
            low, high, _ = total.estimate(self.bounds.groups[name], 0.0)
            rounding = self.bounds.rounding[name] + 1e-12 * total.size
            if math.isfinite(high - low) and low < need.low:
                yield name, 1, need.low - rounding
            if math.isfinite(high - low) and high > need.high:
                yield name, -1, -need.high - rounding

    def _knapsack_of(self, name: str, sign: int) -> SumKnapsack:
        return SumKnapsack(
            cast(WeightedSum, self.encoding.sum_of(name)), sign, self.distances, self._sources, self.budget
        )

    @cached_property
    def _sources(self) -> Mapping[str, frozenset[str]]:
        """For each variable, the inputs that it depends on."""
        found: dict[str, frozenset[str]] = {}
        for name, reads in self.table.reads.items():
            own = [name] if name in self.distances.origin.known else []
            found[name] = frozenset(own).union(*map(found.__getitem__, reads))
        return found
