"""The figures of `evaluate`, worked by hand or by scikit-learn."""

import json

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

import rulegen
from rulegen.evaluation.metrics import wilson

RULES = """\
input x: number
decide y
  rule high: if x > 5 then "bad"  [8 of 10]
  rule never: if x > 9 then "bad"  [0 of 0]
  else "good"  [27 of 30]
"""
TABLE = pl.DataFrame({"x": [9] * 5 + [1] * 15, "y": ["bad"] * 4 + ["good"] * 14 + ["bad"] * 2})


def test_a_case_worked_by_hand():
    result = rulegen.parse(RULES).evaluate(TABLE)
    assert result.confusion == ((4, 2), (1, 13))
    assert (result.accuracy, result.baseline, result.commonest) == (17 / 20, 14 / 20, "good")
    assert [result.balanced_accuracy, result.auc] == pytest.approx([(4 / 6 + 13 / 14) / 2] * 2)
    assert [(each.precision, each.recall) for each in result.classes] == [(4 / 5, 4 / 6), (13 / 15, 13 / 14)]
    high, never, _ = result.rules
    assert (high.name, high.rows, high.rate, high.counts.total) == ("high", 5, 0.8, 10)
    assert high.lift == pytest.approx(0.8 / 0.3)
    assert high.interval == pytest.approx((0.3755, 0.9638), abs=1e-4)
    assert (never.rows, never.rate, never.interval, never.lift) == (0, None, None, None)
    assert not result.is_training


def test_an_interval_holds_its_rate_at_the_ends():
    assert wilson(0, 10) == (0, pytest.approx(0.2775, abs=1e-4))
    assert wilson(1, 10) == (pytest.approx(0.7225, abs=1e-4), 1)


@pytest.mark.parametrize("labels", ["ab", "abc"])
@pytest.mark.parametrize("policy", ["first", "vote"])
def test_weighted_figures_agree_with_scikit_learn(labels, policy):
    random = np.random.default_rng(0)
    table = pl.DataFrame(
        {"x": random.random(300), "w": random.random(300), "y": random.choice([*labels], 300)}
    )
    lines = (f'if x < {at / 7} then "{labels[at % len(labels)]}"' for at in (0, 1, 2, 3, 5, 6))
    rules = rulegen.parse(f'input x: number decide y by {policy} {" ".join(lines)} else "a"').recount(
        table[:200]
    )
    result, truth, weighed = (
        rules.evaluate(table, weights="w"),
        table["y"],
        {"sample_weight": table["w"] / table["w"].mean()},
    )
    said, chances = rules.predict(table), rules.predict_proba(table)
    assert result.accuracy == pytest.approx(metrics.accuracy_score(truth, said, **weighed))
    assert result.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(truth, said, **weighed))
    assert result.confusion == pytest.approx(metrics.confusion_matrix(truth, said, **weighed))
    areas = [
        metrics.roc_auc_score(truth == label, chances[:, at], **weighed) for at, label in enumerate(labels)
    ]
    assert result.auc == pytest.approx(np.mean(areas))
    assert result.log_loss == (
        None if policy == "vote" else pytest.approx(metrics.log_loss(truth, chances, **weighed))
    )


def test_actions_against_outcomes_give_a_cross_table():
    rules = rulegen.parse('input x: number decide action if x > 5 then "review" else "approve"')
    result = rules.evaluate(TABLE, target="y")
    assert (result.is_cross, result.accuracy, result.outcomes) == (True, None, ("bad", "good"))
    assert result.confusion == ((4, 2), (1, 13))
    assert [(rule.outcome, rule.rate) for rule in result.rules] == [("bad", 4 / 5), ("bad", 2 / 15)]
    assert '"review"            4 (80.0%)   1 (20.0%)' in str(result)
    with pytest.raises(rulegen.TableError, match="--target"):
        rules.evaluate(TABLE)


