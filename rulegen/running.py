"""Run rules on a table: every row comes back as it was, with its prediction and its rule."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from rulegen.errors import TableError
from rulegen.files import PathLike, refuse_to_overwrite
from rulegen.interpreter.arrays import Array, Column
from rulegen.interpreter.columns import Evaluation
from rulegen.language.spelling import value_text
from rulegen.model import Label, Program
from rulegen.progress import status
from rulegen.tables import Cells, ReadOptions
from rulegen.tables.inputs import InputReader
from rulegen.tables.parallel import prefetch
from rulegen.tables.raw import matching
from rulegen.tables.sources import read_batches
from rulegen.tables.writing import check_output, write_table
from rulegen.text import counted


@dataclass(frozen=True)
class Run:
    """How many rows got each label. `table` holds the rows, unless they were written to an output."""

    predictions: dict[Label, int]
    notes: tuple[str, ...]
    table: pl.DataFrame | None = field(default=None, compare=False)

    @property
    def rows(self) -> int:
        return sum(self.predictions.values())

    def __str__(self) -> str:
        shares = ", ".join(
            f"{rows:,} {value_text(label)}" for label, rows in self.predictions.items() if rows
        )
        return f"Predicted {counted(self.rows, 'row')}{': ' if shares else ''}{shares}."

    def to_dict(self) -> dict[str, Any]:
        predictions = [{"label": label, "rows": rows} for label, rows in self.predictions.items()]
        return {"rows": self.rows, "predictions": predictions, "notes": list(self.notes)}


def run(
    program: Program,
    table: Any,
    output: PathLike | None = None,
    *,
    decision: str | None = None,
    proba: bool = False,
    explain: bool = False,
    prefix: str = "",
    **reading: Any,
) -> Run:
    """Add `prediction` and `rule` to each row, and if asked `p_LABEL` for each label and `explanation`.

    The rows stream to `output`, in the format of its extension; `-` is standard output. `prefix` goes
    before the name of each new column.
    """
    program, options = program.only(decision), ReadOptions(**reading)
    labels = program.decision().labels
    if output is not None:
        check_output(output)
        refuse_to_overwrite(output, table)
    reader, batches = InputReader(program, options), read_batches(table, options)
    first, label_counts = next(batches), np.zeros(len(labels), np.int64)

    def predicted(batch: Cells) -> pl.DataFrame:
        cells = reader.cases(batch)
        winners, answers = _answers(program, cells, reader.columns(cells), proba, explain)
        label_counts[:] += np.bincount(winners, minlength=len(labels))
        status(f"Predicted {counted(label_counts.sum(), 'row')}")
        added = {prefix + name: column for name, column in answers.items()}
        if batch is first:
            _refuse_clash(cells, added)
        return pl.DataFrame({name: cells.series(name) for name in cells.columns} | added)

    # Most faults show in the first batch, and so before anything is written.
    head = predicted(first)
    later: Iterator[pl.DataFrame] = map(predicted, batches)
    # Only for a file: a connection keeps to its own thread, and Ctrl-C must end a wait for standard input.
    if first.layout and table != "-":
        later = prefetch(later)
    frames, whole = chain([head], later), None
    if output is None:
        whole = pl.concat(frames, how="vertical_relaxed")
    else:
        typed = first.layout.header if first.layout else ()
        write_table(output, frames, [*typed, *head.columns[len(typed) :]], first.layout)
    return Run(dict(zip(labels, label_counts.tolist(), strict=True)), reader.notes(first), whole)


def _answers(
    program: Program, cells: Cells, columns: Mapping[str, Column], proba: bool, explain: bool
) -> tuple[Array, dict[str, pl.Series]]:
    """Each row's label as an index, and the new columns."""
    decision, first_row = program.decision(), int(cells.rows[0]) if cells.height else 1
    evaluation = Evaluation(program, columns, cells.height, first_row=first_row)
    branches = evaluation.branches()
    places = {label: at for at, label in enumerate(decision.labels)}
    winners = np.array([places[rule.label] for rule in decision.branches], np.int32).take(branches)
    answers = {
        "prediction": pl.Series(decision.labels).gather(winners),
        "rule": pl.Series(decision.branch_names).gather(branches),
    }
    if proba:
        for label, chances in zip(decision.labels, evaluation.probabilities().T, strict=True):
            answers[f"p_{str(label).lower() if isinstance(label, bool) else label}"] = pl.Series(chances)
    if explain:
        from rulegen.explain.whole_table import explain_rows

        lines = explain_rows(program, columns, cells.height, first_row=first_row)
        answers["explanation"] = pl.Series(lines, dtype=pl.String)
    return winners, answers


def _refuse_clash(cells: Cells, added: dict[str, pl.Series]) -> None:
    for name in added:
        if taken := matching(name, cells.columns):
            raise TableError(
                f"{cells.name} already has a column {taken[0]!r}. "
                "Give the new columns other names with --prefix, such as --prefix new_."
            )
