"""Find the best test for some rows: one histogram of their gains for each column, and one scan of it.

Rows come on two sides: those that gain under the rule (side 0, p) and those that lose (side 1, n).
"""

import math
from typing import Any, NamedTuple

import numpy as np

from rulegen.learners.common.bin_matrix import BinMatrix
from rulegen.learners.common.binning import MAX_BINS
from rulegen.learners.common.condition_costs import set_cost
from rulegen.learners.common.kernels import lean_kernel
from rulegen.learners.common.problem import Array

# `size` counts comparisons: `or is missing` is one more. `passes` says which of the column's codes pass.
TEST = np.dtype(
    [("column", np.int32), ("size", np.int32), ("cost", np.float64), ("passes", np.uint8, MAX_BINS + 1)]
)
_NO_SCORE = -1e300


class SplitCriterion(NamedTuple):
    """How tests are ranked: by FOIL gain while a rule grows, and otherwise by their net gain."""

    growing: bool
    penalty: float
    support: float  # the least gain and loss, together, that must pass
    room: int  # how many more comparisons the rule may have


class _Scan(NamedTuple):
    """What all the tests of one scan share."""

    criterion: SplitCriterion
    odds: float  # (p + n) / p before the test
    ceiling: float  # the most that FOIL gain gives for each unit of p
    cost: float
    known_p: float
    known_n: float
    blank_p: float  # of the blanks that pass
    blank_n: float


@lean_kernel
def add_rows(matrix: BinMatrix, rows: Array, count: int, stride: int, gains: Array, histogram: Array) -> None:
    """Add every `stride`th row, as if it stood for those skipped."""
    codes, starts = matrix.by_row, matrix.starts
    for at in range(0, count, stride):
        row = rows[at]
        gain = abs(gains[row]) * stride
        for column in range(codes.shape[1]):
            histogram[np.uint32(starts[column] + codes[row, column])] += gain


@lean_kernel
def best_test(
    matrix: BinMatrix, histogram: Array, criterion: SplitCriterion, best: float, order: Array, test: Any
) -> float:
    """Fill `test` with the best one whose score is above `best`, and return that score, or else `best`."""
    p = n = 0.0
    for code in range(matrix.starts[1]):
        p, n = p + histogram[0, code], n + histogram[1, code]
    odds, passes = (p + n) / p, test["passes"]
    ceiling = math.log(odds)
    for column in range(len(matrix.levels) if p > 0 else 0):
        if p * (ceiling if criterion.growing else 1.0) - criterion.penalty * matrix.costs[column] <= best:
            continue  # even a perfect test could not win
        start, stop = matrix.starts[column], matrix.starts[column + 1]
        gains, losses, blank = histogram[0][start:stop], histogram[1][start:stop], np.int64(stop - start - 1)
        blank_p, blank_n = gains[blank], losses[blank]
        for blanks in range(2 if blank_p > 0 else 1):
            cost = matrix.costs[column]
            scan = _Scan(
                criterion, odds, ceiling, cost, p - blank_p, n - blank_n, blanks * blank_p, blanks * blank_n
            )
            before, size = best, 1
            # `is not missing`, or on the second round `is missing`
            score = _score(scan, best, (1 - blanks) * scan.known_p, (1 - blanks) * scan.known_n, 0.0)
            if blank_p + blank_n > 0 and score > best:
                best = score
                for code in range(blank):
                    passes[code] = 1 - blanks
            if blanks < criterion.room:
                if matrix.levels[column]:
                    members, levels = matrix.members[start:stop], matrix.levels[column]
                    score, more = _best_set(
                        scan, gains, losses, members, levels, float(blanks), best, order, passes
                    )
                else:
                    score, more = _best_cut(scan, gains, losses, float(blanks), best, passes), float(blanks)
                if score > best:
                    best, cost, size = score, cost + more, 1 + blanks
            if best > before:
                test["column"], test["size"], test["cost"], passes[blank] = column, size, cost, blanks
    return best


