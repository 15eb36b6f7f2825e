"""Write laid-out sheets as an .xlsx file. Every cell is text or a number, never a formula or a link."""

import io
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

import xlsxwriter
from xlsxwriter.utility import xl_rowcol_to_cell

from rulegen.decision_tables.headings import WORDING
from rulegen.errors import ExportError
from rulegen.exporters.xlsx.layout import CellStyle, SheetLayout
from rulegen.text import width

_CHARACTERS, _COLUMNS, _CHOICE_CHARACTERS = 32_767, 16_384, 255  # Excel's limits
_NARROWEST, _PORTRAIT, _LANDSCAPE = 9, 95, 140  # in characters
_TALLEST = 409  # points, and another of Excel's limits
_SPARE_ROWS = 100
# The text format keeps a spreadsheet from making a date of 1-5, or 7 of 007, when a cell is edited.
_TEXT = {"num_format": "@", "valign": "vcenter"}
_BODY = _TEXT | {"border": 1, "border_color": "#BFC5CC", "text_wrap": True}
_HEADING = _BODY | {"bold": True, "align": "center"}
_ANSWER = _BODY | {"bold": True, "align": "center", "bg_color": "#F1F8EE"}
_BAND = _TEXT | {"bold": True, "font_color": "#FFFFFF"}
_FORMATS: dict[CellStyle, dict[str, Any]] = {
    CellStyle.TITLE: _TEXT | {"bold": True, "font_size": 15},
    CellStyle.SETTING: _TEXT,
    CellStyle.ASIDE: _TEXT | {"italic": True, "font_color": "#5F6670"},
    CellStyle.IF_BAND: _BAND | {"bg_color": "#2F4B6E"},
    CellStyle.THEN_BAND: _BAND | {"bg_color": "#3B6B35"},
    CellStyle.HEADING: _HEADING | {"bg_color": "#DCE6F2"},
    CellStyle.ANSWER_HEADING: _HEADING | {"bg_color": "#DFEED9"},
    CellStyle.NAME: _BODY,
    CellStyle.CONDITION: _BODY | {"align": "center"},
    CellStyle.TEXT: _BODY,
    CellStyle.ANSWER: _ANSWER,
    CellStyle.NUMBER: _ANSWER | {"num_format": "General"},
    CellStyle.COUNTS: _BODY | {"font_color": "#5F6670"},
}


def write_sheets(layouts: Iterable[SheetLayout], wording: Iterable[tuple[str, str]]) -> bytes:
    book = xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True})
    # With a fixed date, the same rules give the same bytes.
    book.set_properties({"author": "rulegen", "created": datetime(2000, 1, 1)})
    formats = {style: book.add_format(settings) for style, settings in _FORMATS.items()}
    for layout in layouts:
        sheet = book.add_worksheet(layout.name)
        _write_cells(sheet, layout, formats)
        _arrange(sheet, layout, formats[CellStyle.SETTING])
    hidden = book.add_worksheet(WORDING)
    hidden.very_hidden()
    for row, (key, text) in enumerate(wording):
        hidden.write_string(row, 0, key)
        for at, start in enumerate(range(0, len(text), 30_000), 1):
            hidden.write_string(row, at, f"|{text[start : start + 30_000]}|")  # bars keep the outer spaces
    book.close()
    return content.getvalue()


def _write_cells(sheet: Any, layout: SheetLayout, formats: Mapping[CellStyle, Any]) -> None:
    if len(layout.styles) > _COLUMNS:
        raise ExportError(f"The sheet {layout.name!r} would have over {_COLUMNS:,} columns, Excel's limit.")
    for row, cells in enumerate(layout.rows):
        for column, (value, style) in enumerate(cells):
            if isinstance(value, float):
                sheet.write_number(row, column, value, formats[style])
            elif len(value.encode("utf-16-le")) > 2 * _CHARACTERS:
                raise ExportError(
                    f"Cell {xl_rowcol_to_cell(row, column)} of the sheet {layout.name!r} would have over "
                    f"{_CHARACTERS:,} characters, Excel's limit. Split what starts with {value[:40]!r}."
                )
            elif value:
                sheet.write_string(row, column, value, formats[style])
            else:
                sheet.write_blank(row, column, None, formats[style])


def _arrange(sheet: Any, layout: SheetLayout, text_format: Any) -> None:
    """Column widths, fixed headings, drop-down lists and the printed page."""
    top, below = layout.headings.start, layout.headings.stop
    table = [
        cells
        for cells in layout.rows[top:]
        if len(cells) == len(layout.styles) and cells[0][1] is not CellStyle.ASIDE
    ]
    widths = _widths([[str(value) for value, _ in column] for column in zip(*table, strict=True)])
    # Not every program fits a row to its wrapped text as it opens the file.
    for row, cells in enumerate(layout.rows[top:], top):
        lines = [_line_count(str(value), size) for (value, _), size in zip(cells, widths, strict=False)]
        if cells[1:] and max(lines) > 1:
            sheet.set_row(row, min(15 * max(lines) + 2, _TALLEST))
    for at, size in enumerate([*widths, *[12] * 4][:_COLUMNS]):
        sheet.set_column(at, at, size, text_format)
    sheet.set_row(0, 26)
    sheet.hide_gridlines(2)
    sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
    if below <= 12:  # more would leave little room to scroll in
        sheet.freeze_panes(below, int(sum(widths) > _PORTRAIT))
    for column, choices in layout.choices.items():
        listed = ",".join(choices)
        is_list = listed.count(",") == len(choices) - 1 and listed.isprintable() and '"' not in listed
        if is_list and len(listed) <= _CHOICE_CHARACTERS:
            settings = {"validate": "list", "source": choices, "error_type": "warning"}
            settings["error_message"] = "This is not one of the answers listed above the table."
            sheet.data_validation(below, column, len(layout.rows) + _SPARE_ROWS, column, settings)
    if sum(widths) > _PORTRAIT:
        sheet.set_landscape()
    # A very wide table takes several pages across, rather than shrink past reading.
    sheet.fit_to_pages(1 + sum(widths) // 260, 0)
    sheet.set_margins(0.5, 0.5, 0.6, 0.7)
    sheet.repeat_rows(top, below - 1)
    sheet.repeat_columns(0)
    sheet.set_footer("&L&F: &A&RPage &P of &N")


def _widths(columns: Sequence[Sequence[str]]) -> list[int]:
    """Each column fits its longest line, but the widest ones wrap until the table fits across a page."""
    wanted = [max(width(line) + 3 for text in texts for line in text[:200].split("\n")) for texts in columns]
    fitting = (cap for cap in range(70, 26, -2) if sum(min(each, cap) for each in wanted) <= _LANDSCAPE)
    widest = next(fitting, 26)
    return [max(min(each, widest), _NARROWEST) for each in wanted]


def _line_count(text: str, size: int) -> int:
    if len(text) < size // 2 and "\n" not in text:
        return 1
    per_line = max((size - 2) * len(text) // max(width(text), 1), 1)
    return sum(len(textwrap.wrap(line, per_line)) or 1 for line in text[:3000].split("\n"))
