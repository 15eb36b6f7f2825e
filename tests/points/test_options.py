"""Each option of `learn` that makes sense for additive rules."""

import numpy as np
import polars as pl
import pytest

import rulegen
from rulegen import OptionError
from rulegen.learners.points import induction, local_search
from rulegen.model import tests_in as comparisons_in

TARGETS = ["status", "grade", "loss"]
CARD = """\
input job: category
decide status: {"bad", "good"} by points
  odds double every 20 points
  start -10 for "bad"
  rule policy: if job = "none" then 30 for "bad" because "Policy 4"
"""


def learned(table, **options):
    rules = rulegen.learn(table, table.columns[-1], **{"method": "points"} | options)
    assert rulegen.parse(str(rules)) == rules
    return rules


def body(rules):
    return [(rule.condition, rule.outcome) for rule in rules.program.decision().branches]


@pytest.mark.parametrize("target", TARGETS)
def test_size_limits(applicants, target):
    table = applicants(target)
    assert learned(table, max_rules=3).summary.rules == 3
    short = learned(table, max_conditions=1).program.decision().rules
    assert {len([*comparisons_in(rule.normal)]) for rule in short} == {1}
    broad = learned(table, min_support=700).program.decision().rules
    assert min((rule.counts or rule.outcome_counts).total for rule in broad) >= 700


def test_with_room_for_one_rule_it_takes_the_strongest(applicants):
    assert list(learned(applicants("status"), max_rules=1, max_conditions=1).program.inputs) == ["income"]


def test_detail_sets_the_size(credit):
    sizes = [
        rulegen.learn(credit, "Status", method="points", detail=detail).summary.conditions
        for detail in ("low", "normal", "high")
    ]
    assert sizes[0] < sizes[1] < sizes[2]


def test_costs_move_the_cutoff_and_leave_the_probabilities(applicants, scorecard):
    table = applicants("status")
    rules = learned(table, costs={"bad": 4})
    assert body(rules) == body(scorecard)
    assert (rules.predict(table) == "bad").tolist() == (
        rules.predict_proba(table)[:, 0] > 0.2 - 1e-9
    ).tolist()


def test_with_three_classes_costs_choose_the_least_expected_cost(applicants):
    table = applicants("grade")
    rules = learned(table, costs={"c": 5})
    worths = rules.predict_proba(table, decision="grade_points") * [1, 1, 5]
    chosen = worths[np.arange(table.height), rules.predict_indices(table)]
    assert chosen == pytest.approx(worths.max(axis=1), rel=1e-5)
    assert "--decision 'grade_points'" in " ".join(rules.notes)


def test_a_rare_class_is_found_by_the_cutoff_alone(applicants):
    table = applicants("status", new=True).select("age", "job", "status")
    table = table.filter((pl.col("status") == "good") | (pl.int_range(pl.len()) % 10 == 0))
    auto, plain = learned(table), learned(table, goal="accuracy")
    assert body(auto) == body(plain) == body(learned(table, goal="probability"))
    assert auto.evaluate(table).balanced_accuracy > 0.6 > plain.evaluate(table).balanced_accuracy


def test_positive_names_the_class_that_gets_the_points(applicants, scorecard):
    rules = learned(applicants("status"), positive="good")
    assert [(rule.label, rule.points) for rule in rules.program.decision().rules] == [
        ("good", -rule.points) for rule in scorecard.program.decision().rules
    ]


@pytest.mark.parametrize("target", TARGETS)
def test_weights_choose_the_rows_that_count_at_any_scale(applicants, target):
    table = applicants(target)
    mixed = pl.concat([table, table.with_columns(pl.col(target).shuffle(0))])
    weights = np.repeat([1, 0.01], table.height)
    rules = learned(mixed, weights=weights)
    assert body(rules) == body(learned(mixed, weights=1024 * weights))
    assert error(rules, table) < 1.05 * error(learned(table), table) < error(learned(mixed), table)


def error(rules, table):
    truth = table[:, -1].to_numpy()
    if not rules.labels:
        return np.abs(rules.predict(table) - truth).mean()
    return 1 - rules.predict_proba(table)[truth[:, None] == np.array(rules.labels)].mean()


def test_frequencies_stand_for_repeated_rows(applicants):
    table = applicants("status").select("job", "owns", "status")
    counted = table.group_by(table.columns, maintain_order=True).len()
    rules = rulegen.learn(counted, "status", method="points", frequency="len")
    assert rules.predict_proba(table) == pytest.approx(learned(table).predict_proba(table), abs=0.02)


