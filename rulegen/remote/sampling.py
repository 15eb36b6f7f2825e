"""Draw a bounded sample in the engine: each class at one rate, but a rare one at a higher."""

import random
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from rulegen.errors import TableError
from rulegen.exporters.sql.clauses import laid_out
from rulegen.exporters.sql.syntax import Arm, case
from rulegen.limits import MAX_CLASSES
from rulegen.progress import status
from rulegen.remote.fetching import with_inferred_type
from rulegen.remote.source import SqlSource

# However rare, the classes may together claim this share of a sample.
_RESERVED = 0.1
_CLASS = "rg__class"


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows to learn from. `weights`, with a mean of 1, undo any oversampling of rare classes."""

    frame: pl.DataFrame
    total: int
    weights: Any = None
    note: str = ""

    @property
    def is_whole(self) -> bool:
        return self.frame.height == self.total


def draw(table: SqlSource, target: str, limit: int, stratified: bool) -> Sample:
    status(f"Counting the rows of {table.name}")
    syntax, source, key = table.syntax, f"{table.source} AS t", table.class_of(target)
    [(total, known)] = table.rows(f"SELECT COUNT(*), COUNT({key}) FROM {source}")
    if total <= limit:
        return Sample(_typed(table, pl.concat(table.batches(bounded=True), how="vertical_relaxed")), total)
    if not known:
        raise TableError(f"{table.name}: the target {target!r} is blank in every row.")
    counts = _class_counts(table, target) if stratified else {}
    common, rare = _rates(counts, limit) if counts else (min(limit / known, 1.0), {})

    status(f"Sampling {limit:,} of {total:,} rows")
    arms = [Arm(syntax.among(key, [name]), syntax.double(rare[name])) for name in sorted(rare)]
    is_drawn = f"{syntax.dialect.random} < {laid_out(case([*arms, Arm(None, syntax.double(common))]))}"
    query = (
        f"SELECT {table.selecting(table.columns)}, {key} FROM {source} WHERE {key} IS NOT NULL AND {is_drawn}"
    )
    drawn = pl.concat(
        table.frames(query, table.columns, bounded=True, added=[_CLASS]), how="vertical_relaxed"
    )
    # The draw is random, so it may have a few rows too many.
    kept = random.Random("rulegen sample").sample(range(drawn.height), min(limit, drawn.height))
    drawn = drawn[sorted(kept)]
    frame = _typed(table, drawn.drop(_CLASS))
    weights = pl.Series([1 / rare.get(name, common) for name in drawn[_CLASS]])
    note = (
        f"Learned from a {'stratified' if counts else 'random'} sample of {frame.height:,} of the {total:,} "
        f"rows, drawn in {syntax.dialect.title}. The counts are of all the rows."
    )
    return Sample(frame, total, (weights / weights.mean()).to_numpy() if rare else None, note)


def _class_counts(table: SqlSource, target: str) -> dict[str, int]:
    """The rows of each class, or nothing if the target holds too many numbers to be classes."""
    keyed = f"(SELECT {table.class_of(target)} AS rg_class FROM {table.source} AS t) AS classes"
    groups = ", ".join(dict.fromkeys(["rg_class", laid_out(table.syntax.unpadded("rg_class"))]))
    query = f"SELECT rg_class, COUNT(*) FROM {keyed} WHERE rg_class IS NOT NULL GROUP BY {groups}"
    counts = {row[0]: row[1] for row in table.first_rows(query, MAX_CLASSES + 1)}
    if len(counts) <= MAX_CLASSES:
        return counts
    if with_inferred_type(pl.Series(list(counts))).dtype.is_float():
        return {}
    raise TableError(
        f"The target {target!r} has more than {MAX_CLASSES:,} values, which is too many for classes."
    )


def _rates(counts: Mapping[str, int], limit: int) -> tuple[float, dict[str, float]]:
    """The rate of the common classes, and that of each rare one."""
    total, floor = sum(counts.values()), max(limit * _RESERVED / len(counts), 1)
    rare = {name: min(floor / count, 1.0) for name, count in counts.items() if count * limit < floor * total}
    left = limit - sum(counts[name] * rate for name, rate in rare.items())
    return min(left / max(total - sum(map(counts.__getitem__, rare)), 1), 1.0), rare


def _typed(table: SqlSource, frame: pl.DataFrame) -> pl.DataFrame:
    """SQLite has no dates or booleans, and often holds a CSV file's numbers as text."""
    return pl.DataFrame(list(map(with_inferred_type, frame))) if table.syntax.dialect.loosely_typed else frame
