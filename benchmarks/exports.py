"""Time the exports, in CPU time: a row through the Python, and writing and running the SQL.

Usage: python benchmarks/exports.py
"""

import random
import time

import polars as pl

import rulegen
from rulegen.exporters.python import compile_python
from rulegen.verify.loading import loaded

NUMBERS, TEXTS, VALUES = [f"x{at}" for at in range(8)], ["c0", "c1"], "abcdefgh"


def drawn(count, policy="first"):
    """Rules of three tests, narrow enough that most rows go far down the list."""
    chance = random.Random(0)
    lines = [*(f"input {name}: number" for name in NUMBERS), *(f"input {name}: category" for name in TEXTS)]
    lines.append(f"decide y by {policy}")
    for at in range(count):
        low, high = chance.sample(NUMBERS, 2)
        tests = f"{low} <= {chance.randint(20, 60)} and {high} > {chance.randint(40, 80)}"
        lines.append(f'if {tests} and {chance.choice(TEXTS)} = "{chance.choice(VALUES)}" then {at % 3}')
    return rulegen.parse("\n".join([*lines, "else 0"]))


def seconds(work, repeats=1):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def per_row(predict, rows):
    return f"{seconds(lambda: list(map(predict, rows)), 5) / len(rows) * 1e6:.2f} µs a row"


def in_engine(rules, dialect, frame):
    with loaded(dialect, frame) as table:
        query = f"SELECT prediction, COUNT(*) FROM ({rules.to_sql(dialect, table='cases')}) GROUP BY 1"
        return seconds(lambda: list(table.rows(query)))


def main():
    chance = random.Random(1)
    rows = [
        {name: chance.random() * 100 for name in NUMBERS} | {name: chance.choice(VALUES) for name in TEXTS}
        for _ in range(20_000)
    ]
    texts = [{name: str(cell) for name, cell in row.items()} for row in rows]
    small, votes, large, frame = drawn(20), drawn(20, "vote"), drawn(10_000), pl.DataFrame(rows)
    figures = {
        "Python export, 20 rules, typed row": per_row(compile_python(small.program).predict, rows),
        "the same, a row of text": per_row(compile_python(small.program).predict, texts),
        "the same rules by vote, typed row": per_row(compile_python(votes.program).predict, rows),
        "predict_one, 20 rules": per_row(small.predict_one, rows),
        "writing 10,000 rules as Python": f"{seconds(large.to_python):.2f} s",
        "writing 10,000 rules as SQL": f"{seconds(lambda: large.to_sql('postgres', table='t')):.2f} s",
    }
    for dialect in ("sqlite", "duckdb"):
        taken = in_engine(small, dialect, pl.concat([frame] * 10))
        figures[f"{dialect}, 20 rules"] = f"{taken / len(rows) / 10 * 1e6:.2f} µs a row"
        figures[f"{dialect}, 10,000 rules on 1,000 rows"] = f"{in_engine(large, dialect, frame[:1000]):.2f} s"
    figures["verify, 20 rules on 20,000 rows"] = f"{seconds(lambda: small.verify(frame)):.2f} s"
    print("| what | time |\n|---|--:|")
    for what, figure in figures.items():
        print(f"| {what} | {figure} |")


if __name__ == "__main__":
    main()
