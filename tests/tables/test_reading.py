"""The types that columns get from their cells, and the messages where a file is unclear."""

from datetime import date

import pytest

import rulegen
from rulegen import OptionError, TableError
from rulegen.tables import ReadOptions, read_outcomes, read_table

MANY = [str(number) for number in range(100, 130)]


@pytest.fixture
def read(write):
    """Rows are parted by ` / `."""

    def reading(text, target=None, categorical=(), ignore=(), **options):
        path = write("t.csv", text.replace(" / ", "\n") + "\n")
        return read_table(path, ReadOptions(**options), target=target, categorical=categorical, ignore=ignore)

    return reading


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["north", "", "NA"], ["north", None, "NA"]),
        (["007", "12"], ["007", "12"]),
        (["12345678901234567891", "2"], ["12345678901234567891", "2"]),
        (["1"] * 300 + ["2.6"], [1] * 300 + [2.6]),
        (["1,234", "12,5"], [1.234, 12.5]),
        (["1,234", "12.5"], [1234, 12.5]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["12,34,567", "5"], [1234567, 5]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["-$5", "$-6", "−7", "８"], [-5, -6, -7, 8]),
        (["TRUE", "false", "NA"], [True, False, None]),
        (["yes", "no"], ["yes", "no"]),
        (["?", "-"], ["?", "-"]),
        (["2", "3", "4", "5more"] * 2, ["2", "3", "4", "5more"] * 2),
        (["0", "1", "2"] * 9 + ["3+"] * 2, ["0", "1", "2"] * 9 + ["3+"] * 2),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
        (["10-19", "20-29"], ["10-19", "20-29"]),
        (["Sep-2015", "January 2016", "Feb-16"], [date(2015, 9, 1), date(2016, 1, 1), date(2016, 2, 1)]),
        (["2015-09", "01/2016", "2016 Q4"], [date(2015, 9, 1), date(2016, 1, 1), date(2016, 10, 1)]),
        (["2010-11", "2011-12"], ["2010-11", "2011-12"]),
        (["10²", "5³"], ["10²", "5³"]),
        (["May", "June"], ["May", "June"]),
        (["01/01/2024", "02/02/2024"], [date(2024, 1, 1), date(2024, 2, 2)]),
        (["31/01/49", "31/01/55"], [date(2049, 1, 31), date(1955, 1, 31)]),
        (["Sept 3rd, 2024", "2024-01-02"], [date(2024, 9, 3), date(2024, 1, 2)]),
    ],
)
def test_a_type_comes_from_all_the_rows(read, cells, values):
    assert read(" / ".join(["k\tx", *(f"a\t{cell}" for cell in cells)])).columns["x"].to_list() == values


