"""Flattened rules give the tree's own answer on every possible row."""

import itertools
import random

import numpy as np
import pytest

from rulegen.interpreter.columns import Evaluation
from rulegen.language.writer import condition_text
from rulegen.learners.common.binning import exact_bins
from rulegen.learners.common.conditions import ConditionWriter
from rulegen.learners.common.predicates import Predicate
from rulegen.learners.common.problem import Feature
from rulegen.learners.trees.flattening import flatten
from rulegen.learners.trees.nodes import EVERYTHING, Node, join_leaves, walk
from rulegen.learners.trees.size_limits import largest_part
from rulegen.model import ALWAYS, Decision, Input, Program, Rule, Type

SIZE = 5
NUMBERS = np.array([10.0, 20, 40, 80, 90])
FEATURES = [
    Feature("x", Type.NUMBER, NUMBERS),
    Feature("z", Type.NUMBER, NUMBERS),
    Feature("c", Type.TEXT, np.arange(SIZE), tuple("abcde")),
]
COLUMNS = [exact_bins(feature) for feature in FEATURES]
BLANK, UNSEEN = SIZE, SIZE + 1
ROWS = list(itertools.product(range(SIZE + 1), range(SIZE + 1), range(SIZE + 2)))


def node(column, codes, label=0, *children, default=False, size=SIZE):
    return Node(Predicate.of_codes(column, codes, size), np.ones(3), label, default, list(children))


def child_for(parent, row):
    code = row[parent.children[0].branch.column]
    for child in parent.children:
        codes = child.branch.codes
        if (
            code in codes
            or (code == BLANK and child.branch.blank)
            or (code == UNSEEN and codes == range(SIZE))
        ):
            return child
    return next(child for child in parent.children if child.is_default)


def answer(tree, row):
    while tree.children:
        tree = child_for(tree, row)
    return tree.label


def random_tree(rng, rows, depth):
    """Each branch has some of the rows, as in a tree that was grown."""
    tree, column = node(-1, range(0), rng.randrange(3)), rng.randrange(3)
    codes = sorted({row[column] for row in rows if row[column] < SIZE})
    if not depth or len(codes) < 2 or rng.random() < 0.1:
        return tree
    if rng.random() < 0.2 and any(row[column] == BLANK for row in rows):
        parts, default = [range(SIZE), range(SIZE, SIZE + 1)], 0
    elif column < 2:
        cut = rng.choice(codes[1:])
        parts, default = [range(cut), range(cut, SIZE)], rng.randrange(2)
    else:
        named = rng.sample(codes, rng.randint(2, len(codes)))
        parts, default = [frozenset([code]) for code in named], rng.randrange(len(named))
    tree.children = [node(column, part, default=at == default) for at, part in enumerate(parts)]
    for child in tree.children:
        grown = random_tree(rng, [row for row in rows if child_for(tree, row) is child], depth - 1)
        child.label, child.children = grown.label, grown.children
    return tree


def written(tree):
    *lines, default = flatten(join_leaves(tree), COLUMNS)
    return [
        Rule(ConditionWriter(COLUMNS).condition(line.path.values()), line.label) for line in lines
    ], default.label


@pytest.mark.parametrize("seed", range(25))
def test_the_rules_answer_as_the_tree_does(seed):
    tree = random_tree(random.Random(seed), ROWS, 5)
    expected = [answer(tree, row) for row in ROWS]
    rules, default = written(tree)
    inputs = [Input(feature.name, feature.type) for feature in FEATURES]
    program = Program((*inputs, Decision("y", tuple(rules), Rule(ALWAYS, default))))
    x, z, c = np.array(ROWS).T
    numbers, texts = np.append(NUMBERS, np.nan), np.array([*"abcde", "", "new"])
    evaluation = Evaluation(program, {"x": numbers[x], "z": numbers[z], "c": texts[c]}, len(ROWS))
    assert evaluation.predictions().tolist() == expected
    assert not any(" or " in condition_text(rule.condition) for rule in rules)
    lines = flatten(tree, COLUMNS)
    for row, branch in zip(ROWS, evaluation.branches(), strict=True):
        leaf = tree
        while leaf.children:
            leaf = child_for(leaf, row)
        assert leaf in lines[branch].leaves


def texts(tree):
    rules, default = written(tree)
    return [(condition_text(rule.condition), rule.label) for rule in rules], default


def test_bounds_merge():
    middle = node(0, range(3), 0, node(0, range(1), 0), node(0, range(1, SIZE), 1, default=True))
    low = node(0, range(4), 0, middle, node(0, range(3, SIZE), 0, default=True))
    tree = node(-1, range(0), 0, low, node(0, range(4, SIZE), 0, default=True))
    assert texts(tree) == ([("10 < x <= 60", 1)], 0)


def test_sibling_references_one_class_become_one_rule():
    leaves = [node(2, frozenset([code]), code % 2, default=code == 0) for code in range(4)]
    assert texts(node(-1, range(0), 0, *leaves)) == ([('c in {"b", "d"}', 1)], 0)


def test_a_leaf_that_would_fall_to_its_own_label_gets_no_rule():
    def split(column, codes, cut, default):
        sides = node(1, range(cut), 0, default=True), node(1, range(cut, SIZE), 1)
        return node(column, codes, 0, *sides, default=default)

    tree = node(-1, range(0), 0, split(0, range(2), 1, False), split(0, range(2, SIZE), 3, True))
    assert texts(tree) == ([("x <= 30 and z > 10", 1), ("z > 60", 1)], 0)


def test_a_tree_of_any_depth_is_flattened():
    size = 3000
    feature = Feature("x", Type.NUMBER, np.arange(float(size)))
    root = last = Node(EVERYTHING, np.ones(2), 0)
    for code in range(1, size):
        last.children = [
            node(0, range(code), code % 2, size=size),
            node(0, range(code, size), default=True, size=size),
        ]
        last = last.children[1]
    lines = flatten(join_leaves(root), [exact_bins(feature)])
    assert [line.label for line in lines] == [code % 2 for code in range(1, size + 1)]


def test_trimming_keeps_a_test_that_pays_only_through_later_ones():
    def split(*children):
        counts = sum(child.counts for child in children)
        return Node(EVERYTHING, counts, int(counts.argmax()), children=list(children))

    def leaf(*counts):
        return Node(EVERYTHING, np.array(counts), int(np.argmax(counts)))

    slight = split(leaf(30, 0), leaf(0, 2))
    xor = split(split(leaf(9, 0), leaf(0, 9)), split(leaf(0, 9), leaf(9, 0)))
    part = largest_part(split(slight, xor), lambda tree: sum(not each.children for each in walk(tree)) <= 5)
    assert [len(walk(child)) for child in part.children] == [1, 7]
