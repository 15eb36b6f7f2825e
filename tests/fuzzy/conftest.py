import numpy as np
import polars as pl
import pytest


@pytest.fixture(scope="session")
def penguins(examples):
    return pl.read_csv(examples / "penguins" / "penguins.csv")


@pytest.fixture(scope="session")
def overlapping():
    """`overlapping(height, blur)` has two classes that meet at x = 50, with so much noise."""

    def overlapping(height, blur):
        random = np.random.default_rng(1)
        x = random.uniform(0, 100, height)
        return pl.DataFrame({"x": x, "y": np.where(x + random.normal(0, blur, height) > 50, "b", "a")})

    return overlapping


@pytest.fixture(scope="session")
def mixed():
    """`mixed(seed)` has three classes in `y` that depend on numbers, a category, a date and blanks."""

    def mixed(seed, height=300):
        random = np.random.default_rng(seed)
        u, v = random.normal(size=(2, height))
        day, kind = random.integers(20_000, 20_030, height), random.choice(["p", "q", "r", ""], height)
        score = u * u + v + (kind == "q") + (abs(day - 20_015) < 6) + random.normal(0, 0.4, height)
        u[(score > 2) & (random.random(height) < 0.3)] = np.nan
        labels = np.array(["a", "b", "c"])[np.digitize(score, [0.8, 2.2])]
        return pl.DataFrame({"u": u, "v": v, "day": pl.Series(day).cast(pl.Date), "kind": kind, "y": labels})

    return mixed
