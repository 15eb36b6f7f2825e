"""ID3, C4.5 and C5.0: how each grows its tree, and makes rules of it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rulegen.errors import TableError
from rulegen.learners.common.binning import BinnedColumn
from rulegen.learners.common.conditions import ConditionWriter
from rulegen.learners.common.predicates import Predicate
from rulegen.learners.common.problem import Hypothesis, Problem
from rulegen.learners.common.ranked import RankedData
from rulegen.learners.options import Options
from rulegen.learners.trees.drawing import draw
from rulegen.learners.trees.flattening import counts_of, flatten
from rulegen.learners.trees.growing import GrowthSettings, TreeGrower
from rulegen.learners.trees.nodes import EVERYTHING, Node, branches_of, join_leaves, paths, walk
from rulegen.learners.trees.pruning import prune
from rulegen.learners.trees.routing import LEAF, TreeArrays
from rulegen.learners.trees.rule_pruning import RulePruner
from rulegen.learners.trees.rule_selection import select_rules, weight_of
from rulegen.learners.trees.size_limits import largest_part, limit_conditions
from rulegen.learners.trees.tracing import TreeTrace
from rulegen.model import Policy, Rule
from rulegen.text import quoted


class _DetailSettings(NamedTuple):
    confidence: float  # of pruning; the lower, the harder
    min_weight: float
    penalty: float = 1.0  # of a voting rule, as a multiple of the usual one


_C45 = {
    "low": _DetailSettings(0.01, 5.0),
    "normal": _DetailSettings(0.25, 2.0),
    "high": _DetailSettings(0.5, 1.0),
}
_C50 = {
    "low": _DetailSettings(0.03, 2.0, 3.0),
    "normal": _DetailSettings(0.15, 1.0),
    "high": _DetailSettings(0.25, 1.0, 0.3),
}
# Rule pruning takes time in proportion to nodes times rows, so on a large table a leaf must have this share.
_LEAST_SHARE = 1 / 20_000


def learn_id3(problem: Problem, options: Options) -> Hypothesis:
    if ordered := [feature.name for feature in problem.features if feature.is_ordered]:
        raise TableError(
            f"ID3 takes categories only, and there are numbers or dates in {quoted(ordered, most=5)}. "
            "Use --method c45, which finds thresholds, or name such columns with --categorical or --ignore."
        )
    data = RankedData(problem)
    columns, most = data.columns, options.max_rules
    settings = GrowthSettings(by_ratio=False, min_rows=options.min_support, max_depth=options.max_depth)
    root, trace = _tree(data, settings, None, options)
    if options.min_support == 1:
        _add_empty_leaves(root, columns)
    # A rule with the label of `else` changes no answer, so those are the first to go for want of room.
    unwritten = root.label if most is not None and sum(not n.children for n in walk(root)) > most else None
    if most is not None:
        root = largest_part(
            root, lambda part: sum(not n.children and n.label != unwritten for n in walk(part)) <= most
        )
    rules = (
        Rule(data.writer.condition(path.values()), problem.labels[node.label])
        for node, path in paths(root)
        if path and not node.children and node.label != unwritten
    )
    return Hypothesis(
        tuple(rules),
        problem.labels[root.label],
        workings=_workings(root, data, problem.target, trace, options),
    )


def learn_c45(problem: Problem, options: Options) -> Hypothesis:
    data, detail = RankedData(problem), _C45[options.detail]
    columns, most = data.columns, options.max_rules
    settings = GrowthSettings(
        by_ratio=True, min_weight=detail.min_weight, min_rows=options.min_support, max_depth=options.max_depth
    )
    root, trace = _tree(data, settings, detail.confidence, options)
    if most is not None:
        root = largest_part(root, lambda part: len(flatten(join_leaves(part), columns)) - 1 <= most)
    lines = flatten(join_leaves(root), columns)
    *rules, default = (
        Rule(data.writer.condition(line.path.values()), problem.labels[line.label]) for line in lines
    )
    return Hypothesis(
        tuple(rules),
        default.label,
        workings=_workings(root, data, problem.target, trace, options),
        counts=counts_of(lines) / np.ptp(problem.utility, axis=1),  # a tree counts cost weights
    )


def learn_c50(problem: Problem, options: Options) -> Hypothesis:
    data, detail = RankedData(problem), _C50[options.detail]
    writer = ConditionWriter(data.columns, shortest=True)
    settings = GrowthSettings(
        by_ratio=True,
        in_sets=True,
        min_weight=max(detail.min_weight, _LEAST_SHARE * data.weights.sum()),
        min_rows=options.min_support,
        max_depth=options.max_depth,
    )
    root, trace = _tree(data, settings, detail.confidence, options)
    candidates = RulePruner(join_leaves(root), data, options.max_conditions).candidates()
    penalty = detail.penalty * _penalty_for_a_bit(root)
    chosen, default = select_rules(candidates, data, penalty, options.max_rules, options.min_support)
    if trace:
        trace.add_selection(candidates, chosen)
    rules = (
        Rule(writer.condition(rule.branches), problem.labels[rule.label], weight=weight_of(rule))
        for rule in chosen
    )
    return Hypothesis(
        tuple(rules),
        problem.labels[default],
        Policy.VOTE,
        workings=_workings(root, data, problem.target, trace, options),
    )


def _tree(
    data: RankedData, settings: GrowthSettings, confidence: float | None, options: Options
) -> tuple[Node, TreeTrace | None]:
    grower = TreeGrower(data, settings)
    trace = TreeTrace(grower) if options.trace else None
    grown = grower.grow(trace.add_level if trace else None)
    if confidence and options.prune:
        verdicts = prune(grown, data, confidence)
        if trace:
            trace.add_pruning(verdicts, confidence)
    root = _nodes(grown, data, has_defaults=settings.by_ratio)
    if options.max_conditions and not settings.in_sets:  # rule pruning sees to that, and loses less
        limit_conditions(root, data, options.max_conditions)
    return root, trace


def _nodes(tree: TreeArrays, data: RankedData, has_defaults: bool) -> Node:
    labels = data.best_class(tree.counts).tolist()
    root = Node(EVERYTHING, tree.counts[0], labels[0])
    waiting = [(0, root)]
    while waiting:
        at, node = waiting.pop()
        column, first, _, default, start, stop = tree.nodes[at].tolist()
        if column != LEAF:
            own = data.columns[column]
            branches = branches_of(column, tree.ranges[start:stop].tolist(), own.size, own.feature.is_ordered)
            for child, branch in enumerate(branches, first):
                is_default = has_defaults and child == first + default
                node.children.append(Node(branch, tree.counts[child], labels[child], is_default))
            waiting.extend(enumerate(node.children, first))
    return root


def _add_empty_leaves(root: Node, columns: Sequence[BinnedColumn]) -> None:
    """Values that have no rows at a node get its commonest class."""
    for node in walk(root):
        if node.children:
            column = node.children[0].branch.column
            size = columns[column].size
            seen = frozenset(code for child in node.children for code in child.branch.codes)
            others = Predicate(column, seen, negated=True)
            if 2 * len(seen) >= size:
                others = Predicate(column, frozenset(range(size)) - seen)
            if others.codes:
                node.children.append(Node(others, node.counts * 0, node.label))


def _penalty_for_a_bit(root: Node) -> float:
    """In errors. Up to a limit it grows with their standard deviation, which is what noise can gain."""
    total = root.counts.sum()
    errors = max(0.0, total - sum(node.counts[node.label] for node in walk(root) if not node.children))
    rate = min(0.4, (errors + 1) / (total + 2))
    bits_an_error = math.log2((1 - rate) / rate * (len(root.counts) - 1))
    return (0.1 + 0.02 * math.sqrt(min(errors, 1000))) / bits_an_error


def _workings(
    root: Node, data: RankedData, title: str, trace: TreeTrace | None, options: Options
) -> dict[str, str]:
    workings = draw(root, data, title) if options.tree else {}
    return {**workings, "trace": str(trace)} if trace else workings
