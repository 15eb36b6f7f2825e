"""Fit a list to the limits of an operating point: trim it until it meets them, and use up any slack.

The score is the Lagrangian less a penalty for the distance from the limits. That penalty rises in steps, so
the first rows to be dropped are the least precise, and the first to be added the most.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rulegen.learners.common.condition_costs import set_cost
from rulegen.learners.common.flag_limits import FlagLimits
from rulegen.learners.common.problem import Array
from rulegen.learners.cover.bitsets import bitset, row_flags
from rulegen.learners.cover.class_objectives import FlagObjective
from rulegen.learners.cover.list_search import ListSearch
from rulegen.learners.cover.rule_list import Conjunction, RuleList
from rulegen.learners.cover.rule_search import MAX_TESTS
from rulegen.learners.cover.split_search import TEST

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
        space, matrix = search.space, search.space.matrix
        self._starts = matrix.starts.astype(np.intp)
        self._owners = np.repeat(np.arange(len(matrix.levels)), np.diff(self._starts))  # of each bin
        self._sides = space.trends * objective.rule_trend
        self._is_set = (matrix.levels > 0) & (self._sides == 0)
        self._set_costs = {
            column: np.array([set_cost(max(min(n, levels - n), 1), levels) for n in range(levels + 1)])
            for column, levels in enumerate(matrix.levels.tolist())
            if self._is_set[column] and levels > 3
        }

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
        search, others = self._search, [each for each in self._current.rules if each is not rule]
        if rule and len(others) == len(self._current.rules):
            return
        at = self._current.rules.index(rule) if rule else len(others)
        free = ~np.bitwise_or.reduce(
            [bitset(np.zeros(search.height, np.bool_)), *(x.covered for x in others)]
        )
        best, least = self._current, self._score_of(self._current) + _LEAST_GAIN * self._penalty
        for changed in self._changes(rule, free):
            found = search.list_of(search.arranged([*others[:at], *changed, *others[at:]]))
            if (score := self._score_of(found)) > least:
                best, least = found, score
        self._current = best

    def _changes(self, rule: Conjunction | None, free: Array) -> Iterator[list[Conjunction]]:
        """What may take its place: nothing, or itself with a test dropped, moved or added."""
        search, length = self._search, len(rule.columns) if rule else 0
        taken = self._objective.row_amounts @ ~row_flags(free, search.height)
        places: list[int | None] = [*range(length), *[None] * (length < MAX_TESTS)]
        yield from [[]] if rule else []
        for place in places:
            kept = [at for at in range(length) if at != place]
            rest = Conjunction.of(rule.tests[kept], rule.masks[kept]) if rule and kept else None
            if rest and place is not None:
                yield [rest]
            room = (search.options.max_conditions or 2 * MAX_TESTS) - (
                int(rest.tests["size"].sum()) if rest else 0
            )
            rows = np.flatnonzero(row_flags(free & rest.covered if rest else free, search.height))
            own = None if rule is None or place is None else rule.columns[place]
            columns = slice(0, len(self._sides)) if own is None else slice(own, own + 1)
            if room > 0 and len(rows) and (test := self._best_test(rows, columns, taken, room)) is not None:
                mask = bitset(test["passes"][0].take(search.space.matrix.by_column[test["column"][0]]) > 0)[
                    None
                ]
                tests, masks = (
                    (np.append(rest.tests, test), np.vstack([rest.masks, mask])) if rest else (test, mask)
                )
                yield [Conjunction.of(tests, masks)]

    def _best_test(self, rows: Array, columns: slice, taken: Array, room: int) -> Array | None:
        """On these rows, if other rules have `taken` so many hits and rows. Levels go by their rates."""
        space, matrix = self._search.space, self._search.space.matrix
        first, starts = self._starts[columns.start], self._starts[columns.start : columns.stop + 1]
        owners, starts = self._owners[first : starts[-1]], starts - first
        local, blanks = owners - columns.start, starts[1:] - 1
        cells = (matrix.by_column[columns].take(rows, axis=1) + starts[:-1, None]).ravel()
        amounts = np.tile(self._objective.row_amounts.take(rows, axis=1), len(blanks))
        sums = np.array([np.bincount(cells, each, starts[-1]) for each in amounts])
        blank_sums, sums[:, blanks] = sums[:, blanks][:, local], 0
        keys = np.where(self._is_set[owners], sums[0] / np.maximum(sums[1], 1e-300), 0)
        keys[blanks] = np.inf
        order = np.lexsort((keys, owners))
        running = np.hstack([np.zeros((2, 1)), sums[:, order].cumsum(axis=1)])
        below = running[:, :-1] - running[:, starts[local]]  # the bins before each one, in that order
        above = running[:, starts[local + 1]] - running[:, :-1]

        used, costs = self._current.columns, matrix.costs[owners]
        unpaid = np.array([0 if at in used else space.let_costs.get(at, 0) for at in range(len(self._sides))])
        for column in self._set_costs.keys() & range(columns.start, columns.stop):
            own = slice(*starts[column - columns.start :][:2])
            members = matrix.members[first:][order[own]]
            costs[own] += self._set_costs[column].take(members.cumsum() - members, mode="clip")
        is_cut = (below[1] > 0) & (above[1] > 1e-9)
        passing = np.array([below, above, below + blank_sums, above + blank_sums])
        scores = self._score(*(passing + taken[:, None]).swapaxes(0, 1))
        scores -= self._penalty * (costs + unpaid[owners] + np.array([[0], [0], [1], [1]]))
        scores[:, ~is_cut] = scores[::2, self._sides[owners] > 0] = scores[
            1::2, self._sides[owners] < 0
        ] = -np.inf
        scores[2:, (blank_sums[1] == 0) | ~matrix.names_blanks[owners] | (room < 2)] = -np.inf
        kind, cell = map(int, np.unravel_index(scores.argmax(), scores.shape))
        if scores[kind, cell] == -np.inf:
            return None
        start, blank, names_blanks = starts[local[cell]], blanks[local[cell]], kind // 2
        test = np.zeros(1, TEST)
        test["column"], test["size"], test["cost"] = (
            owners[cell],
            1 + names_blanks,
            costs[cell] + names_blanks,
        )
        test["passes"][0, order[cell:blank] - start if kind % 2 else order[start:cell] - start] = 1
        test["passes"][0, blank - start] = names_blanks
        return test
