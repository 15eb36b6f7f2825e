"""ID3, C4.5 and C5.0: how each grows its tree, and makes rules of it."""

import math
from typing import NamedTuple

import numpy as np

from rulegen.errors import TableError
from rulegen.learners.measures import importance
from rulegen.learners.options import Options
from rulegen.learners.problem import Draft, Problem
from rulegen.learners.trees.branches import Branch, Columns
from rulegen.learners.trees.flattening import counts_of, flatten
from rulegen.learners.trees.growing import Grower, Growth
from rulegen.learners.trees.nodes import EVERYTHING, Node, branches_of, join_leaves, paths, walk
from rulegen.learners.trees.pruning import prune
from rulegen.learners.trees.routing import LEAF, Grown
from rulegen.learners.trees.sample import Sample
from rulegen.learners.trees.shortening import Shortener
from rulegen.learners.trees.sketching import draw
from rulegen.learners.trees.tracing import Trace
from rulegen.learners.trees.trimming import largest_part, limit_conditions
from rulegen.learners.trees.voting import elect, weight_of
from rulegen.model import Policy, Rule


class _Detail(NamedTuple):
    confidence: float  # of pruning; the lower, the harder
    min_weight: float
    price: float = 1.0  # of a voting rule, as a multiple of the usual one


_C45 = {"low": _Detail(0.01, 5.0), "normal": _Detail(0.25, 2.0), "high": _Detail(0.5, 1.0)}
_C50 = {"low": _Detail(0.03, 2.0, 3.0), "normal": _Detail(0.15, 1.0), "high": _Detail(0.25, 1.0, 0.3)}
# Shortening takes time in proportion to nodes times rows, so on a large table a leaf must have this share.
_LEAST_SHARE = 1 / 20_000


def learn_id3(problem: Problem, options: Options) -> Draft:
    if ordered := [feature.name for feature in problem.features if feature.is_ordered]:
        listed = ", ".join(map(repr, ordered[:5])) + ", ..." * (len(ordered) > 5)
        raise TableError(
            f"ID3 takes categories only, and there are numbers or dates in {listed}. "
            "Use --method c45, which finds thresholds, or name such columns with --categorical or --ignore."
        )
    sample = Sample(problem)
    columns, most = sample.columns, options.max_rules
    growth = Growth(by_ratio=False, min_rows=options.min_support, max_depth=options.max_depth)
    root, trace = _tree(sample, growth, None, options)
    if options.min_support == 1:
        _add_empty_leaves(root, columns)
    # A rule with the label of `else` changes no answer, so those are the first to go for want of room.
    unwritten = root.label if most is not None and sum(not n.children for n in walk(root)) > most else None
    if most is not None:
        root = largest_part(
            root, lambda part: sum(not n.children and n.label != unwritten for n in walk(part)) <= most
        )
    rules = (
        Rule(columns.condition(path.values()), problem.labels[node.label])
        for node, path in paths(root, columns)
        if path and not node.children and node.label != unwritten
    )
    return Draft(
        tuple(rules),
        problem.labels[root.label],
        importance=_importance(root, columns),
        workings=_workings(root, sample, problem.target, trace, options),
    )


def learn_c45(problem: Problem, options: Options) -> Draft:
    sample, detail = Sample(problem), _C45[options.detail]
    columns, most = sample.columns, options.max_rules
    growth = Growth(
        by_ratio=True, min_weight=detail.min_weight, min_rows=options.min_support, max_depth=options.max_depth
    )
    root, trace = _tree(sample, growth, detail.confidence, options)
    if most is not None:
        root = largest_part(root, lambda part: len(flatten(join_leaves(part), columns)) - 1 <= most)
    lines = flatten(join_leaves(root), columns)
    *rules, default = (
        Rule(columns.condition(line.path.values()), problem.labels[line.label]) for line in lines
    )
    return Draft(
        tuple(rules),
        default.label,
        importance=_importance(root, columns),
        workings=_workings(root, sample, problem.target, trace, options),
        counts=counts_of(lines) / np.ptp(problem.reward, axis=1),  # a tree counts stakes
    )


