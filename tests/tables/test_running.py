"""`run` loses nothing, whatever goes wrong."""

import errno
import gzip
import os
import sqlite3
import subprocess
import sys
import threading
import zipfile
from datetime import date
from pathlib import Path
from unittest.mock import Mock

import polars as pl
import pytest

import rulegen
from rulegen.files import replacing
from rulegen.running import run
from rulegen.tables import ReadOptions, delimited, formats, workbook_writer
from rulegen.tables.parallel import prefetch
from rulegen.tables.sources import read_batches

TEXT = """
input age: number
input city: category {"Oslo", "Rome"}
decide risk
  rule young: if age <= 30 then "high"  [8 of 8]
  if city != "Oslo" then "high"  [2 of 3]
  else "low"  [6 of 6]
"""
PROGRAM = rulegen.parse(TEXT).program
TABLE = 'id,age,city,note\n007,30.0,Oslo,=1+1\n8,NA,Rome,"a, ""b""\nc"\n9, 31 ,Oslo, x \n'
SCORED = (
    'id,age,city,note,prediction,rule\n007,30.0,Oslo,=1+1,high,young\n8,NA,Rome,"a, ""b""\nc",high,2\n'
    "9, 31 ,Oslo, x ,low,else\n"
)


@pytest.fixture(autouse=True)
def files(write):
    write("r.rules", TEXT)
    write("t.csv", TABLE)


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(delimited, "BATCH_BYTES", 40)
    monkeypatch.setattr(formats, "_BATCH_CELLS", 1)


def test_every_cell_stays_as_it_was_typed(cli):
    assert cli("run", "r.rules", "t.csv").stdout == SCORED
    assert cli("run", "r.rules", "-", input=TABLE).stdout == SCORED


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("rows", [6, 200])
def test_a_write_that_the_disk_fails_once_keeps_the_old_output(write, monkeypatch, rows):
    write("t.csv", "age,city\n" + "20,Oslo\n" * rows)
    write("out.csv", "old")
    monkeypatch.setattr(os, "fsync", Mock(side_effect=[OSError(errno.EIO, "I/O error"), *[None] * rows]))
    with pytest.raises(rulegen.RulegenError, match=r"Cannot write out\.csv: I/O error"):
        run(PROGRAM, "t.csv", "out.csv")
    assert Path("out.csv").read_text() == "old" and sorted(os.listdir()) == ["out.csv", "r.rules", "t.csv"]


@pytest.mark.parametrize("size", [30, 1000])
def test_padding_goes_only_from_around_quotes(write, monkeypatch, size):
    monkeypatch.setattr(delimited, "BATCH_BYTES", size)
    note = 'say "a" , then "b" \n' * 3
    quoted = note.replace('"', '""')
    write("t.csv", f'age, city, note\n 1, Oslo, "{quoted}" \n2, "Rome" , 5" \n')
    assert run(PROGRAM, "t.csv").table[:, :3].rows() == [(" 1", " Oslo", note), ("2", "Rome", ' 5" ')]


@pytest.mark.parametrize("note", ['"a "b" c"', '"a" and "b"', r'"a \"b\" c"'])
def test_quotes_that_were_not_doubled_are_never_dropped(write, note):
    with pytest.raises(rulegen.TableError, match="row 2: a quoted cell"):
        run(PROGRAM, write("t.csv", f"age,city,note\n1,Oslo,{note}\n"))


@pytest.mark.usefixtures("small_batches")
def test_a_point_before_zeros_settles_the_decimal_mark_too(write):
    write("t.csv", "age\tcity\n" + "2.000\tOslo\n" * 9 + "2\tOslo\n" * 9 + "1.234,5\tOslo\n")
    with pytest.raises(rulegen.TableError, match=r"row 20.* not a number with a decimal point"):
        run(PROGRAM, "t.csv")
    assert run(PROGRAM, "t.csv", decimal="comma").predictions == {"high": 9, "low": 10}


