"""The generated tables and rules that interfaces.py times. No learner was tuned on them."""

import random
from functools import partial

import numpy as np
import polars as pl
from sklearn.datasets import load_iris


def made_table(rows, numbers, values=8, classes=2):
    """Numbers and one category. The class depends on a few of them, with 5% noise."""
    chance = np.random.default_rng(0)
    x, codes = chance.random((rows, numbers)).round(4), chance.integers(values, size=rows)
    if classes == 2:
        y = (x[:, 0] > 0.7) & (x[:, 1] < 0.6) | (x[:, 2] > 0.4) & (codes % 4 == 0) | (x[:, 3] + x[:, 4] > 1.6)
    else:
        y = (x[:, 0] * 9.999).astype(int) * 10 + (x[:, 1] * 9.999).astype(int)
    y = np.where(chance.random(rows) < 0.05, chance.integers(classes, size=rows), y)
    return pl.DataFrame(x, [f"x{at}" for at in range(numbers)]).with_columns(
        kind="kind " + pl.Series(codes).cast(pl.String), y="class " + pl.Series(y).cast(pl.String)
    )


def made_trips(rows=1_000_000):
    """Short rows of small whole numbers and codes, like a table of flights. The class depends on both."""
    chance = np.random.default_rng(0)
    sizes = {"month": 12, "day": 31, "leaves": 2400, "arrives": 2400, "miles": 5000, "delay": 60}
    levels = {"carrier": 16, "origin": 3, "destination": 100}
    numbers = {name: chance.integers(size, size=rows) for name, size in sizes.items()}
    codes = {name: chance.integers(size, size=rows) for name, size in levels.items()}
    is_late = (numbers["delay"] > 45) | (numbers["delay"] > 20) & (codes["carrier"] < 3) & (
        codes["origin"] == 0
    )
    texts = {name: name[:2].upper() + pl.Series(each).cast(pl.String) for name, each in codes.items()}
    y = np.where(is_late ^ (chance.random(rows) < 0.05), "late", "on time")
    return pl.DataFrame(numbers | texts | {"y": y})


def iris():
    data = load_iris()
    return pl.DataFrame(data.data, [f"x{at}" for at in range(4)]).with_columns(
        y=data.target_names[data.target]
    )


TABLES = {
    "small": iris,
    "wide": partial(made_table, 5_000, 1_000),
    "classes": partial(made_table, 20_000, 10, classes=100),
    "category": partial(made_table, 200_000, 10, values=10_000),
    "million": partial(made_table, 1_000_000, 10),
    "text": made_trips,
}


def made_rules(count, policy="first", fuzzy=False, shares=(0.2, 0.5)):
    """Rules of three tests on x0 to x9. Each test holds on a share of the rows within `shares`."""
    chance = random.Random(0)

    def test(at):
        low, share = chance.random() < 0.5, chance.uniform(*shares)
        if fuzzy:
            return f"x{at} is {'low' if low else 'high'}"
        return f"x{at} <= {share:.3f}" if low else f"x{at} > {1 - share:.3f}"

    lines = [f"input x{at}: number" for at in range(10)]
    for at in range(10 * fuzzy):
        lines += [f"term x{at} is low: falls 0.2 to 0.5", f"term x{at} is high: rises 0.5 to 0.8"]
    lines.append(f"decide y by {policy}")
    for at in range(count):
        tests = " and ".join(map(test, chance.sample(range(10), 3)))
        weight = "" if policy == "first" else f"weight {0.5 + at * 0.618 % 0.5:.3f}"
        lines.append(f'rule r{at}: if {tests} then "{chance.choice("ab")}" {weight} [3 of 4]')
    return "\n".join([*lines, 'else "a" [3 of 4]'])
