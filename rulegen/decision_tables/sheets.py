"""Load a workbook as the text that each cell shows, with what is hidden, merged or struck through."""

import io
import re
import warnings
import zipfile
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import openpyxl
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.utils import get_column_letter, range_boundaries

from rulegen.decision_tables.faults import CellFault
from rulegen.errors import RulegenError
from rulegen.language.spelling import value_text
from rulegen.limits import MAX_TABLE_CELLS, MAX_UNPACKED_WORKBOOK_BYTES
from rulegen.model import number_text

_RANGE = re.compile(rb"(?:mergeCell|hyperlink)\s(?:[^>]*?\s)?ref\s*=\s*[\"']([^\"']*)")
AS_TEXT_HINT = "format the cell as Text and type it again; a range is safe as 1..5"


@dataclass(frozen=True)
class SheetCell:
    """`stored` is the type under which the workbook keeps it. A merged cell stands at each of its places."""

    sheet: str
    row: int
    column: int
    text: str = ""
    stored: type = str
    fault: tuple[str, str] | None = None
    is_hidden: bool = False
    is_wide: bool = False  # merged across columns

    @property
    def address(self) -> str:
        return f"{get_column_letter(self.column)}{self.row}"

    @property
    def place(self) -> str:
        return f"sheet {self.sheet!r}, cell {self.address}"

    def shown(self) -> str:
        """The text of a cell that affects the answers, and that must therefore be in plain view."""
        if self.fault:
            raise CellFault(*self.fault, self)
        if self.is_hidden:
            hint = "unhide its row or column and clear any filter, then keep it or delete it"
            raise CellFault("this cell is hidden, but would count", hint, self)
        return self.text


@dataclass
class SheetGrid:
    """The filled cells, by row and then by column, each counted from 1."""

    name: str
    is_hidden: bool
    rows: dict[int, dict[int, SheetCell]] = field(default_factory=dict)

    def at(self, row: int, column: int) -> SheetCell:
        return self.rows.get(row, {}).get(column) or SheetCell(self.name, row, column)

    def cells(self, row: int) -> list[SheetCell]:
        """A row's filled cells, a merged one once."""
        return list({each.column: each for each in self.rows.get(row, {}).values()}.values())


def load_sheets(name: str, content: bytes) -> list[SheetGrid]:
    try:
        has_formulas = _inspect(name, content)
        book = _open(content, data_only=True)
        formulas = _open(content, data_only=False) if has_formulas else None
    except RulegenError:
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged file
        raise RulegenError(
            f"{name} cannot be read as an .xlsx workbook. Save it as one, with no password."
        ) from error
    # XlsxWriter saves 0 for every formula, and asks for a recalculation.
    unsaved = (None, 0) if book.calculation and book.calculation.calcId == 124519 else (None,)
    return [_grid(each, formulas and formulas[each.title], unsaved) for each in book.worksheets]


def _open(content: bytes, data_only: bool) -> Any:
    with warnings.catch_warnings(action="ignore"):  # of the features that it would not save again
        return openpyxl.load_workbook(
            io.BytesIO(content), data_only=data_only, keep_links=False, rich_text=True
        )


