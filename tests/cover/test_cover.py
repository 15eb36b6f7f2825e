"""What the default learner finds, and what it must not."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import rulegen
from rulegen import model
from rulegen.language.writer import condition_text, formula_text
from rulegen.learners.cover import induction, penalty_path


def learn(columns, y, **options):
    return rulegen.learn(pl.DataFrame({**columns, "y": y}), "y", **{"goal": "accuracy", **options})


def conditions(rules):
    return [condition_text(rule.condition) for rule in rules.program.decision().rules]


def sizes(rules):
    return [len(list(model.tests_in(rule.normal))) for rule in rules.program.decision().rules]


def accuracy(rules, columns, y):
    return np.mean(rules.predict(pl.DataFrame(columns)) == np.asarray(y))


def numbers(seed, rows=2_000, columns=22):
    random = np.random.default_rng(seed)
    return {f"c{at}": random.uniform(1, 10, rows) for at in range(columns)}, random.random(rows) < 0.05


def mixed(seed, rows=1_500):
    """Three noisy classes, from columns of every type, with blanks."""
    random = np.random.default_rng(seed)
    x, z, day = random.normal(size=rows), random.integers(0, 50, rows), random.integers(0, 400, rows)
    kind, flag = random.choice(list("abcdefg"), rows), random.random(rows) < 0.4
    score = x + (z > 30) + np.isin(kind, list("bf")) - flag + (day > 300) + random.normal(size=rows) / 2

    def with_blanks(cells):
        return pl.Series(cells).scatter(np.flatnonzero(random.random(rows) < 0.08), None)

    days = [date(2023, 1, 1) + timedelta(int(each)) for each in day]
    columns = {"x": x.astype(np.float32), "z": z, "kind": kind, "flag": flag, "day": days}
    return {name: with_blanks(cells) for name, cells in columns.items()}, np.digitize(score, [0, 1.2])


@pytest.mark.parametrize(
    ("below", "above", "threshold"),
    [
        ([36, 37], [39, 40], "38"),
        ([29.2, 29.999999], [30.4, 31], "30"),
        ([0.000001, 0.000002], [0.000003, 0.000004], "0.000002"),
        ([-np.inf, -3.5], [2.5, np.inf], "0"),
        ([date(2024, 1, 1), date(2024, 1, 5)], [date(2024, 1, 6), date(2024, 3, 1)], "2024-01-05"),
    ],
)
def test_a_threshold_is_the_shortest_that_separates_the_rows(below, above, threshold):
    rules = learn({"x": [*below, *above] * 10}, list("aabb") * 10)
    assert conditions(rules) in ([f"x <= {threshold}"], [f"x > {threshold}"])


def test_a_threshold_is_exact_however_coarse_the_bins():
    x = np.random.default_rng(0).permutation(40_000) * 1.5
    assert accuracy(learn({"x": x}, x > 31_234), {"x": x}, x > 31_234) == 1


def test_two_bounds_on_a_column_are_one_range():
    x = np.arange(100).repeat(2)
    assert conditions(learn({"x": x}, (x > 10) & (x <= 40), positive=True)) == ["10 < x <= 40"]


def test_blanks_are_named_where_they_matter():
    x = [1.0, 2.0, None, 8.0, 9.0, 10.0] * 20
    assert conditions(learn({"x": x}, list("aaabbb") * 20, positive="a")) == ["x <= 5 or x is missing"]
    assert conditions(learn({"x": x}, list("bbabbb") * 20)) == ["x is missing"]


def test_a_planted_list_is_found_through_noise():
    columns, flipped = numbers(0)
    y = ((columns["c1"] > 6) & (columns["c2"] <= 4)) | (columns["c3"] > 9)
    rules = learn(columns, y ^ flipped)
    assert sum(sizes(rules)) == 3 and accuracy(rules, columns, y) > 0.99


@pytest.mark.parametrize(("classes", "rows"), [(3, 1), (10, 3), (26, 20), (100, 5)])
def test_many_small_classes_each_get_their_rule(classes, rows):
    codes = np.arange(classes).repeat(rows)
    y = [f"class {code}" for code in codes]
    for x in (codes + np.random.default_rng(0).random(len(codes)) / 2, [f"v{code}" for code in codes]):
        assert accuracy(learn({"x": x}, y), {"x": x}, y) == 1


def test_every_clean_boundary_is_found_though_there_are_more_than_bins():
    x = np.random.default_rng(0).random(3_000)
    stripes = (x * 40).astype(int) % 2
    assert accuracy(learn({"x": x}, stripes), {"x": x}, stripes) == 1


@pytest.mark.parametrize(("rows", "share"), [(2_000, 0.012), (200_000, 0.001)])
@pytest.mark.parametrize("sign", [1, -1])
def test_an_exception_at_the_end_of_a_column_is_not_lost_in_a_bin(rows, share, sign):
    """The longer table has as many bins as a byte holds."""
    x, amount = np.random.default_rng(0).random((2, rows))
    y = (x > 0.5) | (amount < share)
    columns = {"x": x, "amount": np.where(np.arange(rows) % 50 | (amount < share), sign * amount, np.nan)}
    rules = learn(columns, y)
    assert sum(sizes(rules)) == 2 and accuracy(rules, columns, y) == 1


def test_two_columns_that_matter_only_together_are_found():
    columns, _ = numbers(0, 1_000, 3)
    y = (columns["c0"] > 5.5) ^ (columns["c1"] > 5.5)
    assert accuracy(learn(columns, y), columns, y) == 1


def test_a_set_names_as_many_levels_as_it_needs():
    code = np.random.default_rng(0).integers(0, 600, 12_000)
    columns = {"code": [f"v{each}" for each in code]}
    assert accuracy(learn(columns, code % 2), columns, code % 2) > 0.99


def test_a_number_that_is_really_a_code_is_tested_as_a_set():
    month = np.arange(2_400) % 12 + 1
    assert conditions(learn({"month": month}, np.isin(month, (2, 7, 11)))) == ["month in {2, 7, 11}"]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"detail": "high"},
        {"max_rules": 3},
        {"max_conditions": 1},
        {"max_conditions": 2},
        {"min_support": 80},
    ],
)
def test_limits_hold_and_the_rules_pass_check(seed, options):
    columns, y = mixed(seed)
    rules = learn(columns, y, **options)
    decision = rules.program.decision()
    assert 0 < len(decision.rules) <= options.get("max_rules", 99)
    assert max(sizes(rules)) <= options.get("max_conditions", 99)
    assert min(rule.counts.total for rule in decision.rules) >= options.get("min_support", 1)
    assert rules.check().ok
    assert rules.recount(pl.DataFrame({**columns, "y": y})).program.decision().branches == decision.branches
    for counts in (rule.counts for rule in decision.branches):
        assert all(counts.hits >= rows for _, rows in counts.others)


def test_more_detail_gives_more_conditions():
    low, normal, high = (
        sum(sum(sizes(learn(*mixed(seed, 3_000), detail=detail))) for seed in range(3))
        for detail in ("low", "normal", "high")
    )
    assert low < normal < high


def test_every_rule_describes_the_positive_class_even_if_it_is_the_commoner():
    columns, y = mixed(0)
    decision = learn(columns, y > 0, positive=True).program.decision()
    assert {rule.label for rule in decision.rules} == {True} and decision.default.label is False


@pytest.mark.parametrize("detail", ["normal", "high"])
def test_no_rule_is_made_up_for_a_positive_class_that_is_the_best_answer_everywhere(monkeypatch, detail):
    monkeypatch.setattr(penalty_path, "VALIDATION_ROWS", 1_000)
    columns, flipped = numbers(0, columns=5)
    decision = learn(columns, ~flipped, positive=True, detail=detail).program.decision()
    assert not decision.rules and decision.default.label is True


def test_a_segment_that_exact_thresholds_leave_idle_is_deleted():
    columns, _ = numbers(2, 1_000, 5)
    y = (columns["c0"] > 5.5) & (columns["c1"] > 3.7) | (columns["c2"] > 8.2)
    assert sum(sizes(learn(columns, y, goal="probability"))) == 3


def test_segments_rank_a_risk_that_never_reaches_a_half():
    random = np.random.default_rng(0)
    x = random.random(8_000)
    y = random.random(8_000) < np.select([x > 0.9, x > 0.5], [0.3, 0.1], 0.02)
    assert not conditions(learn({"x": x}, y))
    chances = learn({"x": x}, y, goal="probability").predict_proba(pl.DataFrame({"x": [0.2, 0.7, 0.95]}))
    assert chances[:, 1] == pytest.approx([0.02, 0.1, 0.3], rel=0.25)


def test_held_out_rows_stop_the_descent_before_the_noise(monkeypatch):
    monkeypatch.setattr(penalty_path, "VALIDATION_ROWS", 1_000)
    columns, flipped = numbers(1, 4_000, 6)
    y = (columns["c1"] > 6) & (columns["c2"] <= 4)
    assert sizes(learn(columns, y ^ flipped, detail="high")) == [2]


def test_a_very_long_table_is_sampled_and_then_counted_whole(monkeypatch):
    monkeypatch.setattr(induction, "MAX_ROWS", 2_000)
    columns, _ = numbers(0, 30_000, 3)
    y = columns["c1"] > 9.95
    rules = learn(columns, y)
    assert sum(rule.counts.total for rule in rules.program.decision().branches) == 30_000
    assert accuracy(rules, columns, y) > 0.999 and any("sample" in note for note in rules.notes)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("op", "bound"), [("/", 0.6), ("-", 2.0)])
def test_a_planted_ratio_or_difference_is_found(seed, op, bound):
    columns, flipped = numbers(seed)
    y = model.OPERATIONS[op](columns["c3"], columns["c7"]) > bound
    rules = learn(columns, y ^ flipped)
    (let,) = rules.program.lets.values()
    assert formula_text(let.formula) in (f"c3 {op} c7", f"c7 {op} c3")
    assert sizes(rules) == [1] and accuracy(rules, columns, y) > 0.99
    assert not learn(columns, y ^ flipped, derived=False).program.lets


@pytest.mark.parametrize("seed", range(3))
def test_no_relation_is_invented(seed):
    columns, flipped = numbers(seed)
    assert not learn(columns, ((columns["c3"] > 5) & (columns["c7"] <= 5)) ^ flipped).program.lets


def test_a_ratio_over_zero_or_a_blank_is_missing_in_learning_as_in_running():
    columns, _ = numbers(0, columns=2)
    debt, income = np.where(columns["c0"] < 2, 0, columns["c0"]), 3 * columns["c1"]
    income[:60], income[60:120] = 0, np.nan
    with np.errstate(all="ignore"):
        y = ~(debt / income <= 0.4)
    rules = learn({"debt": debt, "income": income}, y, positive=True)
    assert conditions(rules) == ["debt_per_income > 0.4 or debt_per_income is missing"]
    assert accuracy(rules, {"debt": debt, "income": income}, y) == 1


@pytest.mark.parametrize(
    ("top", "bottom", "other", "name"),
    [
        ("Loan amount", "Price (€)", "x", "loan_amount_per_price_€"),
        ("bill_depth_mm", "bill_length_mm", "x", "bill_depth_per_length"),
        ("a", "b", "A_per_B", "a_per_b_2"),
    ],
)
def test_a_let_has_a_readable_name_of_its_own(top, bottom, other, name):
    columns, _ = numbers(0, 500, 3)
    named = {top: columns["c0"], bottom: 10 * columns["c1"], other: columns["c2"]}
    assert list(learn(named, named[top] / named[bottom] > 0.12).program.lets) == [name]


def test_the_threads_that_code_a_long_table_change_nothing(monkeypatch):
    alone = str(learn(*mixed(0)))
    monkeypatch.setattr("rulegen.learners.common.binning._THREADED_ROWS", 0)
    assert str(learn(*mixed(0))) == alone


def test_columns_of_unlike_units_are_not_subtracted():
    random = np.random.default_rng(0)
    fee, tenure = random.uniform(20, 120, 3000).round(2), random.integers(1, 73, 3000)
    y = random.random(3000) < 1 / (1 + np.exp((tenure - fee + 35) / 25))
    lets = learn({"monthly_fee_usd": fee, "tenure_months": tenure}, y).program.lets
    assert not any("minus" in name for name in lets)
