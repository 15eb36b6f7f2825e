"""Detect a text file's separator, padding and header from its first lines."""

import codecs
import csv
import io
import re
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import chain

from rulegen.errors import TableError
from rulegen.read_options import ReadOptions
from rulegen.tables.layout import SAMPLE_ROWS, Row, column_names, find_layout
from rulegen.tables.numbers import looks_numeric
from rulegen.tables.raw import Layout


def read_head(name: str, start: bytes, options: ReadOptions) -> tuple[Layout, bytes]:
    """Detect the layout from the file's first bytes. Also return the bytes after the header."""
    body, first = start.removeprefix(codecs.BOM_UTF8), options.header_row or 1
    if (
        b"\0" in (head := body[:4096])
        and re.search(b"[\1-\10]", head)
        and not re.match(b"\xff\xfe|\xfe\xff", head)
    ):
        raise TableError(
            f"{name} is a binary file, in no format that rulegen reads. Save it as CSV or Parquet."
        )
    lines, filled = [], 0
    for line in io.TextIOWrapper(io.BytesIO(body), "utf-8", newline=""):
        lines.append(line)
        filled += bool(line.strip(" \t\r\n,;|")) and (filled > 0 or line[0] != "#")
        if filled >= SAMPLE_ROWS + first:
            break
    declared = re.fullmatch(r'(?i)"?sep=([\t -~])"?\1*\r?\n?', lines[0] if lines else "")
    # Of several comment lines on top, the last may be the header.
    comments = 0 if options.header_row else next((at for at, line in enumerate(lines) if line[0] != "#"), 0)
    hidden = 1 if declared else max(comments - 1, 0)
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

    def as_typed(number: int) -> Row:
        return next(csv.reader(shown[ends[number - 1] : ends[number]], delimiter=separator), [])

    rows = [row for number, row in sample.items() if number >= layout.first_row and row]
    header = as_typed(layout.header_row) if layout.header_row else layout.header
    if any(re.match(' +"', cell) for cell in header):
        header = [f" {cell}" if at else cell for at, cell in enumerate(layout.header)]
    if is_aligned and {len(row) for row in rows} == {len(header) + 1}:  # R gives its row names no heading
        header = ["", *header]
    cells = [
        cell for number in range(layout.first_row, len(ends))[:10] for cell in as_typed(number)[1:] if cell
    ]
    is_padded = any(each != each.strip() for each in header) or (
        bool(cells) and all(c[0] == " " for c in cells)
    )
    layout = replace(
        layout, header=tuple(header), has_bom=len(body) < len(start), is_padded=is_padded or is_aligned
    )
    if quoted := set(re.findall(r'"([^"]+)"', "".join(lines[ends[layout.first_row - 1] :]))):
        names = column_names(name, layout)
        unquoted = {
            each
            for row in rows
            for each, cell in zip(names, row, strict=False)
            if cell not in quoted and cell != "NA"
        }
        layout = replace(layout, quoted_columns=frozenset(names) - unquoted)
    return layout, body[len("".join(lines[: ends[layout.first_row - 1]]).encode()) :]


def collapse_spaces(line: str) -> str:
    """One space for each run of spaces and tabs between cells, and none at the line's ends."""
    if '"' not in line:
        return " ".join(line.split()) + "\n"
    return " ".join(re.findall(r'(?:"[^"]*"|\S)+', line)) + "\n"


def _detect_separator(lines: list[str]) -> str:
    best, filled = (
        max(",;\t|", key=partial(_separator_score, lines)),
        [line for line in lines if line.strip()],
    )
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
