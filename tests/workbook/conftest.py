"""Workbooks as people type and edit them."""

import openpyxl
import pytest

import rulegen
from rulegen.language.writer import condition_text


class EditedWorkbook:
    """An export that is open for editing. A cell is found by its rule's name and its column's heading."""

    def __init__(self, rules, path):
        rules.to_xlsx(path)
        self.path, self.book = path, openpyxl.load_workbook(path)
        self.sheet = self.book.worksheets[0]

    def find(self, text, sheet=None):
        cells = (cell for row in (self.book[sheet] if sheet else self.sheet).iter_rows() for cell in row)
        return next(cell for cell in cells if str(cell.value).startswith(text))

    def cell(self, rule, heading):
        headings = {cell.value: cell.column for cell in self.sheet[self.find("THEN").row + 1]}
        return self.sheet.cell(self.find(rule).row, headings[heading])

    def type(self, rule, heading, value, number_format=None):
        cell = self.cell(rule, heading)
        cell.value, cell.number_format = value, number_format or cell.number_format
        return cell

    def copy_row(self, rule, before):
        values, at = [cell.value for cell in self.sheet[self.find(rule).row]], self.find(before).row
        self.sheet.insert_rows(at)
        for column, value in enumerate(values, 1):
            self.sheet.cell(at, column, value)
        return at

    def imported(self):
        self.book.save(self.path)
        return rulegen.import_rules(self.path)

    def refusal(self):
        with pytest.raises(rulegen.RulegenError) as error:
            self.imported()
        return str(error.value)


@pytest.fixture
def opened(tmp_path):
    return lambda text: EditedWorkbook(rulegen.parse(str(text)), tmp_path / "rules.xlsx")


@pytest.fixture
def typed(tmp_path):
    """`typed(rows, other=rows)` saves a workbook. A row is a list, or text with | between its cells.

    A cell is a value, or a value with its number format.
    """

    def typed(rows, change=None, **further):
        book = openpyxl.Workbook()
        for name, lines in {"Sheet1": rows, **further}.items():
            sheet = book.create_sheet(name)
            for number, row in enumerate(lines, 1):
                cells = [each.strip() or None for each in row.split("|")] if isinstance(row, str) else row
                for column, value in enumerate(cells, 1):
                    value, form = value if isinstance(value, tuple) else (value, None)
                    cell = sheet.cell(number, column, value)
                    cell.number_format = form or cell.number_format
                    if form == "@":
                        cell.data_type = "s"
        book.remove(book["Sheet"])
        if change:
            change(book["Sheet1"])
        book.save(path := tmp_path / "typed.xlsx")
        return path

    return typed


@pytest.fixture(scope="session")
def conditions():
    """Each rule's condition as text, by the rule's name."""

    def conditions(rules, name=None):
        decision = rules.program.decision(name)
        pairs = zip(decision.branch_names, decision.rules, strict=False)
        return {name: condition_text(rule.condition) for name, rule in pairs}

    return conditions
