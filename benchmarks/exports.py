"""Time the exports, in CPU time: writing them, a row through each, and SQL beside a hand-written CASE.

Usage: python benchmarks/exports.py [writing javascript pmml duckdb postgres]
It starts and stops its own PostgreSQL, as the tests do.
"""

import json
import random
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import polars as pl

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

import servers
from credit_rules import CREDIT

import rulegen
from rulegen.exporters.pmml.running import installed_engines
from rulegen.exporters.python import compile_python

TABLE = Path(__file__).parent.parent / "examples/credit/credit.csv"
NUMBERS, TEXTS, VALUES = [f"x{at}" for at in range(8)], ["c0", "c1"], "abcdefgh"
BY_HAND = """CASE
  WHEN "Time" <= 50 AND "Income" > 92 AND "Seniority" > 1 THEN '{0}'
  WHEN "Seniority" <= 9 AND {records} = 'yes' THEN '{1}'
  WHEN "Assets" > 3500 THEN '{2}'
  WHEN {job} = 'partime' THEN '{3}'
  WHEN COALESCE(CAST("Expenses" AS FLOAT8) / NULLIF("Income", 0) > 1.119, TRUE) THEN '{4}'
  ELSE '{5}'
END"""
LABELS, RULES = ["good", "bad", "good", "bad", "bad", "good"], ["r1", "r2", "r3", "r4", "r5", "else"]
NODE_TIMING = """
import { readFileSync } from "node:fs";
import { predict } from "./rules.mjs";
const rows = JSON.parse(readFileSync(0, "utf8"));
const times = Array.from({ length: 10 }, () => {
  const start = process.cpuUsage();
  rows.map(predict);
  const { user, system } = process.cpuUsage(start);
  return user + system;
});
console.log(Math.min(...times));
"""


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


def seconds(work, repeats=1, clock=time.process_time):
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def per_row(predict, rows):
    return f"{seconds(lambda: list(map(predict, rows)), 5) / len(rows) * 1e6:.2f} µs a row"


def drawn_rows():
    """Typed rows, and the same as text."""
    chance = random.Random(1)
    rows = [
        {name: chance.random() * 100 for name in NUMBERS} | {name: chance.choice(VALUES) for name in TEXTS}
        for _ in range(20_000)
    ]
    return rows, [{name: str(cell) for name, cell in row.items()} for row in rows]


def show(figures):
    print("| what | figure |\n|---|--:|")
    for what, figure in figures.items():
        print(f"| {what} | {figure} |")


def writing():
    rows, texts = drawn_rows()
    small, votes, large, frame = drawn(20), drawn(20, "vote"), drawn(10_000), pl.DataFrame(rows)
    figures = {
        "Python export, 20 rules, typed row": per_row(compile_python(small.program).predict, rows),
        "the same, a row of text": per_row(compile_python(small.program).predict, texts),
        "the same rules by vote, typed row": per_row(compile_python(votes.program).predict, rows),
        "predict_one, 20 rules": per_row(small.predict_one, rows),
        "writing 10,000 rules as Python": f"{seconds(large.to_python):.2f} s",
        "writing 10,000 rules as SQL": f"{seconds(lambda: large.to_sql('postgres', table='t')):.2f} s",
        "verify, 20 rules on 20,000 rows": f"{seconds(lambda: small.verify(frame)):.2f} s",
    }
    show(figures)


def in_node(rules, rows):
    with TemporaryDirectory() as folder:
        Path(folder, "rules.mjs").write_text(rules.export("javascript"), "utf-8")
        Path(folder, "timing.mjs").write_text(NODE_TIMING, "utf-8")
        printed = subprocess.check_output(["node", "timing.mjs"], input=json.dumps(rows).encode(), cwd=folder)
    return f"{float(printed) / len(rows):.2f} µs a row"


def javascript():
    (rows, texts), small, large = drawn_rows(), drawn(20), drawn(10_000)
    figures = {
        "JavaScript export in Node, 20 rules, typed row": in_node(small, rows),
        "the same, a row of text": in_node(small, texts),
        "the same rules by vote, typed row": in_node(drawn(20, "vote"), rows),
        "size of that module of 20 rules": f"{len(small.export('javascript')) / 1000:.0f} kB",
        "writing 10,000 rules as JavaScript": f"{seconds(lambda: large.export('javascript')):.2f} s",
    }
    show(figures)


