"""How far following `suggest` leads, how often noise gets a suggestion, and how long a search takes.

    python benchmarks/suggestions.py FOLDER

Each table of the folder has its outcome last. A third of its rows are kept from `suggest` altogether. From a
learned file of one rule, the first suggestion is applied until there is none, at most 30 times.
"""

import sys
import time
from pathlib import Path

import numpy as np
import polars as pl

import rulegen

MOST_STEPS = 30
NOISE_TABLES = 100
TIMED_ROWS = 100_000
HAND_WRITTEN = {
    "list": 'decide y\n  if x0 < 0.3 and x1 > 0.4 then "a"\n  if 0.2 < x2 < 0.4 then "a"\n  else "b"',
    "scorecard": 'decide y: {"a", "b"} by points\n  odds double every 20 points\n  start START for "a"',
}


def quality(rules: rulegen.RuleSet, test: pl.DataFrame) -> float:
    """Accuracy, or R² for a number."""
    answers, outcomes = rules.predict(test), test[:, -1].to_numpy()
    if not rules.labels:
        return float(1 - np.mean((answers - outcomes) ** 2) / outcomes.var())
    return float(np.mean(answers == outcomes))


def follow(folder: Path) -> None:
    tables = [pl.read_csv(path, infer_schema_length=None) for path in sorted(folder.glob("*.csv*"))]
    print(
        "| method | one rule | after the suggestions | `learn` | edits | edits that lose on the test rows |"
    )
    for method in ("cover", "points"):
        figures, changes = [], []
        for table in tables:
            is_test, target = pl.Series(np.arange(table.height) % 3 == 0), table.columns[-1]
            rows, test = table.filter(~is_test), table.filter(is_test)
            rules: rulegen.RuleSet = rulegen.learn(rows, target, method=method, max_rules=1)
            goal = "accuracy" if rules.labels and method == "cover" else "auto"
            steps = [quality(rules, test)]
            while len(steps) <= MOST_STEPS and (found := rules.suggest(rows, goal=goal)):
                rules = rulegen.parse(found[0].text)
                steps.append(quality(rules, test))
            figures.append([steps[0], steps[-1], quality(rulegen.learn(rows, target, method=method), test)])
            changes += np.diff(steps).tolist()
        means = " | ".join(f"{100 * each:.1f}" for each in np.mean(figures, axis=0))
        print(f"| {method} | {means} | {len(changes)} | {sum(each < 0 for each in changes)} |", flush=True)


def random_table(rows: int, seed: int, rate: float, signal: float = 0.0) -> pl.DataFrame:
    random = np.random.default_rng(seed)
    x = random.random((15, rows))
    chances = rate + signal * ((x[0] < 0.5) * (x[3] > 0.3) + (x[4] > 0.8))
    outcomes = np.where(random.random(rows) < chances, "a", "b")
    return pl.DataFrame({f"x{at}": each for at, each in enumerate(x)} | {"y": outcomes})


def hand_written(kind: str, rate: float) -> rulegen.RuleSet:
    start = str(round(20 * np.log2(rate / (1 - rate))))
    return rulegen.parse(
        "".join(f"input x{at}: number\n" for at in range(3)) + HAND_WRITTEN[kind].replace("START", start)
    )


def noise() -> None:
    for kind in HAND_WRITTEN:
        for rows, rate in ((400, 0.5), (4000, 0.5), (4000, 0.03)):
            rules, goal = hand_written(kind, rate), "balanced" if kind == "list" else "auto"
            tables = (random_table(rows, seed, rate) for seed in range(NOISE_TABLES))
            alarms = sum(bool(rules.suggest(table, goal=goal)) for table in tables)
            print(
                f"{kind}, {rows} rows of noise, {rate:.0%} positive: {alarms} of {NOISE_TABLES}", flush=True
            )


def speed() -> None:
    table = random_table(TIMED_ROWS, 0, 0.2, 0.35)
    learned = rulegen.learn(table.head(3000), "y", method="c45", prune=False, max_rules=100)
    for name, rules in {
        **{kind: hand_written(kind, 0.3) for kind in HAND_WRITTEN},
        "100 rules": learned,
    }.items():
        rules.suggest(table.head(5000))  # loads the kernels
        start = time.perf_counter()
        rules.suggest(table)
        print(f"{name}, {TIMED_ROWS:,} rows by 15 columns: {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    follow(Path(sys.argv[1]))
    noise()
    speed()
