"""List the tests that a rule could take next, with the positives and negatives that each keeps."""

from typing import NamedTuple

import numpy as np

from rulegen.learners.common.kernels import kernel, lean_kernel, subroutine
from rulegen.learners.common.predicates import Predicate
from rulegen.learners.common.problem import Array
from rulegen.learners.common.ranked import RankedData

# A tally has the weight and the number of positive and negative rows. A test is a tally, then a column,
# then the codes that it keeps: from START up to but not including STOP.
P, N, _P_ROWS, _N_ROWS, _COLUMN, _START, _STOP = range(7)


class RowGroup(NamedTuple):
    """Some rows, and how they spread over the values. A key is a code plus its column's offset."""

    rows: Array
    weight: float
    keys: Array  # those that occur, in rising order
    tallies: Array  # for each key, its weight and its number of rows


class CandidateTests:
    def __init__(self, data: RankedData, min_support: int) -> None:
        self._data, self._min_support = data, min_support
        self._is_ordered = np.array([column.feature.is_ordered for column in data.columns])
        self._offsets = np.cumsum([0, *(column.size + 1 for column in data.columns)])
        keys = self._offsets[-1]
        self._by_key, self._met = np.zeros((keys, 2)), np.empty(keys, np.int64)
        self._tests = np.empty((2 * keys, 7))

    def group(self, rows: Array) -> RowGroup:
        codes, weights = self._data.codes, self._data.weights
        keys = np.sort(self._met[: _tally(codes, self._offsets, weights, rows, self._by_key, self._met)])
        tallies = np.empty((len(keys), 2))
        _move(self._by_key, keys, tallies)
        return RowGroup(rows, weights[rows].sum(), keys, tallies)

    def tests(self, positives: RowGroup, negatives: RowGroup) -> Array:
        """The tests that drop a negative and keep enough positives."""
        sides = (positives.keys, positives.tallies, negatives.keys, negatives.tallies)
        tests = self._tests[: _list_tests(*sides, self._offsets, self._is_ordered, self._tests)]
        is_useful = (tests[:, _P_ROWS] >= self._min_support) & (tests[:, _N_ROWS] < len(negatives.rows))
        return tests.compress(is_useful, axis=0)

    def branch(self, test: Array) -> Predicate:
        column, start, stop = map(int, test[_COLUMN:])
        codes = range(start, stop) if self._is_ordered[column] else frozenset([start])
        return Predicate.of_codes(column, codes, self._data.columns[column].size)


@lean_kernel
def _tally(codes: Array, offsets: Array, weights: Array, rows: Array, by_key: Array, met: Array) -> int:
    """Add the rows to `by_key`, list the keys in `met`, and return how many they are."""
    count = 0
    for column in range(len(codes)):
        for row in rows:
            key = np.uint64(offsets[column] + codes[column, row])
            if not by_key[key, 1]:
                met[count], count = key, count + 1
            by_key[key, 0] += weights[row]
            by_key[key, 1] += 1
    return count


@lean_kernel
def _move(by_key: Array, keys: Array, tallies: Array) -> None:
    for at in range(len(keys)):
        for field in range(2):
            tallies[at, field], by_key[keys[at], field] = by_key[keys[at], field], 0.0


@kernel
def _list_tests(
    p_keys: Array, p_tallies: Array, n_keys: Array, n_tallies: Array, offsets: Array, is_ordered: Array,
    tests: Array,
) -> int:  # fmt: skip
    """Fill `tests` with those that keep a positive, and return how many."""
    count, p, n, most = 0, 0, 0, len(p_keys) + len(n_keys)
    codes, tallies, running = np.empty(most, np.int64), np.empty((most, 4)), np.empty(4)
    for column in range(len(is_ordered)):
        end, values = offsets[column + 1], 0
        while True:  # merge the two sides' values
            p_key, n_key = p_keys[p] if p < len(p_keys) else end, n_keys[n] if n < len(n_keys) else end
            key = min(p_key, n_key)
            if key >= end:
                break
            for field in range(2):
                tallies[values, P + 2 * field] = p_tallies[p, field] if p_key == key else 0.0
                tallies[values, N + 2 * field] = n_tallies[n, field] if n_key == key else 0.0
            codes[values] = key - offsets[column]
            p, n, values = p + (p_key == key), n + (n_key == key), values + 1
        blank = end - 1 - offsets[column]
        known = values - (codes[values - 1] == blank)
        for at in range(known * is_ordered[column], values):  # `= value` and `is missing`
            if tallies[at, _P_ROWS]:
                count = _add_test(tests, count, tallies[at], column, codes[at], codes[at] + 1)
        for falling in range(2 * is_ordered[column]):  # `<= t`, then `> t` and `is not missing`
            running[:], previous = 0.0, -1
            for step in range(known):
                at = known - 1 - step if falling else step
                # A threshold can win only if it keeps a positive beside a negative that it drops.
                if step and tallies[previous, _P_ROWS] and tallies[at, _N_ROWS]:
                    cut = (codes[previous] + codes[at] + 1) // 2
                    start, stop = (cut, blank) if falling else (0, cut)
                    count = _add_test(tests, count, running, column, start, stop)
                for field in range(4):
                    running[field] += tallies[at, field]
                previous = at
            if falling and running[_P_ROWS]:
                count = _add_test(tests, count, running, column, 0, blank)
    return count


@subroutine
def _add_test(tests: Array, count: int, tally: Array, column: int, start: int, stop: int) -> int:
    for field in range(4):
        tests[count, field] = tally[field]
    tests[count, _COLUMN], tests[count, _START], tests[count, _STOP] = column, start, stop
    return count + 1
