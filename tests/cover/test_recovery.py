"""A policy is written as rules and run to make a log, and must come back from that log."""

from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

import rulegen
from rulegen import model
from rulegen.language.writer import condition_text, formula_text
from rulegen.learners.common.problem import Feature
from rulegen.learners.common.thresholds import roundest_threshold

GRADES = ["AAA", "AA", "A", "BBB", "BB", "B", "CCC"]
WORDS = [
    "please",
    "send",
    "order",
    "late",
    "thanks",
    "invoice",
    "again",
    "parcel",
    "today",
    "Refund",
    "lawyer",
]
INPUTS = """
input age: number
input amount: number
input cover: number
input score: number
input job: category
input billed: category
input shipped: category
input grade: category {"AAA" < "AA" < "A" < "BBB" < "BB" < "B" < "CCC"}
input due: date
input paid: date
input placed: datetime
input memo: category
"""
LOANS = [
    ("age < 21", "decline"),
    ('job = "none" and amount > cover', "decline"),
    ("score >= 750 and amount <= 20000", "approve"),
    ("billed != shipped and amount >= 15000", "refer"),
    ("score < 550", "decline"),
    ('job in {"contract", "own"} and age > 60', "review"),
    ("amount >= 25000", "review"),
]


def cases(seed, rows):
    random = np.random.default_rng(seed)
    billed, other = random.choice(["US", "DE", "FR", "GB", "JP"], (2, rows))
    due = np.datetime64("2023-01-01") + random.integers(0, 700, rows)
    return pl.DataFrame(
        {
            "age": random.integers(18, 80, rows),
            "amount": random.integers(10, 300, rows) * 100,
            "cover": random.integers(10, 300, rows) * 100,
            "score": random.integers(480, 820, rows),
            "job": random.choice(["fixed", "contract", "own", "retired", "none"], rows),
            "billed": billed,
            "shipped": np.where(random.random(rows) < 0.6, billed, other),
            "grade": pl.Series(random.choice(GRADES, rows)).cast(pl.Enum(GRADES)),
            "due": due,
            "paid": due + random.integers(-30, 60, rows),
            "placed": np.datetime64("2023-01-01", "ms") + random.integers(0, 700 * 86_400, rows) * 1000,
            "memo": [f"{' '.join(each)} #{at}" for at, each in enumerate(random.choice(WORDS, (rows, 4)))],
        }
    )


TABLE, NEW = cases(0, 6_000), cases(1, 3_000)


def policy_of(rules):
    lines = [f'  if {condition} then "{label}"' for condition, label in rules]
    return rulegen.parse("\n".join([INPUTS, "decide y", *lines, '  else "approve"']))


def log_of(policy, table=TABLE):
    return table.with_columns(y=pl.Series(list(policy.predict(table))))


def written_tests(rules):
    tests = (test for rule in rules.program.decision().rules for test in model.tests_in(rule.condition))
    return [*map(condition_text, tests)]


def disagreements(rules, policy):
    return np.count_nonzero(
        np.asarray(rulegen.parse(str(rules)).predict(NEW)) != np.asarray(policy.predict(NEW))
    )


def test_a_policy_comes_back_with_its_own_thresholds():
    policy = policy_of(LOANS)
    rules = rulegen.learn(log_of(policy), "y")
    assert rules.summary.overrides == 0 and "verride" not in str(rules.summary)
    assert disagreements(rules, policy) == 0 and rules.summary.conditions <= 11
    assert {"score >= 750", "amount <= 20000", "amount >= 15000", "score < 550"} <= set(written_tests(rules))


@pytest.mark.parametrize("labels", [["approve", "decline", "refer", "review"], ["decline"]])
def test_overrides_are_counted_and_listed_and_make_no_rule(tmp_path, labels):
    policy = policy_of(LOANS)
    log = log_of(policy)
    is_overridden = log["y"].is_in(labels) & pl.Series(np.random.default_rng(2).random(len(log)) < 0.05)
    other = pl.when(pl.col("y") == "approve").then(pl.lit("review")).otherwise(pl.lit("approve"))
    log = log.with_columns(y=pl.when(is_overridden).then(other).otherwise("y"))
    rules = rulegen.learn(log, "y")
    assert disagreements(rules, policy) == 0 and rules.summary.conditions <= 11
    assert rules.summary.to_dict()["overrides"] == is_overridden.sum()
    assert f"Overrides: {is_overridden.sum()} rows" in str(rules.summary)
    rules.evaluate(log, errors=tmp_path / "overrides.csv")
    assert (
        pl.read_csv(tmp_path / "overrides.csv")["row"].to_list() == (is_overridden.arg_true() + 1).to_list()
    )


