"""A tree as flat arrays, which is how it is grown and pruned, and the kernels that move rows through it."""

from typing import NamedTuple

from rulegen.learners.compiling import lean_kernel
from rulegen.learners.problem import Array

LEAF = -1
COLUMN, FIRST, WIDTH, DEFAULT, START, STOP = range(6)


class Grown(NamedTuple):
    """Node 0 is the root. A line of `nodes` has the COLUMN that is tested (or LEAF), WIDTH children from
    FIRST on, and `ranges[START:STOP]`, which are rising lines of (lowest code, highest code, branch). Any
    other code takes the branch DEFAULT. A line of `counts` has the weight of each class.
    """

    nodes: Array
    ranges: Array
    counts: Array


@lean_kernel
def child_of(nodes: Array, ranges: Array, node: int, code: int) -> int:
    low, high = nodes[node, START], nodes[node, STOP] - 1
    while low < high:
        middle = (low + high) >> 1
        beyond = ranges[middle, 1] < code
        low, high = (middle + 1 if beyond else low), (high if beyond else middle)
    branch = ranges[low, 2] if ranges[low, 0] <= code <= ranges[low, 1] else nodes[node, DEFAULT]
    return nodes[node, FIRST] + branch  # type: ignore[no-any-return]


@lean_kernel
def descend(
    nodes: Array, ranges: Array, codes: Array, classes: Array, weights: Array, rows: Array,
    places: Array, counts: Array, sizes: Array,
) -> None:  # fmt: skip
    """Move each row's place from its node to a child, and count it there. From a leaf it goes to LEAF."""
    for row in rows:
        node = places[row]
        places[row] = LEAF
        if nodes[node, COLUMN] != LEAF:
            child = places[row] = child_of(nodes, ranges, node, codes[nodes[node, COLUMN], row])
            counts[child, classes[row]] += weights[row]
            sizes[child] += 1


@lean_kernel
def regroup(rows: Array, places: Array, cursors: Array, grouped: Array) -> None:
    """Copy each row to where its place's cursor points, keeping their order. A cursor of -1 drops rows."""
    for row in rows:
        cursor = cursors[places[row]]
        if cursor >= 0:
            grouped[cursor] = row
            cursors[places[row]] = cursor + 1
