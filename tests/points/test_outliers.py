"""A few extreme amounts do not bend the rules for a number, unless they have something in common."""

import numpy as np
import polars as pl
import pytest

import rulegen

METHODS = pytest.mark.parametrize("method", ["points", "cover"])


def orders(seed=0, rows=400):
    random = np.random.default_rng(seed)
    frame = pl.DataFrame(random.random((rows, 3)), ["a", "b", "c"])
    return frame.with_columns(
        kind=pl.lit("usual"), fee=50 + 30 * (frame["a"].to_numpy() > 0.5) + random.normal(0, 3, rows)
    )


def with_fees(frame, fees):
    return frame.with_columns(frame["fee"].clone().scatter([*fees], [*fees.values()]))


@METHODS
@pytest.mark.parametrize("fees", [{6: 5_000.0, 99: 800.0}, {6: -1e12, 99: 1e12}])
def test_typing_errors_are_capped_and_named(method, fees):
    rules = rulegen.learn(with_fees(orders(), fees), "fee", method=method)
    assert rules.evaluate(orders(seed=1)).r2 > 0.9
    assert any("data rows 7 and 100" in note for note in rules.notes)


@METHODS
def test_a_high_amount_for_a_rare_kind_is_learned_in_full(method):
    frame = with_fees(orders(), dict.fromkeys([3, 50, 200], 5_000.0))
    frame = frame.with_columns(frame["kind"].clone().scatter([3, 50, 200], "freight"))
    rules = rulegen.learn(frame, "fee", method=method)
    assert rules.predict(frame[[3, 50, 200]]) == pytest.approx([5_000] * 3, rel=0.02)
    assert not rules.notes


def test_include_and_frequencies_keep_an_extreme_amount():
    frame = with_fees(orders(), {6: 5_000.0})
    counted = frame.with_columns(rows=np.where(np.arange(len(frame)) == 6, 5, 1))
    for rules in (
        rulegen.learn(frame, "fee", include="fee"),
        rulegen.learn(counted, "fee", frequency="rows"),
    ):
        assert rules.predict(frame[6]) > 2_500
        assert not any("capped" in note for note in rules.notes)


@METHODS
@pytest.mark.parametrize("sign", [1, -1])
def test_rare_large_claims_still_count_towards_the_mean(method, sign):
    random = np.random.default_rng(0)
    claims = (random.random(2000) < 0.05) * random.lognormal(6, 1.5, 2000)
    claims[[10, 20]] = 30_000, 50_000
    frame = orders(rows=2000).with_columns(fee=sign * claims)
    rules = rulegen.learn(frame, "fee", method=method)
    assert np.mean(rules.predict(frame)) == pytest.approx(frame["fee"].mean(), rel=0.1)
    assert any("still counts towards the mean" in note for note in rules.notes)


@METHODS
def test_a_heavy_relative_weight_does_not_vouch_for_an_amount(method):
    weights = np.where(np.arange(400) == 6, 8.0, 1.0)
    rules = rulegen.learn(with_fees(orders(), {6: 5_000.0}), "fee", method=method, weights=weights)
    assert rules.evaluate(orders(seed=1)).r2 > 0.9


@METHODS
def test_the_else_below_a_kept_list_ignores_a_typing_error(method):
    kept = rulegen.learn(orders(seed=2), "fee", method="cover", max_rules=1)
    frame = with_fees(orders(), {6: 5_000.0, 99: 5_000.0})
    for limit in (None, 1):
        rules = rulegen.learn(frame, "fee", method=method, keep=kept, max_rules=limit)
        assert rules.evaluate(orders(seed=1)).r2 > 0.9


def test_compare_names_the_outliers_that_spoil_its_figures():
    compared = rulegen.compare(with_fees(orders(), {6: 5_000.0}), "fee", detail="normal", folds=2)
    assert any("data row 7" in note for note in compared.notes)
