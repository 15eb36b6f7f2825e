"""Detect a text file's separator, padding and header from its first lines."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import chain, takewhile

from rulegen.errors import TableError
from rulegen.read_options import ReadOptions
from rulegen.tables.layout import SAMPLE_ROWS, Row, column_names, find_layout
from rulegen.tables.numbers import looks_numeric
from rulegen.tables.raw import Layout

_COMMENT = re.compile(r"#[#\s]")


def read_head(name: str, start: bytes, options: ReadOptions) -> tuple[Layout, bytes]:
    """Detect the layout from the file's first bytes. Also return the bytes after the header."""
    body, first = start.removeprefix(codecs.BOM_UTF8), options.header_row or 1
    if _is_binary(body[:4096]):
        raise TableError(f"{name} is a binary file in a format that is not read. Save it as CSV or Parquet.")
    lines = _first_lines(body, SAMPLE_ROWS + first)
    declared = re.fullmatch(r'(?i)"?sep=([\t -~])"?\1*\r?\n?', lines[0] if lines else "")
    comments = 0 if options.header_row else len(list(takewhile(_COMMENT.match, lines)))
    hidden = 1 if declared else max(comments - 1, 0)  # the last comment may be the header
    shown = [""] * hidden + lines[hidden:]
    separator = options.separator or (declared[1] if declared else _detect_separator(shown[first - 1 :]))
    if is_aligned := separator == "space":
        shown, separator = list(map(collapse_spaces, shown)), " "
    reader = csv.reader(shown, delimiter=separator, skipinitialspace=separator != " ")
    sample, ends = {}, [0]
    for number, row in enumerate(reader, 1):
        sample[number] = row
        ends.append(reader.line_num)
    layout = find_layout(name, sample, options, separator)
    header_start, data_start = ends[max(layout.header_row - 1, 0)], ends[layout.first_row - 1]
    rows = [row for number, row in sample.items() if number >= layout.first_row and row]

    header = (
        next(csv.reader(shown[header_start:], delimiter=separator)) if layout.header_row else layout.header
    )
    if any(re.match(' +"', cell) for cell in header):
        header = [f" {cell}" if at else cell for at, cell in enumerate(layout.header)]
    if is_aligned and {len(row) for row in rows} == {len(header) + 1}:  # R gives its row names no heading
        header = ["", *header]
    is_padded = is_aligned or _is_padded(header, csv.reader(shown[data_start:][:10], delimiter=separator))
    layout = replace(layout, header=tuple(header), has_bom=len(body) < len(start), is_padded=is_padded)
    quoted = _quoted_columns(column_names(name, layout), rows, "".join(lines[data_start:]))
    return replace(layout, quoted_columns=quoted), body[len("".join(lines[:data_start]).encode()) :]


def _is_binary(start: bytes) -> bool:
    """UTF-16 has zero bytes too, and is left to the message about encodings."""
    is_utf16 = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return b"\0" in start and re.search(b"[\x01-\x08]", start) is not None and not is_utf16


def _first_lines(body: bytes, count: int) -> list[str]:
    """Enough lines to have this many that are neither empty nor comments on top."""
    lines, filled = [], 0
    for line in io.TextIOWrapper(io.BytesIO(body), "utf-8", newline=""):
        lines.append(line)
        filled += bool(line.strip(" \t\r\n,;|")) and (filled > 0 or not _COMMENT.match(line))
        if filled >= count:
            break
    return lines


def _is_padded(header: Row, rows: Iterable[Row]) -> bool:
    """Whether a name has outer spaces, or a space follows every separator."""
    starts = {cell[0] for row in rows for cell in row[1:] if cell}
    return starts == {" "} or any(name != name.strip() for name in header)


def _quoted_columns(names: list[str], rows: list[list[str]], text: str) -> set[str]:
    """The columns in which every cell but NA is in quotes."""
    if not (quoted := set(re.findall(r'"([^"]+)"', text))):
        return set()
    cells = (pair for row in rows for pair in zip(names, row, strict=False))
    return {*names} - {name for name, cell in cells if cell not in quoted and cell != "NA"}


def collapse_spaces(line: str) -> str:
    """One space for each run of spaces and tabs between cells, and none at the line's ends."""
    if '"' not in line:
        return " ".join(line.split()) + "\n"
    return " ".join(re.findall(r'(?:"[^"]*"|\S)+', line)) + "\n"


def _detect_separator(lines: list[str]) -> str:
    best = max(",;\t|", key=partial(_separator_score, lines))
    filled = [line for line in lines if line.strip()]
    if len(filled) < 2 or (best in filled[0] and _separator_score(lines, best)[0]):
        return best
    header, *rows = csv.reader(map(collapse_spaces, filled), delimiter=" ")
    is_even = len(header) > 1 and {len(row) - len(header) for row in rows} in ({0}, {1})
    # A single column of names has spaces too, so it takes numbers or quotes to show that they separate cells.
    is_shown = '"' in "".join(filled) or any(map(looks_numeric, chain(*rows)))
    return "space" if is_even and is_shown and best not in re.sub('"[^"]*"', "", filled[1]) else best


def _separator_score(lines: list[str], separator: str) -> tuple[int, int]:
    """How many rows this separator splits into the same number of cells, and that number."""
    if not any(separator in line for line in lines):
        return 0, 0
    rows = [row for row in csv.reader(lines, delimiter=separator, skipinitialspace=True) if row]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items() if 3 * count >= len(rows)), default=(0, 0))
