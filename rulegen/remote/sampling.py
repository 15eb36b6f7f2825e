"""Draw a bounded sample in the engine: each class at one rate, but a rare one at a higher."""

import random
from collections.abc import Mapping

import polars as pl

from rulegen.errors import TableError
from rulegen.limits import MAX_CLASSES
from rulegen.model import Type
from rulegen.progress import status
from rulegen.remote.fetching import as_meant
from rulegen.remote.table import Remote, Sample

# However rare, the classes may together claim this share of a sample.
_RESERVED = 0.1
_CLASS = "rg__class"


def draw(remote: Remote, target: str, limit: int) -> Sample:
    status(f"Counting the rows of {remote.name}")
    syntax, source = remote.syntax, f"{remote.source} AS t"
    key = remote.prepared(target, Type.CATEGORY)
    keyed = f"(SELECT {key} AS rg_class FROM {source}) AS classes"
    as_text = syntax.dialect.text_from_step.format
    [(total,)] = remote.rows(f"SELECT COUNT(*) FROM {source}")
    if total <= limit:
        return Sample(_typed(remote, pl.concat(remote.batches(bounded=True), how="vertical_relaxed")), total)

    query = (
        f"SELECT {as_text('rg_class')}, COUNT(*) FROM {keyed} WHERE rg_class IS NOT NULL GROUP BY rg_class"
    )
    counts = {row[0]: row[1] for row in remote.first_rows(query, MAX_CLASSES + 1)}
    if not counts:
        raise TableError(f"{remote.name}: the target {target!r} is blank in every row.")
    if len(counts) > MAX_CLASSES:
        raise TableError(
            f"The target {target!r} has more than {MAX_CLASSES:,} values, so it is no set of classes."
        )
    common, rare = _rates(counts, limit)

    status(f"Sampling {limit:,} of {total:,} rows")
    arms = (
        f"WHEN {syntax.value(name, compared=True)} THEN {syntax.double(rare[name])}" for name in sorted(rare)
    )
    rate = f"CASE {key} {' '.join(arms)} ELSE {syntax.double(common)} END" if rare else syntax.double(common)
    listed = f"{remote.all_fetched}, {as_text(key)}"
    query = f"SELECT {listed} FROM {source} WHERE {key} IS NOT NULL AND {syntax.dialect.random} < {rate}"
    drawn = pl.concat(remote.frames(query, bounded=True, added=[_CLASS]), how="vertical_relaxed")
    # Chance may have drawn a few too many.
    drawn = drawn[sorted(random.Random(0).sample(range(drawn.height), min(limit, drawn.height)))]
    frame = _typed(remote, drawn.drop(_CLASS))
    weights = pl.Series([1 / rare.get(name, common) for name in drawn[_CLASS]])
    note = (
        f"Learned from a stratified sample of {frame.height:,} of the {total:,} rows, drawn in "
        f"{syntax.dialect.title}. The counts are of all the rows."
    )
    return Sample(frame, total, (weights / weights.mean()).to_numpy() if rare else None, note)


def _rates(counts: Mapping[str, int], limit: int) -> tuple[float, dict[str, float]]:
    """The rate of the common classes, and that of each rare one."""
    total, floor = sum(counts.values()), max(limit * _RESERVED / len(counts), 1)
    rare = {name: min(floor / count, 1.0) for name, count in counts.items() if count * limit < floor * total}
    left = limit - sum(counts[name] * rate for name, rate in rare.items())
    return min(left / max(total - sum(map(counts.__getitem__, rare)), 1), 1.0), rare


def _typed(remote: Remote, frame: pl.DataFrame) -> pl.DataFrame:
    """SQLite has no dates or booleans, and often holds a CSV file's numbers as text."""
    return pl.DataFrame(list(map(as_meant, frame))) if remote.syntax.dialect.loosely_typed else frame
