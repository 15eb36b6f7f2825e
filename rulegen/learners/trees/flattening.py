"""Flatten a tree into a list of `by first` rules that gives the tree's answer on every possible row.

Order saves conditions in two ways. Once earlier rules have decided every row of the other branches, the last
branch needs no test. And a leaf needs no rule if its rows fall through to one with its label. A branch that
takes blanks always goes one of these ways, so no rule has to say `or x is missing`.
"""

from collections.abc import Container, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from rulegen.learners.common.binning import BinnedColumn
from rulegen.learners.common.predicates import Path, extend
from rulegen.learners.common.problem import Array
from rulegen.learners.trees.nodes import Node
from rulegen.learners.trees.regions import Regions


class FlatRule(NamedTuple):
    """A rule, and the leaves whose rows it decides. The last of a list has an empty path: it is `else`."""

    path: Path
    label: int
    leaves: list[Node]


class _Ordering(NamedTuple):
    """A way to write a subtree such that the rows that its rules leave undecided all have one label."""

    cost: float
    rules: int
    conditions: int  # below the subtree's root
    last: Node | None  # the child that goes last and untested; None if each is tested


_LOOKAHEAD = 100  # lines, in the search for one that makes a rule redundant
_MOST_SEARCHED = 10_000  # lines, since that search takes memory by their square
_NOTHING = _Ordering(0.0, 0, 0, None)
_Plans = dict[Node, dict[int, _Ordering]]  # for each node its plans by that label, the cheapest first


def flatten(root: Node, columns: Sequence[BinnedColumn]) -> list[FlatRule]:
    lines = _lines(root)
    return _without_redundant(lines, Regions(root, columns)) if len(lines) <= _MOST_SEARCHED else lines


def counts_of(lines: Sequence[FlatRule]) -> Array:
    """The weight of each class that each line decides."""
    leaves = np.array([leaf.counts for line in lines for leaf in line.leaves])
    counts = np.zeros((len(lines), leaves.shape[1]))
    np.add.at(counts, [at for at, line in enumerate(lines) for _ in line.leaves], leaves)
    return counts


def untested_child(node: Node, known: Container[int]) -> Node | None:
    """The default child, if it takes rows that its test would not. No blanks of `known` columns come here."""
    column, codes, *_ = node.children[0].branch
    if isinstance(codes, range) and (column in known or node.children[1].branch.blank):
        return None
    return next((child for child in node.children if child.is_default), None)


def _lines(root: Node) -> list[FlatRule]:
    plans = _plan_all(root)
    lines: list[FlatRule] = []
    # A task is a finished line, or a node with its path and the line that its undecided rows fall to.
    tasks: list[FlatRule | tuple[Node, Path, FlatRule | None]] = [(root, {}, None)]
    while tasks:
        task = tasks.pop()
        if isinstance(task, FlatRule):
            lines.append(task)
            continue
        node, path, below = task
        if below is None or below.label not in plans[node]:
            below = FlatRule(path, next(iter(plans[node])), [])
            tasks.append(below)
        last = plans[node][below.label].last
        if not node.children:
            below.leaves.append(node)
        if last:
            tasks.append((last, path, below))
        for child in reversed(node.children):
            if child is not last:
                tasks.append((child, extend(path, child.branch), None if last else below))
    return lines


def _without_redundant(lines: list[FlatRule], regions: Regions) -> list[FlatRule]:
    """Drop a rule if each of its leaves would fall whole to a later rule with its label.

    The plans miss this where the leaf lies in a tested branch and that rule in the untested one beside it.
    """
    later = [(lines[-1], regions.everything)]  # the last line first
    for line in reversed(lines[:-1]):
        takers = []
        for leaf in line.leaves:
            region = regions.of_node[leaf]
            taker = regions.first_to_take(region, islice(reversed(later), _LOOKAHEAD))
            if taker is None or taker.label != line.label:
                later.append((line, regions.of_path(line.path)))
                break
            takers.append(taker)
        else:
            for taker, leaf in zip(takers, line.leaves, strict=True):
                taker.leaves.append(leaf)
    return [line for line, _ in reversed(later)]


def _plan_all(root: Node) -> _Plans:
    # Each inner node, with a guess at the conditions above it and the child that no test can name exactly.
    inner: list[tuple[Node, int, Node | None]] = []
    plans: _Plans = {}
    waiting: list[tuple[Node, int, frozenset[int]]] = [(root, 0, frozenset())]
    while waiting:
        node, above, known = waiting.pop()  # blanks of the `known` columns cannot come here
        if not node.children:
            plans[node] = {node.label: _NOTHING}
            continue
        column, rest = node.children[0].branch.column, untested_child(node, known)
        inner.append((node, above, rest))
        for child in node.children:
            is_known = child is not rest and column not in known and not child.branch.blank
            waiting.append((child, above + (not child.is_default), known | {column} if is_known else known))
    for node, above, rest in reversed(inner):
        plans[node] = _plan(node, above + 0.5, rest, plans)
    return plans


def _plan(node: Node, rule_cost: float, rest: Node | None, plans: _Plans) -> dict[int, _Ordering]:
    """The node's plans, but for those that are no cheaper than its best one with a closing rule."""
    found: dict[int, _Ordering] = {}
    closed = {}  # the rules and conditions of a tested child that leaves no row undecided
    for child in node.children:
        best = next(iter(plans[child].values()))
        closed[child] = (best.rules + 1, best.conditions + best.rules + 1)
    all_rules, all_conditions = map(sum, zip(*closed.values(), strict=True))

    def offer(label: int, rules: int, conditions: int, last: Node | None) -> None:
        cost = conditions + rule_cost * rules
        if label not in found or cost < found[label].cost:
            found[label] = _Ordering(cost, rules, conditions, last)

    if rest is None or not rest.children:
        for label in [rest.label] if rest else [label for child in node.children for label in plans[child]]:
            rules, conditions = all_rules, all_conditions
            for child in node.children:
                if plan := plans[child].get(label):
                    rules += plan.rules - closed[child][0]
                    conditions += plan.conditions + plan.rules - closed[child][1]
            offer(label, rules, conditions, None)
    for last in [rest] if rest else node.children:
        rules, conditions = all_rules - closed[last][0], all_conditions - closed[last][1]
        for label, plan in plans[last].items():
            offer(label, rules + plan.rules, conditions + plan.conditions, last)
    if len(found) == 1:
        return found
    ranked = sorted(found.items(), key=lambda item: (item[1].cost, item[0] != node.label))
    return {label: plan for label, plan in ranked if plan.cost <= ranked[0][1].cost + rule_cost}
