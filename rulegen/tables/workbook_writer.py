"""Write a table as an .xlsx workbook. Text is never written as a formula or a link."""

import io
import math
import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time
from decimal import Decimal
from itertools import chain
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl
import xlsxwriter

from rulegen.errors import TableError
from rulegen.tables.raw import Layout

# Excel's limits.
_ROWS, _COLUMNS, _CHARACTERS, _DIGITS = 1_048_576, 16_384, 32_767, 15
_FORMATS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss"}
_AS_SHOWN = r"^(?:0|-?[1-9][0-9]*|-?(?:0|[1-9][0-9]*)\.[0-9]*[1-9])$"


class _FullPrecision(float):
    """XlsxWriter formats a number with 16 digits, and a float can need 17."""

    def __format__(self, _: str) -> str:
        return repr(float(self)).removesuffix(".0")


def write_workbook(frames: Iterable[pl.DataFrame], header: list[str], layout: Layout | None) -> bytes:
    frame = pl.concat(_within_a_sheet(frames), how="vertical_relaxed")
    columns = (_cells(column.alias(""), layout, at) for at, column in enumerate(frame.iter_columns()))
    percent_columns = {frame.columns.index(name) for name in layout.percent_columns} if layout else ()
    with TemporaryDirectory() as folder:
        settings = {"constant_memory": True, "remove_timezone": True, "tmpdir": folder, "use_zip64": True}
        book = xlsxwriter.Workbook(content := io.BytesIO(), settings)
        sheet = book.add_worksheet()
        formats = {kind: book.add_format({"num_format": form}) for kind, form in _FORMATS.items()}
        percents = [book.add_format({"num_format": form}) for form in ("0%", "0.00%")]
        sheet.freeze_panes(1, 0)
        for at, name in enumerate(header):
            sheet.set_column(at, at, min(max(len(name) + 2, 12), 40))
        for number, row in enumerate(chain([header], zip(*columns, strict=True))):
            for at, cell in enumerate(row):
                if isinstance(cell, float) and math.isfinite(cell):
                    sheet.write_number(number, at, _FullPrecision(cell))
                elif at in percent_columns and re.fullmatch(r"-?[0-9]+(\.[0-9]+)?%", str(cell)):
                    sheet.write_number(number, at, _FullPrecision(f"{cell[:-1]}e-2"), percents["." in cell])
                elif _fits_a_cell(cell):
                    sheet.write(number, at, cell, formats.get(type(cell)))
                elif cell is not None and cell != "":
                    sheet.write_string(number, at, str(cell))  # write() would take =A1 for a formula
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise OSError(str(error)) from error
    return content.getvalue()


def _within_a_sheet(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    height = 1
    for frame in frames:
        height += frame.height
        if height > _ROWS or frame.width > _COLUMNS:
            raise TableError(
                f"A sheet holds {_ROWS - 1:,} rows of {_COLUMNS:,} columns, and this table is larger. "
                "Write .csv or .parquet."
            )
        for column in frame.iter_columns():
            if column.dtype == pl.String and (column.alias("").str.len_chars() > _CHARACTERS).any():
                raise TableError(
                    f"A workbook's cell holds {_CHARACTERS:,} characters, and column {column.name!r} has "
                    "a longer text. Write .csv or .parquet."
                )
        yield frame


def _cells(column: pl.Series, layout: Layout | None, at: int) -> Iterable[Any]:
    """Numbers that were read as text become numbers again, if a sheet would show each as it was typed."""
    if not (layout and layout.first_row and at < len(layout.header) and column.dtype == pl.String):
        return column
    numbers = column.cast(pl.Float64, strict=False)
    numeric = column.filter(numbers.is_finite())
    # In a workbook, a column with nothing but numbers came as text only if it was stored so.
    was_text = layout.is_sheet and len(numeric) == column.count()
    if was_text or not (numeric.str.contains(_AS_SHOWN) & (numeric.str.len_bytes() <= _DIGITS)).all():
        return column
    return (number if _fits_a_cell(number) else text for text, number in zip(column, numbers, strict=True))


def _fits_a_cell(cell: object) -> bool:
    """Whether a sheet can store this value exactly as a number, a time or a boolean."""
    if isinstance(cell, float):
        return math.isfinite(cell)
    if isinstance(cell, date):
        return cell.year >= 1900
    return isinstance(cell, time) or (
        isinstance(cell, int | Decimal) and len(str(cell).lstrip("-")) <= _DIGITS
    )
