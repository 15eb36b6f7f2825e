"""The result of reading a table: typed columns, with notes for the user."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from rulegen.interpreter.arrays import Array, Column
from rulegen.tables.categories import EncodedText
from rulegen.tables.facts import ColumnFacts
from rulegen.tables.raw import Cells


@dataclass(frozen=True)
class Table:
    """Only `read_table` gives `target`, `coded` and `facts`. Its columns are polars series."""

    name: str
    columns: Mapping[str, Column]
    height: int
    notes: tuple[str, ...] = ()
    kept_rows: Array | None = None  # a mask of the source's rows, if some were left out
    target: str | None = None
    coded: Mapping[str, EncodedText] = field(default_factory=dict)  # every column of text
    facts: Mapping[str, ColumnFacts] = field(default_factory=dict)  # every column

    @property
    def cells(self) -> Cells:
        return Cells(self.name, self.columns, range(1, self.height + 1))

    def row(self, at: int) -> dict[str, Any]:
        return {name: column[at] for name, column in self.columns.items()}
