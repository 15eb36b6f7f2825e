"""Move each threshold from its bin's edge to the best place among the exact values, and write the rules."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, reduce
from typing import Any

import numpy as np

from rulegen.interpreter.numbering import as_number
from rulegen.learners.common.binning import BinnedColumn, Gap
from rulegen.learners.common.conditions import condition_of, threshold
from rulegen.learners.common.predicates import NO_CODES, Codes, Predicate
from rulegen.learners.common.problem import Array
from rulegen.learners.cover.list_search import ListSearch
from rulegen.learners.cover.rule_list import Conjunction, RuleList
from rulegen.model import Condition, all_of


class _MovableTest:
    """One test of a rule. A threshold passes the values below it if `is_upper`, and may move to a `gap`."""

    def __init__(self, columns: Sequence[BinnedColumn], test: Any) -> None:
        column = self.column = columns[int(test["column"])]
        self._passes = test["passes"][: column.size + 1].view(np.bool_)
        passed = np.flatnonzero(self._passes[:-1]).tolist()
        codes: Codes = frozenset(passed)
        if column.feature.is_ordered:
            codes = range(passed[0], passed[-1] + 1) if passed else NO_CODES
        self.predicate = Predicate(int(test["column"]), codes, bool(self._passes[-1]))
        self.is_upper = bool(self._passes[0])
        self.is_threshold = column.feature.is_ordered and 0 < len(passed) < column.size
        self.gap: Gap | None = None

    @cached_property
    def holds(self) -> Array:
        return np.asarray(self._passes.take(self.column.codes))

    def move(self, rows: Array, gains: Array) -> None:
        """Move to the middle one of the gaps that gain most on these rows."""
        feature = self.column.feature
        values = feature.values[rows].astype(np.float64)
        order = values.argsort()
        values = values[order]
        if len(ends := np.flatnonzero(values[1:] > values[:-1])):
            gained = gains[order].cumsum()[ends] * (1 if self.is_upper else -1)
            best = ends[gained >= gained.max() - 1e-9 * np.abs(gains).max()]
            self.gap = float(values[best[len(best) // 2]]), float(values[best[len(best) // 2] + 1])
            bound = np.float64(as_number(threshold(feature, self.gap)))
            self.holds = feature.values <= bound if self.is_upper else feature.values > bound
            if self.predicate.blank:
                self.holds |= feature.blanks

    def final_gap(self) -> Gap | None:
        codes = self.predicate.codes
        if self.gap or not isinstance(codes, range):
            return self.gap
        return self.column.gap_below(codes.stop if self.is_upper else codes.start)


def refined_conditions(
    search: ListSearch, columns: Sequence[BinnedColumn], found: RuleList
) -> dict[Conjunction, Condition]:
    """Each rule's condition. `search.current` becomes the list that those conditions make."""
    search.current = found
    conditions = [_refined(search, columns, at) for at in reversed(range(len(found.rules)))][::-1]
    return dict(zip(search.current.rules, conditions, strict=True))


def _refined(search: ListSearch, columns: Sequence[BinnedColumn], at: int) -> Condition:
    tests = [_MovableTest(columns, test) for test in search.current.rules[at].tests]
    has_moved = any(test.is_threshold for test in tests) and _move_thresholds(search, tests, at)
    by_column: dict[BinnedColumn, list[_MovableTest]] = {}
    for test in tests:
        test.gap = test.gap if has_moved else None
        by_column.setdefault(test.column, []).append(test)
    return all_of(_merged(column, own) for column, own in by_column.items())


def _move_thresholds(search: ListSearch, tests: list[_MovableTest], at: int) -> bool:
    """Returns False if the move is refused, because it would leave some rule with too few rows."""
    current = search.current
    gains = search.gains(current.payoffs[at], at, at)
    rows = np.flatnonzero((gains != 0) & (current.routes[0] >= at))
    for test in tests:
        if test.is_threshold:
            near = rows
            for other in tests:
                near = near if other is test else near.compress(other.holds.take(near))
            test.move(near, gains[near])
    covered = np.zeros_like(current.rules[at].covered)
    bits = np.packbits(np.logical_and.reduce([test.holds for test in tests]), bitorder="little")
    covered.view(np.uint8)[: len(bits)] = bits
    if np.array_equal(covered, current.rules[at].covered):
        return True
    rules = [*current.rules[:at], replace(current.rules[at], covered=covered), *current.rules[at + 1 :]]
    moved = search.list_of(rules)
    if len(moved.rules) == len(rules):
        search.current = moved
    return search.current is moved


def _merged(column: BinnedColumn, tests: list[_MovableTest]) -> Condition:
    """All of a rule's tests on one column, as one."""
    gaps = [(test.is_upper, gap) for test in tests if (gap := test.final_gap())]
    above = max((gap for is_upper, gap in gaps if not is_upper), default=None)
    below = min((gap for is_upper, gap in gaps if is_upper), default=None)
    predicate = reduce(Predicate.intersect, (test.predicate for test in tests))
    return condition_of(column, predicate, gaps=(above, below))
