"""What is downloaded runs on the raw table, and gives the figures that the page shows."""

import csv
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import rulegen

pytestmark = pytest.mark.browser
RULES = """input Marital: category
input Income: number
input Expenses: number
let spare = Income - Expenses
decide Status
  if Marital = "Single" and spare < 20 then "bad"
  else "good"
"""


def test_each_download_gives_the_pages_figures(page, visit, retype, examples, write):
    table = examples / "credit/credit.csv"
    visit(write("my loans.rules", RULES), table, holdout=0)
    retype("< 20", "< 45")
    accuracy, flagged = page.locator("#metrics .big").all_inner_texts()[:2]

    def download(title):
        page.click("#downloads summary")
        page.select_option("#dialect-sql", "sqlite")
        with page.expect_download() as started:
            page.get_by_role("button", name=title).click()
        return write(f"new_{started.value.suggested_filename}", started.value.path().read_text())

    header, *rows = csv.reader(table.read_text().splitlines())
    with closing(sqlite3.connect(":memory:")) as database:  # all cells as text, as `.import` loads them
        database.execute(f"CREATE TABLE credit ({', '.join(header)})")
        database.executemany(f"INSERT INTO credit VALUES ({', '.join('?' * len(header))})", rows)
        by_sql = [row[len(header)] for row in database.execute(download("SQL").read_text())]
    script = subprocess.run(
        [sys.executable, download("Python"), table], capture_output=True, text=True, check=True
    )
    by_python = [row["prediction"] for row in csv.DictReader(script.stdout.splitlines())]
    assert by_sql == by_python == list(rulegen.load(download("Rules")).predict(table))
    assert f"{by_sql.count('bad') / len(rows):.1%}" == flagged != "0.0%"
    assert (
        f"{sum(answer == row[0] for answer, row in zip(by_sql, rows, strict=True)) / len(rows):.1%}"
        == accuracy
    )
    assert page.locator("#message").is_hidden()
