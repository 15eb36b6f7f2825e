"""Targets of amounts: telling them from classes, and learning them by points and by cover."""

import json

import numpy as np
import polars as pl
import pytest

import rulegen
from rulegen import OptionError, TableError
from rulegen.model import Policy


def test_amounts_are_learned_as_a_sum_of_round_numbers(applicants):
    rules = rulegen.learn(applicants("loss"), "loss")
    decision = rules.program.decision()
    assert decision.policy is Policy.SUM and not rules.notes
    amounts = sorted(rule.formula.value for rule in decision.branches)
    assert amounts == pytest.approx([-180, 100, 120, 150, 250, 1000], abs=5)
    assert amounts == [round(each) for each in amounts]
    assert rules.evaluate(applicants("loss", new=True)).rmse < 31


def test_cover_gives_segments_with_their_means(applicants):
    rules = rulegen.learn(applicants("loss"), "loss", method="cover")
    decision = rules.program.decision()
    assert decision.policy is Policy.FORMULA
    assert sum(rule.outcome_counts.total for rule in decision.branches) == 3000
    for rule in decision.branches:
        assert rule.formula.value == pytest.approx(rule.outcome_counts.mean, abs=rule.outcome_counts.sd / 5)
    assert rules.evaluate(applicants("loss", new=True)).r2 > 0.85
    assert rules.verify(applicants("loss").head(200)).ok


def test_cover_keeps_to_size_limits(applicants):
    options = {"method": "cover", "max_rules": 3, "max_conditions": 1, "min_support": 400}
    rules = rulegen.learn(applicants("loss"), "loss", **options)
    assert rules.summary.rules == rules.summary.conditions == 3
    assert all(rule.outcome_counts.total >= 400 for rule in rules.program.decision().rules)


@pytest.mark.parametrize("method", ["points", "cover"])
@pytest.mark.parametrize(("factor", "shift"), [(1e-9, 0), (1e12, 0), (1, -1e9)])
def test_the_unit_and_origin_do_not_matter(applicants, method, factor, shift):
    table = applicants("loss").head(600)
    usual = rulegen.learn(table, "loss", method=method).summary
    moved = rulegen.learn(table.with_columns(pl.col("loss") * factor + shift), "loss", method=method).summary
    assert moved.training_r2 == pytest.approx(usual.training_r2, abs=0.02)


def whole_target(size, shuffled=False):
    """Whole numbers that rise with x or, if shuffled, are only codes for its bands."""
    x = np.random.default_rng(0).uniform(0, size, 3000)
    names = np.random.default_rng(1).permutation(size) if shuffled else np.arange(size)
    return {"x": x, "y": names[x.astype(int)]}


def test_a_note_says_how_a_doubtful_target_was_taken():
    rating, count, codes = whole_target(6), whole_target(60), whole_target(60, shuffled=True)
    assert not rulegen.learn(whole_target(3), "y").notes
    rules = rulegen.learn(rating, "y")
    assert len(rules.labels) == 6 and "for 6 classes" in rules.notes[0] and "--numeric 'y'" in rules.notes[0]
    rules = rulegen.learn(count, "y")
    assert not rules.labels and "for a number" in rules.notes[0] and "--categorical 'y'" in rules.notes[0]
    assert len(rulegen.learn(codes, "y", max_rules=2).labels) == 60


def test_numeric_and_categorical_settle_it_without_a_note():
    rules = rulegen.learn(whole_target(6), "y", numeric=["y"])
    assert not rules.labels and not any("Took" in note for note in rules.notes)
    rules = rulegen.learn(whole_target(60), "y", categorical=["y"], max_rules=2)
    assert len(rules.labels) == 60 and not any("Took" in note for note in rules.notes)


def test_amounts_as_people_save_them(write):
    lines = [f'{at},"${1000 + 500 * (at > 40) + at / 50:,.2f}"' for at in range(100)]
    path = write("prices.csv", "\n".join(["size,price", *lines, "7,"]))
    rules = rulegen.learn(path, "price", include=["size"])
    assert rules.summary.rows == 100
    assert rules.predict({"size": [5, 90]}) == pytest.approx([1001, 1501], abs=1)
    assert rules.evaluate(path).r2 == pytest.approx(rules.summary.training_r2)


def test_a_decimal_comma_makes_no_classes_and_a_stray_word_is_named(write):
    lines = ["size;weight", *(f"{at % 50};{at % 50},5" for at in range(500))]
    assert rulegen.learn(write("a.csv", "\n".join(lines)), "weight").summary.training_r2 > 0.99
    with pytest.raises(TableError, match="pending"):
        rulegen.learn(write("b.csv", "\n".join([*lines, "3;pending"])), "weight")


def test_rounding_keeps_the_mean_of_a_tiny_table():
    rules = rulegen.learn({"x": [1, 1, 1], "y": [10.5, 16.5, 24.5]}, "y")
    assert rules.predict_one({}) == 17


@pytest.mark.parametrize("method", ["points", "cover"])
def test_a_constant_target_gives_that_number(method):
    rules = rulegen.learn({"x": [1, 2, 4, 4], "y": [2.5] * 4}, "y", method=method)
    assert rules.predict_one({"x": 3}) == 2.5 and "no rule to learn" in rules.notes[-1]
    weighted = rulegen.learn({"x": [1, 2, 4], "y": [0.1] * 3}, "y", method=method, frequency=[1, 1, 4])
    assert weighted.summary.training_r2 is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "c45"}, "Use --method cover or points"),
        ({"goal": "balanced"}, "are for classes"),
        ({"costs": {"a": 2}}, "are for classes"),
    ],
)
def test_what_only_classes_take_is_refused(applicants, options, message):
    with pytest.raises(OptionError, match=message):
        rulegen.learn(applicants("loss"), "loss", **options)


def test_an_infinite_amount_is_refused():
    with pytest.raises(TableError, match="too large to average"):
        rulegen.learn({"x": [1, 2, 4], "y": [0.5, 1.5, np.inf]}, "y")


@pytest.mark.parametrize("method", ["points", "cover"])
def test_the_estimate_holds_on_new_rows(applicants, method):
    table = applicants("loss").head(500)
    estimate = rulegen.estimate(table, "loss", method=method)
    true = rulegen.learn(table, "loss", method=method).evaluate(applicants("loss", new=True))
    low, high = estimate.r2_interval
    assert low < true.r2 < high < low + 0.15
    assert estimate.mae == pytest.approx(true.mae, rel=0.2)


def test_the_command_learns_a_number_and_tells_its_errors(cli, examples, write):
    path = examples / "penguins" / "penguins.csv"
    result = cli("learn", path, "--target", "body_mass_g", "-o", "mass.rules", "--json")
    summary = json.loads(result.stdout)
    assert 0.8 < summary["estimate"]["r2"] < summary["training_r2"]
    assert rulegen.load("mass.rules").evaluate(path).r2 == pytest.approx(summary["training_r2"])
