"""A table that lives in a SQL engine: its columns, and its rows as frames."""

from abc import abstractmethod
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import polars as pl

from rulegen.errors import TableError
from rulegen.exporters.sql.inputs import read_column
from rulegen.exporters.sql.stored import Storage, StoredColumn
from rulegen.exporters.sql.syntax import Syntax
from rulegen.model import Input, Program, Type
from rulegen.remote.fetching import dtype_of, series_of
from rulegen.tables import Cells
from rulegen.tables.sources import BatchedTable

_BATCH_CELLS = 500_000

Rows = Generator[Sequence[Any], None, None]


@dataclass(frozen=True)
class Field:
    """A column. `dtype` is given where its values would not show it, and `form` is the SQL to fetch it by."""

    name: str
    dtype: pl.DataType | None = None
    form: str = "{0}"
    storage: Storage = Storage.UNKNOWN


class SqlSource(BatchedTable):
    name: str  # for messages and `counted on`, so never a URL
    syntax: Syntax
    source: str  # what follows FROM

    @abstractmethod
    def rows(self, sql: str, bounded: bool = False) -> Rows:
        """The rows of a query. They are streamed, unless it is quicker to fetch a `bounded` result whole."""

    @abstractmethod
    def describe(self, source: str) -> list[Field]:
        """The columns of a table, or of a query in brackets."""

    @cached_property
    def fields(self) -> dict[str, Field]:
        fields = self.describe(self.source)
        names = [each.name for each in fields]
        if twice := [name for at, name in enumerate(names) if name in names[:at]]:
            raise TableError(f"{self.name} has two columns called {twice[0]!r}. Rename one with AS.")
        return dict(zip(names, fields, strict=True))

    @property
    def columns(self) -> list[str]:
        return list(self.fields)

    def find(self, name: str) -> str:
        """A column's name as the table spells it."""
        return Cells(self.name, dict.fromkeys(self.fields, pl.Series()), range(0)).find(name)

    def column(self, name: str) -> str:
        return f"t.{self.syntax.name(name)}"

    def fetched(self, name: str) -> str:
        """The SQL that brings a column's values here unchanged."""
        return self.fields[name].form.format(self.column(name))

    def storages(self, names: Collection[str]) -> dict[str, Storage]:
        return {name: self.fields[name].storage for name in names}

    def stored_columns(self, program: Program) -> dict[str, StoredColumn]:
        """Every column, for an export. That of an input stands under the input's name, with its type."""
        spelled = {name: self.find(name) for name in program.inputs}
        storages = self.storages(set(spelled.values()))
        others = {name: StoredColumn(name) for name in self.fields if name not in storages}
        return others | {name: StoredColumn(own, storages[own]) for name, own in spelled.items()}

    def reading(self, declared: Input) -> str:
        """The SQL that reads a column as an export would."""
        own = self.find(declared.name)
        stored = StoredColumn(own, self.fields[own].storage)
        return read_column(Program((declared,)), declared.name, self.syntax, stored)

    def class_of(self, name: str) -> str:
        """The SQL for a column of any type as text, exactly as it is spelled, or NULL for a blank."""
        return self.reading(Input(name, Type.CATEGORY, exact=True))

    def distinct(self, name: str, most: int) -> list[str | None]:
        """A column's different cells, as text."""
        cells = f"SELECT DISTINCT {self.class_of(name)} AS cell FROM {self.source} AS t"
        return [row[0] for row in self.first_rows(f"SELECT cell FROM ({cells}) AS cells", most)]

    def batches(self, bounded: bool = False) -> Iterator[pl.DataFrame]:
        """Every row, in frames of one schema. There is at least one frame."""
        return self.frames(self.everything(), self.columns, bounded)

    def frames(
        self, sql: str, names: Sequence[str], bounded: bool = False, added: Sequence[str] = ()
    ) -> Iterator[pl.DataFrame]:
        """The result of a query for these columns of the table, and then the `added` ones of text."""
        dtypes = None
        for cells in self._chunks(sql, len(names) + len(added), bounded):
            dtypes = dtypes or [
                *self.dtypes(dict(zip(names, cells, strict=False))),
                *[pl.String()] * len(added),
            ]
            yield pl.DataFrame(list(map(series_of, [*names, *added], cells, dtypes)))

    def selecting(self, names: Sequence[str]) -> str:
        return ", ".join(map(self.fetched, names))

    def everything(self) -> str:
        return f"SELECT {self.selecting(self.columns)} FROM {self.source} AS t"

    def dtypes(self, first: dict[str, Sequence[Any]]) -> list[pl.DataType]:
        """The columns' types, given their first cells. The engine is asked about one that starts blank."""

        def probed(name: str) -> pl.DataType:
            query = (
                f"SELECT {self.fetched(name)} FROM {self.source} AS t WHERE {self.column(name)} IS NOT NULL"
            )
            return dtype_of([row[0] for row in self.first_rows(query, 1)]) or pl.String()

        return [self.fields[name].dtype or dtype_of(cells) or probed(name) for name, cells in first.items()]

    def first_rows(self, select: str, count: int) -> list[Sequence[Any]]:
        sql = self.syntax.dialect.first_rows.format(select.removeprefix("SELECT "), count)
        return list(self.rows(sql, bounded=True))

    def _chunks(self, sql: str, width: int, bounded: bool) -> Iterator[list[Sequence[Any]]]:
        """A query's result as columns of cells, some rows at a time. The first chunk may be empty."""
        height = max(_BATCH_CELLS // width, 1)
        with closing(self.rows(sql, bounded)) as rows:
            yield list(zip(*islice(rows, height), strict=True)) or [()] * width
            while chunk := list(islice(rows, height)):
                yield list(zip(*chunk, strict=True))
