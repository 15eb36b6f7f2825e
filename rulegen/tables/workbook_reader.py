"""Read the table on one sheet of a workbook."""

import logging
from dataclasses import replace
from functools import cache
from typing import Literal

import fastexcel
import numpy as np
import polars as pl

from rulegen.errors import TableError
from rulegen.read_options import ReadOptions
from rulegen.tables.layout import SAMPLE_ROWS, column_names, find_layout, refuse_totals
from rulegen.tables.raw import Cells
from rulegen.text import did_you_mean, quoted

# fastexcel would warn of every empty column on standard error.
logging.getLogger("fastexcel").addHandler(logging.NullHandler())


def read_workbook(name: str, content: bytes, options: ReadOptions) -> Cells:
    if not content:
        raise TableError(f"{name} is empty.")
    try:
        return _read(name, fastexcel.read_excel(content), options)
    except fastexcel.FastExcelError as error:
        raise TableError(f"{name} cannot be read as a workbook: {str(error).splitlines()[0]}") from error


def _read(name: str, book: fastexcel.ExcelReader, options: ReadOptions) -> Cells:
    sheet, grid = _sheet(name, book, options.sheet)
    sample = grid.head(SAMPLE_ROWS + (options.header_row or 0)).fill_null("").rows()
    layout = replace(find_layout(name, sample, options), is_sheet=True)
    if options.sheet is None and len(book.sheet_names) > 1:
        note = f"Read sheet {sheet!r} of {quoted(book.sheet_names)}. Choose another with --sheet."
        layout = replace(layout, notes=(note, *layout.notes))

    @cache
    def body(dtype: Literal["float"] | None) -> pl.DataFrame:
        skipped = layout.header_row
        return book.load_sheet(
            sheet, header_row=None, skip_rows=skipped, schema_sample_rows=None, dtypes=dtype
        ).to_polars()

    def exact(at: int, text: pl.Series) -> pl.Series:
        typed = body(None).to_series(at) if len(text) else text
        # fastexcel takes a word such as NA for a blank, and true among numbers for 1.
        is_mixed = typed.dtype != pl.Boolean and text.is_in(["true", "false"]).any()
        if typed.dtype != pl.String and typed.null_count() == text.null_count() and not is_mixed:
            return _narrowed(typed)
        if not text.str.contains(r"^-?(0|[0-9]+\.[0-9]+)$").any():
            return text
        # As text, it rounds a number to nine decimals.
        floats = body("float").to_series(at)
        return floats.cast(pl.String).zip_with(
            (text.cast(pl.Float64, strict=False) != floats).fill_null(False), text
        )

    texts = grid.slice(layout.header_row).get_columns()
    columns = {each: exact(at, texts[at]) for at, each in enumerate(column_names(name, layout.header))}
    cells = Cells(name, columns, range(layout.header_row + 1, grid.height + 1), layout)
    cells = cells.without(np.isin(cells.rows, options.skip_row))
    refuse_totals(cells)
    return cells


def _sheet(name: str, book: fastexcel.ExcelReader, wanted: str | None) -> tuple[str, pl.DataFrame]:
    """The named sheet, or else the first visible one that holds more than notes, with every cell as text."""
    names = book.sheet_names
    if wanted is not None:
        names = [each for each in names if each.casefold() == str(wanted).casefold()]
        if not names:
            hint = did_you_mean(str(wanted), book.sheet_names) or f" It has {quoted(book.sheet_names)}."
            raise TableError(f"{name} has no sheet {wanted!r}.{hint}")
    narrow = []
    for each in names:
        sheet = book.load_sheet(each, header_row=None, skip_rows=0, dtypes="string")
        if sheet.width and (wanted is not None or sheet.visible == "visible"):
            if sheet.width > 1:
                return each, sheet.to_polars()
            narrow.append((each, sheet.to_polars()))
    if not narrow:
        raise TableError(f"{name} is empty." if wanted is None else f"Sheet {wanted!r} of {name} is empty.")
    return narrow[0]


def _narrowed(column: pl.Series) -> pl.Series:
    """A workbook stores whole numbers as floats and dates as timestamps."""
    if column.dtype == pl.Float64:
        whole = column.cast(pl.Int64, strict=False)
        return whole if whole.eq_missing(column).all() else column
    if column.dtype == pl.Datetime and (column == column.dt.truncate("1d")).all():
        return column.dt.date()
    return column
