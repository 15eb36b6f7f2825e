"""Relative weights and frequencies."""

import numpy as np
import polars as pl
import pytest

import rulegen
from rulegen import OptionError, TableError


@pytest.fixture(scope="module")
def credit(examples):
    return pl.read_csv(examples / "credit" / "credit.csv", null_values="NA")[:1000]


@pytest.mark.parametrize(("name", "weight"), [("w", 10), ("w", 11), ("n", 11), ("count", 1e-3)])
def test_a_constant_weight_changes_nothing(credit, name, weight):
    table = credit.with_columns(pl.lit(weight).alias(name))
    assert rulegen.learn(table, "Status", weights=name) == rulegen.learn(credit, "Status")


@pytest.mark.parametrize("method", ["cover", "c45", "c50", "fuzzy"])
def test_the_scale_of_weights_changes_nothing_and_rows_stay_rows(credit, method):
    weights = np.random.default_rng(0).integers(1, 6, 1000)
    rules = rulegen.learn(credit, "Status", method=method, weights=weights)
    assert rules == rulegen.learn(credit, "Status", method=method, weights=weights / 7000)
    assert rules == rules.recount(credit.with_columns(w=weights * 100), weights="w")
    assert sum(rule.counts.total for rule in rules.program.decision().branches) == pytest.approx(1000)


def test_unequal_weights_widen_the_estimates_interval(credit):
    estimate = rulegen.estimate(
        credit.with_columns(w=pl.col("Amount") ** 2), "Status", weights="w", goal="accuracy"
    )
    squares = credit["Amount"].to_numpy() ** 2.0
    assert estimate.rows == 1000
    assert estimate.effective_rows <= squares.sum() ** 2 / (squares @ squares) < 600


def test_a_table_of_frequencies_gives_the_rules_of_the_rows_that_it_stands_for(rare):
    counts = rare.group_by("segment", "status", maintain_order=True).len("n")
    rules = rulegen.learn(counts, "status", frequency="n")
    assert rules == rulegen.learn(rare, "status") == rules.recount(counts, frequency="n")
    assert rules.summary.rows == 1000 and "--frequency n" in str(rules)


def test_weights_stay_with_their_rows_when_some_are_left_out():
    table = {"x": [1, 2, 3, 4], "y": [None, "a", "b", "c"]}
    rules = rulegen.learn(table, "y", frequency=[9, 0, 2, 3], max_rules=1)
    assert rules.labels == ("a", "b", "c")
    assert sum(rule.counts.total for rule in rules.program.decision().branches) == 5
    assert rules.notes[:2] == ("Left out 1 row with no 'y'.", "Left out 1 row of weight 0.")


@pytest.mark.parametrize(
    ("option", "cells", "fault"),
    [
        ("weights", [1, -2], "-2"),
        ("weights", [1, None], "a blank"),
        ("weights", [0, 0], "zero"),
        ("frequency", [1.0, 2.5], "whole number"),
    ],
)
def test_bad_weights_are_refused(option, cells, fault):
    with pytest.raises(TableError, match=fault):
        rulegen.learn({"x": [1, 2], "w": cells, "y": ["a", "b"]}, "y", **{option: "w"})


def test_weights_and_frequencies_do_not_go_together(loans):
    with pytest.raises(OptionError, match="not both"):
        rulegen.learn(loans, "status", weights="income", frequency="income")
