import random
import sqlite3
from contextlib import closing
from unicodedata import normalize

import pytest

import rulegen
from rulegen.language.spelling import set_text, value_text

WORDS = [
    "rent",
    "RENT",
    "Rent ",
    "rent\t",
    "own\xa0",
    "a",
    "A",
    " a",
    "é",
    "É",
    "Été",
    "ΟΔΟΣ",
    "Straße",
    "?",
    " ",
]
FORMS = [str, str.lower, str.upper, str.title, " {} ".format, str.strip, lambda text: normalize("NFD", text)]


@pytest.mark.parametrize("seed", range(3))
def test_sql_reads_every_usual_spelling_of_any_set_of_values(seed):
    chance = random.Random(seed)
    for _ in range(40):
        *known, mark = words = chance.sample(WORDS, chance.randint(2, 6))
        subject, marks = chance.choice(["c", "c", "copy"]), chance.choice(["", f"missing {set_text([mark])}"])
        tests = [
            f"{chance.choice(['=', '=', '!='])} {value_text(each)}" for each in chance.choices(known, k=2)
        ]
        lines = (f"if {subject} {test} then {at}" for at, test in enumerate(tests, 1))
        text = f"input c: category {set_text(known)} {marks} let copy = c decide y {' '.join(lines)} else 0"
        rules, cells = (
            rulegen.parse(text),
            [form(word) for word in words[: len(known) + bool(marks)] for form in FORMS],
        )
        cells = [cell for cell in cells if "\t" not in cell or cell.strip(" ") in words]  # TRIM leaves a tab
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute("CREATE TABLE t (c TEXT COLLATE NOCASE)")
            database.executemany("INSERT INTO t VALUES (?)", zip([*cells, "", "other"]))
            found = database.execute(
                f"SELECT c, prediction, {rules.to_sql('sqlite')} FROM ({rules.to_sql('sqlite', table='t')})"
            ).fetchall()
        expected = rules.predict([{"c": row[0]} for row in found])
        assert found == [(row[0], each, each) for row, each in zip(found, expected, strict=True)], text
