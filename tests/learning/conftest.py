import numpy as np
import polars as pl
import pytest


@pytest.fixture(scope="session")
def loans():
    """400 rows that are bad just where the income is under 30 or the job is "none"."""
    random = np.random.default_rng(1)
    frame = pl.DataFrame(
        {
            "income": random.integers(10, 100, 400),
            "job": random.choice(["fixed", "free", "none"], 400),
            "noise": random.normal(size=400),
        }
    )
    is_bad = (pl.col("income") < 30) | (pl.col("job") == "none")
    return frame.with_columns(status=pl.when(is_bad).then(pl.lit("bad")).otherwise(pl.lit("good")))


@pytest.fixture(scope="session")
def rare():
    """Bad rows are 25 in 100 of one segment and 1 in 100 of the other, so "good" is always the best guess."""
    cells = [("risky", "bad", 50), ("risky", "good", 150), ("safe", "bad", 8), ("safe", "good", 792)]
    rows = [(segment, status) for segment, status, size in cells for _ in range(size)]
    return pl.DataFrame(rows, ["segment", "status"], orient="row")
