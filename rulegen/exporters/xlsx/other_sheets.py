"""Lay out the sheets beside the decisions: the definitions, the examples and the guide to editing."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

from rulegen.decision_tables import headings
from rulegen.decision_tables.cell_writer import listed_value, value_cell
from rulegen.decision_tables.headings import Heading
from rulegen.decision_tables.notation import comment_cell, list_lines, text_cell
from rulegen.decision_tables.subjects import ColumnSubject
from rulegen.exporters.xlsx.decision_sheet import name_cell
from rulegen.exporters.xlsx.layout import CellStyle, SheetLayout
from rulegen.language.spelling import name_text, set_text
from rulegen.language.writer import formula_text, term_text
from rulegen.model import Decision, Input, Let, Place, Program, Term, Type, Value

_GUIDE = [
    ("(empty) or -", "Any value, a blank included."),
    ("rent", "Exactly this value."),
    ("rent, own", "One of these values."),
    ("not rent", "Any value but this one. For several, write: not (rent, own)"),
    ("< 21", "A comparison, with <, <=, > or >=. The other side may be a formula: > 0.5 * income"),
    ("21..65", "A range that holds both of its ends."),
    ("> 0.3 and <= 0.6", "Both tests. The word or joins alternatives, and brackets group them."),
    ("missing", "A blank. A blank passes no other test, so to let it pass, write: < 21 or missing"),
    ("true", "A yes-or-no input that is true. Likewise: false"),
    ("2024-01-31", "A date. A time is 18:00, and both are 2024-01-31 18:00"),
    ("contains gift card", "A test of text. Likewise: starts with, ends with, does not contain"),
    ('"car, new"', "A value in double quotes stands exactly as it is, whatever words and signs it has."),
]
_STEPS = [
    "To add a rule, insert or copy a row. To change the order, cut a row and insert it elsewhere.",
    "Keep the row else last: it has no conditions, and answers all remaining cases.",
    "To test another input, insert a column to the left of THEN, and head it with the input's name.",
    'A column headed Other conditions takes tests across columns, such as: job = "none" or debt > income',
    "Delete what should not count. A hidden or struck-through rule stops the import.",
    "The counts 8 of 10 say that the rule decided 10 past cases, and 8 of them had its answer.",
    "Leave the counts as they are. The import marks them as stale when the rules have changed.",
    "To make a .rules file of this workbook, run: rulegen import WORKBOOK.xlsx -o NAME.rules",
]


def split_header(program: Program) -> tuple[Place, Program]:
    """The comments at the top of the file, up to their last empty line, and the program without them."""
    first, *rest = program.statements
    above = first.place.above
    end = max((at for at, line in enumerate(above, 1) if not line), default=0)
    bare = replace(first, place=replace(first.place, above=above[end:]))
    return Place(above=above[:end]), replace(program, statements=(bare, *rest))


def definitions_sheet(program: Program, header: Place, sheet_names: Mapping[str, str]) -> SheetLayout:
    sheet = SheetLayout(headings.DEFINITIONS)
    sheet.add_line(headings.DEFINITIONS, CellStyle.TITLE)
    sheet.add_comments(header if header.above else Place(above=("",)))
    styles = [CellStyle.NAME, *[CellStyle.TEXT] * 4, CellStyle.COUNTS]
    sheet.add_headings(list(zip(headings.DEFINITION_COLUMNS, styles, strict=True)))
    for each in program.statements:
        if isinstance(each, Decision):
            where = f"See the sheet {sheet_names[each.name]}"
            sheet.add_row([text_cell(each.name), headings.DECISION, where, "", "", ""])
        elif isinstance(each, Input | Let | Term):
            kind, (first, *further), options, question = _definition(each)
            sheet.add_comments(each.place)
            sheet.add_row(
                [text_cell(each.name), kind, first, options, question, comment_cell(each.place.beside)]
            )
            for line in further:
                sheet.add_row(["", "", line, "", "", ""])
    if program.closing_comments:
        sheet.add_comments(Place(above=("", *program.closing_comments)))
    return sheet


def _definition(statement: Input | Let | Term) -> tuple[str, list[str], str, str]:
    """Its type, the lines of its definition, its options and its question."""
    if isinstance(statement, Let):
        return headings.FORMULA, [formula_text(statement.formula)], "", ""
    if isinstance(statement, Term):
        definition = term_text(statement).removeprefix(f"term {name_text(statement.name)} is ")
        return headings.TERM, [definition], "", ""
    kind = headings.INTEGER_CATEGORY if statement.type is Type.INTEGER else statement.type.word
    options = ["exact"] * statement.exact + ["percent"] * statement.percent
    options += [f"missing {set_text(statement.missing)}"] if statement.missing else []
    return (
        "text" if statement.free_text else kind,
        list_lines(map(listed_value, statement.known), " < " if statement.ordered else ", ", 400),
        ", ".join(options),
        "" if statement.question is None else text_cell(statement.question),
    )


def examples_sheet(program: Program, subjects: Mapping[str, ColumnSubject]) -> SheetLayout:
    def by_column(side: Iterable[tuple[str, Value | None]]) -> dict[tuple[str, int], str]:
        seen, found = Counter[str](), {}
        for name, value in side:  # an example may expect something of one decision twice
            found[name, seen[name]] = _example_cell(value, subjects[name])
            seen[name] += 1
        return found

    rows = [(by_column(each.given), by_column(each.expected)) for each in program.examples]
    given, expected = (list(dict.fromkeys(key for row in rows for key in row[side])) for side in (0, 1))
    has_comments = any(each.place.beside for each in program.examples)
    sheet = SheetLayout(headings.EXAMPLES)
    sheet.add_line(headings.EXAMPLES, CellStyle.TITLE)
    sheet.add_line("Each row is a case that the rules are tested on. An empty input is missing.")
    sheet.add_line("")
    columns = [(name_cell(name), CellStyle.CONDITION) for name, _ in given]
    columns += [(name_cell(name), CellStyle.ANSWER) for name, _ in expected]
    columns += [(str(Heading.COMMENT), CellStyle.COUNTS)] * has_comments
    sheet.add_headings(columns, {0: headings.GIVEN, len(given): headings.EXPECTED}, len(given))
    for example, (inputs, answers) in zip(program.examples, rows, strict=True):
        sheet.add_comments(example.place)
        cells = [*(inputs.get(key, "") for key in given), *(answers.get(key, "") for key in expected)]
        sheet.add_row([*cells, *[comment_cell(example.place.beside)] * has_comments])
    return sheet


def _example_cell(value: Value | None, subject: ColumnSubject) -> str:
    if not isinstance(value, str):
        return "missing" if value is None else value_cell(value, subject)
    is_unknown = bool(subject.known) and not subject.reads_back(value)
    return text_cell(value, value.lower() == "missing" or is_unknown)


def guide_sheet() -> SheetLayout:
    sheet = SheetLayout(headings.GUIDE)
    sheet.add_line("How to edit the rules", CellStyle.TITLE)
    for step in [*_STEPS, ""]:
        sheet.add_line(step)
    sheet.add_headings([("In a condition's cell", CellStyle.NAME), ("Meaning", CellStyle.TEXT)])
    for form, meaning in _GUIDE:
        sheet.add_row([form, meaning])
    return sheet
