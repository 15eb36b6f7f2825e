"""Count the false alarms of `monitor` on rows like the training rows, and its alarms on two real shifts.

Usage: python benchmarks/monitoring.py FOLDER, of tables whose last column is the class.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl

import rulegen

SPLITS = 10


def trials(table, method, seed):
    """Whether each trial raises an alarm. Half of the rows are learned from, and the other half are new."""
    random, target = np.random.default_rng(seed), table.columns[-1]
    table = table.sample(min(len(table), 10_000), shuffle=True, seed=seed)
    old, new = table[: len(table) // 2], table[len(table) // 2 :]
    rules = rulegen.learn(old, target=target, method=method)
    new = new.with_columns(period=random.integers(0, 6, len(new)))
    yield "false: against the counts", not rules.monitor(new).ok
    yield "false: against the training table", not rules.monitor(new, baseline=old).ok
    yield "false: the same, in six periods", not rules.monitor(new, baseline=old, time="period").ok
    fired = rules.run(new, prefix="_").table["_rule"]
    kept = (fired != fired.mode()[0]) | pl.Series(random.random(len(new)) < 0.5)
    yield "real: the largest rule loses half of its rows", not rules.monitor(new.filter(kept).drop(target)).ok
    noise = new[target].zip_with(pl.Series(random.random(len(new)) < 0.7), new[target].shuffle(seed))
    yield "real: 30% of the outcomes become random", not rules.monitor(new.with_columns(noise)).ok


def main():
    tables = [
        pl.read_csv(path, infer_schema_length=None) for path in sorted(Path(sys.argv[1]).glob("*.csv*"))
    ]
    for method in sys.argv[2:] or ["cover", "c45"]:
        alarms = defaultdict(list)
        for table in tables:
            for seed in range(SPLITS):
                for name, alarm in trials(table, method, seed):
                    alarms[name].append(alarm)
        for name, each in alarms.items():
            print(f"{method:8} {name:48} {np.mean(each):6.1%} of {len(each)}")


if __name__ == "__main__":
    main()
