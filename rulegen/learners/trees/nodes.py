"""A finished tree as objects. Nothing here recurses, so a tree may be of any depth."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from rulegen.learners.common.predicates import Path, Predicate, extend
from rulegen.learners.common.problem import Array

EVERYTHING = Predicate(-1, range(0))  # what leads to a root


@dataclass(eq=False, slots=True)
class Node:
    branch: Predicate  # from its parent
    counts: Array  # the weight of each class
    label: int  # the class that it gives as a leaf
    is_default: bool = False  # it also takes what no branch of its parent names: blanks and other values
    children: list[Node] = field(default_factory=list, repr=False)


def walk(root: Node) -> list[Node]:
    """Every node, depth first and each before its children."""
    found, waiting = [], [root]
    while waiting:
        found.append(node := waiting.pop())
        waiting.extend(reversed(node.children))
    return found


def paths(root: Node) -> Iterator[tuple[Node, Path]]:
    """Every node with the path to it, in the order of `walk`. The caller may cut a node's children off."""
    waiting: list[tuple[Node, Path]] = [(root, {})]
    while waiting:
        node, path = waiting.pop()
        yield node, path
        waiting.extend((child, extend(path, child.branch)) for child in reversed(node.children))


def branches_of(column: int, ranges: Sequence[Sequence[int]], size: int, is_ordered: bool) -> list[Predicate]:
    """A test's branches, from its lines of (lowest code, highest code, branch)."""
    if is_ordered or ranges[0][0] < ranges[0][1]:  # a category has a wide range only in `is not missing`
        return [Predicate.of_codes(column, range(low, high + 1), size) for low, high, _ in ranges]
    sets: dict[int, list[int]] = {}
    for code, _, side in ranges:
        sets.setdefault(side, []).append(code)
    return [Predicate.of_codes(column, frozenset(sets[side]), size) for side in range(len(sets))]


def join_leaves(root: Node) -> Node:
    """Make one leaf of sibling leaves that give one class, in place. No row's answer changes."""
    for node in reversed(walk(root)):
        children = node.children
        if all(not child.children and child.label == children[0].label for child in children):
            if children:
                node.label, node.children = children[0].label, []
        elif len(children) > 2:
            groups: dict[int | Node, list[Node]] = {}
            for child in children:
                groups.setdefault(child if child.children else child.label, []).append(child)
            node.children = [_joined(group) for group in groups.values()]
    return root


def _joined(group: list[Node]) -> Node:
    first, *others = group
    if not others:
        return first
    codes = frozenset(code for leaf in group for code in leaf.branch.codes)
    counts = sum((leaf.counts for leaf in others), first.counts)
    is_default = any(each.is_default for each in group)
    return Node(Predicate(first.branch.column, codes), counts, first.label, is_default)
