"""--monotone is a guarantee for every row, on tables that tempt a learner to break it."""

import datetime

import numpy as np
import polars as pl
import pytest

import rulegen
from rulegen.errors import OptionError
from rulegen.learners.common.problem import Hypothesis
from rulegen.learners.pipeline.directions import repair_step
from rulegen.sklearn import RuleClassifier, RuleRegressor

GRADES = ["A", "B", "C", "D"]
ORDERED = ["debt", "income", "age", "limit", "month", "opened", "grade", "owner"]


def tempting(seed, kind, rows=1200):
    """Effects of random sign, by bends, interactions, ratios, differences, codes, weekdays and blanks."""
    random = np.random.default_rng(seed)
    debt, income = random.lognormal(3, 0.7, (2, rows)).round(1)
    age, limit = random.normal(0, 10, (2, rows)).round()
    month, day, grade = (
        random.integers(1, 13, rows),
        random.integers(0, 400, rows),
        random.integers(0, 4, rows),
    )
    owner, is_blank, region = (
        random.random(rows) < 0.4,
        random.random(rows) < 0.1,
        random.integers(0, 5, rows),
    )
    effects = [
        np.log(debt / income), abs(age) / 6, age > limit, (age - limit) / 10, month % 3 == 0, day % 7 > 4,
        grade % 2, grade / 2, owner, is_blank, region < 2, owner * np.sign(age), (debt > 30) * (income < 15),
    ]  # fmt: skip
    sizes = random.choice([-3, -1.5, 0, 0, 1.5, 3], len(effects))
    risk = sizes @ np.array(effects, float) + random.logistic(size=rows) * random.choice([0.02, 1])
    bands = np.searchsorted(np.quantile(risk, [0.4, 0.75]), risk)
    outcomes = {"number": risk.round(2), "two": np.where(bands == 2, "bad", "good")}
    columns = {
        "debt": debt, "income": pl.Series(np.where(is_blank, np.nan, income)).fill_nan(None), "age": age,
        "limit": limit, "month": month, "grade": pl.Series(np.take(GRADES, grade), dtype=pl.Enum(GRADES)),
        "opened": [datetime.date(2024, 1, 1) + datetime.timedelta(int(each)) for each in day], "owner": owner,
        "region": np.take(list("vwxyz"), region), "w": random.uniform(0.2, 3, rows),
        "y": outcomes.get(kind, np.take(["good", "fair", "bad"], bands)),
    }  # fmt: skip
    names = random.choice(ORDERED, random.integers(2, 9), replace=False)
    return pl.DataFrame(columns), {str(name): str(random.choice(["up", "down"])) for name in names}


def assert_proved(rules, count):
    findings = rulegen.parse(str(rules)).check()
    assert [
        str(each) for each in findings.findings if each.kind in ("not-monotone", "unknown", "unused")
    ] == []
    assert findings.directions_proved == count


SETTINGS = [
    *((method, kind, {}) for method in ("cover", "points") for kind in ("two", "three", "number")),
    ("cover", "two", {"goal": "probability"}),
    ("cover", "two", {"goal": "probability", "positive": "good"}),
    ("cover", "three", {"goal": "balanced", "positive": "fair", "max_rules": 3}),
    ("cover", "two", {"max_flagged": 0.1, "weights": "w"}),
    ("cover", "two", {"min_recall": 0.95}),
    ("points", "two", {"costs": {"bad": 3}, "weights": "w", "positive": "good"}),
    ("points", "two", {"max_flagged": 0.2, "ramps": False}),
]


@pytest.mark.parametrize(("seed", "setting"), list(enumerate(SETTINGS)))
def test_check_proves_every_direction(seed, setting):
    method, kind, options = setting
    table, directions = tempting(seed + 13, kind)
    rules = rulegen.learn(table, "y", method=method, monotone=directions, **options)
    assert_proved(rules, len(directions))


@pytest.mark.parametrize("method", ["cover", "points"])
@pytest.mark.parametrize("kind", ["two", "number"])
def test_rows_far_from_the_table_keep_the_directions(method, kind):
    table, _ = tempting(3, kind)
    directions = {"debt": "up", "income": "down", "age": "up"}
    steps, some = np.array([-1e9, -50, -1, 0, 0.5, 5, 12, 20, 35, 80, 1e9]), table.head(60)

    def least_change(rules, name):
        rows = pl.concat([some.with_columns(pl.lit(step).alias(name)) for step in steps])
        risks = rules.predict(rows) if kind == "number" else rules.predict_proba(rows)[:, 0]
        changes = np.diff(np.reshape(risks, (len(steps), -1)), axis=0)
        return np.min(changes if directions[name] == "up" else -changes)

    free, held = (rulegen.learn(table, "y", method=method, monotone=each) for each in (None, directions))
    assert min(least_change(free, name) for name in directions) < -0.01
    assert min(least_change(held, name) for name in directions) > -1e-12


