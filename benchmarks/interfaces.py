"""Time each feature through each interface, beside a peer or a floor, and print a Markdown table.

    uv run --group test --with-requirements benchmarks/requirements.txt benchmarks/interfaces.py [SECTION...]

Each figure is the best of a few runs. `start` and `rules` need no table; the other sections are tables.
"""

import argparse
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial, reduce
from operator import and_
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage

import duckdb
import numpy as np
import polars as pl
import rule_engine
import zen
from sklearn.datasets import load_iris
from sklearn.tree import DecisionTreeClassifier

import rulegen
from rulegen.exporters.python import compile_python
from rulegen.model import COMPARISONS
from rulegen.sklearn import RuleClassifier
from rulegen.tables import read_table

PENGUINS = Path(__file__).resolve().parents[1] / "examples/penguins/penguins.csv"


@dataclass
class Benchmark:
    feature: str
    interface: str
    ours: Callable
    beside: str
    theirs: Callable
    most_ratio: float | None = None
    most_seconds: float | None = None
    rows: int = 1  # to give the time of one row


def process(*arguments, **environment):
    call = [sys.executable, *map(str, arguments)]
    return partial(subprocess.run, call, env=os.environ | environment, check=True, capture_output=True)


command = partial(process, "-m", "rulegen")
LIGHT = "importing click, lark and jinja2", process("-c", "import click, lark, jinja2")
HEAVY = "importing numba and polars", process("-c", "import numba, polars")


def made_table(rows, numbers, values=8, classes=2):
    """Numbers and one category. The class depends on a few of them, with 5% noise."""
    chance = np.random.default_rng(0)
    x, codes = chance.random((rows, numbers)).round(4), chance.integers(values, size=rows)
    if classes == 2:
        y = (x[:, 0] > 0.7) & (x[:, 1] < 0.6) | (x[:, 2] > 0.4) & (codes % 4 == 0) | (x[:, 3] + x[:, 4] > 1.6)
    else:
        y = (x[:, 0] * 9.999).astype(int) * 10 + (x[:, 1] * 9.999).astype(int)
    y = np.where(chance.random(rows) < 0.05, chance.integers(classes, size=rows), y)
    return pl.DataFrame(x, [f"x{at}" for at in range(numbers)]).with_columns(
        kind="kind " + pl.Series(codes).cast(pl.String), y="class " + pl.Series(y).cast(pl.String)
    )


def made_trips(rows=1_000_000):
    """Short rows of small whole numbers and codes, like a table of flights. The class depends on both."""
    chance = np.random.default_rng(0)
    sizes = {"month": 12, "day": 31, "leaves": 2400, "arrives": 2400, "miles": 5000, "delay": 60}
    levels = {"carrier": 16, "origin": 3, "destination": 100}
    numbers = {name: chance.integers(size, size=rows) for name, size in sizes.items()}
    codes = {name: chance.integers(size, size=rows) for name, size in levels.items()}
    is_late = (numbers["delay"] > 45) | (numbers["delay"] > 20) & (codes["carrier"] < 3) & (
        codes["origin"] == 0
    )
    texts = {name: name[:2].upper() + pl.Series(each).cast(pl.String) for name, each in codes.items()}
    y = np.where(is_late ^ (chance.random(rows) < 0.05), "late", "on time")
    return pl.DataFrame(numbers | texts | {"y": y})


def iris():
    data = load_iris()
    return pl.DataFrame(data.data, [f"x{at}" for at in range(4)]).with_columns(
        y=data.target_names[data.target]
    )


TABLES = {
    "small": iris,
    "wide": partial(made_table, 5_000, 1_000),
    "classes": partial(made_table, 20_000, 10, classes=100),
    "category": partial(made_table, 200_000, 10, values=10_000),
    "million": partial(made_table, 1_000_000, 10),
    "text": made_trips,
}


def made_rules(count, policy="first", fuzzy=False):
    """Rules of three tests on x0 to x9. Each holds on about one row in twenty."""
    chance = random.Random(0)

    def test(at):
        low, share = chance.random() < 0.5, chance.uniform(0.2, 0.5)
        if fuzzy:
            return f"x{at} is {'low' if low else 'high'}"
        return f"x{at} <= {share:.3f}" if low else f"x{at} > {1 - share:.3f}"

    lines = [f"input x{at}: number" for at in range(10)]
    for at in range(10 * fuzzy):
        lines += [f"term x{at} is low: falls 0.2 to 0.5", f"term x{at} is high: rises 0.5 to 0.8"]
    lines.append(f"decide y by {policy}")
    for at in range(count):
        tests = " and ".join(map(test, chance.sample(range(10), 3)))
        lines.append(f'rule r{at}: if {tests} then "{chance.choice("ab")}" [3 of 4]')
    return "\n".join([*lines, 'else "a" [3 of 4]'])


def each_row(predict, rows):
    return lambda: list(map(predict, rows))


