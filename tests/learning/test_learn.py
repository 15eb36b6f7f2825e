"""The pipeline that every method shares: options, targets, features, goals, weights and counts."""

import gc
import os
import pickle
import sqlite3
import subprocess
import sys
from datetime import date, datetime, time, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from learners import problem_of

import rulegen
from rulegen import OptionError, TableError
from rulegen.evaluation.importance import importance
from rulegen.interpreter.columns import Evaluation
from rulegen.learners.methods import METHODS


def repeated(times=10, **columns):
    return pl.DataFrame({name: cells * times for name, cells in columns.items()})


def rule_labels(rules):
    return [rule.label for rule in rules.program.decision().rules]


def test_rules_are_named_counted_sealed_and_declare_only_what_they_use(loans):
    rules = rulegen.learn(loans, "status")
    decision = rules.program.decision()
    assert str(rules).startswith("# status, learned from table (400 rows) by sequential covering.\n")
    assert list(rules.program.inputs) == ["income", "job"]
    assert decision.branch_names == ("r1", "r2", "else")
    assert rules.predict(loans).tolist() == loans["status"].to_list()
    assert rulegen.parse(str(rules)) == rules
    assert str(rules.recount(loans)) == str(rules) == str(rules.formatted())
    assert str(pickle.loads(pickle.dumps(rules))) == str(rules)
    assert set(rules.importance) == {"income", "job"}
    assert sum(rules.importance.values()) == pytest.approx(1)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_gives_all_three_classes(method):
    table = repeated(20, x=[1, 5, 9], y=["low", "mid", "high"])
    rules = rulegen.learn(table, "y", method=method, categorical=["x"] if method == "id3" else [])
    assert rules.predict(table[:3]).tolist() == ["low", "mid", "high"]
    assert rules.predict_proba(table[:3]).sum(axis=1) == pytest.approx([1, 1, 1])
    assert str(rules.recount(table)) == str(rules)


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["cat", "dog"], ("cat", "dog")),
        ([7, 3], (3, 7)),
        ([1.0, 0.0], (0, 1)),
        ([True, False], (False, True)),
    ],
)
def test_labels_keep_their_type(cells, labels):
    rules = rulegen.parse(str(rulegen.learn(repeated(x=[1, 9], y=cells), "y")))
    assert [(type(each), each) for each in rules.labels] == [(type(each), each) for each in labels]
    assert rules.predict_one({"x": 1}) == cells[0]


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        ([0.5, 1.25, float("inf")] * 100, "too large to average"),
        ([f"c{at}" for at in range(300)], "looks like an ID"),
        ([f"c{at}" for at in range(1001)] * 3, "the limit is 1,000"),
        ([None, None], "blank in every row"),
    ],
)
def test_a_target_without_classes_is_refused(cells, reason):
    with pytest.raises(TableError, match=reason):
        rulegen.learn({"x": list(range(len(cells))), "y": cells}, "y")


def test_fractions_are_labels_as_they_were_typed_if_called_categorical(write):
    path = write("stars.csv", "x,y\n" + "1,0.50\n5,1\n9,\n" * 10)
    rules = rulegen.learn(path, "y", categorical="y")
    assert rules.labels == ("0.50", "1")
    assert rules.evaluate(path).accuracy == 1


def test_many_numbered_classes_are_classes():
    codes = [at * 37 % 100 for at in range(100)]
    assert len(problem_of(repeated(x=list(range(100)), y=codes), "y").labels) == 100
    sparse = pl.DataFrame({"x": range(40), "y": range(40)})
    assert len(problem_of(sparse, "y", categorical=["y"]).labels) == 40


@pytest.mark.parametrize("label", ["yes", True])
def test_one_class_gives_a_default_and_says_why(label):
    rules = rulegen.learn({"x": [1, 2, 3], "y": [label] * 3}, "y")
    assert rulegen.parse(str(rules)).predict_one({}) == label
    assert "in every row" in rules.notes[-1]


