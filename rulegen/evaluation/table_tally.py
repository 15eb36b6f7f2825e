"""Tally a decision on a table: here for a file or a frame, and in the engine for a database or Spark."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rulegen.errors import TableError
from rulegen.evaluation.counting_table import CountingTable, counting_table_or_cells
from rulegen.evaluation.outcome_reading import checked_outcomes, labels_program, read_labelled, target_column
from rulegen.evaluation.tally import Ranking, Tally, count_branches, tally_rows
from rulegen.evaluation.weights import Frequency, checked_weights
from rulegen.interpreter.arrays import Array
from rulegen.interpreter.columns import Evaluation
from rulegen.model import Program
from rulegen.tables import ReadOptions
from rulegen.text import counted


@dataclass(frozen=True)
class TableTally:
    """A tally, and where it came from."""

    tally: Tally
    table: str
    target: str
    notes: tuple[str, ...]


def read_tally(
    program: Program,
    table: Any,
    target: str | None,
    weights: str | None,
    options: ReadOptions,
    ranked: bool = False,
) -> TableTally:
    """Tally the one answer of `program` against `target`, which by default is named like it."""
    source = counting_table_or_cells(table, options)
    target = target_column(program.decision(), source, target, weights)
    if isinstance(source, CountingTable):
        return _remote_tally(program, source, target, weights, options, ranked)
    rows = read_labelled(source, program, target, weights, options)
    assert rows.outcomes is not None
    evaluation = Evaluation(program, rows.table.columns, rows.table.height)
    tally = tally_rows(evaluation, rows.outcomes.labels, rows.outcomes.classes, rows.weights, ranked=ranked)
    return TableTally(tally, rows.table.name, rows.outcomes.name, rows.table.notes)


def _remote_tally(
    program: Program,
    remote: CountingTable,
    target: str,
    weights: str | None,
    options: ReadOptions,
    ranked: bool,
) -> TableTally:
    """The engine groups the rows by branch and outcome. Those groups are then read as a small table."""
    decision = program.decision()
    found = remote.tally(program, target, weights, ranked)
    if not found["truth"].count():
        raise TableError(f"{remote.name} has no row with a value in {target!r}.")
    table, outcomes = checked_outcomes(found, labels_program(decision), "truth", options, ())
    known = found if table.kept_rows is None else found.filter(table.kept_rows)
    key = "label" if decision.policy.is_additive else "branch"  # its groups hold each row exactly once
    whole = known.drop_nulls(key)
    is_frequency = weights is None or isinstance(weights, Frequency)
    scaled = checked_weights(
        whole["weight"].to_numpy(), repr(weights), is_frequency, int(whole["weighted"].sum())
    )
    scale = 1.0 if is_frequency else float(scaled.sum() / whole["weight"].sum())

    def part(name: str) -> tuple[Array, Array, Array, Array]:
        """Which groups have this key, and their keys, classes and weights."""
        own = known[name].is_not_null().to_numpy()
        return (
            own,
            known[name].to_numpy()[own],
            outcomes.classes[own],
            known["weight"].to_numpy()[own] * scale,
        )

    def tally_by(name: str, size: int) -> Tally:
        own, keys, classes, amounts = part(name)
        tally = count_branches(
            size, keys, outcomes.labels, classes, amounts.astype(np.int64) if is_frequency else amounts
        )
        if is_frequency:
            return tally
        rows, squares = (
            np.bincount(keys.astype(np.intp), known[x].to_numpy()[own], size) for x in ("weighted", "squares")
        )
        return replace(tally, rows=rows.astype(np.int64), squares=squares * scale**2)

    tally = tally_by("branch", len(decision.branches))
    if decision.policy.is_additive:
        tally = replace(tally, by_label=tally_by("label", len(decision.labels)).weights)
    if "p0" in known.columns:
        own, _, classes, amounts = part("p0")
        chances = known.select(f"p{at}" for at in range(len(decision.labels))).to_numpy()[own]
        tally = replace(tally, ranking=Ranking(chances, classes, amounts, np.arange(len(classes))))
    blank = int(found.drop_nulls(key)["rows"].sum()) - int(whole["rows"].sum())
    notes = (f"Left out {counted(blank, 'row')} with no {target!r}.",) if blank else ()
    return TableTally(tally, remote.name, target, notes)