def commands_on(path, row, **target):
    settings = [f"{name}={value}" for name, value in row.items()]
    for name, *options in [["check"], ["fmt"], ["export", "--to=python"], ["export", "--to=sql"]]:
        yield Benchmark(" ".join([name, *options]), "CLI", command(name, path, *options), *LIGHT, **target)
    yield Benchmark("explain", "CLI", command("explain", path, *settings), *LIGHT, **target)


def start():
    yield Benchmark(
        "--help", "CLI", command("--help"), "importing click", process("-c", "import click"), None, 0.15
    )
    rulegen.parse(made_rules(20)).save("twenty.rules")
    yield from commands_on("twenty.rules", {f"x{at}": 0.5 for at in range(10)}, most_seconds=0.3)
    learn = partial(command, "learn", PENGUINS, "--target=species")

    def first_run():
        learn(NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=os.getcwd()))()

    yield Benchmark("learn the penguins", "CLI", learn(), *HEAVY, most_seconds=1)
    yield Benchmark("learn the penguins, first run", "CLI", first_run, *HEAVY, most_seconds=8)


def rules():
    frame, crisp = made_table(1_000_000, 10), rulegen.parse(made_rules(20))
    branches = crisp.program.decision().rules
    tests = [rule.normal.parts for rule in branches]
    chain = pl
    for rule, parts in zip(branches, tests, strict=True):
        holds = reduce(and_, (COMPARISONS[each.op](pl.col(each.name), each.value) for each in parts))
        chain = chain.when(holds).then(pl.lit(rule.label))
    peer = "polars when/then", partial(frame.select, chain.otherwise(pl.lit("a")))
    yield Benchmark(
        "20 rules, a million rows", "polars", partial(crisp.predict, frame), *peer, most_seconds=0.04
    )
    for count in (20, 100):
        peer = "as many crisp rules", partial(rulegen.parse(made_rules(count)).predict, frame)
        for kind, text in [
            ("vote", made_rules(count, "vote")),
            ("fuzzy", made_rules(count, "strongest", True)),
        ]:
            yield Benchmark(
                f"{count} {kind} rules", "polars", partial(rulegen.parse(text).predict, frame), *peer, 5
            )

    rows = frame.drop("kind", "y").head(500).to_dicts()
    conditions = [" and ".join(f"{each.name} {each.op} {each.value}" for each in parts) for parts in tests]
    matchers = list(map(rule_engine.Rule, conditions))
    peers = {
        "rule-engine": lambda row: next((each for each in matchers if each.matches(row)), None),
        "zen-engine": zen_table(conditions).evaluate,
    }
    for name, peer in peers.items():
        ours = each_row(crisp.predict_one, rows)
        yield Benchmark("predict_one, a row", "API", ours, name, each_row(peer, rows), 0.1, rows=len(rows))

    text = made_rules(10_000)
    peer = "Python compiling their export", partial(compile, rulegen.parse(text).to_python(), "", "exec")
    yield Benchmark("parse 10,000 rules", "API", partial(rulegen.parse, text), *peer, most_seconds=2)


def zen_table(conditions):
    table = {
        "hitPolicy": "first",
        "inputs": [{"id": "if", "name": "if"}],
        "outputs": [{"id": "then", "name": "then", "field": "rule"}],
        "rules": [{"_id": str(at), "if": each, "then": str(at)} for at, each in enumerate(conditions)],
    }
    kinds = ["inputNode", "decisionTableNode", "outputNode"]
    nodes = [{"id": kind, "name": kind, "type": kind} for kind in kinds]
    nodes[1]["content"] = table
    edges = [{"id": kinds[at], "sourceId": kinds[at], "targetId": kinds[at + 1]} for at in (0, 1)]
    return zen.ZenEngine().create_decision({"nodes": nodes, "edges": edges})


def on_table(frame):
    frame.write_csv("table.csv")
    is_large = frame.height >= 1_000_000  # only then do reading and running have targets
    learned, inputs, y = rulegen.learn(frame, "y"), frame.drop("y"), frame["y"].to_numpy()
    learned.save("table.rules")
    # scikit-learn is handed its categories as codes, and is not timed making them.
    coded = inputs.with_columns(pl.selectors.string().rank("dense").cast(pl.Float64))
    matrix = coded.to_numpy(order="c")

    def grown(rules):
        return DecisionTreeClassifier(max_leaf_nodes=max(2, len(rules.program.decision().branches)))

    @cache
    def fitted(rules, named):
        return grown(rules).fit((coded if named else matrix)[:20_000], y[:20_000])

    tree = "scikit-learn's tree of as many leaves"
    peer = tree, lambda: grown(learned).fit(matrix, y)
    yield Benchmark("learn", "API", partial(rulegen.learn, frame, "y"), *peer)
    yield Benchmark("learn", "estimator", partial(RuleClassifier().fit, inputs, y), *peer)
    yield Benchmark(
        "learn --folds 0", "CLI", command("learn", "table.csv", "--target=y", "--folds=0"), *HEAVY
    )
    peer = "polars.read_csv", partial(pl.read_csv, "table.csv")
    yield Benchmark("read to learn", "API", partial(read_table, "table.csv", target="y"), *peer, 2 * is_large)

    estimator = RuleClassifier().fit(matrix, y)
    for interface, ours, table, rules, theirs in [
        ("polars", learned, inputs, learned, coded),
        ("pandas", learned, inputs.to_pandas(), learned, coded.to_pandas()),
        ("NumPy", estimator.rules_, matrix, estimator.rules_, matrix),
        ("estimator", estimator, matrix, estimator.rules_, matrix),
    ]:
        peer = tree, partial(fitted(rules, theirs is not matrix).predict, theirs)
        yield Benchmark("predict", interface, partial(ours.predict, table), *peer, 0.5)
    yield from exports_on(learned, frame)
    yield from files_on(learned, frame.row(0, named=True), is_large)


