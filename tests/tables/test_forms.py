"""One table, saved in the ways that people save it, reads as the clean file does."""

import csv
import gzip
import io
import json
import lzma
from datetime import date, datetime

import polars as pl
import pytest
import xlsxwriter

import rulegen
from rulegen.running import run
from rulegen.tables import ReadOptions, delimited, read_table

HEADER = ["zip", "opened", "income", "rate", "owner", "job", "status"]
ROWS = [
    ["01234", date(2024, 1, 31), 1234.5, 12.5, True, "fixed", "good"],
    ["10001", date(2023, 12, 1), 987.0, 3.0, False, "part, time", "bad"],
    ["02139", date(2024, 2, 3), None, 0.25, True, "café", "good"],
    ["10001", None, 1234567.25, -7.0, None, None, "bad"],
]
RULES = rulegen.parse("""
    input zip: category input opened: date input income: number input rate: number input owner: boolean
    input job: category
    decide status
      if zip = "01234" and opened = 2024-01-31 and income = 1234.5 and rate = 12.5 and owner then "good"
      if job = "part, time" and opened = 2023-12-01 and income = 987 and not owner then "bad"
      if job = "café" and opened = 2024-02-03 and income is missing and rate = 0.25 then "good"
      if job is missing and opened is missing and income = 1234567.25 and rate = -7 then "bad"
      else "bad"
""")


