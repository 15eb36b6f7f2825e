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
