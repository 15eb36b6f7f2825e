"""Write a table, batch after batch, in the format that the file's extension names."""

import gzip
import io
import json
import math
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from datetime import date, datetime, time
from decimal import Decimal
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import polars as pl

from rulegen.errors import OptionError, RulegenError, TableError
from rulegen.files import PathLike, replacing
from rulegen.tables.cells import Layout
from rulegen.tables.sources import JSON, PARQUET, WORKBOOKS, extension

Frames = Iterable[pl.DataFrame]

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767
_TIME_FORMATS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss"}


def check_output(path: PathLike) -> None:
    kind, is_zipped = extension(path), str(path).lower().endswith(".gz")
    if (
        (kind in WORKBOOKS and kind != ".xlsx")
        or kind == ".json"
        or (is_zipped and kind in WORKBOOKS + PARQUET)
    ):
        raise OptionError(f"Cannot write {path}. The formats are .csv, .tsv, .jsonl, .parquet and .xlsx.")


def write_table(path: PathLike, frames: Frames, header: list[str], layout: Layout | None) -> None:
    """`-` is standard output. `layout` is that of the file which most of the cells came from."""
    kind = extension(path)
    if path == "-":
        try:
            _write_delimited(sys.stdout.buffer, frames, header, layout, layout and layout.separator)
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
            _write_workbook(stream, frames, header, layout)
        elif kind in JSON:
            for frame in frames:
                stream.write(frame.write_ndjson().encode())
        else:
            stream.write("\ufeff".encode() if layout and layout.has_bom else b"")  # Excel reads UTF-8 by it
            _write_delimited(
                stream, frames, header, layout, "\t" if kind == ".tsv" else layout and layout.separator
            )


def _write_delimited(
    stream: BinaryIO, frames: Frames, header: list[str], layout: Layout | None, separator: str | None
) -> None:
    # Names go as a row, because they need not be distinct.
    names = pl.DataFrame([[name or None] for name in header], [str(at) for at in range(len(header))])
    decimal_comma = bool(layout and layout.decimal == "comma" and separator not in (None, ","))
    for frame in chain([names], frames):
        # Through a buffer, a full disk or a closed pipe reaches us as Python's own error.
        buffer = io.BytesIO()
        _flat(frame).write_csv(
            buffer, include_header=False, separator=separator or ",", decimal_comma=decimal_comma
        )
        stream.write(buffer.getbuffer())


def _write_parquet(stream: BinaryIO, frames: Frames, folder: Path) -> None:
    """polars cannot add to a Parquet file, so the batches wait on disk."""
    with TemporaryDirectory(prefix=".", dir=folder) as parts:
        scans = []
        try:
            for at, frame in enumerate(frames):
                frame.write_ipc(part := Path(parts, str(at)), compression="lz4")
                scans.append(pl.scan_ipc(part, glob=False))
            pl.concat(scans, how="vertical_relaxed").sink_parquet(stream)
        except pl.exceptions.PolarsError as error:  # how polars reports a full disk
            raise OSError(str(error)) from error


def _write_workbook(stream: BinaryIO, frames: Frames, header: list[str], layout: Layout | None) -> None:
    import xlsxwriter

    frame = _flat(pl.concat(_within_a_sheet(frames), how="vertical_relaxed"))
    if layout and layout.separator:
        typed = frame.get_columns()[: len(layout.header)]
        frame = frame.with_columns(map(_as_numbers, typed))
    with TemporaryDirectory() as folder:
        settings = {"constant_memory": True, "remove_timezone": True, "tmpdir": folder, "use_zip64": True}
        book = xlsxwriter.Workbook(packed := io.BytesIO(), settings)
        sheet = book.add_worksheet()
        formats = {kind: book.add_format({"num_format": form}) for kind, form in _TIME_FORMATS.items()}
        sheet.freeze_panes(1, 0)
        for at, name in enumerate(header):
            sheet.set_column(at, at, min(max(len(name) + 2, 12), 40))
        for number, row in enumerate(chain([header], frame.iter_rows())):
            for at, cell in enumerate(row):
                if cell is None or cell == "":
                    continue
                if not _fits_a_cell(cell):
                    # Never write(), which would take text that starts with = for a formula.
                    if sheet.write_string(number, at, str(cell)):
                        raise TableError(
                            f"Row {number + 1}, column {header[at]!r} is longer than a workbook's "
                            f"{_CELL_CHARACTERS:,} characters. Write .csv or .parquet."
                        )
                else:
                    sheet.write(number, at, cell, formats.get(type(cell)))
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise OSError(str(error)) from error
    stream.write(packed.getbuffer())


def _fits_a_cell(cell: object) -> bool:
    """Whether a workbook holds this as a number, a time or a boolean, and loses nothing."""
    if isinstance(cell, date):
        return cell.year >= 1900
    if isinstance(cell, float):
        return math.isfinite(cell)
    return isinstance(cell, time) or (isinstance(cell, int | Decimal) and len(str(cell).lstrip("-")) <= 15)


def _within_a_sheet(frames: Frames) -> Iterator[pl.DataFrame]:
    height = 1
    for frame in frames:
        height += frame.height
        if height > _SHEET_ROWS or frame.width > _SHEET_COLUMNS:
            raise TableError(
                f"A sheet holds {_SHEET_ROWS - 1:,} rows of {_SHEET_COLUMNS:,} columns, and this table is "
                "larger. Write .csv or .parquet."
            )
        yield frame


def _as_numbers(text: pl.Series) -> pl.Series:
    """A column of text as numbers, if a spreadsheet would show each just as it was typed."""
    exact = text.str.contains(r"^(?:0|-?[1-9][0-9]*|-?(?:0|[1-9][0-9]*)\.[0-9]*[1-9])$") & (
        text.str.len_bytes() <= 15
    )
    return text.cast(pl.Float64) if exact.all() else text


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    """Cells that a text file or a sheet has no form for, as text."""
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
