"""Read delimited text in batches, every cell as text.

polars parses each block of well-formed rows. It cannot number a row, skip one or report a short one, so the
csv module parses any other block.
"""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain, islice, pairwise
from typing import BinaryIO

import numpy as np
import polars as pl

from rulegen.errors import TableError
from rulegen.limits import MAX_CELL_CHARACTERS
from rulegen.read_options import ReadOptions
from rulegen.tables.layout import SAMPLE_ROWS, column_names, find_layout, refuse_totals
from rulegen.tables.raw import Cells, Layout
from rulegen.text import counted

BATCH_BYTES = 1 << 22


def read_delimited(name: str, stream: BinaryIO, options: ReadOptions) -> Iterator[Cells]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    chunks: Iterator[bytes] = iter(partial(stream.read, BATCH_BYTES), b"")
    if options.encoding != "utf-8":  # which polars decodes itself
        chunks = map(str.encode, codecs.iterdecode(chunks, options.encoding))
    layout, body = _read_head(name, next(chunks, b""), options)
    names, first_row, unfinished = column_names(name, layout.header), layout.header_row + 1, b""
    blocks = _blocks(chain([body], chunks))
    with ThreadPoolExecutor(2) as pool:  # polars starts on a block while the one before it is in use
        begun = ((each, pool.submit(_parse_with_polars, each, layout, names)) for each in blocks)
        for (block, regular), (_, following) in pairwise(chain(begun, [(b"", None)])):
            frame = regular.result() if regular and not unfinished else None
            rows = range(first_row, first_row + (0 if frame is None else frame.height))
            if frame is not None and not any(row in rows for row in options.skip_row):
                cells, first_row = Cells(name, frame.to_dict(), rows, layout), rows.stop
            else:
                records, unfinished = _parse_with_csv(
                    name, unfinished + block, layout, first_row, not following
                )
                cells, first_row = _to_cells(name, records, layout, options), first_row + len(records)
            if not following:
                refuse_totals(cells)
            yield cells


def _blocks(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The chunks, regrouped so that each ends at the end of a line."""
    rest = b""
    for chunk, following in pairwise(chain(chunks, [b""])):
        end = (chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1) if following else len(chunk)
        if end or not following:
            yield rest + memoryview(chunk)[:end]
            rest = b""
        rest += chunk[end:]


def _read_head(name: str, start: bytes, options: ReadOptions) -> tuple[Layout, bytes]:
    """Detect the layout from the file's first bytes. Also return the bytes after the header."""
    body = start.removeprefix(codecs.BOM_UTF8)
    count = SAMPLE_ROWS + (options.header_row or 0)
    first_lines = b"".join(islice(io.BytesIO(body), count)).splitlines(keepends=True)[:count]
    lines = list(map(codecs.getincrementaldecoder("utf-8")().decode, first_lines)) or [""]
    declared = re.fullmatch(r'(?i)"?sep=([\t -~])"?\1*\r?\n?', lines[0])
    separator = options.separator or (
        declared[1] if declared else max(",;\t|", key=partial(_separator_score, lines))
    )
    reader = csv.reader(["", *lines[1:]] if declared else lines, delimiter=separator, skipinitialspace=True)
    sample, ends = zip(*((row, reader.line_num) for row in reader), strict=True)
    layout = find_layout(name, sample, options)
    first, end = (0, *ends)[layout.header_row - 1 : layout.header_row + 1]
    header = next(csv.reader(lines[first:end], delimiter=separator))
    if any(re.match(' +"', cell) for cell in header):
        header = [f" {cell}" if at else cell for at, cell in enumerate(layout.header)]
    layout = replace(layout, header=tuple(header), separator=separator, has_bom=len(body) < len(start))
    return layout, body[sum(map(len, first_lines[:end])) :]


def _separator_score(lines: list[str], separator: str) -> tuple[int, int]:
    """How many rows this separator splits into the same number of cells, and that number."""
    if not any(separator in line for line in lines):
        return 0, 0
    rows = [row for row in csv.reader(lines, delimiter=separator, skipinitialspace=True) if row]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items() if 3 * count >= len(rows)), default=(0, 0))


def _parse_with_polars(block: bytes, layout: Layout, names: list[str]) -> pl.DataFrame | None:
    separator, has_quotes = layout.separator, b'"' in block
    if b"\r" in block and re.search(rb"\r(?!\n)", block):
        return None
    if has_quotes and (layout.is_padded or block.count(b'"') % 2):
        return None
    # A header of our own keeps polars from taking the first bytes for those of a compressed file.
    header = separator.join(map(str, range(len(names)))) + "\n"
    inside = rf'[^"\r\n\x{{{ord(separator):x}}}]'
    try:
        # polars would drop the inner quotes of "a "b" c" silently.
        if has_quotes and pl.Series([block]).cast(pl.String).str.contains(f'{inside}"{inside}').item():
            return None
        frame = pl.read_csv(header.encode() + block, separator=separator, infer_schema=False)
    except pl.exceptions.PolarsError:
        return None
    if frame[:, -1].has_nulls():  # as a short row would leave
        inner = pl.sum_horizontal(pl.all().str.count_matches(separator, literal=True).sum())
        in_cells = frame.select(inner).item() if has_quotes else 0
        if block.count(separator.encode()) - in_cells != frame.height * (len(names) - 1):
            return None
    frame.columns = names
    return frame


def _parse_with_csv(
    name: str, block: bytes, layout: Layout, first_row: int, is_last: bool
) -> tuple[dict[int, list[str]], bytes]:
    """The rows by number, and the start of a row whose quoted cell continues in the next block."""
    separator, text = layout.separator, block.decode()
    if layout.is_padded and '"' in text:  # only the spaces around a quoted cell must go
        ends = rf"{re.escape(separator)}\r\n"
        text = re.sub(rf'(?<![^{ends}]) *("[^"]*(?:""[^"]*)*"?)(?: +(?![^{ends}]))?', r"\1", text)
    lines = io.StringIO(text, newline="").readlines()
    reader = csv.reader(lines, delimiter=separator, strict=True)
    records, done = {}, 0
    try:
        for number, row in enumerate(reader, first_row):
            records[number], done = row, reader.line_num
    except csv.Error as error:
        if is_last or reader.line_num < len(lines):
            raise TableError(
                f"{name}, row {first_row + len(records)}: a quoted cell is not closed properly "
                f'({error}). Inside quotes, a quote is written twice: "".'
            ) from error
    return records, "".join(lines[done:]).encode()


def _to_cells(name: str, records: dict[int, list[str]], layout: Layout, options: ReadOptions) -> Cells:
    width, named = len(layout.header), max(at for at, each in enumerate(layout.header, 1) if each.strip())
    kept: dict[int, list[str | None]] = {}
    for number, row in records.items():
        is_filled = bool("".join(row).strip())
        if number in options.skip_row or (len(row) <= 1 < width and not is_filled):
            continue
        if (len(row) < named and is_filled) or "".join(row[width:]).strip():
            raise TableError(
                f"{name}, row {number} has {counted(len(row), 'cell')}, but the header in row "
                f"{layout.header_row} has {named}. Put quotes around a cell that holds {layout.separator!r}, "
                f"or leave the row out with --skip-row {number}. See also --separator and --header-row."
            )
        kept[number] = [cell or None for cell in row[:width]] + [None] * (width - len(row))
    schema = dict.fromkeys(column_names(name, layout.header), pl.String)
    frame = pl.DataFrame(list(kept.values()), schema, orient="row")
    return Cells(name, frame.to_dict(), np.array(list(kept), np.int64), layout)