def test_the_separator_names_and_mark_stay_too(cli, write, tmp_path):
    write("t.csv", "\ufeff;AGE ;city\n0;30,5;Oslo\n")
    cli("run", "r.rules", "t.csv", "--proba", "-o", "o.csv")
    assert (tmp_path / "o.csv").read_bytes().decode() == (
        "\ufeff;AGE ;city;prediction;rule;p_high;p_low\n0;30,5;Oslo;low;else;0,125;0,875\n"
    )


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("name", ["o.csv", "o.tsv", "o.csv.gz", "o.parquet", "o.xlsx", "o.jsonl"])
def test_each_format_holds_the_same_cells(cli, name):
    assert cli("run", "r.rules", "t.csv", "-o", name).stderr == 'Predicted 3 rows: 2 "high", 1 "low".\n'
    again = run(PROGRAM, name, prefix="new_").table
    assert again[:, :6].write_csv() == SCORED
    assert again["new_rule"].to_list() == again["rule"].to_list()


@pytest.mark.parametrize("row", ["1,Oslo", "1,Oslo,a,b", "1,Oslo\n1,Oslo,a,b"])
def test_a_ragged_row_is_found_though_only_the_inputs_are_parsed(cli, write, row):
    write("t.csv", f"age,city,note\n1,Oslo,a\n{row}\n1,Oslo,a\n")
    assert "row 3 has" in cli("run", "r.rules", "t.csv", exit_code=1).stderr


def test_copied_lines_keep_their_quotes_and_new_cells_get_theirs(cli, write):
    write("r.rules", 'input age: number decide y if age > 1 then "a, \\"b\\"" else "c"')
    write("t.csv", 'age,city\r\n2,"Oslo"\r\n1,NA\r\n')
    assert cli("run", "r.rules", "t.csv").stdout.splitlines()[1:] == ['2,"Oslo","a, ""b""",1', "1,NA,c,else"]


@pytest.mark.usefixtures("small_batches")
def test_footnotes_are_told_from_the_last_batch(write):
    result = run(PROGRAM, write("t.csv", "age,city\n" + "1,Oslo\n" * 20 + "\nSource: us\n"))
    assert result.rows == 20
    assert "Left out the notes below the table" in result.notes[0]


def test_gzip_is_really_gzip(tmp_path):
    run(PROGRAM, "t.csv", "o.csv.gz")
    assert gzip.decompress((tmp_path / "o.csv.gz").read_bytes()).decode() == SCORED


def test_a_workbook_has_no_formula_or_link_and_keeps_types():
    cells = {
        "age": [1.5],
        "city": ["=A1"],
        "=b": ["{=A1}"],
        "c": ["http://example.org"],
        "d": [date(2024, 1, 2)],
    }
    run(PROGRAM, cells | {"id": [12345678901234567], "list": [[1]]}, "o.xlsx")
    sheet = zipfile.ZipFile("o.xlsx").read("xl/worksheets/sheet1.xml")
    assert b"<f" not in sheet
    assert b"hyperlink" not in sheet
    row = (*(cell for (cell,) in cells.values()), "12345678901234567", "[1]", "high", "young")
    assert pl.read_excel("o.xlsx").row(0) == row


def test_what_a_workbook_cannot_hold_is_refused(monkeypatch):
    with pytest.raises(rulegen.TableError, match="32,767 characters"):
        run(PROGRAM, {"age": [1], "city": ["x" * 40_000]}, "o.xlsx")
    monkeypatch.setattr(workbook_writer, "_ROWS", 3)
    with pytest.raises(rulegen.TableError, match="A sheet holds 2 rows"):
        run(PROGRAM, "t.csv", "o.xlsx")
    assert not os.path.exists("o.xlsx")


def test_probabilities_and_explanations():
    result = run(PROGRAM, "t.csv", proba=True, explain=True)
    assert result.table["p_high"].to_list() == [0.9, 0.6, 0.125]
    assert "age" in result.table["explanation"][0]
    assert result.to_dict()["predictions"] == [{"label": "high", "rows": 2}, {"label": "low", "rows": 1}]


