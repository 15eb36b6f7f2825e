"""Build .rules text from cells, and trace each fault that the parser finds back to its cell."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from rulegen.decision_tables.faults import WorkbookReport
from rulegen.decision_tables.headings import DEFINITIONS, TableSetting
from rulegen.decision_tables.notation import BACKTICKED, QUOTED, read_comment_cell
from rulegen.decision_tables.sheets import SheetCell
from rulegen.errors import RulesError
from rulegen.language.parser import parse
from rulegen.language.spelling import read_name
from rulegen.model import Program

_NAME = rf"(?:{BACKTICKED}|[^\s\"`(),{{}}<>=!*/+-]++)"
_USE = re.compile(
    rf"(?:contains|does not contain|(?:does not )?(?:start|end)s? with)? ?{QUOTED}"
    rf"|({_NAME})(?!\()(?: is (?:not )?({_NAME}))?"
)
# The parser's hints speak of a text file. These say the same of a workbook.
_HINTS = [
    (
        r"declare it above its first use, as in: input [^;]*",
        f"give it a column, or a row on the sheet {DEFINITIONS}; nothing may depend on itself",
    ),
    (r"write: decide .* by (\w+.*)", rf"write above the table: {TableSetting.POLICY}: \1"),
    (r"define it first, as in: term .*", f"define it on the sheet {DEFINITIONS}"),
    (r"state it below the heading.*", f"write above the table: {TableSetting.SCALE}: 20 points"),
    (
        r"for a number, write: decide .*",
        f"for a number, write above the table: {TableSetting.ANSWERS}: number",
    ),
]

Key = str | tuple[str, str] | None


@dataclass
class MappedStatement:
    """One statement's text, in pieces that each come from one cell. `key` is what others know it by."""

    key: Key = None
    pieces: list[tuple[str, SheetCell]] = field(default_factory=list)
    uses: dict[Key, None] = field(default_factory=dict)

    def add(self, text: str, cell: SheetCell) -> None:
        self.pieces.append((f"{text} ", cell))

    def add_expression(self, text: str, cell: SheetCell) -> None:
        """A condition or a formula, whose names must be declared before this statement."""
        self.add(text, cell)
        for name, term in _USE.findall(text):
            self.uses |= dict.fromkeys([read_name(name), (read_name(name), read_name(term))])

    def add_comments(self, comments: Iterable[SheetCell]) -> None:
        """Whole lines. An empty cell is an empty line."""
        self.pieces += [(f"{read_comment_cell(cell.text)}\n", cell) for cell in comments]

    def end_line(self, comment: str = "") -> None:
        self.pieces.append((f"{read_comment_cell(comment)}\n", self.pieces[-1][1]))


def in_order_of_use(statements: Sequence[MappedStatement]) -> list[MappedStatement]:
    """The statements in their order, except that each comes after those that it uses."""
    places = {each.key: at for at, each in reversed(list(enumerate(statements))) if each.key is not None}
    ordered, seen = [], set[int]()
    pending = [(at, False) for at in reversed(range(len(statements)))]
    while pending:
        at, is_ready = pending.pop()
        if is_ready:
            ordered.append(statements[at])
        elif at not in seen:
            seen.add(at)
            needed = sorted(places[key] for key in statements[at].uses if key in places)
            pending += [(at, True), *((each, False) for each in reversed(needed))]
    return ordered


def parse_mapped(statements: Iterable[MappedStatement], report: WorkbookReport) -> tuple[Program, str]:
    """The program and its text, unless this or an earlier step has found a fault."""
    report.stop_on_faults()
    pieces = [piece for each in statements for piece in each.pieces]
    text = "".join(part for part, _ in pieces)
    try:
        return parse(text), text
    except RulesError as error:
        ends = list(accumulate(len(part) for part, _ in pieces))
        lines = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        for each in (error, *error.others):
            offset = lines[each.line - 1] + each.column - 1
            at = min(bisect_right(ends, offset), len(pieces) - 1)
            is_cut_short = each.message == "unexpected ')'" and offset == ends[at] - 2
            report.fault(pieces[at][1], "this ends too early" if is_cut_short else each.message, _hint(each))
        report.stop_on_faults()
        raise


def _hint(error: RulesError) -> str:
    hint = error.hint
    for pattern, replacement in _HINTS:
        hint = re.sub(pattern, replacement, hint)
    if "is not a label of" in error.message:
        hint += f" (a new answer must be added to the line {TableSetting.ANSWERS} above its table)"
    return hint
