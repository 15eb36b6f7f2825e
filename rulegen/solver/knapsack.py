"""Knapsack relaxations of a sum, which bound a counterfactual search on a score.

One asks whether the changes that are left can gain enough. The other, by Lagrangian relaxation, gives the
least distance at which they could, and the moves that come closest to it.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from rulegen.solver.degrees import BoxBounds
from rulegen.solver.distances import Distances
from rulegen.solver.domains import NumberDomain, bits_of
from rulegen.solver.intervals import Interval
from rulegen.solver.search import Box, StepBudget
from rulegen.solver.sums import GroupBounds, SummandGroup, WeightedSum

# A region that a ramp crosses is cut into this many pieces, and the multiplier is bisected this often.
_PIECES, _BISECTIONS = 4, 14


class InputMove(NamedTuple):
    """A place for an input: its distance, the most that the input's groups add there, and its region."""

    distance: float
    gain: float
    region: int


class _Term(NamedTuple):
    """A share of a group, as one input sets it while the group's other variables are in these regions."""

    group: SummandGroup
    share: float
    others: tuple[tuple[str, int | None], ...]  # None for a variable that keeps its original value


class Relaxation(NamedTuple):
    """`staying` has the undecided inputs that cannot be among those that change."""

    staying: list[str]
    distance: float
    moves: dict[str, InputMove]  # for the inputs that should change, the best first
    slopes: dict[str, float]  # the most that each gains for its distance