def test_a_decision_is_chosen(cli, write):
    write("r.rules", TEXT + "decide old if age > 30 then true else false")
    assert "--decision" in cli("run", "r.rules", "t.csv", exit_code=2).stderr
    both = ["r.rules", "t.csv", "--decision", "risk", "--decision", "old"]
    assert "risk_prediction,risk_rule,old_prediction" in cli("run", *both).stdout
    assert "one decision at a time" in cli("report", *both, exit_code=2).stderr
    assert cli("run", "r.rules", "t.csv", "--decision", "old").stdout.endswith(",true,1\n")


def test_a_clash_of_names_points_to_the_prefix(cli, write):
    write("t.csv", "age,city,Rule\n1,Oslo,x\n")
    assert (
        "'Rule'. Give the new columns other names with --prefix"
        in cli("run", "r.rules", "t.csv", exit_code=1).stderr
    )
    assert cli("run", "r.rules", "t.csv", "--prefix", "my_").stdout.startswith(
        "age,city,Rule,my_prediction,my_rule"
    )


def test_a_further_spelling_is_read_as_the_known_value_and_said(cli, write):
    write("t.csv", "age,city\n40,OSLO \n40,Paris\n40, \n")
    result = cli("run", "r.rules", "t.csv")
    assert result.stdout.splitlines()[1:] == ["40,OSLO ,low,else", "40,Paris,high,2", "40, ,low,else"]
    assert "read 'OSLO ' as 'Oslo'" in result.stderr
    assert "do not know: 'Paris'" in result.stderr
    assert "40,OSLO ,high,2" in cli("run", "r.rules", "t.csv", "--exact-text").stdout
    explain = ["explain", "r.rules", "--table", "t.csv", "--row", "1"]
    assert ['"high"' in cli(*explain, *more).stdout.splitlines()[0] for more in ([], ["--exact-text"])] == [
        False,
        True,
    ]


def test_types_come_from_the_rules_and_not_from_the_batch(write):
    program = rulegen.parse('input code: category decide y if code in {"1.0", "NA"} then 1 else 0').program
    assert run(program, write("t.csv", "code\n1.0\n1\n\nNA\n")).table["prediction"].to_list() == [1, 0, 0, 1]


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("name", ["o.csv", "o.parquet", "o.xlsx"])
def test_no_column_name_is_taken_for_a_pattern(write, name):
    rules = rulegen.parse(
        'input `*`: number input `^a$`: category decide y if `*` > 1 and `^a$` = "bb" then 1 else 0'
    )
    run(rules.program, write("t.csv", "*,^a$,^.*$\n$2,BB,\n0,bb,\n2,c,\n"), name)
    assert rules.predict(name).tolist() == [1, 0, 0]
    assert rules.predict(pl.DataFrame({"*": ["2", None], "^a$": ["bb", ""]})).tolist() == [1, 0]


def test_a_row_of_blanks_is_a_case_and_no_rows_is_no_error(cli, write):
    write("t.csv", "age,city\n,\n")
    assert cli("run", "r.rules", "t.csv").stdout.endswith("\n,,low,else\n")
    write("t.csv", "age,city\n")
    assert cli("run", "r.rules", "t.csv", "--explain").stdout == "age,city,prediction,rule,explanation\n"


@pytest.mark.usefixtures("small_batches")
def test_a_column_keeps_to_one_convention_through_its_batches(write):
    path = write("t.csv", "age\tcity\n" + "1,5\tOslo\n" * 4 + "1,234\tOslo\n" * 4)
    assert run(PROGRAM, path).predictions == {"high": 8, "low": 0}
    write("t.csv", "age\tcity\n" + "1.234\tOslo\n" * 4 + "1.234,5\tOslo\n")
    with pytest.raises(rulegen.TableError, match=r"row 6.*with a decimal point"):
        run(PROGRAM, path)


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("name", ["o.csv", "o.parquet", "o.xlsx"])
def test_a_late_failure_leaves_the_old_output(cli, write, tmp_path, name):
    write("t.csv", "age,city\n" + "1,Oslo\n" * 5 + "old,Oslo\n")
    old = write(name, "precious")
    assert "row 7, column 'age'" in cli("run", "r.rules", "t.csv", "-o", name, exit_code=1).stderr
    assert old.read_text() == "precious"
    assert sorted(os.listdir(tmp_path)) == sorted([name, "r.rules", "t.csv"])


