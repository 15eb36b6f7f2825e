"""Compute the columns that `model.outputs` lists, by the column interpreter."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import assert_never

import numpy as np
import polars as pl

from rulegen.interpreter.columns import Evaluation
from rulegen.model import Label, Policy
from rulegen.model.outputs import Output, OutputKind


def output_columns(evaluation: Evaluation, outputs: Iterable[Output]) -> list[pl.Series]:
    """Those of the outputs that belong to the evaluation's decision. Text is an Enum, and a blank is null."""
    decision = evaluation.decision
    branches, scores, probabilities = map(
        cache, (evaluation.branches, evaluation.scores, evaluation.probabilities)
    )

    def column(output: Output) -> pl.Series:
        match output.kind:
            case OutputKind.PREDICTION if decision.policy.gives_number:
                return pl.Series(evaluation.predictions(), nan_to_null=True)
            case OutputKind.PREDICTION if decision.policy is Policy.POINTS:
                return _values(decision.labels).gather(evaluation.label_indices())
            case OutputKind.PREDICTION:  # the reported rule has the label, which saves a pass
                return _values([rule.label for rule in decision.branches]).gather(branches())
            case OutputKind.RULE:
                return _values(decision.branch_names).gather(branches())
            case OutputKind.POINTS | OutputKind.PROBABILITY:
                by_label = scores() if output.kind is OutputKind.POINTS else probabilities()
                return pl.Series(np.ascontiguousarray(by_label[:, decision.labels.index(output.label)]))
            case _:
                assert_never(output.kind)

    return [column(each).alias(each.name) for each in outputs if each.decision.name == decision.name]


def _values(values: Sequence[Label]) -> pl.Series:
    texts = [value for value in dict.fromkeys(values) if isinstance(value, str)]
    return pl.Series(values, dtype=pl.Enum(texts) if texts else None)
