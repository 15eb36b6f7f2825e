"""Open a file, a frame or a database as batches of raw cells."""

import csv
import gzip
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import polars as pl

from rulegen.errors import OptionError, TableError
from rulegen.read_options import DEFAULTS, ReadOptions
from rulegen.tables.delimited import read_delimited
from rulegen.tables.frames import read_frame
from rulegen.tables.raw import Cells, Layout, concat_batches

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
JSON = (".jsonl", ".ndjson", ".json")
_BATCH_CELLS = 5_000_000


def read_cells(source: Any, options: ReadOptions | None = None) -> Cells:
    """A whole table, read once. Every reader takes the result as its source."""
    return concat_batches(read_batches(source, options or DEFAULTS))


def read_batches(source: Any, options: ReadOptions) -> Iterator[Cells]:
    """At least one batch, which may have no rows."""
    if isinstance(source, Cells):
        yield source
    elif isinstance(source, str | os.PathLike):
        yield from _read_file(os.fspath(source), options)
    elif hasattr(type(source), "batches"):  # a database or Spark, which a higher layer implements
        yield from _numbered(source.name, source.batches())
    else:
        yield read_frame(source)


def extension(path: str | os.PathLike[str]) -> str:
    """The extension that names a file's format, such as `.csv` for `loans.CSV.gz`."""
    return Path(os.fspath(path).lower().removesuffix(".gz")).suffix


def _read_file(path: str, options: ReadOptions) -> Iterator[Cells]:
    name, kind = "standard input" if path == "-" else Path(path).name, extension(path)
    if options.sheet is not None and kind not in WORKBOOKS:
        raise OptionError(f"--sheet is for a workbook, which {name} is not.")
    if "://" in path and not os.path.exists(path):  # not repeated, for it may hold a password
        raise TableError("A table is a file on this machine, not a URL. For a database, give --db URL.")
    opened: Any = gzip.open if path.lower().endswith(".gz") else open
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else opened(path, "rb") as stream:
            if kind in PARQUET:
                yield from _read_parquet(name, path)
            elif kind in JSON:
                yield _read_json(name, stream.read().decode(options.encoding).lstrip("\ufeff \r\n"))
            elif kind in WORKBOOKS:
                from rulegen.tables.workbook_reader import read_workbook

                yield read_workbook(name, stream.read(), options)
            else:
                yield from read_delimited(name, stream, options)
    except UnicodeError as error:
        raise TableError(
            f"{name} is not {options.encoding.upper()} text. Name its encoding with --encoding: "
            "cp1252 is usual for CSV from Excel, and utf-16 for its Unicode text."
        ) from error
    except (OSError, EOFError, zlib.error, csv.Error, pl.exceptions.PolarsError) as error:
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


def _read_json(name: str, text: str) -> Cells:
    """One object a line, or one array of objects."""
    if not text:
        raise TableError(f"{name} is empty.")
    try:
        frame = (pl.read_json if text[0] == "[" else pl.read_ndjson)(text.encode(), infer_schema_length=None)
    except pl.exceptions.PolarsError as error:
        reason = str(error).partition("\n")[0]
        raise TableError(f"{name} is not one JSON object a row, with null for a blank: {reason}.") from error
    return Cells(name, frame.to_dict(), range(1, frame.height + 1), Layout(tuple(frame.columns)))
