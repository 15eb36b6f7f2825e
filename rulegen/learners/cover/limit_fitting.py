"""Fit a list to the limits of an operating point: trim it until it meets them, and use up any slack.

The score is the Lagrangian less a penalty for the distance from the limits. That penalty rises in steps, so
the first rows to be dropped are the least precise, and the first to be added the most.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rulegen.learners.common.bitsets import bitset, row_flags
from rulegen.learners.common.flag_limits import FlagLimits
from rulegen.learners.common.problem import Array
from rulegen.learners.cover.class_objectives import FlagObjective
from rulegen.learners.cover.exact_scan import CutScan
from rulegen.learners.cover.list_search import ListSearch
from rulegen.learners.cover.rule_list import Conjunction, RuleList
from rulegen.learners.cover.rule_search import MAX_TESTS

_STRICTNESS = (0.3, 1.0, 3.0, 1e9)  # from 1 on, slack is worth nothing
_SWEEPS = 3  # at each strictness
_LEAST_GAIN = 0.02  # of a move, as a share of the penalty of a condition


class LimitFitter:
    """A flag costs `price` hits, and a condition `penalty`."""

    def __init__(
        self, search: ListSearch, objective: FlagObjective, limits: FlagLimits, price: float, penalty: float
    ) -> None:
        self._search, self._objective, self._limits = search, objective, limits
        self._price, self._penalty, self._strictness = price, penalty, _STRICTNESS[0]
        sides = search.space.trends * objective.rule_trend
        self._scan = CutScan(search.space, objective.row_amounts, sides, penalty)

    def fitted(self, start: RuleList) -> tuple[float, RuleList]:
        """The list and its score."""
        self._current = self._search.list_of(start.rules)
        for self._strictness in _STRICTNESS:
            for _ in range(_SWEEPS):
                before = self._current
                for rule in [*reversed(before.rules), None]:
                    self._improve(rule)
                if self._current is before:
                    break
        return self._score_of(self._current), self._current

    def _score(self, hits: Any, rows: Any) -> Any:
        """If the rules cover these, before the penalty for conditions."""
        hits, flagged = self._objective.flags_if_covered(hits, rows)
        excess = self._limits.excess(hits, flagged, self._price)
        rate = np.where(excess > 0, self._strictness, -min(self._strictness, 1.0))
        idle = self._limits.least_rate * (1 - self._price / (self._limits.min_precision or 1))
        return hits - (self._price + idle) * flagged - rate * excess

    def _score_of(self, found: RuleList) -> float:
        size = self._search.space.size_of(found)
        return float(self._score(*self._objective.covered(found.statistics))) - self._penalty * size

    def _improve(self, rule: Conjunction | None) -> None:
        """Make the best change to a rule that gains, or add a rule."""
        search, rules = self._search, self._current.rules
        if rule and rule not in rules:
            return
        at = rules.index(rule) if rule else len(rules)
        others, free = self._current.without(at), bitset(np.ones(search.height, np.bool_))
        for other in others:
            free &= ~other.covered
        least = self._score_of(self._current) + _LEAST_GAIN * self._penalty
        for changed in [*self._changes(rule, free)]:
            found = search.list_of(search.arranged([*others[:at], *changed, *others[at:]]))
            if (score := self._score_of(found)) > least:
                self._current, least = found, score

    def _changes(self, rule: Conjunction | None, free: Array) -> Iterator[list[Conjunction]]:
        """What may take its place: nothing, or itself with a test dropped, moved or added."""
        taken = self._objective.row_amounts @ ~row_flags(free, self._search.height)
        if rule:
            yield []
            for place, column in enumerate(rule.columns):
                kept = np.arange(len(rule.columns)) != place
                rest = Conjunction.of(rule.tests[kept], rule.masks[kept]) if kept.any() else None
                if rest:
                    yield [rest]
                yield from self._lengthened(rest, range(column, column + 1), free, taken)
        if not rule or len(rule.columns) < MAX_TESTS:
            yield from self._lengthened(rule, range(len(self._search.space.columns)), free, taken)

    def _lengthened(
        self, rule: Conjunction | None, columns: range, free: Array, taken: Array
    ) -> Iterator[list[Conjunction]]:
        """With the best test on these columns. Other rules leave `free`, and have `taken` the rest."""
        search = self._search
        used = int(rule.tests["size"].sum()) if rule else 0
        room = (search.options.max_conditions or 2 * MAX_TESTS) - used
        rows = np.flatnonzero(row_flags(free & rule.covered if rule else free, search.height))
        if room < 1 or not len(rows):
            return

        def score(hits: Array, weights: Array) -> Array:
            return np.asarray(self._score(hits + taken[0], weights + taken[1]))

        if (test := self._scan.best_test(rows, columns, score, self._current.columns, room)) is not None:
            codes = search.space.matrix.by_column[test["column"][0]]
            mask = bitset(test["passes"][0].take(codes) > 0)
            masks = np.vstack([*(rule.masks if rule else ()), mask])
            yield [Conjunction.of(np.append(rule.tests, test) if rule else test, masks)]
