"""The rows of a table that get another answer under new rules, and those rows' actual outcomes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rulegen.errors import OptionError
from rulegen.evaluation.metrics import stray_notes
from rulegen.evaluation.source_rows import by_source_row
from rulegen.interpreter.arrays import Array
from rulegen.interpreter.columns import Evaluation
from rulegen.interpreter.grouping import groups
from rulegen.language.phrases import class_sizes_text
from rulegen.language.spelling import name_text, value_text
from rulegen.model import Label, Program, Value
from rulegen.results import Result
from rulegen.tables import (
    Cells,
    Outcomes,
    ReadOptions,
    matching,
    read_cells,
    read_inputs,
    read_outcomes,
)
from rulegen.text import aligned, counted, percent, significant

_SHOWN = 5  # the most row numbers, and the most outcomes, that are listed for a move


@dataclass(frozen=True)
class Move:
    old: Label
    new: Label
    rows: int
    first_rows: tuple[int, ...]  # counted from 1, as `explain --row` counts them
    outcomes: tuple[tuple[Value, int], ...]  # commonest first; rows without an outcome are in none


@dataclass(frozen=True)
class Shift:
    """The rows whose number changes in one way. The changes are None where it was or becomes missing."""

    way: str
    rows: int
    first_rows: tuple[int, ...]
    mean: float | None
    largest: float | None

    def __str__(self) -> str:
        by = (
            ""
            if self.mean is None
            else f", by {significant(self.mean)} on average and {significant(self.largest)} at most"
        )
        first = ", ".join(map(str, self.first_rows))
        return f"{self.way}: {counted(self.rows, 'row')}{by} (first rows: {first})"


@dataclass(frozen=True)
class Moves(Result):
    """The accuracies are None unless the outcomes are the decision's own labels."""

    table: str
    rows: int
    moved: int
    moves: tuple[Move, ...]  # largest first
    target: str | None = None
    old_accuracy: float | None = None
    new_accuracy: float | None = None
    notes: tuple[str, ...] = ()
    shifts: tuple[Shift, ...] = ()  # in the place of `moves`, for a number

    def __str__(self) -> str:
        share = f" ({percent(self.moved / self.rows)})" if self.moved else ""
        lines = [f"In {self.table}, {self.moved:,} of {self.rows:,} rows{share} get another answer."]
        lines += [f"  {shift}" for shift in self.shifts]
        actual = [] if self.target is None else [f"their real {name_text(self.target)}"]
        table = [("from", "to", "rows", *actual, "first rows")] if self.moves else []
        for move in self.moves:
            outcomes = class_sizes_text(move.outcomes[:_SHOWN])
            change = value_text(move.old), value_text(move.new), f"{move.rows:,}"
            table.append((*change, *([outcomes] if actual else []), ", ".join(map(str, move.first_rows))))
        lines += [f"  {line}" for line in aligned(table)]
        if self.moves and self.old_accuracy is not None and self.new_accuracy is not None:
            lines.append(f"Accuracy goes from {self.old_accuracy:.2%} to {self.new_accuracy:.2%}.")
        return "\n".join(lines)


def moves(old: Program, new: Program, table: Any, target: str | None = None, **reading: Any) -> Moves:
    """Each program holds just what its answer needs.

    Without `target`, the outcomes are in the column that is named as the answer, or as an earlier decision.
    """
    options = ReadOptions(**reading)
    cells = read_cells(table, options)
    if old.decision().policy.gives_number != new.decision().policy.gives_number:
        raise OptionError("One file gives a number and the other a label, so their rows cannot be compared.")
    if new.decision().policy.gives_number:
        return _numeric_moves(old, new, cells, options)
    if target is None:
        target = next((name for name in reversed(new.decisions) if matching(name, cells.columns)), None)
    before, after = (_Answers.of(program, cells, target, options) for program in (old, new))
    found = moves_of(before.labels, before.predicted, after.labels, after.predicted, after.outcomes)
    return Moves(
        table=cells.name,
        rows=int(np.count_nonzero(np.minimum(before.predicted, after.predicted) >= 0)),
        moved=sum(move.rows for move in found),
        moves=found,
        target=after.outcomes.name if after.outcomes else None,
        old_accuracy=before.accuracy,
        new_accuracy=after.accuracy,
        notes=tuple(dict.fromkeys([*before.notes, *after.notes, *after.strays])),
    )


