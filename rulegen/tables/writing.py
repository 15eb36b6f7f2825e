"""Write a table, batch after batch, in the format that the file's extension names."""

import gzip
import io
import json
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import polars as pl

from rulegen.errors import OptionError, RulegenError
from rulegen.files import PathLike, replacing
from rulegen.tables.raw import Layout
from rulegen.tables.sources import JSON, PARQUET, WORKBOOKS, extension

Frames = Iterable[pl.DataFrame]


def check_output(path: PathLike) -> None:
    kind, is_zipped = extension(path), str(path).lower().endswith(".gz")
    if kind in (*WORKBOOKS, *PARQUET, ".json") and (is_zipped or kind not in (".xlsx", *PARQUET)):
        raise OptionError(f"Cannot write {path}. The formats are .csv, .tsv, .jsonl, .parquet and .xlsx.")


def write_table(path: PathLike, frames: Frames, header: list[str], layout: Layout | None) -> None:
    """`-` is standard output. `layout` is that of the file which most of the cells came from."""
    kind = extension(path)
    separator = "\t" if kind == ".tsv" else layout.separator if layout else ","
    if path == "-":
        try:
            _write_delimited(sys.stdout.buffer, frames, header, layout, separator)
            sys.stdout.buffer.flush()
        except BrokenPipeError:
            raise
        except OSError as error:
            raise RulegenError(f"Cannot write to standard output: {error.strerror}.") from error
        return
    with replacing(path) as draft, ExitStack() as stack:
        stream: Any = stack.enter_context(draft.open("wb"))
        if str(path).lower().endswith(".gz"):
            stream = stack.enter_context(gzip.GzipFile("", "wb", 6, stream, mtime=0))
        if kind in PARQUET:
            _write_parquet(stream, frames, draft.parent)
        elif kind == ".xlsx":
            from rulegen.tables.workbook_writer import write_workbook

            stream.write(write_workbook(map(_flat, frames), header, layout))
        elif kind in JSON:
            for frame in frames:
                stream.write(frame.write_ndjson().encode())
        else:
            stream.write("\ufeff".encode() if layout and layout.has_bom else b"")  # Excel reads UTF-8 by it
            _write_delimited(stream, frames, header, layout, separator)


def _write_delimited(
    stream: BinaryIO, frames: Frames, header: list[str], layout: Layout | None, separator: str
) -> None:
    # Names go as a row, because they need not be distinct.
    names = pl.DataFrame([[name or None] for name in header], [str(at) for at in range(len(header))])
    decimal_comma = bool(layout and layout.decimal == "comma" and separator == layout.separator != ",")
    buffer = io.BytesIO()  # through it, a full disk or a closed pipe reaches us as Python's own error
    for frame in chain([names], frames):
        buffer.seek(0)
        _flat(frame).write_csv(buffer, include_header=False, separator=separator, decimal_comma=decimal_comma)
        stream.write(buffer.getbuffer()[: buffer.tell()])


def _write_parquet(stream: BinaryIO, frames: Frames, folder: Path) -> None:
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


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    """Convert to text the types that a text file or a sheet cannot hold."""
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
