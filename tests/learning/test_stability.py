"""How often each rule recurs in the folds, and how far the answers agree."""

import json

import numpy as np
import polars as pl
import pytest

import rulegen


@pytest.fixture(scope="module")
def inputs():
    return pl.DataFrame(np.random.default_rng(3).normal(size=(500, 3)).round(2), schema=["a", "b", "c"])


@pytest.mark.parametrize("method", ["cover", "points", "c50"])
def test_a_true_rule_always_recurs(inputs, method):
    table = inputs.with_columns(y=pl.when(pl.col("a") > 0.5).then(pl.lit("bad")).otherwise(pl.lit("good")))
    stability = rulegen.estimate(table, "y", method=method).stability
    assert stability.recurrence["r1"] == stability.folds == 5
    assert stability.flagged == "bad"
    assert stability.agreement > 0.95


def test_memorised_noise_seldom_recurs(inputs):
    table = inputs.with_columns(y=np.random.default_rng(4).integers(0, 2, 500))
    stability = rulegen.estimate(table, "y", method="textbook", folds=2).stability
    assert np.mean(list(stability.recurrence.values())) < 0.6
    assert stability.agreement < 0.7


@pytest.mark.parametrize("method", ["cover", "points"])
def test_numbers_agree_by_correlation(inputs, method):
    table = inputs.with_columns(y=10 * (pl.col("a") > 0) + pl.col("b") / 10)
    stability = rulegen.estimate(table, "y", method=method, detail="low").stability
    assert stability.agreement > 0.98
    assert max(stability.recurrence.values()) == 5


def test_learn_tells_it(cli, examples):
    command = "learn", examples / "penguins" / "penguins.csv", "--target", "species"
    assert "of the rows get the same label" in cli(*command).stderr
    assert json.loads(cli(*command, "--json").stdout)["estimate"]["stability"]["recurrence"]["r1"] >= 3