@pytest.mark.parametrize(
    "cells",
    [
        [36, 37, 39, 40],
        [0.000001, 0.000002, 0.000003, 0.000004],
        [True, True, False, False],
        ["north", "south", None, "NA"],
        [1.5, 2.5, None, float("nan")],
        [date(2024, 1, 1) + timedelta(days) for days in (0, 9, 20, 31)],
        [None, None, date(2024, 1, 1), date(2024, 1, 1)],
        ["2024-01-01", "2024-01-09 10:30", "2024-03-01", None],
        [None, None, True, True],
        [datetime(2024, 1, 1, hour, 20) for hour in (1, 2, 9, 10)],
        [time(1), time(6, 0, 1), time(6, 0, 2), None],
    ],
)
def test_a_column_of_any_type_is_learned_from(cells):
    table = repeated(x=cells, y=["a", "a", "b", "b"])
    rules = rulegen.learn(table, "y")
    assert rulegen.parse(str(rules)).predict(table[:4]).tolist() == ["a", "a", "b", "b"]
    assert str(rules.recount(table)) == str(rules)


def test_one_column_gives_one_rule_and_a_default():
    table = repeated(temp=[36, 37, 39, 40], y=["ok", "ok", "fever", "fever"])
    assert len(rule_labels(rulegen.learn(table, "y"))) == 1


def test_categorical_numbers_are_codes():
    rules = rulegen.learn(repeated(zone=[1, 2, 3, None], y=["a", "b", "a", "a"]), "y", categorical="ZONE")
    assert "input zone: category {1, 2, 3}" in str(rules)
    assert 'if zone = 2 then "b"  [10 of 10]' in str(rules)


def test_a_category_of_many_values_is_declared_without_them():
    table = {"x": [f"v{at % 201}" for at in range(1005)] + [None] * 500, "y": [0] * 1005 + [1] * 500}
    rules = rulegen.learn(table, "y")
    assert "input x: category\n" in str(rules)
    assert rulegen.parse(str(rules)) == rules


def test_spellings_are_one_value_unless_the_text_is_exact():
    table = repeated(plan=["Pro", "pro", "Pro", "basic", "trial", "free"], y=list("aaabbb"))
    rules = rulegen.learn(table, "y")
    assert '= "Pro" then' in str(rules)
    assert str(rules.recount(table)) == str(rules)
    cased = repeated(gene=["AA", "Aa", "aa"], y=list("abb"))
    rules = rulegen.parse(str(rulegen.learn(cased, "y", exact_text=True)))
    assert rules.program.inputs["gene"].exact and rules.predict(cased[:3]).tolist() == list("abb")


def test_the_file_remembers_missing_marks_and_percentages(write):
    path = write("t.csv", "score,ltv,y\n" + "-999,50%,a\n700,50%,b\n400,50%,c\n700,95%,a\n" * 10)
    rules = rulegen.parse(str(rulegen.learn(path, "y", missing=["-999"])))
    assert "input score: number missing {-999}\ninput ltv: number percent" in str(rules)
    assert rules.evaluate(path).accuracy == 1


def test_intervals_are_categories_in_their_order():
    age = np.arange(200) % 100
    table = pd.DataFrame({"band": pd.cut(age, [-1, 9, 30, 100]), "y": pd.cut(age, [-1, 9, 100])})
    rules = rulegen.learn(table, "y")
    assert '{"(-1, 9]" < "(9, 30]" < "(30, 100]"}' in str(rules)
    assert rules.labels == ("(-1, 9]", "(9, 100]") and rules.evaluate(table).accuracy == 1


def test_pandas_and_polars_give_the_same_text(loans):
    frame = pd.DataFrame(loans.to_dict(as_series=False), index=[0] * 400).astype({"job": "category"})
    assert str(rulegen.learn(frame, "status")) == str(rulegen.learn(loans, "status"))


def test_the_same_bytes_under_another_hash_seed_and_thread_count(loans, tmp_path):
    path = tmp_path / "loans.csv"
    loans.with_columns(twin=pl.col("job")).write_csv(path)
    expected = str(rulegen.learn(path, "status"))
    script = "import rulegen, sys; print(rulegen.learn(sys.argv[1], 'status'), end='')"
    settings = os.environ | {"PYTHONHASHSEED": "7", "POLARS_MAX_THREADS": "3"}
    assert subprocess.check_output([sys.executable, "-c", script, path], env=settings, text=True) == expected


