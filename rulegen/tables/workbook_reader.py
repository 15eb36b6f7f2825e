"""Read the table on one sheet of a workbook."""

import logging
from dataclasses import replace
from decimal import Decimal
from functools import cache
from typing import Literal

import fastexcel
import numpy as np
import polars as pl

from rulegen.errors import TableError
from rulegen.read_options import ReadOptions
from rulegen.tables.dates import dates_if_midnight
from rulegen.tables.layout import SAMPLE_ROWS, column_names, find_layout, refuse_totals, without_footnotes
from rulegen.tables.raw import Cells, narrowed
from rulegen.tables.workbook_markup import SheetMarkup, read_markup, refuse_stray_ods_cell
from rulegen.text import did_you_mean, quoted

# fastexcel would warn of every empty column on standard error.
logging.getLogger("fastexcel").addHandler(logging.NullHandler())


def read_workbook(name: str, content: bytes, options: ReadOptions) -> Cells:
    if not content:
        raise TableError(f"{name} is empty.")
    try:
        return _read(name, content, options)
    except fastexcel.FastExcelError as error:
        raise TableError(f"{name} cannot be read as a workbook: {str(error).splitlines()[0]}") from error


def _read(name: str, content: bytes, options: ReadOptions) -> Cells:
    refuse_stray_ods_cell(name, content)
    book = fastexcel.read_excel(content)
    sheet, found = _choose_sheet(name, content, book, options.sheet)
    markup, left, grid = found or SheetMarkup(), sheet.selected_columns[0].absolute_index, sheet.to_polars()
    has_text = grid.select(pl.all().str.contains(r"\S").any()).row(0)
    grid = grid[:, : max((at for at, each in enumerate(has_text, 1) if each), default=1)]
    shown = pl.DataFrame(
        [_unmerged(text, 1, markup.merged.get(at, [])) for at, text in enumerate(grid, left)]
    )
    filled = shown.with_row_index(offset=1).filter(pl.any_horizontal(pl.exclude("index").str.contains(r"\S")))

    def rows_of(part: pl.DataFrame) -> dict[int, list[str]]:
        return {number: row for number, *row in part.fill_null("").rows()}

    sample = rows_of(filled.head(SAMPLE_ROWS + (options.header_row or 0)))
    layout = replace(find_layout(name, sample, options), is_sheet=True, hides_percent=found is None)
    tail = rows_of(filled.filter(pl.col("index") >= layout.first_row).tail(SAMPLE_ROWS))
    kept, notes = without_footnotes(tail, layout.header)
    rows = range(layout.first_row, max(kept, default=layout.first_row - 1) + 1)
    if options.sheet is None and len(book.sheet_names) > 1:
        notes += (f"Read sheet {sheet.name!r} of {quoted(book.sheet_names)}. Choose another with --sheet.",)

    @cache
    def body(dtype: Literal["float"] | None) -> pl.DataFrame:
        skipped, height = rows.start - 1, len(rows)
        return book.load_sheet(
            sheet.name,
            header_row=None,
            skip_rows=skipped,
            n_rows=height,
            schema_sample_rows=None,
            dtypes=dtype,
        ).to_polars()

    def exact(at: int) -> pl.Series:
        text = grid.to_series(at).slice(rows.start - 1, len(rows))
        typed = body(None).to_series(at) if len(text) else text
        # fastexcel takes a word such as NA for a blank, and true among numbers for 1.
        is_mixed = typed.dtype != pl.Boolean and text.is_in(["true", "false"]).any()
        if typed.dtype != pl.String and typed.null_count() == text.null_count() and not is_mixed:
            return _as_time_or_date(narrowed(typed))
        text = text.str.replace(r"^1899-12-31 ", "")  # the day of a cell that has only a time
        if not text.str.contains(r"^-?(0|[0-9]+\.[0-9]+)$").any():
            return text
        # As text, it rounds a number to nine decimals.
        floats = body("float").to_series(at)
        return floats.cast(pl.String).zip_with(
            (text.cast(pl.Float64, strict=False) != floats).fill_null(False), text
        )

    columns, unsaved, percent_columns = {}, {}, set()
    for at, each in enumerate(column_names(name, layout)):
        merged = [span for span in markup.merged.get(left + at, []) if span.start in rows]
        column = _as_shown(stored := exact(at), rows, markup.number_formats.get(left + at))
        if column is not stored and column.str.ends_with("%").any():
            percent_columns.add(each)
        columns[each] = _unmerged(column, rows.start, merged)
        if merged:
            notes += (f"Column {each!r} has merged cells. Their value counts for each of their rows.",)
        formulas = markup.unsaved_formulas.get(left + at)
        if formulas is not None and (row := next((row for row in formulas["row"] if row in rows), None)):
            unsaved[each] = row
            notes += (f"Column {each!r} has formulas with no saved value.",)
    layout = replace(
        layout, notes=(*layout.notes, *notes), unsaved_formulas=unsaved, percent_columns=percent_columns
    )
    cells = Cells(name, columns, rows, layout).without(np.isin(rows, options.skip_row))
    refuse_totals(cells)
    return cells


