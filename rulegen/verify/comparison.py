"""Compare an export's answers with the interpreter's, row by row."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter
from typing import Any

from rulegen.errors import TableError
from rulegen.exporters.running import ExportJob, ExportRow, ExportRun
from rulegen.interpreter.columns import Evaluation
from rulegen.interpreter.inputs import bind_row
from rulegen.interpreter.output_columns import output_columns, reason_columns
from rulegen.language.phrases import branch_text
from rulegen.language.spelling import name_text, value_text
from rulegen.model import Policy, Type
from rulegen.model.outputs import OutputKind
from rulegen.progress import status
from rulegen.remote.fetching import series_of
from rulegen.tables import Cells, ReadOptions, read_inputs
from rulegen.text import brief, counted
from rulegen.verify.cases import Cases
from rulegen.verify.diagnosis import RowEvidence, diagnose

SHOWN = 10  # rows that differ, for each export
# A scorecard's probabilities take a power, whose last digit differs from one library to the next.
TOLERANCE = 1e-12
_CHUNK_CELLS = 200_000

Expected = tuple[Any, ...] | TableError


@dataclass(frozen=True)
class Difference:
    """`expected` is the interpreter's answer, and `found` the export's. `why` is the cause."""

    row: int
    values: dict[str, Any]
    expected: str
    found: str
    why: str
    cure: str = ""


@dataclass(frozen=True)
class Trial:
    """One export on one set of rows. `differences` holds the first few of those `differing`.

    If the engine stopped, `failure` has its message, and the rows that it did not reach differ too.
    """

    engine: str
    table: str
    rows: int
    differing: int
    differences: tuple[Difference, ...]
    failure: str | None = None

    def __str__(self) -> str:
        verdict = (
            f"{self.differing:,} of {counted(self.rows, 'row')} differ"
            if self.differing
            else f"{counted(self.rows, 'row')}, no difference"
        )
        lines = [f"{self.engine} on {self.table}: {'the export stops' if self.failure else verdict}"]
        for each in self.differences:
            values = ", ".join(f"{name!r}: {brief(cell)}" for name, cell in each.values.items())
            lines += [
                f"  row {each.row:,}: {{{values}}}",
                f"    The interpreter gives {each.expected}, and {self.engine} gives {each.found}.",
                f"    {each.why} {each.cure}".rstrip(),
            ]
        if self.failure:
            lines.append(f"  {self.failure}")
        elif more := self.differing - len(self.differences):
            lines.append(f"  and {more:,} more")
        return "\n".join(lines)


class AnswerComparison:
    def __init__(self, job: ExportJob, options: ReadOptions) -> None:
        self.job, self.program, self.options = job, job.program, options
        self.chunk = max(_CHUNK_CELLS // (len(job.columns) + len(self.program.inputs)), 100)
        has_powers = any(
            self.program.decisions[name].policy is Policy.POINTS for name in self.program.chanced
        )
        self._chances = {at for at, each in enumerate(job.outputs) if each.kind is OutputKind.PROBABILITY}
        self._is_inexact = [
            has_powers or (each.kind is OutputKind.PROBABILITY and each.decision.policy is Policy.POINTS)
            for each in job.outputs
        ] + [False] * len(job.reasons)

    def trial(self, run: ExportRun, name: str, cases: Cases | None = None) -> Trial:
        """Without `cases`, the rows are those that the engine itself holds."""
        done, differing, shown, failure = 0, 0, list[Difference](), None
        status(f"Running {run.engine} on {name}")
        rows, picked = iter(run.rows), itemgetter(*run.places, 0)
        try:
            while chunk := list(islice(rows, self.chunk)):
                read = self._given(cases, done, len(chunk)) if cases else self._stored(chunk)
                for at, (row, expected) in enumerate(zip(chunk, read, strict=True), done):
                    if isinstance(expected, tuple) and row.answers == picked(expected)[:-1]:
                        continue
                    if words := self._disagreement(run, row, expected):
                        differing += 1
                        if len(shown) < SHOWN:
                            shown.append(self._difference(run, row, at, cases, expected, words))
                done += len(chunk)
                status(f"Running {run.engine} on {name}: {counted(done, 'row')}")
        except TableError as error:
            if cases is None:
                raise
            failure, differing, done = str(error), differing + cases.raw.height - done, cases.raw.height
        return Trial(run.engine, name, done, differing, tuple(shown), failure)

    def _expected(self, columns: Mapping[str, Any], height: int) -> list[Expected]:
        evaluations = [Evaluation(self.program, columns, height, each.name) for each in self.job.decisions]
        answers = [column for each in evaluations for column in output_columns(each, self.job.outputs)]
        answers += (column for each in evaluations for column in reason_columns(each, self.job.reasons))
        return list(zip(*(column.to_list() for column in answers), strict=True))

    def _given(self, cases: Cases, start: int, height: int) -> list[Expected]:
        return self._expected({name: each.slice(start, height) for name, each in cases.read.items()}, height)

    def _read(self, rows: Sequence[ExportRow]) -> Mapping[str, Any]:
        """The engine's cells as `run` would read them from it."""
        cells = zip(self.program.inputs, zip(*(row.cells for row in rows), strict=True), strict=False)
        table = Cells("the table", {name: series_of("", each) for name, each in cells}, range(len(rows)))
        return read_inputs(table, self.program, self.options).columns

    def _stored(self, rows: Sequence[ExportRow]) -> list[Expected]:
        with suppress(TableError):
            return self._expected(self._read(rows), len(rows))
        errors = list(map(self._wrong_cell, rows))
        sound = [row for row, error in zip(rows, errors, strict=True) if error is None]
        answers = iter(self._expected(self._read(sound), len(sound)) if sound else ())
        return [error or next(answers) for error in errors]

    def _wrong_cell(self, row: ExportRow) -> TableError | None:
        try:
            bind_row(self.program, dict(zip(self.program.inputs, row.cells, strict=False)))
        except TableError as error:
            return error
        return None

    def _disagreement(self, run: ExportRun, row: ExportRow, expected: Expected) -> tuple[str, str] | None:
        """The interpreter's answer and the export's, in words, or None if they are as near as is promised."""
        if isinstance(row.answers, str):
            assert isinstance(expected, tuple)
            return self._answer_text(dict(enumerate(expected)), 0), f"an error ({row.answers})"
        found = dict(zip(reversed(run.places), reversed(row.answers), strict=True))
        if isinstance(expected, TableError):
            return "an error", self._answer_text(found, run.places[0])
        for place, answer in zip(run.places, row.answers, strict=True):
            is_inexact = self._is_inexact[place] or (run.rescales_probabilities and place in self._chances)
            if answer != expected[place] and not (is_inexact and _are_near(answer, expected[place])):
                known = {at: expected[at] for at in found}
                return self._answer_text(known, place), self._answer_text(found | {place: answer}, place)
        return None

    def _answer_text(self, answers: Mapping[int, Any], place: int) -> str:
        outputs = self.job.outputs
        if place >= len(outputs):
            return f"{self.job.columns[place].name} = {value_text(answers[place])}"
        decision, kind = outputs[place].decision, outputs[place].kind
        lead = f"{name_text(decision.name)} = " if self.job.decisions[1:] else ""
        if kind not in (OutputKind.PREDICTION, OutputKind.RULE):
            return f"{outputs[place].name} = {answers[place]!r}"
        first = place - (kind is OutputKind.RULE)
        answer, rule = answers.get(first), answers.get(first + 1)
        if decision.type is Type.BOOLEAN and answer in (0, 1):  # as an engine with no booleans gives it
            answer = bool(answer)
        return f"{lead}{value_text(answer)}{'' if rule is None else f' by {branch_text(rule)}'}"

    def _difference(
        self,
        run: ExportRun,
        row: ExportRow,
        at: int,
        cases: Cases | None,
        expected: Expected,
        words: tuple[str, str],
    ) -> Difference:
        names = list(self.program.inputs)
        held = dict(zip(run.columns, row.cells, strict=True))
        raw = {name: column[at] for name, column in cases.raw.columns.items()} if cases else held
        number = int(cases.numbers[at]) if cases else at + 1
        values = {name: cell if cell == cell else "NaN" for name, cell in raw.items()}  # JSON has no NaN
        if isinstance(expected, TableError):
            return Difference(number, values, *words, str(expected), "SQL takes such a cell for a blank.")
        columns = cases.read if cases else self._read([row])
        read = {name: columns[name][at if cases else 0] for name in names}
        spelled = cases.raw.names if cases else {}
        evidence = RowEvidence(spelled, raw, read, held, dict(zip(names, row.readings, strict=False)))
        return Difference(number, values, *words, *diagnose(self.program, run.engine, evidence))


def _are_near(a: object, b: object) -> bool:
    return (
        isinstance(a, float)
        and isinstance(b, float)
        and math.isclose(a, b, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    )
