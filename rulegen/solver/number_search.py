"""Find numbers within a box at which its arithmetic holds, by bisection under interval bounds.

Each input in turn takes the plain value nearest to a given one that leaves the others a chance.
"""

import heapq
import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, cast

from rulegen.solver.definitions import Free, Point
from rulegen.solver.domains import NumberDomain
from rulegen.solver.intervals import Interval, meet, single
from rulegen.solver.propagation import IntervalTheory
from rulegen.solver.search import Box

# The rounds of the search: how many digits finer than the rules' own, and whether only ordinary values count.
_ROUNDS = ((0, True), (2, True), (0, False), (6, False), (14, False))
# The most trials in one round, the values of one input that are followed up, and the orders of the inputs.
_TRIALS, _VALUES, _ORDERS = 600, 3, 4
_REFUTATION_TRIALS = 60
_FARTHEST = 1e15


class _Narrowed(NamedTuple):
    box: Box
    ranges: dict[str, Interval]


class NumberSearch:
    """`inputs` are those that the box's unproved arithmetic reads."""

    def __init__(self, theory: IntervalTheory, box: Box, ranges: Mapping[str, Interval]) -> None:
        self.theory, self.domains = theory, cast(dict[str, NumberDomain], theory.encoding.domains)
        self.plan, self.whole = theory.plan(box), _Narrowed(box, dict(ranges))
        self.bounds = theory.forward(box, ranges, self.plan) if self.plan else None
        behind = theory.table.closure(self.bounds.unproved) if self.bounds is not None else set()
        self.inputs = [
            name
            for name in box
            if name in behind
            and isinstance(theory.definitions[name], Free)
            and isinstance(self.domains[name], NumberDomain)
        ]
        self._preferred: dict[str, float | None] = {}
        self._anchors: dict[str, float] = {}
        self._finer = self._trials = 0

    def is_refuted(self) -> bool:
        """Whether halving the inputs' ranges a few times shows that no numbers at all will do."""
        pending, self._trials = [(self.whole, 0)] if self.bounds is not None else [], _REFUTATION_TRIALS
        while pending and self._trials > 2:
            state, depth = pending.pop()
            bounds = self.theory.forward(*state, self.plan)
            if bounds is None:
                continue
            free = [
                name
                for name in self.inputs
                if bounds[name].low < bounds[name].high
                and math.isfinite(bounds[name].high - bounds[name].low)
            ]
            if not bounds.unproved or not free or any(bounds[name].blank for name in free):
                return False
            low, high, _ = bounds[name := free[depth % len(free)]]
            middle = min(low / 2 + high / 2, math.nextafter(high, low))
            self._trials -= 2
            for half in (Interval(low, middle), Interval(math.nextafter(middle, high), high)):
                pending += [(each, depth + 1) for each in [self._narrowed(state, {name: half})] if each]
        return bool(self.plan) and not pending

    def solutions(
        self, preferred: Mapping[str, Point | None], near: Mapping[str, Point | None]
    ) -> Iterator[dict[str, float | None]]:
        """The preferred values if they will do, or else a solution for each of a few orders."""
        if self.bounds is None:
            yield from [] if self.plan else [{}]
            return
        free = [name for name in self.inputs if not self.bounds[name].is_fixed]
        self._preferred = {name: cast(float | None, preferred[name]) for name in free}
        anchors = ((name, near.get(name) if near.get(name) is not None else preferred[name]) for name in free)
        self._anchors = {name: x if isinstance(x, float) and math.isfinite(x) else 0.0 for name, x in anchors}
        self._trials = _TRIALS
        if self._fixed(self.whole, free):
            yield {}
            return
        for self._finer, is_ordinary in _ROUNDS:
            self._trials, is_solved = _TRIALS, False
            start = self._within(self.whole, {name: self._on_grid(name, is_ordinary) for name in free})
            for first in range(min(len(free), _ORDERS)) if start else ():
                if start and (found := next(self._assigned(start, free[first:] + free[:first]), None)):
                    is_solved = True
                    yield {
                        name: None if found.ranges[name].is_empty else found.ranges[name].low for name in free
                    }
            if is_solved:
                return

    def _assigned(self, state: _Narrowed, names: Sequence[str]) -> Iterator[_Narrowed]:
        """Halves of the inputs are tried at their preferred values at once, which spares most a search."""
        if plain := self._fixed(state, names):
            yield plain
        if len(names) == 1:
            others = (each for each in self._nearest(state, names[0]) if each != plain)
            yield from islice(others, _VALUES - bool(plain))
            return
        for first in self._assigned(state, names[: len(names) // 2]):
            yield from self._assigned(first, names[len(names) // 2 :])

    def _nearest(self, state: _Narrowed, name: str) -> Iterator[_Narrowed]:
        """The state with each value of an input that may do, from the nearest, counted in strides."""
        domain, (low, high, blank) = self.domains[name], state.ranges[name]
        stride = domain.stride(self._finer)
        first, last = self._grid(name, low, high)
        anchor = self._anchors[name] / stride
        middle = min(max(math.floor(anchor), first - 1), last) if math.isfinite(anchor) else first - 1
        pending = [
            (abs(near - anchor), near, far)
            for near, far in ((middle, first), (middle + 1, last))
            if first <= near <= last
        ]
        heapq.heapify(pending)
        while pending and self._trials > 0:
            distance, near, far = heapq.heappop(pending)
            ends = sorted(self._number(name, each) for each in (near, far))
            if (narrowed := self._within(state, {name: Interval(*ends)})) and near == far:  # type: ignore[arg-type]
                yield narrowed
            elif narrowed:
                way = 1 if far > near else -1
                cut = near + way * min(abs(far - near) // 2, 8 * abs(near - middle))
                heapq.heappush(pending, (distance, near, cut))
                heapq.heappush(pending, (abs(cut + way - anchor), cut + way, far))
        if blank and (narrowed := self._within(state, {name: single(None)})):
            yield narrowed

    def _number(self, name: str, strides: int) -> float:
        domain = self.domains[name]
        return round(strides * domain.stride(self._finer), domain.decimals + self._finer) + 0.0

    def _grid(self, name: str, low: float, high: float) -> tuple[int, int]:
        """The first and the last multiple of the stride from `low` to `high`."""
        stride, reach = self.domains[name].stride(self._finer), max(_FARTHEST, 4 * abs(self._anchors[name]))
        if low > high or not stride or not math.isfinite(reach / stride):
            return 1, 0
        first, last = (round(min(max(end, -reach), reach) / stride) for end in (low, high))
        return first + (self._number(name, first) < low), last - (self._number(name, last) > high)

    def _on_grid(self, name: str, is_ordinary: bool) -> Interval:
        assert self.bounds is not None
        domain, regions = self.domains[name], self.whole.box[name]
        low, high, blank = meet(
            self.bounds[name], domain.interval((is_ordinary and regions & domain.ordinary) or regions)
        )
        first, last = self._grid(name, low, high)
        return (
            Interval(self._number(name, first), self._number(name, last), blank)
            if first <= last
            else single(self._preferred[name])
        )

    def _fixed(self, state: _Narrowed, names: Sequence[str]) -> _Narrowed | None:
        return self._within(state, {name: single(self._preferred[name]) for name in names})

    def _within(self, state: _Narrowed, ranges: Mapping[str, Interval]) -> _Narrowed | None:
        """The state with some inputs narrowed, unless bounds then show that the arithmetic cannot hold."""
        self._trials -= 1
        narrowed = self._narrowed(state, ranges) if self._trials >= 0 else None
        return narrowed if narrowed and self.theory.forward(*narrowed, self.plan) is not None else None

    def _narrowed(self, state: _Narrowed, ranges: Mapping[str, Interval]) -> _Narrowed | None:
        box, narrowed = dict(state.box), dict(state.ranges)
        for name, interval in ranges.items():
            box[name] &= self.domains[name].regions(interval)
            narrowed[name] = meet(
                meet(interval, self.domains[name].interval(box[name])), narrowed.get(name, interval)
            )
            if not box[name] or (narrowed[name].is_empty and not narrowed[name].blank):
                return None
        return _Narrowed(box, narrowed)
