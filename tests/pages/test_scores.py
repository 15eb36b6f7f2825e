"""Scorecards and numbers in the report."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import precision_recall_curve

import rulegen
from rulegen.evaluation.tradeoff import tradeoff_of
from rulegen.pages.scorecard import points_curves

SUM = """input income: number input job: category
decide score: number by sum start 600
  if income <= 30 then -50
  if job = "none" then -20
  if income > 0 then min(income, 50) / 10
"""


def test_a_scorecard_is_grouped_by_input(files, read):
    text = read(rulegen.load(files.card).report(files.table)).text
    assert "A total above 0 gives bad. Its odds are even at 0, and double every 10 points." in text
    assert (
        "start Every case starts with −20 100 rows 45.0% "
        "income poor If income is low Too little "
        "low: fully up to 20, not at all from 60 up to +40 59 rows 67.8% "
        "job idle If job is none +25 10 rows 50.0% "
        "income with job both If income is above 95 and job is none −30 5 rows 0.0%"
    ) in text


def test_a_curve_has_what_an_inputs_own_rules_add(files):
    program = rulegen.load(files.card).program
    income, job = points_curves(program, program.decision(), None).curves
    places, points = zip(*income.line, strict=True)
    wanted = {10: 40, 20: 40, 30: 30, 60: 0, 65: 0}
    assert np.interp([income.axis.share(x) for x in wanted], places, points) == pytest.approx(
        [*wanted.values()]
    )
    assert (job.levels, job.blank, job.other) == ([("fixed", 0), ("none", 25)], 0, None)


def test_a_curve_steps_at_a_threshold_and_follows_a_formula():
    program = rulegen.parse(SUM.replace("then -50", "or income is missing then -50")).program
    income, job = points_curves(program, program.decision(), None).curves
    at = [points for place, points in income.line if place == pytest.approx(income.axis.share(30), abs=1e-4)]
    assert at == pytest.approx([-47, -47, 3], abs=1e-3)
    assert (income.blank, job.levels, job.other) == (-50, [("none", -20)], 0)


def test_score_bands_have_their_rate_beside_the_predicted_one(files, read):
    rules, table = rulegen.load(files.card), pl.read_csv(files.table)
    text = read(rules.report(files.table)).text
    chances = rules.predict_proba(table.filter(pl.col("income").is_between(26, 30)))[:, 1]
    assert f"10 to under 15 5 {chances.mean():.1%} 100.0% 30.0% 100.0% 66.7%" in text
    assert "Calibration" in text


def test_the_tradeoff_agrees_with_scikit_learn():
    rng = np.random.default_rng(5)
    scores, weights = rng.integers(20, size=300).astype(float), rng.random(300)
    is_positive = rng.random(300) < scores / 25
    found = tradeoff_of(scores, weights * is_positive, weights)
    precision, recall, _ = precision_recall_curve(is_positive, scores, sample_weight=weights)
    assert found.precision == pytest.approx(precision[-2::-1])
    assert found.recall == pytest.approx(recall[-2::-1])
    assert found.flagged == pytest.approx(
        [np.average(scores >= each, weights=weights) for each in found.scores]
    )


@pytest.mark.parametrize("outcome", [pl.col("status"), (pl.col("status") == "bad").cast(int)])
def test_a_score_against_two_classes_ranks_from_its_risky_end(files, read, outcome):
    table = pl.read_csv(files.table).with_columns(outcome)
    text = read(rulegen.parse(SUM).report(table, target="status")).text
    assert "a lower number goes with status being" in text
    assert "Flagged Precision Recall under 555 30 100.0% 30.0% 100.0% 66.7%" in text


def test_a_score_within_a_policy_is_set_against_the_policys_outcomes(files, read):
    rules = rulegen.parse(f'{SUM} decide loan if score < 590 then "no" else "yes"')
    assert "How well score does" in read(rules.report(files.table, target="status")).text


def test_a_number_has_its_errors_beside_the_baseline(read):
    rules = rulegen.parse("input x: number decide y: number if x < 3 then 2 * x else 10")
    table = {"x": [1, 2, 3, 4, 5], "y": [2, 5, 10, 13, None]}
    text = read(rules.recount(table).report(table)).text
    assert "the answer is off by 1 on average. Always giving the mean would be off by 4." in text
    assert "Mean outcome 1 If x is below 3 2 × x 2 rows 3.5 else In every other case 10 2 rows 11.5" in text
    assert "2 × x 2 rows 3.5" in read(rules.recount(table)._repr_html_()).text


def test_actions_that_were_counted_against_outcomes_have_figures_with_no_table(files, read):
    rules = rulegen.parse('input income: number decide loan if income <= 50 then "no" else "yes"')
    text = read(rules.recount(files.table, target="status").report()).text
    assert "no 50.0% of the rows get this answer, and 80.0% of those were bad" in text


def test_a_list_that_ranks_risk_shows_each_rules_rate(read):
    rules = rulegen.parse(
        'input x: number decide y: {"No", "Yes"} if x = 1 then "No" if x = 2 then "No" else "No"'
    )
    table = {"x": [1] * 7 + [2] * 5 + [3] * 10, "y": ["Yes"] * 3 + ["No"] * 8 + ["Yes"] + ["No"] * 10}
    text = read(rules.recount(table).report(table)).text
    assert "the rate of Yes runs from 42.9% in the riskiest group to 0.0% in the safest" in text
    assert "Found in the riskiest tenth 23.6% of the Yes rows" in text
    assert "Accuracy" not in text
    assert "Were Yes 1 If x is 1 No 7 rows 42.9%" in text


def test_a_curve_names_the_rules_that_it_leaves_out(files):
    program = rulegen.load(files.card).program
    assert [each.shared for each in points_curves(program, program.decision(), None).curves] == [["both"]] * 2


def test_the_start_of_three_labels_has_no_rate(files, read):
    rules = rulegen.parse(
        'input income: number decide status: {"good", "bad", "odd"} by points odds double every 10 points '
        'start 5 for "bad", -9 for "odd" if income < 41 then -20 for "good"'
    )
    table = pl.read_csv(files.table)
    table[0, "status"] = "odd"
    text = read(rules.report(table)).text
    assert "+5 bad −9 odd 100 rows – " in text
    assert "−20 good 40 rows 0.0%" in text
