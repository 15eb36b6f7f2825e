"""Read delimited text in batches, every cell as text.

polars reads each batch that is regular. Any other goes through the csv module, which knows every line end
and can say which row is at fault.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import TextIO

import numpy as np
import polars as pl

from rulegen.errors import TableError
from rulegen.limits import MAX_CELL_CHARACTERS
from rulegen.tables.cells import Cells, Layout
from rulegen.tables.layout import SAMPLE_ROWS, column_names, find_layout
from rulegen.tables.options import ReadOptions
from rulegen.text import counted

BATCH_CHARACTERS = 1 << 22
_QUOTED_LINES = 100
_SEPARATORS = ",;\t|"
_SEP_LINE = re.compile(r'"?sep=(.)"?\1*\r?\n?', re.IGNORECASE)
_BARE_RETURN = re.compile(r"\r(?!\n)")


def read_delimited(name: str, stream: TextIO, options: ReadOptions) -> Iterator[Cells]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    layout, text = _read_head(name, stream, options)
    names, first_row = column_names(name, layout.header), layout.header_row + 1
    while True:
        text += _next_lines(stream, text)
        frame = _read_regular(text, layout, names)
        if frame is None or any(0 <= row - first_row < frame.height for row in options.skip_row):
            records = _records(name, text, stream, layout, first_row)
            frame, rows, count = _read_irregular(name, records, layout, names, options)
            yield Cells(name, frame.to_dict(), np.array(rows, np.int64), layout)
        else:
            count = frame.height
            yield Cells(name, frame.to_dict(), range(first_row, first_row + count), layout)
        first_row += count
        if not (text := stream.read(1)):
            return


def _read_head(name: str, stream: TextIO, options: ReadOptions) -> tuple[Layout, str]:
    """The layout, and the text below the header that was read to find it."""
    lines = list(islice(stream, SAMPLE_ROWS + (options.header_row or 0))) or [""]
    has_bom, lines[0] = lines[0].startswith("\ufeff"), lines[0].removeprefix("\ufeff")
    if declared := _SEP_LINE.fullmatch(lines[0]):
        lines[0] = "\n"
    try:
        separator = options.separator or (declared[1] if declared else _separator(lines))
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        sample, ends = zip(*((row, reader.line_num) for row in reader), strict=True)
    except csv.Error as error:
        raise TableError(f"{name} cannot be read as a table: {error}.") from error
    layout = find_layout(name, sample, options)
    start, end = (0, *ends)[layout.header_row - 1 : layout.header_row + 1]
    header = next(csv.reader(lines[start:end], delimiter=separator))
    if any(cell.lstrip(" ").startswith('"') and cell[0] == " " for cell in header):
        header = [f" {cell}" if at else cell for at, cell in enumerate(layout.header)]
    return replace(layout, header=tuple(header), separator=separator, has_bom=has_bom), "".join(lines[end:])


def _separator(lines: list[str]) -> str:
    """The separator that parts the most rows into one same number of cells."""

    def score(separator: str) -> tuple[int, int]:
        if not any(separator in line for line in lines):
            return 0, 0
        rows = [row for row in csv.reader(lines, delimiter=separator, skipinitialspace=True) if row]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return max(
            ((count, width) for width, count in widths.items() if 3 * count >= len(rows)), default=(0, 0)
        )

    return max(_SEPARATORS, key=score)


def _next_lines(stream: TextIO, before: str) -> str:
    """A batch of whole lines. It ends outside quotes, unless a stray quote makes that a long search."""
    parts = [stream.read(BATCH_CHARACTERS), stream.readline()]
    quotes = sum(part.count('"') for part in (before, *parts) if '"' in part)
    while quotes % 2 and len(parts) < _QUOTED_LINES:
        parts.append(stream.readline())
        quotes += parts[-1].count('"')
    return "".join(parts)


def _read_regular(text: str, layout: Layout, names: list[str]) -> pl.DataFrame | None:
    separator = layout.separator or ","
    if ("\r" in text and _BARE_RETURN.search(text)) or (layout.is_padded and '"' in text):
        return None
    # A header of our own keeps polars from taking the first bytes for those of a compressed file.
    header = separator.join(map(str, range(len(names))))
    try:
        frame = pl.read_csv(f"{header}\n{text}".encode(), separator=separator, infer_schema=False)
    except pl.exceptions.PolarsError:
        return None
    frame.columns = names
    # polars fills a short row up with nulls.
    if len(names) > 1 and frame[:, -1].has_nulls():
        inner = pl.sum_horizontal(pl.all().str.count_matches(separator, literal=True).sum())
        quoted = frame.select(inner).item() if '"' in text else 0
        if text.count(separator) - quoted != frame.height * (len(names) - 1):
            return None
    return frame


def _records(
    name: str, text: str, stream: TextIO, layout: Layout, first_row: int
) -> Iterator[tuple[int, list[str]]]:
    """The numbered rows that start in `text`. The last may run on in the stream."""
    separator = layout.separator or ","
    padded_quotes = layout.is_padded and '"' in text
    if padded_quotes:
        text = re.sub(rf'" +(?=[{re.escape(separator)}\r\n]|$)', '"', text)
    lines = io.StringIO(text, newline="").readlines()
    reader = csv.reader(
        chain(lines, stream), delimiter=separator, skipinitialspace=padded_quotes, strict=True
    )
    row = first_row
    try:
        while reader.line_num < len(lines):
            yield row, next(reader)
            row += 1
    except csv.Error as error:
        raise TableError(
            f"{name}, row {row}: a quoted cell is not closed as it should be ({error}). "
            'Inside quotes, a quote is written twice: "".'
        ) from error


def _read_irregular(
    name: str,
    records: Iterable[tuple[int, list[str]]],
    layout: Layout,
    names: list[str],
    options: ReadOptions,
) -> tuple[pl.DataFrame, list[int], int]:
    """The rows that count, their numbers, and how many rows there were in all."""
    width, count = len(names), 0
    named = max(at for at, each in enumerate(layout.header, 1) if each.strip())
    kept: dict[int, list[str | None]] = {}
    for number, row in records:
        count += 1
        is_blank_line = len(row) <= 1 and not "".join(row).strip()
        if number in options.skip_row or (is_blank_line and width > 1):
            continue
        if (len(row) < named and "".join(row).strip()) or "".join(row[width:]).strip():
            raise TableError(
                f"{name}, row {number} has {counted(len(row), 'cell')}, but the header in row "
                f"{layout.header_row} has {named}. Put quotes around a cell that holds {layout.separator!r}, "
                f"or leave the row out with --skip-row {number}. See also --separator and --header-row."
            )
        kept[number] = [cell or None for cell in row[:width]] + [None] * (width - len(row))
    return pl.DataFrame(list(kept.values()), dict.fromkeys(names, pl.String), orient="row"), list(kept), count
