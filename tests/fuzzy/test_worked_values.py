"""The steps of the method, against values worked out on paper and against their plain definitions."""

import math

import numpy as np
import pytest

import rulegen
from rulegen.learners.common.binning import quantile_bins
from rulegen.learners.common.measures import entropy
from rulegen.learners.common.predicates import Predicate, Span
from rulegen.learners.common.problem import Feature, Problem
from rulegen.learners.fuzzy import cmeans, morphology
from rulegen.learners.fuzzy.inference import RuleScorer
from rulegen.learners.fuzzy.partitions import Partition
from rulegen.learners.fuzzy.split_search import best_cuts, star_entropy
from rulegen.model import Type


def filtered(word, scale):
    letters = np.array(["uAB".index(letter) - 1 for letter in word])
    return morphology.filtered(letters, np.ones(len(word)), scale)


def spelled(letters):
    return "".join("uAB"[letter + 1] for letter in letters)


def ramp(column, span, rises=False):
    return Predicate(column, span=span, rises=rises)


def number(values):
    return quantile_bins(Feature("x", Type.NUMBER, np.array(values, float)))


def test_the_worked_word_its_kernels_and_its_memberships():
    word = filtered("AAAABAAABABBBBB", 1)
    assert spelled(word) == "AAAAAAAAuuBBBBB"
    [(last, first)] = morphology.kernel_gaps(word)
    assert (last + 1, first + 1) == (8, 11)
    column = number(range(1, 16))
    low, high = (ramp(0, Span(8, 11), high).degrees(column)[:-1] for high in (False, True))
    assert low.tolist() == pytest.approx([1] * 8 + [2 / 3, 1 / 3] + [0] * 5)
    assert (low + high).tolist() == [1] * 15


def test_the_learner_finds_the_worked_ramp():
    table = {"x": list(range(1, 16)), "y": list("AAAABAAABABBBBB")}
    rules = rulegen.learn(table, "y", method="fuzzy")
    # One more row of the high kernel is eroded, for the rows that lie on the wrong side.
    assert "term x is low: falls 8 to 12\nterm x is high: rises 8 to 12" in str(rules)


def by_erosion_and_dilation(word, scale):
    def step(holds, join):
        padded = [holds[0], *holds, holds[-1]]
        return [join(padded[at : at + 3]) for at in range(len(holds))]

    copies = []
    for letter in "AB":
        holds = [each == letter for each in word]
        for n in range(1, scale + 1):
            for join in [all] * n + [any] * 2 * n + [all] * n:
                holds = step(holds, join)
        copies.append(holds)
    return "".join("u" if a == b else "AB"[b] for a, b in zip(*copies, strict=True))


@pytest.mark.parametrize("scale", [0, 1, 2, 3])
def test_the_filter_is_what_erosions_and_dilations_give(scale):
    random = np.random.default_rng(scale)
    for _ in range(100):
        word = "".join(np.repeat(random.choice(list("AABBu"), 9), random.integers(1, 7, 9)))
        assert spelled(filtered(word, scale)) == by_erosion_and_dilation(word, scale)


def test_star_entropy_on_crisp_sets_is_plain_entropy():
    random = np.random.default_rng(0)
    for _ in range(20):
        counts, inside = random.integers(0, 9, (6, 3)).astype(float), random.random(6) < 0.5
        sides = np.array([counts[inside].sum(axis=0), counts[~inside].sum(axis=0)])
        plain = sides.sum(axis=1) @ entropy(sides) / counts.sum()
        assert star_entropy(counts, inside.astype(float)) == pytest.approx(plain)


def test_star_entropy_by_hand():
    # Rows A, A, B, B are low to 1, 0.75, 0.25, 0. So low holds 1.75 A and 0.25 B, and high the reverse.
    counts = np.array([[1.0, 0], [1, 0], [0, 1], [0, 1]])
    bits = -(7 / 8) * math.log2(7 / 8) - (1 / 8) * math.log2(1 / 8)
    assert star_entropy(counts, np.array([1, 0.75, 0.25, 0])) == pytest.approx(bits)


def test_the_boats_gains_are_those_of_id3(examples):
    rules = rulegen.learn(examples / "boats" / "boats.csv", "bateaux", method="fuzzy", trace=True)
    root = rules.workings["trace"].splitlines()[:6]
    assert "entropy 0.940" in root[1]
    assert any("H* 0.788" in line and "humid" in line for line in root)
    assert any("H* 0.892" in line and "vent" in line for line in root)


