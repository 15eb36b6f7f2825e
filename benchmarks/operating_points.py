"""Whether an operating point holds on new rows, and how much it finds there.

    python benchmarks/operating_points.py PATH... [--points NAME...] [--methods NAME...] [--by-table]

Each PATH is a .csv or .csv.gz table whose last column is the class, or a folder of them. Those with two
classes are used, and the rarer is flagged. Row i is in fold i % 5, and the five folds' held-out rows are
pooled. A point holds if the 95% interval of its measure there reaches the limit. One that does not is warned
of if the summaries of most folds said that it cannot be met, and is otherwise missed.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

import rulegen
from rulegen.evaluation.metrics import wilson

POINTS = {
    "flagged-2": ("max_flagged", 0.02),
    "flagged-10": ("max_flagged", 0.1),
    "precision-60": ("min_precision", 0.6),
    "precision-90": ("min_precision", 0.9),
    "recall-70": ("min_recall", 0.7),
    "recall-95": ("min_recall", 0.95),
}


def measured(table, method, option, limit):
    target, folds = table.columns[-1], np.arange(len(table)) % 5
    positive = table[target].value_counts(sort=True)[target][-1]
    flags, warnings, conditions = np.zeros(len(table), bool), 0, []
    for fold in range(5):
        held = pl.Series(folds == fold)
        rules = rulegen.learn(
            table.filter(~held), target, method=method, positive=positive, **{option: limit}
        )
        flags[folds == fold] = rules.predict(table.filter(held)) == rules.summary.positive
        warnings += not rules.summary.point.is_met
        conditions.append(rules.summary.conditions)
    actual = (table[target] == positive).to_numpy()
    hits, flagged = int((flags & actual).sum()), int(flags.sum())
    shares = {"flagged": (flagged, len(table)), "precision": (hits, flagged), "recall": (hits, actual.sum())}
    part, whole = shares[option[4:]]
    low, high = wilson(part / whole, whole) if flagged else (1, 0)
    holds = low <= limit if option == "max_flagged" else high >= limit
    figures = {name: 100 * part / whole if whole else None for name, (part, whole) in shares.items()}
    verdicts = {"holds": holds, "warned": not holds and warnings > 2, "missed": not holds and warnings <= 2}
    return (
        figures | {"conditions": np.mean(conditions)} | {name: int(each) for name, each in verdicts.items()}
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--points", nargs="+", choices=POINTS, default=list(POINTS))
    parser.add_argument("--methods", nargs="+", default=["cover", "points"])
    parser.add_argument("--by-table", action="store_true")
    arguments, rows = parser.parse_args(), []
    for path in (each for given in arguments.paths for each in sorted(given.glob("*.csv*")) or [given]):
        table = pl.read_csv(path, infer_schema_length=None)
        if table[:, -1].n_unique() == 2:
            rows += [
                {"point": point, "method": method, "table": path.name.split(".")[0]}
                | measured(table, method, *POINTS[point])
                for point in arguments.points
                for method in arguments.methods
            ]
    results = pl.DataFrame(rows)
    means = pl.col("flagged", "precision", "recall", "conditions").mean()
    totals = results.group_by("point", "method", maintain_order=True).agg(
        means, pl.col("holds", "warned", "missed").sum()
    )
    with pl.Config(
        tbl_formatting="MARKDOWN", tbl_rows=-1, tbl_cols=-1, tbl_width_chars=200, float_precision=1,
        tbl_hide_column_data_types=True, tbl_hide_dataframe_shape=True,
    ):  # fmt: skip
        print(*[results.sort("point", "table")] * arguments.by_table, totals, sep="\n\n")


if __name__ == "__main__":
    main()