def pmml():
    """The engines run in a Java process, so these are wall-clock times, with the rows' way there and back."""
    rows, document, large = drawn_rows()[0], drawn(20).export("pmml"), drawn(10_000)
    cells, figures = [list(row.values()) for row in rows], {}
    for engine, load in installed_engines().items():
        took = seconds(partial(load(document), list(rows[0]), cells), 5, time.perf_counter)
        figures[f"PMML in {engine}, 20 rules, in a batch"] = f"{took / len(rows) * 1e6:.0f} µs a row"
    figures["writing 10,000 rules as PMML"] = f"{seconds(lambda: large.export('pmml')):.2f} s"
    show(figures)


def compare(engine, dialect, execute, clock, typed):
    """Each export's time over that of the same CASE by hand, with plain text and with LOWER(TRIM())."""
    hands = [{"records": f'{fold}("Records"))', "job": f'{fold}("Job"))'} for fold in ("(", "LOWER(TRIM")]
    labels, rules = ([BY_HAND.format(*results, **hand) for hand in hands] for results in (LABELS, RULES))
    selects = [
        f"SELECT *, {a} AS prediction, {b} AS rule FROM credit" for a, b in zip(labels, rules, strict=True)
    ]
    select = CREDIT.to_sql(dialect, table="credit")
    counting = "SELECT prediction, rule, COUNT(*) FROM (\n{}\n) AS scored GROUP BY 1, 2"
    keeping = "DROP TABLE IF EXISTS kept; CREATE TEMPORARY TABLE kept AS\n{}"
    for what, form, by_hand, exported in [
        (
            "The expression, counted",
            "SELECT {}, COUNT(*) FROM credit GROUP BY 1",
            labels,
            [CREDIT.to_sql(dialect)],
        ),
        ("The SELECT, counted", counting, selects, [select, typed]),
        ("The SELECT, kept as a table", keeping, selects, [select, typed]),
    ]:
        queries = [form.format(sql) for sql in (*by_hand, *exported)]
        rounds = [[seconds(lambda: execute(sql), 1, clock) for sql in queries] for _ in range(7)]  # noqa: B023
        plain, folded, *own = map(min, zip(*rounds, strict=True))
        ratios = [f"{each / plain:.2f}, {each / folded:.2f}" for each in own]
        print(f"| {engine} | {what} | {plain * 1000:.0f} ms | {' | '.join([*ratios, ''][:2])} |", flush=True)


def in_duckdb(frame):
    with TemporaryDirectory() as folder:
        with duckdb.connect(f"{folder}/credit.db") as stored:
            stored.from_arrow(frame).create("credit")
        typed = CREDIT.to_sql(db=f"duckdb:///{folder}/credit.db", table="credit")
        with duckdb.connect(f"{folder}/credit.db") as stored, duckdb.connect() as memory:
            memory.from_arrow(frame).create("credit")
            for name, database in [("DuckDB, a file", stored), ("DuckDB, uncompressed", memory)]:
                database.execute("SET threads = 1")
                compare(name, "duckdb", database.execute, time.process_time, typed)


def in_postgres(frame):
    import psycopg

    with servers.postgres() as url, psycopg.connect(url.replace("+psycopg", ""), autocommit=True) as database:
        columns = (
            f'"{name}" {"TEXT" if kind == pl.String else "INTEGER"}' for name, kind in frame.schema.items()
        )
        database.execute(f"CREATE TABLE credit ({', '.join(columns)})")
        with database.cursor().copy("COPY credit FROM STDIN CSV HEADER") as copy:
            copy.write(frame.write_csv())
        database.execute("VACUUM ANALYZE credit")
        database.execute("SET max_parallel_workers_per_gather = 0; SET jit = off")
        usage = Path(f"/proc/{database.info.backend_pid}/schedstat")
        typed = CREDIT.to_sql(db=url, table="credit")
        compare(
            "PostgreSQL", "postgres", database.execute, lambda: int(usage.read_text().split()[0]) / 1e9, typed
        )


def main():
    wanted = sys.argv[1:] or ["writing", "javascript", "pmml", "duckdb", "postgres"]
    for part in (writing, javascript, pmml):
        if part.__name__ in wanted:
            part()
    frame = pl.read_csv(TABLE).sample(1_000_000, with_replacement=True, seed=1)
    if engines := [run for name, run in [("duckdb", in_duckdb), ("postgres", in_postgres)] if name in wanted]:
        print("\n| engine | what | by hand | the export, over plain and folded | the same with --db |")
        print("|---|---|--:|--:|--:|")
    for run in engines:
        run(frame)


if __name__ == "__main__":
    main()
