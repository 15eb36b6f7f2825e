"""Open a table, wherever it comes from, as batches of cells."""

import gzip
import io
import json
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import polars as pl

from rulegen.errors import OptionError, TableError
from rulegen.tables.cells import Cells, Layout, joined
from rulegen.tables.delimited import read_delimited
from rulegen.tables.frames import read_frame
from rulegen.tables.layout import refuse_totals
from rulegen.tables.options import DEFAULTS, ReadOptions
from rulegen.tables.table import Table

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
JSON = (".jsonl", ".ndjson", ".json")
_BATCH_CELLS = 5_000_000


def read_cells(source: Any, options: ReadOptions | None = None) -> Cells:
    """A whole table, read once. Every reader takes the result as its source."""
    return joined(read_batches(source, options or DEFAULTS))


def read_batches(source: Any, options: ReadOptions) -> Iterator[Cells]:
    """At least one batch, which may have no rows."""
    if isinstance(source, Cells):
        yield source
    elif isinstance(source, Table):
        yield source.cells
    elif is_path(source):
        yield from _read_file(os.fspath(source), options)
    elif hasattr(type(source), "batches"):  # a database or Spark, whose engines stand above this layer
        yield from _numbered(source.name, source.batches())
    else:
        yield read_frame(source)


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def extension(path: str | os.PathLike[str]) -> str:
    """What says a file's format: `.csv` of `loans.CSV.gz`."""
    return Path(os.fspath(path).lower().removesuffix(".gz")).suffix


def _read_file(path: str, options: ReadOptions) -> Iterator[Cells]:
    name, kind = "standard input" if path == "-" else Path(path).name, extension(path)
    if options.sheet is not None and kind not in WORKBOOKS:
        raise OptionError(f"--sheet is for a workbook, which {name} is not.")
    with _explaining(path, name, options), _opened(path) as stream:
        if kind in PARQUET:
            yield from _read_parquet(name, path)
        elif kind in WORKBOOKS:
            from rulegen.tables.workbooks import read_workbook

            refuse_totals(cells := read_workbook(name, stream.read(), options))
            yield cells
        else:
            text = io.TextIOWrapper(stream, options.encoding, newline="")
            try:
                for cells in (
                    [_read_json(name, text)] if kind in JSON else read_delimited(name, text, options)
                ):
                    refuse_totals(cells)
                    yield cells
            finally:
                text.detach()  # or it would close standard input


@contextmanager
def _opened(path: str) -> Iterator[BinaryIO]:
    with ExitStack() as stack:
        stream: Any = sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))
        yield stack.enter_context(gzip.open(stream)) if path.lower().endswith(".gz") else stream


@contextmanager
def _explaining(path: str, name: str, options: ReadOptions) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise TableError(
            f"{name} is not {options.encoding.upper()} text. Name its encoding with --encoding: "
            "cp1252 is usual for CSV from Excel, and utf-16 for its Unicode text."
        ) from error
    except (OSError, EOFError, zlib.error, pl.exceptions.PolarsError) as error:
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise TableError(f"Cannot read {path}: {reason}.") from error


def _numbered(name: str, frames: Iterator[pl.DataFrame], layout: Layout | None = None) -> Iterator[Cells]:
    first_row = 1
    for frame in frames:
        yield Cells(name, frame.to_dict(), range(first_row, first_row + frame.height), layout)
        first_row += frame.height


def _read_parquet(name: str, path: str) -> Iterator[Cells]:
    scan = pl.scan_parquet(Path(path).absolute(), glob=False)
    header, height = scan.collect_schema().names(), scan.select(pl.len()).collect().item()
    step = max(_BATCH_CELLS // max(len(header), 1), 1)
    frames = (scan.slice(start, step).collect() for start in range(0, max(height, 1), step))
    return _numbered(name, frames, Layout(tuple(header), is_typed=True))


def _read_json(name: str, stream: TextIO) -> Cells:
    """One object a line, or one array of objects."""
    lines = stream.readlines()
    content = "".join(f"{line.strip()}\n" for line in lines if line.strip()).removeprefix("\ufeff")
    if not content:
        raise TableError(f"{name} is empty.")
    is_array = content.startswith("[")
    try:
        frame = (pl.read_json if is_array else pl.read_ndjson)(io.StringIO(content), infer_schema_length=None)
    except pl.exceptions.PolarsError as error:
        faulty = (at for at, line in enumerate(lines, 1) if line.strip() and not _is_object(line))
        if is_array or (line_number := next(faulty, None)) is None:
            raise
        raise TableError(f"{name}, line {line_number} is not one whole JSON object.") from error
    return Cells(name, frame.to_dict(), range(1, frame.height + 1), Layout(tuple(frame.columns)))


def _is_object(line: str) -> bool:
    try:
        return isinstance(json.loads(line.removeprefix("\ufeff")), dict)
    except (ValueError, RecursionError):
        return False
