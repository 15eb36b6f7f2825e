"""The kernels, each against a naive way to the same answer."""

from collections import defaultdict
from itertools import combinations

import numba
import numpy as np
import polars as pl
import pytest

import rulegen
from rulegen.learners.common.binning import supervised_bins
from rulegen.learners.common.condition_costs import set_cost
from rulegen.learners.common.pair_screening import PairScreen
from rulegen.learners.common.problem import Feature, Problem
from rulegen.learners.common.sampling import sampled
from rulegen.learners.cover import list_search, rule_search, rule_writing
from rulegen.learners.cover.class_objectives import objective_of
from rulegen.learners.cover.list_search import ListSearch
from rulegen.learners.cover.rule_search import take_gains
from rulegen.learners.cover.search_space import SearchSpace
from rulegen.learners.cover.split_search import SplitCriterion, add_rows, best_test
from rulegen.learners.options import Options
from rulegen.model import Type


def problem_for(seed, rows=300):
    random = np.random.default_rng(seed)
    number = np.where(random.random(rows) < 0.15, np.nan, random.normal(size=rows).round(1))
    level, other = random.integers(-1, 5, rows), random.random(rows)
    signal = [number > 0.3, np.isin(level, (1, 3)), np.isnan(number), ~(number > 0), level <= 1][seed % 5]
    classes = np.where(random.random(rows) < 0.2, random.integers(0, 3, rows), signal + (other > 0.8))
    features = (
        Feature("number", Type.NUMBER, number),
        Feature("level", Type.TEXT, level, tuple("abcde")),
        Feature("other", Type.NUMBER, other),
    )
    return Problem(
        "y", (0, 1, 2), classes.astype(np.int32), random.uniform(0.5, 2, rows), np.eye(3), features
    )


def search_for(problem):
    return ListSearch(SearchSpace(problem, False), objective_of(problem, Options()), Options())


def every_test(matrix):
    """Each test's column, the codes that pass it, and its cost."""
    for column, cost in enumerate(matrix.costs):
        blank = int(matrix.starts[column + 1] - matrix.starts[column] - 1)
        known = set(range(blank))
        yield from [(column, {blank}, cost), (column, known, cost)]
        if matrix.levels[column]:
            sets = (set(some) for size in range(1, blank) for some in combinations(known, size))
            sides = [(some, set_cost(len(some), blank)) for some in sets]
        else:
            sides = [(set(range(cut)), 0.0) for cut in range(1, blank)]
        for some, more in sides:
            for passing in (some, known - some):
                yield from [(column, passing, cost + more), (column, passing | {blank}, cost + more + 1)]


@pytest.mark.parametrize("seed", range(10))
def test_the_best_test_is_the_best_of_all(seed):
    problem = problem_for(seed)
    search, penalty = search_for(problem), 2.0
    matrix, work = search.space.matrix, search.workspace
    gains = np.where(problem.classes == 1, 1, -1) * problem.weights
    work.gains[:] = gains
    take_gains(work, search.current.routes[0], 0)
    histogram, test, [unit] = work.histograms[0], work.tests[0], work.unit
    add_rows(matrix, np.arange(len(gains), dtype=np.uint32), len(gains), 1, work.cells, histogram)
    score = best_test(
        matrix, histogram, SplitCriterion(False, penalty, 0.0, 2, unit, unit), -1e9, work.order, test
    )
    naive = (
        gains[np.isin(matrix.by_column[c], list(codes))].sum() - penalty * k
        for c, codes, k in every_test(matrix)
    )
    assert score == pytest.approx(max(naive), abs=1e-3)
    passed = test["passes"][matrix.by_column[test["column"]]] > 0
    assert score == pytest.approx(gains[passed].sum() - penalty * test["cost"], abs=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_rows_go_to_the_first_and_second_rule_that_cover_them(seed):
    problem = problem_for(seed)
    search = search_for(problem)
    search.improve(search.current, 1.0)
    found, codes = search.current, search.space.matrix.by_column
    covers = [[test["passes"][codes[test["column"]]] for test in rule.tests] for rule in found.rules]
    covers = np.array([np.all(tests, axis=0) for tests in covers])
    assert len(covers) >= 2
    for row in range(problem.height):
        branches = [*np.flatnonzero(covers[:, row]), len(covers), len(covers)]
        assert found.routes[:, row].tolist() == branches[:2]
    assert found.utility == pytest.approx(found.statistics.max(axis=1).sum())


def test_codes_keep_the_order_of_the_values_and_blanks_apart():
    problem = problem_for(0, 5_000)
    column = supervised_bins(problem, problem.features)[0]
    values, blanks = column.feature.values, column.feature.blanks
    assert (column.codes == column.size).tolist() == blanks.tolist()
    rising = column.codes[~blanks][values[~blanks].argsort()]
    assert rising.tolist() == sorted(rising) and set(rising) == set(range(column.size))


def test_a_threshold_is_scored_by_its_chi_square():
    problem = problem_for(0)
    values, classes = problem.features[2].values, problem.classes

    def chi_square(below):
        counts = np.array([np.bincount(classes[side], minlength=3) for side in (below, ~below)])
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(classes)
        return ((counts - expected) ** 2 / expected).sum()

    best = max(chi_square(values <= cut) for cut in np.sort(values)[4:-5])
    assert PairScreen(values[None].copy(), classes).alone[0] == pytest.approx(best, abs=1e-3)


def test_a_sample_keeps_a_rare_class_whole_and_each_class_its_weight():
    classes = (np.arange(50_000) % 500 == 0).astype(np.int32)
    part = sampled(Problem("y", (0, 1), classes, np.ones(50_000), np.eye(2), ()), 2_000, "a test")
    assert np.count_nonzero(part.classes) == 100 and part.height < 2_500
    assert np.bincount(part.classes, part.weights) == pytest.approx([49_900, 100], rel=0.1)


def test_the_unchecked_kernels_always_get_the_same_types(monkeypatch):
    """They take their types from their first call, and would misread any others."""
    seen = defaultdict(set)

    def watch(module, name):
        kernel = getattr(module, name)

        def watched(*arguments):
            seen[name].add(tuple(map(numba.typeof, arguments)))
            return kernel(*arguments)

        monkeypatch.setattr(module, name, watched)

    for name in ("take_gains", "grow", "refine", "best_position"):
        watch(rule_search, name)
    watch(list_search, "move_threshold")
    watch(rule_writing, "gap_of")
    random = np.random.default_rng(0)
    x, whole = random.random(1500, np.float32), random.integers(900, size=1500)
    table = pl.DataFrame({"x": x, "n": whole, "y": x + whole / 900 + random.normal(0, 0.3, 1500) > 1})
    rulegen.learn(table.drop("n"), "y")
    rulegen.learn(table.with_columns(y=x > 0.3), "y", max_conditions=2, min_support=5)
    rulegen.learn(table, "y", weights=whole, goal="probability", monotone={"x": "up"}, positive=True)
    rulegen.learn(table, "y", max_flagged=0.1, positive=True)
    rulegen.learn(table.drop("y"), "x", method="cover", detail="high")
    assert [len(types) for types in seen.values()] == [1] * 6
