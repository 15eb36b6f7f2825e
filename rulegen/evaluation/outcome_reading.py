"""Read a table's inputs together with each row's outcome and weight."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rulegen.errors import OptionError, TableError
from rulegen.evaluation.weights import Frequency, checked_weights
from rulegen.interpreter.arrays import Array
from rulegen.interpreter.binding import bind_column
from rulegen.limits import MAX_CLASSES
from rulegen.model import ALWAYS, Decision, Input, Program, Rule, Type, Value
from rulegen.tables import Outcomes, ReadOptions, Table, matching, read_inputs, read_outcomes
from rulegen.text import did_you_mean

# Stands in for a decision where a column is read as classes. No cell can be its one label.
_ANY_CLASS = Decision("\n", (), Rule(ALWAYS, ""))


@dataclass(frozen=True)
class LabelledRows:
    """A decision's inputs, with each row's outcome and weight where there are any."""

    table: Table
    outcomes: Outcomes | None
    weights: Array | None


def target_column(decision: Decision, source: Any, target: str | None, weights: str | None) -> str:
    """`target`, or else the column that the decision was counted against, or else the column of its name."""
    name = decision.target
    if target is None and not matching(name, dict.fromkeys(source.columns)):
        raise TableError(
            f"{source.name} has no column {name!r} to compare the rules with."
            f"{did_you_mean(name, source.columns)} Name the column of outcomes with --target."
        )
    if not isinstance(weights, str | None):
        raise OptionError("weights is the name of a column.")
    return name if target is None else target


def read_labelled(
    source: Any, program: Program, target: str | None, weights: str | None, options: ReadOptions
) -> LabelledRows:
    """The rows that have a value in `target`. With no target, every row."""
    extra = weight_inputs(weights)
    if target is None:
        further = (each for each in extra if each.name not in program.inputs)
        table = read_inputs(source, replace(program, statements=(*further, *program.statements)), options)
        return LabelledRows(table, None, weights_in(table, weights))
    table, outcomes = checked_outcomes(source, program, target, options, extra)
    return LabelledRows(table, outcomes, weights_in(table, weights))


def labels_program(decision: Decision) -> Program:
    """A program with this decision's labels and no inputs, by which a column of outcomes is read alone."""
    default = Rule(ALWAYS, decision.labels[0])
    return Program((Decision(decision.name, (), default, declared_labels=decision.labels),))


def weight_inputs(weights: str | None) -> list[Input]:
    """The column of weights, as an input to read beside those of the rules."""
    return [] if weights is None else [Input(weights, Type.NUMBER)]


def weights_in(table: Table, weights: str | None) -> Array | None:
    if weights is None:
        return None
    column = bind_column(Input(weights, Type.NUMBER), table.columns[weights], None)
    return checked_weights(column, repr(weights), isinstance(weights, Frequency))


def checked_outcomes(
    source: Any, program: Program, target: str, options: ReadOptions, extra: Sequence[Input]
) -> tuple[Table, Outcomes]:
    table, outcomes = read_outcomes(source, program, target, options, extra=extra)
    if len(outcomes.labels) - len(program.decision().labels) > MAX_CLASSES:
        raise TableError(
            f"{outcomes.name!r} has over {MAX_CLASSES:,} values, which is too many for outcomes."
        )
    return table, outcomes


def read_numeric_outcomes(
    cells: Any, program: Program, target: str, options: ReadOptions, extra: Sequence[Input] = ()
) -> tuple[Table, Array, tuple[Value, ...]]:
    """The inputs, the outcomes as numbers and, if the column holds two classes, those, the rarer last."""
    inputs = [*program.inputs.values(), *(each for each in extra if each.name not in program.inputs)]
    declared = program.inputs.get(target, Input(target, Type.NUMBER))
    try:
        numbers = read_inputs(cells, [declared], options)
        bind_column(declared, numbers.columns[target], None)
    except TableError as error:
        rows, outcomes = read_outcomes(cells, Program((*inputs, _ANY_CLASS)), target, options)
        if len(outcomes.labels) != 3:
            raise error from None
        is_rarer = outcomes.classes == np.bincount(outcomes.classes)[1:].argmin() + 1
        rarer = outcomes.labels[outcomes.classes[is_rarer][0]]
        [other] = (label for label in outcomes.labels[1:] if label != rarer)
        return rows, is_rarer.astype(np.float64), (other, rarer)
    rows = read_inputs(cells, list(dict.fromkeys([*inputs, declared])), options)
    return rows, bind_column(declared, rows.columns[target], None).astype(np.float64), ()