def test_an_outcome_that_the_rules_never_give_is_an_error_and_a_blank_is_left_out():
    result = rulegen.parse(RULES).evaluate({"x": [9, 9, 1, 1], "y": ["bad", "fraud", None, "GOOD"]})
    assert (result.rows, result.accuracy, result.balanced_accuracy) == (3, 2 / 3, 2 / 3)
    assert "Left out 1 row" in result.notes[0]
    assert "'fraud'" in result.notes[1]


def test_stale_counts_give_every_figure_but_those_of_probabilities():
    counted = rulegen.parse(RULES).recount(TABLE)
    assert "training figures" in str(counted.evaluate(TABLE))
    result = rulegen.parse(str(counted).replace("x > 5", "x > 0")).evaluate(TABLE)
    assert (result.stale, result.accuracy, result.auc, result.log_loss) == (True, 0.3, None, None)
    assert "in the file (stale)" in str(result)


def test_one_class_in_the_table_has_no_auc():
    result = rulegen.parse(RULES).evaluate(TABLE[:4])
    assert (result.accuracy, result.auc, result.classes[1].recall) == (1, None, None)


def test_many_classes_are_listed_and_not_laid_out_wide():
    rules = rulegen.parse(
        f"input x: number decide y {' '.join(f'if x = {at} then {at}' for at in range(40))} else 0"
    )
    text = str(rules.evaluate({"x": [*range(40), 7], "y": [*range(40), 8]}))
    assert max(map(len, text.splitlines())) < 80
    assert "7 (1), 8 (1)" in text


def test_the_command_prints_text_or_json(cli, write):
    arguments = ("evaluate", write("y.rules", RULES), write("t.csv", TABLE.write_csv()))
    assert "accuracy           85.0%" in cli(*arguments).stdout
    found = json.loads(cli(*arguments, "--json").stdout)
    assert (found["accuracy"], found["rules"][0]["counts"]) == (0.85, {"hits": 8, "total": 10})


HIGH = 'input x: number decide y if x > 0 then "hi" else "lo"'


def test_relative_weights_leave_rows_as_rows_and_widen_the_intervals():
    table = {"x": [1, 0] * 50, "y": ["hi", "lo", "hi", "hi"] * 25, "amount": [9e6] * 10 + [1e6] * 90}
    result = rulegen.parse(HIGH).evaluate(table, weights="amount")
    assert (result.rows, result.total, result.effective_rows) == pytest.approx((100, 100, 36))
    assert result.accuracy_interval == pytest.approx(wilson(result.accuracy, 36))
    assert result.rules[0].interval == pytest.approx(wilson(1, 18))


def test_frequencies_give_the_figures_of_the_rows_that_they_stand_for():
    rules, table = rulegen.parse(HIGH), {"x": [1, 0, 0], "y": ["hi", "lo", "hi"], "n": [50, 25, 25]}
    rows = {name: np.repeat(table[name], table["n"]) for name in "xy"}
    assert rules.evaluate(table, frequency="n") == rules.evaluate(rows)
    assert rules.recount(table, frequency="n") == rules.recount(rows)
    with pytest.raises(rulegen.TableError, match=r"whole number .* has 0\.5"):
        rules.evaluate(table | {"n": [1, 0.5, 2]}, frequency="n")


@pytest.mark.parametrize("outcomes", [["hi.", "lo."], ["hi.", "lo"]])
def test_a_near_match_of_a_label_is_named(outcomes):
    notes = rulegen.parse(HIGH).evaluate({"x": [1, 0], "y": outcomes}).notes
    assert "holds 'hi.', and the rules give 'hi'" in " ".join(notes)


def test_an_infinite_outcome_gives_valid_json(cli, write):
    rules = write("a.rules", "input x: number decide y if x > 0 then 1 else 0")
    found = json.loads(cli("evaluate", rules, write("t.csv", "x,y\n1,1\n0,inf\n"), "--json").stdout)
    assert found["outcomes"][-1] == "inf"


def test_a_misspelt_keyword_gets_a_hint():
    with pytest.raises(rulegen.OptionError, match="Did you mean 'weights'"):
        rulegen.parse(HIGH).evaluate({"x": [1], "y": ["hi"]}, weigths="x")
