"""Prove the exports: run them, and compare every row's answer with the interpreter's."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import polars as pl

from rulegen.errors import ExportError, TableError
from rulegen.exporters.python import compile_python
from rulegen.exporters.sql import to_sql
from rulegen.exporters.sql.dialects import DIALECTS
from rulegen.interpreter.columns import Evaluation
from rulegen.interpreter.inputs import read_cell
from rulegen.model import Program, Type
from rulegen.progress import status
from rulegen.remote.table import as_remote
from rulegen.results import Result
from rulegen.tables import ReadOptions, Table, read_inputs
from rulegen.text import counted, listed
from rulegen.verify.boundary_rows import made_rows
from rulegen.verify.comparison import Comparison, Difference, Outcome
from rulegen.verify.loading import loaded

SHOWN = 10  # rows that differ, for each export
_DTYPES = {Type.NUMBER: pl.Float64, Type.INTEGER: pl.Float64, Type.BOOLEAN: pl.Boolean, Type.DATE: pl.Date}


@dataclass(frozen=True)
class Trial:
    """One export on one set of rows. `differences` holds the first few of those `differing`."""

    engine: str
    table: str
    rows: int
    differing: int
    differences: tuple[Difference, ...]

    def __str__(self) -> str:
        verdict = (
            f"{self.differing:,} of {counted(self.rows, 'row')} differ"
            if self.differing
            else f"{counted(self.rows, 'row')}, no difference"
        )
        lines = [f"{self.engine} on {self.table}: {verdict}"]
        for each in self.differences:
            values = ", ".join(f"{name!r}: {cell!r:.80}" for name, cell in each.values.items())
            lines += [
                f"  row {each.row:,}: {{{values}}}",
                f"    The interpreter gives {each.expected}, and {self.engine} gives {each.found}.",
                f"    {each.why}",
            ]
        if more := self.differing - len(self.differences):
            lines.append(f"  and {more:,} more")
        return "\n".join(lines)


@dataclass(frozen=True)
class Verification(Result):
    """`untried` says which exports could not be run, and why. `notes` are the table reader's."""

    ok: bool
    compared: tuple[str, ...]
    trials: tuple[Trial, ...]
    untried: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        verdict = (
            f"Every row has the interpreter's {listed(self.compared)}."
            if self.ok
            else "An export differs from the interpreter."
        )
        return "\n".join([*map(str, self.trials), *self.untried, verdict])


def verify(
    program: Program, table: Any = None, *, decision: str | None = None, **reading: Any
) -> Verification:
    """Run the Python, SQLite and DuckDB exports on rows made from the rules' thresholds, and on `table`.

    Given a `Database` or a Spark DataFrame, run that engine's export there instead, on the rows as stored.
    """
    program = program.only(decision)
    comparison = Comparison(program)
    compared = ("label", "rule", "probabilities") if comparison.proba else ("label", "rule")
    untried: list[str] = []
    notes: tuple[str, ...] = ()
    if remote := as_remote(table):
        trials = [_trial(remote.syntax.dialect.title, remote.name, comparison.sql(remote))]
        if not trials[0].rows:
            raise TableError(f"{remote.name} has no rows, so there is nothing to compare.")
    else:
        frames = {"rows made from the rules": _made_frame(program)}
        if table is not None:
            read = read_inputs(table, program, ReadOptions(**reading))
            if not read.height:
                raise TableError(f"{read.name} has no rows, so there is nothing to compare.")
            frames[read.name], notes = _typed_frame(program, read), read.notes
        dialects = [name for name in ("sqlite", "duckdb") if _can_run(program, name, untried)]
        trials = list(_local_trials(comparison, frames, dialects))
    return Verification(
        not any(each.differing for each in trials), compared, tuple(trials), tuple(untried), notes
    )


def _local_trials(
    comparison: Comparison, frames: dict[str, pl.DataFrame], dialects: list[str]
) -> Iterator[Trial]:
    module = compile_python(comparison.program)
    for name, frame in frames.items():
        yield _trial("Python", name, comparison.python(module, frame))
        for dialect in dialects:
            with loaded(dialect, frame) as database:
                yield _trial(DIALECTS[dialect].title, name, comparison.sql(database))


def _trial(engine: str, table: str, outcomes: Iterable[Outcome]) -> Trial:
    status(f"Running {engine} on {table}")
    rows, differing, shown = 0, 0, list[Difference]()
    for height, differences in outcomes:
        rows, differing = rows + height, differing + len(differences)
        shown += (difference() for difference in differences[: SHOWN - len(shown)])
        status(f"Running {engine} on {table}: {counted(rows, 'row')}")
    return Trial(engine, table, rows, differing, tuple(shown))


def _can_run(program: Program, dialect: str, untried: list[str]) -> bool:
    title = DIALECTS[dialect].title
    if dialect == "duckdb" and not find_spec("duckdb"):
        untried.append(f"{title} was not run. Install it with: pip install duckdb")
        return False
    try:
        to_sql(program, dialect, table="cases", prefix="rg__")
    except ExportError as error:
        untried.append(f"{title} was not run. {error}")
        return False
    return True


def _made_frame(program: Program) -> pl.DataFrame:
    rows = made_rows(program)
    columns = [
        pl.Series(name, [row[name] for row in rows], _DTYPES.get(declared.type, pl.String))
        for name, declared in program.inputs.items()
    ]
    return _frame(columns, len(rows))


def _typed_frame(program: Program, table: Table) -> pl.DataFrame:
    """The table's values as the interpreter reads them, in the types that a database would hold."""
    arrays, columns = Evaluation(program, table.columns, table.height).arrays, []
    for name, declared in program.inputs.items():
        if declared.type in _DTYPES:
            numbers = pl.Series(name, arrays[name]).cast(pl.Float64).fill_nan(None)
            whole = numbers.cast(pl.Int32) if declared.type is Type.DATE else numbers
            columns.append(whole.cast(_DTYPES[declared.type]))
        else:
            cells = table.cells.series(name).to_list()
            columns.append(pl.Series(name, [read_cell(declared, cell) for cell in cells], pl.String))
    return _frame(columns, table.height)


def _frame(columns: list[pl.Series], height: int) -> pl.DataFrame:
    """Rules that are only an `else` have no inputs, and a table must have a column."""
    return pl.DataFrame(columns or [pl.int_range(1, height + 1, eager=True).alias("row")])
