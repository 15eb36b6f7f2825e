"""Find the table on a sheet: its heading row, the role of each column, and the lines above it."""

import re
from collections.abc import Container
from dataclasses import dataclass, field

from rulegen.decision_tables.faults import CellFault
from rulegen.decision_tables.headings import THEN, Heading, heading_of
from rulegen.decision_tables.notation import ANY_WORDS, ELSE_WORDS, read_name_cell
from rulegen.decision_tables.rows import TableRow, comment_rows
from rulegen.decision_tables.settings import setting_in
from rulegen.decision_tables.sheets import SheetCell, SheetGrid
from rulegen.text import brief

_IF_WORDS = {"if", "when", "conditions"}
_THEN_WORDS = {"then", "action", "actions"}
_ANSWER_WORDS = {"answer", "decision", "result", "outcome", "action", "output"}
_AFTER_THE_ANSWER = {Heading.FOR, Heading.WEIGHT, Heading.REASON, Heading.COUNTS, Heading.COMMENT}
_COMPARISON = re.compile(r"[<>≤≥]=? ?[-$€£]?[0-9]|[0-9]+\.\.[0-9]")


@dataclass
class DecisionTable:
    """Columns and rows are counted from 1."""

    grid: SheetGrid
    header: int
    titles: list[int]  # the filled rows above the table
    rows: list[TableRow] = field(default_factory=list)
    footnotes: list[SheetCell] = field(default_factory=list)
    roles: dict[Heading, int] = field(default_factory=dict)
    conditions: list[int] = field(default_factory=list)  # each headed by the name that it tests
    pairs: list[int] = field(default_factory=list)  # each holds names, which the next column tests
    answers: list[int] = field(default_factory=list)

    def heading(self, column: int) -> SheetCell:
        return self.grid.at(self.header, column)

    def cell(self, row: TableRow, role: Heading) -> SheetCell:
        """An empty cell, if the table has no such column."""
        if role in self.roles:
            return self.grid.at(row.number, self.roles[role])
        return SheetCell(self.grid.name, row.number, min(self.grid.rows[self.header]))

    def tests(self, row: TableRow) -> list[tuple[SheetCell, SheetCell]]:
        """The filled condition cells of a row, each after the cell that names what it tests."""
        at, filled = self.grid.at, self.grid.rows[row.number]
        found = [(self.heading(each), filled[each]) for each in self.conditions if each in filled]
        pairs = ((at(row.number, each), at(row.number, each + 1)) for each in self.pairs)
        return found + [(name, test) for name, test in pairs if name.text or test.text]


def band_row(grid: SheetGrid, before: Container[str], after: Container[str]) -> tuple[int, list[int]] | None:
    """The row above the headings that says IF and THEN or the like, with the columns under the latter."""
    for number, cells in grid.rows.items():
        # A cell that is merged with the one below it is a heading.
        words = {at: each.text.lower() for at, each in cells.items() if grid.at(number + 1, at) != each}
        marked = [at for at, word in words.items() if word in after]
        is_band = marked and all(word in before or word in after for word in words.values())
        if is_band and number + 1 in grid.rows:
            # With no IF beside it, a word such as Action may be an ordinary cell.
            has_both = words.keys() != {*marked}
            if has_both or number == min(grid.rows) or cells[marked[0]].text.isupper():
                return number, marked
    return None


def then_band(grid: SheetGrid) -> tuple[int, list[int]] | None:
    return band_row(grid, _IF_WORDS, _THEN_WORDS)


def header_row(grid: SheetGrid) -> int | None:
    """With no IF and THEN: the first row of two or more cells, in the block that has the widest row."""
    widths = {
        number: len(cells)
        for number in grid.rows
        if (cells := grid.cells(number))[1:]
        and not (setting_in(cells) or (cells[0].text.endswith(":") and not cells[2:]))
    }
    if not widths:
        return None
    top = max(widths, key=widths.__getitem__)
    while top - 1 in widths and not any(each.is_wide for each in grid.cells(top - 1)):
        top -= 1
    return top if top < max(grid.rows) else None


