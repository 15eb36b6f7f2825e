"""Measure a numeric decision on a table: here for a file or a frame, or from the sums of a SQL engine."""

import math
from dataclasses import replace
from typing import Any

import polars as pl

from rulegen.evaluation.counting_table import CountingTable, counting_table_or_cells
from rulegen.evaluation.outcome_reading import read_numeric_outcomes, target_column, weight_inputs, weights_in
from rulegen.evaluation.regression import (
    Errors,
    NumericPerformance,
    left_out_notes,
    measure_number,
    numeric_performance,
)
from rulegen.evaluation.weights import Frequency, checked_weights
from rulegen.interpreter.columns import Evaluation
from rulegen.model import Program
from rulegen.read_options import DEFAULTS
from rulegen.tables import ReadOptions, read_cells


def evaluate_number(
    program: Program, table: Any, target: str | None, weights: str | None, options: ReadOptions
) -> NumericPerformance:
    """Measure the one answer of `program` against `target`, which by default is named like it."""
    source = counting_table_or_cells(table, options)
    target = target_column(program.decision(), source, target, weights)
    if isinstance(source, CountingTable):
        if options == DEFAULTS and (sums := source.error_sums(program, target, weights)) is not None:
            return _from_sums(program, sums, source.name, target, weights)
        needed = source.read_columns([*program.inputs, target, *filter(None, [weights])])
        source = replace(read_cells(needed), name=source.name)
    rows, actual, classes = read_numeric_outcomes(source, program, target, options, weight_inputs(weights))
    amounts = weights_in(rows, weights)
    evaluation = Evaluation(program, rows.columns, rows.height)
    return measure_number(evaluation, actual, amounts, rows.name, target, rows.notes, classes)


def _from_sums(
    program: Program, sums: pl.DataFrame, table: str, target: str, weights: str | None
) -> NumericPerformance:
    """The same figures as `measure_number` gives, from an engine's `error_sums`."""
    decision = program.decision()
    whole = sums.filter(branch=len(decision.rules)) if decision.policy.is_additive else sums
    notes = left_out_notes(
        decision, table, target, *(float(whole.filter(gap=gap)["rows"].sum()) for gap in range(3))
    )
    checked = checked_weights(
        whole["weight"].to_numpy(),
        repr(weights),
        isinstance(weights, Frequency),
        int(whole["weighted"].sum()),
    )
    scale = float(checked.sum() / whole["weight"].sum())

    def errors(groups: pl.DataFrame) -> Errors:
        found = groups.filter(gap=0).sum().row(0, named=True)
        if not (weight := found["weight"]):
            return Errors(int(found["rows"]), 0.0)
        shift, spread, squared = (
            found[x] / weight for x in ("deviation", "squared_deviation", "squared_error")
        )
        return Errors(
            int(found["rows"]),
            weight * scale,
            mean=sums["mean"][0] + shift,
            sd=math.sqrt(max(spread - shift**2, 0)),
            mean_prediction=found["prediction"] / weight,
            mae=found["absolute_error"] / weight,
            rmse=math.sqrt(squared),
            baseline_mae=found["absolute_deviation"] / weight,
            r2=1 - squared / spread if spread else None,
        )

    by_branch = sums.partition_by("branch", as_dict=True)
    by_rule = [errors(by_branch.get((at,), sums.clear())) for at in range(len(decision.branches))]
    return numeric_performance(program, errors(whole), by_rule, table, target, notes)
