"""Write a table, batch after batch, in the format that the file's extension names."""

import gzip
import io
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, Literal

import polars as pl

from rulegen.errors import OptionError, RulegenError
from rulegen.files import TABLE_EXTENSIONS, PathLike, refuse_other_kind, replacing
from rulegen.tables.json_rows import as_json_text
from rulegen.tables.parallel import generator_pool
from rulegen.tables.raw import Cells, Layout, is_text
from rulegen.tables.sources import JSON, PARQUET, READERS, extension

Batch = tuple[Cells, pl.DataFrame]  # some rows of a table, and the columns to add to them


def check_output(path: PathLike) -> None:
    kind, suffix = extension(path), Path(path).suffix.lower()
    is_text = is_delimited(path) or kind in (".jsonl", ".ndjson")
    if suffix in (".bz2", ".xz") or not (is_text or suffix in (".xlsx", *PARQUET)):
        raise OptionError(f"Cannot write {path}. The formats are .csv, .tsv, .jsonl, .parquet and .xlsx.")
    refuse_other_kind(path, TABLE_EXTENSIONS)


def is_delimited(path: PathLike) -> bool:
    return extension(path) not in READERS


def joined(batch: Batch) -> pl.DataFrame:
    cells, added = batch
    return pl.DataFrame(
        {name: cells.series(name) for name in cells.columns} | added.cast({pl.Enum: pl.String}).to_dict()
    )


def write_table(path: PathLike, first: Batch, later: Iterable[Batch]) -> None:
    """`-` is standard output."""
    kind, layout, batches = extension(path), first[0].layout, chain([first], later)
    header = [*(layout.header if layout else first[0].columns), *first[1].columns]
    separator = "\t" if kind == ".tsv" else layout.separator if layout else ","
    if path == "-":
        try:
            _write_delimited(sys.stdout.buffer, batches, header, layout, separator)
            sys.stdout.buffer.flush()
        except BrokenPipeError:
            raise
        except OSError as error:
            raise RulegenError(f"Cannot write to standard output: {error.strerror}.") from error
        return
    with replacing(path) as draft, ExitStack() as stack:
        stream: Any = stack.enter_context(draft.open("wb"))
        if draft.is_file():  # and not a pipe or a device
            batches = chain([first], _syncing(later, stream))
        if str(path).lower().endswith(".gz"):
            stream = stack.enter_context(gzip.GzipFile("", "wb", 6, stream, mtime=0))
        if kind in PARQUET:
            _write_parquet(stream, map(joined, batches), draft.parent)
        elif kind == ".xlsx":
            from rulegen.tables.workbook_writer import write_workbook

            stream.write(write_workbook(map(_flat, batches), header, layout))
        elif kind in JSON:
            stream.writelines(map(_json_lines, batches))
        else:
            stream.write("\ufeff".encode() if layout and layout.has_bom else b"")  # Excel reads UTF-8 by it
            _write_delimited(stream, batches, header, layout, separator)


def _syncing(batches: Iterable[Batch], draft: BinaryIO) -> Iterator[Batch]:
    """Flush the draft to disk while these batches are written, so that little is left for the end."""
    with generator_pool(1) as pool:
        sync: Future[None] = Future()
        sync.set_result(None)
        for batch in batches:
            if sync.done():
                sync.result()  # a disk reports a failed write only once
                sync = pool.submit(os.fsync, draft.fileno())
            yield batch
        sync.result()


def _write_delimited(
    stream: BinaryIO, batches: Iterable[Batch], header: list[str], layout: Layout | None, separator: str
) -> None:
    keeps_separator = layout is not None and layout.first_row > 0 and separator == layout.separator
    decimal_comma = bool(layout and layout.decimal == "comma" and keeps_separator and separator != ",")
    buffer = io.BytesIO()  # through it, a full disk or a closed pipe reaches us as Python's own error

    def write(frame: pl.DataFrame, quoting: Literal["necessary", "never"] = "necessary") -> None:
        buffer.seek(0)
        frame.write_csv(
            buffer, include_header=False, separator=separator, quote_style=quoting,
            decimal_comma=decimal_comma, time_format="%T%.f",
        )  # fmt: skip
        stream.write(buffer.getbuffer()[: buffer.tell()])

    # Names go as a row, because they need not be distinct.
    write(pl.DataFrame([[name or None] for name in header], [str(at) for at in range(len(header))]))
    for cells, added in batches:
        if cells.lines is None or not keeps_separator:
            write(_flat((cells, added)))
        else:  # copying a line is quicker than formatting its cells
            columns = [cells.lines, *(_quoted(column.alias(""), separator) for column in added)]
            write(pl.DataFrame({str(at): column for at, column in enumerate(columns)}), "never")


def _quoted(column: pl.Series, separator: str) -> pl.Series:
    if not is_text(column):
        return column
    values = column.dtype.categories if isinstance(column.dtype, pl.Enum) else column.unique().cast(pl.String)
    special = re.compile(f'[{re.escape(separator)}"\r\n]')
    quoted = {
        each: '"' + each.replace('"', '""') + '"' for each in values.drop_nulls() if special.search(each)
    }
    return column.cast(pl.String).replace(quoted) if quoted else column


def _json_lines(batch: Batch) -> bytes:
    """A row that came as JSON stays as it was written, and gains the new keys."""
    cells, added = batch
    if cells.lines is None or not (cells.layout and cells.layout.is_json):
        return joined(batch).write_ndjson().encode()
    opened = (cells.lines.str.head(-1) + ",").str.replace(r"^\{\s*,$", "{")
    closed = pl.read_lines(added.write_ndjson().encode()).to_series().str.slice(1) + "\n"
    return "".join(opened + closed).encode()


def _write_parquet(stream: BinaryIO, frames: Iterable[pl.DataFrame], folder: Path) -> None:
    """polars cannot add to a Parquet file, so the batches are spooled to disk."""
    with TemporaryDirectory(prefix=".", dir=folder) as parts:
        scans = []
        try:
            for at, frame in enumerate(frames):
                frame.write_ipc(part := Path(parts, str(at)), compression="lz4")
                scans.append(pl.scan_ipc(part, glob=False))
            pl.concat(scans, how="vertical_relaxed").sink_parquet(stream)
        except pl.exceptions.PolarsError as error:  # how polars reports a full disk
            raise OSError(str(error)) from error


def _flat(batch: Batch) -> pl.DataFrame:
    """Convert to text the types that a text file or a sheet cannot hold."""
    frame, lines = joined(batch), batch[0].lines
    if lines is not None and (nested := [name for name, dtype in frame.schema.items() if dtype.is_nested()]):
        return frame.with_columns(**as_json_text(lines.str.join("\n").item().encode(), nested))
    odd = [
        pl.Series(name, [None if cell is None else _text(cell) for cell in frame[name].to_list()], pl.String)
        for name, dtype in frame.schema.items()
        if dtype.is_nested() or dtype in (pl.Binary, pl.Duration, pl.Object)
    ]
    return frame.with_columns(odd) if odd else frame


def _text(cell: object) -> str:
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=_text)
    return cell.hex() if isinstance(cell, bytes) else str(cell)
