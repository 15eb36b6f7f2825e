"""Which columns are left out, and which are named as leaks."""

import numpy as np
import polars as pl
import pytest
from learners import problem_of

import rulegen

RANDOM = np.random.default_rng(0)
ROWS = np.arange(400)
SCATTERED = RANDOM.choice(10**6, 400, replace=False)


def offered(table, **options):
    return [feature.name for feature in problem_of(table, "status", **options).features]


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("n", ROWS + 1, "row numbers"),
        ("Unnamed: 0", ROWS * 5 // 4, "row numbers"),
        ("record", ROWS + 5000.0, "row numbers"),
        ("account", np.sort(SCATTERED) + 10**7, "an ID"),
        ("patient", ROWS // 2 + 1, "an ID"),
        ("patient id", [f"p{at // 3}" for at in ROWS], "an ID"),
        ("email", [f"{at}@example.org" for at in ROWS], "an ID"),
        ("remark", [f"called about the order on day {at // 2}" for at in ROWS], "free text"),
    ],
)
def test_identifiers_are_left_out_unless_included(loans, name, cells, kind):
    table = loans.with_columns(pl.Series(name, cells))
    assert f"Left out {name!r}, which looks like {kind}" in rulegen.learn(table, "status").notes[0]
    assert name not in offered(table)
    assert name in offered(table, include=[name])
    assert "age" not in offered(table.rename({name: "age"}))


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("salary", np.sort(SCATTERED)),
        ("paid", SCATTERED),
        ("wealth", RANDOM.permutation(ROWS)),
        ("opened", np.datetime_as_string(ROWS.astype("datetime64[D]"))),
        ("year", ROWS + 1600),
        ("tenure", ROWS + 18),
        ("uric_acid", SCATTERED),
        ("lipid", SCATTERED),
        ("platelet_number", SCATTERED),
        ("body_mass_index", RANDOM.uniform(15, 40, 400)),
        ("price_index", SCATTERED),
        ("fluid", np.where(ROWS % 2, np.inf, ROWS)),
        ("store_id", ROWS % 25),
        ("city", [f"city {at % 70}" for at in ROWS]),
        ("city", [f"village {at}" if at % 4 else "London" for at in ROWS]),
        ("answer", [f"yes I would buy it again {at % 12}" for at in ROWS]),
    ],
)
def test_real_measurements_and_categories_stay(loans, name, cells):
    for each in (name, "customer_id"):
        assert each in offered(loans.with_columns(pl.Series(each, cells)))


def test_shuffled_row_numbers_are_known_by_coming_first(loans):
    assert "n" not in offered(loans.with_row_index("n").sample(fraction=1, shuffle=True, seed=0))


def test_the_only_column_is_no_row_number():
    assert offered({"n": ROWS, "status": ROWS % 2}) == ["n"]


def test_constant_columns_are_left_out(loans):
    table = loans.with_columns(same=pl.lit("a"), one=1, none=pl.lit(None, pl.Float64), on=True)
    assert rulegen.learn(table, "status").notes == (
        "Left out 'same', 'one', 'none' and 'on': the same on every row.",
    )


def test_with_no_column_left_the_answer_is_the_commonest():
    rules = rulegen.learn({"same": [1, 1, 1], "y": ["a", "b", "b"]}, "y")
    assert rules.predict_one({}) == "b"
    assert "No column is left" in rules.notes[-1]


@pytest.mark.parametrize(
    "leak",
    [
        pl.col("status").str.to_uppercase(),
        pl.when(pl.col("status") == "bad").then(pl.col("noise")),
        pl.col("noise") + 20 * (pl.col("status") == "bad"),
        (pl.col("status") == "bad") ^ (pl.int_range(400) < 3),
    ],
)
def test_a_column_that_gives_the_target_away_is_named(loans, leak):
    noisy = loans.with_columns(status=pl.col("status").shuffle(0)).with_columns(recovered=leak)
    (note,) = rulegen.learn(noisy, "status").notes
    assert note.startswith("'recovered' alone gives 'status' away")


def test_each_of_two_leaks_is_named_and_a_merely_good_column_is_not(loans):
    assert rulegen.learn(loans, "status").notes == ()
    table = loans.with_columns(first=pl.col("status"), second=pl.col("status") == "bad")
    assert [note.split()[0] for note in rulegen.learn(table, "status").notes] == ["'first'", "'second'"]


def test_a_column_that_does_all_the_work_is_named():
    random = np.random.default_rng(0)
    y = random.random(2000) < 0.4
    table = {"other": random.random(2000), "closed": y ^ (random.random(2000) < 0.03), "y": y}
    assert rulegen.learn(table, "y").notes[0].startswith("'closed' alone gives 'y' away")