class SumKnapsack:
    """For one sum, which times `sign` must reach some total. `sources` has each variable's inputs."""

    def __init__(
        self,
        total: WeightedSum,
        sign: int,
        distances: Distances,
        sources: Mapping[str, frozenset[str]],
        budget: StepBudget,
    ) -> None:
        self.total, self.sign, self.budget = total, sign, budget
        self.distances, self.sources = distances, sources
        self.origin = distances.origin.bounds
        self._inputs = [frozenset().union(*map(sources.__getitem__, group.names)) for group in total.groups]
        self._shares: dict[tuple[object, ...], tuple[float, float, list[str], bool]] = {}
        self._frontier, self._along = cache(self._frontier_of), cache(self._along_region)

    def relaxed(
        self,
        bounds: BoxBounds,
        found: Sequence[GroupBounds],
        need: float,
        changed: frozenset[str],
        undecided: frozenset[str],
        left: int,
    ) -> Relaxation | None:
        """None if `left` more of the undecided inputs cannot gain enough."""
        self.budget.spend(16 * len(found))
        gains, shared = dict.fromkeys(sorted(undecided), 0.0), defaultdict[str, float](float)
        terms, spare = defaultdict[str, list[_Term]](list), -need
        for group, inputs, own in zip(self.total.groups, self._inputs, found, strict=True):
            moved, unsettled = inputs & changed, inputs & undecided
            base, gain, movers, needs_all = self._share(group, bounds, own, moved, unsettled)
            swept = self._swept(group, moved, unsettled)
            spare += base
            if not (swept and moved):
                need -= base
            for name in movers if not needs_all or len(movers) <= left else ():
                gains[name] += (part := gain / len(movers) if needs_all else gain)
                shared[name] += -base if swept else part
            for name in swept:
                others = (
                    (x, None if self.sources[x].isdisjoint(moved) else bounds.regions[x])
                    for x in group.names
                    if x != name
                )
                terms[name].append(_Term(group, 1 / len(swept), tuple(others)))
        best = sorted(gains.values(), reverse=True)[:left]
        if (spare := spare + sum(best)) < 0:
            return None
        if staying := [name for name, gain in gains.items() if best[-1] - gain > spare]:
            return Relaxation(staying, 0.0, {}, {})
        away = ((x, bounds.regions[x] & ~self.origin.regions[x]) for x in (*sorted(changed), *gains))
        frontiers = {x: self._frontier(x, regions, tuple(terms[x]), shared[x]) for x, regions in away}
        self.budget.spend(12 * _BISECTIONS * len(frontiers))
        return _least_distance(frontiers, changed, left, need, self.total.size)

    def _swept(
        self, group: SummandGroup, moved: frozenset[str], unsettled: frozenset[str]
    ) -> Collection[str]:
        """The inputs along which a group's value is followed. Otherwise its best is assumed at no cost."""
        if unsettled and (moved or len(unsettled) > 1):
            return ()
        through_formulas = (
            self.sources[name] for name in group.names if name not in self.distances.origin.known
        )
        return sorted((moved | unsettled).difference(*through_formulas))

    def _share(
        self,
        group: SummandGroup,
        bounds: BoxBounds,
        own: GroupBounds,
        moved: frozenset[str],
        unsettled: frozenset[str],
    ) -> tuple[float, float, list[str], bool]:
        """A group's best with no further change, and the most that it can gain beyond that.

        Then come the inputs that can bring that gain, and whether all of them must change for it.
        """
        most = own.high if self.sign > 0 else -own.low
        if not unsettled:
            return most, 0.0, [], False
        # A group keeps every `GroupBounds` that it gives, so no id is used twice.
        if (key := (id(own), moved, unsettled)) not in self._shares:

            def best(moving: Collection[str]) -> float:
                sides = {
                    x: self.origin if self.sources[x].isdisjoint(moving) else bounds for x in group.names
                }
                return self._best(
                    group,
                    {x: side.regions[x] for x, side in sides.items()},
                    {x: sides[x][x] for x in group.numbers},
                )

            base = min(best(moved), most)
            needed = [name for name in unsettled if best(moved | unsettled - {name}) <= base]
            self._shares[key] = base, most - base, sorted(needed or unsettled), bool(needed)
        return self._shares[key]

    def _best(self, group: SummandGroup, regions: Box, ranges: Mapping[str, Interval]) -> float:
        self.budget.spend(15)
        found = group.bounds(BoxBounds(self.origin.domains, regions, ranges), self.budget)
        return found.high if self.sign > 0 else -found.low

    def _frontier_of(
        self, name: str, regions: int, terms: tuple[_Term, ...], offset: float
    ) -> list[InputMove]:
        """The moves of an input that are best for some multiplier: the upper hull of gain by distance."""
        moves: list[InputMove] = []
        for region in (1 << place for place in bits_of(regions)):
            self.budget.spend(20 + 10 * len(terms))
            points = self._points(name, region) if any(name in each.group.numbers for each in terms) else ()
            distances = [self.distances.to(name, x) for piece in pairwise(points) for x in piece]
            gains = [self._along(name, region, each, points) for each in terms]
            for at, distance in enumerate(distances or [self.distances.nearest(name, region)]):
                moves.append(InputMove(distance, offset + sum(each[at] for each in gains), region))
        hull: list[InputMove] = []
        for move in sorted(moves, key=lambda each: (each.distance, -each.gain)):
            if not hull or move.gain > hull[-1].gain:
                while hull[1:] and _slope(*hull[-2:]) <= _slope(hull[-1], move):
                    hull.pop()
                hull.append(move)
        return hull

    def _points(self, name: str, region: int) -> tuple[float, ...]:
        domain = self.origin.domains[name]
        low, high, _ = domain.interval(region) if isinstance(domain, NumberDomain) else Interval(0, 0)
        if not 0 < high - low < math.inf:
            return ()
        return *(low + (high - low) * at / _PIECES for at in range(_PIECES)), high

    def _along_region(self, name: str, region: int, term: _Term, points: tuple[float, ...]) -> list[float]:
        """For each piece of a region, the two ends of a line that the term is nowhere above."""
        regions = {x: self.origin.regions[x] if own is None else own for x, own in term.others}
        regions[name] = region
        ranges = {x: self.origin[x] for x, own in term.others if own is None and x in term.group.numbers}

        def best(*ends: float) -> float:
            own = {name: Interval(ends[0], ends[-1])} if ends else {}
            return term.share * self._best(term.group, regions, ranges | own)

        most = best()
        if not points or name not in term.group.numbers or best(points[0]) == most == best(points[-1]):
            return [most] * max(1, 2 * len(points) - 2)
        found = []
        for first, last in pairwise(points):
            ends = [best(first), best(last)]
            is_straight = math.isclose(best((first + last) / 2), sum(ends) / 2, abs_tol=1e-12)
            found += ends if is_straight else [best(first, last)] * 2
        return found


def _slope(near: InputMove, far: InputMove) -> float:
    return (far.gain - near.gain) / (far.distance - near.distance)


def _least_distance(
    frontiers: Mapping[str, list[InputMove]], changed: Collection[str], left: int, need: float, size: float
) -> Relaxation:
    """For any Lagrange multiplier, the best moves give a lower bound. Bisection finds the tightest."""
    low, high, bound, best = 1e-3 / (size or 1), 1e5 / (size or 1), 0.0, dict[str, InputMove]()
    for _ in range(_BISECTIONS):
        multiplier = math.sqrt(low * high)
        costs = sorted(
            (*min((x.distance - multiplier * x.gain, x) for x in moves), name)
            for name, moves in frontiers.items()
        )
        optional = [each for each in costs if each[2] not in changed][:left]
        chosen = [*optional, *(each for each in costs if each[2] in changed)]
        bound = max(bound, multiplier * need + sum(cost for cost, _, _ in chosen))
        is_enough = sum(move.gain for _, move, _ in chosen) >= need
        low, high = (low, multiplier) if is_enough else (multiplier, high)
        if is_enough or not best:
            best = {name: move for _, move, name in chosen}
    slopes = {name: _slope(*moves[:2]) if moves[1:] else 0.0 for name, moves in frontiers.items()}
    return Relaxation([], bound, best, slopes)
