"""The rows that an edit gives another answer."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rulegen.evaluation.changed_rows import Move, moves_of
from rulegen.model import Value
from rulegen.pages.trials import Trial

MAX_CASES = 30


@dataclass(frozen=True)
class MovedRow:
    number: int
    move: Move
    outcome: Value | None
    cells: dict[str, Any]


@dataclass(frozen=True)
class Changes:
    moves: tuple[Move, ...]
    trial: Trial

    @property
    def rows(self) -> int:
        return sum(move.rows for move in self.moves)

    @property
    def total(self) -> int:
        return self.trial.rows.table.height

    @property
    def cases(self) -> list[MovedRow]:
        """The first rows of the largest moves."""
        rows = self.trial.rows
        firsts = [(first - 1, move) for move in self.moves for first in move.first_rows]
        return [
            MovedRow(
                int(rows.numbers[at]),
                move,
                rows.outcomes.labels[rows.outcomes.classes[at]] if rows.outcomes else None,
                rows.table.row(at),
            )
            for at, move in firsts[:MAX_CASES]
        ]


def changes_between(old: Trial, new: Trial) -> Changes:
    # An edit that renames the decision also changes its outcomes, and so which rows have one.
    before = np.full(max(old.rows.numbers[-1], new.rows.numbers[-1]) + 1, -1)
    before[old.rows.numbers] = old.labels
    labels = old.evaluation.decision.labels, new.evaluation.decision.labels
    return Changes(
        moves_of(labels[0], before[new.rows.numbers], labels[1], new.labels, new.rows.outcomes), new
    )
