"""Count which rows reach which rule. Every figure and every count in a file comes from this small tally."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rulegen.errors import TableError
from rulegen.interpreter.arrays import Array, bind_column
from rulegen.interpreter.columns import Evaluation
from rulegen.language.words import name_text
from rulegen.limits import MAX_WEIGHT
from rulegen.model import ALWAYS, Decision, Input, Label, Policy, Program, Rule, Type
from rulegen.model.counts import with_counts
from rulegen.tables import ReadOptions, read_cells, read_outcomes


@dataclass(frozen=True, eq=False)
class Ranking:
    """Rows, or sets of like rows. Each has a class, a weight and a group, which indexes `probabilities`."""

    probabilities: Array
    classes: Array
    weights: Array
    groups: Array


@dataclass(frozen=True, eq=False)
class Tally:
    """`weights[branch, outcome]` weighs the rows that a branch decided, and `rows[branch]` counts them.

    The outcomes are the decision's labels, then whatever else the target holds. Scores differ from row to
    row, so only a scoring decision needs a `ranking`.
    """

    outcomes: tuple[Label, ...]
    weights: Array
    rows: Array
    ranking: Ranking | None = None


@dataclass(frozen=True)
class Reading:
    """A tally, and where it came from."""

    tally: Tally
    table: str
    target: str
    notes: tuple[str, ...]


def recount(
    program: Program,
    table: Any,
    target: str | None = None,
    decision: str | None = None,
    *,
    weights: str | None = None,
    **reading: Any,
) -> Program:
    """Count and seal a decision, and before it each that it builds on and that has a column of its name."""
    options = ReadOptions(**reading)
    *earlier, last = program.only(decision).decisions
    if earlier and not is_remote(table):
        table = read_cells(table, options)
    # In file order, since a `chance` reads the counts of an earlier decision.
    for name in (*earlier, last):
        wanted = name == last
        found = read_tally(program.only(name), table, target if wanted else None, weights, options, wanted)
        if found is None:
            continue
        labels = program.decisions[name].labels
        if strays := found.tally.outcomes[len(labels) :]:
            if not wanted:
                continue
            raise TableError(
                f"Counts are of a decision's own labels, and {found.target!r} holds "
                f"{', '.join(map(repr, strays[:5]))}, which {name!r} does not have. "
                f"If these are labels too, list them in its heading: decide {name_text(name)}: {{...}}"
            )
        program = with_tally(program, name, found.tally, found.table)
    return program


def is_remote(table: Any) -> bool:
    """Whether this is a table in a database or in Spark, which can count its own rows."""
    return hasattr(type(table), "tally")


def read_tally(
    program: Program,
    source: Any,
    target: str | None,
    weights: str | None,
    options: ReadOptions,
    required: bool = True,
    ranked: bool = False,
) -> Reading | None:
    """Tally the one answer of `program`. None if the target is absent and not `required`."""
    if is_remote(source):
        return _remote_tally(program, source, target or program.decision().name, weights, options, required)
    extra = [] if weights is None else [Input(weights, Type.NUMBER)]
    table, outcomes = read_outcomes(source, program, target, options, extra=extra, required=required)
    if outcomes is None:
        return None
    if not table.height:
        raise TableError(f"There are no rows with a value in {outcomes.name!r}.")
    amounts = (
        checked_weights(bind_column(extra[0], table.columns[weights], None), repr(weights))
        if weights
        else None
    )
    evaluation = Evaluation(program, table.columns, table.height)
    tally = tally_rows(evaluation, outcomes.labels, outcomes.classes, amounts, ranked=ranked)
    return Reading(tally, table.name, outcomes.name, table.notes)


def tally_rows(
    evaluation: Evaluation,
    outcomes: Sequence[Label],
    classes: Array,
    weights: Array | None = None,
    *,
    ranked: bool = True,
) -> Tally:
    """`classes` index `outcomes`. Without `ranked`, a scoring decision gets no AUC and saves a pass."""
    decision = evaluation.decision
    tally = _tally(len(decision.branches), evaluation.branches(), outcomes, classes, weights)
    if not ranked or decision.policy is Policy.FIRST:
        return tally
    weights = np.ones(len(classes)) if weights is None else weights
    return replace(
        tally, ranking=Ranking(evaluation.probabilities(), classes, weights, np.arange(len(classes)))
    )


def _remote_tally(
    program: Program, remote: Any, target: str, weights: str | None, options: ReadOptions, required: bool
) -> Reading | None:
    """The engine groups the rows by branch and outcome. Those groups are then read as a small table."""
    decision = program.decision()
    if not required and target not in remote.columns:
        return None
    groups = remote.tally(program, target, weight=weights)
    labels = Decision("truth", (), Rule(ALWAYS, decision.default.label), declared_labels=decision.labels)
    extra = [Input(name, Type.NUMBER) for name in ("branch", "rows", "weight")]
    table, outcomes = read_outcomes(groups, Program((labels,)), options=options, extra=extra)
    if outcomes is None or not table.height:
        raise TableError(f"There are no rows with a value in {target!r}.")
    branches, rows, amounts = (bind_column(each, table.columns[each.name], None) for each in extra)
    amounts = checked_weights(amounts, repr(weights))
    size = len(decision.branches)
    tally = _tally(size, branches.astype(np.int64), outcomes.labels, outcomes.classes, amounts, rows)
    blank = int(groups["rows"].sum() - tally.rows.sum())
    notes = (f"Left out {blank:,} rows with no {target!r}.",) if blank else ()
    return Reading(tally, remote.name, target, notes)


def _tally(
    size: int,
    branches: Array,
    outcomes: Sequence[Label],
    classes: Array,
    weights: Array | None,
    rows: Array | None = None,
) -> Tally:
    cells = np.bincount(branches * len(outcomes) + classes, weights, size * len(outcomes)).reshape(size, -1)
    counted = cells.sum(axis=1) if weights is None else np.bincount(branches, rows, size)
    return Tally(tuple(outcomes), cells.astype(np.float64), counted.astype(np.int64))


def checked_weights(weights: Array, name: str) -> Array:
    weights = weights.astype(np.float64, copy=False)
    wrong = np.flatnonzero(~((weights >= 0) & (weights <= MAX_WEIGHT)))
    if len(wrong):
        found = "a blank" if np.isnan(weights[wrong[0]]) else f"{weights[wrong[0]]:g}"
        raise TableError(f"A weight is a number of 0 or more, but {name} has {found}.")
    if not weights.any():
        raise TableError(f"Every weight in {name} is zero, so there are no rows to count.")
    return weights


def with_tally(program: Program, name: str, tally: Tally, table: str) -> Program:
    """The program with the tally's counts on one decision, sealed."""
    labels = program.decision(name).labels
    return with_counts(program, name, tally.weights[:, : len(labels)].tolist(), table)
