"""Open a file, a frame or a database as batches of raw cells."""

import bz2
import csv
import gzip
import lzma
import os
import sys
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import IO, Any

import polars as pl

from rulegen.errors import OptionError, TableError
from rulegen.files import files_at
from rulegen.forks import refuse_forked_process
from rulegen.read_options import DEFAULTS, ReadOptions
from rulegen.tables import formats
from rulegen.tables.delimited import read_delimited
from rulegen.tables.frames import read_frame
from rulegen.tables.json_rows import read_json
from rulegen.tables.raw import Cells, concat_batches, numbered
from rulegen.text import quoted

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
JSON = (".jsonl", ".ndjson", ".json")
COMPRESSIONS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, csv.Error)


class BatchedTable(ABC):
    """A table in a database or in Spark, which a higher layer implements."""

    name: str

    @abstractmethod
    def batches(self) -> Iterator[pl.DataFrame]: ...


def read_cells(source: Any, options: ReadOptions | None = None) -> Cells:
    """A whole table, read once. Every reader takes the result as its source."""
    return concat_batches(read_batches(source, options or DEFAULTS))


def read_batches(source: Any, options: ReadOptions, needed: Collection[str] | None = None) -> Iterator[Cells]:
    """At least one batch, which may have no rows. Columns that are not `needed` may be slow to get."""
    if isinstance(source, Cells):
        yield source
    elif isinstance(source, str | os.PathLike):
        yield from _read_file(os.fspath(source), options, needed)
    elif isinstance(source, BatchedTable):
        refuse_forked_process()
        yield from numbered(source.name, source.batches())
    else:
        yield read_frame(source)


def extension(path: str | os.PathLike[str]) -> str:
    """The extension that names a file's format, such as `.csv` for `loans.CSV.gz`."""
    lower = Path(os.fspath(path).lower())
    return Path(lower.stem).suffix if lower.suffix in COMPRESSIONS else lower.suffix


def _read_file(path: str, options: ReadOptions, needed: Collection[str] | None) -> Iterator[Cells]:
    refuse_forked_process()
    name, kind = "standard input" if path == "-" else Path(path).name or path, extension(path)
    if "://" in path and not os.path.exists(path):  # not repeated, for it may hold a password
        raise TableError("A table is a file on this machine, not a URL. For a database, give --db URL.")
    if options.sheet is not None and kind not in (*WORKBOOKS, ".zip"):
        raise OptionError(f"--sheet is for a workbook, which {name} is not.")
    try:
        files = [Path(path)] if path == "-" else files_at(path)
        if files != [Path(path)] or (kind in PARQUET and os.stat(path)):
            if not (parts := [each.absolute() for each in files if extension(each) in PARQUET]):
                raise TableError(f"{path} has no .parquet file. Only Parquet is read from several files.")
            yield from formats.read_parquet(name, parts, is_dataset=files != [Path(path)])
            return
        opened = COMPRESSIONS.get(Path(path).suffix.lower(), open)
        with nullcontext(sys.stdin.buffer) if path == "-" else opened(path, "rb") as stream:
            yield from READERS.get(kind, partial(read_delimited, needed=needed))(name, stream, options)
    except UnicodeError as error:
        raise TableError(
            f"{name} is not {options.encoding.upper()} text. Name its encoding: --encoding cp1252 is usual "
            "for CSV from Excel, and --encoding utf-16 for its Unicode text."
        ) from error
    except (*_DAMAGE, pl.exceptions.PolarsError) as error:
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise TableError(f"Cannot read {path}: {reason}.") from error


def _read_workbook(name: str, stream: IO[bytes], options: ReadOptions) -> Iterable[Cells]:
    from rulegen.tables.workbook_reader import read_workbook

    return [read_workbook(name, stream.read(), options)]


def _read_zip(name: str, stream: IO[bytes], options: ReadOptions) -> Iterator[Cells]:
    """The archive's only file, or else its only file with a table's extension."""
    with zipfile.ZipFile(stream) as archive:
        members = [each for each in archive.namelist() if each.rpartition("/")[2][:1] not in ("", ".")]
        known = {".csv", ".tsv", ".tab", ".data", *READERS}
        tables = [each for each in members if extension(each) in known] or members
        if len(tables) != 1 or extension(tables[0]) == ".zip":
            raise TableError(f"{name} must hold one table, but holds {quoted(tables) or 'none'}. Unzip it.")
        try:
            member = archive.open(tables[0])
        except RuntimeError as error:  # encrypted, or compressed by a method that Python lacks
            raise TableError(f"{name} has a password or an unusual compression. Unzip it.") from error
        yield from READERS.get(extension(tables[0]), read_delimited)(Path(tables[0]).name, member, options)


# A file with any other extension is delimited text.
READERS: dict[str, Callable[[str, IO[bytes], ReadOptions], Iterable[Cells]]] = {
    **dict.fromkeys(WORKBOOKS, _read_workbook),
    **dict.fromkeys(JSON, read_json),
    **dict.fromkeys(PARQUET, lambda name, stream, _: formats.read_parquet(name, stream.read())),
    **dict.fromkeys((".arrow", ".feather"), lambda name, stream, _: formats.read_arrow(name, stream.read())),
    **dict.fromkeys(formats.STATISTICAL, formats.read_statistical),
    ".arff": formats.read_arff,
    ".zip": _read_zip,
}
