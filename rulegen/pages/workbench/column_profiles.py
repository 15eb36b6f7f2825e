"""What each column of the table holds: its type, its blanks, and its main values or ranges."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from rulegen.errors import TableError
from rulegen.evaluation.source_rows import by_source_row
from rulegen.interpreter.arrays import Array
from rulegen.interpreter.binding import bind_column
from rulegen.interpreter.numbering import from_number
from rulegen.model import Between, Condition, Input, Type, Value, compare, is_missing
from rulegen.tables import Cells, ReadOptions, read_table, with_facts

MAX_LISTED = 30  # values of a category that its declaration lists
MAX_VALUES = 1_000  # that are offered for completion
_SHOWN_VALUES = 8
_RANGES = 5
_TYPES = {pl.Boolean: Type.BOOLEAN, pl.Date: Type.DATE, pl.Datetime: Type.DATETIME, pl.Time: Type.TIME}


@dataclass(frozen=True, eq=False)
class ColumnProfile:
    """`groups` has, for each row of the table, the index of the test that it passes, or else their number."""

    declared: Input
    tests: Sequence[Condition]  # the last is `is missing`
    groups: Array
    values: Sequence[str] = ()  # of a column of text, the commonest first
    fault: str = ""  # why it could not be read


class ColumnProfiles:
    """Each column is read on first use, and alone, so that one bad column spoils no other."""

    def __init__(self, cells: Cells, options: ReadOptions) -> None:
        self.cells, self.options = cells, options
        self.names = [name for name in cells.columns if name and not {"\n", "\r"} & set(name)]
        self._found: dict[str, ColumnProfile] = {}

    def __getitem__(self, name: str) -> ColumnProfile:
        if name not in self._found:
            try:
                self._found[name] = self._profile(name)
            except TableError as error:
                declared = Input(name, Type.TEXT, free_text=True)
                self._found[name] = ColumnProfile(declared, (), np.zeros(0, np.int8), fault=str(error))
        return self._found[name]

    def _profile(self, name: str) -> ColumnProfile:
        # Options and the header may name other columns, so those stay, and are ignored.
        others = [each for each in self.cells.columns if each != name]
        table = read_table(self.cells, self.options, ignore=others)
        if name not in table.columns:
            raise TableError(
                next((note for note in table.notes if repr(name) in note), "It holds nothing to test.")
            )
        values: Sequence[str] = ()
        if name in table.coded:
            codes, levels = table.coded[name]
            order = np.argsort(-np.bincount(codes[codes >= 0], minlength=len(levels)), kind="stable")
            values = [levels[at] for at in order]
            is_free = len(levels) > max(MAX_LISTED, table.height / 2)
            known = tuple(levels) if len(levels) <= MAX_LISTED else ()
            declared = Input(name, Type.TEXT, known, free_text=is_free)
            shown = order[: 0 if is_free else _SHOWN_VALUES]
            shown = np.sort(shown) if table.facts[name].order else shown
            tests: list[Condition] = [compare(name, "=", levels[at]) for at in shown]
            places = np.full(len(levels) + 1, len(shown) + 1)
            places[shown], places[-1] = range(len(shown)), len(shown)
            found = places[codes]
        else:
            column = table.columns[name]
            declared = Input(name, _TYPES.get(type(column.dtype), Type.NUMBER))  # type: ignore[arg-type]
            tests, found = _ranges(declared, bind_column(declared, column, None).astype(np.float64))
        groups = by_source_row(found.astype(np.int8), table, len(tests) + 1)
        declared = with_facts(declared, table.facts[name])
        return ColumnProfile(declared, [*tests, is_missing(name)], groups, values)


def _ranges(declared: Input, numbers: Array) -> tuple[list[Condition], Array]:
    """Tests for each of a few values or for ranges of about equal size, and the one that each row passes."""
    name, finite = declared.name, numbers[np.isfinite(numbers)]

    def value(number: float) -> Value:
        return from_number(declared.type, number)

    tests: list[Condition]
    if len(edges := np.unique(finite)) <= _RANGES:
        tests = [compare(name, "=", value(each)) for each in edges.tolist()]
    else:
        edges = np.quantile(finite, np.arange(1, _RANGES) / _RANGES, method="lower")
        if declared.type is Type.NUMBER:
            rounded = np.array([float(f"{each:.3g}") for each in edges])
            edges = rounded if len(set(rounded)) == len(set(edges)) else edges
        edges = np.unique(edges)
        above, up_to = ([compare(name, op, value(each)) for each in edges.tolist()] for op in (">", "<="))
        tests = [
            up_to[0],
            *(Between(above[low], up_to[high]) for low, high in pairwise(range(len(edges)))),
            above[-1],
        ]
    places = np.searchsorted(edges, numbers)
    return tests, np.where(np.isnan(numbers), len(tests), np.minimum(places, len(tests) - 1))