def _inspect(name: str, content: bytes) -> bool:
    """Refuse a workbook past the limits before it is loaded. The result is whether it has formulas."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    if sum(each.file_size for each in archive.infolist()) > MAX_UNPACKED_WORKBOOK_BYTES:
        raise too_large(name)
    cells, has_formulas = 0, False
    for member in archive.infolist():
        with archive.open(member) as stream:
            markup = stream.read(member.file_size)
        cells += markup.count(b"<c ") + markup.count(b"<c>") + markup.count(b":c ")
        for reference in _RANGE.findall(markup):  # openpyxl makes an object for each cell of these
            left, top, right, bottom = range_boundaries(reference.decode())
            cells += ((right or 2**14) - (left or 1) + 1) * ((bottom or 2**20) - (top or 1) + 1)
        has_formulas = has_formulas or bool(re.search(rb"[<:]f[ >]", markup))
    if cells > MAX_TABLE_CELLS:
        raise too_large(name)
    return has_formulas


def too_large(name: str) -> RulegenError:
    return RulegenError(
        f"{name} is larger than a workbook of rules may be: {MAX_TABLE_CELLS:,} filled, formatted or merged "
        f"cells, and {MAX_UNPACKED_WORKBOOK_BYTES // 10**6} MB unpacked. Copy the rules to a new workbook."
    )


def _grid(sheet: Any, formulas: Any, unsaved: tuple[object, ...]) -> SheetGrid:
    grid = SheetGrid(sheet.title, sheet.sheet_state != "visible")
    hidden_rows = {number for number, each in sheet.row_dimensions.items() if each.hidden}
    spans = (each for each in sheet.column_dimensions.values() if each.hidden)
    hidden_columns = {at for each in spans for at in range(each.min, min(each.max, 2**14) + 1)}
    found: dict[tuple[int, int], SheetCell] = {}
    # Its public iterators would fill the whole rectangle up to a stray cell.
    for (row, column), cell in sheet._cells.items():
        text, stored, fault = _shown(cell)
        if formulas and formulas.cell(row, column).data_type == "f":
            if cell.value in unsaved and cell.data_type != "str":
                text, fault = "=", ("this formula has no saved value", "type the value itself")
            elif stored is float and isinstance(cell.value, float):
                cell.value = float(f"{cell.value:.15g}")  # as a sheet shows a result
                text = _shown(cell)[0]
        if text:
            is_hidden = row in hidden_rows or column in hidden_columns
            found[row, column] = SheetCell(grid.name, row, column, text, stored, fault, is_hidden)
    for span in sheet.merged_cells.ranges:
        if first := found.get((span.min_row, span.min_col)):
            found |= dict.fromkeys(span.cells, replace(first, is_wide=span.max_col > span.min_col))
    for row, column in sorted(found):
        grid.rows.setdefault(row, {})[column] = found[row, column]
    return grid


def _shown(cell: Any) -> tuple[str, type, tuple[str, str] | None]:
    """A cell's text, its stored type, and the fault with its hint if the text cannot be trusted."""
    value, fault = cell.value, None
    if value is None:
        return "", str, None
    runs = [each.font for each in value if isinstance(each, TextBlock)] if type(value) is CellRichText else []
    if any(font.strike for font in (cell.font, *runs)):
        fault = "this text is struck through", "delete it, or remove the line through it"
    if cell.data_type == "e":
        fault = f"this cell shows the error {value}", "type the value or the test itself, with no = before it"
    code = re.sub(r'"[^"]*"|[\\_*].|\[.*?]', "", cell.number_format).lower()
    if isinstance(value, bool):
        return str(value).upper(), bool, fault
    if isinstance(value, int | float):
        text = number_text(value)
        if "%" in code:  # Decimal moves the point exactly, where 0.07 * 100 is 7.000000000000001
            text = f"{Decimal(text).scaleb(2):f}%"
        return text.zfill(len(code)) if re.fullmatch("00+", code) else text, float, fault
    if isinstance(value, timedelta):
        value = (datetime.min + value).time() if value.days == 0 else value
    if isinstance(value, date | time):
        if isinstance(value, datetime) and "h" not in code and value.time() == time():
            value = value.date()
        if type(value) is date and not ("d" in code and "y" in code):
            fault = f"the spreadsheet turned what was typed here into the date {value}", AS_TEXT_HINT
        return value_text(value), date, fault
    text = re.sub(r"_x(00[01][0-9A-Fa-f])_", lambda code: chr(int(code[1], 16)), str(value))
    return text.replace("\r\n", "\n").strip(" \t\r\n\xa0\u200b\ufeff\u202f\u3000"), str, fault
