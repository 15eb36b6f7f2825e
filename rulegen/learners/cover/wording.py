"""From tests on codes to conditions on values, with each threshold settled on the exact values."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from rulegen.interpreter.arrays import as_number
from rulegen.learners.cover.grid import Column
from rulegen.learners.cover.list_search import Search
from rulegen.learners.cover.lists import Conjunction, RuleList
from rulegen.learners.phrasing import Gap, among, threshold, within
from rulegen.learners.problem import Array
from rulegen.model import Condition, all_of, is_missing


class Clause:
    """One test. A threshold has a `gap` to lie in, and passes what is below it if `is_upper`."""

    def __init__(self, column: Column, test: Any) -> None:
        self.column, self.passes = column, test["passes"][: column.size + 1].view(np.bool_)
        self.is_upper, self.blank = bool(self.passes[0]), bool(self.passes[-1])
        self.is_threshold = column.feature.is_ordered and self.is_upper != self.passes[-2]
        self.gap: Gap | None = None

    @cached_property
    def holds(self) -> Array:
        return np.asarray(self.passes.take(self.column.codes))

    def settle(self, rows: Array, gains: Array) -> None:
        """Move to the middle one of the gaps that gain most on these rows."""
        values = self.column.feature.values[rows].astype(np.float64)
        order = values.argsort()
        values = values[order]
        ends = np.flatnonzero(values[1:] > values[:-1])
        if len(ends):
            earned = gains[order].cumsum()[ends] * (1 if self.is_upper else -1)
            best = ends[earned >= earned.max() - 1e-9 * np.abs(gains).max()]
            self._move(values[best[len(best) // 2]], values[best[len(best) // 2] + 1])

    def stay(self) -> None:
        """Take the gap that leaves every row on its side."""
        values = self.column.feature.values
        known = values == values
        below = self.holds == self.is_upper
        self._move(values[known & below].max(), values[known & ~below].min())

    def _move(self, low: float, high: float) -> None:
        feature, self.gap = self.column.feature, (float(low), float(high))
        bound = np.float64(as_number(threshold(feature, self.gap)))
        self.holds = feature.values <= bound if self.is_upper else feature.values > bound
        if self.blank:
            self.holds |= feature.blanks


def conditions_of(search: Search, columns: Sequence[Column], found: RuleList) -> list[Condition]:
    """Each rule's condition. `search.current` becomes the list that those conditions make."""
    search.current = found
    conditions = [_settled(search, columns, at) for at in reversed(range(len(found.rules)))][::-1]
    by_rule = dict(zip(search.current.rules, conditions, strict=True))
    # A segment of a few rows may only have made up for a bin's edge, which the thresholds have now left.
    if not search.goal.foresees:
        search.prune()
    return [by_rule[rule] for rule in search.current.rules]


def _clauses(rule: Conjunction, columns: Sequence[Column]) -> list[Clause]:
    return [Clause(columns[column], test) for column, test in zip(rule.columns, rule.tests, strict=True)]


def _settled(search: Search, columns: Sequence[Column], at: int) -> Condition:
    rule = search.current.rules[at]
    clauses = _clauses(rule, columns)
    if any(clause.is_threshold for clause in clauses) and not _moved(search, clauses, at):
        clauses = _clauses(rule, columns)  # as they were before the move
    by_column: dict[Column, list[Clause]] = {}
    for clause in clauses:
        if clause.is_threshold and clause.gap is None:
            clause.stay()
        by_column.setdefault(clause.column, []).append(clause)
    return all_of(_joined(column, some) for column, some in by_column.items())


def _moved(search: Search, clauses: list[Clause], at: int) -> bool:
    """Settle a rule's thresholds on the rows at stake, unless that leaves some rule with too few."""
    current, bench = search.current, search.bench
    search.stake(current.earnings[at], at, at)
    rows = np.concatenate([bench.rows[side, : bench.counts[side]] for side in range(2)]).astype(np.intp)
    gains = bench.gains[rows]
    gains[bench.counts[0] :] *= -1
    for clause in clauses:
        if clause.is_threshold:
            near = np.ones(len(rows), np.bool_)
            for other in clauses:
                if other is not clause:
                    near &= other.holds[rows]
            clause.settle(rows[near], gains[near])
    covered = np.zeros_like(current.rules[at].covered)
    bits = np.packbits(np.logical_and.reduce([clause.holds for clause in clauses]), bitorder="little")
    covered.view(np.uint8)[: len(bits)] = bits
    if np.array_equal(covered, current.rules[at].covered):
        return True
    rules = [*current.rules[:at], replace(current.rules[at], covered=covered), *current.rules[at + 1 :]]
    moved = search.list_of(rules)
    if len(moved.rules) == len(rules):
        search.current = moved
    return search.current is moved


def _joined(column: Column, clauses: list[Clause]) -> Condition:
    """All of a rule's tests on one column, as one."""
    feature, blank = column.feature, all(clause.blank for clause in clauses)
    passes = np.logical_and.reduce([clause.passes for clause in clauses])
    if not feature.is_ordered:
        return among(feature, np.flatnonzero(passes[column.groups]).tolist(), blank)
    above = max((clause.gap for clause in clauses if clause.gap and not clause.is_upper), default=None)
    below = min((clause.gap for clause in clauses if clause.gap and clause.is_upper), default=None)
    return within(feature, above, below, blank) if passes[:-1].any() else is_missing(feature.name)
