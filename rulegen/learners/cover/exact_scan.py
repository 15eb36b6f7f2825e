"""Find the best test for some rows by any score of the hits and rows that pass it.

The kernels of split_search.py are faster, but take only a score that is a sum over the rows.
"""

from collections.abc import Callable, Collection

import numpy as np

from rulegen.learners.common.condition_costs import set_cost
from rulegen.learners.common.problem import Array
from rulegen.learners.cover.search_space import SearchSpace
from rulegen.learners.cover.split_search import TEST

_BELOW, _ABOVE, _WITH_BLANKS = slice(0, None, 2), slice(1, None, 2), slice(2, None)  # among the kinds of test


class CutScan:
    """Every column is cut in two: a category between its levels in the order of their rates.

    `amounts` has each row's hits and its weight, and `sides` is as in a BinMatrix.
    """

    def __init__(self, space: SearchSpace, amounts: Array, sides: Array, penalty: float) -> None:
        self._space, self._amounts, self._sides, self._penalty = space, amounts, sides, penalty
        self._starts = space.matrix.starts.astype(np.intp)
        self._is_set = (space.matrix.levels > 0) & (sides == 0)
        self._set_costs = {
            column: np.array([set_cost(max(min(n, levels - n), 1), levels) for n in range(levels + 1)])
            for column, levels in enumerate(space.matrix.levels.tolist())
            if self._is_set[column] and levels > 3
        }

    def best_test(
        self,
        rows: Array,
        columns: range,
        score: Callable[[Array, Array], Array],
        paid: Collection[int],
        room: int,
    ) -> Array | None:
        """An array of one test, of at most `room` comparisons. The `paid` columns' lets are free."""
        space, matrix = self._space, self._space.matrix
        starts = self._starts[columns.start : columns.stop + 1] - self._starts[columns.start]
        places = np.repeat(np.arange(len(columns)), np.diff(starts))  # for each bin, its column's
        owners, blanks = places + columns.start, starts[1:] - 1
        sums = self._histogram(rows, columns)
        missing, sums[:, blanks] = sums[:, blanks][:, places], 0
        rates = np.where(self._is_set[owners], sums[0] / np.maximum(sums[1], 1e-300), 0)
        rates[blanks] = np.inf
        order = np.lexsort((rates, owners))
        running = np.hstack([np.zeros((2, 1)), sums[:, order].cumsum(axis=1)])
        # In that order, a cut stands before each bin.
        below = running[:, :-1] - running[:, starts[places]]
        above = running[:, starts[places + 1]] - running[:, :-1]

        costs = self._costs(columns, owners, order)
        lets = np.array([0 if at in paid else space.let_costs.get(at, 0) for at in columns])
        scores = score(*np.stack([below, above, below + missing, above + missing], axis=1))
        scores -= self._penalty * (costs + lets[places])
        scores[_WITH_BLANKS] -= self._penalty
        scores[:, (below[1] == 0) | (above[1] == 0)] = -np.inf
        scores[_BELOW, self._sides[owners] > 0] = -np.inf
        scores[_ABOVE, self._sides[owners] < 0] = -np.inf
        scores[_WITH_BLANKS, (missing[1] == 0) | ~matrix.names_blanks[owners] | (room < 2)] = -np.inf
        kind, cut = divmod(int(scores.argmax()), len(owners))
        if scores[kind, cut] == -np.inf:
            return None

        (with_blanks, is_above), start, blank = divmod(kind, 2), starts[places[cut]], blanks[places[cut]]
        test = np.zeros(1, TEST)
        test["column"], test["size"], test["cost"] = owners[cut], 1 + with_blanks, costs[cut] + with_blanks
        test["passes"][0, (order[cut:blank] if is_above else order[start:cut]) - start] = 1
        test["passes"][0, blank - start] = with_blanks
        return test

    def _histogram(self, rows: Array, columns: range) -> Array:
        amounts, parts = self._amounts.take(rows, axis=1), []
        for at in columns:
            codes = self._space.matrix.by_column[at].take(rows).astype(np.intp)
            parts.append(
                [np.bincount(codes, each, self._starts[at + 1] - self._starts[at]) for each in amounts]
            )
        return np.hstack(parts)

    def _costs(self, columns: range, owners: Array, order: Array) -> Array:
        """Of each cut. That of a set grows with its values."""
        matrix, first = self._space.matrix, self._starts[columns.start]
        costs: Array = matrix.costs[owners]
        for column in self._set_costs.keys() & columns:
            own = slice(self._starts[column] - first, self._starts[column + 1] - first)
            members = matrix.members[first + order[own]]
            costs[own] += self._set_costs[column].take(members.cumsum() - members, mode="clip")
        return costs
