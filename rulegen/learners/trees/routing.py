"""A tree as flat arrays, which is how it is grown and pruned, and the kernels that move rows through it."""

from typing import NamedTuple

import numpy as np

from rulegen.learners.common.kernels import lean_kernel, subroutine
from rulegen.learners.common.problem import Array

LEAF = -1
COLUMN, FIRST, WIDTH, DEFAULT, START, STOP = range(6)


class TreeArrays(NamedTuple):
    """Node 0 is the root. A line of `nodes` has the COLUMN that is tested (or LEAF), WIDTH children from
    FIRST on, and `ranges[START:STOP]`, which are rising lines of (lowest code, highest code, branch). Any
    other code takes the branch DEFAULT. A line of `counts` has the weight of each class.
    """

    nodes: Array
    ranges: Array
    counts: Array


@subroutine
def child_of(nodes: Array, ranges: Array, node: int, code: int) -> int:
    at = np.uint32(node)  # unsigned indices spare a test each
    low, high = np.uint32(nodes[at, START]), np.uint32(nodes[at, STOP] - 1)
    while high - low > 1:
        middle = np.uint32((low + high) >> 1)
        low, high = (middle, high) if ranges[middle, 1] < code else (low, middle)
    line = np.uint32(low + (ranges[low, 1] < code))
    is_named = (ranges[line, 0] <= code) & (code <= ranges[line, 1])
    return nodes[at, FIRST] + (ranges[line, 2] if is_named else nodes[at, DEFAULT])  # type: ignore[no-any-return]


@lean_kernel
def descend(
    nodes: Array, ranges: Array, codes: Array, classes: Array, weights: Array, rows: Array,
    places: Array, counts: Array, sizes: Array,
) -> None:  # fmt: skip
    """Move each row's place from its node to a child, and count it there. From a leaf it goes to LEAF."""
    for row in rows:
        node = places[row]
        column, places[row] = nodes[np.uint32(node), COLUMN], LEAF
        if column != LEAF:
            child = places[row] = child_of(nodes, ranges, node, codes[np.uint32(column), row])
            counts[np.uint32(child), classes[row]] += weights[row]
            sizes[np.uint32(child)] += 1


@lean_kernel
def regroup(rows: Array, places: Array, cursors: Array, grouped: Array) -> None:
    """Copy each row to where its place's cursor points, keeping their order. A cursor of -1 drops rows."""
    for row in rows:
        cursor = cursors[places[row]]
        if cursor >= 0:
            grouped[cursor] = row
            cursors[places[row]] = cursor + 1
