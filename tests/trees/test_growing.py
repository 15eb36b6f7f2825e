"""The kernels against the definitions, worked out the slow way."""

import itertools
import math
from collections import Counter

import numpy as np
import polars as pl
import pytest
from learners import problem_of

import rulegen
from rulegen.learners.common.measures import deviate, entropy, pessimistic_errors
from rulegen.learners.common.ranked import RankedData
from rulegen.learners.trees.growing import GrowthSettings, TreeGrower
from rulegen.learners.trees.pruning import RAISED, VERDICT, prune
from rulegen.learners.trees.routing import COLUMN, DEFAULT, FIRST, LEAF, START, STOP, WIDTH


@pytest.mark.parametrize(("rows", "errors", "expected"), [(6, 0, 1.238), (16, 1, 2.476), (14, 5, 6.761)])
def test_pessimistic_errors_are_those_of_j48(rows, errors, expected):
    assert pessimistic_errors(rows, errors, 0.25, deviate(0.25)) == pytest.approx(expected, abs=5e-4)


def test_entropy():
    assert entropy(np.array([[9, 5], [4, 0], [0, 0], [3, 3]])) == pytest.approx([0.940, 0, 0, 1], abs=5e-4)


def gain_of(data, groups, whole):
    tallies = np.array([data.tally(rows) for rows in groups])
    return (tallies.sum() * entropy(tallies.sum(axis=0)) - tallies.sum(axis=1) @ entropy(tallies)) / whole


def slow_figures(data, column, rows):
    """C4.5's gain and split information of a column's best test, or None if it has none."""
    codes, size, whole = data.codes[column, rows], data.columns[column].size, data.weights[rows].sum()
    known, codes, charge = rows[codes < size], codes[codes < size], 0
    if data.columns[column].feature.is_ordered:
        least = max(2, min(25, 0.1 * data.weights[known].sum() / len(data.labels)))
        tests = [(known[codes <= code], known[codes > code]) for code in np.unique(codes)[:-1]]
        tests = [test for test in tests if min(data.weights[side].sum() for side in test) >= least - 1e-9]
        if not tests:
            return None
        groups = max(tests, key=lambda test: round(gain_of(data, test, whole), 9))
        charge = math.log2(len(tests)) / whole
    else:
        groups = [known[codes == code] for code in np.unique(codes)]
        if sum(data.weights[group].sum() >= 2 - 1e-9 for group in groups) < 2:
            return None
    shares = [data.weights[group].sum() for group in groups]
    return gain_of(data, groups, whole) - charge, entropy(np.array([*shares, whole - sum(shares)]))


@pytest.mark.parametrize("weighted", [False, True])
def test_every_candidate_has_the_figures_of_its_definition(messy, weighted):
    weights = np.random.default_rng(0).uniform(0.2, 3, 120) if weighted else None
    data, levels = RankedData(problem_of(messy(1, 120), "y", weights=weights)), []
    TreeGrower(data, GrowthSettings(by_ratio=True, min_weight=2.0)).grow(levels.append)
    assert len(levels) > 3
    for level in levels:
        for node, (start, stop) in enumerate(itertools.pairwise(level.bounds)):
            for column in range(len(data.codes)) if start < stop else ():
                expected = slow_figures(data, column, level.rows[start:stop]) or (0, 0)
                assert level.found[column, node, :2] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_with_two_classes_the_two_sets_are_the_best_of_all(seed):
    random = np.random.default_rng(seed)
    codes = random.integers(0, 7, 200)
    table = {"c": np.array(list("abcdefg"))[codes], "y": random.random(200) < random.random(7)[codes]}
    data, levels = RankedData(problem_of(table, "y")), []
    TreeGrower(data, GrowthSettings(by_ratio=True, in_sets=True, max_depth=1)).grow(levels.append)

    def gain(values):
        inside = np.isin(codes, values)
        return gain_of(data, [inside, ~inside], 200)

    ranges = levels[0].ranges[0]
    best = max(gain(values) for size in (1, 2, 3) for values in itertools.combinations(range(7), size))
    assert gain(ranges[ranges[:, 3] == 0, 1]) == pytest.approx(best)


def nested(tree, node=0):
    """None for a leaf, or else (column, the branch of each code, the default branch, the children)."""
    line = tree.nodes[node]
    if line[COLUMN] == LEAF:
        return None
    ranges = tree.ranges[line[START] : line[STOP]].tolist()
    sides = {code: side for low, high, side in ranges for code in range(low, high + 1)}
    return line[COLUMN], sides, line[DEFAULT], [nested(tree, line[FIRST] + at) for at in range(line[WIDTH])]


def parted(tree, data, rows):
    column, sides, default, children = tree
    taken = np.array([sides.get(code, default) for code in data.codes[column, rows]])
    return [(child, rows[taken == at]) for at, child in enumerate(children)]


def expected_errors(tree, data, rows):
    if tree:
        return sum(expected_errors(child, data, its) for child, its in parted(tree, data, rows))
    most = max(Counter(data.classes[rows]).values())
    return pessimistic_errors(len(rows), len(rows) - most, 0.25, deviate(0.25))


def slowly_pruned(tree, data, rows):
    if tree is None:
        return None
    parts = [(slowly_pruned(child, data, its), its) for child, its in parted(tree, data, rows)]
    tree, heaviest = (*tree[:3], [child for child, _ in parts]), max(parts, key=lambda part: len(part[1]))[0]
    as_leaf, as_tree, as_branch = (expected_errors(each, data, rows) for each in (None, tree, heaviest))
    if as_leaf <= min(as_tree, as_branch) + 0.1:
        return None
    return slowly_pruned(heaviest, data, rows) if as_branch <= as_tree + 0.1 else tree


def test_pruning_is_the_recursive_algorithm(messy):
    raised = 0
    for seed in range(4):
        data = RankedData(problem_of(messy(seed), "y"))
        tree = TreeGrower(data, GrowthSettings(by_ratio=True, min_weight=2.0)).grow()
        expected = slowly_pruned(nested(tree), data, np.arange(data.height))
        raised += np.count_nonzero(prune(tree, data, 0.25)[:, VERDICT] == RAISED)
        assert nested(tree) == expected
    assert raised


def test_a_second_thread_changes_nothing(messy, monkeypatch):
    alone = rulegen.learn(messy(0), "y", method="c45")
    monkeypatch.setattr("rulegen.learners.trees.growing._SHARED_CELLS", 0)
    assert rulegen.learn(messy(0), "y", method="c45") == alone


def test_a_threshold_falls_between_exact_values_however_many_there_are():
    values = np.random.default_rng(0).permutation(5000) / 7
    table = pl.DataFrame({"dose": values, "y": values > 1234 / 7})
    rules = rulegen.learn(table, "y", method="c45")
    assert len(rules.program.decision().rules) == 1
    assert np.array_equal(rules.predict(table), table["y"])
