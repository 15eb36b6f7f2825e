"""Flatten one of scikit-learn's fitted trees into rules that agree with its `predict` on every row."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from rulegen.errors import OptionError
from rulegen.language.spelling import name_text
from rulegen.learners.common.binning import BinnedColumn
from rulegen.learners.common.conditions import ConditionWriter
from rulegen.learners.common.predicates import Predicate
from rulegen.learners.common.problem import Array, Feature
from rulegen.learners.trees.flattening import counts_of, flatten
from rulegen.learners.trees.nodes import EVERYTHING, Node, join_leaves
from rulegen.model import ALWAYS, Decision, Input, Literal, OutcomeCounts, Policy, Program, Rule, Type
from rulegen.model.counts import with_counts, with_outcome_counts
from rulegen.ruleset import RuleSet
from rulegen.sklearn.naming import column_names, label_of, target_name
from rulegen.text import did_you_mean


def from_tree(
    fitted: Any,
    feature_names: Iterable[str] | None = None,
    *,
    target: str | None = None,
    booleans: Iterable[str] = (),
) -> RuleSet:
    """The rules of a fitted `DecisionTreeClassifier` or `DecisionTreeRegressor`, with its training counts.

    The names are by default those of the frame that it was fitted on, or else x0, x1 and so on.
    Every feature is a number but for `booleans`, which a tree cannot tell from numbers.
    """
    names = _checked_names(fitted, feature_names)
    if target in names:
        raise OptionError(f"{target!r} is the name of a feature, so the target needs another.")
    target = target_name(target, names)
    features = {name: Feature(name, Type.NUMBER, np.empty(0)) for name in names}
    for name in [booleans] if isinstance(booleans, str) else booleans:
        if name not in features:
            raise OptionError(f"booleans: the tree has no feature {name!r}.{did_you_mean(name, names)}")
        features[name] = Feature(name, Type.BOOLEAN, np.empty(0), (False, True))
    is_regressor = isinstance(fitted, DecisionTreeRegressor)
    outcomes, nodes = (_number_nodes if is_regressor else _class_nodes)(fitted)
    root, columns = _read_tree(fitted.tree_, nodes, list(features.values()))
    *lines, default = flatten(join_leaves(root), columns)
    writer = ConditionWriter(columns)
    rules = tuple(
        Rule(writer.condition(line.path.values()), outcomes[line.label], f"r{at}")
        for at, line in enumerate(lines, 1)
    )
    policy, labels = (Policy.FORMULA, ()) if is_regressor else (Policy.FIRST, outcomes)
    decision = Decision(target, rules, Rule(ALWAYS, outcomes[default.label]), policy, labels)
    program = Program((*(Input(name, each.type) for name, each in features.items()), decision)).only(target)
    for name in (*program.inputs, target):
        name_text(name)  # refuses a name that could not be written
    counts, table = counts_of([*lines, default]), "the tree's training rows"
    if not is_regressor:
        return RuleSet(with_counts(program, target, counts.round(6).tolist(), table))
    # Under any other criterion, a leaf's impurity is not its variance.
    has_moments = fitted.criterion in ("squared_error", "friedman_mse")
    moments = (
        OutcomeCounts(
            rows,
            (),
            *((outcomes[line.label].value, math.sqrt(max(squares / rows, 0))) if has_moments else ()),
        )
        for line, (rows, squares) in zip([*lines, default], counts.tolist(), strict=True)
    )
    return RuleSet(with_outcome_counts(program, target, moments, table, target))


def _class_nodes(fitted: Any) -> tuple[tuple[Any, ...], list[Node]]:
    """The labels, and for each of the tree's nodes its label's index and the weight of each class."""
    shares = fitted.tree_.value[:, 0]
    counts = shares * fitted.tree_.weighted_n_node_samples[:, None]
    nodes = [Node(EVERYTHING, *each) for each in zip(counts, shares.argmax(axis=1).tolist(), strict=True)]
    return tuple(map(label_of, fitted.classes_)), nodes


def _number_nodes(fitted: Any) -> tuple[tuple[Any, ...], list[Node]]:
    """The distinct predictions, and for each node its prediction's index, weight and squared error."""
    tree = fitted.tree_
    numbers, indices = np.unique(tree.value[:, 0, 0], return_inverse=True)
    sums = np.column_stack([np.ones(len(indices)), tree.impurity]) * tree.weighted_n_node_samples[:, None]
    nodes = [Node(EVERYTHING, *each) for each in zip(sums, indices.tolist(), strict=True)]
    return tuple(map(Literal, numbers.tolist())), nodes


