"""What each of `cover`'s tuned constants is worth: switch one off at a time, and measure again.

    python benchmarks/ablation.py FOLDER... [--only WORD]

Each FOLDER holds .csv or .csv.gz tables whose last column is the class. Each table is cross-validated twice,
on five random folds. Accuracies and lets are means over the tables; the rest are geometric means.
"""

import argparse
import os
import tempfile
import time
from multiprocessing import get_context
from pathlib import Path
from unittest import mock

import numpy as np
import polars as pl

import rulegen

PENALTIES = "cover.class_objectives.AccuracyObjective._PENALTIES"
# For each row of the output: what to replace under rulegen.learners, and with what.
ABLATIONS = {
    "nothing": None,
    "size term": (PENALTIES, [(0, 2.0, 0.008, 0.5)] * 3),
    "noise term": (PENALTIES, [(0.4, 0, 0.008, 0.5)] * 3),
    "readability term": (PENALTIES, [(0.4, 2.0, 0, 0.5)] * 3),
    "size offset": ("cover.penalty_path._SIZE_OFFSET", 1.0),
    "early end of the path": ("cover.penalty_path._PATH_END", 0),
    "small steps on the path": ("cover.penalty_path._STEP", 0.4),
    "second search without each let": ("cover.penalty_path.PenaltyPath._drop_weak_lets", mock.Mock()),
    "less noise term on large tables": ("cover.class_objectives._LARGE_NOISE", 1),
    "screens within a rule": ("cover.penalty_path._SCREENED_ERRORS", 0),
    "search on in a log": ("cover.induction.may_be_policy", mock.Mock(return_value=False)),
    "formulas for staircases": ("cover.policy_search._STAIRCASES", 0),
    "skipping of settled rules": ("cover.list_search._SAME_PENALTY", 0),
    "rare class boost": ("cover.class_objectives._RARE_CLASS_POWER", 0),
    "growth slack": ("cover.rule_search.GROWTH_SLACK", 0),
    "growth on a sample": ("cover.list_search._GROWTH_ROWS", 10**9),
    "base bits": ("common.condition_costs._BASE_BITS", 1),
    "derived bits": ("common.lets.DerivedFeature.__init__.__defaults__", (None, 0.0, 0)),
    "threshold discount": ("common.condition_costs._THRESHOLD_DISCOUNT", 1),
    "informed prior": ("common.condition_costs._INFORMED_PRIOR", 0),
}
COMPILED_IN = {"growth slack"}  # Numba's cache holds the old value of these


def figures(path):
    table = pl.read_csv(path, infer_schema_length=None)
    target, rows = table.columns[-1], []
    for seed in range(2):
        folds = np.random.default_rng(seed).permutation(len(table)) % 5
        for fold in range(5):
            train, start = table.filter(folds != fold), time.process_time()
            rules = rulegen.learn(train, target, goal="accuracy")
            seconds, scores = time.process_time() - start, rules.evaluate(table.filter(folds == fold))
            rows.append(
                [
                    scores.accuracy,
                    scores.balanced_accuracy,
                    rules.summary.conditions,
                    seconds,
                    len(rules.program.lets),
                ]
            )
    return np.mean(rows, axis=0)


def measure(name, paths):
    with tempfile.TemporaryDirectory() as cache:
        if name in COMPILED_IN:
            os.environ["NUMBA_CACHE_DIR"] = cache
        if ABLATIONS[name]:
            mock.patch(f"rulegen.learners.{ABLATIONS[name][0]}", ABLATIONS[name][1]).start()
        figures(paths[0])  # loads the kernels
        rows = np.array([figures(path) for path in paths])
    accuracy, balanced = 100 * rows[:, :2].mean(axis=0)
    conditions, seconds = np.exp(np.log(np.maximum(rows[:, 2:4], [1, 0])).mean(axis=0))
    sizes = f"{conditions:.1f} | {rows[:, 4].mean():.2f}"
    return f"| {name} | {accuracy:.2f} | {balanced:.2f} | {sizes} | {1000 * seconds:.1f} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--only", default="")
    given = parser.parse_args()
    paths = [path for folder in given.folders for path in sorted(folder.glob("*.csv*"))]
    print("| switched off | accuracy | balanced | conditions | lets | ms |\n|---|--:|--:|--:|--:|--:|")
    with get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for name in (name for name in ABLATIONS if given.only in name):
            print(pool.apply(measure, (name, paths)), flush=True)


if __name__ == "__main__":
    main()
