"""Read delimited text in batches, every cell as text.

polars parses each block of well-formed rows. It cannot number a row, skip one or report a short one, so the
csv module parses any other block.
"""

import codecs
import csv
import io
import re
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, partial
from itertools import chain, pairwise
from typing import IO

import numpy as np
import polars as pl

from rulegen.errors import TableError
from rulegen.limits import MAX_CELL_CHARACTERS
from rulegen.read_options import ReadOptions
from rulegen.tables.dialect import collapse_spaces, read_head
from rulegen.tables.layout import Rows, column_names, refuse_totals, without_footnotes
from rulegen.tables.raw import Cells, Layout, LazyColumns, matching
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
    chunks: Iterator[bytes] = iter(partial(stream.read, BATCH_BYTES), b"")
    if options.encoding != "utf-8":  # which polars decodes itself
        chunks = map(str.encode, codecs.iterdecode(chunks, options.encoding))
    blocks = _blocks(name, chunks)
    layout, body = read_head(name, next(blocks, b""), options)
    first_row, unfinished = layout.first_row, b""
    parse = partial(
        _parse_with_polars,
        Cells(name, dict.fromkeys(column_names(name, layout), pl.Series()), range(0), layout),
        needed,
    )
    with ThreadPoolExecutor(2) as pool:  # polars starts on a block while the one before it is in use
        begun = ((each, pool.submit(parse, each)) for each in chain([body], blocks))
        for (block, parsing), (_, following) in pairwise(chain(begun, [(b"", None)])):
            if layout.quoted_columns and b'"NA"' in block:  # then NA is a value too, as for Namibia
                layout = replace(layout, quoted_columns=())
            cells, is_last = parsing.result() if parsing and not unfinished else None, not following
            rows = range(first_row, first_row + (cells.height if cells else 0))
            if (
                cells
                and not any(row in rows for row in options.skip_row)
                and not (is_last and _may_have_notes(cells))
            ):
                cells, first_row = replace(cells, rows=rows, layout=layout), rows.stop
            else:
                records, unfinished = _parse_with_csv(name, unfinished + block, layout, first_row, is_last)
                cells, first_row = (
                    _to_cells(name, records, layout, options, is_last),
                    first_row + len(records),
                )
            if is_last:
                refuse_totals(cells)
            yield cells


def _may_have_notes(cells: Cells) -> bool:
    return bool(cells.height) and sum(cells.series(name)[-1] is not None for name in cells.columns) < min(
        3, len(cells.columns)
    )


def _blocks(name: str, chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The chunks, regrouped so that each ends at the end of a line. The last is long enough for footnotes."""
    rest = b""
    for chunk, following in pairwise(chain(chunks, [b""])):
        end = (chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1) if following else len(chunk)
        if not following or (end and len(following) >= BATCH_BYTES // 64):
            yield rest + memoryview(chunk)[:end]
            rest = chunk[end:]
        elif len(rest := rest + chunk) > 4 * MAX_CELL_CHARACTERS + BATCH_BYTES:  # UTF-8 takes up to 4 bytes
            raise TableError(f"{name} {_TOO_LONG}")


def _parse_with_polars(empty: Cells, needed: Collection[str] | None, block: bytes) -> Cells | None:
    """`empty` has the table's names and layout. None if polars would misread the block."""
    assert empty.layout
    names, separator, has_quotes = list(empty.columns), empty.layout.separator, b'"' in block

    @cache
    def parsed(chosen: tuple[int, ...] | None) -> dict[str, pl.Series]:
        schema = dict.fromkeys(map(str, range(len(names))), pl.String)
        frame = pl.read_csv(block, has_header=False, columns=chosen, separator=separator, schema=schema)
        return {names[int(column.name)]: column for column in frame}

    chosen = None
    if needed is not None and not has_quotes:
        inputs = {found for each in needed for found in matching(each, empty.columns)}
        chosen = tuple(at for at, name in enumerate(names) if name in inputs or at in (0, len(names) - 1))
    try:
        if _misleads_polars(block, empty.layout, has_quotes):
            return None
        last = parsed(chosen)[names[-1]]
        chosen = None if last.has_nulls() else chosen  # or a short row and a long one could cancel out
        columns, height = parsed(chosen), len(last)
        lines = None if needed is None else pl.read_lines(block).to_series()
    except pl.exceptions.PolarsError:
        return None
    if chosen or last.has_nulls():  # polars reports no short row, and no long one unless it reads all columns
        inner = (each.str.count_matches(separator, literal=True).sum() for each in columns.values())
        if _count(block, separator) - (sum(inner) if has_quotes else 0) != height * (len(names) - 1):
            return None
    return replace(
        empty,
        columns=LazyColumns(names, lambda name: (columns if name in columns else parsed(None))[name])
        if chosen
        else columns,
        rows=range(height),
        lines=lines if lines is not None and len(lines) == height else None,
    )


def _misleads_polars(block: bytes, layout: Layout, has_quotes: bool) -> bool:
    # At the start it would skip an empty line or a byte-order mark, and take some bytes for compressed data.
    if not block or block.startswith((b"\r", b"\n", b"x^", b"x\1", codecs.BOM_UTF8)):
        return True
    if len(block) > MAX_CELL_CHARACTERS or (layout.is_padded and (has_quotes or layout.separator == " ")):
        return True
    if has_quotes and _count(block, '"') % 2:
        return True
    # It ends no line at a lone CR, and would silently drop the inner quotes of "a "b" c".
    inside = rf'[^"\r\n\x{{{ord(layout.separator):x}}}]'
    traps = "|".join([r"\r[^\n]|\r$"] * (b"\r" in block) + [f'{inside}"{inside}'] * has_quotes)
    return bool(traps) and pl.Series([block]).cast(pl.String).str.contains(traps).any()


def _count(block: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(character)))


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