def learn_c50(problem: Problem, options: Options) -> Draft:
    sample, detail = Sample(problem), _C50[options.detail]
    columns = sample.columns
    growth = Growth(
        by_ratio=True,
        in_sets=True,
        min_weight=max(detail.min_weight, _LEAST_SHARE * sample.weights.sum()),
        min_rows=options.min_support,
        max_depth=options.max_depth,
    )
    root, trace = _tree(sample, growth, detail.confidence, options)
    candidates = Shortener(join_leaves(root), sample, options.max_conditions).candidates()
    price = detail.price * _price_of_a_bit(root)
    chosen, default = elect(candidates, sample, price, options.max_rules, options.min_support)
    if trace:
        trace.add_election(candidates, chosen)
    rules = (
        Rule(
            columns.condition(rule.branches, briefly=True), problem.labels[rule.label], weight=weight_of(rule)
        )
        for rule in chosen
    )
    usage = ((columns.features[each.column].name, rule.hits) for rule in chosen for each in rule.branches)
    return Draft(
        tuple(rules),
        problem.labels[default],
        Policy.VOTE,
        importance=importance(usage),
        workings=_workings(root, sample, problem.target, trace, options),
    )


def _tree(
    sample: Sample, growth: Growth, confidence: float | None, options: Options
) -> tuple[Node, Trace | None]:
    grower = Grower(sample, growth)
    trace = Trace(grower) if options.trace else None
    grown = grower.grow(trace.add_level if trace else None)
    if confidence and options.prune:
        verdicts = prune(grown, sample, confidence)
        if trace:
            trace.add_pruning(verdicts, confidence)
    root = _nodes(grown, sample, has_defaults=growth.by_ratio)
    if options.max_conditions and not growth.in_sets:  # shortening sees to that, and loses less
        limit_conditions(root, sample.columns, options.max_conditions)
    return root, trace


def _nodes(tree: Grown, sample: Sample, has_defaults: bool) -> Node:
    labels = sample.best_class(tree.counts).tolist()
    is_ordered = [feature.is_ordered for feature in sample.columns.features]
    root = Node(EVERYTHING, tree.counts[0], labels[0])
    waiting = [(0, root)]
    while waiting:
        at, node = waiting.pop()
        column, first, _, default, start, stop = tree.nodes[at].tolist()
        if column != LEAF:
            branches = branches_of(column, tree.ranges[start:stop].tolist(), is_ordered[column])
            for child, branch in enumerate(branches, first):
                is_default = has_defaults and child == first + default
                node.children.append(Node(branch, tree.counts[child], labels[child], is_default))
            waiting.extend(enumerate(node.children, first))
    return root


def _add_empty_leaves(root: Node, columns: Columns) -> None:
    """Values that have no rows at a node get its commonest class."""
    for node in walk(root):
        if node.children:
            column = node.children[0].branch.column
            size = columns.sizes[column]
            seen = frozenset(code for child in node.children for code in child.branch.codes if code < size)
            others = Branch(column, seen, is_negated=True)
            if 2 * len(seen) >= size:
                others = Branch(column, frozenset(range(size)) - seen)
            if others.codes:
                node.children.append(Node(others, node.counts * 0, node.label))


def _price_of_a_bit(root: Node) -> float:
    """In errors. It grows with their standard deviation, which is what chance can win, but only so far."""
    total = root.counts.sum()
    errors = max(0.0, total - sum(node.counts[node.label] for node in walk(root) if not node.children))
    rate = min(0.4, (errors + 1) / (total + 2))
    bits_an_error = math.log2((1 - rate) / rate * (len(root.counts) - 1))
    return (0.1 + 0.02 * math.sqrt(min(errors, 1000))) / bits_an_error


def _importance(root: Node, columns: Columns) -> dict[str, float]:
    """By how far each attribute's tests shift the shares of the classes, summed over the rows."""
    steps = [(node, child) for node in walk(root) for child in node.children]
    if not steps:
        return {}
    before, after = (np.array([node.counts for node in side]) for side in zip(*steps, strict=True))
    unshifted = before * (after.sum(axis=1) / before.sum(axis=1))[:, None]
    names = (columns.features[child.branch.column].name for _, child in steps)
    return importance(zip(names, np.abs(after - unshifted).sum(axis=1).tolist(), strict=True))


def _workings(
    root: Node, sample: Sample, title: str, trace: Trace | None, options: Options
) -> dict[str, str]:
    workings = draw(root, sample, title) if options.tree else {}
    return {**workings, "trace": str(trace)} if trace else workings
