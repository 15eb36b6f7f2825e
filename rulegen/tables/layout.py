"""Detect the header of a sheet or a text file, and rows that are not data, such as titles and totals."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from itertools import chain, islice, pairwise

from rulegen.errors import TableError
from rulegen.interpreter.cells import BLANK_MARKS
from rulegen.read_options import ReadOptions
from rulegen.tables.numbers import detect_decimal_mark, looks_numeric
from rulegen.tables.raw import Cells, Layout, missing_hint
from rulegen.text import brief

# The layout is judged from this many rows.
SAMPLE_ROWS = 100
_SAMPLE_CELLS = 5_000
Row = Sequence[str]
Rows = Mapping[int, Row]  # by number, with "" for an empty cell

_TOTAL = re.compile(r"(grand |sub-?)?totals?( \(.*\))?|sum|summe|gesamt|totaa?le?", re.IGNORECASE)
_FOOTNOTE = re.compile(r"[*#†]|\(\d+ rows?\b|[^\W\d][\w .]*:(\s|$)")
_ORANGE_TYPES = {"c", "d", "s", "t", "continuous", "discrete", "string", "time"}
_ORANGE_ROLES = {"class", "meta", "ignore", "weight"}


def find_layout(name: str, sample: Rows, options: ReadOptions, separator: str = ",") -> Layout:
    """`sample` holds the first rows of the file."""
    rows = {number: row for number, row in sample.items() if number not in options.skip_row and _filled(row)}
    if not rows:
        raise TableError(f"{name} is empty.")
    rows = dict(without_footnotes(rows, max(rows.values(), key=lambda row: len(_filled(row))))[0] or rows)
    header_row = options.header_row or (_header_row(rows) if options.header else 0)
    if header_row and header_row not in rows:
        raise TableError(f"{name}, row {header_row} is empty, so it cannot be the --header-row.")
    header = rows[header_row] if header_row else [f"x{at}" for at in range(len(rows[min(rows)]))]
    first_row, notes = header_row + 1 if header_row else min(rows), []
    if not options.header_row and min(rows) < header_row:
        notes.append(f"Took row {header_row} as the header, and left out the rows above it.")
    if header_row and _is_orange_header(name, rows.get(first_row, ()), rows.get(first_row + 1, ())):
        notes.append(f"Left out rows {first_row} and {first_row + 1}, which hold Orange's types and roles.")
        first_row += 2
    body = {number: row for number, row in rows.items() if number >= first_row}
    is_detected = options.header and not options.header_row
    marks = BLANK_MARKS.union(map(str.lower, options.missing))
    if is_detected:
        _refuse_units(name, header, body, marks)
    return Layout(
        header=tuple(header),
        header_row=header_row,
        first_row=first_row,
        header_is_data=is_detected and _is_data(header, list(body.values()), marks),
        separator=separator,
        decimal=detect_decimal_mark(islice(chain.from_iterable(body.values()), _SAMPLE_CELLS), separator),
        notes=tuple(notes),
    )


def column_names(name: str, layout: Layout) -> list[str]:
    """The header's names, each on one line. A column with no name is called by its position."""
    cells = enumerate(layout.header)
    names = [re.sub(r"\s*[\r\n]\s*", " ", each.strip()) or unnamed(at) for at, each in cells]
    refuse_duplicates(name, names, layout.header_hint if layout.header_is_data else "Rename one.")
    return names


def unnamed(at: int) -> str:
    return f"unnamed column {at + 1}"


def refuse_duplicates(name: str, names: Sequence[str], hint: str = "Rename one.") -> None:
    if len(set(names)) < len(names):
        twice = Counter(names).most_common(1)[0][0]
        first, second, *_ = (at for at, each in enumerate(names, 1) if each == twice)
        raise TableError(f"{name}: columns {first} and {second} are both named {twice!r}. {hint}")


def without_footnotes(rows: Rows, header: Row) -> tuple[Rows, tuple[str, ...]]:
    """The last rows of a file without the notes below its table, and a note that says so.

    Footnotes are text in the first column that does not fill a row. They follow an empty row, or start with a
    label such as `Source:`.
    """
    named, start = _filled(header), 0
    for number, row in reversed(list(rows.items())):
        if not (filled := sorted(_filled(row))):
            continue
        text = row[filled[0]].strip()
        follows_gap = number > min(rows) and not _filled(rows.get(number - 1, ()))
        is_partial = len(filled) == 1 or len(row) <= max(named) or (follows_gap and text.endswith(":"))
        is_text = any(map(str.isalpha, text)) and filled[0] <= min(named)
        if len(named) < 2 or not is_partial or not is_text:
            break
        if follows_gap or _FOOTNOTE.match(text):
            start, first = number, text
    if not start:
        return rows, ()
    note = f"Left out the notes below the table, from row {start}: {brief(first)}."
    return {number: row for number, row in rows.items() if number < start}, (note,)


def refuse_totals(cells: Cells) -> None:
    """Refuse a last row that has numbers, and one word such as Total that no other row has."""
    if not cells.height or cells.rows[-1] <= 3 or len(cells.columns) == 1:
        return
    last = cells.last_row()
    if all(cell in (None, "") for cell in last.values()) and (empty := cells.empty_rows())[-1]:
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


def _header_row(rows: Rows) -> int:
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


def _refuse_units(name: str, header: Row, body: Rows, marks: Set[str]) -> None:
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
            f"{brief(cells[units[0]])} above numbers. Leave it out with --skip-row {number}, or give "
            f"--header-row {number} if it holds the names.{missing_hint([cells[at] for at in units])}"
        )


def _is_orange_header(name: str, types: Row, roles: Row) -> bool:
    """Orange's .tab format has a row of types and a row of roles below the names."""
    words = {word for cell in roles for word in cell.split() if "=" not in word}
    is_named = name.lower().endswith(".tab") or not words.isdisjoint(_ORANGE_ROLES)
    is_typed = all(cell in _ORANGE_TYPES or " " in cell for cell in types if cell)
    return (
        is_named and is_typed and not _ORANGE_TYPES.isdisjoint(types) and words <= {*_ORANGE_ROLES, *"cmiw"}
    )


def _is_data(header: Row, body: list[Row], marks: Set[str]) -> bool:
    """Whether the header is like the rows below it: numbers above numbers, or values that recur."""
    numbers, recurring = [], 0
    for at, name in enumerate(map(str.strip, header)):
        below = [row[at].strip() for row in body if at < len(row) and row != header]
        values = [cell for cell in below if cell.lower() not in marks]
        recurring += name in values
        if values and name.lower() not in marks and all(map(looks_numeric, values)):
            if not looks_numeric(name):
                return False
            numbers.append(name)
    return not _is_series(numbers) if numbers else len(body) > 2 and 2 * recurring > len(header) > 1


def _is_series(names: list[str]) -> bool:
    """Whether numbers are such as name columns: years, positions, even steps, or a run of days or hours."""
    if all(re.fullmatch(r"(19|20)\d\d", name) for name in names):
        return True
    if names in ([str(at) for at in range(first, first + max(len(names), 2))] for first in (0, 1)):
        return True
    if all(re.fullmatch(r"\d+\.?\d*", name) for name in names) and any("." in name for name in names):
        steps = [float(second) - float(first) for first, second in pairwise(names)]
        return len(steps) >= 3 and all(abs(step - steps[0]) < abs(steps[0]) / 10 for step in steps)
    keys = [[int(part) for part in re.findall(r"\d{1,18}", name)] for name in names]
    return (
        len(keys) >= 4
        and "." not in "".join(names)
        and all(first < second for first, second in pairwise(keys))
    )
