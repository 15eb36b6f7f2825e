"""Plant policies of many shapes on real tables, and learn each one back from the log of its decisions.

    python benchmarks/recovery.py FOLDER [--shapes plain dates] [--seeds 3] [--noise 0.05] [--show]

FOLDER holds .csv or .csv.gz tables. Of each with 4,000 rows or more, the first 20,000 rows and 20 columns are
used, less the last column. Two thirds of the rows are the log, and the rest are judged against the policy.
`--noise` gives that share of the log a random decision. The shape `loans` is one fixed policy of 15 rules,
on generated applicants. `--show` prints each policy that was not recovered, and what was learned.
"""

import argparse
import json
import time
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

import rulegen
from rulegen.model import COMPARISONS

LABELS = ["approve", "review", "decline", "refer"]
GRADES = ["AAA", "AA", "A", "BBB", "BB", "B", "CCC", "D"]
WORDS = ["refund", "urgent", "gift card", "lawyer", "overdue", "crypto", "cancel"]


class Shape(NamedTuple):
    rules: int = 8
    special: str = ""  # the kind of a third of the tests
    shares: tuple = (0.02, 0.2)  # of the rows that a rule decides
    nested: bool = False  # whether every other rule is an exception to the next


SHAPES = {
    "plain": Shape(),
    "long": Shape(20, shares=(0.01, 0.08)),
    "rare": Shape(10, shares=(0.003, 0.03)),
    "nested": Shape(nested=True),
    **{kind: Shape(special=kind) for kind in ("or", "blanks", "pairs", "ratios", "dates", "text", "grades")},
}


class Test(NamedTuple):
    text: str
    holds: pl.Expr
    size: int = 1


class Drawer:
    """Draws tests as a person would write them."""

    def __init__(self, table, random):
        self.table, self.random = table, random
        self.plain_columns = [name for name in table.columns if not name.startswith("_")]
        self.numbers = [name for name in self.plain_columns if table[name].dtype.is_numeric()]
        self.amounts = [name for name in self.numbers if table[name].n_unique() > 20]

    def pick(self, options):
        return options[self.random.integers(len(options))]

    def threshold(self, text, values, size=1):
        known = self.table.select(values).to_series().drop_nulls()
        bound = float(f"{known.quantile(self.random.uniform(0.05, 0.95), 'nearest'):.2g}")
        op = self.pick(["<", "<=", ">", ">="])
        return Test(f"{text} {op} {bound:g}", COMPARISONS[op](values, bound), size)

    def plain(self):
        name = self.pick(self.plain_columns)
        if name in self.numbers:
            return self.threshold(f"`{name}`", pl.col(name))
        levels = self.table[name].drop_nulls().unique().sort().to_list()
        some = sorted({self.pick(levels) for _ in range(self.random.integers(1, 4))})
        members = ", ".join(map(json.dumps, some))
        if self.random.random() < 0.25:
            return Test(f"`{name}` not in {{{members}}}", ~pl.col(name).is_in(some))
        return Test(f"`{name}` in {{{members}}}", pl.col(name).is_in(some))

    def special(self, kind):
        return self.either(self.plain(), self.plain()) if kind == "or" else getattr(self, kind)()

    def either(self, first, second):
        return Test(f"({first.text} or {second.text})", first.holds | second.holds, 2)

    def blanks(self):
        name = self.pick([name for name in self.plain_columns if self.table[name].has_nulls()])
        blank = Test(f"`{name}` is missing", pl.col(name).is_null())
        is_alone = name not in self.numbers or self.random.random() < 0.5
        return blank if is_alone else self.either(self.threshold(f"`{name}`", pl.col(name)), blank)

    def pairs(self):
        if len(self.numbers) < 2:
            return self.plain()
        left, right = self.random.choice(self.numbers, 2, replace=False)
        op = self.pick(list(COMPARISONS))
        return Test(f"`{left}` {op} `{right}`", COMPARISONS[op](pl.col(left), pl.col(right)))

    def ratios(self):
        divisors = [name for name in self.amounts if self.table[name].min() > 0]
        if not divisors or len(self.amounts) < 2:
            return self.plain()
        bottom = self.pick(divisors)
        top = self.pick([name for name in self.amounts if name != bottom])
        return self.threshold(f"`{top}` / `{bottom}`", pl.col(top) / pl.col(bottom), 2)

    def dates(self):
        placed, due, paid = pl.col("_placed"), pl.col("_due"), pl.col("_paid")
        return self.pick(
            [
                Test("weekday(_placed) >= 6", placed.dt.weekday() >= 6),
                Test("_paid > _due", paid > due),
                self.threshold("hour(_placed)", placed.dt.hour()),
                self.threshold("_paid - _due", (paid - due).dt.total_days(), 2),
            ]
        )

    def text(self):
        if self.random.random() < 0.3:
            return Test("_billed != _shipped", pl.col("_billed") != pl.col("_shipped"))
        word = self.pick(WORDS)
        return Test(f'_memo contains "{word}"', pl.col("_memo").str.contains(f"(?i){word}"))

    def grades(self):
        at, op = self.random.integers(1, len(GRADES) - 1), self.pick(["<", "<=", ">", ">="])
        return Test(f'_grade {op} "{GRADES[at]}"', COMPARISONS[op](pl.col("_grade").to_physical(), at))