def test_no_ramp_gains_more_than_the_best_cut():
    random = np.random.default_rng(0)
    counts, column = np.vstack([random.integers(1, 9, (12, 3)), [0, 0, 0]]).astype(float), number(range(12))

    def gain(start, end):
        after = star_entropy(counts, ramp(0, Span(start, end)).degrees(column))
        return counts.sum() * (entropy(counts.sum(axis=0)) - after)

    [bound] = best_cuts(counts, np.array([0, 13]), np.array([True]), 1.0).gains
    assert max(gain(start, end) for end in range(12) for start in range(end)) == pytest.approx(bound)


def test_cmeans_ends_where_each_centre_is_the_weighted_mean_of_its_cluster():
    values, weights = np.array([0.0, 1, 2, 10, 11, 12, 30, 31]), np.array([1.0, 2, 1, 3, 1, 3, 1, 1])
    centres = cmeans.centres(values, weights, 3)
    assert centres == pytest.approx([1, 11, 30.5], abs=0.05)
    closeness = 1 / (values - centres[:, None]) ** 2
    pull = (closeness / closeness.sum(axis=0)) ** 2 * weights
    assert pull @ values / pull.sum(axis=1) == pytest.approx(centres, abs=0.01)


def test_max_min_inference_by_hand():
    rules = rulegen.parse("""
        input x: number
        input z: number
        term x is low: falls 0 to 10
        term z is high: rises 0 to 4
        decide y by strongest
          if x is low and z is high then "a" weight 0.9
          if x is low and z is not high then "b"
          if x is not low then "b" weight 0.5
          else "a"
    """)
    # x = 4 is low to 0.6, z = 3 is high to 0.75. a: min(0.6, 0.75) × 0.9. b: max(min(0.6, 0.25), 0.4 × 0.5).
    [shares] = rules.predict_proba({"x": [4], "z": [3]})
    assert shares == pytest.approx([0.54 / 0.79, 0.25 / 0.79])
    assert rules.predict_one({"x": 4, "z": 3}) == "a"


def test_each_shorter_rule_gets_the_score_that_it_would_get_alone():
    random = np.random.default_rng(0)
    features = tuple(Feature(name, Type.NUMBER, random.integers(0, 9, 200).astype(float)) for name in "abc")
    classes, weights = random.integers(0, 2, 200).astype(np.int32), random.uniform(0.5, 2, 200)
    columns = [quantile_bins(feature) for feature in features]
    scorer = RuleScorer(Problem("y", (0, 1), classes, weights, np.eye(2), features), columns, 1e-9)
    rival, strengths = (
        scorer.candidate(scorer.alone((ramp(0, Span(0, 5), True),), 0)),
        np.zeros(200, np.int32),
    )
    strengths[rival.rows] = rival.strengths
    default = scorer.best_default(strengths)
    scorer.set_default(default, 1.0)
    tests = (ramp(0, Span(3, 6)), ramp(1, Span(2, 5), True), ramp(2, Span(5, 8)))
    scores = scorer.against(tests, 1, strengths, strengths)

    against = Span(0, 5).rising(features[0].values) * rival.percent
    before = np.where(against > 0, 0, default)
    for at in range(4):
        kept = tests[:at] + tests[at + 1 :]
        degrees = np.min(
            [test.degrees(columns[test.column])[columns[test.column].codes] for test in kept], axis=0
        )
        hits, rows = degrees * weights @ classes, degrees @ weights
        after = np.where(degrees * round(100 * hits / rows) > against, 1, before)
        assert scores.tallies[at] == pytest.approx([hits, rows], rel=0.01)
        assert scores.gains[at] == pytest.approx(weights @ (after == classes) - weights @ (before == classes))


@pytest.mark.parametrize(
    ("found", "shared"),
    [
        ((23.7, 48.2), (25, 50)),
        ((70.4, 73.1), (70.5, 73)),
        ((80.0001, 80.0002), (80.0001, 80.0002)),
        ((38, 56), (40, 55)),
        ((52, 59), (52, 59)),
        ((56, 62.1), (56, 60)),
        ((62, 63), None),
    ],
)
def test_spans_are_round_and_keep_clear_of_each_other(found, shared):
    partition = Partition(number(range(101)))
    partition.add(Span(60, 65), np.empty(0))
    assert partition.fitted(Span(*found)) == shared
