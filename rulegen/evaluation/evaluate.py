"""Measure rules on a table whose outcomes are known."""

from typing import Any

from rulegen.errors import OptionError
from rulegen.evaluation.by_group import GroupedPerformance, evaluate_by
from rulegen.evaluation.classification import Performance, measure
from rulegen.evaluation.regression import NumericPerformance, evaluate_number
from rulegen.evaluation.tally import read_tally
from rulegen.evaluation.weights import weight_column
from rulegen.model import Program
from rulegen.tables import ReadOptions


def evaluate(
    program: Program,
    table: Any,
    target: str | None = None,
    decision: str | None = None,
    *,
    weights: str | None = None,
    frequency: str | None = None,
    by: str | None = None,
    period: str | None = None,
    positive: object = None,
    **reading: Any,
) -> Performance | NumericPerformance | GroupedPerformance:
    """`target` is the column of outcomes, by default the decision's name, and `weights` a column too."""
    weights = weight_column(weights, frequency)
    needed = program.only(decision)
    if by is not None:
        return evaluate_by(needed, table, by, period, positive, target, weights, ReadOptions(**reading))
    if period is not None or positive is not None:
        raise OptionError("--period and --positive go with --by COL.")
    if needed.decision().policy.gives_number:
        return evaluate_number(needed, table, target, weights, ReadOptions(**reading))
    found = read_tally(needed, table, target, weights, ReadOptions(**reading), ranked=True)
    return measure(needed, found.tally, found.table, found.target, found.notes)
