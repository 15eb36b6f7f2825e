"""Read the sheet of examples: a row for each test case, with its inputs and its expected answers."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from rulegen.decision_tables.faults import CellFault
from rulegen.decision_tables.headings import EXPECTED, GIVEN, Heading, heading_of
from rulegen.decision_tables.mapped_text import MappedStatement
from rulegen.decision_tables.notation import read_name_cell, tidied
from rulegen.decision_tables.rows import comment_rows
from rulegen.decision_tables.sheets import SheetCell, SheetGrid
from rulegen.decision_tables.subjects import ColumnSubject
from rulegen.decision_tables.tables import band_row
from rulegen.decision_tables.values import ValueReader
from rulegen.language.spelling import name_text, value_text
from rulegen.text import brief, nearest


def examples_band(grid: SheetGrid) -> tuple[int, list[int]] | None:
    return band_row(grid, {GIVEN.lower()}, {EXPECTED.lower()})


def read_examples(
    grid: SheetGrid, band: tuple[int, list[int]], subjects: Mapping[str, ColumnSubject], values: ValueReader
) -> Iterator[MappedStatement]:
    header, first_answer, report = band[0] + 1, band[1][0], values.report
    for row in comment_rows(grid, (each for each in grid.rows if each > header))[0]:
        statement, comment = MappedStatement(), ""
        sides: dict[str, list[tuple[str, SheetCell]]] = {"example": [], "gives": []}
        for column, cell in grid.rows[row.number].items():
            heading = grid.at(header, column)
            if heading_of(heading.text) is Heading.COMMENT:
                comment = cell.text
                continue
            side = sides["example" if column < first_answer else "gives"]
            side.append(("", cell))
            with report.reading(cell):
                subject = _subject(heading, subjects)
                statement.uses[subject.name] = None
                side[-1] = f"{name_text(subject.name)} = {_value(cell, subject, values)}", cell
        if not sides["gives"]:
            cell = grid.at(row.number, first_answer)
            report.fault(cell, "this example expects nothing", "write its answer, or delete the row")
            continue
        statement.add_comments(row.above)
        for word, side in sides.items():
            statement.add(word, grid.cells(row.number)[0])
            for at, (text, cell) in enumerate(side):
                statement.add(", " * bool(at) + text, cell)
        statement.end_line(comment)
        yield statement


def _subject(heading: SheetCell, subjects: Mapping[str, ColumnSubject]) -> ColumnSubject:
    if not heading.text or (name := read_name_cell(heading.text)) not in subjects:
        match = nearest(heading.text, subjects)
        hint = f"did you mean {match}?" if match else "head the column with the name of one, or delete it"
        raise CellFault(f"there is no input or decision {brief(heading.text)}", hint, heading)
    return subjects[name]


def _value(cell: SheetCell, subject: ColumnSubject, values: ValueReader) -> str:
    if (text := cell.shown()).lower() == "missing":
        return "missing"
    if subject.is_text:
        # An example may test another spelling than that of the rules.
        return value_text(values.text(text, replace(subject, spellings={}), cell, is_whole=True))
    text = values.without_thousands(tidied(text), is_single=True) if subject.is_number else tidied(text)
    return values.value(text, subject, cell)
