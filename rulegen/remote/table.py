"""A table that lives in a SQL engine, which samples it and counts its rows there."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import polars as pl

from rulegen.errors import TableError
from rulegen.exporters.layout import render
from rulegen.exporters.sql.inputs import prepared
from rulegen.exporters.sql.statements import WIDTH
from rulegen.exporters.sql.syntax import Syntax
from rulegen.model import Program, Type
from rulegen.remote.fetching import dtype_of, series_of
from rulegen.tables import Cells

SAMPLE_ROWS, _SAMPLE_CELLS = 200_000, 20_000_000
_BATCH_CELLS = 500_000

Rows = Generator[Sequence[Any], None, None]


@dataclass(frozen=True)
class Field:
    """A column. `dtype` is given where its values would not show it, and `form` is the SQL to fetch it by."""

    name: str
    dtype: pl.DataType | None = None
    form: str = "{0}"


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows to learn from. `weights`, with a mean of 1, undo the favour shown to rare classes, if any was."""

    frame: pl.DataFrame
    total: int
    weights: Any = None
    note: str = ""

    @property
    def is_whole(self) -> bool:
        return self.frame.height == self.total


class Remote(ABC):
    name: str  # for messages and `counted on`, so never a URL
    syntax: Syntax
    source: str  # what follows FROM

    @abstractmethod
    def rows(self, sql: str, bounded: bool = False) -> Rows:
        """The rows of a query. They are streamed, unless it is quicker to fetch a `bounded` result whole."""

    @abstractmethod
    def describe(self) -> list[Field]:
        """The table's columns."""

    @cached_property
    def fields(self) -> dict[str, Field]:
        fields = self.describe()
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

    def prepared(self, name: str, kind: Type) -> str:
        """The SQL that reads a column as exports do."""
        return render(prepared(self.syntax, self.column(self.find(name)), kind), WIDTH, " ")

    def batches(self, bounded: bool = False) -> Iterator[pl.DataFrame]:
        """Every row, in frames of one schema. There is at least one frame."""
        return self.frames(self.everything(), bounded)

    def frames(self, sql: str, bounded: bool, added: Sequence[str] = ()) -> Iterator[pl.DataFrame]:
        """The result of a query for all the table's columns, and then the `added` ones of text."""
        names, dtypes = [*self.fields, *added], None
        for cells in self.chunks(sql, len(names), bounded):
            dtypes = dtypes or [*self.dtypes(cells[: len(self.fields)]), *[pl.String()] * len(added)]
            yield pl.DataFrame(list(map(series_of, names, cells, dtypes)))

    @property
    def all_fetched(self) -> str:
        return ", ".join(map(self.fetched, self.fields))

    def everything(self) -> str:
        return f"SELECT {self.all_fetched} FROM {self.source} AS t"

    def chunks(self, sql: str, width: int, bounded: bool = False) -> Iterator[list[Sequence[Any]]]:
        """A query's result as columns of cells, some rows at a time. The first chunk may be empty."""
        height = max(_BATCH_CELLS // width, 1)
        with closing(self.rows(sql, bounded)) as rows:
            yield list(zip(*islice(rows, height), strict=True)) or [()] * width
            while chunk := list(islice(rows, height)):
                yield list(zip(*chunk, strict=True))

    def dtypes(self, first: Sequence[Sequence[Any]]) -> list[pl.DataType]:
        """The columns' types, given their first cells. The engine is asked about one that starts blank."""

        def probed(name: str) -> pl.DataType:
            query = (
                f"SELECT {self.fetched(name)} FROM {self.source} AS t WHERE {self.column(name)} IS NOT NULL"
            )
            return dtype_of([row[0] for row in self.first_rows(query, 1)]) or pl.String()

        fields = zip(self.fields.values(), first, strict=True)
        return [field.dtype or dtype_of(cells) or probed(field.name) for field, cells in fields]

    def first_rows(self, select: str, count: int) -> list[Sequence[Any]]:
        sql = self.syntax.dialect.first_rows.format(select.removeprefix("SELECT "), count)
        return list(self.rows(sql, bounded=True))

    def sample(self, target: str) -> Sample:
        """The table, or if it is large, rows drawn from each class of the target."""
        from rulegen.remote.sampling import draw

        return draw(self, self.find(target), min(SAMPLE_ROWS, _SAMPLE_CELLS // len(self.fields)))

    def tally(
        self, program: Program, target: str, decision: str | None = None, weight: str | None = None
    ) -> pl.DataFrame:
        """The `rows` and `weight` of each pair of a `branch` and a `truth`, by one aggregation."""
        from rulegen.remote.tallying import tally

        return tally(self, program.only(decision), target, weight)


def as_remote(source: Any) -> Remote | None:
    from rulegen.remote.spark import SparkTable, is_spark

    return SparkTable(source) if is_spark(source) else source if isinstance(source, Remote) else None
