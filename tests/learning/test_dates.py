"""Dates that only tell past periods apart, and changes that last."""

import numpy as np
import polars as pl
import pytest

import rulegen

RANDOM = np.random.default_rng(0)
ROWS = 8000
DAYS, X = RANDOM.integers(0, 180, ROWS), RANDOM.random(ROWS)
STORMY = np.isin(DAYS, [20, 21, 22, 70, 71, 110, 150, 151, 177, 178, 179])


def table(risk, days=DAYS, unit="D"):
    when = (np.datetime64("2013-01-01") + days).astype(f"datetime64[{unit}]")
    when = when + (np.arange(ROWS) if unit == "ms" else 0) * 1000
    return pl.DataFrame({"when": when, "x": X, "y": np.random.default_rng(1).random(ROWS) < risk})


@pytest.mark.parametrize("unit", ["D", "ms"])
@pytest.mark.parametrize("method", ["cover", "c45"])
def test_stormy_days_are_not_memorised(method, unit):
    flights = table(np.where(STORMY | (X > 0.8), 0.9, 0.1), unit=unit)
    rules = rulegen.learn(flights, "y", method=method)
    assert list(rules.program.inputs) == ["x"] and "tells past periods apart" in rules.notes[0]
    assert "when" in rulegen.learn(flights, "y", method=method, include="when").program.inputs


@pytest.mark.parametrize("storms", [False, True])
def test_a_lasting_change_is_learned_and_judged_on_the_latest_rows(storms):
    loans = table(np.where((DAYS > 100) | (STORMY & storms), 0.9, 0.1))
    rules = rulegen.learn(loans, "y", positive=True)
    assert "if when > 2013-04-11 then" in str(rules) and rules.summary.conditions == 1
    estimate = rulegen.estimate(loans, "y")
    assert estimate.time == "when" and estimate.baseline > 0.85


def test_a_date_of_birth_is_a_measurement_like_any_other():
    born = -RANDOM.integers(5000, 27_000, ROWS)
    people = table(np.where((born < -19_359) | (born > -6000), 0.9, 0.1), born)
    assert rulegen.learn(people, "y").summary.conditions == 2
    assert rulegen.estimate(people, "y").time is None


def test_a_date_that_many_rows_lack_is_not_taken_for_the_time():
    loans = table(np.where(X > 0.7, 0.9, 0.1)).with_columns(when=pl.when(pl.col("x") > 0.7).then("when"))
    loans = loans.drop("x")
    estimate = rulegen.estimate(loans, "y")
    assert estimate.time is None and estimate.rows == ROWS and estimate.accuracy > estimate.baseline
    undated = f"the {loans['when'].null_count():,} rows with no 'when'"
    assert undated in rulegen.estimate(loans, "y", time="when").notes[0]


def test_a_long_series_is_judged_on_its_latest_rows():
    walk = np.random.default_rng(2).normal(size=600).cumsum()
    months = (np.datetime64("1970-01") + np.arange(600)).astype("datetime64[D]")
    estimate = rulegen.estimate({"month": months, "trend": np.arange(600) ** 1.1, "y": walk}, "y")
    assert estimate.time == "month" and estimate.r2 < 0.5


@pytest.mark.parametrize("step", [0, 60])
@pytest.mark.parametrize(
    ("method", "cause"), [("points", "sample"), ("points", "outlier"), ("cover", "outlier")]
)
def test_the_weekday_of_a_date_with_period_effects_survives_a_refit(monkeypatch, method, cause, step):
    orders = table(0).with_columns(y=10 * STORMY + step * (DAYS > 100) + X)
    orders = orders.with_columns(pl.col("y") + 20 * (pl.col("when").dt.weekday() > 5))
    seen = orders
    if cause == "sample":
        monkeypatch.setattr("rulegen.learners.points.induction.SEARCH_ROWS", 2_000)
    else:
        seen = orders.with_columns(orders["y"].clone().scatter(5, 5_000.0))
    rules = rulegen.learn(seen, "y", method=method)
    assert "tells past periods apart" in rules.notes[0]
    assert rules.evaluate(orders).rmse < 3.5
