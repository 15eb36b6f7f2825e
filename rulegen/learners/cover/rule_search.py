"""Grow and refine one rule, given what each row would gain or lose if the rule took it."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from rulegen.learners.common.bin_matrix import BinMatrix
from rulegen.learners.common.binning import MAX_BINS
from rulegen.learners.common.bitsets import ONE, list_rows, pack
from rulegen.learners.common.kernels import lean_kernel, subroutine, unchecked, vector_kernel
from rulegen.learners.common.problem import Array
from rulegen.learners.cover.split_search import HALF, LOWER_HALF, TEST, SplitCriterion, add_rows, best_test

MAX_TESTS = 12
MAX_RULES = 10_000  # a branch's index must fit in 16 bits, and nobody reads a longer list
_MAX_MOVES = 20
# A grown rule may fall short by the penalty of this many conditions, since refining often makes that up.
GROWTH_SLACK = 3
# Counts pass between kernels as one type, so that each is compiled once.
_signed = cast(Callable[[Any], int], np.int64)


class Workspace(NamedTuple):
    """The rule under search, the rows that it affects, and scratch space. Pairs are by side: gain, loss."""

    tests: Array  # the rule, then a spare place
    masks: Array  # for each test, the bitset of the rows that pass it, then a spare one
    gains: Array  # for each row, its gain, or below 0 its loss
    cells: Array  # the same, as a histogram adds it...
    unit: Array  # ...in this unit
    sides: Array  # the bitsets of the rows that reach the rule and gain, or lose
    scope: Array  # lists of rows
    near_values: Array  # of the rows near a threshold...
    near_nets: Array  # ...and their net gains
    flags: Array  # a byte for each row...
    flag_words: Array  # ...and the same memory as words
    histograms: Array  # of the rows being scanned, and of those that meet every test
    order: Array
    branch_gains: Array

    @classmethod
    def of(cls, matrix: BinMatrix) -> "Workspace":
        height = len(matrix.by_row)
        words = (height + 63) // 64
        flags = np.zeros((2, 64 * words), np.uint8)
        return cls(
            tests=np.zeros(MAX_TESTS + 1, TEST),
            masks=np.empty((MAX_TESTS + 1, words), np.uint64),
            gains=np.empty(height),
            cells=np.empty(height, np.int64),
            unit=np.ones(1),
            sides=np.empty((2, words), np.uint64),
            scope=np.empty((2, height + 1), np.uint32),
            near_values=np.empty(height),
            near_nets=np.empty(height, np.int64),
            flags=flags,
            flag_words=flags.view(np.uint64),
            histograms=np.zeros((2, matrix.starts[-1]), np.int64),
            order=np.empty(MAX_BINS + 1, np.uint32),
            branch_gains=np.empty(MAX_RULES + 1),
        )


class RuleLimits(NamedTuple):
    penalty: float  # of a condition
    least_cost: float  # of any test
    support: float  # the least gain and loss, together, that a rule must cover
    max_size: int  # comparisons in a rule
    sample: int  # growth looks at about this many rows of each side


@unchecked
@vector_kernel
def take_gains(work: Workspace, first: Array, position: int) -> None:
    """Fill the cells and sides from the gains, for the rows whose `first` branch is `position` or later."""
    gains, cells, gaining, losing, total = work.gains, work.cells, work.flags[0], work.flags[1], 1e-290
    for row in range(len(gains)):
        total += abs(gains[row])
    # A power of two keeps whole gains exact, and this one lets any sum of them fit in half a cell.
    scale = 2.0 ** math.floor(HALF - 1.6 - math.log2(total))
    work.unit[0] = 1 / scale
    for row in range(len(gains)):
        amount = np.int64(np.int32(abs(gains[row]) * scale + 0.5))
        cells[row] = amount << HALF if gains[row] > 0 else amount
    for row in range(len(gains)):
        gaining[row] = (gains[row] > 0) & (first[row] >= position)
        losing[row] = (gains[row] < 0) & (first[row] >= position)
    for side in range(2):
        pack(work.flag_words[side], work.sides[side])


@unchecked
@lean_kernel
def grow(matrix: BinMatrix, work: Workspace, limits: RuleLimits, first: Array, focus: int) -> int:
    """Add the test with the best FOIL gain until no row loses, and return the length of the best prefix.

    Unless `focus` is negative, only rows whose `first` branch it is may gain, so each branch gives a rule.
    """
    scope, tests, histogram, unit = work.scope, work.tests, work.histograms[0], work.unit[0]
    gaining, losing = _signed(0), list_rows(work.sides[1], scope[1])
    for at in range(list_rows(work.sides[0], scope[0])):
        scope[0, gaining] = row = scope[0, at]
        gaining += (focus < 0) | (first[row] == focus)
    best, length, cost, room = -GROWTH_SLACK * limits.penalty, 0, 0.0, limits.max_size
    for at in range(MAX_TESTS):
        for code in range(len(histogram)):
            histogram[code] = 0
        p_stride, n_stride = 1 + gaining // limits.sample, 1 + losing // limits.sample
        add_rows(matrix, scope[0], gaining, p_stride, work.cells, histogram)
        add_rows(matrix, scope[1], losing, n_stride, work.cells, histogram)
        penalty = limits.penalty / 2
        criterion = SplitCriterion(True, penalty, limits.support, room, unit * p_stride, unit * n_stride)
        if best_test(matrix, histogram, criterion, -penalty, work.order, tests[at]) <= -penalty:
            break
        cost, room = cost + limits.penalty * tests[at]["cost"], room - tests[at]["size"]
        gaining = _passing(matrix, tests[at], scope[0], gaining)
        losing = _passing(matrix, tests[at], scope[1], losing)
        gained = unit * (_total(work.cells, scope[0], gaining) >> HALF)
        net = gained - unit * _total(work.cells, scope[1], losing) - cost
        if net > best:
            best, length = net, at + 1
        if not losing or not room or gained - cost - penalty <= best:
            break
    for at in range(length):
        _mark(matrix, work, at)
    return length


@unchecked
@lean_kernel
def refine(matrix: BinMatrix, work: Workspace, limits: RuleLimits, length: int) -> tuple[int, float, int]:
    """Replace, drop or add one test at a time while that gains. Returns the length, net gain and moves."""
    tests, rows, unit, moves = work.tests, work.scope[0], work.unit[0], 0
    histogram, passed_all, one = work.histograms[0], work.histograms[1], _signed(1)
    while True:
        cost, room = 0.0, limits.max_size
        for at in range(length):
            cost, room = cost + limits.penalty * tests[at]["cost"], room - tests[at]["size"]
        covered = affected_rows(work, length, length, np.bool_(False), work.scope[1])
        cell, is_counted = _total(work.cells, work.scope[1], covered), False
        lost = unit * (cell & LOWER_HALF)
        net = unit * (cell >> HALF) - lost
        best, changed, dropped = 1e-6 * limits.penalty, -1, False
        # First a further test; then each test's place, with the rows that fail that test alone.
        for at in range(length, -1, -1):
            count, missed, saved, space = 0, 0.0, 0.0, room if length < MAX_TESTS else 0
            if at < length:
                count = affected_rows(work, length, at, np.bool_(True), rows)
                cell = _total(work.cells, rows, count)
                missed, saved = unit * (cell >> HALF), limits.penalty * tests[at]["cost"]
                space, freed = room + tests[at]["size"], missed - unit * (cell & LOWER_HALF)
                if length > 1 and freed + saved > best:
                    best, changed, dropped = freed + saved, at, True
            if not space or missed + lost + saved - limits.penalty * limits.least_cost <= best:
                continue  # even a perfect test could not win
            if not is_counted:
                for code in range(len(passed_all)):
                    passed_all[code] = 0
                add_rows(matrix, work.scope[1], covered, one, work.cells, passed_all)
                is_counted = True
            for code in range(len(passed_all)):
                histogram[code] = passed_all[code]
            add_rows(matrix, rows, _signed(count), one, work.cells, histogram)
            criterion = SplitCriterion(False, limits.penalty, limits.support, space, unit, unit)
            least = best + net - saved
            score = best_test(matrix, histogram, criterion, least, work.order, tests[MAX_TESTS])
            if score > least:
                best, changed, dropped = score - net + saved, at, False
        if changed < 0 or moves == _MAX_MOVES:
            return length, net - cost, moves
        moves += 1
        tests[changed] = tests[length - 1 if dropped else MAX_TESTS]
        if dropped:
            for word in range(work.masks.shape[1]):
                work.masks[changed, word] = work.masks[length - 1, word]
        else:
            _mark(matrix, work, _signed(changed))
        length += (changed == length) - dropped


@unchecked
@lean_kernel
def best_position(
    work: Workspace,
    length: int,
    routes: Array,
    branches: int,
    position: int,
    skipped: int,
    start: int,
    stop: int,
) -> tuple[int, float, float]:
    """Before which branch in range(start, stop) the rule gains most, its gain there, and its cost.

    A tie goes to `position`. The list is taken to be without the branch `skipped`.
    """
    totals, cost = work.branch_gains, 0.0
    for branch in range(branches):
        totals[branch] = 0.0
    for word in range(work.masks.shape[1]):
        left = work.masks[0, word]
        for at in range(1, length):
            left &= work.masks[at, word]
        while left:
            row = np.uint64(64 * word) + np.uint64(trailing_zeros(left))
            totals[routes[np.uint64(routes[0, row] == skipped), row]] += work.gains[row]
            left &= left - ONE
    for branch in range(branches - 2, -1, -1):
        totals[branch] += totals[branch + 1]
    for branch in range(start, stop):
        if totals[branch] > totals[position] + 1e-9 * abs(totals[position]):
            position = branch
    for at in range(length):
        cost += work.tests[at]["cost"]
    return position, totals[position], cost


@subroutine
def affected_rows(work: Workspace, length: int, skipped: int, must_fail: np.bool_, rows: Array) -> int:
    """List the rows that gain or lose, and pass every test but `skipped`. They may have to fail that one."""
    bits, gaining, losing = work.masks[MAX_TESTS], work.sides[0], work.sides[1]
    for word in range(len(bits)):
        bits[word] = gaining[word] | losing[word]
    for at in range(length):
        mask, flip = work.masks[at], np.uint64(-1 if at == skipped else 0)
        for word in range(len(bits) if at != skipped or must_fail else 0):
            bits[word] &= mask[word] ^ flip
    return list_rows(bits, rows)


@subroutine
def _mark(matrix: BinMatrix, work: Workspace, at: int) -> None:
    """Fill a test's mask. Comparing with each run of passing codes is vectorised, as a look-up is not."""
    column, passes, flags = work.tests[at]["column"], work.tests[at]["passes"], work.flags[0]
    codes, size = matrix.by_column[column], _signed(matrix.starts[column + 1] - matrix.starts[column])
    for row in range(len(codes)):
        flags[row] = 0
    start = 0
    for code in range(size):
        if not passes[code]:
            start = code + 1
        elif code + 1 == size or not passes[code + 1]:
            low, high = np.uint8(start), np.uint8(code)
            for row in range(len(codes)):
                flags[row] |= (codes[row] >= low) & (codes[row] <= high)
    pack(work.flag_words[0], work.masks[at])


@subroutine
def _passing(matrix: BinMatrix, test: Any, rows: Array, count: int) -> int:
    """Move the rows that pass to the front, and return their number."""
    codes, passes, found = matrix.by_column[test["column"]], test["passes"], np.uint32(0)
    for at in range(count):
        row = rows[at]
        rows[found] = row
        found += passes[codes[row]]
    return _signed(found)


@subroutine
def _total(cells: Array, rows: Array, count: int) -> int:
    total = 0
    for at in range(count):
        total += cells[rows[at]]
    return total
