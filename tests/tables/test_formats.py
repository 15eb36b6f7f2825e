"""The formats of other programs, and what a workbook shows but does not store as a value."""

import io
import json
import sys
import zipfile
from datetime import date, time

import polars as pl
import pytest

import rulegen
from rulegen import TableError
from rulegen.tables import ReadOptions, read_cells, read_table

FRAME = pl.DataFrame({"x": [1.5, None, 7.0], "job": ["chef", "né e", "chef"]})
RULES = rulegen.parse("input x: number decide y if x > 0.3 then 1 else 0")


def columns(source, **options):
    table = read_table(source, ReadOptions(**options))
    return {name: column.to_list() for name, column in table.columns.items()}


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


ARFF = """% Made up
@RELATION 'a, b'
@attribute\tx\tinteger [0, 9]
@ATTRIBUTE 'the day' DATE "yyyy-MM-dd"
@attribute age {5-9, 10-14, 15-19}
@attribute code {3, 1}
@attribute job {chef, 'a, b'}
@data
1.5, 2024-01-31, 10-14, 3, 'a, b'
% a comment
?,?,5-9,1,?
"""


def test_arff_keeps_its_types_and_the_order_of_ranges(write):
    path = write("t.arff", ARFF)
    assert columns(path) == {
        "x": [1.5, None],
        "the day": [date(2024, 1, 31), None],
        "age": ["10-14", "5-9"],
        "code": ["3", "1"],
        "job": ["a, b", None],
    }
    orders = {name: facts.order for name, facts in read_table(path).facts.items() if facts.order}
    assert orders == {"age": ("5-9", "10-14", "15-19")}
    with pytest.raises(TableError, match=r"cook.*line 11"):
        read_table(write("t.arff", ARFF.replace("1,?", "1,cook")))


@pytest.mark.parametrize(("name", "call"), [("t.sav", "sav"), ("t.DTA", "dta"), ("t.xpt", "xport")])
def test_statistical_packages(write, name, call):
    getattr(pytest.importorskip("pyreadstat"), f"write_{call}")(FRAME, name)
    assert columns(name) == FRAME.to_dict(as_series=False)
    with pytest.raises(TableError, match=f"Cannot read {name}"):
        read_table(write(name, "x,y\n1,2\n"))


def test_value_labels_stand_for_codes_but_not_for_the_ends_of_a_scale(write):
    labels = {"size": {1: "small", 2: "medium", 3: "large"}, "score": {1: "worst", 9: "best"}}
    frame = pl.DataFrame({"size": [3.0, 1.0, None], "score": [1.0, 4.0, 5.0]})
    pytest.importorskip("pyreadstat").write_sav(
        frame, "t.sav", variable_value_labels=labels, variable_measure={"size": "ordinal"}
    )
    assert columns("t.sav") == {"size": ["large", "small", None], "score": [1, 4, 5]}
    assert read_table("t.sav").facts["size"].order == ("small", "medium", "large")


def test_the_extra_is_named(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(TableError, match=r"rulegen\[stats\]"):
        read_table(write("t.sas7bdat", "x"))


def test_a_zip_with_one_table(write):
    members = {"README.txt": "Hello", "data/": "", "data/t.csv": FRAME.write_csv(), "__MACOSX/._t.csv": "?"}
    assert columns(write("t.zip", zipped(members))) == FRAME.to_dict(as_series=False)
    with pytest.raises(TableError, match=r"one table, but holds 'data/t\.csv' and 'u\.arff'"):
        read_table(write("t.zip", zipped(members | {"u.arff": ARFF})))


def test_a_folder_or_glob_of_parquet(cli, write, tmp_path):
    FRAME.with_columns(year=pl.Series([2023, 2023, 2024])).write_parquet("parts", partition_by="year")
    write("parts/_SUCCESS", "")
    write("r.rules", str(RULES))
    for source in ("parts", "parts/*/*.parquet", "parts/**"):
        assert columns(source) == FRAME.to_dict(as_series=False) | {"year": [2023, 2023, 2024]}
    part = next(tmp_path.glob("parts/*/*.parquet"))
    assert "also an input" in cli("run", "r.rules", "parts", "-o", part, exit_code=1).stderr
    with pytest.raises(TableError, match=r"no \.parquet file"):
        read_table("*.rules")


@pytest.mark.parametrize(
    "content", [b"SQLite format 3\0\x10\0\1\1", b"\x80\5\x95\x20\0\0", zipped({"a": "b"})]
)
def test_a_binary_file_is_named_as_such(write, content):
    with pytest.raises(TableError, match=r"t\.csv is a binary file"):
        read_table(write("t.csv", content))


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ('{"x": 1}\n\n{"x": 2,}\n', "line 3, column"),
        ('{"x": 1}\n{"x": NaN}\n', "line 2, column 7: NaN is not JSON"),
        ('{"x": 1}\n[2]\n', "line 2"),
        ('\n[{"x": 1},\n {"x" 2}]', "line 3, column 7"),
    ],
)
def test_bad_json_names_its_line(write, text, place):
    with pytest.raises(TableError, match=place):
        read_table(write("t.json", text))


