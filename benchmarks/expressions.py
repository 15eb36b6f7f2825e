"""Time formulas, tests of text and sums on a million rows, beside the same logic written by hand in polars.

The hand-written logic disregards letter case and outer spaces, as the rules do.
The last column times it without that.
"""

import time
from datetime import date, datetime

import numpy as np
import polars as pl
from polars import col, lit, when

import rulegen

ROWS = 1_000_000
INPUTS = """
input paid: date  input due: date  input placed: datetime  input billed: category  input shipped: category
input memo: text  input grade: category {"A" < "B" < "C" < "D"}  input amount: number  input income: number
term income is low: falls 1000 to 3000
"""


def orders():
    random = np.random.default_rng(0)
    countries = pl.Series(["US", "FR", "DE", "GB", "ES", "IT", "NL", "BR", "JP", "CA"])
    words = pl.Series(["Birthday present", "Gift card for Ann", "Office supplies", "Leave at the door"])
    billed = random.integers(0, 10, ROWS)
    days = (date(2024, 1, 1) - date(1970, 1, 1)).days + random.integers(0, 365, ROWS)
    seconds = int(datetime(2024, 1, 1).timestamp()) + random.integers(0, 365 * 86_400, ROWS)
    return pl.DataFrame(
        {
            "due": pl.Series(days).cast(pl.Date),
            "paid": pl.Series(days + random.integers(-20, 40, ROWS)).cast(pl.Date),
            "placed": pl.Series(seconds * 10**6).cast(pl.Datetime("us")),
            "billed": countries.gather(billed),
            "shipped": countries.gather((billed + (random.random(ROWS) < 0.1)) % 10),
            "memo": words.gather(random.integers(0, 4, ROWS)) + pl.Series(np.arange(ROWS)).cast(pl.String),
            "grade": pl.Series(list("ABCD")).gather(random.integers(0, 4, ROWS)),
            "amount": random.lognormal(6.5, 1, ROWS).round(2),
            "income": pl.Series(random.lognormal(8.5, 0.6, ROWS)).set(
                pl.Series(random.random(ROWS) < 0.05), None
            ),
        }
    )


def jobs(folded):
    """Each job's rules, and its expression. `folded` is how the expression reads text."""
    late = (col("paid") - col("due")).dt.total_days()
    too_much = col("amount") > 0.5 * col("income").fill_null(0)
    abroad = (folded(col("billed")) != folded(col("shipped"))) & (col("amount") > 5000)
    gift = folded(col("memo")).str.contains("gift card", literal=True) & (col("placed").dt.hour() < 6)
    poor = folded(col("grade")).is_in(folded(pl.Series(["C", "D"])).to_list()) & (col("paid") > col("due"))
    low = ((3000 - col("income")) / 2000).clip(0, 1).fill_null(0)
    return {
        "order screening": (
            """decide y if billed != shipped and amount > 5000 then 1
               if paid - due > 30 or amount > 0.5 * coalesce(income, 0) then 2
               if memo contains "gift card" and hour(placed) < 6 then 1
               if grade >= "C" and paid > due then 1 else 0""",
            when(abroad)
            .then(1)
            .when((late > 30) | too_much)
            .then(2)
            .when(gift)
            .then(1)
            .when(poor)
            .then(1)
            .otherwise(0),
        ),
        "two columns of text": (
            "decide y if billed != shipped and amount > 5000 then 1 else 0",
            when(abroad).then(1).otherwise(0),
        ),
        "contains": (
            'decide y if memo contains "gift card" and hour(placed) < 6 then 1 else 0',
            when(gift).then(1).otherwise(0),
        ),
        "dates": (
            "decide y if paid - due > 30 then 2 if weekday(due) >= 6 and month(paid) = 12 then 1 else 0",
            when(late > 30)
            .then(2)
            .when((col("due").dt.weekday() >= 6) & (col("paid").dt.month() == 12))
            .then(1)
            .otherwise(0),
        ),
        "a formula": (
            "decide y: number if amount < 500 then 0.05 else min(0.2, 0.08 + amount / income / 10)",
            when(col("amount") < 500)
            .then(0.05)
            .otherwise((0.08 + col("amount") / col("income") / 10).clip(None, 0.2)),
        ),
        "a sum": (
            """decide y by sum start 600 if income is low then -40 if amount > 2000 then -25
               if paid > due then -10 if amount < 100 then 5""",
            lit(600.0)
            - 40 * low
            - 25 * (col("amount") > 2000)
            - 10 * (col("paid") > col("due"))
            + 5 * (col("amount") < 100),
        ),
    }


def milliseconds(work, *arguments):
    times = []
    for _ in range(9):
        start = time.perf_counter()
        work(*arguments)
        times.append(time.perf_counter() - start)
    return 1000 * min(times)


def main():
    table, plain = orders(), jobs(lambda text: text)
    print("| job | rulegen, ms | polars, ms | ratio | polars with exact text, ms |\n|---|--:|--:|--:|--:|")

    def by_hand(expression):
        return table.select(expression).to_series().to_numpy()

    for name, (text, expression) in jobs(lambda text: text.str.strip_chars().str.to_lowercase()).items():
        rules = rulegen.parse(INPUTS + text)
        assert np.allclose(rules.predict(table), by_hand(expression), equal_nan=True), name
        ours, theirs = milliseconds(rules.predict, table), milliseconds(by_hand, expression)
        exact = milliseconds(by_hand, plain[name][1])
        print(f"| {name} | {ours:.1f} | {theirs:.1f} | {ours / theirs:.2f} | {exact:.1f} |")


if __name__ == "__main__":
    main()
