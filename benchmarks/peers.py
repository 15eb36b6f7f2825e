"""Accuracy, size and time of rulegen's methods beside C5.0, RIPPER, C4.5 and scikit-learn's tree.

    python benchmarks/peers.py FOLDER --learners cover cover:detail=high C5.0 JRip --plot size.svg

FOLDER holds .csv or .csv.gz tables with the class in the last column; row i is held out in fold i % 5. A
learner is a peer, or a method of rulegen with any options after colons (the goal is accuracy unless given).
All learners take their turn on one table before the next, warmed up and with the data already in memory.
JRip and J48 need Java; C5.0 needs R with the package C50, as `Rscript` or named by the variable RSCRIPT.
"""

import argparse
import ast
import os
import re
import subprocess
import tempfile
import time
from contextlib import suppress
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np
import polars as pl

import rulegen

FOLDS = 5
WARM_UP_ROWS = 2000


class Run(NamedTuple):
    said: list
    rules: int
    conditions: int
    seconds: float


class Figures(NamedTuple):
    accuracy: float
    balanced: float
    rules: float
    conditions: float
    seconds: float


def timed(work, *arguments, **keywords):
    start = time.perf_counter()
    result = work(*arguments, **keywords)
    return result, time.perf_counter() - start


def held_out(table, fold):
    return np.arange(table.height) % FOLDS == fold


def splits(table, folds):
    for fold in range(folds):
        yield table.filter(~held_out(table, fold)), table.filter(held_out(table, fold))


def run_rulegen(options, table, folds):
    for train, test in splits(table, folds):
        rules, seconds = timed(rulegen.learn, train, table.columns[-1], **options)
        said = rulegen.parse(str(rules)).predict(test).tolist()
        yield Run(said, rules.summary.rules, rules.summary.conditions, seconds)


def plain(table):
    """Names and values that no peer's parser trips over, with the class as `y`."""
    names = [*(f"a{at}" for at in range(table.width - 1)), "y"]
    return pl.DataFrame(
        {
            name: each
            if name != "y" and each.dtype.is_numeric()
            else "v" + (each.rank("dense") - 1).cast(pl.String)
            for name, each in zip(names, table, strict=True)
        }
    )


@cache
def weka_class(name):
    import jpype

    if not jpype.isJVMStarted():
        jars = Path(find_spec("weka").origin).with_name("lib")
        jpype.startJVM("-Xmx6g", "--add-opens=java.base/java.lang=ALL-UNNAMED", classpath=[jars / "*"])
    return jpype.JClass(name)


def run_weka(scheme, size_of, table, folds):
    levels = {
        each.name: [f"v{at}" for at in range(each.drop_nulls().n_unique())]
        for each in table
        if each.dtype == pl.String
    }
    kinds = {name: "{" + ",".join(values) + "}" for name, values in levels.items()}
    header = "".join(f"@attribute {name} {kinds.get(name, 'numeric')}\n" for name in table.columns)

    def instances(rows):
        text = f"@relation rows\n{header}@data\n{rows.write_csv(include_header=False, null_value='?')}"
        found = weka_class("weka.core.Instances")(weka_class("java.io.StringReader")(text))
        found.setClassIndex(table.width - 1)
        return found

    for train, test in splits(table, folds):
        model = weka_class(scheme)()
        _, seconds = timed(model.buildClassifier, instances(train))
        lengths = size_of(model)
        said = [levels["y"][int(model.classifyInstance(row))] for row in instances(test)]
        yield Run(said, len(lengths), sum(lengths), seconds)


def rule_lengths(ripper):
    return [int(rule.size()) for rule in ripper.getRuleset() if rule.size()]


def leaf_depths(tree):
    """Weka draws a leaf as `|   |   a3 > 5: v1 (12.0)`."""
    return [bars.count("|") + 1 for bars in re.findall(r"^([| ]*)a\d+ .*: v\d+ \(", str(tree), re.MULTILINE)]


C50_SCRIPT = f"""
suppressMessages(library(C50))
given <- commandArgs(TRUE)
rows <- read.csv(given[1], stringsAsFactors = TRUE, na.strings = "")
fit <- function(train) C5.0(train[names(train) != "y"], train$y, rules = TRUE)
for (round in 1:2) fit(head(rows, {WARM_UP_ROWS}))
for (fold in seq_len(given[2]) - 1) {{
  held <- (seq_len(nrow(rows)) - 1) %% {FOLDS} == fold
  train <- rows[!held, ]
  start <- Sys.time()
  model <- fit(train)
  seconds <- as.numeric(Sys.time() - start, units = "secs")
  lines <- strsplit(model$rules, "\\n")[[1]]
  sizes <- c(sum(startsWith(lines, "conds=")), sum(startsWith(lines, "type=")))
  cat(sizes, seconds, as.character(predict(model, rows[held, ])), "\\n")
}}
"""


def run_c50(table, folds):
    with tempfile.TemporaryDirectory() as folder:
        script, rows = Path(folder, "c50.R"), Path(folder, "rows.csv")
        script.write_text(C50_SCRIPT)
        # C5.0 fails on a constant category.
        pl.DataFrame([each for each in table if each.drop_nulls().n_unique() > 1]).write_csv(rows)
        output = subprocess.check_output(
            [os.environ.get("RSCRIPT", "Rscript"), script, rows, str(folds)], text=True
        )
    for rules, conditions, seconds, *said in map(str.split, output.splitlines()):
        yield Run(said, int(rules), int(conditions), float(seconds))


