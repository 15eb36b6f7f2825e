import numpy as np
import polars as pl
import pytest


@pytest.fixture(scope="session")
def boats(examples):
    return examples / "boats" / "boats.csv"


@pytest.fixture(scope="session")
def messy():
    """`messy(seed)` is a noisy table with every type of column, blanks, and three classes in `y`."""

    def messy(seed, height=300, categories_only=False):
        random = np.random.default_rng(seed)
        size, age = random.normal(size=height).round(1), random.integers(0, 9, height)
        city, plan = random.choice(list("abcdef"), height), random.choice(["basic", "pro", "trial"], height)
        member, day = random.random(height) < 0.5, random.integers(19_000, 19_012, height)
        gaps = random.random((4, height)) < 0.15
        score = np.abs(size) + (age % 4 == 0) + np.isin(city, ["b", "e"]) * member + (plan == "pro")
        score += 1.5 * gaps[seed % 4] + (day > 19_007) + random.normal(0, 0.4, height)
        frame = pl.DataFrame({"size": size, "city": city, "member": member, "age": age, "plan": plan})
        frame = frame.with_columns(
            *(frame[:, at].set(pl.Series(gap), None) for at, gap in enumerate(gaps)),
            day=pl.Series(day).cast(pl.Date),
            y=np.array(["low", "mid", "high"])[np.digitize(score, [1.6, 2.6])],
        )
        if categories_only:
            return frame.drop("size", "day").with_columns(age="a" + pl.col("age").cast(pl.String))
        return frame

    return messy
