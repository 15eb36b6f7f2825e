"""Figures on held-out rows."""

import numpy as np
import polars as pl
import pytest

import rulegen
from rulegen.learners.pipeline import cross_validation
from rulegen.learners.pipeline.folds import assign_folds
from rulegen.learners.pipeline.training_data import problem_of


@pytest.fixture(scope="module")
def noise():
    random = np.random.default_rng(0)
    return pl.DataFrame(random.normal(size=(100, 3))).with_columns(y=random.integers(0, 2, 100))


def test_the_estimate_is_what_learning_each_fold_by_hand_gives(examples):
    table = pl.read_csv(examples / "credit" / "credit.csv", null_values="NA")[:600]
    assigned, _ = assign_folds(problem_of(table, "Status"), 3)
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
    problem = problem_of(rare, "status")
    sizes = np.bincount(assign_folds(problem, 5)[0] * 2 + problem.classes).reshape(5, 2)
    assert np.ptp(sizes, axis=0).max() <= 1


def test_the_choice_to_balance_is_made_within_each_fold(rare):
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
    monkeypatch.setattr(cross_validation, "LARGE_ROWS", 400)
    estimate = rulegen.estimate(loans, "status")
    assert (estimate.folds, estimate.rows) == (1, 80)
    assert str(estimate).startswith("Estimated on 80 held-out rows")


def test_a_table_of_counts_is_held_out_case_by_case():
    table = {"dept": list("AABB"), "y": ["in", "out"] * 2, "n": [600, 300, 300, 600]}
    result = rulegen.estimate(table, "y", method="c45", weights="n")
    assert (result.rows, result.notes) == (1800, ())
    assert result.accuracy == pytest.approx(2 / 3)
