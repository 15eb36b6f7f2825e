"""Lay out one decision: its settings, then a row for each rule."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from rulegen.decision_tables.cell_writer import ConditionCells, condition_cells, listed_value
from rulegen.decision_tables.headings import (
    DEFAULT_NAMES,
    DEFINITIONS,
    IF,
    NO_SEAL,
    THEN,
    Heading,
    TableSetting,
    heading_of,
)
from rulegen.decision_tables.notation import ELSE_WORDS, comment_cell, list_lines, quote, text_cell
from rulegen.decision_tables.subjects import ColumnSubject
from rulegen.exporters.xlsx.layout import CellStyle, SheetLayout
from rulegen.language.spelling import value_text
from rulegen.language.writer import counted_text, counts_text, formula_text, setting_lines
from rulegen.model import ALWAYS, Decision, Label, Literal, Place, Points, Policy, Program, Rule, number_text
from rulegen.model.seal import is_stale, seal_of

_MEANINGS = {
    Policy.FIRST: "the first row whose conditions all hold gives the answer",
    Policy.FORMULA: "the first row whose conditions all hold gives the answer",
    Policy.STRONGEST: "the row with the highest degree × weight gives the answer",
    Policy.VOTE: "each row adds its degree × weight to its answer, and the highest total wins",
    Policy.SUM: "the points of every row that holds are added to the start",
    Policy.POINTS: "the points of every row that holds are added to the start",
}
# A sheet shows about this many characters of a number, and rounds the rest.
_SHOWN_DIGITS = 10


class _TableLine(NamedTuple):
    name: str
    rule: Rule
    cells: ConditionCells


_TableColumn = tuple[str, CellStyle, Callable[[_TableLine], str | float]]


def decision_sheet(
    name: str, program: Program, decision: Decision, subjects: Mapping[str, ColumnSubject]
) -> SheetLayout:
    sheet = SheetLayout(name)
    _add_settings(sheet, program, decision)
    lines = list(_lines(decision, subjects))
    names: _TableColumn = str(Heading.RULE), CellStyle.NAME, lambda line: line.name
    before = [names, *_conditions(decision, lines)]
    columns = [*before, *_outcomes(decision), *_remarks(decision)]
    band = {1: IF, len(before): THEN}
    sheet.add_headings([column[:2] for column in columns], band, len(before))
    for line in lines:
        sheet.add_comments(line.rule.place)
        sheet.add_row([value(line) for *_, value in columns])
    if decision.labels:
        label_column = len(before) + (decision.policy is Policy.POINTS)
        sheet.choices[label_column] = list(map(label_cell, decision.labels))
    return sheet


def name_cell(name: str) -> str:
    """A name as a heading. One that the import would take for something else stands in quotes."""
    is_reserved = heading_of(name) is not None or name.lower() in {*DEFAULT_NAMES, *ELSE_WORDS}
    return text_cell(name, is_reserved or "\n" in name or name[:1] in "<>≤≥" or ".." in name)


def label_cell(label: Label) -> str:
    return text_cell(label) if isinstance(label, str) else value_text(label)


def _add_settings(sheet: SheetLayout, program: Program, decision: Decision) -> None:
    def add(key: TableSetting, value: str, place: Place, style: CellStyle = CellStyle.SETTING) -> None:
        sheet.add_comments(place)
        sheet.add_line(f"{key}: {value}  {place.beside}".rstrip(), style)

    policy = decision.policy
    title = TableSetting.SCORECARD if policy.is_additive else TableSetting.TITLE
    sheet.add_line(f"{title}: {text_cell(decision.name)}", CellStyle.TITLE)
    meaning = _MEANINGS[policy]
    if policy.is_additive and decision.terms:
        meaning = f"each row adds its points × its degree, by the terms under {DEFINITIONS}, to the start"
    if policy is Policy.POINTS and not decision.cutoff:
        meaning += ", and the answer with the most wins"
    add(TableSetting.POLICY, f"{policy} ({meaning})", decision.place)
    if policy is Policy.FORMULA:
        add(TableSetting.ANSWERS, "number", Place())
    labels = [quote(str(x)) if str(x).lower() == "number" else listed_value(x) for x in decision.labels]
    for line in list_lines(labels, ", ", 90) if labels else ():
        add(TableSetting.ANSWERS if decision.declared_labels else TableSetting.USED, line, Place())
    for text, place in setting_lines(decision):
        key = next(each for each in TableSetting if text.startswith(each.lower()))
        remark = " (from this total upwards, the answer is the one that gets the points)"
        add(key, text[len(key) + 1 :] + remark * (key is TableSetting.CUTOFF), place)
    if counted := decision.counted:
        source = counted_text(replace(counted, seal=None))[len(TableSetting.COUNTED) + 1 :]
        source = source.replace(value_text(counted.table), quote(counted.table), 1)
        add(TableSetting.COUNTED, source, counted.place, CellStyle.ASIDE)
    if counted and counted.seal is not None:
        remark = (
            "the counts are stale"
            if is_stale(program, decision.name)
            else "it lets the import tell when the counts are stale"
        )
        seal = text_cell(counted.seal, not counted.seal.isalnum())
        add(TableSetting.SEAL, f"{seal} ({remark})", Place(), CellStyle.ASIDE)
    elif counted or any(rule.any_counts for rule in decision.branches):
        add(TableSetting.SEAL, f"{NO_SEAL} {seal_of(program, decision.name)}", Place(), CellStyle.ASIDE)
    sheet.add_line("")


def _lines(decision: Decision, subjects: Mapping[str, ColumnSubject]) -> Iterator[_TableLine]:
    default, unconditional = decision.default, ConditionCells({}, "")
    if decision.policy is Policy.POINTS:
        first, *others = (Points((award,)) for award in default.awards)
        yield _TableLine("start", replace(default, outcome=first), unconditional)
        yield from (_TableLine("start", Rule(ALWAYS, each), unconditional) for each in others)
    elif decision.policy.is_additive:
        yield _TableLine("start", default, unconditional)
    for at, rule in enumerate(decision.rules, 1):
        name = rule.name
        shown = (
            str(at) if name is None else text_cell(name, name.isdecimal() or name.lower() in DEFAULT_NAMES)
        )
        yield _TableLine(shown, rule, condition_cells(rule.condition, subjects))
    if not decision.policy.is_additive:
        yield _TableLine("else", default, unconditional)


def _conditions(decision: Decision, lines: list[_TableLine]) -> Iterator[_TableColumn]:
    """A column for each name. A scorecard's rows test few names each, and list them in column pairs."""

    def named(name: str) -> _TableColumn:
        return name_cell(name), CellStyle.CONDITION, lambda line: line.cells.by_name.get(name, "")

    def pair(at: int) -> Iterator[_TableColumn]:
        heading = f"and {Heading.INPUT.lower()}" if at else str(Heading.INPUT)
        yield (
            heading,
            CellStyle.TEXT,
            lambda line: "".join(map(name_cell, [*line.cells.by_name][at : at + 1])),
        )
        yield (
            str(Heading.CONDITION),
            CellStyle.CONDITION,
            lambda x: "".join([*x.cells.by_name.values()][at : at + 1]),
        )

    if decision.policy.is_additive:
        for at in range(max(len(line.cells.by_name) for line in lines)):
            yield from pair(at)
    else:
        yield from map(named, dict.fromkeys(name for line in lines for name in line.cells.by_name))
    if any(line.cells.other for line in lines) or not decision.rules:
        yield str(Heading.OTHER), CellStyle.TEXT, lambda line: line.cells.other


