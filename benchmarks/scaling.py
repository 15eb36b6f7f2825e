"""Measure how time and memory grow with the input, and print Markdown tables.

    uv run python benchmarks/scaling.py [memory] [growth]

`memory` runs rules on 10 million rows. `growth` makes one thing at a time ten times its usual size. Each
figure is of a fresh process, less that of the same command on a tiny input. Needs Linux.
"""

import os
import random
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

USUAL = {"rows": 50_000, "columns": 20, "classes": 10, "category values": 100, "rules": 200}
TINY = {"rows": 300, "columns": 5, "classes": 2, "category values": 5, "rules": 2}
# A child's peak memory starts at its parent's, so this process holds no table, and imports no polars.
MAKE_TABLE = """
import sys, numpy as np, polars as pl
rows, columns, classes, values = map(int, sys.argv[1:])
chance = np.random.default_rng(0)
x, kind = chance.random((rows, columns)).round(4), chance.integers(values, size=rows)
y = ((x[:, 0] * classes).astype(int) + (x[:, 1] > 0.8) + (kind % 4 == 0)) % classes
y = np.where(chance.random(rows) < 0.05, chance.integers(classes, size=rows), y)
pl.DataFrame(x, [f"x{at}" for at in range(columns)]).with_columns(
    kind="kind " + pl.Series(kind).cast(pl.String), y="class " + pl.Series(y).cast(pl.String)
).write_csv("table.csv")
"""
COMMANDS = {
    "learn": ["learn", "table.csv", "--target=y", "--folds=0"],
    "run": ["run", "made.rules", "table.csv", "-o", "out.csv"],
}


def measure(*arguments):
    """CPU seconds and peak megabytes."""
    child = subprocess.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    messages = child.stderr.read()
    _, failed, usage = os.wait4(child.pid, 0)
    if failed:
        sys.exit(messages.decode())
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def make(sizes):
    measure("-c", MAKE_TABLE, *list(sizes.values())[:4])
    chance, names = random.Random(0), [f"x{at}" for at in range(sizes["columns"])]
    lines = [*(f"input {name}: number" for name in names), "input kind: category", "decide y"]
    for at in range(sizes["rules"]):
        tests = " and ".join(f"{name} > {chance.uniform(0.4, 0.9):.3f}" for name in chance.sample(names, 2))
        kind = f"kind {chance.randrange(sizes['category values'])}"
        lines.append(f'if {tests} and kind = "{kind}" then "class {at % sizes["classes"]}"')
    Path("made.rules").write_text("\n".join([*lines, 'else "class 0"']))


def memory():
    make(USUAL | {"rows": 100_000, "columns": 8, "rules": 20})
    header, rows = Path("table.csv").read_bytes().split(b"\n", 1)
    with open("table.csv", "wb") as table:
        table.writelines([header, b"\n", *[rows] * 100])
    print("| `run` on 10 million rows by 10 columns | CPU seconds | peak MB (target: 1,000) |\n|---|---|---|")
    for source, output in [
        ("table.csv", "out.csv"),
        ("table.csv", "out.parquet"),
        ("out.parquet", "out.csv"),
    ]:
        seconds, peak = measure(
            "-m", "rulegen", "run", "made.rules", source, "-o", output, "--prefix", source
        )
        print(f"| {Path(source).suffix} to {Path(output).suffix} | {seconds:.1f} | {peak:,.0f} |", flush=True)
    print()


def figures(sizes, commands=COMMANDS):
    make(sizes)
    return {name: measure("-m", "rulegen", *COMMANDS[name]) for name in commands}


def growth():
    figures(TINY)  # fills the cache of compiled kernels
    floor, usual = figures(TINY), figures(USUAL)
    print("| ten times the | command | CPU seconds | MB |\n|---|---|---|---|")
    for what, size in USUAL.items():
        larger = figures(USUAL | {what: 10 * size}, ["run"] if what == "rules" else COMMANDS)
        for name in larger:
            (time, space), (more_time, more_space) = (
                [max(figure - least, 0) for figure, least in zip(each[name], floor[name], strict=True)]
                for each in (usual, larger)
            )
            print(
                f"| {what} ({size:,} to {10 * size:,}) | {name} | {time:.2f} to {more_time:.2f} "
                f"| {space:,.0f} to {more_space:,.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for section in sys.argv[1:] or ["memory", "growth"]:
            {"memory": memory, "growth": growth}[section]()
