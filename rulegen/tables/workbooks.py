"""Read the table on one sheet of a workbook."""

from dataclasses import replace

import fastexcel
import numpy as np
import polars as pl

from rulegen.errors import TableError, did_you_mean
from rulegen.tables.cells import Cells, listed
from rulegen.tables.layout import SAMPLE_ROWS, column_names, find_layout
from rulegen.tables.options import ReadOptions


def read_workbook(name: str, content: bytes, options: ReadOptions) -> Cells:
    try:
        return _read(name, fastexcel.read_excel(content), options)
    except fastexcel.FastExcelError as error:
        raise TableError(f"{name} cannot be read as a workbook: {str(error).splitlines()[0]}") from error


def _read(name: str, book: fastexcel.ExcelReader, options: ReadOptions) -> Cells:
    sheet, grid = _sheet(name, book, options.sheet)
    sample = grid.head(SAMPLE_ROWS + (options.header_row or 0)).fill_null("").rows()
    layout = find_layout(name, sample, options)
    if options.sheet is None and len(book.sheet_names) > 1:
        note = f"Read sheet {sheet!r}. Choose another with --sheet."
        layout = replace(layout, notes=(note, *layout.notes))
    texts = grid.slice(layout.header_row)
    if texts.height:
        below = book.load_sheet(sheet, header_row=None, skip_rows=layout.header_row, schema_sample_rows=None)
        typed = below.to_polars()
        floats = None
        for at, text in enumerate(texts.get_columns()):
            # fastexcel takes a word such as NA for a blank, so a column with one stays text.
            if typed[:, at].dtype != pl.String and typed[:, at].null_count() == text.null_count():
                texts.replace_column(at, _tidy(typed[:, at]))
            elif (rounded := text.str.contains(r"^-?(0|[0-9]+\.[0-9]+)$").fill_null(False)).any():
                # As text, fastexcel rounds a number to nine decimals.
                if floats is None:
                    sheet_of_floats = book.load_sheet(
                        sheet, header_row=None, skip_rows=layout.header_row, dtypes="float"
                    )
                    floats = sheet_of_floats.to_polars()
                rounded &= text.cast(pl.Float64, strict=False).ne_missing(floats[:, at])
                texts.replace_column(at, floats[:, at].cast(pl.String).zip_with(rounded, text))
    texts.columns = column_names(name, layout.header)
    cells = Cells(name, texts.to_dict(), range(layout.header_row + 1, grid.height + 1), layout)
    return cells.without(np.isin(cells.rows, options.skip_row))


def _sheet(name: str, book: fastexcel.ExcelReader, wanted: str | None) -> tuple[str, pl.DataFrame]:
    """The named sheet, or else the first that is in sight and has cells, with every cell as text."""
    names = book.sheet_names
    if wanted is not None:
        names = [each for each in names if each.casefold() == str(wanted).casefold()]
        if not names:
            hint = did_you_mean(str(wanted), book.sheet_names) or f" It has {listed(book.sheet_names)}."
            raise TableError(f"{name} has no sheet {wanted!r}.{hint}")
    for each in names:
        sheet = book.load_sheet(each, header_row=None, skip_rows=0, dtypes="string")
        if sheet.width and (wanted is not None or sheet.visible == "visible"):
            return each, sheet.to_polars()
    raise TableError(f"{name} is empty.")


def _tidy(column: pl.Series) -> pl.Series:
    """A workbook stores whole numbers as floats and dates as timestamps."""
    if column.dtype == pl.Float64:
        whole = column.cast(pl.Int64, strict=False)
        return whole if whole.eq_missing(column).all() else column
    if column.dtype == pl.Datetime and (column == column.dt.truncate("1d")).all():
        return column.dt.date()
    return column
