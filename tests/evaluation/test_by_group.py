import json
from datetime import date

import polars as pl
import pytest

import rulegen

RULES = rulegen.parse('input x: number decide y if x > 5 then "bad" else "good"')
TABLE = pl.DataFrame(
    {
        "x": [9, 9, 1, 1, 9, 1, 1, 1, 1],
        "y": ["bad", "good", "good", None, "bad", "good", "good", "bad", "good"],
        "region": ["north"] * 4 + ["south", "South", "south", "south", None],
        "day": [date(2024, 1, 5)] * 4 + [date(2024, 4, 1)] * 5,
    }
)


def test_each_group_has_the_figures_of_its_own_rows():
    result = RULES.evaluate(TABLE, by="region")
    assert [each.name for each in result.groups] == ["north", "south", "(blank)"]
    assert result.groups[1].performance.to_dict() == RULES.evaluate(TABLE[4:8]).to_dict()
    assert [each.flag_rate for each in result.groups] == pytest.approx([2 / 3, 1 / 4, 0])
    assert [each.ratio for each in result.groups] == [1, pytest.approx(3 / 8), None]
    assert RULES.evaluate(TABLE, by="region", positive="good").flag_rate_ratio == pytest.approx(4 / 9)


def test_dates_fall_into_periods_and_many_numbers_into_bands():
    assert [each.name for each in RULES.evaluate(TABLE, by="day", period="quarter").groups] == [
        "2024-Q1",
        "2024-Q2",
    ]
    rules = rulegen.parse("input x: number decide y: number else x")
    result = rules.evaluate({"x": list(range(100)), "y": list(range(1, 101))}, by="x")
    assert [(each.name, each.performance.mae) for each in result.groups[:2]] == [
        ("0 to 19", 1),
        ("20 to 39", 1),
    ]


def test_the_command_reads_a_file_with_empty_rows(cli, write):
    arguments = (
        "evaluate",
        write("a.rules", str(RULES)),
        write("t.csv", TABLE.write_csv().replace("\n", "\n,,,\n", 2)),
    )
    assert "The lowest flag rate is 0.30 of the highest." in cli(*arguments, "--by", "day").stdout
    assert [
        each["rows"] for each in json.loads(cli(*arguments, "--by", "region", "--json").stdout)["groups"]
    ] == [3, 4, 1]


ONE_RULE = "input x: number decide y if x > 0 then 1 else 0"


def test_a_column_that_is_named_like_a_figure_keeps_its_groups_names():
    table = pl.DataFrame({"x": [1, -1] * 2, "y": [1, 0] * 2, "baseline": ["old", "old", "new", "new"]})
    assert "\nold " in str(rulegen.parse(ONE_RULE).evaluate(table, by="baseline"))


def test_cells_that_say_blank_join_the_group_of_blanks():
    table = pl.DataFrame({"x": [1, -1] * 6, "y": [1, 0] * 6, "shop": ["a", "(blank)", None] * 4})
    groups = rulegen.parse(ONE_RULE).evaluate(table, by="shop").groups
    assert {each.name: each.performance.rows for each in groups} == {"a": 4, "(blank)": 8}


def test_labels_that_are_numbers_are_not_taken_for_counts():
    rules, table = rulegen.parse(ONE_RULE), pl.DataFrame({"x": [1, 2, -1], "y": [1, 0, 0]})
    assert str(rules.run(table)) == "Predicted 3 rows: 2 of class 1, 1 of class 0."
    assert "1 of class 1, 1 of class 0" in str(
        rules.diff(rulegen.parse(ONE_RULE.replace("> 0", "> 5")), table)
    )
    assert "class 1 in 1 of its 2 rows" in str(rules.recount(table).explain({"x": 1}))
    assert "of the class 1 rows are flagged" in rules.report(table)