def _choose_sheet(
    name: str, content: bytes, book: fastexcel.ExcelReader, wanted: str | None
) -> tuple[fastexcel.ExcelSheet, SheetMarkup | None]:
    """The named sheet, or else the first visible one that holds more than notes, with every cell as text."""
    names = book.sheet_names
    if wanted is not None:
        names = [each for each in names if each.casefold() == str(wanted).casefold()]
        if not names:
            hint = did_you_mean(str(wanted), book.sheet_names) or f" It has {quoted(book.sheet_names)}."
            raise TableError(f"{name} has no sheet {wanted!r}.{hint}")
    narrow = []
    for each in names:
        markup = read_markup(name, content, each)
        sheet = book.load_sheet(each, header_row=None, skip_rows=0, dtypes="string")
        if sheet.width and (wanted is not None or sheet.visible == "visible"):
            if sheet.width > 1:
                return sheet, markup
            narrow.append((sheet, markup))
    if not narrow:
        raise TableError(f"{name} is empty." if wanted is None else f"Sheet {wanted!r} of {name} is empty.")
    return narrow[0]


def _unmerged(column: pl.Series, first_row: int, merged: list[range]) -> pl.Series:
    """Repeat each merged cell's value in the rows that it spans."""
    if not merged:
        return column
    sources = np.arange(len(column))
    for span in merged:
        sources[span.start - first_row : span.stop - first_row] = span.start - first_row
    return column.gather(sources)


def _as_shown(column: pl.Series, rows: range, formats: pl.DataFrame | None) -> pl.Series:
    """Numbers that the sheet shows as 00501 or 95% become that text, as in a CSV file saved from it."""
    if formats is None or not (column.dtype.is_numeric() or column.dtype == pl.String):
        return column
    form = pl.Series(rows).replace_strict(formats["row"], formats["format"], default=None)
    text = column.cast(pl.String)
    padded = text.str.zfill(form.str.len_bytes()).set(~text.str.contains(r"^[0-9]+$").fill_null(False), None)
    shown = padded.fill_null(text)
    percents = ((form == "%") & text.cast(pl.Float64, strict=False).is_finite()).arg_true()
    # Decimal moves the point exactly, where 0.07 * 100 is 7.000000000000001.
    shown.scatter(percents, [f"{Decimal(cell).scaleb(2):f}%" for cell in text.gather(percents)])
    return shown if (shown != text).any() else column


def _as_time_or_date(column: pl.Series) -> pl.Series:
    """A workbook stores dates as timestamps, and times of day as timestamps or durations."""
    if column.dtype == pl.Duration and (column.dt.total_milliseconds() // 86_400_000 == 0).all():
        return column.dt.total_nanoseconds().cast(pl.Time)
    if column.dtype == pl.Datetime and (column.dt.year() < 1900).all():
        return column.dt.time()
    return dates_if_midnight(column)
