"""Detect the header of a sheet or a text file, and rows that are not data, such as titles and totals."""

import re
from collections import Counter
from collections.abc import Sequence, Set
from itertools import chain, islice

from rulegen.errors import TableError
from rulegen.interpreter.cells import BLANK_MARKS
from rulegen.read_options import ReadOptions
from rulegen.tables.numbers import detect_decimal_mark, looks_numeric
from rulegen.tables.raw import Cells, Layout
from rulegen.text import counted

# The layout is judged from this many rows.
SAMPLE_ROWS = 100
_SAMPLE_CELLS = 5_000
Row = Sequence[str]

_TOTAL = re.compile(r"(grand |sub-?)?totals?( \(.*\))?|sum|summe|gesamt|totaa?le?", re.IGNORECASE)


def find_layout(name: str, sample: Sequence[Row], options: ReadOptions) -> Layout:
    """`sample` holds the first rows, empty ones included, with "" for an empty cell."""
    rows = {
        number: row
        for number, row in enumerate(sample, 1)
        if number not in options.skip_row and "".join(row).strip()
    }
    if not rows:
        raise TableError(f"{name} is empty.")
    header_row = options.header_row or _header_row(rows)
    if header_row not in rows:
        raise TableError(f"{name}, row {header_row} is empty, so it cannot be the --header-row.")
    body = {number: row for number, row in rows.items() if number > header_row}
    if options.header_row is None:
        _refuse_units(name, rows[header_row], body, BLANK_MARKS.union(map(str.lower, options.missing)))
    titles = len(rows) - len(body) - 1
    note = f"Took row {header_row} as the header, and left out {counted(titles, 'row')} above it."
    return Layout(
        header=tuple(rows[header_row]),
        header_row=header_row,
        decimal=detect_decimal_mark(islice(chain.from_iterable(body.values()), _SAMPLE_CELLS)),
        notes=(note,) if titles and not options.header_row else (),
    )


def column_names(name: str, header: Row) -> list[str]:
    """The header's names, each on one line. A column with no name is called by its position."""
    names = [re.sub(r"\s*[\r\n]\s*", " ", each.strip()) or unnamed(at) for at, each in enumerate(header)]
    refuse_duplicates(name, names)
    return names


def unnamed(at: int) -> str:
    return f"unnamed column {at + 1}"


def refuse_duplicates(name: str, names: Sequence[str]) -> None:
    if len(set(names)) < len(names):
        twice = Counter(names).most_common(1)[0][0]
        first, second, *_ = (at for at, each in enumerate(names, 1) if each == twice)
        raise TableError(f"{name}: columns {first} and {second} are both named {twice!r}. Rename one.")


def refuse_totals(cells: Cells) -> None:
    """Refuse a last row that has numbers, and one word such as Total that no other row has."""
    if not cells.height or cells.rows[-1] <= 3 or len(cells.columns) == 1:
        return
    last = {name: cells.series(name)[-1] for name in cells.columns}
    if not any(last.values()) and (empty := cells.empty_rows())[-1]:
        refuse_totals(cells.without(empty))
    texts = ((name, cell) for name, cell in last.items() if isinstance(cell, str))
    words = [
        (name, cell)
        for name, cell in texts
        if any(map(str.isalpha, cell)) and cell.lower() not in BLANK_MARKS
    ]
    for name, word in words if len(words) == 1 else ():
        if _TOTAL.fullmatch(word.strip(": ")) and (cells.series(name) == word).sum() == 1:
            raise TableError(
                f"{cells.name}, row {cells.rows[-1]} looks like a totals row ({word!r}). "
                f"Leave it out with --skip-row {cells.rows[-1]}, or move it up if it is a case."
            )


def _filled(row: Row) -> set[int]:
    return {at for at, cell in enumerate(row) if cell.strip()}


def _header_row(rows: dict[int, Row]) -> int:
    """The first row that names every column that most rows fill. The rows above it are titles."""
    filled = {number: _filled(row) for number, row in rows.items()}
    uses = Counter(chain.from_iterable(filled.values()))
    usual = {at for at, count in uses.items() if 2 * count >= len(rows)}
    if len(rows) < 10:  # the titles may outnumber the cases
        usual |= filled[max(rows)]
    only_titles = True
    for number in list(rows)[:-1]:
        if usual - filled[number] <= {0}:  # pandas and R leave their index without a name
            numbers = [looks_numeric(rows[number][at]) for at in sorted(filled[number])]
            return number if not any(numbers) or (only_titles and not numbers[0]) else min(rows)
        only_titles &= len(filled[number]) == 1 and len(usual) > 2
    return min(rows)


def _refuse_units(name: str, header: Row, body: dict[int, Row], marks: Set[str]) -> None:
    """Refuse a first row that has no numbers, and has words above columns of numbers."""
    if len(body) < 3:
        return
    (number, first), *others = body.items()
    if any(map(looks_numeric, first)):
        return
    cells = {at: first[at].strip() for at in sorted(_filled(first[: len(header)]))}
    below = {at: [row[at].strip() for _, row in others if at < len(row)] for at in cells}
    numbers = {at: [cell for cell in below[at] if cell.lower() not in marks] for at in cells}
    numeric = [at for at in cells if numbers[at][1:] and all(map(looks_numeric, numbers[at]))]
    units = [at for at in numeric if cells[at].lower() not in marks]
    if set(cells.values()) == {"-"} and len(cells) < len(header):  # how a row of units says "none"
        units = numeric
    if units and not any(cells[at] in below[at] for at in cells):
        raise TableError(
            f"{name}, row {number} looks like units or a second header: column {header[units[0]]!r} has "
            f"{cells[units[0]]!r:.60} above numbers. Leave it out with --skip-row {number}, or give "
            f"--header-row {number} if it holds the names, or --missing if that is a blank."
        )