def test_the_search_ends_where_huge_frequencies_make_every_row_worth_a_rule(applicants, monkeypatch):
    monkeypatch.setattr(local_search, "_MAX_MOVES", 20)
    rules = learned(applicants("status").head(300), frequency=np.full(300, 10**6), detail="high")
    assert 5 < rules.summary.rules <= 20


def test_a_kept_scorecard_keeps_its_points_and_its_scale(applicants, scorecard):
    table = applicants("status")
    rules = learned(table, keep=rulegen.parse(CARD), method="auto")
    assert 'rule policy: if job = "none" then 30 for "bad" because "Policy 4"' in str(rules)
    assert str(rules).count('if job = "none"') == 1 and "every 20 points" in str(rules)
    assert np.abs(rules.predict_proba(table) - scorecard.predict_proba(table)).mean() < 0.015


def test_a_kept_list_overrides_the_scorecard(applicants):
    table = applicants("status")
    rules = learned(
        table, keep=rulegen.parse('input age: number decide status if age > 65 then "bad" else "good"')
    )
    expected = np.where(table["age"] > 65, "bad", rules.predict(table, decision="status_points"))
    assert rules.predict(table).tolist() == expected.tolist()
    assert rules.evaluate(table.filter(pl.col("age") <= 65)).accuracy > 0.72


@pytest.mark.parametrize("method", ["points", "cover"])
def test_a_kept_list_of_amounts_comes_first(applicants, method):
    table = applicants("loss")
    kept = rulegen.parse("input age: number decide loss: number if age > 65 then 0 else 1")
    rules = learned(table, keep=kept, method=method)
    assert (rules.predict(table) == 0).tolist() == (table["age"] > 65).to_list()
    assert rules.evaluate(table.filter(pl.col("age") <= 65)).r2 > 0.8


def test_a_kept_sum_is_added_to(applicants):
    kept = rulegen.parse("input age: number decide loss: number by sum start 0 if age <= 25 then 120")
    rules = learned(applicants("loss"), keep=kept)
    assert str(rules).count("age <= 25") == 1 and rules.summary.training_r2 > 0.94


def test_learning_around_a_learned_scorecard_reuses_no_name(applicants):
    table = applicants("loss").with_columns(pl.col("loss") + pl.col("income") ** 2 / 20)
    first = learned(table, max_rules=2)
    rules = learned(table, keep=first)
    assert body(rules)[:2] == body(first)[:2] and rules.summary.training_r2 > first.summary.training_r2 + 0.1


@pytest.mark.parametrize("is_number", [False, True])
def test_a_ratio_is_found_unless_that_is_forbidden(is_number):
    random = np.random.default_rng(0)
    debt, income = random.lognormal(3, 0.6, (2, 1500))
    y = np.minimum(debt / income, 3) + 0.2 * random.normal(size=1500)
    table = pl.DataFrame({"debt": debt, "income": income, "y": y if is_number else y > 1.2})
    assert "= debt / income" in str(learned(table)) or "= income / debt" in str(learned(table))
    assert not learned(table, derived=False).program.lets


@pytest.mark.parametrize("target", TARGETS)
def test_a_large_table_is_searched_on_a_sample_and_fitted_on_all(applicants, target, monkeypatch):
    table = applicants(target, new=True)
    whole = learned(table)
    monkeypatch.setattr(induction, "SEARCH_ROWS", 3000)
    rules = learned(table)
    assert "fitted on all" in " ".join(rules.notes)
    assert error(rules, table) < 1.05 * error(whole, table)


def test_options_of_other_methods_are_refused(applicants):
    with pytest.raises(OptionError, match="points does not take --max-depth"):
        learned(applicants("status"), max_depth=2)
    with pytest.raises(OptionError, match="cover does not take --no-ramps"):
        learned(applicants("status"), method="auto", ramps=False)
    with pytest.raises(OptionError, match="so use --method points"):
        learned(applicants("status"), method="cover", keep=rulegen.parse(CARD))


def test_the_command_writes_a_scorecard_with_its_estimate(cli, examples):
    path = examples / "credit" / "credit.csv"
    result = cli(
        "learn", path, "--target", "Status", "--method", "points", "--no-ramps", "--max-conditions", 1
    )
    assert "by points" in result.stdout and "--max-conditions 1 --no-ramps" in result.stdout
    assert "AUC" in result.stderr and "log loss" in result.stderr
