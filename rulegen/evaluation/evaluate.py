"""Measure rules on a table whose outcomes are known."""

from typing import Any

from rulegen.errors import OptionError
from rulegen.evaluation.by_group import GroupedPerformance, evaluate_by
from rulegen.evaluation.classification import Performance, measure
from rulegen.evaluation.regression import NumericPerformance
from rulegen.evaluation.table_errors import evaluate_number
from rulegen.evaluation.table_tally import read_tally
from rulegen.evaluation.weights import weight_column
from rulegen.evaluation.wrong_rows import write_wrong_rows
from rulegen.files import PathLike, refuse_to_overwrite
from rulegen.model import Program
from rulegen.tables import ReadOptions, read_cells
from rulegen.tables.writing import check_output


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
    errors: PathLike | None = None,
    **reading: Any,
) -> Performance | NumericPerformance | GroupedPerformance:
    """`target` is the column of outcomes, by default the decision's name, and `weights` a column too.

    The rows that the rules get wrong are written to the file `errors`.
    """
    weights = weight_column(weights, frequency)
    needed, options = program.only(decision), ReadOptions(**reading)
    if by is None and (period is not None or positive is not None):
        raise OptionError("--period and --positive go with --by COL.")
    if errors is not None:
        refuse_to_overwrite(errors, table)
        check_output(errors)
        table = read_cells(table, options)
        write_wrong_rows(needed, table, target, errors, options)
    if by is not None:
        return evaluate_by(needed, table, by, period, positive, target, weights, options)
    if needed.decision().policy.gives_number:
        return evaluate_number(needed, table, target, weights, options)
    found = read_tally(needed, table, target, weights, options, ranked=True)
    return measure(needed, found.tally, found.table, found.target, found.notes)