def exports_on(learned, frame):
    names = list(learned.program.inputs)
    rows = frame.select(*names, "y").head(2_000).to_dicts()
    ours, floor = compile_python(learned.program).predict, lambda row: [row[name] for name in names]
    peer = "fetching the row's inputs", each_row(floor, rows)
    yield Benchmark("predict, a row", "Python export", each_row(ours, rows), *peer, rows=len(rows))
    database = duckdb.connect()
    database.from_arrow(frame.to_arrow()).create("t")

    def query(expression):
        return lambda: database.execute(f"SELECT max(\n{expression}\n) FROM t").fetchall()

    floor = query(f"hash({', '.join(names) or 0})")
    ours = query(learned.to_sql("duckdb"))
    yield Benchmark("predict", "SQL export", ours, "DuckDB hashing the inputs", floor)


def files_on(learned, row, is_large):
    copy = "import polars as pl; pl.read_csv('table.csv').write_csv('copy.csv')"
    peer = "polars reading and writing the file", process("-c", copy)
    yield Benchmark(
        "run", "CLI", command("run", "table.rules", "table.csv", "-o", "out.csv"), *peer, 1.3 * is_large
    )
    yield Benchmark("evaluate", "CLI", command("evaluate", "table.rules", "table.csv"), *peer)
    yield Benchmark("diff", "CLI", command("diff", "table.rules", "table.rules", "table.csv"), *peer)
    yield Benchmark("report", "CLI", command("report", "table.rules", "table.csv", "-o", "out.html"), *peer)
    peer = peer[0], partial(exec, copy, {})
    yield Benchmark("run", "API", partial(learned.run, "table.csv", "out.csv"), *peer)
    yield Benchmark("evaluate", "API", partial(learned.evaluate, "table.csv"), *peer)
    yield Benchmark("report", "API", partial(learned.report, "table.csv"), *peer)

    row = {name: row[name] for name in learned.program.inputs}
    yield from commands_on("table.rules", row)
    yield Benchmark("verify", "CLI", command("verify", "table.rules"), *LIGHT)
    other = next(label for label in learned.labels if label != learned.predict_one(row))
    load = partial(rulegen.load, "table.rules")
    for feature, job in [
        ("check", lambda: load().check()),
        ("explain", lambda: load().explain(row)),
        ("why not", lambda: load().why_not(row, other)),
        ("consult, first question", lambda: load().consult().question()),
    ]:
        yield Benchmark(f"load and {feature}", "API", job, "loading alone", load)


def cpu_time():
    return time.process_time() + sum(getrusage(RUSAGE_CHILDREN)[:2])


def best_time(job, clock):
    times = []
    while sum(times) < 0.7 and len(times) < 30:
        began = clock()
        job()
        times.append(clock() - began)
    return min(times)


def duration(seconds):
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def line(section, each, timed):
    ours, theirs = timed(each.ours) / each.rows, timed(each.theirs) / each.rows
    target = ""
    if each.most_ratio:
        target = f"ratio {each.most_ratio:g}: {'met' if ours <= each.most_ratio * theirs else '**missed**'}"
    elif each.most_seconds:
        target = f"{duration(each.most_seconds)}: {'met' if ours <= each.most_seconds else '**missed**'}"
    cells = [
        section,
        each.feature,
        each.interface,
        duration(ours),
        each.beside,
        duration(theirs),
    ]
    return f"| {' | '.join(cells)} | {ours / theirs:.2f} | {target} |"


def main():
    sections = {"start": start, "rules": rules}
    sections |= {name: lambda make=make: on_table(make()) for name, make in TABLES.items()}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of: {', '.join(sections)}")
    parser.add_argument("--only", default="", metavar="PATTERN", help="a pattern for 'FEATURE INTERFACE'")
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    arguments = parser.parse_args()
    timed = cache(partial(best_time, clock=cpu_time if arguments.cpu else time.perf_counter))
    print("| section | feature | interface | rulegen | beside | its time | ratio | target |")
    print("|---|---|---|--:|---|--:|--:|---|")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        # As after a normal install, the commands find their bytecode.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        rulegen.learn(PENGUINS, "species")
        for section in arguments.sections or sections:
            for each in sections[section]():
                if re.search(arguments.only, f"{each.feature} {each.interface}"):
                    print(line(section, each, timed), flush=True)


if __name__ == "__main__":
    main()
