"""Grow and refine one rule, given what each row would gain or lose if the rule took it."""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np

from rulegen.learners.common.bin_matrix import BinMatrix
from rulegen.learners.common.binning import MAX_BINS
from rulegen.learners.common.kernels import lean_kernel
from rulegen.learners.common.problem import Array
from rulegen.learners.cover.split_search import TEST, SplitCriterion, add_rows, best_test

MAX_TESTS = 12
_MAX_MOVES = 20
# A grown rule may fall short by the penalty of this many conditions, since refining often makes that up.
_GROWTH_SLACK = 3
# Indices are unsigned, which spares Numba a check. Counts pass between kernels as one type, to compile once.
_signed = cast(Callable[[Any], int], np.int64)
_NONE = MAX_TESTS  # the failed test of a row that passes them all


class Workspace(NamedTuple):
    """The rule under search, the rows that it affects, and scratch space. Pairs are by side: gain, loss."""

    tests: Array  # the rule, then a spare place
    gains: Array  # for each row of the table, its gain, or below 0 its loss
    rows: Array  # the rows that gain or lose...
    counts: Array  # ...and their number
    near: Array  # those that fail at most one test...
    failed: Array  # ...and which
    scope: Array  # those being counted
    sizes: Array  # the number in scope, or near
    passed_all: Array  # the histogram of those that meet every test
    histogram: Array
    order: Array

    @classmethod
    def of(cls, matrix: BinMatrix) -> "Workspace":
        height = len(matrix.by_row)
        rows, near, scope = np.empty((3, 2, height + 1), np.uint32)
        counts, sizes = np.zeros((2, 2), np.int64)
        passed_all, histogram = np.zeros((2, 2, matrix.starts[-1]))
        failed, order = np.empty((2, height + 1), np.uint8), np.empty(MAX_BINS + 1, np.uint32)
        tests = np.zeros(MAX_TESTS + 1, TEST)
        return cls(
            tests, np.empty(height), rows, counts, near, failed, scope, sizes, passed_all, histogram, order
        )


class RuleLimits(NamedTuple):
    penalty: float  # of a condition
    support: float  # the least gain and loss, together, that a rule must cover
    max_size: int  # comparisons in a rule
    sample: int  # growth looks at about this many rows of each side


@lean_kernel
def _passing(matrix: BinMatrix, test: Any, rows: Array, count: int) -> int:
    """Move the rows that pass to the front, and return their number."""
    codes, passes, found = matrix.by_column[test["column"]], test["passes"], np.uint32(0)
    for at in range(count):
        row = rows[at]
        rows[found] = row
        found += passes[codes[row]]
    return _signed(found)


@lean_kernel
def mark_covered(matrix: BinMatrix, tests: Array, rows: Array, bits: Array) -> None:
    """Set a bit for each row that passes all the tests. `rows` is scratch space."""
    count = len(matrix.by_row)
    for row in range(count):
        rows[row] = row
    for at in range(len(tests)):
        count = _passing(matrix, tests[at], rows, count)
    for at in range(count):
        bits[rows[at] >> 6] |= np.uint64(1) << np.uint64(rows[at] & 63)


@lean_kernel
def split_by_sign(gains: Array, routes: Array, position: int, rows: Array, counts: Array) -> None:
    """List the rows that reach the branch at `position` and gain, and those that reach it and lose."""
    gaining = losing = np.uint64(0)
    for row in range(len(gains)):
        rows[0, gaining] = rows[1, losing] = row
        gaining += np.uint64((gains[row] > 0) & (routes[0, row] >= position))
        losing += np.uint64((gains[row] < 0) & (routes[0, row] >= position))
    counts[0], counts[1] = gaining, losing


@lean_kernel
def _total(gains: Array, rows: Array, count: int) -> float:
    result = 0.0
    for at in range(count):
        result += gains[rows[at]]
    return result


