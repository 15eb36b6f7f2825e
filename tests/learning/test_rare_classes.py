"""What `auto` chooses, and how a rare class is described."""

import numpy as np
import polars as pl
import pytest

import rulegen
from rulegen.learning import Trainer


def risky(seed=0, rows=4000):
    """About 12% are bad, in three segments of falling risk."""
    random = np.random.default_rng(seed)
    a, b, c = random.random((3, rows))
    risk = np.select([b > 0.9, a > 0.8], [0.42, 0.26], 0.04)
    return pl.DataFrame({"a": a, "b": b, "c": c, "y": np.where(random.random(rows) < risk, "bad", "good")})


def labels(rules):
    return [rule.label for rule in rules.program.decision().branches]


@pytest.mark.parametrize("share", [0.23, 0.5])
def test_noise_gets_no_rule(share):
    random = np.random.default_rng(0)
    tables = (
        pl.DataFrame(random.random((400, 5))).with_columns(y=random.random(400) < share) for _ in range(50)
    )
    assert sum(len(labels(rulegen.learn(table, "y"))) > 1 for table in tables) <= 2


@pytest.mark.parametrize("method", ["c45", "c50", "fuzzy"])
def test_no_method_balances_noise(method):
    random = np.random.default_rng(0)
    tables = (
        pl.DataFrame(random.random((400, 5))).with_columns(y=random.random(400) < 0.1) for _ in range(5)
    )
    assert {rulegen.learn(table, "y", method=method).summary.goal for table in tables} == {"accuracy"}


@pytest.mark.parametrize("options", [{}, {"costs": {"bad": 6}}, {"goal": "probability", "positive": "bad"}])
def test_the_rules_describe_the_rare_class_riskiest_first(options):
    rules = rulegen.learn(risky(), "y", **options)
    assert labels(rules) == ["bad", "bad", "good"]
    assert [each.rate for each in rules.summary.rates] == pytest.approx([0.42, 0.26, 0.04], abs=0.04)
    assert list(rules.importance) == ["b", "a"]


def test_the_summary_shows_what_balance_bought_beside_the_alternative():
    trainer = Trainer(risky(), "y")
    summary = trainer.learn().summary.with_estimate(trainer.estimate())
    balanced, plain = summary.operating_points
    assert (balanced.flagged, balanced.precision, balanced.recall) == pytest.approx(
        (0.28, 0.32, 0.75), abs=0.04
    )
    assert plain.recall < 0.1 and plain.accuracy > balanced.accuracy
    assert "--goal balanced (these rules)" in str(summary) and "--goal accuracy" in str(summary)


@pytest.mark.parametrize("label", ["fraud", "decline"])
def test_twenty_cases_in_twenty_get_their_rule_in_a_noisy_table(label):
    random = np.random.default_rng(0)
    x, sanctioned = random.random(20_000), np.arange(20_000) < 20
    x[sanctioned] = np.linspace(0.6, 1, 20)
    y = np.where(sanctioned, label, np.where((x > 0.5) ^ (random.random(20_000) < 0.3), "approve", "decline"))
    rules = rulegen.learn({"x": x, "sanctioned": sanctioned, "y": y}, "y")
    assert f'rule r1: if sanctioned then "{label}"  [20 of 20]' in str(rules) and rules.summary.rules == 2


def test_a_class_that_no_rule_gives_is_named():
    table = {"x": [1, 9] * 50, "y": ["a", "b"] * 48 + ["rare", "rare", "odd", "b"]}
    note = rulegen.learn(table, "y").notes[0]
    assert "No rule gives 'rare' or 'odd'." in note and "--positive 'rare'" in note  # the commonest first


@pytest.mark.parametrize("positive", ["Adelie", "Chinstrap", "Gentoo"])
@pytest.mark.parametrize("goal", ["accuracy", "probability"])
def test_of_three_classes_the_positive_has_the_first_rules_and_no_others(examples, positive, goal):
    rules = rulegen.learn(examples / "penguins" / "penguins.csv", "species", positive=positive, goal=goal)
    is_positive = [label == positive for label in labels(rules)]
    assert is_positive[0] and not is_positive[-1] and is_positive == sorted(is_positive, reverse=True)
    assert goal == "probability" or rules.summary.training_accuracy > 0.97


def test_two_hundred_bands_of_a_sum_are_learned():
    random = np.random.default_rng(0)
    table = pl.DataFrame(random.random((10_000, 3)), ["a0", "a1", "a2"])
    bands = (table["a0"] + table["a1"]).to_numpy().argsort().argsort() // 50
    y = np.where(random.random(10_000) < 0.1, random.integers(0, 200, 10_000), bands)
    rules = rulegen.learn(table.with_columns(y=y)[:8000], "y", categorical="y")
    assert np.mean(rules.predict(table[8000:]) == y[8000:]) > 0.5
