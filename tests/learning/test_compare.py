"""`compare` judges every method on the same folds."""

import json
import shlex

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import r2_score, roc_auc_score

import rulegen
from rulegen.comparison.quality import FoldAnswers, area_under_curve, r_squared


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(5)
    a, b, c = random.normal(size=(3, 600)).round(2)
    flipped = random.random(600) < 0.1
    return pl.DataFrame({"a": a, "b": b, "c": c, "y": np.where((a > 0.2) ^ flipped, "bad", "good")})


def test_it_recommends_the_one_rule_that_is_there(table):
    result = rulegen.compare(table, "y")
    assert len({(each.method, each.detail) for each in result.candidates}) == 15
    assert result.recommended.conditions == 1
    assert result.recommended.interval[0] < 0.9 < result.recommended.interval[1]
    assert result.best.score == max(each.score for each in result.candidates)
    assert result.baseline == pytest.approx((table["y"] == "good").mean())


@pytest.mark.parametrize(
    ("options", "metric", "figure"),
    [
        ({}, "accuracy", "accuracy"),
        ({"goal": "balanced"}, "balanced accuracy", "balanced_accuracy"),
        ({"goal": "probability"}, "AUC", "auc"),
    ],
)
def test_its_figures_are_those_of_the_estimate(table, options, metric, figure):
    result = rulegen.compare(table, "y", detail="normal", folds=3, **options)
    assert result.metric == metric
    for each in result.candidates:
        assert each.score == pytest.approx(
            getattr(rulegen.estimate(table, "y", folds=3, **each.options), figure)
        )


def test_the_least_cost_is_the_best(table):
    result = rulegen.compare(table, "y", costs={"bad": 4}, detail="low", folds=2)
    assert result.best.score == min(each.score for each in result.candidates) < result.baseline


def test_rules_that_are_truly_worse_are_not_within_noise(table):
    amounts = table.drop("y").with_columns(y=pl.col("a") + 2 * pl.col("b") - pl.col("c"))
    result = rulegen.compare(amounts, "y", detail="low", folds=2, derived=False)
    assert {each.method: each.is_within_noise for each in result.candidates} == {
        "points": True,
        "cover": False,
    }
    assert result.metric == "R²"


def test_the_command_learns_the_rules_that_were_recommended(table, cli, tmp_path):
    path = tmp_path / "past loans.csv"
    table.write_csv(path, separator=":")
    given = ["--separator", ":", "--ignore", "c", "--cost", "bad=2", "--missing", "b=-9", "--detail", "low"]
    chosen = json.loads(cli("compare", path, "-t", "y", "--json", *given).stdout)["recommended"]
    learned = json.loads(cli(*shlex.split(chosen["command"])[1:], "--json").stdout)
    assert learned["conditions"] == chosen["conditions"]
    assert "--cost bad=2" in learned["text"]


def test_one_class_is_refused(table):
    with pytest.raises(rulegen.TableError, match="nothing to compare"):
        rulegen.compare(table.with_columns(y=pl.lit("good")), "y")


def test_influence_gives_the_spread_of_a_figure():
    random, found = np.random.default_rng(0), {"auc": [], "r2": []}
    for _ in range(300):
        score, noise = random.normal(size=(2, 400))
        classes, ones = (score + noise > 1).astype(int), np.ones(400)
        found["auc"].append(
            area_under_curve([FoldAnswers(classes, classes, ones, np.c_[-score, score].round(1))])
        )
        found["r2"].append(r_squared([FoldAnswers(score + noise, score, ones, None)]))
    assert found["auc"][-1].value == pytest.approx(roc_auc_score(classes, score.round(1)))
    assert found["r2"][-1].value == pytest.approx(r2_score(score + noise, score))
    for qualities in found.values():
        stated = np.mean([each.influence.std() / 20 for each in qualities])
        assert stated == pytest.approx(np.std([each.value for each in qualities]), rel=0.15)


def test_a_leak_is_named(table):
    leaky = table.with_columns(written_off=pl.col("y") == "bad")
    assert "'written_off'" in rulegen.compare(leaky, "y", method="cover", detail="low").notes[0]
