"""Cut a tree back until its rules keep within the user's limits."""

import heapq
from collections.abc import Callable
from dataclasses import replace

from rulegen.learners.common.predicates import Path, extend
from rulegen.learners.common.ranked import RankedData
from rulegen.learners.trees.flattening import untested_child
from rulegen.learners.trees.nodes import Node, walk


def limit_conditions(root: Node, data: RankedData, most: int) -> None:
    """Make a leaf of each node below which a rule could need more. A branch that goes untested is free."""
    waiting: list[tuple[Node, Path]] = [(root, {})]
    while waiting:
        node, path = waiting.pop()
        free = untested_child(node, path) if node.children else None
        below = [(child, path if child is free else extend(path, child.branch)) for child in node.children]
        if any(data.comparisons(each) > most for _, each in below):
            node.children = []
        else:
            waiting += below


def largest_part(root: Node, fits: Callable[[Node], bool]) -> Node:
    """A copy of as much of the tree as `fits`, by weakest-link pruning."""
    if fits(whole := _copy(root, set(walk(root)))):
        return whole
    inner = _strongest_first(root)
    best, enough, too_many = _copy(root, set()), 0, len(inner)
    while too_many - enough > 1:
        middle = (enough + too_many) // 2
        if fits(part := _copy(root, set(inner[:middle]))):
            best, enough = part, middle
        else:
            too_many = middle
    return best


def _copy(root: Node, inner: set[Node]) -> Node:
    top = replace(root, children=[])
    waiting = [(root, top)]
    while waiting:
        node, copied = waiting.pop()
        if node in inner:
            copied.children = [replace(child, children=[]) for child in node.children]
            waiting.extend(zip(node.children, copied.children, strict=True))
    return top


def _strongest_first(root: Node) -> list[Node]:
    """The inner nodes, each after its parent, by the errors that they save for each leaf that they add.

    A test that pays only through later ones is judged with them, as in CART's cost-complexity pruning.
    """
    inner = [node for node in walk(root) if node.children]
    strength: dict[Node, float] = {}
    groups: dict[Node, list[tuple[float, float, int]]] = {}  # heaps of (-strength, errors saved, leaves)
    for node in reversed(inner):
        saved = sum(child.counts[child.label] for child in node.children) - node.counts[node.label]
        leaves = len(node.children) - 1
        *smaller, below = sorted((groups.pop(child, []) for child in node.children), key=len)
        for heap in smaller:
            for group in heap:
                heapq.heappush(below, group)
        while below and -below[0][0] > saved / leaves:
            _, more_saved, more_leaves = heapq.heappop(below)
            saved, leaves = saved + more_saved, leaves + more_leaves
        strength[node] = saved / leaves
        heapq.heappush(below, (-strength[node], saved, leaves))
        groups[node] = below
    position = {node: at for at, node in enumerate(inner)}
    ranked, frontier = [], [(0.0, 0)] if inner else []
    while frontier:
        ranked.append(node := inner[heapq.heappop(frontier)[1]])
        for child in node.children:
            if child.children:
                heapq.heappush(frontier, (-strength[child], position[child]))
    return ranked
