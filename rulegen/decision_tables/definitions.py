"""Read the sheet of definitions: a row for each input, formula, term and decision."""

import re
from dataclasses import dataclass, field, replace

from rulegen.decision_tables.faults import CellFault, WorkbookReport
from rulegen.decision_tables.headings import (
    DECISION,
    DEFINITION_COLUMNS,
    DEFINITIONS,
    FORMULA,
    INTEGER_CATEGORY,
    TERM,
)
from rulegen.decision_tables.mapped_text import MappedStatement
from rulegen.decision_tables.notation import fragment, read_name_cell, read_text_cell, split, tidied
from rulegen.decision_tables.rows import comment_rows
from rulegen.decision_tables.sheets import SheetCell, SheetGrid
from rulegen.decision_tables.values import INTEGER
from rulegen.language.spelling import name_text, read_name, value_text
from rulegen.text import brief, listed, nearest

INPUT_TYPES = ("number", "category", INTEGER_CATEGORY, "text", "boolean", "date", "datetime", "time")
_TYPES = (*INPUT_TYPES, FORMULA, TERM, DECISION)


@dataclass
class WorkbookDefinitions:
    """In `statements`, a decision is an empty statement that holds its place."""

    statements: list[MappedStatement] = field(default_factory=list)
    types: dict[str, str] = field(default_factory=dict)  # of each input, formula and decision
    decisions: dict[str, SheetCell] = field(default_factory=dict)
    header: MappedStatement = field(default_factory=MappedStatement)  # the comments at the top of the file
    footer: MappedStatement = field(default_factory=MappedStatement)


def definitions_row(grid: SheetGrid) -> int | None:
    """The row of headings, if this is a sheet of definitions."""
    wanted = {each.lower() for each in DEFINITION_COLUMNS[:3]}
    tables = (number for number in grid.rows if grid.cells(number)[1:])
    number = next(tables, None)
    return number if number and wanted <= {each.text.lower() for each in grid.cells(number)} else None


def read_definitions(grid: SheetGrid, header: int, report: WorkbookReport) -> WorkbookDefinitions:
    found = WorkbookDefinitions()
    titles = [each for each in grid.rows if each < header and grid.cells(each)[0].text != DEFINITIONS]
    found.header.add_comments(comment_rows(grid, titles, lambda _: True)[1])
    rows, closing = comment_rows(grid, (each for each in grid.rows if each > header))
    found.footer.add_comments(closing)
    places = {cell.text.lower(): cell.column for cell in reversed(grid.cells(header))}
    records: list[tuple[tuple[SheetCell, ...], list[SheetCell]]] = []
    for row in rows:
        cells = [grid.at(row.number, places.get(each.lower(), 2**14)) for each in DEFINITION_COLUMNS]
        earlier = records[-1][1] if records else None
        if earlier and not (cells[0].text or cells[1].text) and earlier[2].text.endswith((",", "<")):
            with report.reading(cells[2]):  # a long list of values goes on in the next row
                earlier[2] = replace(earlier[2], text=f"{earlier[2].text} {cells[2].shown()}")
        else:
            records.append((row.above, cells))
    for above, cells in records:
        with report.reading(cells[2]):
            found.statements.append(_statement(found, above, *cells))
    return found


def _statement(
    found: WorkbookDefinitions, above: tuple[SheetCell, ...], *cells: SheetCell
) -> MappedStatement:
    name_cell, type_cell, definition, options, question, comment = cells
    name, kind = read_name_cell(name_cell.shown()), type_cell.shown().lower()
    if not name_cell.text:
        raise CellFault("this row has no name", "write one, or delete the row", name_cell)
    if kind not in _TYPES:
        match = nearest(kind, _TYPES)
        hint = f"did you mean {match}?" if match else f"write {listed(_TYPES, 'or', len(_TYPES))}"
        raise CellFault(
            f"there is no type {brief(kind)}" if kind else "this row has no type", hint, type_cell
        )
    if kind != TERM:
        found.types.setdefault(name, kind)
    statement = MappedStatement(name)
    if kind == DECISION:
        found.decisions[name] = name_cell
        return statement
    statement.add_comments(above)
    if kind in INPUT_TYPES:
        statement.add(f"input {name_text(name)}: {kind.removeprefix('integer ')}", name_cell)
        statement.add(_values(definition.shown(), kind), definition)
        statement.add(_options(options), options)
        if question.text:
            statement.add(f"ask {value_text(read_text_cell(question.text))}", question)
    elif stray := next((each for each in (options, question) if each.text), None):
        raise CellFault("only an input has options or a question", "clear this cell", stray)
    elif kind == FORMULA:
        statement.add(f"let {name_text(name)} =", name_cell)
        statement.add_expression(f"({fragment(definition.shown().removeprefix('='))})", definition)
    else:
        word, *ramps = split(fragment(definition.shown()), ":")
        if len(ramps) != 1 or not re.fullmatch(r"(?:(?:rises|falls|to|[-0-9.e]+),? ?)+", ramps[0]):
            raise CellFault("this is not a term", "write its word and its ramps, as in: low: falls 20 to 40")
        statement.key, statement.uses = (name, read_name(word)), {name: None}
        statement.add(f"term {name_text(name)}", name_cell)
        statement.add(f"is {name_text(read_name(word))}: {ramps[0]}", definition)
    statement.end_line(comment.text)
    return statement


def _values(text: str, kind: str) -> str:
    """An input's known values, with commas between them, or with < if they are in order."""
    if not (text := tidied(text)):
        return ""
    ranked, unranked = split(text, "<"), split(text, "[,;]")
    if (ranked[1:] and unranked[1:]) or not all(ranked) or not all(unranked):
        hint = "list the values as a, b, c or in order as a < b < c; one with such a sign stands in quotes"
        raise CellFault("this is not a list of values", hint)
    items = ranked if ranked[1:] else unranked
    if kind != INTEGER_CATEGORY:
        items = [value_text(read_text_cell(each)) for each in items]
    elif stray := next((each for each in items if not re.fullmatch(INTEGER, each)), None):
        raise CellFault(f"{brief(stray)} is not an integer", "for values of text, the type is category")
    return f"{{{(' < ' if ranked[1:] else ', ').join(items)}}}"


def _options(cell: SheetCell) -> str:
    try:
        words = [each for each in split(fragment(cell.shown()), r",\s*|(?<!missing) ") if each]
    except CellFault as fault:
        raise CellFault(fault.message, fault.hint, cell) from None
    if stray := next((x for x in words if not re.fullmatch(r"exact|percent|missing ?\{.*\}", x)), None):
        raise CellFault(f"there is no option {brief(stray)}", "write exact, percent or missing {-999}", cell)
    return " ".join(words)
