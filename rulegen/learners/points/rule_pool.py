"""The tests that the search has met, with their costs and their degrees in the training rows."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from rulegen.learners.common.binning import BinnedColumn, Gap
from rulegen.learners.common.lets import DerivedFeature
from rulegen.learners.common.predicates import Predicate
from rulegen.learners.common.problem import Array, Feature, Problem
from rulegen.learners.common.trends import admissible, joint_trend, trend_of
from rulegen.learners.points.knots import grid_column

_COLUMN_CHOICE = 0.4  # a test's cost in nats, for each nat in the choice of its column
_DERIVED = 1.0  # more for a test on a derived column
INTERACTION = 2.0  # more for each further test in a rule
_OVERLAP = 0.5  # of the narrower of two ramps
_CACHED_CELLS = 2**25

Conjunction = tuple[int, ...]
"""A rule's tests, as sorted indices into the pool. Its degree is the least of theirs."""


class PlacedTest(NamedTuple):
    """A predicate and, if it is a threshold, the two values that it stands between."""

    predicate: Predicate
    gap: Gap | None = None

    @property
    def is_upper(self) -> bool:
        """Whether a threshold or a ramp passes the low values."""
        return not self.predicate.rises if self.predicate.span else 0 in self.predicate.codes

    def negated(self, size: int) -> "PlacedTest":
        """`size` is the number of bins in its column."""
        column, codes, blank, negated, span, rises = self.predicate
        if span or (codes and not isinstance(codes, range)):
            opposite = Predicate(column, codes, False, not (span or negated), span, bool(span) and not rises)
        elif isinstance(codes, range) and self.gap:
            opposite = Predicate(column, range(codes.start) if codes.start else range(codes.stop, size))
        else:
            opposite = Predicate(column, range(size)) if blank else Predicate(column, blank=True)
        return PlacedTest(opposite, self.gap)

    def degrees(self, column: BinnedColumn) -> Array:
        span, values = self.predicate.span, column.feature.values
        if span:
            rising = span.rising(values.astype(np.float64, copy=False)).astype(np.float32)
            return np.fmax(rising if self.predicate.rises else 1 - rising, 0)
        if self.gap:
            bound = np.float64(self.gap[0])
            return np.asarray(values <= bound if self.is_upper else values > bound, np.float32)
        return self.predicate.degrees(column).astype(np.float32).take(column.codes)


class RulePool:
    """Shared by the searches of all the classes. The derived columns come last."""

    def __init__(
        self, problem: Problem, features: Sequence[Feature], derived: Sequence[DerivedFeature]
    ) -> None:
        derived, height = [*admissible(problem, derived)], problem.height
        self.trends = [trend_of(problem, each) or 0 for each in (*map(DerivedFeature, features), *derived)]
        self.columns = [grid_column(each) for each in (*features, *(each.feature for each in derived))]
        self.lets = {at: each.let for at, each in enumerate(derived, len(features)) if each.let}
        self.plain = len(features)
        self.height = height
        choice = _COLUMN_CHOICE * math.log(len(features) or 1)
        self.column_costs = np.array([choice] * len(features) + [choice + _DERIVED] * len(derived))
        self.tests: list[PlacedTest] = []
        self.costs: list[float] = []
        self.uses: Counter[int] = Counter()  # for each column, the tests on it in all the classes' rules
        self.rule_count = 0
        self._indices: dict[PlacedTest, int] = {}
        self.degrees = lru_cache(_CACHED_CELLS // self.height)(self._degrees)
        self.cost, self.trend = cache(self._cost), cache(self._joint_trend)

    @property
    def size(self) -> int:
        """The conditions in all the rules, of which a `let` is one."""
        return self.uses.total() + sum(self.uses[column] > 0 for column in self.lets)

    def index(self, test: PlacedTest, cost: float) -> int:
        if test not in self._indices:
            self._indices[test] = len(self.tests)
            self.tests.append(test)
            self.costs.append(cost)
        return self._indices[test]

    def column_of(self, test: int) -> int:
        return self.tests[test].predicate.column

    def binned(self, test: int) -> BinnedColumn:
        return self.columns[self.column_of(test)].binned

    def negated(self, test: int) -> int:
        return self.index(self.tests[test].negated(self.binned(test).size), self.costs[test])

    def is_common(self, test: int) -> bool:
        """Whether the test holds in more rows than its negation."""
        return bool(self.degrees((test,)).sum() > self.degrees((self.negated(test),)).sum())

    def are_opposed(self, first: int, second: int, agree: bool) -> bool:
        """Whether one test's points undo the other's, on a shared value or over most of a ramp or threshold.

        `agree` says that their points have one sign.
        """
        if self.column_of(first) != self.column_of(second):
            return False
        own, other, column = self.tests[first], self.tests[second], self.binned(first)
        if not column.feature.is_ordered:
            return not agree and bool(own.predicate.degrees(column) @ other.predicate.degrees(column))
        ends = [each for test in (own, other) if (each := test.predicate.span or test.gap)]
        if len(ends) < 2 or agree == (own.is_upper == other.is_upper):
            return False
        (start, end), (wide_start, wide_end) = sorted(ends, key=lambda each: each[1] - each[0])
        if own.gap or other.gap:
            return wide_start < start and end < wide_end
        return min(end, wide_end) - max(start, wide_start) > _OVERLAP * (end - start)

    def _joint_trend(self, rule: Conjunction) -> int | None:
        """The sign that its coefficient needs to keep the directions: 0 if any will do, and None if none."""
        return joint_trend(self._trend(test) for test in rule if self.trends[self.column_of(test)])

    def _trend(self, at: int) -> int | None:
        test, trend = self.tests[at], self.trends[self.column_of(at)]
        if test.gap or test.predicate.span:
            return -trend if test.is_upper else trend
        return joint_trend(
            trend * int(step) for step in np.diff(test.predicate.degrees(self.binned(at))[:-1])
        )

    def _cost(self, rule: Conjunction) -> float:
        """In nats: the more tests there were to choose from, the likelier it is that these only fit noise."""
        return sum([self.costs[test] for test in rule]) + INTERACTION * max(len(rule) - 1, 0)

    def size_change(self, old: Conjunction, new: Conjunction) -> int:
        change = len(new) - len(old)
        if self.lets:
            before, after = ([*map(self.column_of, rule)] for rule in (old, new))
            for column in self.lets.keys() & {*before, *after}:
                uses = self.uses[column]
                change += (uses + after.count(column) > before.count(column)) - (uses > 0)
        return change

    def record(self, old: Conjunction, new: Conjunction) -> None:
        """Note that one rule has taken another's place. Either may be empty."""
        self.uses.subtract(map(self.column_of, old))
        self.uses.update(map(self.column_of, new))
        self.rule_count += bool(new) - bool(old)

    def _degrees(self, rule: Conjunction) -> Array:
        if len(rule) > 1:
            return np.minimum(self.degrees(rule[:-1]), self.degrees(rule[-1:]))
        return self.tests[rule[0]].degrees(self.binned(rule[0])) if rule else np.ones(self.height, np.float32)
