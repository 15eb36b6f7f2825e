"""How each method bears noise in the numbers that it is asked about.

    python benchmarks/noise.py FOLDER [--folds N] [--by-table]

FOLDER holds .csv or .csv.gz tables whose last column is the class. Row i is in fold i % 5. The rules are
learned on clean rows. Each number of the held-out rows then gets Gaussian noise, whose deviation is a share
of its column's. Columns with fewer than 10 values are codes or counts, and are left alone.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

import rulegen

LEVELS = (0.0, 0.05, 0.1, 0.2, 0.4)
DRAWS = 3
LEARNERS = {
    "c45": {"method": "c45"},
    "cover": {"method": "cover"},
    "fuzzy": {"method": "fuzzy"},
    "fuzzy --type2": {"method": "fuzzy", "type2": True},
    "fuzzy --partition cmeans": {"method": "fuzzy", "partition": "cmeans"},
}


def deviations(table):
    """Of each measured column. From its quartiles if they differ, so that outliers do not set the noise."""
    columns = (column for column in table[:, :-1] if column.dtype.is_numeric() and column.n_unique() >= 10)
    return {
        column.name: (column.quantile(0.75) - column.quantile(0.25)) / 1.349 or column.std()
        for column in columns
    }


def noisy(table, scales, level, random):
    return table.with_columns(
        table[name].cast(pl.Float64) + random.normal(0, level * scale, len(table))
        for name, scale in scales.items()
    )


def accuracies(table, scales, folds):
    """Learners by levels, in percent. Every learner is given the same noise."""
    target, random, right = table.columns[-1], np.random.default_rng(0), []
    for fold in range(folds):
        held = pl.Series(np.arange(len(table)) % 5 == fold)
        test = pl.concat([table.filter(held)] * DRAWS)
        tests, truth = (
            [noisy(test, scales, level, random) for level in LEVELS],
            test[target].to_numpy().astype(str),
        )
        learned = (
            rulegen.learn(table.filter(~held), target, goal="accuracy", **each) for each in LEARNERS.values()
        )
        right.append(
            [[np.mean(rules.predict(each).astype(str) == truth) for each in tests] for rules in learned]
        )
    return 100 * np.mean(right, axis=0)


def show(title, figures):
    print(f"| {title} |", *(f"{level:.0%} |" for level in LEVELS), f"lost at {LEVELS[-1]:.0%} |")
    print("|---|" + "--:|" * (len(LEVELS) + 1))
    for name, row in zip(LEARNERS, figures, strict=True):
        print(f"| `{name}` |", *(f"{figure:.1f} |" for figure in (*row, row[0] - row[-1])))
    print()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--folds", type=int, default=5, choices=range(1, 6), help="how many of the five to run"
    )
    parser.add_argument("--by-table", action="store_true", help="also show each table's figures")
    arguments, results = parser.parse_args(), []
    for path in sorted([*arguments.folder.glob("*.csv"), *arguments.folder.glob("*.csv.gz")]):
        table = pl.read_csv(path, infer_schema_length=None, glob=False)
        if scales := deviations(table):
            results.append(accuracies(table, scales, arguments.folds))
            if arguments.by_table:
                show(path.name, results[-1])
    if not results:
        parser.error(f"no table in {arguments.folder} has a column of numbers")
    show(f"mean accuracy on {len(results)} tables, by noise", np.mean(results, axis=0))


if __name__ == "__main__":
    main()
