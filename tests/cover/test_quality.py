"""A floor on accuracy, size and work. With test_recovery.py, it guards each row of benchmarks/ablation.py.

The margins are narrow on purpose. After a deliberate change, judge it on the benchmarks and set them anew.
"""

from unittest import mock

import numpy as np
import polars as pl

import rulegen
from rulegen.learners.cover import rule_search

TARGETS = {
    "credit": ["Status", "Home", "Job", "Marital", "Records"],
    "penguins": ["species", "island", "sex"],
}


def held_out_figures(examples):
    for name, targets in TARGETS.items():
        table = pl.read_csv(examples / name / f"{name}.csv", null_values="NA")
        for target in targets:
            for fold in range(3):
                held = np.arange(len(table)) % 3 == fold
                rules = rulegen.learn(table.filter(~held), target, goal="accuracy")
                scores = rules.evaluate(table.filter(held))
                yield (
                    100 * scores.accuracy,
                    100 * scores.balanced_accuracy,
                    rules.summary.conditions,
                    len(rules.program.lets),
                )


def test_accuracy_size_and_work_on_the_example_tables(examples):
    with mock.patch.object(rule_search, "grow", wraps=rule_search.grow) as grow:
        accuracy, balanced, conditions, lets = np.mean(list(held_out_figures(examples)), axis=0)
    assert accuracy >= 80.7 and balanced >= 61.8
    assert conditions <= 6.4 and lets <= 0.15
    assert grow.call_count <= 900
    assert max(call.args[2].sample for call in grow.call_args_list) < 3000  # no rule grows on all of credit
