"""Write out the rows whose outcome is not the rules' answer, each with the rule that decided it."""

from itertools import count

import numpy as np
import polars as pl

from rulegen.errors import OptionError
from rulegen.evaluation.outcome_reading import target_column
from rulegen.evaluation.source_rows import source_rows
from rulegen.files import PathLike
from rulegen.interpreter.columns import Evaluation
from rulegen.interpreter.output_columns import output_columns
from rulegen.model import Program
from rulegen.model.outputs import outputs
from rulegen.tables import Cells, ReadOptions, matching, read_outcomes
from rulegen.tables.writing import write_table


def write_wrong_rows(
    program: Program, cells: Cells, target: str | None, path: PathLike, options: ReadOptions
) -> None:
    """Each row stays as it was, and gains its number, its prediction and its rule."""
    decision = program.decision()
    if decision.policy.gives_number:
        raise OptionError(f"--errors is for labels, and {decision.name!r} is a number. Use `rulegen run`.")
    table, outcomes = read_outcomes(cells, program, target_column(decision, cells, target, None), options)
    if not (outcomes.classes < len(decision.labels)).any():
        raise OptionError(
            f"{outcomes.name!r} has none of the rules' labels, so --errors would list every row."
        )
    evaluation = Evaluation(program, table.columns, table.height)
    is_wrong = evaluation.label_indices() != outcomes.classes
    rows = source_rows(table)[is_wrong]
    answers = pl.DataFrame(output_columns(evaluation, outputs([decision]))).filter(is_wrong)
    added = answers.insert_column(0, pl.Series("row", rows + 1))
    prefixes = ("new_" * times for times in count())
    prefix = next(
        each for each in prefixes if not any(matching(each + x, cells.columns) for x in added.columns)
    )
    is_right = np.ones(cells.height, np.bool_)
    is_right[rows] = False
    write_table(path, (cells.without(is_right), added.rename(lambda name: prefix + name)), [])