def test_the_errors_on_a_statistical_table_are_no_overrides(examples):
    assert rulegen.learn(examples / "credit" / "credit.csv", "Status").summary.overrides is None


def test_a_rare_class_makes_errors_few_but_no_overrides():
    risk = np.where((TABLE["score"] < 490) & (TABLE["age"] < 50), 0.8, 0.002)
    table = TABLE.with_columns(y=np.random.default_rng(0).random(len(TABLE)) < risk)
    summary = rulegen.learn(table, "y").summary
    assert summary.rules and summary.training_accuracy > 0.99 and summary.overrides is None


def test_errors_that_crowd_at_a_threshold_start_no_search_for_a_policy(monkeypatch):
    monkeypatch.setattr("rulegen.learners.cover.induction.PolicySearch", None)
    table = TABLE.with_columns(y=TABLE["score"] + np.random.default_rng(0).normal(0, 30, len(TABLE)) > 650)
    summary = rulegen.learn(table, "y").summary
    assert summary.conditions == 1 and summary.overrides is None


SPECIAL = [
    ("amount > cover", {"amount > cover", "amount <= cover"}),
    ("billed = shipped", {"billed = shipped", "billed != shipped"}),
    ("paid > due", {"paid > due", "paid <= due"}),
    ("paid - due > 30", {"days_from_due_to_paid > 30", "days_from_due_to_paid <= 30"}),
    ("weekday(placed) >= 6", {"weekday(placed) >= 6", "weekday(placed) < 6"}),
    ("hour(placed) < 10", {"hour(placed) < 10", "hour(placed) >= 10"}),
    ('grade >= "BB"', {'grade >= "BB"', 'grade <= "BBB"'}),
    ('memo contains "refund"', {'memo contains "refund"', 'memo not contains "refund"'}),
]


@pytest.mark.parametrize(("test", "spellings"), SPECIAL)
def test_a_test_that_matters_only_in_the_last_rule_is_found(test, spellings):
    policy = policy_of(
        [("score < 600", "decline"), ("age > 60", "refer"), (f'job = "own" and {test}', "review")]
    )
    rules = rulegen.learn(log_of(policy), "y", include=["memo"])
    assert spellings & set(written_tests(rules)), str(rules)
    assert disagreements(rules, policy) == 0 and len(written_tests(rules)) == 4


@pytest.mark.parametrize(("test", "spellings"), SPECIAL)
def test_points_has_the_same_tests(test, spellings):
    policy = policy_of([(test, "review")])
    rules = rulegen.learn(log_of(policy, TABLE[:2_000]), "y", include=["memo"], method="points")
    assert disagreements(rules, policy) <= 3 and rules.summary.conditions <= 3, str(rules)


def test_a_ratio_that_matters_in_one_rule_is_found():
    policy = policy_of([("score < 700", "decline"), ('job = "own" and amount / cover > 0.6', "review")])
    rules = rulegen.learn(log_of(policy), "y")
    assert {formula_text(let.formula) for let in rules.program.lets.values()} <= {
        "amount / cover",
        "cover / amount",
    }
    assert disagreements(rules, policy) <= 3 and len(written_tests(rules)) == 3


def test_text_is_searched_for_words_only_if_it_is_included():
    log = log_of(policy_of([('memo contains "lawyer"', "refer")]), TABLE[:1_000])
    assert "memo" not in rulegen.learn(log, "y").program.inputs


def test_no_derived_leaves_only_tests_of_one_column():
    log = log_of(policy_of([("amount > cover", "refer"), ("hour(placed) < 10", "review")]), TABLE[:1_000])
    rules = rulegen.learn(log, "y", derived=False)
    assert not rules.program.lets and "hour(" not in str(rules) and "> cover" not in str(rules)


