"""Find the table in a sheet or a text file: its header, and rows that are not cases."""

import re
from collections import Counter
from collections.abc import Sequence

import polars as pl

from rulegen.errors import TableError
from rulegen.interpreter.cells import BLANK_MARKS
from rulegen.tables.cells import Cells, Layout, counted
from rulegen.tables.figures import decimal_shown, is_figure
from rulegen.tables.options import ReadOptions

# The layout is judged from this many rows.
SAMPLE_ROWS = 200
Row = Sequence[str]

_TOTAL = re.compile(r"(grand |sub-?)?totals?|sum|summe|gesamt|totaa?le?|average|mean", re.IGNORECASE)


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
    _refuse_units(name, body)
    titles = len(rows) - len(body) - 1
    note = f"Took row {header_row} as the header, and left out {counted(titles, 'row')} above it."
    return Layout(
        header=tuple(rows[header_row]),
        header_row=header_row,
        decimal=decimal_shown(cell for row in body.values() for cell in row),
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
    """Stop at a last row that has figures, and one word such as Total that no other row has."""
    texts = {name: column for name in cells.columns if (column := cells.series(name)).dtype == pl.String}
    if cells.height < 3:
        return
    last = {name: (column[-1] or "").strip() for name, column in texts.items()}
    words = [name for name, cell in last.items() if any(map(str.isalpha, cell))]
    if len(words) != 1 or len(cells.columns) == 1:
        return
    word, column = last[words[0]], texts[words[0]]
    if _TOTAL.fullmatch(word.rstrip(": ")) and (column == column[-1]).sum() == 1:
        raise TableError(
            f"{cells.name}, row {cells.rows[-1]} looks like a totals row ({word!r}), not a case. "
            f"Leave it out with --skip-row {cells.rows[-1]}."
        )


def _filled(row: Row) -> set[int]:
    return {at for at, cell in enumerate(row) if cell.strip()}


def _header_row(rows: dict[int, Row]) -> int:
    """The first row that names all the columns in common use. The rows above it are titles."""
    uses = Counter(at for row in rows.values() for at in _filled(row))
    # A table may be shorter than its titles, so what its last row fills is in use as well.
    usual = {at for at, count in uses.items() if 2 * count >= len(rows)} or _filled(rows[max(rows)])
    if len(rows) < 10:
        usual |= _filled(rows[max(rows)])
    only_titles = True
    for number, row in rows.items():
        filled = _filled(row)
        # pandas and R leave the first column, their index, without a name.
        if usual - filled <= {0}:
            figures = [is_figure(row[at]) for at in filled]
            return number if not any(figures) or (only_titles and not figures[0]) else min(rows)
        only_titles &= len(filled) == 1 and len(usual) > 2
    return min(rows)


def _refuse_units(name: str, body: dict[int, Row]) -> None:
    """Stop at a first row that has words above columns of figures, and no figure of its own."""
    if len(body) < 3:
        return
    (number, first), *others = body.items()
    if any(map(is_figure, first)):
        return
    filled = _filled(first)
    below = {at: [row[at] for _, row in others if at < len(row) and row[at].strip()] for at in filled}
    units = [first[at].strip() for at in sorted(filled) if below[at] and all(map(is_figure, below[at]))]
    # Blank marks in a row that is otherwise like the others are only blanks.
    is_case = any(first[at] in below[at] for at in filled)
    only_marks = all(unit.lower() in BLANK_MARKS for unit in units)
    if units and not is_case and not (only_marks and len(units) < len(filled)):
        raise TableError(
            f"{name}, row {number} looks like units or a second header ({units[0]!r:.60} above numbers), "
            f"not a case. Leave it out with --skip-row {number}, "
            f"or give --header-row {number} if it holds the names."
        )