def test_long_columns_give_the_same_rules_and_estimate(loans, monkeypatch):
    pieces = pl.concat([loans[:150], loans[150:]], rechunk=False)
    expected = str(rulegen.learn(loans, "status")), rulegen.estimate(loans, "status", folds=1)
    for module in ("common.problem", "pipeline.features"):
        monkeypatch.setattr(f"rulegen.learners.{module}.LONG_ROWS", 200)
    assert (str(rulegen.learn(pieces, "status")), rulegen.estimate(pieces, "status", folds=1)) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_rule": 3}, "Did you mean 'max_rules'"),
        ({"method": "c4.5"}, "Did you mean 'c45'"),
        ({"goal": "best"}, "'auto', 'accuracy', 'balanced' or 'probability'"),
        ({"max_rules": 0}, "--max-rules takes a whole number from 1"),
        ({"min_support": 0.05}, "--min-support takes a whole number"),
        ({"derived": "no"}, "True or False"),
        ({"criterion": "precision"}, "cover does not take --criterion.*textbook"),
        ({"method": "id3", "prune": False}, "id3 does not take --no-prune"),
        ({"method": "c45", "goal": "probability"}, "c45 does not take --goal probability"),
        ({"positive": "bda"}, "Did you mean 'bad'"),
        ({"costs": {"bad": -1}}, "above 0"),
        ({"costs": {("bad", "bad"): 2}}, "right answer"),
        ({"costs": [5]}, "costs map labels"),
        ({"weights": [1, 2]}, "each of the 400 rows"),
        ({"weights": "status"}, "is the target"),
        ({"ignore": "job", "include": "job"}, "both"),
        ({"folds": 3}, "call rulegen.estimate"),
        ({"keep": 3}, "path of a .rules file"),
    ],
)
def test_a_bad_option_is_named(loans, options, message):
    with pytest.raises(OptionError, match=message):
        rulegen.learn(loans, "status", **options)


def test_an_ignored_column_is_not_used(loans):
    assert "job" not in rulegen.learn(loans, "status", ignore=["job"]).program.inputs
    assert list(rulegen.learn(loans, "status", ignore="noise, job").program.inputs) == ["income"]
    with pytest.raises(TableError, match="Did you mean 'job'"):
        rulegen.learn(loans, "status", ignore=["jbo"])


@pytest.mark.parametrize(("positive", "label"), [("1", 1), (0, 0)])
def test_the_positive_class_may_be_given_as_text(positive, label):
    table = repeated(visits=[1, 2, 8, 9], churn=[1, 1, 0, 0])
    assert rule_labels(rulegen.learn(table, "churn", method="textbook", positive=positive)) == [label]


def test_auto_balances_two_classes_only_if_one_is_ignored(rare, loans):
    assert rule_labels(rulegen.learn(rare, "status", goal="accuracy")) == []
    rules = rulegen.learn(rare, "status")
    assert rules.predict_one({"segment": "risky"}) == "bad"
    assert "[50 of 200]" in str(rules)
    assert "# Options: --goal balanced" in str(rules)
    assert "equal weight" in rules.notes[0]
    assert rulegen.learn(loans, "status").summary.goal == "accuracy"


@pytest.mark.parametrize(
    ("costs", "label"), [({"bad": 5}, "bad"), ({("bad", "good"): 5}, "bad"), ({"bad:good": 2}, "good")]
)
def test_costs_move_the_answer_where_they_outweigh_the_odds(rare, costs, label):
    assert rulegen.learn(rare, "status", costs=costs).predict_one({"segment": "risky"}) == label


