"""Grow and polish one rule, given what each row would gain or lose if the rule took it."""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np

from rulegen.learners.compiling import lean_kernel
from rulegen.learners.cover.grid import CODES, Grid
from rulegen.learners.cover.histograms import TEST, Judge, add_rows, best_test
from rulegen.learners.problem import Array

MAX_TESTS = 12
_MAX_MOVES = 20
# A grown rule may fall short by the price of this many conditions, since polishing often makes that up.
_GROWTH_SLACK = 3
# Indices are unsigned, which spares Numba a check. Counts pass between kernels as one type, to compile once.
_signed = cast(Callable[[Any], int], np.int64)
_MET = MAX_TESTS  # the fault of a row that meets every test


class Bench(NamedTuple):
    """The rule being worked on and the rows at stake, with scratch space. Pairs are by side: gain, loss."""

    tests: Array  # the rule, then a spare place
    gains: Array  # for each row of the table, the size of its gain or loss
    rows: Array  # the rows at stake...
    counts: Array  # ...and their number
    near: Array  # those that fail at most one test...
    faults: Array  # ...and which
    scope: Array  # those being counted
    sizes: Array  # the number in scope, or near
    met: Array  # the histogram of those that meet every test
    histogram: Array
    order: Array

    @classmethod
    def beside(cls, grid: Grid) -> "Bench":
        height = len(grid.by_row)
        rows, near, scope = np.empty((3, 2, height + 1), np.uint32)
        counts, sizes = np.zeros((2, 2), np.int64)
        met, histogram = np.zeros((2, 2, grid.starts[-1]))
        faults, order = np.empty((2, height + 1), np.uint8), np.empty(CODES, np.uint32)
        tests = np.zeros(MAX_TESTS + 1, TEST)
        return cls(tests, np.empty(height), rows, counts, near, faults, scope, sizes, met, histogram, order)


class Terms(NamedTuple):
    price: float  # of a condition
    support: float  # the least gain and loss, together, that a rule must cover
    max_size: int  # comparisons in a rule
    sample: int  # growth looks at about this many rows of each side


@lean_kernel
def passing(grid: Grid, test: Any, rows: Array, count: int) -> int:
    """Move the rows that pass to the front, and return their number."""
    codes, passes, found = grid.by_column[test["column"]], test["passes"], np.uint32(0)
    for at in range(count):
        row = rows[at]
        rows[found] = row
        found += passes[codes[row]]
    return _signed(found)


@lean_kernel
def _total(gains: Array, rows: Array, count: int) -> float:
    result = 0.0
    for at in range(count):
        result += gains[rows[at]]
    return result


@lean_kernel
def grow(grid: Grid, bench: Bench, terms: Terms, first: Array, focus: int) -> int:
    """Add the test with the best FOIL gain until no row loses, and return the length of the best prefix.

    Unless `focus` is negative, only rows whose `first` branch it is may gain, so each branch gives a rule.
    """
    scope, sizes, tests, histogram = bench.scope, bench.sizes, bench.tests, bench.histogram
    for side in range(2):
        found = 0
        for at in range(bench.counts[side]):
            scope[side, found] = bench.rows[side, at]
            found += (side > 0) | (focus < 0) | (first[bench.rows[side, at]] == focus)
        sizes[side] = found
    best, length, cost, room = -_GROWTH_SLACK * terms.price, 0, 0.0, terms.max_size
    for at in range(MAX_TESTS):
        for side in range(2):
            for code in range(histogram.shape[1]):
                histogram[side, code] = 0.0
            stride = 1 + sizes[side] // terms.sample
            add_rows(grid, scope[side], sizes[side], stride, bench.gains, histogram[side])
        judge = Judge(True, terms.price / 2, terms.support, room)
        if best_test(grid, histogram, judge, -judge.price, bench.order, tests[at]) <= -judge.price:
            break
        cost, room = cost + terms.price * tests[at]["cost"], room - tests[at]["size"]
        for side in range(2):
            sizes[side] = passing(grid, tests[at], scope[side], sizes[side])
        gained, lost = _total(bench.gains, scope[0], sizes[0]), _total(bench.gains, scope[1], sizes[1])
        if gained - lost - cost > best:
            best, length = gained - lost - cost, at + 1
        if not sizes[1] or not room or gained - cost - terms.price / 2 <= best:
            break
    return length


@lean_kernel
def polish(grid: Grid, bench: Bench, terms: Terms, length: int) -> tuple[int, float, int]:
    """Replace, drop or add one test at a time while that pays. Returns the length, net gain and moves."""
    tests, moves = bench.tests, 0
    while True:
        _find_near_misses(grid, bench, length)
        cost, room = 0.0, terms.max_size
        for at in range(length):
            cost, room = cost + terms.price * tests[at]["cost"], room - tests[at]["size"]
        best, changed, dropped, net = 1e-9 * terms.price, -1, False, 0.0
        # First the rows that meet the rule, for a further test; then with those that fail one test alone.
        for at in range(length, -1, -1):
            freed = _histogram_of(grid, bench, _MET if at == length else at)
            if at == length:
                net, refund, space = freed, 0.0, room if length < MAX_TESTS else 0
            else:
                refund, space = terms.price * tests[at]["cost"], room + tests[at]["size"]
                if length > 1 and freed + refund > best:
                    best, changed, dropped = freed + refund, at, True
            judge, bar = Judge(False, terms.price, terms.support, space), best + net - refund
            merit = (
                best_test(grid, bench.histogram, judge, bar, bench.order, tests[MAX_TESTS]) if space else bar
            )
            if merit > bar:
                best, changed, dropped = merit - net + refund, at, False
        if changed < 0 or moves == _MAX_MOVES:
            return length, net - cost, moves
        moves += 1
        tests[changed] = tests[length - 1 if dropped else MAX_TESTS]
        length += (changed == length) - dropped


@lean_kernel
def _find_near_misses(grid: Grid, bench: Bench, length: int) -> None:
    """List the rows that fail at most one test, and note which."""
    for side in range(2):
        rows, near, faults, count = bench.rows[side], bench.near[side], bench.faults[side], bench.counts[side]
        for at in range(count):
            near[at], faults[at] = rows[at], _MET
        for place in range(length):
            codes, passes = grid.by_column[bench.tests[place]["column"]], bench.tests[place]["passes"]
            found = np.uint64(0)
            for at in range(count):
                row, fault = near[at], faults[at]
                passed = passes[codes[row]]
                near[found], faults[found] = row, place + passed * (fault - place)
                found += np.uint64(passed | (fault == _MET))
            count = _signed(found)
        bench.sizes[side] = count


@lean_kernel
def _histogram_of(grid: Grid, bench: Bench, fault: int) -> float:
    """Count the rows with this fault together with those that have none, and return the former's net gain."""
    net = 0.0
    for side in range(2):
        near, faults, scope = bench.near[side], bench.faults[side], bench.scope[side]
        histogram, met, found = bench.histogram[side], bench.met[side], np.uint64(0)
        for at in range(bench.sizes[side]):
            scope[found] = near[at]
            found += np.uint64(faults[at] == fault)
        for code in range(len(met)):
            histogram[code] = 0.0 if fault == _MET else met[code]
        add_rows(grid, scope, _signed(found), _signed(1), bench.gains, histogram)
        if fault == _MET:
            for code in range(len(met)):
                met[code] = histogram[code]
        net += (1 - 2 * side) * _total(bench.gains, scope, _signed(found))
    return net
