"""Run rules on a table: every row comes back as it was, with its prediction and its rule."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, count
from typing import Any

import polars as pl

from rulegen.errors import TableError
from rulegen.files import PathLike, refuse_to_overwrite
from rulegen.interpreter.columns import Evaluation
from rulegen.interpreter.output_columns import output_columns, reason_columns
from rulegen.language.phrases import class_sizes_text
from rulegen.language.spelling import name_text
from rulegen.model import Label, Program
from rulegen.model.outputs import outputs, reason_outputs, stem_of
from rulegen.monitoring.warning_signs import WarningSigns
from rulegen.progress import status
from rulegen.tables import Cells, ReadOptions
from rulegen.tables.inputs import InputReader
from rulegen.tables.parallel import prefetch
from rulegen.tables.raw import matching
from rulegen.tables.sources import read_batches
from rulegen.tables.writing import Batch, check_output, is_delimited, joined, write_table
from rulegen.text import counted, shell_quoted


@dataclass
class Predicted:
    """What one decision has given so far: the rows of each label, or the sum of its numbers."""

    rows: dict[Label, int]
    numbers: int = 0
    total: float = 0.0

    @property
    def mean(self) -> float | None:
        return self.total / self.numbers if self.numbers else None

    def add(self, predictions: pl.Series) -> None:
        if self.rows:
            for label, rows in predictions.rename("label").value_counts().iter_rows():
                self.rows[label] += rows
        else:
            self.numbers += predictions.count()
            self.total += float(predictions.sum())

    def __str__(self) -> str:
        if self.mean is not None:
            return f"a mean of {self.mean:,.6g}"
        return class_sizes_text((label, rows) for label, rows in self.rows.items() if rows)

    def to_dict(self) -> dict[str, Any]:
        predictions = [{"label": label, "rows": rows} for label, rows in self.rows.items()]
        return {"predictions": predictions} | ({} if self.rows else {"mean": self.mean})


@dataclass(frozen=True)
class Run:
    """What each decision gave. `table` holds the rows, unless they were written to an output."""

    rows: int
    decisions: dict[str, Predicted]
    notes: tuple[str, ...]
    table: pl.DataFrame | None = field(default=None, compare=False)

    @property
    def predictions(self) -> dict[Label, int]:
        """How many rows got each label of the first decision."""
        return next(iter(self.decisions.values())).rows

    def __str__(self) -> str:
        several = len(self.decisions) > 1
        parts = (
            f"{name_text(name)} has {each}" if several else str(each) for name, each in self.decisions.items()
        )
        shares = "; ".join(parts) if self.rows else ""
        return f"Predicted {counted(self.rows, 'row')}{': ' if shares else ''}{shares}."

    def to_dict(self) -> dict[str, Any]:
        found = {name: each.to_dict() for name, each in self.decisions.items()}
        several = {"decisions": found} if len(found) > 1 else {}
        return {"rows": self.rows, **next(iter(found.values())), **several, "notes": list(self.notes)}


def run(
    program: Program,
    table: Any,
    output: PathLike | None = None,
    *,
    decision: str | Sequence[str] | None = None,
    proba: bool = False,
    explain: bool = False,
    reasons: int = 0,
    prefix: str = "",
    **reading: Any,
) -> Run:
    """Add `prediction` and `rule` to each row, and if asked `p_LABEL`, `reason_1`, … and `explanation`.

    The rows stream to `output`, in the format of its extension; `-` is standard output. `prefix` goes
    before the name of each new column, and so does the decision's name if there are several.
    """
    decisions, options = program.chosen(decision), ReadOptions(**reading)
    program, wanted = program.needed_by(decisions), outputs(decisions, proba, prefix)
    wanted_reasons = reason_outputs(decisions, reasons, prefix)
    if output is not None:
        refuse_to_overwrite(output, table)
        check_output(output)
    needed = program.inputs if output is not None and is_delimited(output) else None
    reader, batches = InputReader(program, options), read_batches(table, options, needed)
    first, rows = next(batches), 0
    last = first
    found = {each.name: Predicted(dict.fromkeys(each.labels, 0)) for each in decisions}
    signs = {each.name: WarningSigns(program, each) for each in decisions}

    def predicted(batch: Cells) -> Batch:
        nonlocal rows, last
        cells = last = reader.cases(batch)
        columns, first_row = reader.columns(cells), int(cells.rows[0]) if cells.height else 1
        added: dict[str, pl.Series] = {}
        for each in decisions:
            evaluation = Evaluation(program, columns, cells.height, each.name, first_row)
            answers = output_columns(evaluation, wanted) + reason_columns(evaluation, wanted_reasons)
            found[each.name].add(answers[0])
            signs[each.name].add(evaluation, answers[1].to_physical().to_numpy())
            added |= {column.name: column for column in answers}
            if explain:
                from rulegen.explain.whole_table import explain_rows

                lines = explain_rows(program, columns, cells.height, each.name, first_row)
                added[f"{stem_of(each, decisions, prefix)}explanation"] = pl.Series(lines, dtype=pl.String)
        rows += cells.height
        status(f"Predicted {counted(rows, 'row')}")
        if batch is first:
            _refuse_clash(cells, added)
        return cells, pl.DataFrame(added)

    # Most faults show in the first batch, and so before anything is written.
    head = predicted(first)
    later: Iterator[Batch] = map(predicted, batches)
    # Only for a file: a connection keeps to its own thread, and Ctrl-C must end a wait for standard input.
    if first.layout and table != "-":
        later = prefetch(later)
    whole = None
    if output is None:
        whole = pl.concat(map(joined, chain([head], later)), how="vertical_relaxed")
    else:
        write_table(output, head, later)
    warnings = dict.fromkeys(note for each in signs.values() for note in each.notes())
    return Run(rows, found, (*reader.notes(last), *warnings), whole)


def _refuse_clash(cells: Cells, added: dict[str, pl.Series]) -> None:
    prefixes = ("new_" * times for times in count(1))
    for name in added:
        if taken := matching(name, cells.columns):
            free = next(
                each
                for each in prefixes
                if not any(column.lower().startswith(each) for column in cells.columns)
            )
            raise TableError(
                f"{cells.name} already has a column {taken[0]!r}. "
                f"Give the new columns other names with --prefix {shell_quoted(free)}."
            )