@pytest.fixture(scope="module")
def burdened():
    random = np.random.default_rng(0)
    debt, income, age = random.lognormal(3, 0.7, (3, 800)).round(1)
    is_bad = np.log(debt / income) + random.normal(0, 0.1, 800) > 0.5
    return pl.DataFrame({"debt": debt, "income": income, "age": age, "y": np.where(is_bad, "bad", "good")})


@pytest.mark.parametrize("method", ["cover", "points"])
def test_a_ratio_is_guarded_and_not_given_up(burdened, method):
    rules = rulegen.learn(burdened, "y", method=method, monotone={"debt": "up", "income": "down"})
    assert "/ max(" in str(rules)
    assert rules.summary.training_accuracy > 0.94
    assert_proved(rules, 2)


def test_the_file_holds_a_later_edit_to_an_unused_direction(burdened, cli, tmp_path):
    burdened.write_csv(table := tmp_path / "t.csv")
    cli(
        "learn",
        table,
        "-t",
        "y",
        "--monotone",
        "AGE=down,debt=up",
        "--folds",
        "0",
        "-o",
        tmp_path / "t.rules",
    )
    text = (tmp_path / "t.rules").read_text()
    assert 'monotone age down, debt up for "bad"' in text
    assert rulegen.parse(text).predict(burdened.drop("age")).shape == (800,)
    edited = rulegen.parse(text.replace("  else", '  if age > 60 then "bad"\n  else'))
    assert [each.inputs for each in edited.check().findings if each.kind == "not-monotone"] == [("age",)]


def test_rules_whose_counts_are_out_of_order_change_places_before_one_is_left_out(burdened):
    rules = rulegen.parse(
        'input debt: number\ninput income: number\ndecide y\n  monotone debt up for "bad"\n'
        '  if debt > 20 and income > 7 then "bad"\n  if income < 8 then "bad"\n  else "good"'
    ).recount(burdened)
    first, second = rules.program.decision().rules
    hypothesis = Hypothesis((first, second), "good")
    swapped = repair_step(rules.program, "y", hypothesis, [])
    assert swapped.rules == (second, first)
    assert repair_step(rules.program, "y", hypothesis, [swapped]).rules == (first,)


KEPT = 'input debt: number\ninput age: number\ndecide y\n{}\n  else "good"\n'


def test_learned_rules_give_way_to_a_kept_rule_of_lower_risk(burdened):
    kept = rulegen.parse(KEPT.format('  monotone age up for "bad"\n  if age > 60 then "bad"'))
    rules = rulegen.learn(burdened, "y", keep=kept, monotone={"debt": "up"})
    assert any("broke the direction age up" in note for note in rules.notes)
    assert_proved(rules, 2)
    with pytest.raises(OptionError, match="`monotone` line, which the method c45 could break"):
        rulegen.learn(burdened, "y", keep=kept, method="c45")


@pytest.mark.parametrize("method", ["cover", "points"])
def test_kept_rules_that_break_a_direction_are_refused(burdened, method):
    kept = rulegen.parse(KEPT.format('  if debt < 5 then "bad"\n  if debt > 100 then "good"'))
    with pytest.raises(OptionError, match=r"the kept rules break the direction debt up.* debt = "):
        rulegen.learn(burdened, "y", keep=kept, method=method, monotone={"debt": "up"})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"monotone": {"debt": "up"}, "method": "c45"}, "c45 does not take --monotone.*cover, points"),
        ({"monotone": {"region": "up"}}, "'region' holds text with no order"),
        ({"monotone": {"month": "up"}, "categorical": "month"}, "'month' is taken as codes"),
        ({"monotone": {"y": "up"}}, "'y' is the target"),
        ({"monotone": {"dept": "up"}}, "debt"),
        ({"monotone": {"debt": 1}}, "up or down"),
        ({"monotone": ["debt"]}, "up or down"),
        ({"monotone": ["debt=up", "debt=down"]}, "both directions"),
        ({"monotone": ["debt=up", "DEBT=down"]}, "both directions"),
        ({"monotone": "debt=up", "method": "points", "goal": "balanced"}, "more than two classes"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(rulegen.RulegenError, match=message):
        rulegen.learn(tempting(0, "three", 100)[0], "y", **options)


def test_the_estimators_take_directions():
    X = np.random.default_rng(0).uniform(-1, 2, (400, 1))
    grid, y = np.linspace(-3, 3, 50)[:, None], abs(X[:, 0])
    assert np.diff(RuleRegressor(monotone={"x0": "up"}).fit(X, y).predict(grid)).min() >= 0
    classifier = RuleClassifier(monotone={"x0": "up"}, positive=1).fit(X, (y > 0.8) * 1)
    assert np.diff(classifier.predict_proba(grid)[:, 1]).min() >= 0
    assert classifier.predict(grid[[0, -1]]).tolist() == [0, 1]
