"""Write a table's counts into rules, and seal them."""

from typing import Any

from rulegen.errors import TableError
from rulegen.evaluation.counting_table import counting_table_or_cells
from rulegen.evaluation.regression import with_moments
from rulegen.evaluation.table_errors import evaluate_number
from rulegen.evaluation.table_tally import TableTally, read_tally
from rulegen.evaluation.tally import with_tally
from rulegen.evaluation.weights import weight_column
from rulegen.language.spelling import name_text
from rulegen.model import OutcomeCounts, Program
from rulegen.model.counts import with_outcome_counts
from rulegen.tables import ReadOptions, matching

_MOST_OUTCOMES = 50


def recount(
    program: Program,
    table: Any,
    target: str | None = None,
    decision: str | None = None,
    *,
    weights: str | None = None,
    frequency: str | None = None,
    **reading: Any,
) -> Program:
    """Count and seal a decision, and before it each that it builds on and that has a column of its name."""
    weights = weight_column(weights, frequency)
    options = ReadOptions(**reading)
    source = counting_table_or_cells(table, options)
    *earlier, last = program.only(decision).decisions
    columns = dict.fromkeys(source.columns)
    # In file order, since a `chance` reads the counts of an earlier decision.
    for name in (*(name for name in earlier if matching(name, columns)), last):
        needed, column = program.only(name), target if name == last else name
        if needed.decision().policy.gives_number:
            program = with_moments(program, evaluate_number(needed, source, column, weights, options))
            continue
        found = read_tally(needed, source, column, weights, options)
        if len(found.tally.outcomes) == len(needed.decision().labels):
            program = with_tally(program, name, found.tally, found.table)
        elif name == last:
            program = with_cross_counts(program, name, found)
    return program


def with_cross_counts(program: Program, name: str, found: TableTally) -> Program:
    """Count a decision's actions against other outcomes. A column of its own name must hold its labels."""
    size, tally = len(program.decisions[name].labels), found.tally
    if tally.totals[:size].any() or matching(name, {found.target: None}) or name in program.chanced:
        raise TableError(
            f"Counts are of a decision's own labels, and {found.target!r} holds "
            f"{', '.join(map(repr, tally.outcomes[size : size + 5]))}, which {name!r} does not have. "
            f"If these are labels too, list them all in its heading: decide {name_text(name)}: {{...}}"
        )
    if len(tally.outcomes) - size > _MOST_OUTCOMES:
        raise TableError(
            f"{found.target!r} has over {_MOST_OUTCOMES} values, which are too many to list beside each rule."
        )
    counts = (
        OutcomeCounts(sum(row), tuple(zip(tally.outcomes, row, strict=True)))
        for row in tally.weights.tolist()
    )
    return with_outcome_counts(program, name, counts, found.table, found.target)
