import json
import sqlite3
from contextlib import closing
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from scipy.stats import fisher_exact

import rulegen
from rulegen.monitoring.significance import Statistic, p_value
from rulegen.remote.database import Database

INPUTS = 'input x: number input z: number input job: category {"a", "b"} '
LIST = (
    INPUTS
    + """decide y rule big: if x > 1 then "bad" rule odd: if job = "b" and z > 0 then "bad"
    rule never: if x < -50 then "bad" else "good\""""
)
CARD = (
    INPUTS
    + """decide y: {"bad", "good"} by points odds double every 10 points start -10 for "bad"
    rule big: if x > 1 then 25 for "bad" if job = "b" and z > 0 then 15 for "bad\""""
)
NUMBER = INPUTS + 'decide loss: number rule big: if x > 1 then 2 if job = "b" and z > 0 then 1 else 0'
ACTIONS = LIST.replace("decide y", "decide action").replace("bad", "stop").replace("good", "go")


def rows(seed, height=2000):
    random = np.random.default_rng(seed)
    x, z, job = random.normal(size=height), random.normal(size=height), random.choice(["a", "b"], height)
    risk = np.where(x > 1, 0.8, np.where((job == "b") & (z > 0), 0.6, 0.1))
    days = [date(2024, 1, 1) + timedelta(at * 120 // height) for at in range(height)]
    y = np.where(random.random(height) < risk, "bad", "good")
    return pl.DataFrame(
        {"x": x, "z": z, "job": job, "y": y, "loss": 2 * risk + random.normal(size=height), "day": days}
    )


def counted(text):
    return rulegen.parse(text).recount(rows(0), "y" if text is ACTIONS else None)


def kinds(result):
    return {(alert.kind, alert.subject) for alert in result.alerts}


@pytest.mark.parametrize(
    "cells", [(3, 10, 40, 50), (0, 200, 9, 1000), (500, 1000, 5300, 10_000), (1, 2, 1, 2)]
)
def test_the_test_of_shares_is_fishers(cells):
    a, n, b, m = cells
    tails = (fisher_exact([[a, n - a], [b, m - b]], side).pvalue for side in ("less", "greater"))
    assert p_value(Statistic(a / n, n), Statistic(b / m, m)) == pytest.approx(
        min(1, 2 * min(tails)), rel=1e-4
    )


@pytest.mark.parametrize("text", [LIST, CARD, NUMBER, ACTIONS])
def test_sampling_noise_seldom_raises_an_alarm(text):
    rules = counted(text)
    results = [
        rules.monitor(rows(seed, 400), time="day", baseline=rows(0) if seed % 2 else None)
        for seed in range(1, 21)
    ]
    assert sum(not result.ok for result in results) <= 1


@pytest.mark.parametrize("text", [LIST, CARD, NUMBER, ACTIONS])
def test_moved_inputs_and_changed_outcomes_do(text):
    rules, table = counted(text), rows(1)
    assert ("share", "big") in kinds(rules.monitor(table.with_columns(pl.col("x") + 0.4).drop("y", "loss")))
    cured = table.with_columns(
        y=pl.when(pl.col("x") > 1.4).then(pl.lit("good")).otherwise("y"),
        loss=pl.col("loss") - (pl.col("x") > 1),
    )
    found = kinds(rules.monitor(cured))
    assert ("rate", "big") in found
    assert {kind for kind, _ in found} == {"rate"}


def test_blanks_unseen_values_and_rules_that_never_fire():
    rules, table = counted(LIST), rows(1)
    renamed = table.with_columns(job=pl.col("job").replace("a", "c"), z=None)
    result = rules.monitor(renamed)
    assert {("blanks", "z"), ("unseen", "job")} <= kinds(result)
    assert result.never_fired == ("rule odd", "rule never")
    assert (result.inputs[1].blank, result.inputs[2].unseen_values) == (1, ("c",))


def test_a_baseline_shows_an_input_that_moves_no_rule():
    rules, table = counted(LIST), rows(1).with_columns(pl.col("z") * 3)
    assert rules.monitor(table).ok
    result = rules.monitor(table, baseline=rows(2))
    assert kinds(result) == {("distribution", "z")}
    assert result.inputs[1].psi > 0.25 > 0.02 > result.inputs[0].psi


@pytest.mark.parametrize("rules", [rulegen.parse(LIST), counted(LIST)], ids=["first period", "counts"])
def test_a_shift_is_placed_in_its_period(rules):
    table = rows(1, 4000).with_columns(x=pl.col("x") + (pl.col("day").dt.month() == 3))
    result = rules.monitor(table, time="day")
    assert [each.period for each in result.periods] == ["2024-01", "2024-02", "2024-03", "2024-04"]
    assert {alert.period for alert in result.alerts} - {None} == {"2024-03"}


def test_rows_with_no_outcome_yet_count_for_the_shares():
    table = rows(1).with_columns(y=pl.when(pl.col("day").dt.month() < 3).then("y"))
    result, known = counted(LIST).monitor(table), table.drop_nulls().filter(pl.col("x") > 1)
    assert result.ok
    assert result.rules[0].share == pytest.approx((table["x"] > 1).mean())
    assert result.rules[0].rate == pytest.approx((known["y"] == "bad").mean())


def test_the_command_exits_1_on_a_shift_in_a_file_or_a_database(cli, write):
    path, table = write("a.rules", str(counted(LIST))), rows(1).select("x", "z", "job")
    shifted = table.with_columns(pl.col("x") + 1)
    assert "No shift" in cli("monitor", path, write("same.csv", table.write_csv())).stdout
    printed = cli(
        "monitor",
        path,
        write("new.csv", shifted.write_csv()),
        "--baseline",
        "same.csv",
        "--json",
        exit_code=1,
    )
    with closing(sqlite3.connect("a.db")) as connection, connection:
        for name, frame in {"same": table, "new": shifted}.items():
            connection.execute(f"CREATE TABLE {name} (x, z, job)")
            connection.executemany(f"INSERT INTO {name} VALUES (?, ?, ?)", frame.rows())
    there = cli(
        "monitor",
        path,
        "--db",
        "sqlite:///a.db",
        "--table",
        "new",
        "--baseline",
        "same",
        "--json",
        exit_code=1,
    )
    assert json.loads(there.stdout)["alerts"] == json.loads(printed.stdout)["alerts"] != []


def test_run_says_when_inputs_are_blank_or_the_rows_are_unlike_those_counted():
    rules = counted(LIST)
    assert rules.run(rows(1).drop("y")).notes == ()
    blank, also, shift = rules.run(rows(1).with_columns(x=None, z=None)).notes
    assert "'x' is blank in every row" in blank
    assert "'z'" in also
    assert "else fires on 100.0% of rows" in shift


def test_a_shift_that_rows_with_no_outcome_may_cause_is_explained():
    table = rows(0).with_columns(y=pl.when(pl.col("x") > 0).then("y"))
    rules = rulegen.parse(LIST).recount(table)
    result = rules.monitor(table)
    assert not result.ok
    assert any("counts leave such rows out" in note for note in result.notes)
    against_all = rules.monitor(table, baseline=table)
    assert against_all.ok
    assert not against_all.notes


def test_unseen_values_are_named_without_their_padding():
    table = rows(1, 300).with_columns(job=pl.Series(["c", "c" + " " * 80, "a"] * 100))
    (job,) = (each for each in counted(LIST).monitor(table).inputs if each.name == "job")
    assert job.unseen_values == ("c",)


@pytest.mark.parametrize(
    ("middle", "spread"),
    [
        (1e12, 1),
        (1e12, 0.01),
        (1e15, 1),
        (0, 1e-300),
        (0, 1e200),
        (0.1, 0),
        (1 / 3, 0),
        (1234567890123.25, 0),
    ],
)
def test_a_mean_of_any_size_raises_an_alarm_only_if_it_moves(middle, spread):
    table = rows(0).with_columns(loss=middle + spread * pl.col("loss"))
    rules = rulegen.parse(NUMBER).recount(table)
    assert rules.monitor(table).ok
    moved = rules.monitor(table.with_columns(loss=pl.col("loss") + (50 * spread or 0.05)))
    now, before = moved.alerts[-1].message.rpartition(" is ")[2].split(", against ")
    assert now != before


def test_a_database_counts_constant_amounts_as_monitor_finds_them(tmp_path):
    table = rows(0).select(
        "x", "z", "job", loss=pl.when(pl.col("x") > 1).then(pl.col("loss") * 99).otherwise(0)
    )
    with closing(sqlite3.connect(tmp_path / "a.db")) as connection, connection:
        connection.execute("CREATE TABLE t (x REAL, z REAL, job TEXT, loss REAL)")
        connection.executemany("INSERT INTO t VALUES (?, ?, ?, ?)", table.rows())
    assert rulegen.parse(NUMBER).recount(Database(f"sqlite:///{tmp_path}/a.db", "t")).monitor(table).ok


def test_counts_of_no_rows_give_no_rate():
    text = (
        INPUTS + "decide loss: number if x > -9 then 1 [0 rows, mean 1, sd 1] else 0 [9 rows, mean 1, sd 1]"
    )
    assert rulegen.parse(text).monitor(rows(0)).rules[0].reference_rate is None
