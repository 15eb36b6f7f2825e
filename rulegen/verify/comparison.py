"""Run one export on some rows, and set its answers beside the interpreter's."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import Any

import polars as pl

from rulegen.errors import CountsError, ExportError, TableError
from rulegen.exporters.sql.statements import expression, result_names, select
from rulegen.interpreter.columns import Evaluation
from rulegen.interpreter.inputs import bind_row, read_cell
from rulegen.interpreter.row import Case
from rulegen.language.phrases import branch_text
from rulegen.language.spelling import value_text
from rulegen.model import Policy, Program, Type
from rulegen.model.counts import branch_probabilities
from rulegen.remote.fetching import series_of
from rulegen.remote.table import Remote

Answer = tuple[Any, ...]  # the label, the rule's name and then any probabilities
Row = Mapping[str, Any]
# To say why a row differs, the query gives so many inputs as the engine reads them. Its columns are limited.
_TRACED = 300


@dataclass(frozen=True)
class Difference:
    """`row` counts from 1. `expected` is the interpreter's answer, and `found` the export's."""

    row: int
    values: dict[str, Any]
    expected: str
    found: str
    why: str


Later = Callable[[], Difference]  # few differences are ever put into words
Outcome = tuple[int, list[Later]]  # how many rows were run, and those that differ


class Comparison:
    def __init__(self, program: Program) -> None:
        self.program, self.answer = program, program.decision()
        self.proba = True
        if self.answer.policy is Policy.FIRST:
            try:
                branch_probabilities(program)
            except CountsError:
                self.proba = False

    def python(self, module: ModuleType, frame: pl.DataFrame) -> Iterator[Outcome]:
        """Each row goes in both typed and as a CSV file would give it."""
        rows, height, differing = frame.iter_rows(named=True), frame.height, list[Later]()
        for at, (row, expected) in enumerate(zip(rows, self._expected(frame.to_dict(), height), strict=True)):
            as_text = {name: "" if cell is None else str(cell) for name, cell in row.items()}
            for given in (row, as_text):
                told = module.explain(given)
                chances = module.predict_proba(given).values() if self.proba else ()
                if (found := (module.predict(given), told["rule"], *chances)) != expected:
                    differing.append(partial(self._difference, at + 1, given, found, {}))
                    break
        yield height, differing

    def sql(self, remote: Remote) -> Iterator[Outcome]:
        """The SELECT and the expression run in one query, which also gives each row's cells."""
        syntax, inputs = remote.syntax, list(self.program.inputs)
        traced = inputs[:_TRACED]
        stored = [remote.find(name) for name in inputs]
        for name, spelling in zip(inputs, stored, strict=True):
            if name != spelling and not syntax.dialect.folds_case:
                engine = syntax.dialect.title
                raise TableError(
                    f"The export reads {name!r}, which to {engine} is not the column {spelling!r}."
                )
        # The table's first column often tells its rows apart.
        shown = [*inputs, *(name for name in remote.columns[:1] if name not in stored)]
        results = list(map(syntax.name, result_names(syntax, self.answer, "rg__", self.proba)))
        case = results[0]
        with suppress(ExportError):
            case = f"(\n{expression(self.program, syntax)})"
        columns = [
            *(remote.fetched(remote.find(name)) for name in shown),
            *(self._as_read(remote, name) for name in traced),
            case,
            *results,
        ]
        listed = ", ".join(f"{column} AS rg__{at}" for at, column in enumerate(columns))
        scored = select(self.program, syntax, remote.source, proba=self.proba, prefix="rg__")
        done = 0
        for cells in remote.chunks(f"SELECT {listed} FROM (\n{scored}) AS t", len(columns)):
            given = dict(zip(shown, cells, strict=False))
            read = dict(zip(traced, cells[len(shown) :], strict=False))
            labels, *answers = cells[len(shown) + len(traced) :]
            differing: list[Later] = []
            rows = zip(self._expected_of(given, len(labels)), labels, zip(*answers, strict=True), strict=True)
            for at, (expected, label, found) in enumerate(rows):
                if found != expected or label != found[0]:
                    wrong = found if found != expected else (label, *found[1:])
                    differing.append(
                        partial(self._difference, done + at + 1, _row(given, at), wrong, _row(read, at))
                    )
            done += len(labels)
            yield len(labels), differing

    def _as_read(self, remote: Remote, name: str) -> str:
        kind = self.program.types[name]
        value = remote.prepared(name, kind)
        is_text = kind in (Type.TEXT, Type.CATEGORY)
        return remote.syntax.dialect.text_from_step.format(value) if is_text else value

    def _expected(self, columns: Mapping[str, pl.Series], height: int) -> list[Answer]:
        evaluation = Evaluation(self.program, columns, height)
        outcomes = [
            (rule.label, name)
            for rule, name in zip(self.answer.branches, self.answer.branch_names, strict=True)
        ]
        chances = evaluation.probabilities().tolist() if self.proba else [()] * height
        return [
            (*outcomes[at], *own) for at, own in zip(evaluation.branches().tolist(), chances, strict=True)
        ]

    def _expected_of(self, cells: Mapping[str, Sequence[Any]], height: int) -> Sequence[Answer | TableError]:
        try:
            return self._expected(
                {name: series_of(name, cells[name]) for name in self.program.inputs}, height
            )
        except TableError:  # some row has a cell of the wrong type
            return [self._specified(_row(cells, at)) for at in range(height)]

    def _specified(self, row: Row) -> Answer | TableError:
        try:
            case = Case(self.program, bind_row(self.program, row))
        except TableError as error:
            return error
        verdict = case.verdicts[self.answer.name]
        chances = case.probabilities(self.answer.name) if self.proba else ()
        return verdict.label, self.answer.branch_names[verdict.branch], *chances

    def _difference(self, number: int, row: Row, found: Answer, read: Row) -> Difference:
        expected = self._specified(row)
        values = {name: cell if cell == cell else "NaN" for name, cell in row.items()}  # JSON has no NaN
        if isinstance(expected, TableError):
            return Difference(number, values, "an error", _said(*found[:2]), str(expected))
        if expected[:2] != found[:2]:
            return Difference(number, values, _said(*expected[:2]), _said(*found[:2]), self._why(row, read))
        chances = (f"the probabilities {list(answer[2:])}" for answer in (expected, found))
        return Difference(number, values, next(chances), next(chances), self._why(row, read))

    def _why(self, row: Row, read: Row) -> str:
        for name, cell in read.items():
            declared = self.program.inputs[name]
            ours, theirs = read_cell(declared, row[name]), read_cell(declared, cell)
            if ours != theirs and (declared.type is not Type.CATEGORY or None in (ours, theirs)):
                readings = f"{value_text(theirs)}, and the interpreter as {value_text(ours)}"
                return f"The engine reads {name!r} as {readings}."
        return "No input is seen to be read differently, so the export itself may be at fault."


def _row(columns: Mapping[str, Sequence[Any]], at: int) -> dict[str, Any]:
    return {name: cells[at] for name, cells in columns.items()}


def _said(label: Any, rule: str) -> str:
    return f"{value_text(label)} by {branch_text(rule)}"
