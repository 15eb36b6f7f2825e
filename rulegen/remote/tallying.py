"""Count in the engine, through the exported SQL: which rows reach which rule, and the errors of a number."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import polars as pl

from rulegen.errors import TableError
from rulegen.evaluation.weights import Frequency, weight_error
from rulegen.exporters.lowering.nodes import Scalar, SetCheck, When, conditional, constant
from rulegen.exporters.lowering.program import LoweredProgram
from rulegen.exporters.sql.clauses import laid_out
from rulegen.exporters.sql.statements import SqlWriter
from rulegen.exporters.sql.stored import NUMBERS, StoredColumn
from rulegen.interpreter.cells import BLANK_MARKS
from rulegen.interpreter.inputs import CellReader, cell_readers
from rulegen.model import Input, Program, Type
from rulegen.progress import status
from rulegen.remote.fetching import series_of
from rulegen.remote.source import SqlSource
from rulegen.text import brief

# Rules that overlap are counted by which of them hold together, with this many in each query.
_RULES_AT_ONCE = 12
# The AUC needs each distinct set of probabilities. Past these limits it is left out.
_RANKED_GROUPS, _RANKED_LABELS = 200_000, 20
# A target with no more distinct cells may be two classes, with their spellings and blanks.
_FEW_OUTCOMES = 8
_SPELLINGS = 10_000
_COUNTS = {"weighted": "CASE WHEN rg__weight > 0 THEN 1 ELSE 0 END", "weight": "rg__weight"}
_TALLIED = {**_COUNTS, "squares": "rg__weight * rg__weight"}
_ERRORS = {
    "deviation": "{deviation}",
    "absolute_deviation": "ABS({deviation})",
    "squared_deviation": "{deviation} * {deviation}",
    "prediction": "{prediction}",
    "absolute_error": "ABS(rg__actual - {prediction})",
    "squared_error": "(rg__actual - {prediction}) * (rg__actual - {prediction})",
}


class Bucket(NamedTuple):
    """The rows that share their keys and their outcome."""

    keys: tuple[Any, ...]
    outcome: tuple[Any, ...]
    rows: int
    sums: tuple[float, ...]


class RowCounter:
    """Counts the one answer of `program`. `CountingTable` says what the frames hold."""

    def __init__(self, table: SqlSource, program: Program, target: str, weight: str | None) -> None:
        status(f"Counting in {table.syntax.dialect.title}")
        self.table, self.program, self.target, self.weight = table, program, table.find(target), weight
        self.decision, self.lowered = program.decision(), LoweredProgram(program)
        stored = {name: self._stored(name) for name in program.inputs}
        self.writer = SqlWriter(self.lowered, table.syntax, stored)
        self._cells = list(dict.fromkeys(table.column(each.name) for each in stored.values()))
        self._checked = [each for each in program.inputs.values() if each.type.as_operand is not Type.TEXT]
        self._require_types()

    def tally(self, ranked: bool) -> pl.DataFrame:
        decision, key = self.decision, self.table.class_of(self.target)
        outcome = [self.table.fetched(self.target), laid_out(self.table.syntax.unpadded(key))]
        sums = list(_TALLIED.values())
        parts: list[tuple[dict[str, Any], Bucket]] = [
            ({"branch": branch}, bucket) for branch, bucket in self._by_branch(outcome, sums)
        ]
        if decision.policy.is_additive:
            answer, labels = self.lowered.variables[decision.name], decision.labels
            arms = (When(SetCheck(answer, (label,)), constant(at)) for at, label in enumerate(labels[:-1]))
            by_label = self._buckets([conditional(arms, constant(len(labels) - 1))], outcome, sums)
            parts += (({"label": bucket.keys[0]}, bucket) for bucket in by_label)
        names = ["branch", "label"]
        if ranked and not decision.policy.is_ordered and len(decision.labels) <= _RANKED_LABELS:
            chances = list(self.lowered.probabilities(decision.name).values())
            if len(found := self._buckets(chances, outcome, sums, most=_RANKED_GROUPS + 1)) <= _RANKED_GROUPS:
                names += (own := [f"p{at}" for at in range(len(chances))])
                parts += ((dict(zip(own, bucket.keys, strict=True)), bucket) for bucket in found)
        frame = {name: series_of("", [keys.get(name) for keys, _ in parts], pl.Float64()) for name in names}
        frame["truth"] = series_of("", [bucket.outcome[0] for _, bucket in parts])
        frame["rows"] = series_of("", [bucket.rows for _, bucket in parts], pl.Int64())
        for at, name in enumerate(_TALLIED):
            frame[name] = series_of("", [bucket.sums[at] for _, bucket in parts], pl.Float64())
        return pl.DataFrame(frame).sort(*names, "truth")

    def error_sums(self) -> pl.DataFrame | None:
        table, syntax = self.table, self.table.syntax
        if len(table.distinct(self.target, _FEW_OUTCOMES + 1)) <= _FEW_OUTCOMES:
            return None
        declared = self.program.inputs.get(self.target, Input(self.target, Type.NUMBER))
        self._checked.append(declared)
        actual, prediction = table.reading(declared), syntax.name("rg__prediction")
        self._cells.append(f"{actual} AS rg__actual")
        # 0 for a row that counts, 1 for one with no outcome, and 2 for one with no prediction.
        gap = f"CASE WHEN rg__actual IS NULL THEN 1 WHEN {prediction} IS NULL THEN 2 ELSE 0 END"
        whole = self._buckets([], [], ["rg__weight", "rg__weight * rg__actual"], gap)
        weight, total = next((bucket.sums for bucket in whole if bucket.outcome == (0,)), (0.0, 0.0))
        mean = total / weight if weight else 0.0
        # Deviations from the mean are added, since the squares of large numbers would lose their digits.
        deviation = f"(rg__actual - {syntax.double(mean)})"
        errors = (form.format(deviation=deviation, prediction=prediction) for form in _ERRORS.values())
        sums = [*_COUNTS.values(), *(f"rg__weight * {each}" for each in errors)]
        rows = [(branch, *b.outcome, mean, b.rows, *b.sums) for branch, b in self._by_branch([], sums, gap)]
        schema = ["branch", "gap", "mean", "rows", *_COUNTS, *_ERRORS]
        return pl.DataFrame(rows, dict.fromkeys(schema, pl.Float64), orient="row")

    def _by_branch(
        self, outcome: Sequence[str], sums: Sequence[str], gap: str = ""
    ) -> Iterator[tuple[int, Bucket]]:
        """The rows that each branch decides or, if the policy is additive, in which it holds at all."""
        name, count = self.decision.name, len(self.decision.rules)
        if not self.decision.policy.is_additive:
            place = self.lowered.decisions[name].by_rule(map(constant, range(count + 1)))
            yield from ((bucket.keys[0], bucket) for bucket in self._buckets([place], outcome, sums, gap))
            return
        holding = self.lowered.holding(name)
        for start in range(0, max(count, 1), _RULES_AT_ONCE):
            merged: dict[tuple[int, tuple[Any, ...]], list[Bucket]] = defaultdict(list)
            for bucket in self._buckets(holding[start : start + _RULES_AT_ONCE], outcome, sums, gap):
                held = [at for at, holds in enumerate(bucket.keys, start) if holds]
                for branch in held if start else [*held, count]:
                    merged[branch, bucket.outcome].append(bucket)
            for (branch, own), buckets in merged.items():
                added = tuple(map(sum, zip(*(bucket.sums for bucket in buckets), strict=True)))
                yield branch, Bucket((), own, sum(bucket.rows for bucket in buckets), added)

    def _buckets(
        self,
        keys: Sequence[Scalar],
        outcome: Sequence[str],
        sums: Sequence[str],
        gap: str = "",
        most: int | None = None,
    ) -> list[Bucket]:
        """Group by the keys, and by the `outcome` in the table or else the `gap`."""
        table, syntax = self.table, self.table.syntax
        amount = "1" if self.weight is None else table.reading(Input(self.weight, Type.NUMBER))
        outcomes = {f"rg__outcome{at}": code for at, code in enumerate(outcome)}
        own = {**outcomes, "rg__weight": amount, "rg__unreadable": self._first_unreadable()}
        listed = ", ".join([*self._cells, *(f"{code} AS {name}" for name, code in own.items())])
        added = {f"rg__key{at}": key for at, key in enumerate(keys)}
        groups = [*map(syntax.name, added), *outcomes, *[gap] * bool(gap)]
        if gap:
            added["rg__prediction"] = self.lowered.variables[self.decision.name]
        scored = self.writer.select(
            f"(SELECT {listed} FROM {table.source} AS t)", added or {"rg__key": constant(0)}
        )
        is_frequency = isinstance(self.weight, Frequency)
        is_whole = f" AND rg__weight = {syntax.dialect.floor.format('rg__weight')}" * is_frequency
        checks = f"COUNT(*), COUNT(CASE WHEN rg__weight >= 0{is_whole} THEN 1 END), MAX(rg__unreadable)"
        figures = ", ".join([*groups, checks, *(f"SUM({each})" for each in sums)])
        query = f"SELECT {figures} FROM (\n{scored}) AS scored GROUP BY {', '.join(groups)}"
        found = []
        for row in table.rows(query, bounded=True) if most is None else table.first_rows(query, most):
            rows, valid_weights, unreadable, *totals = row[len(groups) :]
            if unreadable:
                self._refuse(self._checked[unreadable - 1])
            if rows != valid_weights:
                raise weight_error(repr(self.weight), "a blank or another value", is_frequency)
            outcome_cells = tuple(row[len(keys) : len(groups)])
            found.append(
                Bucket(tuple(row[: len(keys)]), outcome_cells, rows, tuple(float(x or 0) for x in totals))
            )
        return found

    def _stored(self, name: str) -> StoredColumn:
        """An input's column. A category's texts are fetched, so that the SQL takes all their spellings."""
        own, declared = self.table.find(name), self.program.inputs[name]
        is_folded = declared.type.is_category and name in self.program.named_values and not declared.exact
        cells = self.table.distinct(own, _SPELLINGS) if is_folded and not declared.free_text else []
        return StoredColumn(own, self.table.fields[own].storage, tuple(sorted(filter(None, cells))))

    def _require_types(self) -> None:
        """SQL reads any column as text, so the first rows show one whose type the interpreter refuses."""
        table, readers = self.table, cell_readers(self.program)
        # In SQLite, a column whose first rows are numbers may yet be one of text.
        if readers and not table.syntax.dialect.loosely_typed:
            columns = table.selecting(list(map(table.find, readers)))
            for row in table.first_rows(f"SELECT {columns} FROM {table.source} AS t", 100):
                for read, cell in zip(readers.values(), row, strict=True):
                    read(cell)

    def _unreadable(self, declared: Input) -> str:
        """SQL takes a cell of the wrong type for a blank, where the interpreter stops."""
        table, syntax = self.table, self.table.syntax
        marks = {*BLANK_MARKS, *(mark.strip().lower() for mark in CellReader(declared).marks)}
        word = f"LOWER(TRIM(CAST({table.column(table.find(declared.name))} AS {syntax.dialect.text_type})))"
        words = tuple(mark for mark in declared.missing if isinstance(mark, str))
        is_blank = f"{table.reading(replace(declared, missing=words))} IS NULL"
        return f"{is_blank} AND {word} NOT IN ({', '.join(map(syntax.value, sorted(marks)))})"

    def _first_unreadable(self) -> str:
        """The position, from 1, of an input whose cell is of the wrong type, or else 0."""
        arms = [
            f"WHEN {self._unreadable(each)} THEN {at}"
            for at, each in enumerate(self._checked, 1)
            if each.type.as_operand is not Type.NUMBER
            or self.table.fields[self.table.find(each.name)].storage not in NUMBERS
        ]
        return f"CASE {' '.join(arms)} ELSE 0 END" if arms else "0"

    def _refuse(self, declared: Input) -> None:
        table = self.table
        cells = f"SELECT {table.fetched(table.find(declared.name))} FROM {table.source} AS t"
        for (cell,) in table.first_rows(f"{cells} WHERE {self._unreadable(declared)}", 1):
            if CellReader(declared)(cell) is not None:
                engine = table.syntax.dialect.title
                raise TableError(
                    f"Column {declared.name!r}: {engine} cannot read {brief(cell)} as a {declared.type}."
                )
