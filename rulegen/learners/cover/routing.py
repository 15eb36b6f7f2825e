"""Which rows each rule covers, which rule decides each row, and what a change of rule would gain."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from rulegen.learners.compiling import lean_kernel
from rulegen.learners.cover.grid import Grid
from rulegen.learners.cover.rule_search import Bench, passing
from rulegen.learners.problem import Array

_ONE = np.uint64(1)


@lean_kernel
def mark_covered(grid: Grid, bench: Bench, length: int, bits: Array) -> None:
    """Set a bit for each row that the rule on the bench covers."""
    rows, count = bench.scope[0], len(grid.by_row)
    for row in range(count):
        rows[row] = row
    for at in range(length):
        count = passing(grid, bench.tests[at], rows, count)
    for at in range(count):
        bits[rows[at] >> 6] |= _ONE << np.uint64(rows[at] & 63)


@lean_kernel
def route(covers: Array, classes: Array, weights: Array, routes: Array, tally: Array, support: Array) -> None:
    """Give each row the first and the second branch that cover it, and tally the first by class."""
    otherwise = len(covers)
    for row in range(len(classes)):
        routes[0, row] = routes[1, row] = otherwise
    for word in range(covers.shape[1]):
        once = twice = np.uint64(0)
        for branch in range(otherwise):
            bits = covers[branch, word] & ~twice
            twice |= bits & once
            once |= bits
            while bits:
                bit = np.uint64(trailing_zeros(bits))
                routes[(twice >> bit) & _ONE, np.uint64(64 * word) + bit] = branch
                bits &= bits - _ONE
    for row in range(len(classes)):
        tally[routes[0, row], np.uint32(classes[row])] += weights[row]
        support[routes[0, row]] += 1


@lean_kernel
def gather(
    bench: Bench, routes: Array, classes: Array, weights: Array, edge: Array, position: int, replaced: int
) -> None:
    """Put on the bench the rows that reach `position`, and would gain or lose from a rule there.

    `edge[branch, class]` is what that rule earns over the branch. The branch `replaced` is passed over.
    """
    gaining = losing = np.uint64(0)
    for row in range(len(classes)):
        first = routes[0, row]
        gain = edge[routes[np.uint64(first == replaced), row], np.uint32(classes[row])] * weights[row]
        bench.gains[row] = abs(gain)
        bench.rows[0, gaining] = bench.rows[1, losing] = row
        gaining += np.uint64((gain > 0) & (first >= position))
        losing += np.uint64((gain < 0) & (first >= position))
    bench.counts[0], bench.counts[1] = gaining, losing


@lean_kernel
def best_position(
    bits: Array,
    routes: Array,
    classes: Array,
    weights: Array,
    edge: Array,
    position: int,
    replaced: int,
    gains: Array,
) -> tuple[int, float]:
    """Before which branch the rule that covers `bits` gains most (`position` on a tie), and how much."""
    for word in range(len(bits)):
        left = bits[word]
        while left:
            row = np.uint64(64 * word) + np.uint64(trailing_zeros(left))
            branch = routes[np.uint64(routes[0, row] == replaced), row]
            gains[branch] += edge[branch, np.uint32(classes[row])] * weights[row]
            left &= left - _ONE
    for branch in range(len(gains) - 2, -1, -1):
        gains[branch] += gains[branch + 1]
    for branch in range(len(gains)):
        if gains[branch] > gains[position] + 1e-9 * abs(gains[position]):
            position = branch
    return position, gains[position]