def _outcomes(decision: Decision) -> Iterator[_TableColumn]:
    def formula(line: _TableLine) -> str | float:
        given = line.rule.formula
        return _number(float(str(given.value))) if isinstance(given, Literal) else formula_text(given)

    def weight(line: _TableLine) -> str | float:
        return "" if line.rule is decision.default else _number(line.rule.weight)

    policy = decision.policy
    heading = str(Heading.POINTS) if policy.is_additive else name_cell(decision.name)
    if policy.gives_number:
        yield heading, CellStyle.ANSWER, formula
    elif policy is Policy.POINTS:
        yield heading, CellStyle.ANSWER, lambda line: _number(line.rule.points)
        yield str(Heading.FOR), CellStyle.CONDITION, lambda line: label_cell(line.rule.label)
    else:
        yield heading, CellStyle.ANSWER, lambda line: label_cell(line.rule.label)
    if policy.takes_weights:
        yield str(Heading.WEIGHT), CellStyle.ANSWER, weight


def _remarks(decision: Decision) -> Iterator[_TableColumn]:
    def counts(line: _TableLine) -> str:
        found = line.rule.any_counts
        return counts_text(found)[1:-1] if found else ""

    yield (
        str(Heading.REASON),
        CellStyle.TEXT,
        lambda x: "" if x.rule.reason is None else text_cell(x.rule.reason),
    )
    if any(rule.any_counts for rule in decision.branches):
        yield str(Heading.COUNTS), CellStyle.COUNTS, counts
    if any(rule.place.beside for rule in decision.branches):
        yield str(Heading.COMMENT), CellStyle.COUNTS, lambda line: comment_cell(line.rule.place.beside)


def _number(number: float) -> str | float:
    """A number that a sheet would show rounded, or save with fewer digits, is written as text."""
    text = number_text(number)
    return number if len(text) <= _SHOWN_DIGITS and "e" not in text else text
