"""A table in a SQL engine that samples it and counts its rows there, as an `evaluation.CountingTable`."""

from collections.abc import Iterable

import polars as pl

from rulegen.model import Program
from rulegen.remote.sampling import Sample, draw
from rulegen.remote.source import SqlSource
from rulegen.remote.tallying import RowCounter

SAMPLE_ROWS, _SAMPLE_CELLS = 200_000, 20_000_000


class Remote(SqlSource):
    def sample(self, target: str, stratified: bool = True) -> Sample:
        """The table or, if it is large, rows drawn from each class of the target.

        The draw is plain if it is not to be `stratified`, or if the target has too many numbers for classes.
        """
        return draw(self, self.find(target), min(SAMPLE_ROWS, _SAMPLE_CELLS // len(self.fields)), stratified)

    def tally(self, program: Program, target: str, weight: str | None, ranked: bool) -> pl.DataFrame:
        return RowCounter(self, program, target, weight).tally(ranked)

    def error_sums(self, program: Program, target: str, weight: str | None) -> pl.DataFrame | None:
        return RowCounter(self, program, target, weight).error_sums()

    def read_columns(self, names: Iterable[str]) -> pl.DataFrame:
        own = list(dict.fromkeys(map(self.find, names)))
        query = f"SELECT {self.selecting(own)} FROM {self.source} AS t"
        return pl.concat(self.frames(query, own), how="vertical_relaxed")
