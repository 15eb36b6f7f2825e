"""C4.5's error-based pruning, from the bottom up, with subtree raising."""

import numpy as np

from rulegen.learners.common.kernels import kernel, subroutine
from rulegen.learners.common.measures import deviate, pessimistic_errors
from rulegen.learners.common.problem import Array
from rulegen.learners.common.ranked import RankedData
from rulegen.learners.trees.routing import COLUMN, FIRST, LEAF, WIDTH, TreeArrays, child_of, descend, regroup

AS_LEAF, AS_TREE, AS_BRANCH, VERDICT = range(4)
KEPT, CUT, RAISED = 1, 2, 3
_MARGIN = 0.1  # the errors by which a larger tree must win

_pessimistic_errors = subroutine(pessimistic_errors)


def prune(tree: TreeArrays, data: RankedData, confidence: float) -> Array:
    """Prune in place. For each node that had a test, return the three estimates and the verdict."""
    verdicts = np.zeros((len(tree.nodes), 4))
    rows = np.arange(data.height, dtype=np.uint32)
    _prune(*tree, data.codes, data.classes, data.weights, rows, confidence, deviate(confidence), verdicts)
    return verdicts


@kernel
def _prune(
    nodes: Array, ranges: Array, counts: Array, codes: Array, classes: Array, weights: Array, rows: Array,
    confidence: float, z: float, verdicts: Array,
) -> None:  # fmt: skip
    total, places, spare = len(nodes), np.empty(len(rows), np.int32), np.empty(len(rows), np.uint32)
    # A node's rows are the `sizes[node]` entries of `rows` that end at `ends[node]`.
    ends, sizes = np.empty(total, np.int64), np.empty(total, np.int64)
    expected, raised = np.empty(total), np.empty((total, counts.shape[1]))
    changed, is_changed = np.empty(total, np.int64), np.zeros(total, np.int64)
    stack = np.empty(total, np.int64)  # a node on its way down, or ~node on its way up
    ends[0], sizes[0], stack[0], top = len(rows), len(rows), 0, 1
    while top:
        top -= 1
        node = max(stack[top], ~stack[top])
        start, stop = ends[node] - sizes[node], ends[node]
        first, last = nodes[node, FIRST], nodes[node, FIRST] + nodes[node, WIDTH]
        if nodes[node, COLUMN] == LEAF:
            expected[node] = _leaf_errors(counts[node], confidence, z)
        elif stack[top] >= 0:
            for at in range(start, stop):
                spare[at], places[rows[at]] = rows[at], node
            counts[first:last], sizes[first:last] = 0.0, 0
            descend(nodes, ranges, codes, classes, weights, spare[start:stop], places, counts, sizes)
            stack[top], top, cursor = ~node, top + 1, start
            for child in range(first, last):
                ends[child], cursor = cursor, cursor + sizes[child]
                stack[top], top = child, top + 1
            regroup(spare[start:stop], places, ends, rows)
        else:
            as_leaf, as_tree, heaviest, most = _leaf_errors(counts[node], confidence, z), 0.0, first, 0.0
            for child in range(first, last):
                as_tree += expected[child]
                weight = 0.0
                for label in range(counts.shape[1]):
                    weight += counts[child, label]
                if weight > most:
                    heaviest, most = child, weight
            # Send the other children's rows through the heaviest one, and add them to its leaves.
            as_branch, found = expected[heaviest], 0
            for each in range(sizes[node] - sizes[heaviest]):
                is_past = start + each >= ends[heaviest] - sizes[heaviest]
                row, leaf = rows[start + each + is_past * sizes[heaviest]], heaviest
                while nodes[leaf, COLUMN] != LEAF:
                    leaf = child_of(nodes, ranges, leaf, codes[nodes[leaf, COLUMN], row])
                if not is_changed[leaf]:
                    is_changed[leaf], changed[found], found = 1, leaf, found + 1
                    for label in range(counts.shape[1]):
                        raised[leaf, label] = counts[leaf, label]
                raised[leaf, classes[row]] += weights[row]
            for leaf in changed[:found]:
                as_branch += _leaf_errors(raised[leaf], confidence, z) - expected[leaf]
                is_changed[leaf] = 0
            verdict, expected[node] = KEPT, as_tree
            if as_leaf <= min(as_tree, as_branch) + _MARGIN:
                verdict, expected[node], nodes[node, COLUMN] = CUT, as_leaf, LEAF
            elif as_branch <= as_tree + _MARGIN:
                verdict, stack[top], top = RAISED, node, top + 1  # to be pruned again, with all the rows
                for field in range(nodes.shape[1]):
                    nodes[node, field] = nodes[heaviest, field]
            if not verdicts[node, VERDICT]:
                verdicts[node, AS_LEAF], verdicts[node, AS_TREE] = as_leaf, as_tree
                verdicts[node, AS_BRANCH], verdicts[node, VERDICT] = as_branch, verdict


@subroutine
def _leaf_errors(tally: Array, confidence: float, z: float) -> float:
    total = most = 0.0
    for weight in tally:
        total, most = total + weight, max(most, weight)
    return _pessimistic_errors(total, total - most, confidence, z)
