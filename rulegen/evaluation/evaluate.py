"""Measure rules on a table whose outcomes are known."""

from typing import Any

from rulegen.evaluation.metrics import Performance, measure
from rulegen.evaluation.tally import read_tally
from rulegen.model import Program
from rulegen.tables import ReadOptions


def evaluate(
    program: Program,
    table: Any,
    target: str | None = None,
    decision: str | None = None,
    *,
    weights: str | None = None,
    **reading: Any,
) -> Performance:
    """`target` is the column of outcomes, by default the decision's name, and `weights` a column too."""
    needed = program.only(decision)
    found = read_tally(needed, table, target, weights, ReadOptions(**reading), ranked=True)
    return measure(needed, found.tally, found.table, found.target, found.notes)
