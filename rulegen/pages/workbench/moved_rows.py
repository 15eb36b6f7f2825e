"""The rows that an edit gives another answer."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rulegen.evaluation.changed_rows import Move, moves_of
from rulegen.model import Value
from rulegen.pages.table_evaluation import DecisionRun

MAX_CASES = 30


@dataclass(frozen=True)
class MovedRow:
    number: int
    move: Move
    outcome: Value | None
    cells: dict[str, Any]


@dataclass(frozen=True)
class MovedRows:
    moves: tuple[Move, ...]
    run: DecisionRun

    @property
    def rows(self) -> int:
        return sum(move.rows for move in self.moves)

    @property
    def total(self) -> int:
        return self.run.rows.table.height

    @property
    def cases(self) -> list[MovedRow]:
        """The first rows of the largest moves."""
        rows = self.run.rows
        firsts = [(first - 1, move) for move in self.moves for first in move.first_rows]
        return [
            MovedRow(
                int(self.run.numbers[at]),
                move,
                rows.outcomes.labels[rows.outcomes.classes[at]] if rows.outcomes else None,
                rows.table.row(at),
            )
            for at, move in firsts[:MAX_CASES]
        ]


def moved_rows(old: DecisionRun, new: DecisionRun) -> MovedRows:
    # An edit that renames the decision also changes its outcomes, and so which rows have one.
    before = np.full(max(old.numbers[-1], new.numbers[-1]) + 1, -1)
    before[old.numbers] = old.labels
    labels = old.evaluation.decision.labels, new.evaluation.decision.labels
    return MovedRows(moves_of(labels[0], before[new.numbers], labels[1], new.labels, new.rows.outcomes), new)