@pytest.mark.parametrize("source", ["option", "pandas", "cut", "arff"])
def test_an_order_is_taken_from_wherever_it_is_given(write, source):
    places = np.random.default_rng(0).integers(0, len(GRADES), 300)
    table = pd.DataFrame({"grade": np.take(GRADES, places), "y": np.where(places >= 4, "no", "yes")})
    options = {"ordered": {"grade": GRADES}} if source == "option" else {}
    if source == "pandas":
        table["grade"] = pd.Categorical(table["grade"], GRADES, ordered=True)
    elif source == "cut":
        table["grade"] = pd.cut(places, len(GRADES), labels=GRADES)
    elif source == "arff":
        table["grade"] = np.take(bands := [f"{at}0-{at}9" for at in range(len(GRADES))], places)
        head = f"@relation r\n@attribute grade {{{','.join(bands)}}}\n@attribute y {{no,yes}}\n@data\n"
        table = write("t.arff", head + table.to_csv(index=False, header=False))
    least = "40-49" if source == "arff" else "BB"
    assert written_tests(rulegen.learn(table, "y", positive="no", **options)) == [f'grade >= "{least}"']


def test_rules_that_differ_in_one_test_are_joined():
    policy = policy_of([('job = "own" and amount > 10000 and (age > 60 or score < 600)', "review")])
    rules = rulegen.learn(log_of(policy), "y")
    assert disagreements(rules, policy) == 0 and rules.summary.conditions == 4


@pytest.mark.parametrize("limit", [{"max_rules": 4}, {"max_conditions": 1}, {"min_support": 400}])
def test_the_limits_on_size_hold_for_a_log_too(limit):
    rules = rulegen.learn(log_of(policy_of(LOANS)), "y", **limit)
    found = rules.program.decision().rules
    assert 0 < len(found) <= limit.get("max_rules", 99)
    assert max(len([*model.tests_in(rule.normal)]) for rule in found) <= limit.get("max_conditions", 99)
    assert min(rule.counts.total for rule in found) >= limit.get("min_support", 1)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (14_990, 15_000, "< 15000"),
        (15_000, 15_010, "<= 15000"),
        (1.9999, 2, "< 2"),
        (0.3312, 0.3671, "<= 0.35"),
        (-20, -19.5, "<= -20"),
        (-3, 4, "<= 0"),
        (24, 25, "< 25"),
    ],
)
def test_the_roundest_threshold_is_taken(low, high, expected):
    cut = roundest_threshold(Feature("x", model.Type.NUMBER, np.array([low, high])), (low, high))
    assert f"{cut.operator(True)} {cut.number:g}" == expected


@pytest.mark.parametrize(
    ("start", "step", "expected"),
    [
        (date(2024, 3, 1), timedelta(3), "2024-03-01"),
        (datetime(2024, 3, 5, 9), timedelta(minutes=7), "T09:00"),
    ],
)
def test_a_period_starts_at_a_round_date(start, step, expected):
    places = np.arange(-100, 100)
    table = pl.DataFrame({"at": [start + step * int(each) for each in places], "y": places >= 0})
    [test] = written_tests(rulegen.learn(table, "y", positive=True, include=["at"]))
    assert test.startswith("at >= ") and expected in test


def test_low_detail_keeps_the_strong_rules_of_a_noisy_table(examples):
    summary = rulegen.learn(examples / "credit" / "credit.csv", "Status", detail="low").summary
    assert summary.training_accuracy > 0.76 and summary.conditions <= 4


@pytest.mark.parametrize("formula", ["a + b > 1.7", "a - b > 0.7", "a / b > 8"])
def test_a_formula_takes_the_place_of_a_staircase_of_rules(formula, monkeypatch):
    """The other ways to find it are switched off, as they fail only now and then."""
    monkeypatch.setattr("rulegen.learners.common.derived_features.FeatureScreen.propose", lambda _: [])
    monkeypatch.setattr("rulegen.learners.cover.feature_search.FeatureSearch.extend", lambda _: False)
    table = pl.DataFrame(np.random.default_rng(0).uniform(0.01, 1, (3000, 3)), ["a", "b", "c"])
    inputs = "input a: number input b: number input c: number"
    policy = rulegen.parse(f"{inputs} decide y if {formula} or c > 0.8 then 1 else 0")
    rules = rulegen.learn(table.with_columns(y=policy.predict(table)), "y")
    assert (rules.summary.conditions, len(rules.program.lets), rules.summary.training_accuracy) == (3, 1, 1)
