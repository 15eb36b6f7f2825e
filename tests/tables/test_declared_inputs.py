"""Times, per cent and marks of a blank: what an `input` line says is read alike from every source."""

from datetime import datetime, time, timedelta, timezone

import pandas as pd
import polars as pl
import pytest

import rulegen
from rulegen import TableError
from rulegen.model import Input, Type
from rulegen.tables import ReadOptions, read_table, with_facts

EVENING = datetime(2024, 1, 31, 18, 5)


def rules(declared, condition):
    return rulegen.parse(f"input x: {declared} decide y if {condition} then 1 else 0")


@pytest.fixture
def column(write):
    return lambda *cells: write("t.csv", "x\tk\n" + "".join(f"{cell}\ta\n" for cell in cells))


@pytest.mark.parametrize(
    "cell",
    [
        *(
            "2024-01-31T18:05",
            "2024-01-31 18:05:00.75",
            "2024-01-31T18:05:00-08:00",
            "2024-01-31T18:05+01:00",
        ),
        *("31/01/2024 18:05", "1/31/24 6:05 PM", "January 31, 2024, 6:05 p.m.", "31JAN2024:18:05:00"),
        *("Wed, 31 Jan 2024 18:05:00 +0100", "2024-01-31 18:05:00 CET"),
    ],
)
def test_a_timestamp_is_read_as_written(column, cell):
    path = column(cell, "NA")
    assert read_table(path).columns["x"].to_list() == [EVENING, None]
    for kind, value in [("datetime", "2024-01-31T18:05"), ("time", "18:05"), ("date", "2024-01-31")]:
        assert rules(kind, f"x = {value}").predict(path).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["09:30", "9:30:15", "?"], [time(9, 30), time(9, 30, 15), None]),
        (["12:10 AM", "12:10pm", "6 PM"], [time(0, 10), time(12, 10), time(18)]),
        (["2024-01-31", "2024-01-31 18:05"], [datetime(2024, 1, 31), EVENING]),
        (["2024-01-31 00:00:00"], [EVENING.date()]),
        (["2024-01-31 24:00", "2024-01-31 01:00"], [EVENING.date()] * 2),
        (["9:47", "9:07", "00:34.9"], ["9:47", "9:07", "00:34.9"]),
        (["12:10", "13:10", "45:10"], ["12:10", "13:10", "45:10"]),
    ],
)
def test_times_are_inferred(column, cells, values):
    assert read_table(column(*cells)).columns["x"].to_list() == values


def test_a_cell_that_is_no_time_is_named(column):
    with pytest.raises(TableError, match=r"row 3.*'25:00' is not a time of day"):
        rules("time", "x < 06:00").predict(column("5:00", "25:00"))


def test_times_from_workbooks_and_frames(write, workbook):
    for form in ("hh:mm", "[h]:mm"):
        path = write("t.xlsx", workbook([["x", "at"], [(time(18, 5), form), (EVENING, "d/m/yy hh:mm")]]))
        assert read_table(path).row(0) == {"x": time(18, 5), "at": EVENING}
        assert rules("time", "x = 18:05").predict(path).tolist() == [1]
    zoned = pd.DataFrame({"x": [EVENING.replace(tzinfo=timezone(timedelta(hours=-8)))]})
    for frame in (
        zoned,
        pl.DataFrame({"x": [EVENING]}).with_columns(pl.col("x").dt.replace_time_zone("Asia/Tokyo")),
    ):
        assert read_table(frame).row(0) == {"x": EVENING}


@pytest.fixture
def percentages(column, write, workbook):
    """The same cells as text and in a workbook."""
    rows = [["x", "k"], *([(share, "0%"), "a"] for share in (0.95, 0.07, 0.075))]
    return column("95%", "7%", "7.5%"), write("t.xlsx", workbook(rows))


