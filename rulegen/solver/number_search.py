"""Find numbers within a box at which its arithmetic holds, by bisection under interval bounds.

Each input in turn takes the plain value nearest to a given one with which the others may still be solved.
"""

import heapq
import math
import operator
import sys
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, cast

from rulegen.solver.definitions import Free, Movement, Point
from rulegen.solver.domains import NumberDomain, bits_of
from rulegen.solver.intervals import Interval, meet, single
from rulegen.solver.propagation import IntervalTheory
from rulegen.solver.search import Box

# The rounds of the search: how many digits finer than the rules' own, and whether only ordinary values count.
_ROUNDS = ((0, True), (2, True), (0, False), (6, False), (14, False))
# The most trials in one round, the values of one input that are followed up, and the orders of the inputs.
_TRIALS, _VALUES, _ORDERS = 600, 3, 4
_REFUTATION_TRIALS = 60
# A descent goes through the inputs this often, with so many values, and trials of its own, for each.
_SWEEPS, _SWEEP_VALUES, _SWEEP_TRIALS = 3, 4, 40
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
        self.inputs = [name for name in box if name in behind and isinstance(theory.definitions[name], Free)]
        self._numbers = [name for name in self.inputs if isinstance(self.domains[name], NumberDomain)]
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
                for name in self._numbers
                if bounds[name].low < bounds[name].high
                and math.isfinite(bounds[name].high - bounds[name].low)
            ]
            if not bounds.unproved or not free or any(bounds[name].blank for name in free):
                return False
            low, high, _ = bounds[name := free[depth % len(free)]]
            middle = min(low / 2 + high / 2, math.nextafter(high, low))
            self._trials -= 2
            for half in (Interval(low, middle), Interval(math.nextafter(middle, high), high)):
                if narrowed := self._narrowed(state, {name: half}):
                    pending.append((narrowed, depth + 1))
        return bool(self.plan) and not pending

    def solutions(
        self, preferred: Mapping[str, Point | None], near: Mapping[str, Point | None]
    ) -> Iterator[dict[str, float | None]]:
        """The preferred values if they will do, or else a solution for each of a few orders.

        Inputs stay close to their values in `near`, and the first order is theirs there.
        """
        if self.bounds is None:
            yield from [] if self.plan else [{}]
            return
        free, self._trials = self._prepared(preferred, near), _TRIALS
        if self._fixed(self.whole, free):
            yield {}
            return
        if not near and len(free) > 2 and (found := self._descended(free)):
            yield _values(found, free)
            return
        for self._finer, is_ordinary in _ROUNDS if free else ():
            self._trials, is_solved = _TRIALS, False
            start = self._within(self.whole, {name: self._on_grid(name, is_ordinary) for name in free})
            for first in range(min(len(free), _ORDERS)):
                if start and (found := next(self._assigned(start, free[first:] + free[:first]), None)):
                    is_solved = True
                    yield _values(found, free)
            if is_solved or ((self._finer, is_ordinary) == _ROUNDS[0] and self.is_refuted()):
                return

    def nearest(
        self,
        preferred: Mapping[str, Point | None],
        near: Mapping[str, Point | None],
        weights: Mapping[str, float],
    ) -> dict[str, float | None] | None:
        """The nearest solution in plain steps, with all the inputs moving together. None if there is none."""
        free, self._finer, self._trials = self._prepared(preferred, near), 0, sys.maxsize
        start = self._within(self.whole, {name: self._distinct_range(name) for name in free})
        moving = [name for name in free if start and not start.ranges[name].is_fixed]
        found = next(self._nearest(start, moving, weights), None) if start and moving else start
        return _values(found, free) if found else None

    def _prepared(self, preferred: Mapping[str, Point | None], near: Mapping[str, Point | None]) -> list[str]:
        """Settle the text, and give the numbers that are left to find, in the order of `near`."""
        assert self.bounds is not None
        places = {name: at for at, name in enumerate(near)}
        free = sorted(
            (x for x in self._numbers if not self.bounds[x].is_fixed), key=lambda x: places.get(x, 0)
        )
        texts = (name for name in self.inputs if name not in self._numbers)
        chosen = {name: self.theory.encoding.domains[name].region(preferred[name]) for name in texts}
        self.whole = self.whole._replace(box=self.whole.box | chosen)
        self._preferred = {name: cast(float | None, preferred[name]) for name in free}
        anchors = ((name, near.get(name) if near.get(name) is not None else preferred[name]) for name in free)
        self._anchors = {name: x if isinstance(x, float) and abs(x) < 1e200 else 0.0 for name, x in anchors}
        return free

    def _descended(self, free: Sequence[str]) -> _Narrowed | None:
        """Coordinate descent, for a sum of many inputs, whose bounds stay loose until nearly all are set.

        Each input moves to where the required regions are missed least, until moving one alone reaches them.
        """
        if (state := self._narrowed(self.whole, {x: single(self._preferred[x]) for x in free})) is None:
            return None
        least, self._finer = self._shortfall(state), 0
        for _ in range(_SWEEPS):
            before = least
            for name in free:
                ranges = {x: each for x, each in state.ranges.items() if x != name}
                loose = _Narrowed(state.box | {name: self.whole.box[name]}, ranges)
                self._trials, domain = _SWEEP_TRIALS, self.domains[name]
                line = self._within(loose, {name: self._on_grid(name, is_ordinary=True)})
                if line and (found := next(self._nearest(line, [name]), None)):
                    return found
                places = list(bits_of(loose.box[name] & domain.ordinary))
                for place in {*places[:: 1 + len(places) // _SWEEP_VALUES], *places[-1:]}:
                    moved = self._narrowed(loose, {name: single(domain.value(1 << place))})
                    if moved and (shortfall := self._shortfall(moved)) < least:
                        state, least = moved, shortfall
            if least == before:
                break
        return None

    def _shortfall(self, state: _Narrowed) -> float:
        """How far the hidden variables are from their regions. An input's two values keep their order."""
        relaxed = state.box | {name: self.theory.start[name] for name in self.plan}
        if (bounds := self.theory.forward(relaxed, state.ranges, self.plan)) is None:
            return math.inf
        total = 0.0
        for name in self.plan:
            if not bounds.regions[name] & state.box[name]:
                wanted, found = self.domains[name].interval(state.box[name]), bounds[name]
                is_order = isinstance(each := self.theory.definitions[name], Movement) and not each.causes
                gap = max(wanted.low - found.high, found.low - wanted.high, 1e-6)
                total += _FARTHEST if is_order else min(gap, 1e9)
        return total

    def _assigned(self, state: _Narrowed, names: Sequence[str]) -> Iterator[_Narrowed]:
        """Halves of the inputs are tried at their preferred values at once, which spares most a search."""
        if plain := self._fixed(state, names):
            yield plain
        if len(names) == 1:
            others = (each for each in self._nearest(state, names) if each != plain)
            yield from islice(others, _VALUES - bool(plain))
            return
        for first in self._assigned(state, names[: len(names) // 2]):
            yield from self._assigned(first, names[len(names) // 2 :])

    def _nearest(
        self, state: _Narrowed, names: Sequence[str], weights: Mapping[str, float] | None = None
    ) -> Iterator[_Narrowed]:
        """The state with each setting of some inputs that may do, nearest first: best-first search."""
        strides = [self.domains[name].stride(self._finer) or 1.0 for name in names]
        anchors = [self._anchors[name] / stride for name, stride in zip(names, strides, strict=True)]
        costs = [stride * (weights or {}).get(name, 1.0) for name, stride in zip(names, strides, strict=True)]
        pending = [(0.0, tuple(self._grid(name, *state.ranges[name][:2]) for name in names))]
        while pending and self._trials > 0:
            _, spans = heapq.heappop(pending)
            ranges = {
                x: Interval(self._number(x, first), self._number(x, last))
                for x, (first, last) in zip(names, spans, strict=True)
            }
            if not (narrowed := self._within(state, ranges)):
                continue
            at = max(range(len(names)), key=lambda each: (spans[each][1] - spans[each][0]) * costs[each])
            if spans[at][0] == spans[at][1]:
                yield narrowed
                continue
            for half in _halves(*spans[at], math.floor(anchors[at])):
                split = *spans[:at], half, *spans[at + 1 :]
                gaps = (max(first - x, x - last, 0) for (first, last), x in zip(split, anchors, strict=True))
                heapq.heappush(pending, (sum(map(operator.mul, gaps, costs)), split))
        if state.ranges[names[0]].blank and (narrowed := self._within(state, {names[0]: single(None)})):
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
        """An input's range, cut to multiples of the stride. If it has none, the preferred value."""
        assert self.bounds is not None
        domain, regions = self.domains[name], self.whole.box[name]
        low, high, blank = meet(
            self.bounds[name], domain.interval((is_ordinary and regions & domain.ordinary) or regions)
        )
        first, last = self._grid(name, low, high)
        if first > last:
            return single(self._preferred[name])
        return Interval(self._number(name, first), self._number(name, last), blank)

    def _distinct_range(self, name: str) -> Interval:
        """The values worth trying. Beyond its outer literals, only arithmetic tells them apart."""
        whole, domain = self._on_grid(name, is_ordinary=True), self.domains[name]
        if whole.is_fixed or name in self.theory.encoding.partition.amounts or not domain.points:
            return whole
        first, last = self._grid(name, domain.points[0], domain.points[-1])
        return meet(whole, Interval(self._number(name, first - 1), self._number(name, last + 1)))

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


def _halves(first: int, last: int, anchor: int) -> tuple[tuple[int, int], tuple[int, int]]:
    """Cut at the anchor or, on one side of it, in the middle. A long span is cut nearer: galloping."""
    step = min((last - first) // 2, 8 * min(abs(first - anchor), abs(last - anchor)))
    cut = anchor if first <= anchor < last else first + step if anchor < first else last - step - 1
    return (first, cut), (cut + 1, last)


def _values(state: _Narrowed, names: Sequence[str]) -> dict[str, float | None]:
    return {name: None if state.ranges[name].is_empty else state.ranges[name].low for name in names}
