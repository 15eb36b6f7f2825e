"""Read the formats that declare their columns' types: Parquet, Arrow, ARFF, SAS, SPSS and Stata."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import polars as pl

from rulegen.errors import TableError
from rulegen.read_options import ReadOptions
from rulegen.tables.raw import Cells, Layout, categorical, narrowed, numbered

# By extension, the function of pyreadstat.
STATISTICAL = {
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".dta": "read_dta",
}
_BATCH_CELLS = 5_000_000
_ARFF_TYPE = r"""(?im)^\s*(@attribute)\s+('.*?'|".*?"|\S+)\s+(integer|real|numeric|date)\b.*"""
_BOUND = r"-?(?:inf|\d+(?:\.\d+)?)"


def read_parquet(name: str, source: list[Path] | bytes, is_dataset: bool = False) -> Iterator[Cells]:
    """In a dataset of several files, a folder such as `year=2024` gives a column."""
    scan = pl.scan_parquet(source, glob=False, hive_partitioning=is_dataset)
    header, height = scan.collect_schema().names(), scan.select(pl.len()).collect().item()
    step = max(_BATCH_CELLS // max(len(header), 1), 1)
    frames = (scan.slice(start, step).collect() for start in range(0, max(height, 1), step))
    return numbered(name, frames, Layout(tuple(header), is_typed=True))


def read_arrow(name: str, content: bytes) -> Iterator[Cells]:
    return _whole(name, pl.read_ipc(content).get_columns())


def read_arff(name: str, stream: IO[bytes], options: ReadOptions) -> Iterator[Cells]:
    import arff

    # liac-arff refuses dates, and would cut the fractions that Weka allows in an integer attribute.
    text = re.sub(
        _ARFF_TYPE,
        lambda found: f"{found[1]} {found[2]} {'string' if found[3].lower() == 'date' else 'real'}",
        stream.read().decode(options.encoding).removeprefix("\ufeff"),
    )
    try:
        content = arff.loads(re.sub(r"(?m)^[ \t]*(@\w+)\t", r"\1 ", text))
    except (arff.ArffException, ValueError, csv.Error) as error:
        raise TableError(f"{name} cannot be read as ARFF: {error}") from error
    columns = []
    for at, (column, kind) in enumerate(content["attributes"]):
        cells = pl.Series(
            column, [row[at] for row in content["data"]], pl.Float64 if kind == "REAL" else pl.String
        )
        if isinstance(kind, list):
            cells = categorical(cells, kind if _are_ascending_ranges(kind) else None)
        columns.append(narrowed(cells))
    return _whole(name, columns, is_typed=False)


def _are_ascending_ranges(values: Sequence[str | None]) -> bool:
    """ARFF lists nominal values in no special order, unless they are ranges such as 10-19 or (5-7.5]."""
    found = [re.search(rf"({_BOUND})(?:-|, ?|\.\.){_BOUND}\W*$", value or "") for value in values]
    starts = [float(each[1]) for each in found if each]
    return len(starts) == len(values) and starts == sorted(set(starts))


def read_statistical(name: str, stream: IO[bytes], options: ReadOptions) -> Iterator[Cells]:
    try:
        import pyreadstat
    except ImportError:
        raise TableError("SAS, SPSS and Stata files need an extra: pip install 'rulegen[stats]'.") from None
    read = next(getattr(pyreadstat, call) for kind, call in STATISTICAL.items() if kind in name.lower())
    encoding = None if options.encoding == "utf-8" else options.encoding  # None takes the file's word for it
    try:
        frame, about = read(io.BytesIO(stream.read()), output_format="polars", encoding=encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise TableError(f"Cannot read {name}: {error}.") from error
    return _whole(name, [_labelled(narrowed(column), about) for column in frame])


def _labelled(column: pl.Series, about: Any) -> pl.Series:
    """Value labels in place of the codes, unless they only mark some points of a scale."""
    labels = about.variable_value_labels.get(column.name, {})
    present = column.drop_nulls().unique().to_list() if labels else []
    if 2 * sum(code in labels for code in present) <= len(present):
        return column
    texts = {code: labels.get(code) or str(code) for code in present}
    cells = pl.Series(column.name, map(texts.get, column), pl.String)
    if about.variable_measure.get(column.name) != "ordinal":
        return cells
    return categorical(cells, [text for _, text in sorted((labels | texts).items())])


def _whole(name: str, columns: list[pl.Series], is_typed: bool = True) -> Iterator[Cells]:
    frame = pl.DataFrame(columns)
    return numbered(name, [frame], Layout(tuple(frame.columns), is_typed=is_typed))