def with_columns_for(kind, table, random):
    """Few public tables have dates, notes or grades, so these are generated."""
    rows = len(table)
    if kind == "blanks":
        names = random.choice(table.columns, 3, replace=False)
        return table.with_columns(
            table[name].set(pl.Series(random.random(rows) < 0.1), None) for name in names
        )
    if kind == "dates":
        placed = np.datetime64("2023-01-01", "ms") + random.integers(0, 730 * 86_400, rows) * 1000
        due = placed.astype("datetime64[D]") + random.choice([14, 30, 60], rows)
        return table.with_columns(_placed=placed, _due=due, _paid=due + random.integers(-30, 50, rows))
    if kind == "text":
        billed, other = random.choice(["US", "DE", "FR", "GB", "BR", "IN", "JP", "NG", "MX"], (2, rows))
        shipped = np.where(random.random(rows) < 0.7, billed, other)
        return table.with_columns(_billed=billed, _shipped=shipped, _memo=pl.Series(memos(rows, random)))
    if kind == "grades":
        return table.with_columns(_grade=pl.Series(random.choice(GRADES, rows)).cast(pl.Enum(GRADES)))
    return table


def memos(rows, random):
    filler = ["".join(random.choice(list("aeioubdklmnprst"), random.integers(3, 9))) for _ in range(3000)]
    for _ in range(rows):
        words = [filler[at % len(filler)] for at in random.zipf(1.3, random.integers(4, 14))]
        words += [word for word in WORDS if random.random() < 0.12]
        yield " ".join(random.permutation(words)).capitalize() + "."


def plant(table, shape, random):
    """The policy's text, its size, and each row's decision. Each test changes the decision of some rows."""
    drawer, (least, most) = Drawer(table, random), shape.shares
    lines, size, free, answers = [], 0, np.ones(len(table), bool), np.full(len(table), LABELS[0], object)
    for _ in range(3000):
        count = random.integers(1, 4)
        is_special = random.random(count) < (0.33 if shape.special else 0)
        tests = [drawer.special(shape.special) if each else drawer.plain() for each in is_special]
        label = drawer.pick(LABELS[1:])
        rules = [(tests, label)]
        if shape.nested:
            rules.insert(
                0, ([*tests, drawer.plain()], drawer.pick([each for each in LABELS if each != label]))
            )
        left, takings = free, []
        for own, _ in rules:
            holds = np.array([table.select(test.holds.fill_null(False)).to_series() for test in own])
            taken = holds.all(axis=0) & left
            wider = [(np.delete(holds, at, 0).all(axis=0) & left).mean() for at in range(len(own))]
            if least < taken.mean() < most and min(wider) > taken.mean() + least / 2:
                left, takings = left & ~taken, [*takings, taken]
        if len(takings) == len(rules):
            for (own, label), taken in zip(rules, takings, strict=True):
                lines.append(f'  if {" and ".join(test.text for test in own)} then "{label}"')
                answers[taken], size = label, size + sum(test.size for test in own)
            free = left
        if len(lines) >= shape.rules:
            break
    return "\n".join([*lines, f'  else "{LABELS[0]}"']), size, answers.astype(str)


LOAN_POLICY = """
input age: number
input income: number
input debt: number
input amount: number
input collateral: number
input score: number
input months_in_job: number
input defaults: number
input employment: category
input purpose: category
input rating: category {"AAA" < "AA" < "A" < "BBB" < "BB" < "B" < "CCC" < "D"}
input country: category
input bank_country: category
input opened: date
input applied: datetime
input customer: boolean

let burden = debt / income

decide decision
  if age < 21 then "decline"
  if score is missing then "refer"
  if defaults >= 3 then "decline"
  if country != bank_country and amount >= 15000 then "refer"
  if score < 540 then "decline"
  if customer and score >= 760 and amount <= 30000 then "approve"
  if burden > 0.45 then "decline"
  if employment = "unemployed" and amount > collateral then "decline"
  if rating >= "CCC" then "review"
  if employment in {"self-employed", "contract"} and months_in_job < 24 then "review"
  if purpose = "business" and amount > 25000 then "refer"
  if hour(applied) < 6 and not customer then "review"
  if income < 25000 and amount >= 10000 then "review"
  if age > 70 and purpose != "medical" then "review"
  if defaults > 0 and score < 650 then "review"
  else "approve"
"""