def test_the_reward_holds_costs_and_balance_with_a_stake_of_one_a_row():
    table = {"x": [1, 2, 3, 4], "y": list("aabc")}
    costly = problem_of(table, "y", costs={("a", "c"): 6, "a": 2})
    assert costly.utility * 3.5 == pytest.approx(np.array([[6, 4, 0], [0, 1, 0], [0, 0, 1]]))
    balanced = problem_of(table, "y", goal="balanced")
    assert balanced.cost_weights == pytest.approx([2 / 3, 2 / 3, 4 / 3, 4 / 3])


def test_pruning_does_not_take_a_rare_row_for_many():
    random = np.random.default_rng(0)
    noise = pl.DataFrame(random.normal(size=(1000, 3))).with_columns(y=random.random(1000) < 0.02)
    weights = problem_of(noise, "y", method="c45", goal="balanced").cost_weights
    assert weights.sum() == pytest.approx(weights.sum() ** 2 / np.sum(weights**2))
    assert weights[noise["y"].to_numpy()].sum() == pytest.approx(weights.sum() / 2)
    assert weights.max() < 2


def test_the_garbage_collector_is_back_on_after_a_failure(loans):
    with pytest.raises(rulegen.RulegenError, match="categories only"):
        rulegen.learn(loans, "status", method="id3")
    assert gc.isenabled()


def test_a_support_that_no_rule_reaches_is_named(loans):
    assert "--min-support 900" in rulegen.learn(loans, "status", method="c45", min_support=900).notes[-1]


def test_a_large_database_table_is_sampled_and_then_counted_whole(loans, tmp_path, monkeypatch):
    monkeypatch.setattr("rulegen.remote.table.SAMPLE_ROWS", 300)
    connection = sqlite3.connect(tmp_path / "loans.db")
    with connection:
        connection.execute("CREATE TABLE loans (income, job, noise, status)")
        connection.executemany("INSERT INTO loans VALUES (?, ?, ?, ?)", [*loans.rows(), (1, "", 0, None)])
    connection.close()
    database = rulegen.Database(f"sqlite:///{tmp_path}/loans.db", "loans")
    rules = rulegen.learn(database, "status")
    assert "sample" in rules.notes[0]
    assert "learned from loans (a sample of" in str(rules)
    there, here = rules.evaluate(database), rules.evaluate(loans)
    assert here.is_training
    assert (there.rules, there.auc, there.rows) == (here.rules, here.auc, 400)
    assert there.notes == ("Left out 1 row with no 'status'.",)


@pytest.mark.parametrize("seed", range(3))
def test_a_sample_does_not_follow_the_stream_that_made_the_table(monkeypatch, seed):
    monkeypatch.setattr("rulegen.learners.cover.induction.MAX_ROWS", 10_000)
    x = np.random.default_rng(seed).integers(0, 100, 20_000)
    assert rulegen.learn({"x": x, "y": x > 50}, "y").summary.training_accuracy == 1


def test_rules_that_no_file_could_hold_are_refused(loans, monkeypatch):
    monkeypatch.setattr("rulegen.learning.MAX_RULES_BYTES", 100)
    monkeypatch.setattr("rulegen.learning._MANY_RULES", 1)
    with pytest.raises(rulegen.RulegenError, match="--max-rules"):
        rulegen.learn(loans, "status")


def test_importance_is_the_one_that_the_saved_file_has_on_its_table(examples):
    table = pl.read_csv(examples / "credit" / "credit.csv", null_values="NA").drop_nulls("Status")
    rules = rulegen.learn(table, "Status", goal="probability")
    evaluation = Evaluation(rulegen.parse(str(rules)).program, table.to_dict(), len(table))
    assert rules.importance == pytest.approx(importance(evaluation))
    assert set(rules.importance) == set(rules.program.inputs)


def test_numeric_and_missing_are_keywords_by_column():
    table = {"amount": [f"{at * 4:04}" for at in range(250)], "months": [-9, 3] * 125}
    rules = rulegen.learn(table | {"y": np.arange(250) >= 125}, "y", numeric=["amount"])
    assert rules.predict_one({"amount": 700}) is True
    rules = rulegen.learn(table | {"y": [0, 1] * 125}, "y", missing={"months": ["-9"]})
    assert "months is " in str(rules) and "missing {-9}" in str(rules)
