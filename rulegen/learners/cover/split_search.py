"""Find the best test for some rows: one histogram of their gains for each column, and one scan of it.

A row either gains under the rule (p) or loses (n). Both are in fixed point, and share one 64-bit "cell" with
p in its upper half, so that a single addition counts a row.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from rulegen.learners.common.bin_matrix import BinMatrix
from rulegen.learners.common.binning import MAX_BINS
from rulegen.learners.common.condition_costs import set_cost
from rulegen.learners.common.kernels import subroutine
from rulegen.learners.common.problem import Array

# `size` counts comparisons: `or is missing` is one more. `passes` says which of the column's codes pass.
TEST = np.dtype(
    [("column", np.int32), ("size", np.int32), ("cost", np.float64), ("passes", np.uint8, MAX_BINS + 1)]
)
HALF = 32  # bits
LOWER_HALF = (1 << HALF) - 1
_BLOCK = 8  # thresholds that are ruled out together
_NO_SCORE = -1e300


class SplitCriterion(NamedTuple):
    """How tests are ranked: by FOIL gain while a rule grows, and otherwise by their net gain."""

    growing: bool
    penalty: float
    support: float  # the least gain and loss, together, that must pass
    room: int  # how many more comparisons the rule may have
    p_unit: float  # the utility of 1 in the upper half of a cell...
    n_unit: float  # ...and in the lower


class _Scan(NamedTuple):
    """What all the tests of one scan share."""

    criterion: SplitCriterion
    odds: float  # (p + n) / p before the test
    cost: float
    known: int  # the cell of all the rows with a value...
    blank: int  # ...and of the blanks that pass


@subroutine
def add_rows(matrix: BinMatrix, rows: Array, count: int, stride: int, cells: Array, histogram: Array) -> None:
    """Add every `stride`th row. Two at a time share the loop's overhead."""
    codes, starts = matrix.by_row, matrix.row_starts
    for at in range(0, count, 2 * stride):
        is_last = at + stride >= count
        row, other = rows[at], rows[at if is_last else at + stride]
        cell, other_cell = cells[row], 0 if is_last else cells[other]
        for column in range(codes.shape[1]):
            start = np.uint64(starts[column])
            histogram[start + codes[row, column]] += cell
            histogram[start + codes[other, column]] += other_cell


@subroutine
def best_test(
    matrix: BinMatrix, histogram: Array, criterion: SplitCriterion, best: float, order: Array, test: Any
) -> float:
    """Fill `test` with the best one whose score is above `best`, and return that score, or else `best`."""
    total = 0
    for code in range(matrix.starts[1]):
        total += histogram[code]
    p, n = (total >> HALF) * criterion.p_unit, (total & LOWER_HALF) * criterion.n_unit
    odds, passes = (p + n) / p, test["passes"]
    perfect = p * math.log(odds) if criterion.growing else p
    for column in range(len(matrix.levels) if p > 0 else 0):
        if perfect - criterion.penalty * matrix.costs[column] <= best:
            continue
        start, stop = matrix.starts[column], matrix.starts[column + 1]
        cells, blank = histogram[start : stop - 1], histogram[stop - 1]
        names_blanks = blank != 0 and matrix.names_blanks[column]
        for blanks in range(2 if names_blanks and blank >> HALF else 1):
            cost, before, size = matrix.costs[column], best, 1
            scan = _Scan(criterion, odds, cost, total - blank, blanks * blank)
            # `is not missing`, or on the second round `is missing`
            score = _score(scan, best, (1 - blanks) * scan.known, 0.0) if names_blanks else best
            if score > best:
                best = score
                for code in range(len(cells)):
                    passes[code] = 1 - blanks
            if blanks < criterion.room:
                side = matrix.sides[column]
                if matrix.levels[column] > 2 and not side:  # two levels have one cut
                    members, levels = matrix.members[start:stop], matrix.levels[column]
                    score, more = _best_set(scan, cells, members, levels, float(blanks), best, order, passes)
                else:
                    score, more = _best_cut(scan, cells, side, float(blanks), best, passes), float(blanks)
                if score > best:
                    best, cost, size = score, cost + more, 1 + blanks
            if best > before:
                test["column"], test["size"], test["cost"], passes[len(cells)] = column, size, cost, blanks
    return best


