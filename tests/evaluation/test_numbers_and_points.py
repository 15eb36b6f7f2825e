import json

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

import rulegen
from rulegen.evaluation.changed_rows import moves
from rulegen.model.seal import is_stale

PRICE = "input x: number  input z: number  decide y: number  rule low: if x < 0 then -1  else x * z"
SCORE = "input x: number  input z: number  decide score by sum start 5 if x > 0 then -2 if z > 1 then 1"
CARD = """input x: number  input z: number  term x is high: rises 0 to 2
decide kind: {"bad", "good"} by points  odds double every 10 points  cutoff -5  start -10 for "bad"
  rule a: if x is high then 25 for "bad"
  rule b: if z > 1 then -4 for "bad"  # the last line
"""


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    x, z = random.normal(size=300), random.uniform(0.5, 1.5, 300)
    kind = np.where(x + random.normal(size=300) > 0.8, "bad", "good")
    return pl.DataFrame({"x": x, "z": z, "y": x + random.normal(0, 0.3, 300), "kind": kind, "w": z.round(1)})


@pytest.mark.parametrize("weights", [None, "w"])
def test_errors_are_scikit_learns(table, weights):
    rules, options = rulegen.parse(PRICE), {"sample_weight": weights and table[weights]}
    result, predicted = rules.evaluate(table, weights=weights), rules.predict(table)
    assert result.r2 == pytest.approx(metrics.r2_score(table["y"], predicted, **options))
    assert result.mae == pytest.approx(metrics.mean_absolute_error(table["y"], predicted, **options))
    assert result.baseline_mae == pytest.approx(
        metrics.mean_absolute_error(table["y"], [result.mean] * 300, **options)
    )
    assert [rule.rows for rule in result.rules] == [(table["x"] < 0).sum(), (table["x"] >= 0).sum()]
    assert json.loads(json.dumps(result.to_dict()))["rules"][0]["mean_prediction"] == pytest.approx(-1)


def test_rows_without_an_outcome_or_a_prediction_are_left_out_and_counted():
    result = rulegen.parse(PRICE).evaluate({"x": [-1, 1, 1, 2], "z": [1, None, 1, 1], "y": [0, 1, None, 2]})
    assert (result.rows, result.mae) == (2, 0.5)
    assert result.notes == ("Left out 1 row with no 'y'.", "Left out 1 row whose 'y' is missing.")


def test_a_number_is_recounted_with_its_mean_and_spread():
    rows = {"x": [-1, -1, -2], "z": [1, 1, 1], "y": [1.0, 2.0, 3.0]}
    rules = rulegen.parse(PRICE).recount(rows)
    assert "then -1  [3 rows, mean 2, sd 0.8165]  else x * z  [0 rows]" in str(rules)
    assert rules.evaluate(rows).is_training
    assert not is_stale(rulegen.parse(str(rules).replace("then -1", "then 2")).program)
    assert is_stale(rulegen.parse(str(rules).replace("x < 0", "x < 1")).program)


def test_a_score_is_ranked_against_two_classes(table):
    rules = rulegen.parse(SCORE)
    result = rules.evaluate(table, "kind")
    assert result.auc == pytest.approx(metrics.roc_auc_score(table["kind"] == "bad", rules.predict(table)))
    assert result.rules[0].mean == pytest.approx((table.filter(pl.col("x") > 0)["kind"] == "bad").mean())
    assert 'a lower number goes with "bad"' in str(result)
    assert rules.recount(table, "kind").evaluate(table).is_training
    with pytest.raises(rulegen.TableError, match="not a number"):
        rules.evaluate(table.with_columns(kind=pl.Series(["a", "b", "c"] * 100)), "kind")


def test_a_scorecard_counts_every_row_in_which_a_rule_holds(table):
    rules = rulegen.parse(CARD)
    result, risk = rules.evaluate(table), rules.predict_proba(table)[:, 0]
    assert result.accuracy == pytest.approx((rules.predict(table) == table["kind"].to_numpy()).mean())
    assert result.auc == pytest.approx(metrics.roc_auc_score(table["kind"] == "bad", risk))
    assert result.log_loss == pytest.approx(metrics.log_loss(table["kind"] == "bad", risk))
    assert [rule.rows for rule in result.rules] == [(table["x"] > 0).sum(), (table["z"] > 1).sum(), 300]
    counted = rules.recount(table)
    assert "# the last line\n  counted on" in str(counted)
    assert counted.evaluate(table).is_training
    assert (counted.predict_proba(table)[:, 0] == risk).all()


def test_actions_keep_a_baseline_of_outcomes():
    rows = {"x": [1, 1, 1, 0], "kind": ["bad", "good", "good", "good"]}
    rules = rulegen.parse('input x: number decide action if x > 0 then "review" else "pass"').recount(
        rows, "kind"
    )
    assert '"review"  [3 rows, "bad" 1, "good" 2]' in str(rules)
    assert 'counted on "table" against kind seal' in str(rules)
    assert "33.3% of 3" in str(rules.evaluate({"x": [1, 1, 1], "kind": ["bad", "good", "good"]}))


def test_the_rows_that_a_changed_number_moves():
    old, new = (rulegen.parse(text).program for text in (PRICE, PRICE.replace("x < 0", "x < 2")))
    found = moves(old, new, {"x": [-5, 1, 1, 1, 3], "z": [1, 1, 3, None, 1]})
    assert [(each.way, each.first_rows, each.mean) for each in found.shifts] == [
        ("down", (2, 3), 3.0),
        ("no longer missing", (4,), None),
    ]
