"""Time each feature through each interface, beside a peer or a floor, and print a Markdown table.

    uv run --group test --with-requirements benchmarks/requirements.txt benchmarks/interfaces.py [SECTION...]

Each figure is the best of a few runs. `start` and `rules` need no table; the other sections are tables.
expressions.py times tests of text and dates, and exports.py a row through each export.
"""

import argparse
import os
import re
import tempfile
import time
from functools import cache, partial, reduce
from operator import and_
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import rule_engine
import zen
from generated import TABLES, made_rules, made_table
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.tree import DecisionTreeClassifier
from timing import Benchmark, best_time, cpu_time, line, process

import rulegen
from rulegen.exporters.python import compile_python
from rulegen.model import COMPARISONS
from rulegen.sklearn import RuleClassifier, RuleRegressor
from rulegen.tables import read_table

PENGUINS = Path(__file__).resolve().parents[1] / "examples/penguins/penguins.csv"


command = partial(process, "-m", "rulegen")
LIGHT = "importing click, lark and jinja2", process("-c", "import click, lark, jinja2")
HEAVY = "importing numba and polars", process("-c", "import numba, polars")


def each_row(predict, rows):
    return lambda: list(map(predict, rows))


def commands_on(path, row, **target):
    settings = [f"{name}={value}" for name, value in row.items()]
    for name in ("check", "fmt"):
        yield Benchmark(name, "CLI", command(name, path), *LIGHT, **target)
    for to in ("python", "sql", "javascript", "pmml"):
        yield Benchmark(f"export to {to}", "CLI", command("export", path, f"--to={to}"), *LIGHT, **target)
    dbt = command("export", path, "--to=dbt", "--dialect=duckdb", "--table=t", "--output=model.sql")
    yield Benchmark("export to dbt", "CLI", dbt, *LIGHT)
    floor = "importing those and openpyxl", process("-c", "import click, lark, jinja2, openpyxl")
    yield Benchmark(
        "export to xlsx", "CLI", command("export", path, "--to=xlsx", "--output=rules.xlsx"), *floor
    )
    yield Benchmark("import from xlsx", "CLI", command("import", "rules.xlsx"), *floor)
    yield Benchmark("explain", "CLI", command("explain", path, *settings), *LIGHT, **target)


def start():
    yield Benchmark(
        "--help", "CLI", command("--help"), "importing click", process("-c", "import click"), None, 0.15
    )
    rulegen.parse(made_rules(20)).save("twenty.rules")
    yield from commands_on("twenty.rules", {f"x{at}": 0.5 for at in range(10)}, most_seconds=0.3)
    learn = partial(command, "learn", PENGUINS, "--target=species")

    def first_run(method):
        learn(f"--method={method}", NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=os.getcwd()))()

    yield Benchmark("learn the penguins", "CLI", learn(), *HEAVY, most_seconds=1)
    for method in ("cover", "points", "c45", "c50", "fuzzy", "textbook"):
        yield Benchmark(f"first run of {method}", "CLI", partial(first_run, method), *HEAVY, most_seconds=8)


def rules():
    frame, crisp = made_table(1_000_000, 10), rulegen.parse(made_rules(20))
    branches = crisp.program.decision().rules
    tests = [rule.normal.parts for rule in branches]
    chain = pl
    for rule, parts in zip(branches, tests, strict=True):
        holds = reduce(
            and_, (COMPARISONS[each.op](pl.col(each.subject.name), each.other.value) for each in parts)
        )
        chain = chain.when(holds).then(pl.lit(rule.label))
    peer = "polars when/then", partial(frame.select, chain.otherwise(pl.lit("a")))
    yield Benchmark(
        "20 rules, a million rows", "polars", partial(crisp.predict, frame), *peer, most_seconds=0.04
    )
    # A list is done with a row at the first rule that holds, so broad rules favour it most.
    for count, breadth, shares in [(20, "", (0.2, 0.5)), (200, "", (0.2, 0.5)), (200, " broad", (0.4, 0.8))]:
        made = partial(made_rules, count, shares=shares)
        peer = "as many crisp rules", partial(rulegen.parse(made()).predict, frame)
        for kind, text in {
            "vote": made("vote"),
            "strongest": made("strongest"),
            "fuzzy": made("strongest", True),
        }.items():
            ours = partial(rulegen.parse(text).predict, frame)
            yield Benchmark(f"{count}{breadth} {kind} rules", "polars", ours, *peer, 3)

    rows = frame.drop("kind", "y").head(500).to_dicts()
    conditions = [
        " and ".join(f"{each.subject.name} {each.op} {each.other.value}" for each in parts) for parts in tests
    ]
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
    yield from additive_on(inputs, y, matrix)
    yield from exports_on(learned, frame)
    yield from files_on(learned, frame.row(0, named=True), is_large)


def additive_on(inputs, classes, matrix):
    """The number to learn is a noisy sum of a line, a step and a product."""
    x = (matrix[:, :3] - matrix[:, :3].mean(axis=0)) / matrix[:, :3].std(axis=0)
    numbers = (
        x[:, 0] + (x[:, 1] > 0.5) + x[:, 2] * (x[:, 0] > 0) + np.random.default_rng(1).normal(size=len(x))
    )
    for kind, y, estimator, peer in [
        ("points", classes, RuleClassifier("points"), LGBMClassifier(verbose=-1)),
        ("a number", numbers, RuleRegressor(), LGBMRegressor(verbose=-1)),
    ]:
        frame, fitted = inputs.with_columns(y=y), ("LightGBM", partial(peer.fit, matrix, y))
        yield Benchmark(f"learn {kind}", "API", partial(rulegen.learn, frame, "y", method="points"), *fitted)
        yield Benchmark(f"learn {kind}", "estimator", partial(estimator.fit, inputs, y), *fitted)
        predicted = "LightGBM", partial(peer.predict, matrix)
        yield Benchmark(f"predict {kind}", "estimator", partial(estimator.predict, inputs), *predicted, 1 / 3)
    frame = inputs.with_columns(y=classes)
    once = "one learn and its estimate", partial(rulegen.estimate, frame, "y")
    yield Benchmark("compare 15 settings", "API", partial(rulegen.compare, frame, "y"), *once)
    if frame["y"].n_unique() == 2:
        yield Benchmark(
            "learn to a budget", "API", partial(rulegen.learn, frame, "y", max_flagged=0.1), *once
        )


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
    reasons = command("run", "table.rules", "table.csv", "--reasons=3", "-o", "out.csv")
    yield Benchmark("run --reasons 3", "CLI", reasons, *peer)
    yield Benchmark(
        "monitor", "CLI", command("monitor", "table.rules", "table.csv", "--baseline=table.csv"), *peer
    )
    yield Benchmark("suggest", "CLI", command("suggest", "table.rules", "table.csv"), *peer)
    yield Benchmark("diff", "CLI", command("diff", "table.rules", "table.rules", "table.csv"), *peer)
    yield Benchmark("report", "CLI", command("report", "table.rules", "table.csv", "-o", "out.html"), *peer)
    peer = peer[0], partial(exec, copy, {})
    yield Benchmark("run", "API", partial(learned.run, "table.csv", "out.csv"), *peer)
    yield Benchmark("evaluate", "API", partial(learned.evaluate, "table.csv"), *peer)
    yield Benchmark("monitor", "API", partial(learned.monitor, "table.csv", baseline="table.csv"), *peer)
    yield Benchmark("suggest", "API", partial(learned.suggest, "table.csv"), *peer)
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
