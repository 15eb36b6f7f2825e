"""A sample of a large table is no more evidence than its own rows."""

import numpy as np

import rulegen
from rulegen.learners.points import induction


def test_a_sample_gives_no_rules_on_its_own_noise(monkeypatch):
    monkeypatch.setattr(induction, "SEARCH_ROWS", 2_000)
    random = np.random.default_rng(0)
    x, place = random.random(60_000).round(2), random.integers(40, size=60_000)
    table = {"x": x, "place": [f"p{each}" for each in place], "y": (x > 0.7) ^ (random.random(60_000) < 0.1)}
    rules = rulegen.learn(table, "y", method="points", detail="high")
    assert list(rules.program.inputs) == ["x"]
    assert rules.summary.rules <= 2
