"""Write a decision table's rows as the rules of a decision."""

import re
from collections.abc import Mapping
from itertools import count

from rulegen.decision_tables.answers import AnswerColumn
from rulegen.decision_tables.cell_reader import ConditionReader
from rulegen.decision_tables.faults import CellFault
from rulegen.decision_tables.headings import DEFAULT_NAMES, NO_SEAL, THEN, Heading, TableSetting
from rulegen.decision_tables.mapped_text import MappedStatement
from rulegen.decision_tables.notation import (
    ANY_WORDS,
    ELSE_WORDS,
    QUOTED,
    fragment,
    read_name_cell,
    read_text_cell,
    split,
)
from rulegen.decision_tables.rows import TableRow
from rulegen.decision_tables.sheets import SheetCell
from rulegen.decision_tables.subjects import ColumnSubject
from rulegen.language.spelling import name_text, read_name, value_text
from rulegen.model import Policy, Type

Tests = list[tuple[str, SheetCell]]
# No digest equals this, so counts whose seal was deleted are stale.
_LOST_SEAL = "lost"
_SETTINGS = {
    TableSetting.SCALE: "odds double every {} points",
    TableSetting.CUTOFF: "cutoff {}",
    TableSetting.MONOTONE: "monotone {}",
}


class DecisionReader:
    """`is_exported` says that the table comes from an export, which numbers the rules that have no name."""

    def __init__(
        self, answer: AnswerColumn, subjects: Mapping[str, ColumnSubject], is_exported: bool
    ) -> None:
        self.answer, self.subjects, self.is_exported = answer, subjects, is_exported
        self.table, self.lines, self.report = answer.table, answer.settings.lines, answer.values.report
        self.statement = MappedStatement(answer.name)

    def read(self) -> MappedStatement:
        faults = len(self.report.faults)
        rules, defaults = list[tuple[TableRow, Tests]](), list[TableRow]()
        for row in self.table.rows:
            if (tests := self._tests(row)) == []:
                defaults.append(row)
            elif tests:
                rules.append((row, tests))
        if len(self.report.faults) == faults:
            with self.report.reading(self.answer.cell):
                self._check_defaults(defaults, [row for row, _ in rules])
        self._heading()
        if self.answer.policy.is_additive:
            self._default("start", defaults)
        for (row, tests), name in zip(rules, self._names([row for row, _ in rules]), strict=True):
            self._rule(row, name, tests)
        if not self.answer.policy.is_additive:
            self._default("else", defaults[-1:])
        self._counted()
        self.statement.add_comments(self.table.footnotes)
        return self.statement

    def _tests(self, row: TableRow) -> Tests | None:
        """None if a cell has a fault."""
        cells, other = self.table.tests(row), self.table.cell(row, Heading.OTHER)
        if all(test.text.lower() in {"", *ELSE_WORDS, *ANY_WORDS} for _, test in cells):
            cells = [
                each for each in cells if {each[0].text.lower(), each[1].text.lower()}.isdisjoint(ELSE_WORDS)
            ]
        found, faults = Tests(), len(self.report.faults)
        for name, cell in cells:
            with self.report.reading(cell):
                if test := self._test(name, cell):
                    found.append((test, cell))
        with self.report.reading(other):
            if other.shown() and other.text.lower() not in ANY_WORDS | ELSE_WORDS:
                found.append((f"({fragment(other.text)})", other))
        return found if len(self.report.faults) == faults else None

    def _test(self, name: SheetCell, cell: SheetCell) -> str | None:
        subject = self.subjects.get(read_name_cell(name.shown())) if name.text else None
        if not cell.text and name.text.lower() in DEFAULT_NAMES and subject is None:
            return None
        if not (name.text and cell.text):
            hint = "an input and its condition are filled together"
            raise CellFault("this cell is empty", hint, cell if name.text else name)
        if subject is None:  # no cell tests it
            return None
        if cell.is_wide and cell.text.lower() not in ANY_WORDS:
            raise CellFault("this condition is merged across columns", "write it in each of them")
        return ConditionReader(subject, self.answer.values, cell).read()

    def _check_defaults(self, defaults: list[TableRow], rules: list[TableRow]) -> None:
        table, policy = self.table, self.answer.policy
        for row in rules:
            if (cell := table.cell(row, Heading.RULE)).text.lower() in DEFAULT_NAMES:
                hint = "clear its conditions, or give it another name and keep a row with none"
                raise CellFault(f"this row is named {cell.text}, but has conditions", hint, cell)
        if not defaults and not policy.is_additive:
            last, hint = table.rows[-1].number, "add a last row with an answer and no conditions"
            if all(table.answers[0] - 1 in table.grid.rows[row.number] for row in table.rows):
                hint += f"; if several columns hold answers, write {THEN} above each"
            cell = table.grid.at(last + 1, self.answer.column)
            raise CellFault("the table has no answer for the cases that no rule covers", hint, cell)
        if defaults[1:] and policy is not Policy.POINTS:
            first = table.cell(defaults[0], Heading.RULE)
            message = f"this row has no conditions, and neither has row {defaults[1].number}"
            raise CellFault(message, "give one of them a condition, or delete it", first)
        if policy.is_ordered and rules and rules[-1].number > defaults[0].number:
            message = f"row {defaults[0].number} has no conditions, so this rule below it would never apply"
            below = next(row for row in rules if row.number > defaults[0].number)
            raise CellFault(
                message, "move the row with no conditions to the end", table.cell(below, Heading.RULE)
            )

    def _heading(self) -> None:
        answer, statement = self.answer, self.statement
        title, policy = self.lines.get(TableSetting.TITLE), self.lines.get(TableSetting.POLICY)
        if answer.column == self.table.answers[0]:
            if title and read_name_cell(title.value) != answer.name:
                statement.add_comments([title.cell])
            statement.add_comments(answer.settings.comments)
        statement.add(f"decide {name_text(answer.name)}", answer.cell)
        statement.add(answer.heading(), answer.list_cell)
        statement.end_line(policy.beside if policy else "")
        for key, form in _SETTINGS.items():
            if line := self.lines.get(key):
                with self.report.reading(line.cell):
                    value = fragment(line.without_remark)
                    statement.add_comments(line.above)
                    if key is TableSetting.MONOTONE:
                        directions = [each for each in split(value, ",") if each]
                        if not directions:
                            raise CellFault("this line names no input", "write one, as in: Income up")
                        statement.uses |= {read_name(split(each, " ")[0]): None for each in directions}
                        value = ", ".join(directions)
                    else:
                        digits = value.removesuffix("points").strip()
                        value = answer.values.value(digits, ColumnSubject(key, Type.NUMBER), line.cell)
                    statement.add(form.format(value), line.cell)
                    statement.end_line(line.beside)

    def _names(self, rows: list[TableRow]) -> list[str | None]:
        """Row numbers are not names. A copied row gets a name of its own."""
        cells = [self.table.cell(row, Heading.RULE) for row in rows]
        counts_rows = self.is_exported or all(cell.text in ("", str(at)) for at, cell in enumerate(cells, 1))
        names = [
            None if not cell.text or (counts_rows and cell.text.isdecimal()) else read_name_cell(cell.text)
            for cell in cells
        ]
        taken, seen = set(names), set[str | None]()
        for at, name in enumerate(names):
            if name is not None and name in seen:
                names[at] = next(new for n in count(2) if (new := f"{name}_{n}") not in taken)
                taken.add(names[at])
                self.report.note(cells[at], f"a rule above is named {name}, so this one is {names[at]}")
            seen.add(name)
        return names

    def _rule(self, row: TableRow, name: str | None, tests: Tests) -> None:
        statement = self.statement
        statement.add_comments(row.above)
        statement.add(
            "if" if name is None else f"rule {name_text(name)}: if", self.table.cell(row, Heading.RULE)
        )
        statement.end_line()  # `wording` replaces the line of the condition
        for at, (test, cell) in enumerate(tests):
            statement.add_expression("and " * bool(at) + test, cell)
        statement.end_line()
        self._outcome("then", row)
        weight = self.table.cell(row, Heading.WEIGHT)
        with self.report.reading(weight):
            if weight.shown():
                statement.add(f"weight {self.answer.number(weight, takes_formula=False)}", weight)
        self._remarks([row])

    def _default(self, word: str, rows: list[TableRow]) -> None:
        """A scorecard may have a `start` row for each label, or none."""
        if not rows:
            label = self.table.cell(self.table.rows[0], Heading.FOR)
            with self.report.reading(label):
                scored = f" for {self.answer.label(label)}" if self.answer.policy is Policy.POINTS else ""
                self.statement.add(f"start 0{scored}\n", self.answer.cell)
            return
        self.statement.add_comments(cell for row in rows for cell in row.above)
        for at, row in enumerate(rows):
            self._outcome("," if at else word, row)
            if (weight := self.table.cell(row, Heading.WEIGHT)).text not in ("", "1"):
                self.report.fault(weight, "a row with no conditions has no weight", "clear this cell")
        self._remarks(rows)

    def _outcome(self, word: str, row: TableRow) -> None:
        answer, statement = self.answer, self.statement
        cell, label = self.table.grid.at(row.number, answer.column), self.table.cell(row, Heading.FOR)
        statement.add(word, cell)
        with self.report.reading(cell):
            if answer.is_number:
                statement.add_expression(answer.number(cell), cell)
            elif answer.policy is Policy.POINTS:
                statement.add(answer.number(cell, takes_formula=False), cell)
                with self.report.reading(label):
                    statement.add(f"for {answer.label(label)}", label)
            else:
                statement.add(answer.label(cell), cell)
        if label.text and answer.policy is not Policy.POINTS:
            hint = f"delete the column, or write above the table {TableSetting.POLICY}: points"
            self.report.fault(label, "only points go to a label", hint)

    def _remarks(self, rows: list[TableRow]) -> None:
        reason, counts, comment = (
            next((cell for row in rows if (cell := self.table.cell(row, role)).text), None)
            for role in (Heading.REASON, Heading.COUNTS, Heading.COMMENT)
        )
        if reason:
            self.statement.add(f"because {value_text(read_text_cell(reason.text))}", reason)
        if counts:
            with self.report.reading(counts):
                if not re.match(r"[0-9][0-9.e-]* (of|rows?)\b", counts.text):
                    raise CellFault("these are not counts", "clear the cell, or write them so: 8 of 10")
                self.statement.add(f"[{fragment(counts.text)}]", counts)
        self.statement.end_line(comment.text if comment else "")

    def _counted(self) -> None:
        """Counts always get a seal here, so that an edit shows, even those that were exported with none."""
        line, seal = self.lines.get(TableSetting.COUNTED), self.lines.get(TableSetting.SEAL)
        if not line and not any(self.table.cell(row, Heading.COUNTS).text for row in self.table.rows):
            return
        cell = line.cell if line else self.answer.cell
        digest = read_text_cell(seal.without_remark.removeprefix(NO_SEAL).strip()) if seal else _LOST_SEAL
        with self.report.reading(cell):
            source = line.value if line else '""'
            source = fragment(source) if re.match(QUOTED, source) else value_text(source)
            self.statement.add_comments(line.above if line else ())
            self.statement.add(f"counted on {source} seal {value_text(digest)}", cell)
            self.statement.end_line(line.beside if line else "")
