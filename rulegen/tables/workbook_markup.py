"""Find in a sheet's XML what fastexcel does not report: its extent, formats, formulas and merged cells."""

import io
import re
import zipfile
from dataclasses import dataclass, field
from functools import reduce
from xml.etree import ElementTree

import polars as pl

from rulegen.errors import TableError
from rulegen.limits import MAX_EMPTY_SHEET_CELLS

_TAG = r"<(?:\w+:)?"
_NO_VALUE = rf"(?:{_TAG}v\s*/>|{_TAG}v></[^>]*>)?\s*</"
_FORMULA = rf"{_TAG}f\b(?:[^>]*/>|[^>]*>[^<]*</[^>]*>)\s*"
_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}


@dataclass(frozen=True)
class SheetMarkup:
    """Each mapping is by column, counted from 0. Rows are counted from 1."""

    number_formats: dict[int, pl.DataFrame] = field(default_factory=dict)  # `row` and `format`
    unsaved_formulas: dict[int, pl.DataFrame] = field(default_factory=dict)  # `row`
    merged: dict[int, list[range]] = field(default_factory=dict)  # the rows, under the leftmost column


def read_markup(name: str, content: bytes, sheet: str) -> SheetMarkup | None:
    """None unless the workbook is .xlsx or .xlsm."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        text = archive.read(_sheet_path(archive, book, sheet)).decode()
        formats = _number_formats(archive)
    except (zipfile.BadZipFile, ElementTree.ParseError, KeyError):
        return None
    _refuse_stray_cell(name, text)
    styled = _cells(text, rf'[^>]*\bs="(?:{"|".join(formats)})"(?:[^>]*[^/])?>' if formats else "")
    styled = styled.with_columns(
        format=pl.col("tag").str.extract(r'\bs="(\d+)"').replace_strict(formats, return_dtype=pl.String)
    )
    # A formula whose result is empty text has t="str".
    formulas = _cells(
        text, rf"[^>]*>\s*{_FORMULA}(?:{_NO_VALUE}|{_TAG}v>[^<]*<)" * bool(re.search("f>", text))
    )
    unsaved = ~pl.col("tag").str.contains(r't="str"|v>[^<]+<$')
    if book.find("{*}calcPr[@fullCalcOnLoad]") is not None:  # XlsxWriter saves 0 for every formula
        unsaved |= pl.col("tag").str.ends_with("v>0<").all()
    merged: dict[int, list[range]] = {}
    for letters, top, bottom in re.findall(r'mergeCell ref="([A-Z]+)(\d+):[A-Z]+(\d+)"', text):
        merged.setdefault(_column_index(letters), []).append(range(int(top), int(bottom) + 1))
    return SheetMarkup(_by_column(styled), _by_column(formulas.filter(unsaved)), merged)


def _sheet_path(archive: zipfile.ZipFile, book: ElementTree.Element, sheet: str) -> str:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.attrib["Target"] for link in links}
    attributes = {each.get("name"): each.attrib for each in book.iterfind(".//{*}sheet")}[sheet]
    target = targets[next((value for key, value in attributes.items() if key.endswith("}id")), "")]
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _number_formats(archive: zipfile.ZipFile) -> dict[str, str]:
    """By style number, the formats that change what a cell means: `%`, or zeros to pad a code with."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    custom = styles.iterfind("{*}numFmts/{*}numFmt")
    codes = _BUILT_IN_FORMATS | {each.attrib["numFmtId"]: each.attrib["formatCode"] for each in custom}
    formats = {}
    for at, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
        code = re.sub(r'"[^"]*"|[\\_*].|\[.*?]', "", original := codes.get(style.get("numFmtId", ""), ""))
        if "%" in code or re.fullmatch("00+", original):
            formats[str(at)] = "%" if "%" in code else code
    return formats


def _cells(text: str, pattern: str) -> pl.DataFrame:
    """The cells whose markup continues with this pattern."""
    tags: pl.Series = pl.Series("tag", [text if pattern else ""]).str.extract_all(rf"{_TAG}c\b{pattern}")[0]
    place = pl.col("tag").str.extract_groups(r'\br="(?<letters>[A-Z]+)(?<row>\d+)"').struct.unnest()
    return tags.to_frame("tag").with_columns(place).cast({"row": pl.Int64}).drop_nulls()


def _by_column(cells: pl.DataFrame) -> dict[int, pl.DataFrame]:
    groups = cells.partition_by("letters", as_dict=True)
    return {_column_index(letters): group for (letters,), group in groups.items()}


def _column_index(letters: str) -> int:
    return reduce(lambda index, letter: 26 * index + ord(letter) - 64, letters, 0) - 1


def _refuse_stray_cell(name: str, text: str) -> None:
    cells = _cells(text, r"[^>]*[^/]>")
    if not cells.height:
        return
    right = max(cells["letters"].unique(), key=_column_index)
    bottom, last = cells.select("row", "letters").sort("row").row(-1)
    rightmost = f"{right}{cells.filter(letters=right)['row'][-1]}"
    places = " and ".join(dict.fromkeys([f"{last}{bottom}", rightmost]))
    _refuse_sparse(name, (_column_index(right) + 1) * bottom, cells.height, places)


def refuse_stray_ods_cell(name: str, content: bytes) -> None:
    """This comes before the workbook is opened, since fastexcel then loads all the sheets of an .ods file."""
    try:
        text = zipfile.ZipFile(io.BytesIO(content)).read("content.xml")
    except (zipfile.BadZipFile, KeyError):
        return
    for sheet in text.split(b"<table:table ")[1:]:
        row = column = bottom = right = filled = 0
        for kind, attributes in re.findall(rb"<table:(?:covered-)?table-(row|cell)\b(?!-)([^>]*)>", sheet):
            repeated = re.search(rb'-repeated="(\d{1,9})"', attributes)
            times = int(repeated[1]) if repeated else 1
            row, column = (row + times, 0) if kind == b"row" else (row, column + times)
            if b"value-type" in attributes:
                bottom, right, filled = row, max(right, column), filled + 1
        _refuse_sparse(name, bottom * right, filled, f"row {bottom} and column {right}")


def _refuse_sparse(name: str, area: int, filled: int, places: str) -> None:
    """fastexcel allocates the whole rectangle around the cells, and aborts the process if it cannot."""
    if area > max(MAX_EMPTY_SHEET_CELLS, 200 * filled):
        raise TableError(
            f"{name}: the sheet is almost empty, but has cells as far out as {places}. "
            "Delete the stray cells outside the table."
        )
