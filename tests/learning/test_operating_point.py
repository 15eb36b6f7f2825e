"""An operating point is met on the training rows, holds on new ones, or is said to be out of reach."""

import json

import numpy as np
import polars as pl
import pytest

import rulegen
from rulegen.errors import OptionError
from rulegen.sklearn import RuleClassifier

METHODS = pytest.mark.parametrize("method", ["cover", "points"])


def draw(rows, seed=0):
    """A fifth are bad. No segment is more than four fifths so."""
    random = np.random.default_rng(seed)
    debt, late, *noise = random.normal(size=(6, rows)).round(2)
    job = random.choice(["fixed", "free", "none", "old"], rows)
    chance = 0.8 / (1 + np.exp(2.2 - 1.5 * debt - late - 1.5 * (job == "none")))
    columns = {"debt": debt, "late": late, "job": job, **{f"n{at}": each for at, each in enumerate(noise)}}
    return pl.DataFrame(columns | {"y": np.where(random.random(rows) < chance, "bad", "good")})


@pytest.fixture(scope="module")
def table():
    return draw(2000)


@pytest.fixture(scope="module")
def later():
    return draw(20_000, 1)


def measures(rules, table, weights=None):
    flags, actual = rules.predict(table) == "bad", table["y"].to_numpy() == "bad"
    hits, flagged, positives = (np.average(each, weights=weights) for each in (flags & actual, flags, actual))
    return {"flagged": flagged, "precision": hits / (flagged or 1), "recall": hits / positives}


@METHODS
@pytest.mark.parametrize("budget", [0.02, 0.1, 0.6])
def test_a_budget_is_kept_and_used(table, later, method, budget):
    rules = rulegen.learn(table, "y", method=method, max_flagged=budget)
    assert 0.9 * budget <= measures(rules, table)["flagged"] <= budget
    new = measures(rules, later)
    assert new["flagged"] == pytest.approx(budget, abs=3 * (budget / len(table)) ** 0.5)
    assert new["precision"] > (0.27 if budget > 0.5 else 0.55)
    assert rules.summary.positive == "bad"


@METHODS
@pytest.mark.parametrize(("measure", "limit"), [("precision", 0.55), ("recall", 0.5), ("recall", 0.95)])
def test_a_least_precision_or_recall_holds_on_new_rows(table, later, method, measure, limit):
    rules = rulegen.learn(table, "y", method=method, **{f"min_{measure}": limit})
    assert measures(rules, table)[measure] >= limit
    assert limit - 0.04 < measures(rules, later)[measure] < limit + 0.1
    assert rules.summary.point.is_met


@METHODS
def test_a_precision_out_of_reach_is_said_to_be(table, method):
    rules = rulegen.learn(table, "y", method=method, min_precision="99%")
    assert [each.option for each in rules.unmet_limits] == ["min_precision"]
    assert "--min-precision 99% cannot be met" in str(rules.summary)


@METHODS
def test_limits_that_cannot_all_be_met_keep_the_budget(table, method):
    rules = rulegen.learn(table, "y", method=method, max_flagged=0.05, min_recall=0.9)
    assert [each.is_met for each in rules.summary.point.limits] == [True, False]


@METHODS
def test_noise_is_not_flagged_unless_recall_demands_it(table, method):
    noise = table.select("n0", "n1", "y")
    rules = rulegen.learn(noise, "y", method=method, max_flagged=0.1)
    assert measures(rules, noise)["flagged"] == 0
    assert not rules.summary.point.is_met
    assert measures(rulegen.learn(noise, "y", method=method, min_recall=0.9), noise)["flagged"] == 1


@METHODS
def test_the_budget_counts_weights_and_kept_rules(table, method):
    weights = np.where(table["debt"] > 0, 3.0, 1.0)
    kept = rulegen.parse('input n0: number\ndecide y\n  if n0 > 1.6 then "bad"\n  else "good"')
    rules = rulegen.learn(table, "y", method=method, max_flagged=0.15, weights=weights, keep=kept)
    assert 0.135 < measures(rules, table, weights)["flagged"] <= 0.15


