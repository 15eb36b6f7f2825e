"""Whether the estimate of `learn` is honest: its accuracy against that of the same rules on new rows.

    python benchmarks/estimates.py [FOLDER] [--tables N]

Each generated table has 300 to 5,000 rows, and a random sum of threshold effects behind its label. It is
judged on 30,000 new rows from the same source. FOLDER adds real tables (.csv or .csv.gz, with the class
last): those of 4,000 rows or more are learned from a random tenth, and judged on the rest.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

from rulegen.learning import Trainer

NEW_ROWS, COLUMNS = 30_000, 6


class Population:
    """A population, with a method for each way in which its rows come."""

    def __init__(self, random):
        self.random, self.cuts = random, random.uniform(0.2, 0.8, COLUMNS)
        self.effects = random.normal(0, 1.5, COLUMNS) * (random.random(COLUMNS) < 0.7)
        self.outlets = random.random((60, COLUMNS))

    def labelled(self, numbers, shift=0.0):
        odds = ((numbers > self.cuts) - (1 - self.cuts)) @ self.effects + shift
        labels = self.random.logistic(size=len(numbers)) < odds
        return pl.DataFrame(numbers, [f"x{at}" for at in range(COLUMNS)], orient="row").with_columns(y=labels)

    def independent_rows(self, rows, is_new):
        return self.labelled(self.random.random((rows, COLUMNS)))

    def copied_rows(self, rows, is_new):
        table = self.independent_rows(rows if is_new else rows // 2, is_new)
        return table if is_new else table[self.random.integers(len(table), size=rows)]

    def rows_of_sixty_shops(self, rows, is_new):
        return self.labelled(self.outlets[self.random.integers(60, size=rows)])

    def groups(self, rows, is_new):
        customer = np.arange(rows) // 5
        numbers = self.random.random((rows, COLUMNS))
        numbers[:, :3] = numbers[customer, :3]
        return self.labelled(numbers, self.random.normal(0, 2, rows)[customer]).with_columns(
            customer=customer
        )

    def weights(self, rows, is_new):
        return self.independent_rows(rows, is_new).with_columns(amount=self.random.lognormal(8, 1, rows))

    def frequencies(self, rows, is_new):
        table = self.labelled(self.random.integers(0, 2, (rows, COLUMNS)).astype(float))
        return table.group_by(table.columns, maintain_order=True).len("n")

    def a_rare_class(self, rows, is_new):
        return self.labelled(self.random.random((rows, COLUMNS)), -3.0)

    def dates(self, rows, is_new):
        """Each day has a risk of its own, and the new rows come after the old."""
        days = self.random.integers(200, size=rows)
        table = self.labelled(self.random.random((rows, COLUMNS)), self.random.normal(0, 1, 200)[days])
        return table.with_columns(day=np.datetime64("2020-01-01") + days + 200 * is_new)


KINDS = {
    "independent_rows": {},
    "copied_rows": {},
    "rows_of_sixty_shops": {},
    "groups": {"group": "customer"},
    "weights": {"weights": "amount"},
    "frequencies": {"frequency": "n"},
    "a_rare_class": {},
    "dates": {},
}


def trial(old, new, options):
    """The estimate less the truth, in accuracy and in AUC, and whether the interval holds the truth."""
    trainer = Trainer(old, "y" if "y" in old.columns else old.columns[-1], **options)
    estimate, weighting = trainer.estimate(), {key: value for key, value in options.items() if key != "group"}
    truth, (low, high) = trainer.learn().evaluate(new, **weighting), estimate.accuracy_interval
    return (
        estimate.accuracy - truth.accuracy,
        (estimate.auc or np.nan) - truth.auc,
        low <= truth.accuracy <= high,
    )


def generated(kind, seed):
    source = Population(random := np.random.default_rng([seed, len(kind)]))
    rows, draw = round(np.exp(random.uniform(np.log(300), np.log(5000)))), getattr(source, kind)
    return trial(draw(rows, False), draw(NEW_ROWS, True), KINDS[kind])


def real(tables, seed):
    table = tables[seed % len(tables)].sample(fraction=1, shuffle=True, seed=seed)
    return trial(table[: len(table) // 10], table[len(table) // 10 :], {})


def line(name, trials):
    accuracy, area, covered = np.array(trials, float).T
    error = accuracy.std() / np.sqrt(len(trials))
    figures = (
        f"{100 * accuracy.mean():+.2f} ± {100 * error:.2f} | {np.nanmean(area):+.3f} | {covered.mean():.0%}"
    )
    print(f"| {name.replace('_', ' ')} | {figures} |", flush=True)
    return trials


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--tables", type=int, default=200, help="of each kind")
    given = parser.parse_args()
    seeds = range(given.tables)
    print("| tables | error in accuracy | error in AUC | coverage |\n|---|--:|--:|--:|")
    trials = [each for kind in KINDS for each in line(kind, [generated(kind, seed) for seed in seeds])]
    if given.folder:
        tables = (pl.read_csv(path, infer_schema_length=None) for path in sorted(given.folder.glob("*.csv*")))
        large = [table for table in tables if len(table) >= 4000]
        trials += line("real tables", [real(large, seed) for seed in seeds])
    line("all", trials)


if __name__ == "__main__":
    main()
