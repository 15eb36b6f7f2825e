"""Read delimited text in batches, every cell as text.

polars parses each block of well-formed rows. It cannot number a row, skip one or report a short one, so the
csv module parses any other block.
"""

import codecs
import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise
from typing import IO

import numpy as np
import polars as pl

from rulegen.errors import TableError
from rulegen.limits import MAX_CELL_CHARACTERS
from rulegen.read_options import ReadOptions
from rulegen.tables.blocks import BlockParser
from rulegen.tables.dialect import collapse_spaces, read_head
from rulegen.tables.layout import Rows, column_names, refuse_totals, without_footnotes
from rulegen.tables.parallel import generator_pool
from rulegen.tables.raw import Cells, Layout
from rulegen.text import counted

BATCH_BYTES = 1 << 22
_TOO_LONG = (
    f"has a cell of over {MAX_CELL_CHARACTERS:,} characters, which is the limit. Is a quote not closed?"
)


def read_delimited(
    name: str, stream: IO[bytes], options: ReadOptions, needed: Collection[str] | None = None
) -> Iterator[Cells]:
    """If only some columns are `needed`, a batch keeps its lines, and parses any other column on demand."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    chunks: Iterator[bytes] = iter(partial(_read_chunk, stream), b"")
    if options.encoding != "utf-8":  # which polars decodes itself
        chunks = map(str.encode, codecs.iterdecode(chunks, options.encoding))
    blocks = _blocks(name, chunks)
    start, is_last = next(blocks, (b"", True))
    layout, body = read_head(name, start, options)
    parser, first_row, unfinished = BlockParser(name, layout, needed), layout.first_row, b""
    parser.find_numbers(body, options)
    with generator_pool(2) as pool:  # polars starts on a block while the one before it is in use
        begun = ((*each, pool.submit(parser.parse, *each)) for each in chain([(body, is_last)], blocks))
        for (block, is_last, parsing), _ in pairwise(chain(begun, [(b"", True, None)])):
            if layout.quoted_columns and re.search(
                b'NA"(?<="NA")', block
            ):  # then NA is a value too, as for Namibia
                layout = replace(layout, quoted_columns=())
            cells = parsing.result() if parsing and not unfinished else None
            rows = range(first_row, first_row + (cells.height if cells else 0))
            if cells and not any(row in rows for row in options.skip_row):
                cells, first_row = replace(cells, rows=rows, layout=layout), rows.stop
            else:
                records, unfinished = _parse_with_csv(name, unfinished + block, layout, first_row, is_last)
                cells = _to_cells(name, records, layout, options, is_last)
                first_row += len(records)
            if is_last:
                refuse_totals(cells)
            yield cells


def _read_chunk(stream: IO[bytes]) -> bytes:
    """From a plain file, read to the end of a line, which saves `_blocks` a copy."""
    if type(stream) is not io.BufferedReader or not stream.seekable():
        return stream.read(BATCH_BYTES)
    start = stream.tell()
    stream.seek(start + BATCH_BYTES)
    size = BATCH_BYTES + len(stream.readline(BATCH_BYTES // 4))
    stream.seek(start)
    return stream.read(size)


def _blocks(name: str, chunks: Iterator[bytes]) -> Iterator[tuple[bytes, bool]]:
    """The chunks, regrouped to end with a line, each with whether it is the last. That one is never short."""
    rest = b""
    for chunk, following in pairwise(chain(chunks, [b""])):
        end = (chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1) if following else len(chunk)
        if not following or (end and len(following) >= BATCH_BYTES // 64):
            yield (chunk if end == len(chunk) and not rest else rest + memoryview(chunk)[:end]), not following
            rest = chunk[end:]
        elif len(rest := rest + chunk) > 4 * MAX_CELL_CHARACTERS + BATCH_BYTES:  # UTF-8 takes up to 4 bytes
            raise TableError(f"{name} {_TOO_LONG}")


def _parse_with_csv(
    name: str, block: bytes, layout: Layout, first_row: int, is_last: bool
) -> tuple[dict[int, list[str]], bytes]:
    """The rows by number, and the start of a row whose quoted cell continues in the next block."""
    separator, text = layout.separator, block.decode()
    is_aligned = layout.is_padded and separator == " "
    if layout.is_padded and not is_aligned and '"' in text:  # only the spaces around a quoted cell must go
        ends = rf"{re.escape(separator)}\r\n"
        text = re.sub(rf'(?<![^{ends}]) *("[^"]*(?:""[^"]*)*"?)(?: +(?![^{ends}]))?', r"\1", text)
    lines = io.StringIO(text, newline="").readlines()
    if is_aligned:
        lines = list(map(collapse_spaces, lines))
    reader = csv.reader(lines, delimiter=separator, strict=True)
    records, done = {}, 0
    try:
        for number, row in enumerate(reader, first_row):
            records[number], done = row, reader.line_num
    except csv.Error as error:
        if "field limit" in str(error):
            raise TableError(f"{name}, row {first_row + len(records)} {_TOO_LONG}") from error
        if is_last or reader.line_num < len(lines):
            raise TableError(
                f"{name}, row {first_row + len(records)}: a quoted cell is not closed properly "
                f'({error}). Inside quotes, a quote is written twice: "".'
            ) from error
    return records, "".join(lines[done:]).encode()


def _to_cells(name: str, records: Rows, layout: Layout, options: ReadOptions, is_last: bool) -> Cells:
    width, named = len(layout.header), max(at for at, each in enumerate(layout.header, 1) if each.strip())
    records = {number: row for number, row in records.items() if number not in options.skip_row}
    if is_last:
        records, notes = without_footnotes(records, layout.header)
        layout = replace(layout, notes=(*layout.notes, *notes))
    kept: dict[int, list[str | None]] = {}
    ragged = []
    for number, row in records.items():
        is_filled = bool("".join(row).strip())
        if (len(row) < named and is_filled) or "".join(row[width:]).strip():
            ragged.append(number)
        elif is_filled or not len(row) <= 1 < width:
            kept[number] = [cell or None for cell in row[:width]] + [None] * (width - len(row))
    if ragged:
        skips = " ".join(f"--skip-row {number}" for number in ragged)
        raise TableError(
            f"{name}, row {ragged[0]} has {counted(len(records[ragged[0]]), 'cell')}, but row "
            f"{layout.header_row or layout.first_row} has {named}. Put quotes around a cell that holds "
            f"{layout.separator!r}{f', or leave out what does not fit with {skips}' * (len(ragged) <= 10)}. "
            "See also --separator and --header-row."
        )
    frame = pl.DataFrame(
        list(kept.values()), dict.fromkeys(column_names(name, layout), pl.String), orient="row"
    )
    return Cells(name, frame.to_dict(), np.array(list(kept), np.int64), layout)