@pytest.mark.parametrize(
    ("text", "message", "cure", "values"),
    [
        ("x,k / 01/02/2024,a", "row 2, column 'x'.*--dates", {"dates": "dmy"}, [date(2024, 2, 1)]),
        ("x,k / 01/02/03,a", "--dates", {"dates": "ymd"}, [date(2001, 2, 3)]),
        ('x,k / 5,a / "1,234",a', "row 3, column 'x': '1,234'.*--decimal", {"decimal": "point"}, [5, 1234]),
        ("k;x;day / a;1.250;31.12 / b;950;1.1", "--decimal", {"decimal": "comma"}, [1250, 950]),
        ("x;k / 1.234;a", "--decimal", {"decimal": "comma"}, [1234]),
        (
            "x,k / 1,a / 2,a / oops,a",
            "row 4, column 'x'.*--missing 'oops'",
            {"missing": "OOPS"},
            [1, 2, None],
        ),
        ("x,k / 1,a / 2,a / oops,a", "--categorical 'x'", {"categorical": ["x"]}, ["1", "2", "oops"]),
        ("x,k / 1,a / 2 / 3,a", "row 3 has 1 cell.*--skip-row 3", {"skip_row": 3}, [1, 3]),
        ("x,k / 1,a / 2,b,c / 3,a", "row 3 has 3 cells", {"skip_row": [3]}, [1, 3]),
        ("k,x / a,1 / b,2 / Total,3", "row 4 looks like a totals row.*--skip-row 4", {"skip_row": 4}, [1, 2]),
        ("k,x / ,kg / a,1 / b,2", "row 2 looks like units.*--skip-row 2", {"skip_row": 2}, [1, 2]),
        ("A,B / k,x / a,1 / b,2", "--header-row 2", {"header_row": 2}, [1, 2]),
    ],
)
def test_a_message_names_the_place_and_the_option_that_settles_it(read, text, message, cure, values):
    with pytest.raises(TableError, match=message):
        read(text)
    assert read(text, **cure).columns["x"].to_list() == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "t.csv is empty"),
        ("x,y", "t.csv has no rows"),
        ("x,y / 1,a / 2,a / 10²,a", "'10²' is not a number"),
        ("p,x,s / p,x,y / e,b,s / e,x,s", "Row 1 looks like data"),
        ("5,5,a / 1,2,b", "both named '5'.*--no-header"),
        ("x,y / 1,a / 2,b / 3", "row 4 has 1 cell"),
        ("x,y / a,b / c,d,e", "row 3 has 3 cells"),
        ("x,y / a,1 / b,2 / TOTAL:,3 / , / ,", "row 4 looks like a totals row"),
        ("k,x,y / a,1,u / b,2,v / Total (2 rows),3,n/a", "row 4 looks like a totals row"),
        ("x,y, x / 1,2,3", "columns 1 and 3 are both named 'x'"),
        ("x,yy / 1,2", "no column 'y'. Did you mean 'yy'"),
        ("x,y / 1, / 2,", "'y' is blank in every row"),
        ('x,y / 1,a / 2,"b / 3,c', "row 3: a quoted cell is not closed"),
        ("x;y / 1,5;a / 2,5;a / 3.5;a", "row 4.*'3.5' is not a number with a decimal comma"),
        ("x,y / 31/01/2024,a / 30/01/2024,a / 01/29/2024,a", "row 4.*not a date with the day first"),
        ("x,y / 2024-01-01,a / 2024-01-02,a / 2024-02-30,a", "row 4.*'2024-02-30' is not a date"),
        ("x,y / $5,a / €6,a", "row 3.*one unit"),
        ("x,y / 5%,a / 0.06,a", "row 3.*one unit"),
        (" / ".join(["x,y", *(f"{cell},a" for cell in [*MANY, *["none"] * 12])]), "row 32.*'none'"),
    ],
)
def test_bad_tables_are_refused(read, text, message):
    with pytest.raises(TableError, match=message):
        read(text, target="y")


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.jsonl", "t.csv.gz"])
def test_a_file_of_another_format_is_refused(write, name):
    with pytest.raises(TableError, match=name):
        read_table(write(name, "x,y\n1,2\n"))
    with pytest.raises(TableError, match="No such file"):
        read_table("absent" + name)


@pytest.mark.parametrize(
    "options",
    [
        {"encoding": "rot13"},
        {"separator": ";;"},
        {"dates": "d"},
        {"decimal": ","},
        {"ordered": "size"},
        {"header": False, "header_row": 2},
    ],
)
def test_senseless_options_are_refused(options):
    with pytest.raises(OptionError):
        ReadOptions(**options)


def test_other_columns_show_the_decimal_mark(read):
    assert read("x;r / 1.234;0,5").columns["x"][0] == 1234
    assert read("x;r / 1.234;0.5").columns["x"][0] == 1.234
    assert read('x,r / "1,234",0.5').columns["x"][0] == 1234


@pytest.mark.parametrize(
    "text",
    [
        "k,x / a,NA / b,1 / c,2",
        "k,x / NA,NA / 1,1 / 2,2",
        "loss,x / total,1 / part,2 / total,3",
        "0,1,2 / 5,1,2 / 7,3,4 / 9,5,6",
        "400,402.5,405,407.5 / 5,1,2,1 / 7,3,4,1 / 9,5,6,1",
        "name,x / a,1 / b,2 / Ann Lee,",
        "full name / Ann Lee / Bo Chan / Cy Young",
        "name,2023,2024 / a,1,2 / b,3,4 / c,5,6",
    ],
)
def test_ordinary_rows_are_not_taken_for_titles_units_or_totals(read, text):
    assert read(text).height == 3


def test_missing_adds_blanks_to_text_and_numbers(read):
    columns = read("x,k / -999.0,NA / 2,a / 3,a", missing=["-999", "NA"]).columns
    assert (columns["x"].to_list(), columns["k"].to_list()) == ([None, 2, 3], [None, "a", "a"])


@pytest.mark.parametrize("missing", [{"Months": ["-9"], "k": "none"}, ["months=-9", "k=none"]])
def test_missing_may_be_given_by_column(read, missing):
    table = read("months,change,k / -9,-9,a / 2,3,a", missing=missing)
    assert (table.columns["months"].to_list(), table.columns["change"].to_list()) == ([None, 2], [-9, 3])
    assert [facts.missing for facts in table.facts.values()] == [("-9",), (), ("none",)]
    with pytest.raises(TableError, match="Did you mean 'month'"):
        read("month,k / 1,a", missing=missing)


def test_the_marks_that_touched_a_column_and_per_cent_are_told(read):
    facts = read("x,rate / -999.0,5% / 2,6%", missing=["-999", "none"]).facts
    assert [(each.missing, each.percent) for each in facts.values()] == [(("-999.0",), False), ((), True)]