def _numeric_moves(old: Program, new: Program, cells: Cells, options: ReadOptions) -> Moves:
    numbers, is_case, notes = [], np.ones(cells.height, np.bool_), dict[str, None]()
    for program in (old, new):
        inputs = read_inputs(cells, program, options)
        numbers.append(
            by_source_row(Evaluation(program, inputs.columns, inputs.height).predictions(), inputs, np.nan)
        )
        is_case &= True if inputs.kept_rows is None else inputs.kept_rows
        notes |= dict.fromkeys(inputs.notes)
    shifts = shifts_of(*(np.where(is_case, each, np.nan) for each in numbers))
    moved = sum(shift.rows for shift in shifts)
    return Moves(cells.name, int(is_case.sum()), moved, (), notes=tuple(notes), shifts=shifts)


def shifts_of(old: Array, new: Array) -> tuple[Shift, ...]:
    ways = {
        "up": new > old,
        "down": new < old,
        "now missing": np.isnan(new) > np.isnan(old),
        "no longer missing": np.isnan(new) < np.isnan(old),
    }
    found = []
    for way, mask in ways.items():
        if len(rows := np.flatnonzero(mask)):
            sizes = np.abs(new[rows] - old[rows])
            figures = (None, None) if np.isnan(sizes[0]) else (float(sizes.mean()), float(sizes.max()))
            found.append(Shift(way, len(rows), tuple((rows[:_SHOWN] + 1).tolist()), *figures))
    return tuple(found)


@dataclass(frozen=True)
class _Answers:
    """One program's label for each row of the source, and the outcomes as its own labels spell them."""

    labels: Sequence[Label]
    predicted: Array
    outcomes: Outcomes | None
    notes: Sequence[str]

    @classmethod
    def of(cls, program: Program, cells: Cells, target: str | None, options: ReadOptions) -> "_Answers":
        inputs = read_inputs(cells, program, options)
        predicted = by_source_row(
            Evaluation(program, inputs.columns, inputs.height).label_indices(), inputs, -1
        )
        known, outcomes = (inputs, None) if target is None else read_outcomes(cells, program, target, options)
        outcomes = outcomes and replace(outcomes, classes=by_source_row(outcomes.classes, known, -1))
        return cls(program.decision().labels, predicted, outcomes, inputs.notes)

    @property
    def strays(self) -> list[str]:
        if self.outcomes is None or self.accuracy is None:
            return []
        return stray_notes(self.outcomes.labels, len(self.labels), self.outcomes.name)

    @property
    def accuracy(self) -> float | None:
        """The outcomes start with the labels, so a right answer has its outcome's index."""
        if self.outcomes is None:
            return None
        is_known = self.outcomes.classes >= 0
        real = self.outcomes.classes[is_known]
        return float(np.mean(self.predicted[is_known] == real)) if (real < len(self.labels)).any() else None


def moves_of(
    old_labels: Sequence[Label],
    old: Array,
    new_labels: Sequence[Label],
    new: Array,
    outcomes: Outcomes | None,
) -> tuple[Move, ...]:
    """`old` and `new` index the labels. In them and in the outcomes, -1 stands for none."""
    moved = np.flatnonzero((_places(old_labels, new_labels)[old] != new) & (np.minimum(old, new) >= 0))
    found = []
    for pair, places in groups(old[moved].astype(np.int32) * len(new_labels) + new[moved]):
        rows, (was, now) = moved[places], divmod(pair, len(new_labels))
        actual: list[tuple[Value, int]] = []
        if outcomes is not None:
            tally = np.bincount(outcomes.classes[rows] + 1)[1:]
            actual = [
                (outcomes.labels[at], int(tally[at])) for at in np.argsort(-tally, kind="stable") if tally[at]
            ]
        first = tuple((rows[:_SHOWN] + 1).tolist())
        found.append(Move(old_labels[was], new_labels[now], len(rows), first, tuple(actual)))
    return tuple(sorted(found, key=lambda move: -move.rows))


def _places(labels: Sequence[Value], among: Sequence[Value]) -> Array:
    """Where each label stands among some others, or -1."""
    places = {value_text(label): at for at, label in enumerate(among)}
    return np.array([places.get(value_text(label), -1) for label in labels])
