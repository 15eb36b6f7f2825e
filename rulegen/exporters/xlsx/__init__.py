"""Export rules as an Excel workbook of decision tables, which `rulegen import` reads back."""

import io
import os
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path

from rulegen.decision_tables import headings
from rulegen.decision_tables.subjects import subjects_of
from rulegen.decision_tables.wording import wording_rows
from rulegen.errors import ExportError, OptionError, RulegenError
from rulegen.exporters.xlsx.decision_sheet import decision_sheet
from rulegen.exporters.xlsx.other_sheets import definitions_sheet, examples_sheet, guide_sheet, split_header
from rulegen.files import PathLike, replacing
from rulegen.garbage import collection_paused
from rulegen.language.parser import parse
from rulegen.language.writer import write
from rulegen.limits import MAX_TABLE_CELLS
from rulegen.model import Program
from rulegen.text import one_line

_SHEET_NAME_CHARACTERS = 31


@collection_paused()
def to_xlsx(program: Program, decision: str | Iterable[str] | None = None) -> bytes:
    """The whole file, or only what the named decisions need. It is checked by importing it again."""
    from rulegen.decision_tables.importing import import_workbook
    from rulegen.exporters.xlsx.writing import write_sheets

    if decision is not None:
        program = program.needed_by(program.chosen(decision))
    program = parse(write(program))  # a part of a file may leave a category's type open
    (header, shown), subjects, names = split_header(program), subjects_of(program), _sheet_names(program)
    sheets = [decision_sheet(names[name], program, each, subjects) for name, each in shown.decisions.items()]
    sheets.append(definitions_sheet(shown, header, names))
    if program.examples:
        sheets.append(examples_sheet(shown, subjects))
    sheets.append(guide_sheet())
    if sum(len(row) + 2 for sheet in sheets for row in sheet.rows) > MAX_TABLE_CELLS:
        raise ExportError(f"These rules would fill over {MAX_TABLE_CELLS:,} cells, the limit of a workbook.")
    content = write_sheets(sheets, wording_rows(program))
    try:
        fault = "" if parse(import_workbook("it", content).text) == program else "it would give other rules."
    except RulegenError as error:
        fault = str(error)
    if fault:
        raise ExportError(f"A workbook cannot hold these rules: {fault}")
    return content


def save_xlsx(program: Program, path: PathLike, *, decision: str | Iterable[str] | None = None) -> list[str]:
    """An existing workbook is replaced only if it is an unedited export, since it may hold other work."""
    if Path(path).suffix.lower() != ".xlsx":
        raise OptionError(f"The name of a workbook ends with .xlsx, which {path} does not.")
    content = to_xlsx(program, decision)
    if (
        os.path.isfile(path)
        and os.path.getsize(path)
        and _properties(path) != _properties(io.BytesIO(content))
    ):
        raise RulegenError(
            f"{path} exists, and is not an unedited export. Import any edits from it and delete it, "
            "or write to another file."
        )
    with replacing(path) as draft:
        draft.write_bytes(content)
    return []


def _properties(file: PathLike | io.BytesIO) -> bytes | None:
    """A workbook's author and dates, which every spreadsheet program rewrites as it saves."""
    try:
        with zipfile.ZipFile(file) as archive, archive.open("docProps/core.xml") as stream:
            return stream.read(10_000)
    except (OSError, KeyError, RuntimeError, zipfile.BadZipFile):
        return None


def _sheet_names(program: Program) -> dict[str, str]:
    """A tab for each decision, within Excel's rules for their names."""
    reserved = (headings.DEFINITIONS, headings.EXAMPLES, headings.GUIDE, headings.WORDING, "History")
    names, taken = {}, {each.lower() for each in reserved}
    for decision in program.decisions:
        plain = re.sub(r"[\[\]:*?/\\\U00010000-\U0010ffff]", " ", one_line(decision))
        name = stem = plain[:_SHEET_NAME_CHARACTERS].strip("' ") or "Decision"
        copies = 1
        while name.lower() in taken:
            copies += 1
            name = f"{stem[: _SHEET_NAME_CHARACTERS - 7]} {copies}"
        names[decision] = name
        taken.add(name.lower())
    return names
