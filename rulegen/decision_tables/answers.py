"""What a decision table decides: its name, its hit policy, and its labels or numbers."""

import re
from decimal import Decimal

from rulegen.decision_tables.faults import CellFault
from rulegen.decision_tables.headings import Heading, TableSetting, heading_of
from rulegen.decision_tables.notation import (
    ANY_WORDS,
    fragment,
    read_name_cell,
    read_text_cell,
    split,
    tidied,
    unquoted,
)
from rulegen.decision_tables.settings import TableSettings
from rulegen.decision_tables.sheets import SheetCell
from rulegen.decision_tables.subjects import ColumnSubject
from rulegen.decision_tables.tables import DecisionTable
from rulegen.decision_tables.values import INTEGER, NUMBER, ValueReader, refuse_value
from rulegen.interpreter.cells import BOOLEAN_WORDS
from rulegen.language.spelling import name_text, value_text
from rulegen.model import Policy, Type
from rulegen.text import brief

_POLICIES = {each.word: each for each in Policy if each is not Policy.FORMULA} | {"unique": Policy.FIRST}
_NUMERIC = re.compile(rf"(?!0[0-9])(?:{NUMBER}|\W?[0-9]{{1,3}}(,[0-9]+)+(\.[0-9]+)?)")


class AnswerColumn:
    """One decision. A table has one for each column under THEN."""

    def __init__(
        self, table: DecisionTable, column: int, settings: TableSettings, values: ValueReader
    ) -> None:
        self.table, self.column, self.settings, self.values = table, column, settings, values
        lines, heading = settings.lines, table.heading(column)
        title = lines.get(TableSetting.SCORECARD)
        is_titled = title and heading_of(heading.text) is Heading.POINTS
        self.cell = title.cell if title and is_titled else heading
        self.name = read_name_cell(title.value if title and is_titled else heading.shown())
        self.policy = self._policy()
        # The column of labels, which in a scorecard stands beside that of the points.
        self.label_column = table.roles.get(Heading.FOR, 0) if self.policy is Policy.POINTS else column
        cells = [table.grid.at(row.number, self.label_column) for row in table.rows]
        self.cells = [cell for cell in cells if cell.text]
        line = lines.get(TableSetting.ANSWERS) or lines.get(TableSetting.USED)
        self.list_cell = line.cell if line else heading
        says_number = self.policy is Policy.SUM or (line is not None and line.value.lower() == "number")
        try:
            items = [] if says_number or not line else split(tidied(line.value), "[,;]")
        except CellFault as fault:
            raise CellFault(fault.message, fault.hint, self.list_cell) from None
        self.is_declared = TableSetting.ANSWERS in lines and not says_number
        kind = Type.NUMBER if says_number else _type_of(items) if items else self._inferred_type()
        # Where no line says what the answers are, a column of 5% and 10% gives 0.05 and 0.1.
        self.is_in_percent = not line and all(
            cell.text.endswith("%") or cell.text == "0" for cell in self.cells
        )
        known = tuple(map(read_text_cell, items)) if kind is Type.TEXT else ()
        self.subject = ColumnSubject(self.name, kind, known, is_closed=self.is_declared)
        self.listed = [
            value_text(read_text_cell(each)) if known else values.value(each, self.subject, self.list_cell)
            for each in items
        ]

    @property
    def is_number(self) -> bool:
        return self.subject.type is Type.NUMBER

    def heading(self) -> str:
        """What follows the decision's name."""
        gives = ": number" if self.is_number else f": {{{', '.join(self.listed)}}}" * self.is_declared
        return f"{gives} by {self.policy.word}"

    def stand_in(self, labels: list[str]) -> str:
        """A decision with no rules that gives what this one does, from which formulas take their types."""
        # With no label at all, each of the answer's cells is reported as a fault.
        labels = list(dict.fromkeys([*self.listed, *labels])) or ['"none"']
        gives = ": number else 0" if self.is_number else f": {{{', '.join(labels)}}} else {labels[0]}"
        return f"decide {name_text(self.name)}{gives}"

    def label(self, cell: SheetCell) -> str:
        text = self._filled(cell)
        if not self.subject.is_text:
            return self.values.value(text, self.subject, cell)
        if self.subject.known_as(text) is None and unquoted(text) is None:
            text = " ".join(text.split())
            if text in ANY_WORDS and not text.isalpha():
                raise CellFault("this rule has no answer", "write one, or put this sign in double quotes")
            if self.is_declared and cell.stored is str and self.subject.known_as(text) is None:
                return value_text(text)  # for the parser to refuse, with its hint
        return value_text(self.values.text(text, self.subject, cell, is_whole=True))

    def number(self, cell: SheetCell, takes_formula: bool = True) -> str:
        """A number or a formula. It is also how points and weights are read."""
        subject = ColumnSubject(read_name_cell(self.table.heading(cell.column).text), Type.NUMBER)
        text = self.values.without_thousands(tidied(self._filled(cell)), is_single=True)
        if self.is_in_percent and takes_formula and re.fullmatch(r"-?[0-9]+(\.[0-9]+)? ?%", text):
            return f"{Decimal(text[:-1]).scaleb(-2):f}"
        if (found := self.values.typed(text, subject)) is not None:
            return found
        is_formula = cell.stored is str and (re.search(r"[^\W\d]|`|\(| [-+*/] ", text))
        if not (takes_formula and is_formula):
            refuse_value(text, subject, cell)
        return f"({fragment(text.removeprefix('='))})"

    def _filled(self, cell: SheetCell) -> str:
        if not cell.shown():
            hint = "write one, or delete the row; a comment starts with #"
            raise CellFault(
                "this rule has no answer" if cell.column == self.column else "this is empty", hint
            )
        return cell.text

    def _policy(self) -> Policy:
        line, heading = self.settings.lines.get(TableSetting.POLICY), self.table.heading(self.column)
        if line is None:
            if heading_of(heading.text) is Heading.POINTS or Heading.WEIGHT in self.table.roles:
                hint = (
                    f"write above the table {TableSetting.POLICY}: sum to add up the rows, or first or vote"
                )
                raise CellFault("it is unclear whether one row counts or all that hold", hint, heading)
            return Policy.FIRST
        if (word := line.without_remark.lower().removeprefix("by ")) not in _POLICIES:
            hint = "write first, strongest, vote, sum or points"
            raise CellFault(f"there is no hit policy {brief(word)}", hint, line.cell)
        if _POLICIES[word] is Policy.POINTS and not (
            Heading.FOR in self.table.roles and TableSetting.ANSWERS in self.settings.lines
        ):
            hint = f"list them on a line {TableSetting.ANSWERS}, and name one in a column {Heading.FOR}"
            raise CellFault("points go to labels", f"{hint}; for a plain total, write sum", line.cell)
        return _POLICIES[word]

    def _inferred_type(self) -> Type:
        texts = [cell.text for cell in self.cells]
        numbers = [cell for cell in self.cells if _NUMERIC.fullmatch(cell.text)]
        if texts and len(numbers) == len(texts):
            is_whole = all(re.fullmatch(r"-?[0-9]+", text) for text in texts)
            return Type.INTEGER if is_whole else Type.NUMBER
        if numbers and not any(unquoted(text) is not None or re.fullmatch("0[0-9]+", text) for text in texts):
            other = next(cell for cell in self.cells if cell not in numbers)
            hint = (
                f"for formulas, write above the table {TableSetting.ANSWERS}: number; "
                "for text, put one answer in double quotes"
            )
            raise CellFault(f"this answer is not a number, and that in {numbers[0].address} is", hint, other)
        return _type_of(texts)


def _type_of(labels: list[str]) -> Type:
    if labels and all(each.lower() in BOOLEAN_WORDS for each in labels):
        return Type.BOOLEAN
    is_whole = all(re.fullmatch(INTEGER, each) for each in labels)
    return Type.INTEGER if labels and is_whole else Type.TEXT
