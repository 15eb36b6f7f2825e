"""The fast paths through polars give what the csv module gives."""

import random

import pytest

import rulegen
from rulegen.tables import blocks, delimited, read_cells, read_table

RULES = rulegen.parse("input a: number input c: category decide y if a > 3 and c is missing then 1 else 0")
ODDITIES = [
    "",
    "NA",
    '"NA"',
    "?",
    "007",
    '"07"',
    " 5",
    "5 ",
    "+5",
    "2.5",
    "1e3",
    "inf",
    "nan",
    "9" * 17,
    "9" * 25,
    "word",
    '"a,b"',
    "1,2",
    "\n",
    ",,\n",
    "x^",
]


def outcome(job):
    try:
        return job()
    except rulegen.TableError as error:
        return str(error)


def results(path, output):
    def learned():
        table = read_table(path, target="c")
        return {
            name: (column.dtype, list(map(repr, column))) for name, column in table.columns.items()
        }, table.notes

    def scored():
        RULES.run(path, output)
        return {name: column.to_list() for name, column in read_cells(output).columns.items()}

    return [outcome(job) for job in (learned, scored, lambda: RULES.predict(path).tolist())]


@pytest.mark.parametrize("seed", range(3 * len(ODDITIES)))
def test_an_odd_cell_late_in_a_long_file(write, monkeypatch, seed):
    monkeypatch.setattr(delimited, "BATCH_BYTES", 2000)
    monkeypatch.setattr(blocks, "_SAMPLE_BYTES", 500)
    monkeypatch.setattr(blocks, "_LONG_BYTES", 0)
    chance = random.Random(seed)
    rows = [[str(chance.randrange(30)), f"{chance.random():.2f}", chance.choice("uv")] for _ in range(500)]
    rows[chance.choice([0, 250, 499, chance.randrange(500)])][seed % 3] = ODDITIES[seed // 3]
    path = write("t.csv", chance.choice(["\n", "\r\n"]).join(["a,b,c", *map(",".join, rows), ""]))
    fast = results(path, "fast.csv")
    monkeypatch.setattr(blocks.BlockParser, "parse", lambda *_: None)
    assert fast == results(path, "slow.csv")


def test_a_long_files_numbers_are_parsed_at_once_and_keep_their_text(write):
    cells = read_cells(write("t.csv", "a,b,c\n" + "1,2.50,word\nNA,3,word\n" * 60_000))
    assert [column.head(2).to_list() for column in cells.numbers.values()] == [[1, None], [2.5, 3]]
    assert [cells.series(name).head(2).to_list() for name in "ab"] == [["1", "NA"], ["2.50", "3"]]