def test_a_bare_na_among_quoted_text_is_a_blank(read):
    table = read('"","job","y" / "1",NA,"a" / "2","chef",NA / "3","chef","b"', target="y")
    assert (table.columns["job"].to_list(), table.facts["job"].missing) == ([None, "chef"], ("NA",))
    for text in ['"x","y" / 1,"NA" / 2,"EU"', "x,y / 1,NA / 2,EU"]:
        table = read(text, target="y")
        assert table.coded["y"].levels == ("EU", "NA")
        assert "--missing 'y=NA'" in table.notes[0]


@pytest.mark.parametrize("ordered", [{"Size": ["small", "a, b", "large"]}, ['size=small, "a, b",large']])
def test_an_order_may_be_given(read, ordered):
    table = read("size,x / Large,1 / ,2 / small,3", ordered=ordered)
    assert table.facts["size"].order == ("small", "a, b", "Large")
    assert (table.coded["size"].codes.tolist(), table.coded["size"].levels) == (
        [1, -1, 0],
        ("small", "Large"),
    )
    with pytest.raises(TableError, match="'huge', which --ordered does not list"):
        read("size / huge", ordered=ordered)


def test_rows_with_no_target_are_left_out_and_counted(read):
    table = read("x,Y,junk / 1,1.0,1 / oops,NA,2 / 3,,? / 4,0,x", target="y", ignore=["JUNK"])
    assert {name: column.to_list() for name, column in table.columns.items()} == {"x": [1, 4], "Y": [1, 0]}
    assert table.columns["Y"].dtype.is_integer()
    assert (table.target, table.notes) == ("Y", ("Left out 2 rows with no 'Y'.",))
    assert table.kept_rows.tolist() == [True, False, False, True]


def test_a_categorical_target_of_fractions_is_text(read):
    table = read("x,y / 1,0.50 / 2,NA / 3,1", target="y", categorical=["y"])
    assert table.coded["y"].levels == ("0.50", "1")


def test_learned_rules_name_one_spelling(write):
    path = write("t.csv", "n,job,y\n" + "1, chef, yes\n1, Chef, yes\n1, chef, Yes\n1, other, no\n" * 10)
    rules = rulegen.learn(path, "y", method="id3")
    assert rules.program.inputs["job"].known == ("chef", "other")
    assert rules.predict(path).tolist() == ["yes", "yes", "yes", "no"] * 10


def test_spellings_are_one_value_but_single_letters_are_not(read):
    text = "job,grade / Fixed,a / fixed,A / fixed ,a / fixed,A / other,a"
    table = read(text)
    assert "'fixed', 'Fixed' and 'fixed ' for one value" in table.notes[0]
    assert table.columns["job"].to_list() == ["fixed"] * 4 + ["other"]
    assert table.coded["job"].codes.tolist() == [0, 0, 0, 0, 1]
    assert table.coded["grade"].levels == ("A", "a")
    assert len(read(text, exact_text=True).coded["job"].levels) == 4


@pytest.mark.parametrize(
    ("labels", "cells", "found", "classes"),
    [
        ('"good", "bad"', ["bad", " GOOD", "", "odd", "Odd", "odd"], ("good", "bad", "odd"), [1, 0, 2, 2, 2]),
        ('"2", "1.0"', ["1.0", "2"], ("2", "1.0"), [1, 0]),
        ('"7", "NA"', ["NA", "7"], ("7", "NA"), [1, 0]),
        ("7, 3", ["3.0", "7", "NA", "5"], (7, 3, 5), [1, 0, 2]),
        ("true, false", ["0", "1"], (True, False), [1, 0]),
        ("1, 0", ["yes", "no"], (1, 0, "no", "yes"), [3, 2]),
    ],
)
def test_outcomes_are_matched_to_the_labels(write, labels, cells, found, classes):
    program = rulegen.parse(
        f"input x: number decide y: {{{labels}}} if x > 0 then {labels.replace(',', ' else')}"
    ).program
    path = write("t.csv", "X,Y\n" + "".join(f"1,{cell}\n" for cell in cells))
    table, outcomes = read_outcomes(path, program)
    assert (outcomes.name, outcomes.labels, outcomes.classes.tolist()) == ("Y", found, classes)
    assert table.height == len(table.columns["x"]) == len(classes)


def test_a_long_table_is_typed_as_a_short_one(write):
    rows = "ab,true,NA,007,Jan 5 2024\n" + "AB,false,NA,1,NA\n" * 8 + "c,true,$5,2,NA\n"
    short, long = (read_table(write("t.csv", "a,b,c,d,e\n" + rows * times)) for times in (1, 10_000))
    assert long.notes == short.notes
    assert all(long.columns[name].head(10).equals(column) for name, column in short.columns.items())