@lean_kernel
def grow(matrix: BinMatrix, work: Workspace, limits: RuleLimits, first: Array, focus: int) -> int:
    """Add the test with the best FOIL gain until no row loses, and return the length of the best prefix.

    Unless `focus` is negative, only rows whose `first` branch it is may gain, so each branch gives a rule.
    """
    scope, sizes, tests, histogram = work.scope, work.sizes, work.tests, work.histogram
    for side in range(2):
        found = 0
        for at in range(work.counts[side]):
            scope[side, found] = work.rows[side, at]
            found += (side > 0) | (focus < 0) | (first[work.rows[side, at]] == focus)
        sizes[side] = found
    best, length, cost, room = -_GROWTH_SLACK * limits.penalty, 0, 0.0, limits.max_size
    for at in range(MAX_TESTS):
        for side in range(2):
            for code in range(histogram.shape[1]):
                histogram[side, code] = 0.0
            stride = 1 + sizes[side] // limits.sample
            add_rows(matrix, scope[side], sizes[side], stride, work.gains, histogram[side])
        criterion = SplitCriterion(True, limits.penalty / 2, limits.support, room)
        if (
            best_test(matrix, histogram, criterion, -criterion.penalty, work.order, tests[at])
            <= -criterion.penalty
        ):
            break
        cost, room = cost + limits.penalty * tests[at]["cost"], room - tests[at]["size"]
        for side in range(2):
            sizes[side] = _passing(matrix, tests[at], scope[side], sizes[side])
        gained, lost = _total(work.gains, scope[0], sizes[0]), -_total(work.gains, scope[1], sizes[1])
        if gained - lost - cost > best:
            best, length = gained - lost - cost, at + 1
        if not sizes[1] or not room or gained - cost - limits.penalty / 2 <= best:
            break
    return length


@lean_kernel
def refine(matrix: BinMatrix, work: Workspace, limits: RuleLimits, length: int) -> tuple[int, float, int]:
    """Replace, drop or add one test at a time while that gains. Returns the length, net gain and moves."""
    tests, moves = work.tests, 0
    while True:
        _find_near_misses(matrix, work, length)
        cost, room = 0.0, limits.max_size
        for at in range(length):
            cost, room = cost + limits.penalty * tests[at]["cost"], room - tests[at]["size"]
        best, changed, dropped, net = 1e-6 * limits.penalty, -1, False, 0.0
        # First the rows that meet the rule, for a further test; then with those that fail one test alone.
        for at in range(length, -1, -1):
            freed = _histogram_of(matrix, work, _NONE if at == length else at)
            if at == length:
                net, saved, space = freed, 0.0, room if length < MAX_TESTS else 0
            else:
                saved, space = limits.penalty * tests[at]["cost"], room + tests[at]["size"]
                if length > 1 and freed + saved > best:
                    best, changed, dropped = freed + saved, at, True
            criterion, least = (
                SplitCriterion(False, limits.penalty, limits.support, space),
                best + net - saved,
            )
            score = (
                best_test(matrix, work.histogram, criterion, least, work.order, tests[MAX_TESTS])
                if space
                else least
            )
            if score > least:
                best, changed, dropped = score - net + saved, at, False
        if changed < 0 or moves == _MAX_MOVES:
            return length, net - cost, moves
        moves += 1
        tests[changed] = tests[length - 1 if dropped else MAX_TESTS]
        length += (changed == length) - dropped


@lean_kernel
def _find_near_misses(matrix: BinMatrix, work: Workspace, length: int) -> None:
    """List the rows that fail at most one test, and note which."""
    for side in range(2):
        rows, near, failed, count = work.rows[side], work.near[side], work.failed[side], work.counts[side]
        for at in range(count):
            near[at], failed[at] = rows[at], _NONE
        for place in range(length):
            codes, passes = matrix.by_column[work.tests[place]["column"]], work.tests[place]["passes"]
            found = np.uint64(0)
            for at in range(count):
                row, failure = near[at], failed[at]
                passed = passes[codes[row]]
                near[found], failed[found] = row, place + passed * (failure - place)
                found += np.uint64(passed | (failure == _NONE))
            count = _signed(found)
        work.sizes[side] = count


@lean_kernel
def _histogram_of(matrix: BinMatrix, work: Workspace, failure: int) -> float:
    """Count the rows that fail only this test with those that fail none. Returns the former's net gain."""
    net = 0.0
    for side in range(2):
        near, failed, scope = work.near[side], work.failed[side], work.scope[side]
        histogram, passed_all, found = work.histogram[side], work.passed_all[side], np.uint64(0)
        for at in range(work.sizes[side]):
            scope[found] = near[at]
            found += np.uint64(failed[at] == failure)
        for code in range(len(passed_all)):
            histogram[code] = 0.0 if failure == _NONE else passed_all[code]
        add_rows(matrix, scope, _signed(found), _signed(1), work.gains, histogram)
        if failure == _NONE:
            for code in range(len(passed_all)):
                passed_all[code] = histogram[code]
        net += _total(work.gains, scope, _signed(found))
    return net