def _checked_names(fitted: Any, feature_names: Iterable[str] | None) -> list[str]:
    if not isinstance(fitted, DecisionTreeClassifier | DecisionTreeRegressor):
        raise OptionError(
            f"from_tree takes a DecisionTreeClassifier or DecisionTreeRegressor, "
            f"not a {type(fitted).__name__}."
        )
    if not hasattr(fitted, "tree_"):
        raise OptionError("The tree is not fitted yet. Call its fit method first.")
    if fitted.n_outputs_ > 1:
        raise OptionError(f"The tree has {fitted.n_outputs_} outputs, and a decision gives one.")
    if np.any(getattr(fitted, "is_categorical_", False)):
        raise OptionError(
            "from_tree cannot read the splits of categorical_features. One-hot encode those features."
        )
    names = column_names(fitted) if feature_names is None else [str(name) for name in feature_names]
    if not len(names) == len(set(names)) == fitted.n_features_in_:
        raise OptionError(
            f"The tree has {fitted.n_features_in_} features, and feature_names must give each its own name."
        )
    return names


def _read_tree(tree: Any, nodes: list[Node], features: list[Feature]) -> tuple[Node, list[BinnedColumn]]:
    limits = _last_to_the_left(tree.threshold)
    # A column's values are each limit and the number after it, so that the gap has room for the limit alone.
    columns = []
    for column, feature in enumerate(features):
        own = limits[(tree.feature == column) & np.isfinite(limits)]
        distinct = np.union1d(own, np.nextafter(own, np.inf)) if len(own) else np.zeros(1)
        if feature.levels:
            if np.any((own < 0) | (own >= 1)):
                raise OptionError(f"booleans: the tree saw other values than 0 and 1 in {feature.name!r}.")
            distinct = np.array([0.0, 1.0])
        columns.append(BinnedColumn(feature, np.empty(0), len(distinct), lows=distinct, highs=distinct))
    # Each task is a node, the tree's node that it stands for, and by column the codes that can reach it.
    waiting = [
        (nodes[0], 0, {at: Predicate(at, range(each.size), blank=True) for at, each in enumerate(columns)})
    ]
    while waiting:
        node, at, region = waiting.pop()
        node.label = nodes[at].label
        if tree.children_left[at] < 0:
            continue
        column = int(tree.feature[at])
        size, cut = columns[column].size, int(columns[column].lows.searchsorted(limits[at], "right"))
        cut = 0 if np.isnan(limits[at]) else cut  # no number is below a threshold of NaN
        blank_left = bool(tree.missing_go_to_left[at])
        children = tree.children_left[at], tree.children_right[at]
        tests = Predicate(column, range(cut), blank_left), Predicate(column, range(cut, size), not blank_left)
        # A split may repeat one above it, so that only blanks reach a side, or nothing does.
        sides = [
            (child, test, region[column].intersect(test)) for child, test in zip(children, tests, strict=True)
        ]
        sides = sorted(
            (side for side in sides if side[2].codes or side[2].blank), key=lambda side: not side[2].codes
        )
        if len(sides) == 1:
            waiting.append((node, sides[0][0], region))
            continue
        for child, test, reached in sides:
            codes = test.codes if sides[1][2].codes else range(size * bool(reached.codes))
            if features[column].levels and len(codes) == 1:
                codes = frozenset(codes)
            nodes[child].branch = Predicate(column, codes) if codes else Predicate(column, blank=True)
            nodes[child].is_default = test.blank
            node.children.append(nodes[child])
            waiting.append((nodes[child], child, region | {column: reached}))
    return nodes[0], columns


def _last_to_the_left(thresholds: Array) -> Array:
    """The tree rounds a value to float32 before it compares. These are the largest float64 that pass."""
    with np.errstate(over="ignore"):
        nearest = thresholds.astype(np.float32)
        below = np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)
        halfway = (below.astype(np.float64) + np.nextafter(below, np.float32(np.inf))) / 2
        return np.where(halfway.astype(np.float32) == below, halfway, np.nextafter(halfway, -np.inf))
