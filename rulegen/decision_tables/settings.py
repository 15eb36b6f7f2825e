"""Read the lines above a decision table: its title, hit policy, answers, scale and seal."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches

from rulegen.decision_tables.faults import CellFault
from rulegen.decision_tables.headings import TableSetting
from rulegen.decision_tables.notation import BACKTICKED, QUOTED
from rulegen.decision_tables.sheets import SheetCell, SheetGrid

_KEYS = {re.sub(r"\W", "", each.lower()): each for each in TableSetting}
_LINE = re.compile(r"([^\W\d][^\d:=]*?)\s*(?:[:=]\s*|(?=-?\d)|$)(.*)", re.DOTALL)
_COMMENTED = re.compile(rf"((?:{QUOTED}|{BACKTICKED}|[^#])*+)(.*)", re.DOTALL)
# These have a line of their own in a .rules file, and so their own comments.
_OWN_LINE = (TableSetting.SCALE, TableSetting.CUTOFF, TableSetting.MONOTONE, TableSetting.COUNTED)
_LISTS = (TableSetting.ANSWERS, TableSetting.USED)


@dataclass(frozen=True)
class SettingLine:
    cell: SheetCell
    value: str
    above: tuple[SheetCell, ...] = ()
    beside: str = ""

    @property
    def without_remark(self) -> str:
        """The export explains a setting in brackets after it."""
        return re.sub(r'\s+\([^"]*\)$', "", self.value)


@dataclass
class TableSettings:
    """`comments` are the other lines, which go above the decision's heading."""

    lines: dict[TableSetting, SettingLine] = field(default_factory=dict)
    comments: list[SheetCell] = field(default_factory=list)


def setting_in(cells: Sequence[SheetCell]) -> tuple[TableSetting, str] | None:
    """The key and value of a row that has `Key: value` in one cell, or the two side by side."""
    line = _LINE.fullmatch(cells[0].text)
    if not line or cells[2:] or (cells[1:] and line[2]):
        return None
    key, value = _KEYS.get(re.sub(r"\W", "", line[1].lower())), cells[1].text if cells[1:] else line[2]
    return (key, value) if key and value else None


def read_settings(grid: SheetGrid, numbers: Iterable[int]) -> TableSettings:
    settings, pending = TableSettings(), list[SheetCell]()
    for number in numbers:
        cells = grid.cells(number)
        if not (found := setting_in(cells)):
            _refuse_misspelling(cells)
            if cells[0].row == number:
                pending.append(replace(cells[0], text=" ".join(each.text for each in cells)))
            if cells[0].text.startswith("#") and number + 1 not in grid.rows:
                pending.append(replace(cells[0], text=""))
            continue
        key, text = found
        for cell in cells:
            cell.shown()
        line = SettingLine(cells[-1], text)
        if key in (*_OWN_LINE, TableSetting.POLICY) and (parts := _COMMENTED.fullmatch(text)):
            line = replace(line, value=parts[1].strip(), beside=parts[2])
        if key in _OWN_LINE:
            line, pending = replace(line, above=tuple(pending)), []
        settings.comments, pending = settings.comments + pending, []
        if (earlier := settings.lines.get(key)) and key not in _LISTS:
            raise CellFault(f"{key} is already given in {earlier.cell.address}", "keep one", cells[0])
        settings.lines[key] = (
            replace(earlier, value=f"{earlier.value.rstrip(',')}, {text}") if earlier else line
        )
    settings.comments += pending
    return settings


def _refuse_misspelling(cells: Sequence[SheetCell]) -> None:
    """A setting that was taken for a title would be lost silently."""
    line = _LINE.fullmatch(cells[0].text)
    if line and (line[2] or cells[1:]):
        for match in get_close_matches(re.sub(r"\W", "", line[1].lower())[:40], _KEYS, 1, 0.85):
            if _KEYS[match] not in (TableSetting.TITLE, TableSetting.SCORECARD):
                hint = f"write it alone in its row, as {_KEYS[match]}: and its value"
                raise CellFault(f"this is almost the setting {_KEYS[match]}", hint, cells[0])