@pytest.mark.parametrize("direction", ["up", "down"])
def test_a_scorecard_splits_a_tie_that_is_larger_than_the_budget(table, direction):
    coarse = table.select("job", "n0", "y")
    rules = rulegen.learn(coarse, "y", method="points", max_flagged=0.1, monotone={"n0": direction})
    assert "breaks ties" in str(rules)
    assert 0.095 < measures(rules, coarse)["flagged"] <= 0.1
    assert set(coarse.filter(rules.predict(coarse) == "bad")["job"]) == {"none"}
    assert rules.check().directions_proved == 1


def test_a_list_keeps_its_size_limits(table):
    rules = rulegen.learn(table, "y", max_flagged=0.3, max_rules=1, max_conditions=1, min_support=200)
    assert (rules.summary.rules, rules.summary.conditions) == (1, 1)
    assert 0.27 < measures(rules, table)["flagged"] <= 0.3


@METHODS
def test_the_command_shows_the_tradeoff_on_held_out_rows(table, cli, tmp_path, method):
    table.write_csv(path := tmp_path / "t.csv")
    result = cli(
        "learn", path, "-t", "y", "--method", method, "--max-flagged", "10%", "--folds", "2", "--json"
    )
    summary = json.loads(result.stdout)
    steps, [limit] = summary["point"]["tradeoff"], summary["point"]["limits"]
    assert len(steps) >= 4
    assert [each["recall"] for each in steps] == sorted(each["recall"] for each in steps)
    assert [each["flagged"] for each in steps if each["is_chosen"]] == [limit["value"]]
    assert limit["is_met"]
    assert "--max-flagged 0.1" in summary["text"]


def test_a_cutoff_of_the_tradeoff_gives_its_figures(table):
    rules = rulegen.learn(table, "y", method="points", max_flagged=0.1)
    [own] = (each.name for each in rules.summary.point.tradeoff if each.is_chosen)
    for step in rules.summary.point.tradeoff:
        edited = rulegen.parse(str(rules).replace(own, step.name))
        expected = {"flagged": step.flagged, "precision": step.precision, "recall": step.recall}
        assert measures(edited, table) == pytest.approx(expected)


def test_compare_recommends_only_what_meets_the_point(table):
    reached = rulegen.compare(table, "y", max_flagged="10%", detail="low", folds=2)
    assert (reached.metric, reached.baseline) == ("recall", 0)
    assert "--max-flagged 10%" in reached.recommended.command
    missed = rulegen.compare(table, "y", max_flagged=0.05, min_recall=0.9, detail="low", folds=2)
    assert missed.recommended is missed.best is None
    assert "None of these meets" in str(missed)


def test_the_classifier_takes_a_point(table):
    X, y = table.drop("y"), (table["y"] == "bad").to_numpy()
    assert 0.045 < RuleClassifier(max_flagged=0.05, positive=True).fit(X, y).predict(X).mean() <= 0.05
    with pytest.warns(UserWarning, match="--min-precision 99% cannot be met"):
        RuleClassifier("points", min_precision=0.99).fit(X, y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_flagged": 5}, "such as 5% or 0.05, not 5"),
        ({"min_recall": 0}, "share above 0"),
        ({"min_recall": "most"}, "share above 0"),
        ({"min_recall": float("nan")}, "share above 0"),
        ({"max_flagged": 0.1, "method": "c50"}, "c50 does not take --max-flagged"),
        ({"max_flagged": 0.1, "costs": {"bad": 2}}, "--max-flagged and --cost"),
        ({"min_precision": 0.5, "goal": "balanced"}, "--min-precision and --goal balanced"),
        ({"max_flagged": 0.1, "target": "job"}, "two classes, and 'job' holds 4 classes"),
        ({"max_flagged": 0.1, "target": "debt"}, "--max-flagged"),
    ],
)
def test_refusals(table, options, message):
    with pytest.raises(OptionError, match=message):
        rulegen.learn(table, **{"target": "y"} | options)