def test_percent_gives_text_and_workbooks_one_meaning(percentages):
    for path in percentages:
        result = rules("number percent", "x > 80 or x = 7").run(path, "o.xlsx")
        assert (result.predictions, result.notes) == ({1: 2, 0: 1}, ())
        table = read_table(path)
        assert (table.columns["x"].to_list(), table.facts["x"].percent) == ([95, 7, 7.5], True)
    assert pl.read_excel("o.xlsx")["x"].to_list() == [0.95, 0.07, 0.075]
    assert read_table("o.xlsx", ignore=["rule"]).facts["x"].percent


@pytest.mark.parametrize(("condition", "fitting"), [("x > 80 or x = 7", 0), ("x > 0.8 or x = 0.07", 1)])
def test_without_percent_only_the_form_that_fits_the_thresholds_is_read(percentages, condition, fitting):
    assert rules("number", condition).predict(percentages[fitting]).tolist() == [1, 1, 0]
    with pytest.raises(TableError, match="`input x: number percent`"):
        rules("number", condition).predict(percentages[1 - fitting])


def test_small_percentages_keep_their_answers(column):
    assert rules("number", "x > 0.5").predict(column("0.2%", "0.9%")).tolist() == [0, 1]
    assert "95% as the number 95" in rules("number", "x * 2 > 1").run(column("0.2%")).notes[0]


def test_a_workbook_whose_formats_are_unknown_is_not_taken_for_per_cent(percentages, monkeypatch):
    monkeypatch.setattr("rulegen.tables.workbook_reader.read_markup", lambda *_: None)  # as for .xls and .ods
    assert rules("number", "x > 0.8").predict(percentages[1]).tolist() == [1, 0, 0]
    for declared in ("number", "number percent"):
        with pytest.raises(TableError, match=r"Only an \.xlsx file"):
            rules(declared, "x > 80").predict(percentages[1])


def test_the_marks_of_an_input_are_blanks_in_a_file(column):
    blank = rules('number missing {-999, "none"}', "x is missing")
    assert blank.predict(column("-999,0", "None", "1,5")).tolist() == [1, 1, 0]
    result = rules('category {"aa"} missing {"none"}', "x is missing").run(column("NONE", "aa"))
    assert (result.predictions, result.notes) == ({1: 1, 0: 1}, ())


@pytest.mark.parametrize(
    ("cells", "kind", "options", "line"),
    [
        (
            ["-999.0", "-999", "None", "NA", "1"],
            Type.NUMBER,
            {"missing": [-999, "none", "na", 7]},
            'number missing {-999, "None"}',
        ),
        (["-9%", "5%"], Type.NUMBER, {"missing": -9}, "number missing {-9} percent"),
        (["n/a", "N/A", "aa"], Type.CATEGORY, {"missing": "n/a"}, 'category missing {"n/a"}'),
        (["AA", "Aa"], Type.CATEGORY, {"exact_text": True}, "category exact"),
        (["2", "1"], Type.TEXT, {"ordered": "x=3,2,1"}, 'category {"3" < "2" < "1"}'),
    ],
)
def test_what_reading_was_told_goes_into_the_input(column, cells, kind, options, line):
    declared = with_facts(Input("x", kind), read_table(column(*cells), ReadOptions(**options)).facts["x"])
    assert declared == rules(line, "x is missing").program.inputs["x"]


@pytest.mark.parametrize(
    ("low", "high", "options"),
    [
        (["1"], ["9", "-999"], {"missing": {"x": "-999"}}),
        (["AA"], ["Aa"], {"exact_text": True}),
        (["5%"], ["95%"], {}),
    ],
)
def test_a_learned_file_needs_no_option_to_give_its_answers(write, low, high, options):
    rows = [*((cell, "low") for cell in low * 2), *((cell, "high") for cell in high)] * 20
    path = write("t.csv", "x,y\n" + "".join(f"{cell},{label}\n" for cell, label in rows))
    learned = rulegen.parse(str(rulegen.learn(path, "y", method="c45", **options)))
    assert learned.predict(path).tolist() == [label for _, label in rows]
