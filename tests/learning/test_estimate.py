"""Figures on held-out rows."""

import numpy as np
import polars as pl
import pytest
from learners import data_of

import rulegen
from rulegen.learners.pipeline import validation
from rulegen.learners.pipeline.holdout import assign_folds, with_copies_grouped


@pytest.fixture(scope="module")
def noise():
    random = np.random.default_rng(0)
    return pl.DataFrame(random.normal(size=(100, 3))).with_columns(y=random.integers(0, 2, 100))


def test_the_estimate_is_what_learning_each_fold_by_hand_gives(examples):
    table = pl.read_csv(examples / "credit" / "credit.csv", null_values="NA")[:600]
    assigned = assign_folds(with_copies_grouped(data_of(table, "Status")), 3, "folds")
    results = [
        rulegen.learn(table.filter(assigned != fold), "Status").evaluate(table.filter(assigned == fold))
        for fold in range(3)
    ]
    estimate = rulegen.estimate(table, "Status", folds=3)
    assert estimate.accuracies == pytest.approx([each.accuracy for each in results])
    assert estimate.auc == pytest.approx(np.mean([each.auc for each in results]))
    assert estimate.baseline == pytest.approx((table["Status"] == "good").mean())
    assert estimate.rows == 600


def test_memorised_noise_scores_no_better_than_chance_even_if_every_row_is_copied(noise):
    copied = pl.concat([noise] * 5)
    assert rulegen.learn(copied, "y", method="textbook").summary.training_accuracy == 1
    estimate = rulegen.estimate(copied, "y", method="textbook")
    assert estimate.accuracy < 0.65
    assert "400 rows repeat another exactly" in estimate.notes[0]


def test_equal_rows_of_a_narrow_table_are_different_cases():
    assert rulegen.estimate({"member": [True, False] * 10, "y": ["keep", "drop"] * 10}, "y").accuracy == 1


def test_each_fold_has_its_share_of_each_class(rare):
    data = data_of(rare, "status")
    sizes = np.bincount(assign_folds(data, 5, "folds") * 2 + data.problem.classes).reshape(5, 2)
    assert np.ptp(sizes, axis=0).max() <= 1


def test_the_folds_have_the_goal_of_the_final_rules(rare):
    assert rulegen.estimate(rare, "status", goal="accuracy").balanced_accuracy == 0.5
    assert rulegen.estimate(rare, "status").balanced_accuracy == pytest.approx((50 / 58 + 792 / 942) / 2)


def test_a_class_of_one_row_is_missed_and_named():
    estimate = rulegen.estimate({"x": [1, 9] * 10 + [5], "y": ["a", "b"] * 10 + ["odd"]}, "y")
    assert [each.recall for each in estimate.classes] == [1, 1, 0]
    assert "'odd'" in estimate.notes[0]


def test_there_are_never_more_folds_than_rows():
    assert rulegen.estimate({"x": [1, 2, 3], "y": list("aab")}, "y", folds=10).folds == 3
    with pytest.raises(rulegen.TableError, match="none can be held out"):
        rulegen.estimate({"x": [1], "y": ["a"]}, "y")


def test_a_large_table_gets_one_split(loans, monkeypatch):
    monkeypatch.setattr(validation, "LARGE_ROWS", 400)
    estimate = rulegen.estimate(loans, "status")
    assert (estimate.folds, estimate.rows) == (1, 80)
    assert str(estimate).startswith("Estimated on 80 held-out rows")


def test_a_table_of_counts_is_held_out_case_by_case():
    table = {"dept": list("AABB"), "y": ["in", "out"] * 2, "n": [600, 300, 300, 600]}
    result = rulegen.estimate(table, "y", method="c45", frequency="n")
    assert (result.rows, result.notes) == (1800, ())
    assert result.accuracy == pytest.approx(2 / 3)


def test_rows_that_are_equal_because_they_are_of_one_shop_are_separate_cases():
    random = np.random.default_rng(0)
    shops = pl.DataFrame(
        {
            "shop": [f"s{at}" for at in range(200)],
            "fee": random.integers(1, 1000, 200),
            "city": random.choice([f"c{at}" for at in range(40)], 200),
        }
    )
    rows = shops[random.integers(0, 200, 20_000)]
    table = rows.with_columns(y=random.random(20_000) < np.where(rows["fee"] > 500, 0.2, 0.1))
    assert rulegen.estimate(table, "y").auc == pytest.approx(0.6, abs=0.02)


@pytest.fixture(scope="module")
def visits():
    """100 customers with four rows each, a trait that identifies them, and a label that nothing predicts."""
    random, customer = np.random.default_rng(0), np.arange(400) // 4
    columns = {
        "trait": random.random(100)[customer],
        "x": random.random(400),
        "y": random.integers(0, 2, 100)[customer],
    }
    return pl.DataFrame(columns).with_columns(customer=random.integers(0, 10**6, 100)[customer])


def test_whole_groups_are_held_out_and_widen_the_interval(visits):
    assert rulegen.estimate(visits, "y", method="textbook").accuracy > 0.8
    estimate = rulegen.estimate(visits, "y", method="textbook", group="customer")
    assert estimate.accuracy < 0.62 and estimate.effective_rows < 200
    assert "whole groups of 'customer'" in str(estimate)
    assert "customer" not in rulegen.learn(visits, "y", method="textbook", group="customer").program.inputs


def test_an_id_that_recurs_is_taken_for_the_group(visits):
    table = visits.with_columns(customer="c" + pl.col("customer").cast(pl.String))
    assert rulegen.estimate(table, "y", method="textbook").group == "customer"


def test_time_judges_the_rules_on_the_latest_rows():
    random = np.random.default_rng(0)
    x, month = random.random(1000), random.permutation(1000) // 100
    table = {"x": x, "month": month, "shop": random.integers(0, 50, 1000), "y": (x > 0.5) ^ (month >= 8)}
    estimate = rulegen.estimate(table, "y", time="month")
    assert (estimate.rows, estimate.folds) == (200, 1) and estimate.accuracy < 0.05
    assert rulegen.estimate(table, "y", time="month", folds=6).accuracies[:4] == pytest.approx(
        [1] * 4, abs=0.03
    )
    assert rulegen.estimate(table, "y", time="month", group="shop").rows == 200
    assert "month" not in rulegen.learn(table, "y", time="month").program.inputs


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": "job"}, "takes dates"),
        ({"group": "status"}, "is the target"),
        ({"group": [1]}, "name of a column"),
    ],
)
def test_a_bad_column_to_hold_out_by_is_refused(loans, options, message):
    with pytest.raises(rulegen.OptionError, match=message):
        rulegen.estimate(loans, "status", **options)


@pytest.mark.parametrize("outcomes", [("no", "yes"), (0.5, 9.5)])
def test_rules_that_do_worse_than_the_baseline_are_said_to(outcomes):
    month, x = np.arange(1000) // 100, np.random.default_rng(0).random(1000)

    def notes(is_high):
        y = np.where(is_high, outcomes[1], outcomes[0])
        y = y if y.dtype.kind == "U" else y + x
        return " ".join(rulegen.estimate({"month": month, "x": x, "y": y}, "y", time="month").notes)

    reversed_lately = notes((x > 0.5) ^ (month >= 8))
    assert "did worse than always giving" in reversed_lately and "--by 'month'" in reversed_lately
    assert not notes(x > 0.5)
