"""C4.5's pruning: from the bottom up, a subtree gives way to a leaf or to its own heaviest branch, unless
it is expected to make fewer errors than they would."""

import numpy as np

from rulegen.learners.compiling import kernel, lean_kernel
from rulegen.learners.measures import deviate, pessimistic_errors
from rulegen.learners.problem import Array
from rulegen.learners.trees.routing import COLUMN, FIRST, LEAF, WIDTH, Grown, child_of, descend, regroup
from rulegen.learners.trees.sample import Sample

AS_LEAF, AS_TREE, AS_BRANCH, VERDICT = range(4)
KEPT, CUT, RAISED = 1, 2, 3
_MARGIN = 0.1  # the errors by which a larger tree must win

_pessimistic_errors = lean_kernel(pessimistic_errors)


def prune(tree: Grown, sample: Sample, confidence: float) -> Array:
    """Prune in place. For each node that had a test, return the three estimates and the verdict."""
    verdicts = np.zeros((len(tree.nodes), 4))
    rows = np.arange(sample.height, dtype=np.uint32)
    _prune(
        *tree, sample.codes, sample.classes, sample.weights, rows, confidence, deviate(confidence), verdicts
    )
    return verdicts


@kernel
def _prune(
    nodes: Array, ranges: Array, counts: Array, codes: Array, classes: Array, weights: Array, rows: Array,
    confidence: float, z: float, verdicts: Array,
) -> None:  # fmt: skip
    total, places, spare = len(nodes), np.empty(len(rows), np.int32), np.empty(len(rows), np.uint32)
    # A node's rows are the `sizes[node]` entries of `rows` that end at `ends[node]`.
    ends, sizes = np.empty(total, np.int64), np.empty(total, np.int64)
    expected, guests = np.empty(total), np.empty((total, counts.shape[1]))
    hosts, is_host = np.empty(total, np.int64), np.zeros(total, np.int64)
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
                for kind in range(counts.shape[1]):
                    weight += counts[child, kind]
                if weight > most:
                    heaviest, most = child, weight
            # Send the other children's rows through the heaviest one, as guests of its leaves.
            as_branch, found = expected[heaviest], 0
            for each in range(sizes[node] - sizes[heaviest]):
                is_past = start + each >= ends[heaviest] - sizes[heaviest]
                row, leaf = rows[start + each + is_past * sizes[heaviest]], heaviest
                while nodes[leaf, COLUMN] != LEAF:
                    leaf = child_of(nodes, ranges, leaf, codes[nodes[leaf, COLUMN], row])
                if not is_host[leaf]:
                    is_host[leaf], hosts[found], found = 1, leaf, found + 1
                    for kind in range(counts.shape[1]):
                        guests[leaf, kind] = counts[leaf, kind]
                guests[leaf, classes[row]] += weights[row]
            for leaf in hosts[:found]:
                as_branch += _leaf_errors(guests[leaf], confidence, z) - expected[leaf]
                is_host[leaf] = 0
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


@lean_kernel
def _leaf_errors(tally: Array, confidence: float, z: float) -> float:
    total = most = 0.0
    for weight in tally:
        total, most = total + weight, max(most, weight)
    return _pessimistic_errors(total, total - most, confidence, z)