def test_an_interrupt_leaves_the_old_output(write, tmp_path):
    old = write("o.csv", "precious")
    with pytest.raises(KeyboardInterrupt), replacing(old) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert (old.read_text(), len(os.listdir(tmp_path))) == ("precious", 3)


@pytest.mark.parametrize("name", ["t.csv", "./r.rules", "link.csv"])
def test_an_output_that_is_an_input_is_refused(cli, name):
    os.symlink("t.csv", "link.csv")
    assert "also an input" in cli("run", "r.rules", "t.csv", "-o", name, exit_code=1).stderr


@pytest.mark.parametrize(
    "arguments", [[], ["t.csv", "--db", "sqlite://"], ["--table", "t"], ["t.csv", "-o", "o.xls"]]
)
def test_wrong_calls(cli, arguments):
    assert "Error:" in cli("run", "r.rules", *arguments, exit_code=2).stderr


def test_a_database_is_run_on_and_never_replaced(cli):
    database = sqlite3.connect("d.db")
    database.executescript("CREATE TABLE t (age, city); INSERT INTO t VALUES (40, 'Oslo')")
    database.close()
    arguments = ["run", "r.rules", "--db", "sqlite:///d.db", "--table", "t"]
    assert "also an input" in cli(*arguments, "-o", "d.db", exit_code=1).stderr
    assert cli(*arguments).stdout == "age,city,prediction,rule\n40,Oslo,low,else\n"


def test_a_url_in_the_place_of_a_file_is_not_repeated(cli):
    message = cli("run", "r.rules", "sqlite://ann:secret@/d.db", exit_code=1).stderr
    assert "--db" in message
    assert "secret" not in message


def shell(line):
    command = f"{sys.executable} -m rulegen run r.rules t.csv"
    return subprocess.run(line.format(command), shell=True, capture_output=True, text=True)


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")
def test_a_closed_pipe_a_full_disk_and_appending_to_the_input(write):
    write("t.csv", "age,city\n" + "1,Oslo\n" * 50_000)
    old = write("o.csv", "precious")
    assert shell("{} | head -1").stderr == ""
    assert shell("ulimit -f 100; {} -o o.csv").stderr == "Error: Cannot write o.csv: File too large.\n"
    assert old.read_text() == "precious"
    assert "also an input" in shell("{} >> t.csv").stderr


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize(("early", "late"), [("$5", "5 €"), ("5%", "0.06"), ("0.06", "5%")])
def test_a_column_keeps_to_one_unit_through_its_batches(write, early, late):
    path = write("t.csv", "age,city\n" + f"{early},Oslo\n" + "7,Oslo\n" * 20 + f"{late},Oslo\n")
    with pytest.raises(rulegen.TableError, match=r"row 23.*one unit"):
        run(PROGRAM, path)


@pytest.mark.usefixtures("small_batches")
def test_only_the_last_row_of_all_can_be_totals(write):
    for above in range(8):
        path = write("t.csv", "age,city\n" + "1,Oslo\n" * above + "2,Total\n" + "1,Oslo\n")
        assert run(PROGRAM, path).rows == above + 2
        with pytest.raises(rulegen.TableError, match=f"row {above + 4} looks like a totals row"):
            run(PROGRAM, write("t.csv", "age,city\n" + "1,Oslo\n" * (above + 2) + "2,Total\n"))


def test_an_abandoned_reader_joins_no_thread(write, monkeypatch):
    """The garbage collector may close it within a thread that is starting, where a join would deadlock."""
    joined = []
    monkeypatch.setattr(threading.Thread, "join", lambda thread, *_: joined.append(thread))
    for batches in read_batches(write("t.csv", TABLE), ReadOptions(), None), prefetch(iter("ab")):
        next(batches)
        batches.close()
    assert not joined
