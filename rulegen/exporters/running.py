"""The request and the result by which `verify` runs an export."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import repeat
from typing import TYPE_CHECKING, Any, NamedTuple

from rulegen.errors import CountsError
from rulegen.model import Decision, ProbabilitySource, Program
from rulegen.model.counts import branch_probabilities
from rulegen.model.outputs import Output, OutputKind, ReasonOutput, reason_outputs

if TYPE_CHECKING:
    import polars as pl

# Each label is a column to work out, fetch and compare for every row.
_MOST_PROBABILITIES = 100


@dataclass(frozen=True)
class ExportJob:
    """`written` is an export's own text, to run in place of a fresh one. `dialect` is that of the SQL.

    A row's answers are the `outputs`, and then `reason_count` reasons for each decision.
    """

    program: Program
    decisions: Sequence[Decision]
    outputs: Sequence[Output]
    dialect: str | None = None
    written: str | None = None
    reason_count: int = 0

    @property
    def reasons(self) -> list[ReasonOutput]:
        return reason_outputs(self.decisions, self.reason_count)

    @property
    def columns(self) -> list[Output | ReasonOutput]:
        return [*self.outputs, *self.reasons]


class RawTable(NamedTuple):
    """For each input, its column's name and cells as the user's table has them. A text file `is_text`."""

    names: Mapping[str, str]
    columns: Mapping[str, "pl.Series"]
    height: int
    is_text: bool = False

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """A reader of CSV gives empty text for a blank."""
        columns = [each.fill_null("") if self.is_text else each for each in self.columns.values()]
        return zip(*columns, strict=True) if columns else repeat((), self.height)


class ExportRow(NamedTuple):
    """One row's `answers`, or the message with which the export stopped on it.

    An engine may add the `cells` as it holds them, and the `readings` that the export makes of those.
    """

    answers: tuple[Any, ...] | str
    cells: Sequence[Any] = ()
    readings: Sequence[Any] = ()


@dataclass(frozen=True)
class ExportRun:
    """An export on one engine. `places` has the index of the job's column for each of a row's answers.

    `rows` come in the table's order, and raise a TableError if the engine stops. If the engine cannot be
    tried at all, `untried` says why.
    """

    engine: str
    places: Sequence[int] = ()
    rows: Iterable[ExportRow] = ()
    untried: str = ""
    columns: Sequence[str] = ()  # the names of the `cells`, of which the inputs come first
    rescales_probabilities: bool = False  # to a sum of 1, which may move their last digit


def has_probabilities(program: Program, decisions: Sequence[Decision]) -> bool:
    """Whether the decisions have probabilities, and few enough to give them unasked."""
    try:
        for each in decisions:
            if each.policy.probabilities is ProbabilitySource.COUNTS:
                branch_probabilities(program, each.name)
    except CountsError:
        return False
    return 0 < sum(len(each.labels) for each in decisions) <= _MOST_PROBABILITIES


def is_float(column: Output | ReasonOutput) -> bool:
    """Whether an answer is a float, even where JSON writes it as an integer, or as text if infinite."""
    if isinstance(column, ReasonOutput) or column.kind is OutputKind.RULE:
        return False
    return column.kind is not OutputKind.PREDICTION or column.decision.policy.gives_number


def with_floats(answers: Iterable[Any], are_floats: Iterable[bool]) -> tuple[Any, ...]:
    pairs = zip(answers, are_floats, strict=True)
    return tuple(float(each) if is_number and each is not None else each for each, is_number in pairs)


def plain_cell(cell: object) -> str | float | None:
    """A cell for an engine that is fed as by JSON: a decimal as a float, and a date or a time as its text."""
    if isinstance(cell, Decimal):
        return float(cell)
    return cell if isinstance(cell, str | int | float | None) else str(cell)