@lean_kernel
def _best_cut(scan: _Scan, gains: Array, losses: Array, more: float, best: float, passes: Array) -> float:
    p = n = 0.0
    cut, above = -1, False
    if not scan.criterion.growing:  # most columns cannot win, which a loop with no branches shows sooner
        net = most = least = 0.0
        for code in range(len(gains) - 2):
            net += gains[code] - losses[code]
            most, least = max(most, net), min(least, net)
        bound = max(most, scan.known_p - scan.known_n - least) + scan.blank_p - scan.blank_n
        if bound - scan.criterion.penalty * (scan.cost + more) <= best:
            return best
    for code in range(len(gains) - 2):
        p, n = p + gains[code], n + losses[code]
        if p + n > 0:
            low = _score(scan, best, p, n, more)
            high = _score(scan, best, scan.known_p - p, scan.known_n - n, more)
            if low > best or high > best:
                best, cut, above = high if high > low else low, code, high > low
    for code in range(len(gains) - 1 if cut >= 0 else 0):
        passes[code] = (code > cut) == above
    return best


@lean_kernel
def _best_set(
    scan: _Scan,
    gains: Array,
    losses: Array,
    members: Array,
    levels: int,
    more: float,
    best: float,
    order: Array,
    passes: Array,
) -> tuple[float, float]:
    """Try each level, and each run of the best ones; then all but the worst, likewise."""
    present = _rank_levels(scan, gains, losses, order)
    start, count, negated, cost = 0, 0, 0, more
    for negate in range(2):
        run_p, run_n, run_values = 0.0, 0.0, 0
        for taken in range(present):
            at = present - 1 - taken if negate else taken
            p, n, values = gains[order[at]], losses[order[at]], members[order[at]]
            run_p, run_n, run_values = run_p + p, run_n + n, run_values + values
            for run in range(2 if taken else 1):
                p, n, values = (run_p, run_n, run_values) if run else (p, n, values)
                p, n = (scan.known_p - p, scan.known_n - n) if negate else (p, n)
                extra = more + (set_cost(values, levels) if values > 1 else 0.0)
                score = _score(scan, best, p, n, extra)
                if score > best:
                    best, cost, negated = score, extra, negate
                    start, count = 0 if run > negate else at, 1 + run * taken
    for code in range(len(gains) - 1 if count else 0):
        passes[code] = negated
    for at in range(start, start + count):
        passes[order[at]] = 1 - negated
    return best, cost


@lean_kernel
def _rank_levels(scan: _Scan, gains: Array, losses: Array, order: Array) -> int:
    """List the levels that occur, the highest net gain first, and return their number."""
    present, rate = 0, 1 / (scan.odds - 1) if scan.criterion.growing and scan.odds > 1 else 1.0
    for level in range(len(gains) - 1):
        if gains[level] + losses[level] > 0:
            at, net = present, gains[level] - rate * losses[level]
            while at and gains[order[at - 1]] - rate * losses[order[at - 1]] < net:
                order[at] = order[at - 1]
                at -= 1
            order[at] = level
            present += 1
    return present


@lean_kernel
def _score(scan: _Scan, best: float, p: float, n: float, more: float) -> float:
    """Of a test that passes p and n, and costs `more` than a plain one, if it can beat `best`."""
    p, n, cost = p + scan.blank_p, n + scan.blank_n, scan.criterion.penalty * (scan.cost + more)
    if (p <= 0) | (p + n < scan.criterion.support):
        return _NO_SCORE
    if not scan.criterion.growing:
        return p - n - cost
    # The logarithm is slow, and log x <= x - 1 rules out most tests without it.
    if (p * scan.ceiling - cost <= best) | (p * (p * scan.odds - p - n) <= (best + cost) * (p + n)):
        return _NO_SCORE
    return p * math.log(scan.odds * p / (p + n)) - cost