def saved(separator=",", end="\n", quoting=csv.QUOTE_MINIMAL, blank="", **spellings):
    """The table as text. A keyword gives the way to write the cells of the column of its name."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=end, quoting=quoting)
    writer.writerow(HEADER)
    for row in ROWS:
        cells = zip(HEADER, row, strict=True)
        writer.writerow(
            (blank * (name != "job")) if cell is None else spellings.get(name, str)(cell)
            for name, cell in cells
        )
    return text.getvalue()


def continental(number, thousands="."):
    return f"{number:,}".translate(str.maketrans({",": thousands, ".": ","}))


def workbook(*sheets, top=0, left=0):
    book = xlsxwriter.Workbook(content := io.BytesIO(), {"default_date_format": "dd/mm/yy"})
    for rows in sheets:
        sheet = book.add_worksheet()
        for at, row in enumerate(rows):
            sheet.write_row(top + at, left, row)
    book.close()
    return content.getvalue()


def parquet():
    pl.DataFrame(ROWS, HEADER, orient="row").write_parquet(content := io.BytesIO())
    return content.getvalue()


CLEAN = saved()
LINES = CLEAN.splitlines(keepends=True)
OBJECTS = [json.dumps(dict(zip(HEADER, row, strict=True)), default=str) for row in ROWS]
FORMS = {
    "clean.csv": CLEAN,
    "d[1].CSV": CLEAN,
    "zipped.csv.gz": gzip.compress(CLEAN.encode()),
    "semicolons.csv": saved(";"),
    "tabs.txt": saved("\t"),
    "bars.csv": saved("|"),
    "sep-line.csv": "sep=;\r\n" + saved(";"),
    "windows.csv": "\ufeff" + saved(end="\r\n"),
    "old-mac.csv": saved(end="\r"),
    "doubled-ends.csv": saved(end="\r\r\n"),
    "no-last-end.csv": CLEAN.rstrip(),
    "all-quoted.csv": "\ufeff" + saved(quoting=csv.QUOTE_ALL),
    "title.csv": "Loans, by branch\n\n" + CLEAN,
    "padded-title.csv": "Loans;;;;;;\nExported;2024-05-01;;;;;\n;;;;;;\n" + saved(";"),
    "group-names.csv": "Place,,Money,,Person,,\n" + CLEAN,
    "empty-rows.csv": "".join([*LINES[:2], "\n", "  \n", ",,,,,,\n", *LINES[2:], ",,,,,,\n\n"]),
    "empty-columns.csv": "".join(f",{line[:-1]},,\n" for line in LINES),
    "rows-end-in-a-separator.csv": LINES[0] + "".join(f"{line[:-1]},\n" for line in LINES[1:]),
    "pandas-index.csv": "".join(f"{at or ''},{line}" for at, line in enumerate(LINES)),
    "spaces.csv": saved("|").replace("|", " | "),
    "spaces-and-quotes.csv": saved("|", quoting=csv.QUOTE_ALL).replace("|", ", "),
    "spaces-in-numbers.csv": saved(income=" {} ".format, opened=" {}".format, owner="{} ".format),
    "spaces-below-the-header.csv": LINES[0]
    + saved("|").partition("\n")[2].replace("|", ", ").replace("part, time", '"part, time"'),
    "aligned.txt": "  " + saved("|", quoting=csv.QUOTE_ALL).replace("|", " \t  "),
    "r-row-names.txt": saved(" ", quoting=csv.QUOTE_NONNUMERIC).replace('\n"', '\n"7" "'),
    "orange.tab": saved("\t").replace("\n", "\nd\tt\tc\tc\tTrue False\td\tdiscrete\n\t\t\t\t\t\tclass\n", 1),
    "notes.csv": f"Exported on Monday, by Ann\n{CLEAN}Total amount: 1,236,788.75\n",
    "footnotes.csv": f"{CLEAN},,,,,,\nOur ledger,,,,,,\nAll rights reserved,,,,,,\n",
    "comments.csv": "# A note, of many\n" * 120 + CLEAN,
    "far-down.csv": "\n" * 120 + CLEAN,
    "one.csv.xz": lzma.compress(CLEAN.encode()),
    "upper-case-names.csv": LINES[0].upper() + "".join(LINES[1:]),
    "decimal-commas.csv": saved(";", income=continental, rate=continental),
    "thousands-spaces.csv": saved(";", income=lambda x: continental(x, "\u202f") + "\xa0€", rate=continental),
    "swiss.csv": saved(income=lambda x: f"CHF {x:,}".replace(",", "'")),
    "dollars.csv": saved(income="${:,.2f}".format, rate=lambda x: f"{x}%" if x > 0 else f"({-x}%)"),
    "exponents.csv": saved(income="{:.9E}".format),
    **{
        f"blank-{at}.csv": saved(blank=mark)
        for at, mark in enumerate(["NA", "N/A", "?", " - ", "null", "NaN"])
    },
    **{
        f"dates-{at}.csv": saved(opened=lambda day, form=form: day.strftime(form))
        for at, form in enumerate(
            [
                *("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y"),
                *("%Y-%m-%dT23:30:00-08:00", "%m/%d/%Y 1:05 PM", "%d%b%Y", "%d%b%y:10:30:00"),
            ]
        )
    },
    "typed.parquet": parquet(),
    "lines.jsonl": "\ufeff" + "\r\n\r\n".join(OBJECTS),
    "array.json": f"[{','.join(OBJECTS)}]",
    "plain.xlsx": workbook([HEADER, *ROWS]),
    "offset.xlsx": workbook([["Read me"]], [["Loans"], [], HEADER, ROWS[0], [], *ROWS[1:]], top=2, left=1),
    "all-text.xlsx": workbook(list(csv.reader(LINES))),
}


@pytest.mark.parametrize("name", FORMS)
def test_a_form_gives_the_same_columns_and_predictions(write, name):
    path = write(name, FORMS[name].encode() if isinstance(FORMS[name], str) else FORMS[name])
    columns = read_table(path, target="status").columns
    assert [each.lower() for each in columns] == HEADER
    rows = pl.DataFrame(dict(columns)).fill_nan(None).cast({pl.Datetime: pl.Date}).rows()
    assert rows == list(map(tuple, ROWS))
    assert run(RULES.program, path).table["rule"].to_list() == ["1", "2", "3", "4"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(write, encoding):
    path = write("t.csv", CLEAN.encode(encoding))
    with pytest.raises(rulegen.TableError, match=r"not UTF-8.*--encoding"):
        read_table(path)
    assert read_table(path, ReadOptions(encoding=encoding)).columns["job"][2] == "café"


@pytest.mark.parametrize("size", [11, 17, 60])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_batches_may_end_anywhere(write, monkeypatch, size, end):
    monkeypatch.setattr(delimited, "BATCH_BYTES", size)
    texts = ["x^ pläin", 'say ""hi""', "two\nlines", "a,\n" * 9 + "b", "c"] * 2
    lines = [f'{at},"{text}",z' for at, text in enumerate(texts)]
    path = write("t.csv", end.join(["n,text,z", *lines, '10,5" nail,z', "11,last,"]).encode())
    wanted = [text.replace('""', '"') for text in texts] + ['5" nail', "last"]
    assert read_table(path).columns["text"].to_list() == wanted


@pytest.mark.parametrize("options", [{"header": False}, {"header_row": 0}])
@pytest.mark.parametrize(
    ("name", "content"),
    [("t.csv", "".join(LINES[1:])), ("t.xlsx", workbook(ROWS, top=2))],
    ids=["csv", "xlsx"],
)
def test_a_file_with_no_header(write, name, content, options):
    with pytest.raises(rulegen.TableError, match=r"looks like data.*--no-header"):
        read_table(write(name, content))
    columns = read_table(name, ReadOptions(**options)).columns
    assert list(columns) == [f"x{at}" for at in range(7)]
    assert pl.DataFrame(dict(columns)).rows() == list(map(tuple, ROWS))


def test_a_workbook_keeps_every_digit_and_word(write):
    rows = [
        ["mixed", "region", "at"],
        [1.23456789012e-7, "NA", datetime(2024, 1, 2, 23, 59)],
        ["n/a", "NA"],
        [1e-12],
    ]
    columns = read_table(write("t.xlsx", workbook(rows))).columns
    assert columns["mixed"].to_list() == [1.23456789012e-7, None, 1e-12]
    assert columns["region"].to_list() == ["NA", "NA", None]
    assert columns["at"][0] == datetime(2024, 1, 2, 23, 59)


def test_a_sheet_is_chosen_by_name(write):
    path = write("t.xlsx", workbook([["a", "b"], [1, 2]], [["c", "d"], [3, 4]]))
    assert "--sheet" in read_table(path).notes[0]
    assert list(read_table(path, ReadOptions(sheet="sheet2")).columns) == ["c", "d"]
    with pytest.raises(rulegen.TableError, match="Did you mean 'Sheet2'"):
        read_table(path, ReadOptions(sheet="Shet2"))
