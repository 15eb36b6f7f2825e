import numpy as np
import polars as pl
import pytest

import rulegen


def _applicants(rows, seed):
    """Their risk is a known sum of a ramp, a step, a level, an interaction and the effect of a blank."""
    random = np.random.default_rng(seed)
    income, age = random.uniform(10, 100, rows).round(2), random.integers(18, 70, rows)
    job, owns = random.choice(["fixed", "free", "none"], rows), random.random(rows) < 0.5
    has_savings = random.random(rows) < 0.85
    effect = (
        2.5 * np.clip((60 - income) / 40, 0, 1)
        + 1.2 * (age <= 25)
        + 1.0 * (job == "none")
        - 1.8 * ((job == "free") & owns)
        + 1.5 * ~has_savings
    )
    risk = 1 / (1 + np.exp(2 - effect))
    columns = {"income": income, "age": age, "job": job, "owns": owns, "noise": random.normal(size=rows)}
    return pl.DataFrame(columns).with_columns(
        savings=pl.Series(np.where(has_savings, random.uniform(0, 50, rows).round(), np.nan)).fill_nan(None),
        risk=risk,
        status=np.where(random.random(rows) < risk, "bad", "good"),
        grade=np.array(["a", "b", "c"])[np.digitize(effect + random.logistic(size=rows) / 2, [0.5, 2.5])],
        loss=1000 + 100 * effect + 30 * random.normal(size=rows),
    )


@pytest.fixture(scope="session")
def applicants():
    """`applicants("status")` has the inputs and that outcome. With `new=True`, it has many other rows."""
    tables = {False: _applicants(3000, 0), True: _applicants(20_000, 1)}
    return lambda target, new=False: tables[new].drop({"risk", "status", "grade", "loss"} - {target})


@pytest.fixture(scope="session")
def scorecard(applicants):
    return rulegen.learn(applicants("status"), "status", method="points")


@pytest.fixture(scope="session")
def credit(examples):
    return pl.read_csv(examples / "credit" / "credit.csv", null_values="NA")


@pytest.fixture(scope="session")
def penguins(examples):
    return pl.read_csv(examples / "penguins" / "penguins.csv", null_values="NA")