def applicants(rows, random):
    income = random.lognormal(10.8, 0.55, rows).round(-1)
    amount = (income * random.lognormal(-1.5, 0.7, rows)).round(-2)
    score = random.normal(690, 75, rows).clip(300, 850).round()
    country, other = random.choice(["US", "CA", "MX", "GB", "DE"], (2, rows), p=[0.5, 0.2, 0.1, 0.1, 0.1])
    jobs = ["salaried", "self-employed", "contract", "retired", "unemployed"]
    seconds = random.integers(0, 365 * 86_400, rows).tolist()
    return pl.DataFrame(
        {
            "age": random.triangular(18, 33, 86, rows).astype(int),
            "income": income,
            "debt": (income * random.beta(2, 6, rows)).round(),
            "amount": amount,
            "collateral": (amount * random.lognormal(0, 0.6, rows)).round(-2),
            "score": pl.Series(score).set(pl.Series(random.random(rows) < 0.03), None),
            "months_in_job": random.exponential(60, rows).astype(int),
            "defaults": random.poisson(np.exp((640 - score) / 90).clip(0, 3)),
            "employment": random.choice(jobs, rows, p=[0.55, 0.15, 0.1, 0.12, 0.08]),
            "purpose": random.choice(["car", "home", "business", "medical", "study", "other"], rows),
            "rating": pl.Series(np.take(GRADES, random.binomial(7, 0.48, rows))).cast(pl.Enum(GRADES)),
            "country": country,
            "bank_country": np.where(random.random(rows) < 0.8, country, other),
            "opened": np.datetime64("2023-12-31") - random.integers(0, 9000, rows),
            "applied": [datetime(2024, 1, 1) + timedelta(seconds=each) for each in seconds],
            "customer": random.random(rows) < 0.4,
        }
    )


def logs(shape, paths, seed):
    """Each table, with its policy's text and size, and its decisions."""
    random = np.random.default_rng(seed)
    if shape == "loans":
        for rows in (6_000, 15_000, 30_000):
            table = applicants(rows, random)
            yield table, LOAN_POLICY, 26, np.asarray(rulegen.parse(LOAN_POLICY).predict(table)).astype(str)
        return
    for path in paths:
        table = pl.read_csv(path, infer_schema_length=None)[:20_000, :-1]
        if len(table) >= 4000:
            table = table.select(each for each in table if each.n_unique() > 1)[:, :20]
            table = with_columns_for(SHAPES[shape].special, table, random)
            yield table, *plant(table, SHAPES[shape], random)


def recover(table, policy, size, truth, given, random):
    held = np.arange(len(table)) % 3 == 0
    logged = np.where(random.random(len(table)) < given.noise, random.choice(LABELS, len(table)), truth)
    log, start = table.with_columns(decision=logged).filter(~held), time.process_time()
    rules = rulegen.learn(log, "decision", include=["_memo"] * ("_memo" in table.columns))
    seconds = time.process_time() - start
    wrong = np.asarray(rulegen.parse(str(rules)).predict(table)).astype(str) != truth
    figures = [100 * (not wrong[~held].any()), 1000 * wrong[held].mean(), rules.summary.conditions / size]
    if given.show and (figures[1] > 4 or figures[2] > 1.2):
        print(f"{policy}\n{str(rules)[str(rules).index('decide') :]}{np.round(figures, 2)}\n")
    return [*figures, seconds]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--shapes", nargs="+", default=[*SHAPES, "loans"], choices=[*SHAPES, "loans"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--noise", type=float, default=0.0)
    parser.add_argument("--show", action="store_true")
    given = parser.parse_args()
    paths, means = sorted(given.folder.glob("*.csv*")), []
    print(
        "| shape | log fitted exactly, % | errors in 1,000 | size | seconds | longest |\n"
        "|---|--:|--:|--:|--:|--:|"
    )
    for shape in given.shapes:
        rows = np.array(
            [
                recover(*log, given, np.random.default_rng([seed, 1]))
                for seed in range(given.seeds)
                for log in logs(shape, paths, seed)
            ]
        )
        means.append([*rows.mean(axis=0), rows[:, -1].max()])
        print("| {} | {:.0f} | {:.1f} | {:.2f} | {:.2f} | {:.2f} |".format(shape, *means[-1]), flush=True)
    print("| all | {:.0f} | {:.1f} | {:.2f} | {:.2f} | |".format(*np.mean(means, axis=0)))


if __name__ == "__main__":
    main()