def find_table(grid: SheetGrid, declared: Container[str]) -> DecisionTable:
    """`declared` has the names that the workbook defines."""
    band = then_band(grid)
    header = band[0] + 1 if band else header_row(grid)
    if header is None:
        hint = "give it a row of headings, with a column for each input and then one for the answer"
        raise CellFault("this sheet has no decision table", hint)
    table = DecisionTable(grid, header, [each for each in grid.rows if each < header - bool(band)])
    first = min(grid.rows[header])
    is_numbered = heading_of(table.heading(first).text) is Heading.RULE
    body = [each for each in grid.rows if each > header]
    # Notes below the table are set off by an empty row.
    last = max((each for each in body if list(grid.rows[each]) != [first]), default=header)
    gap = next((each for each in body if each > last and each - 1 not in grid.rows), None)

    def is_comment(cell: SheetCell) -> bool:
        is_note = gap is not None and cell.row >= gap and not _COMPARISON.match(cell.text)
        is_title = cell.is_wide or (is_numbered and cell.column == first)
        return (is_note or is_title) and cell.text.lower() not in ELSE_WORDS

    table.rows, table.footnotes = comment_rows(grid, body, is_comment)
    if not table.rows:
        raise CellFault("this table has no rows", "write a row for each rule", table.heading(first))
    _check_headings(table)
    answers = band[1] if band else [_answer_column(table)]
    _assign_roles(table, answers, declared)
    return table


def _check_headings(table: DecisionTable) -> None:
    headings = table.grid.rows[table.header]
    for row in table.rows:
        for column, cell in table.grid.rows[row.number].items():
            if column not in headings and cell.column == column:
                hint = "name the column, and leave an empty row between any title and the headings"
                raise CellFault(
                    f"this column has no heading, but {cell.address} is filled", hint, table.heading(column)
                )
    for cell in headings.values():
        if cell.is_wide:
            raise CellFault("this heading spans several columns", "give each column its own heading", cell)
        if _COMPARISON.match(cell.text):
            hint = "the table's first row names the inputs and the answer, and each rule is a row below it"
            raise CellFault(f"the heading {brief(cell.text)} looks like a test", hint, cell)


def _answer_column(table: DecisionTable) -> int:
    """The last column before any reasons and comments, or one headed `Decision` that the else row fills."""
    headings = table.grid.rows[table.header]
    roles = {at: heading_of(cell.text) for at, cell in headings.items()}
    aside = (Heading.RULE, Heading.REASON, Heading.COMMENT, Heading.COUNTS)
    columns = [at for at, role in roles.items() if role not in aside]
    last = table.grid.rows[table.rows[-1].number]
    filled = [at for at in columns if at in last and last[at].text.lower() not in ANY_WORDS | ELSE_WORDS]
    if len(filled) == 1 and headings[filled[0]].text.lower() in _ANSWER_WORDS:
        return filled[0]
    return next((at for at, role in roles.items() if role is Heading.POINTS), [*headings, *columns][-1])


def _assign_roles(table: DecisionTable, answers: list[int], declared: Container[str]) -> None:
    headings = table.grid.rows[table.header]
    roles = {at: heading_of(cell.text) for at, cell in headings.items()}
    first = answers[0]
    table.answers = [at for at in answers if at == first or roles.get(at) not in _AFTER_THE_ANSWER]
    for at in table.answers:
        if at not in headings:
            raise CellFault("the answer has no heading", "write the decision's name here", table.heading(at))
    for at, cell in headings.items():
        role = roles[at]
        if at in table.answers or at - 1 in table.pairs:
            continue
        if role is Heading.INPUT and roles.get(at + 1) is Heading.CONDITION:
            table.pairs.append(at)
        elif role in (Heading.RULE, Heading.OTHER) or (at > first and role in _AFTER_THE_ANSWER):
            if table.roles.setdefault(role, at) != at:
                raise CellFault(f"the table already has a column {role}", "merge the two", cell)
        elif read_name_cell(cell.text) in declared or _is_condition(table, at, role):
            table.conditions.append(at)


def _is_condition(table: DecisionTable, column: int, role: Heading | None) -> bool:
    """Whether a column with an undeclared name holds conditions. False if it is empty."""
    heading, answer = table.heading(column), table.answers[0]
    texts = [text for row in table.rows if (text := table.grid.at(row.number, column).text)]
    if column < answer and texts and role in (Heading.COMMENT, Heading.COUNTS):
        hint = "move notes to the right of the answer, or put an input's name in double quotes"
        raise CellFault(f"{heading.text!r} could head notes or conditions", hint, heading)
    leads = all(at >= answer or at in table.roles.values() for at in table.grid.rows[table.header])
    if column > answer and texts and not leads and not any(map(_COMPARISON.match, texts)):
        hint = (
            f"move a condition to the left of the answer, head notes {Heading.COMMENT} or {Heading.REASON}, "
            f"or write {THEN} above each column of answers"
        )
        raise CellFault(f"it is unclear what the column {brief(heading.text)} holds", hint, heading)
    return bool(texts)