def run_sklearn(table, folds):
    """The number of leaves is tuned by cross-validation, and only the last fit is timed."""
    from sklearn.model_selection import GridSearchCV, KFold
    from sklearn.tree import DecisionTreeClassifier

    texts = [each.name for each in table.drop("y") if each.dtype == pl.String]
    for train, test in splits(table.to_dummies(texts) if texts else table, folds):
        leaves = [2**power for power in range(1, 10) if 2**power < max(3, train.height / 4)]
        search = GridSearchCV(DecisionTreeClassifier(random_state=0), {"max_leaf_nodes": leaves}, cv=KFold(3))
        tree = search.fit(train.drop("y").to_numpy(), train["y"].to_numpy()).best_estimator_.tree_
        depths = tree.compute_node_depths()[tree.children_left < 0] - 1
        said = search.predict(test.drop("y").to_numpy()).tolist()
        yield Run(said, len(depths), int(depths.sum()), search.refit_time_)


PEERS = {
    "C5.0": run_c50,
    "JRip": partial(run_weka, "weka.classifiers.rules.JRip", rule_lengths),
    "J48": partial(run_weka, "weka.classifiers.trees.J48", leaf_depths),
    "sklearn": run_sklearn,
}


def options_of(learner):
    method, *settings = learner.split(":")
    options = {"method": method, "goal": "accuracy"}
    for name, value in (setting.split("=", 1) for setting in settings):
        options[name] = value
        with suppress(ValueError, SyntaxError):
            options[name] = ast.literal_eval(value)
    return options


def measure(learner, table, folds):
    """The learner's figures on one table, as means over the folds."""
    table = plain(table) if learner in PEERS else table
    run = PEERS.get(learner) or partial(run_rulegen, options_of(learner))
    figures = []
    for fold, (said, *sizes) in enumerate(run(table, folds)):
        truth = table[:, -1].filter(held_out(table, fold)).cast(pl.String).to_numpy()
        right = truth == pl.Series(said).cast(pl.String).to_numpy()
        recalls = [right[truth == label].mean() for label in set(truth)]
        figures.append([100 * right.mean(), 100 * np.mean(recalls), *sizes])
    return Figures(*np.mean(figures, axis=0))


def overall(figures):
    """Means of the accuracies, and geometric means of the sizes (each at least 1) and the times."""
    columns = np.array(figures)
    floored = np.maximum(columns[:, 2:], [1, 1, 1e-9])
    return Figures(*columns[:, :2].mean(axis=0), *np.exp(np.log(floored).mean(axis=0)))


def print_heading(*first):
    names = [*first, "accuracy", "balanced", "rules", "conditions", "ms", "times faster"]
    print(f"| {' | '.join(names)} |\n|{'---|' * len(first)}{'--:|' * (len(names) - len(first))}")


def print_row(first, figures, reference):
    ratio = f"{reference / figures.seconds:.1f}" if reference else ""
    cells = [f"{figures.accuracy:.2f}", f"{figures.balanced:.2f}", f"{figures.rules:.1f}"]
    cells += [f"{figures.conditions:.1f}", f"{1000 * figures.seconds:.1f}", ratio]
    print(f"| {' | '.join([*first, *cells])} |", flush=True)


def plot(results, path):
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator

    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    for learner, figures in results.items():
        point = figures.conditions, figures.accuracy
        colour = "#6b7280" if learner in PEERS else "#1d4ed8"
        axes.scatter(*point, color=colour, marker="s" if learner in PEERS else "o")
        name = learner.replace(":detail=", ", ")
        axes.annotate(
            name, point, xytext=(0, 6), textcoords="offset points", ha="center", color=colour, size=9
        )
    axes.set(xscale="log", xlabel="conditions (geometric mean)", ylabel="held-out accuracy (%, mean)")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_title("rulegen's methods (circles) and their peers (squares)", loc="left", size=10)
    axes.minorticks_off()
    axes.margins(0.15)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=150)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--learners", nargs="+", default=["cover", "cover:detail=high", *PEERS])
    parser.add_argument(
        "--against", nargs="+", default=["C5.0", "JRip"], help="whose fastest time is the reference"
    )
    parser.add_argument("--tables", nargs="+", help="only these tables, by name")
    parser.add_argument("--folds", type=int, choices=range(1, FOLDS + 1), default=FOLDS)
    parser.add_argument("--plot", type=Path, help="draw accuracy against size, as .svg or .png")
    given = parser.parse_args()
    paths = {path.name.split(".csv")[0]: path for path in sorted(given.folder.glob("*.csv*"))}
    names = given.tables or list(paths)
    if not names or not set(names) <= set(paths):
        parser.error(f"the tables in {given.folder} are: {', '.join(paths) or 'none'}")
    against = [learner for learner in given.against if learner in given.learners]

    results, references = {learner: [] for learner in given.learners}, []
    print_heading("table", "learner")
    for name in names:
        table = pl.read_csv(paths[name], infer_schema_length=None)
        for learner, found in results.items():
            if not found and learner != "C5.0":  # which warms up in its own process
                measure(learner, table.head(WARM_UP_ROWS), FOLDS)
            found.append(measure(learner, table, given.folds))
        references.append(min((results[learner][-1].seconds for learner in against), default=None))
        for learner, found in results.items():
            print_row([name, learner], found[-1], references[-1])

    means = {learner: overall(found) for learner, found in results.items()}
    print(
        f"\nAll {len(names)} tables."
        + f" Times are against the fastest of {', '.join(against)} on each." * bool(against)
    )
    print()
    print_heading("learner")
    for learner, figures in means.items():
        print_row([learner], figures, geometric_mean(references) if against else None)
    if given.plot:
        plot(means, given.plot)


if __name__ == "__main__":
    main()