@subroutine
def _best_cut(scan: _Scan, cells: Array, side: int, more: float, best: float, passes: Array) -> float:
    below, cut, above, cuts = 0, -1, False, len(cells) - 1
    for start in range(0, cuts, _BLOCK):
        stop, block = start + _BLOCK, 0
        if stop < cuts:
            for at in range(_BLOCK):
                block += cells[np.uint64(start + at)]
            # At best, a threshold in the block passes all its gains and none of its losses.
            losses = block & LOWER_HALF
            if not block or not (
                _may_beat(scan, best, below + block - losses, more)
                | _may_beat(scan, best, scan.known - below - losses, more)
            ):
                below += block
                continue
        for code in range(start, stop if stop < cuts else cuts):
            if cells[np.uint64(code)]:
                below += cells[np.uint64(code)]
                low = _score(scan, best, below, more) if side <= 0 else _NO_SCORE
                high = _score(scan, best, scan.known - below, more) if side >= 0 else _NO_SCORE
                if low > best or high > best:
                    best, cut, above = high if high > low else low, code, high > low
    for code in range(len(cells) if cut >= 0 else 0):
        passes[code] = (code > cut) == above
    return best


@subroutine
def _best_set(
    scan: _Scan,
    cells: Array,
    members: Array,
    levels: int,
    more: float,
    best: float,
    order: Array,
    passes: Array,
) -> tuple[float, float]:
    """Try each level, and each run of the best ones; then all but the worst, likewise."""
    present = _rank_levels(scan, cells, order)
    start, count, negated, cost = 0, 0, 0, more
    for negate in range(2):
        run_cell, run_values = 0, 0
        for taken in range(present):
            at = present - 1 - taken if negate else taken
            cell, values = cells[order[at]], members[order[at]]
            run_cell, run_values = run_cell + cell, run_values + values
            for run in range(2 if taken else 1):
                cell, values = (run_cell, run_values) if run else (cell, values)
                passing = scan.known - cell if negate else cell
                if _may_beat(scan, best, passing, more):
                    extra = more + (set_cost(values, levels) if values > 1 else 0.0)
                    score = _score(scan, best, passing, extra)
                    if score > best:
                        best, cost, negated = score, extra, negate
                        start, count = 0 if run > negate else at, 1 + run * taken
    for code in range(len(cells) if count else 0):
        passes[code] = negated
    for at in range(start, start + count):
        passes[order[at]] = 1 - negated
    return best, cost


@subroutine
def _rank_levels(scan: _Scan, cells: Array, order: Array) -> int:
    """List the levels that occur, the highest net gain first, and return their number."""
    present, rate = 0, scan.criterion.n_unit / scan.criterion.p_unit
    rate /= scan.odds - 1 if scan.criterion.growing and scan.odds > 1 else 1.0
    for level in range(len(cells)):
        if cells[level]:
            at, net = present, (cells[level] >> HALF) - rate * (cells[level] & LOWER_HALF)
            while at and (cells[order[at - 1]] >> HALF) - rate * (cells[order[at - 1]] & LOWER_HALF) < net:
                order[at] = order[at - 1]
                at -= 1
            order[at] = level
            present += 1
    return present


@subroutine
def _terms(scan: _Scan, cell: int, more: float) -> tuple[float, float, float]:
    """The gain, loss and penalty of a test that passes `cell`, and costs `more` than a plain one."""
    criterion, cell = scan.criterion, cell + scan.blank
    p, n = (cell >> HALF) * criterion.p_unit, (cell & LOWER_HALF) * criterion.n_unit
    return p, n, criterion.penalty * (scan.cost + more)


@subroutine
def _may_beat(scan: _Scan, best: float, cell: int, more: float) -> bool:
    """The logarithm is slow, and log x <= (x - 1)(x + 5) / (4x + 2) rules out most tests without it."""
    p, n, cost = _terms(scan, cell, more)
    if not scan.criterion.growing:
        return p - n - cost > best
    top, bottom = scan.odds * p, p + n
    return p * (top - bottom) * (top + 5 * bottom) > (best + cost) * bottom * (4 * top + 2 * bottom)


@subroutine
def _score(scan: _Scan, best: float, cell: int, more: float) -> float:
    """Of a test that passes `cell`, if it can beat `best`."""
    p, n, cost = _terms(scan, cell, more)
    if not _may_beat(scan, best, cell, more) or p <= 0 or p + n < scan.criterion.support:
        return _NO_SCORE
    return (p * math.log(scan.odds * p / (p + n)) if scan.criterion.growing else p - n) - cost