def test_json_comes_back_as_it_came(write, tmp_path):
    rows = [
        {"x": 1, "n": 2**53 + 1, "mix": True, "o": {"a": 1}},
        {"n": 0.5, "mix": "a", "o": {"b": None}, "x": 0},
        {},
    ]
    path = write("t.jsonl", "".join(f"{json.dumps(row)} \r\n\n" for row in rows))
    RULES.run(path, "o.jsonl")
    answers = [{"prediction": 1, "rule": "1"}, *[{"prediction": 0, "rule": "else"}] * 2]
    wanted = [json.dumps(row | answer) for row, answer in zip(rows, answers, strict=True)]
    assert [
        json.dumps(json.loads(line)) for line in (tmp_path / "o.jsonl").read_text().splitlines()
    ] == wanted
    RULES.run(path, "o.csv")
    assert pl.read_csv("o.csv", infer_schema=False).row(0)[:4] == (
        "1",
        "9007199254740993",
        "true",
        '{"a": 1}',
    )


def test_codes_and_times_come_back_as_the_sheet_shows_them(cli, write, workbook):
    rows = [["x", "zip", "at"], [1, (501, "00000"), (time(9, 30), "hh:mm")], [0, (10001, "00000")]]
    write("r.rules", str(RULES))
    lines = cli("run", "r.rules", write("t.xlsx", workbook(rows))).stdout.splitlines()
    assert lines[1:] == ["1,00501,09:30:00,1,1", "0,10001,,0,else"]


def test_a_written_workbook_loses_no_digit(write):
    RULES.run({"x": [0.1 + 0.2, 0.3]}, "o.xlsx")
    assert columns("o.xlsx")["x"] == [0.1 + 0.2, 0.3]


@pytest.mark.parametrize("saved", ["<v>0</v>", "<v></v>", "<v />", ""])
def test_a_formula_with_no_saved_value_is_named(write, saved, workbook):
    archive = zipfile.ZipFile(io.BytesIO(workbook([["n", "x"], [1, "=A2"], [2, "=A3"]])))
    members = {
        name: archive.read(name).decode().replace("</f><v>0</v>", f"</f>{saved}")
        for name in archive.namelist()
    }
    path = write("t.xlsx", zipped(members))
    with pytest.raises(TableError, match="row 2, column 'x': the formula has no saved value"):
        RULES.predict(path)
    assert read_table(path, ignore=["x"]).height == 2


def test_a_formula_gives_its_saved_value(write, workbook):
    def formulas(sheet, _):
        sheet.write_formula("B2", "=A2-1", None, 0)
        sheet.write_formula("B3", "=A3-1", None, 1)

    assert RULES.predict(write("t.xlsx", workbook([["n", "x"], [1], [2]], formulas))).tolist() == [0, 1]


def test_a_merged_cell_counts_for_each_of_its_rows(write, workbook):
    rows = [[], [None, "x", "k"], [None, None, "a"], [None, None, "b"], [None, 0, "c"]]
    path = write("t.xlsx", workbook(rows, lambda sheet, style: sheet.merge_range("B3:B4", 5, style("0"))))
    result = RULES.run(path)
    assert result.table["x"].to_list() == [5, 5, 0]
    assert "merged" in result.notes[0]


@pytest.mark.parametrize("place", ["XFD1048576", "AZ1048576"])
def test_a_stray_cell_far_away_is_refused_at_once(write, place, workbook):
    path = write("t.xlsx", workbook([["x", "k"], [1, "a"]], lambda sheet, _: sheet.write(place, " ")))
    with pytest.raises(TableError, match=f"as far out as {place}"):
        read_cells(path)


def test_a_stray_cell_in_an_open_document_sheet(write):
    cell = '<table:table-cell office:value-type="string"/>'
    gap = '<table:table-row table:number-rows-repeated="999999"/>'
    sheet = f'<table:table table:name="a">{gap}<table:table-row>{cell * 9}</table:table-row></table:table>'
    content = f"<office:document-content>{sheet}</office:document-content>"
    with pytest.raises(TableError, match="row 1000000 and column 9"):
        read_cells(write("t.ods", zipped({"content.xml": content})))


def test_a_sheet_may_start_far_down_and_end_in_notes(write, workbook):
    rows = [["Loans"], *[[]] * 119, ["x", "k"], [1, "a"], [2, "b"], [], ["Source: our ledger"], [], [" "]]
    result = RULES.run(write("t.xlsx", workbook(rows)))
    assert result.table["x"].to_list() == [1, 2]
    assert "from row 125: 'Source: our ledger'" in result.notes[1]
