"""Parse a block of well-formed delimited rows with polars, and only as much of it as is needed."""

import codecs
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache, reduce
from operator import ior

import numpy as np
import polars as pl

from rulegen.interpreter.arrays import Array
from rulegen.limits import MAX_CELL_CHARACTERS
from rulegen.read_options import ReadOptions
from rulegen.tables.layout import column_names
from rulegen.tables.raw import Cells, Layout, LazyColumns, matching

_SAMPLE_BYTES, _LONG_BYTES = 1 << 16, 1 << 20
_WINDOW_BYTES = 1 << 19


class BlockParser:
    """With `needed`, a block keeps its lines, and only those columns are parsed at once.

    A long file's columns of plain numbers are parsed as numbers, and their text on demand.
    """

    def __init__(self, name: str, layout: Layout, needed: Collection[str] | None) -> None:
        self.name, self.layout, self.names = name, layout, column_names(name, layout)
        self.number_types: dict[str, pl.DataType] = {}
        self._blanks: tuple[str | None, ...] = (None, "NA")  # in turn, as looking for NA slows polars down
        self.chosen: list[str] | None = None
        if needed is not None:
            found = {each for wanted in needed for each in matching(wanted, dict.fromkeys(self.names))}
            self.chosen = [each for each in self.names if each in {*found, self.names[0], self.names[-1]}]

    def find_numbers(self, start: bytes, options: ReadOptions) -> None:
        """Choose the columns to parse as numbers, where no option or convention could change their values."""
        layout, sample = self.layout, start[: start.rfind(b"\n", 0, _SAMPLE_BYTES) + 1]
        is_plain = layout.separator != ";" and "comma" not in (layout.decimal, options.decimal)
        if is_plain and len(start) > _LONG_BYTES and not (options.missing or layout.is_padded):
            with suppress(pl.exceptions.PolarsError):
                frame = pl.read_csv(
                    sample,
                    has_header=False,
                    separator=layout.separator,
                    null_values="NA",
                    infer_schema_length=None,
                )
                types, wanted = zip(self.names, frame.dtypes, strict=False), {*(self.chosen or self.names)}
                self.number_types = {
                    name: dtype for name, dtype in types if dtype in (pl.Int64, pl.Float64) and name in wanted
                }

    def parse(self, block: bytes, is_last: bool) -> Cells | None:
        """None if polars would misread the block, or if it may end in footnotes."""
        if is_last and self.names[1:] and block.endswith((b"\n\n", b"\n\r\n")):
            block = block.rstrip(b"\r\n")
        try:
            cells = None if self._misleads_polars(block) else self._cells(block)
        except pl.exceptions.PolarsError:
            return None
        if cells and is_last:
            filled = [str(cell) for cell in cells.last_row().values() if cell is not None]
            if len(filled) < min(3, len(self.names)) and (not filled or any(map(str.isalpha, filled[0]))):
                return None
        return cells

    def _cells(self, block: bytes) -> Cells | None:
        texts, has_quotes = cache(lambda: self._read(block, self.names)), b'"' in block
        names = self.chosen if self.chosen and not has_quotes else self.names
        columns = self._typed(block, names) or (None if names is self.names else self._read(block, names))
        last = (columns := columns or texts())[self.names[-1]]
        if len(columns) < len(self.names) and last.has_nulls():  # a short row and a long one could cancel out
            columns = texts()
        numbers = {name: column for name, column in columns.items() if column.dtype != pl.String}
        columns = {name: column for name, column in columns.items() if name not in numbers}
        # polars reports no short row, and no long one unless it reads every column.
        if last.has_nulls() or len(columns) + len(numbers) < len(self.names):
            inner = (
                each.str.count_matches(self.layout.separator, literal=True).sum() for each in columns.values()
            )
            separators = _count(block, self.layout.separator) - (sum(inner) if has_quotes else 0)
            if separators != len(last) * (len(self.names) - 1):
                return None
        lines = pl.read_lines(block).to_series() if self.chosen else None
        lazy = LazyColumns(self.names, lambda name: (columns if name in columns else texts())[name])
        return Cells(
            self.name, lazy if len(columns) < len(self.names) else columns, range(len(last)), self.layout,
            lines if lines is not None and len(lines) == len(last) else None, numbers,
        )  # fmt: skip

    def _read(
        self,
        block: bytes,
        names: list[str],
        types: dict[str, pl.DataType] | None = None,
        blank: str | None = None,
    ) -> dict[str, pl.Series]:
        places = {name: str(at) for at, name in enumerate(self.names)}  # polars takes some names for patterns
        frame = pl.read_csv(
            block,
            has_header=False,
            separator=self.layout.separator,
            schema={place: (types or {}).get(name, pl.String) for name, place in places.items()},
            columns=[int(places[name]) for name in names] if len(names) < len(places) else None,
            null_values={places[name]: blank for name in types} if types and blank else None,
        )
        return dict(zip(names, frame, strict=True))

    def _typed(self, block: bytes, names: list[str]) -> dict[str, pl.Series] | None:
        if not (types := self.number_types):
            return None
        may_be_codes = not self.chosen and pl.Int64 in types.values()  # rules declare their own types
        if not (may_be_codes and _has_leading_zero(block, self.layout.separator)):
            for blank in self._blanks:
                with suppress(pl.exceptions.PolarsError):
                    return self._read(block, names, types, blank)
                self._blanks = ("NA",)
        self.number_types = {}  # a word or a leading zero needs the text, and more are likely to follow
        return None

    def _misleads_polars(self, block: bytes) -> bool:
        layout, has_quotes = self.layout, b'"' in block
        # At the start it skips an empty line or a byte-order mark, and takes some bytes for compressed data.
        if not block or block.startswith((b"\r", b"\n", b"x^", b"x\1", codecs.BOM_UTF8)):
            return True
        if len(block) > MAX_CELL_CHARACTERS or (layout.is_padded and (has_quotes or layout.separator == " ")):
            return True
        # It ends no line at a lone CR, and would silently drop the inner quotes of "a "b" c".
        for codes in _windows(block) if has_quotes or b"\r" in block else ():
            quote, cr, lf = (codes == ord(each) for each in '"\r\n')
            inside = ~(quote | cr | lf | (codes == ord(layout.separator)))
            if (cr[:-1] & ~lf[1:]).any() or (inside[:-2] & quote[1:-1] & inside[2:]).any():
                return True
        return block.endswith(b"\r") or (has_quotes and _count(block, '"') % 2 == 1)


def _has_leading_zero(block: bytes, separator: str) -> bool:
    """Whether a cell starts with a zero and another digit."""
    edges = [*map(ord, separator + "\n" + '"' * (b'"' in block))]
    for codes in _windows(block):
        found = reduce(ior, (codes[:-2] == edge for edge in edges))
        found &= codes[1:-1] == ord("0")
        found &= codes[2:] - ord("0") < 10
        if found.any():
            return True
    return block[:1] == b"0" and block[1:2].isdigit()


def _windows(block: bytes, overlap: int = 2) -> Iterator[Array]:
    """The bytes in pieces that fit the processor's cache. NumPy scans these much faster than a regex."""
    codes = np.frombuffer(block, np.uint8)
    return (codes[start : start + _WINDOW_BYTES + overlap] for start in range(0, len(block), _WINDOW_BYTES))


def _count(block: bytes, character: str) -> int:
    return sum(int(np.count_nonzero(codes == ord(character))) for codes in _windows(block, 0))
