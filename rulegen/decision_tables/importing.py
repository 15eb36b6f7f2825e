"""Import a workbook as rules: choose its sheets, settle each name's type, and parse what the cells say."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace

from rulegen.decision_tables.answers import AnswerColumn
from rulegen.decision_tables.decisions import DecisionReader
from rulegen.decision_tables.definitions import (
    INPUT_TYPES,
    WorkbookDefinitions,
    definitions_row,
    read_definitions,
)
from rulegen.decision_tables.examples import examples_band, read_examples
from rulegen.decision_tables.faults import WorkbookReport
from rulegen.decision_tables.headings import (
    DEFINITIONS,
    GUIDE,
    INTEGER_CATEGORY,
    NO_SEAL,
    THEN,
    WORDING,
    TableSetting,
)
from rulegen.decision_tables.inference import inferred_type
from rulegen.decision_tables.mapped_text import MappedStatement, in_order_of_use, parse_mapped
from rulegen.decision_tables.notation import read_name_cell
from rulegen.decision_tables.settings import read_settings
from rulegen.decision_tables.sheets import SheetCell, SheetGrid, load_sheets, too_large
from rulegen.decision_tables.subjects import ColumnSubject, subjects_of
from rulegen.decision_tables.tables import find_table, header_row, then_band
from rulegen.decision_tables.values import ValueReader
from rulegen.decision_tables.wording import EXAMPLE_PLACES, SOURCE, digest_of, reworded
from rulegen.errors import OptionError, RulegenError
from rulegen.files import PathLike
from rulegen.garbage import collection_paused
from rulegen.language.parser import parse, read_text
from rulegen.language.spelling import name_text
from rulegen.language.writer import write
from rulegen.limits import MAX_UNPACKED_WORKBOOK_BYTES
from rulegen.model import Program, Type
from rulegen.model.counts import RECOUNT
from rulegen.model.seal import is_stale
from rulegen.text import did_you_mean, listed, quoted


@dataclass(frozen=True)
class ImportedRules:
    """`source` is a digest of the .rules file that the workbook was exported from, if it was."""

    text: str
    notes: tuple[str, ...]
    source: str | None

    def refuse_to_lose_edits(self, path: PathLike) -> None:
        """Stop unless the file is absent or empty, or holds nothing that the workbook did not start from."""
        if not os.path.isfile(path):
            return
        try:
            text = read_text(path)
            if not text.strip() or digest_of(write(parse(text))) in (self.source, digest_of(self.text)):
                return
        except RulegenError:
            pass
        fault = "differs from the rules that the workbook was exported from" if self.source else "exists"
        raise RulegenError(
            f"{path} {fault}. Pass --force to replace it, or write to another file and compare the two "
            "with `rulegen diff`."
        )


def import_file(path: PathLike, sheet: str | None = None) -> ImportedRules:
    try:
        with open(path, "rb") as file:
            content = file.read(MAX_UNPACKED_WORKBOOK_BYTES + 1)
    except OSError as error:
        raise RulegenError(f"Cannot read {path}: {error.strerror}.") from error
    if len(content) > MAX_UNPACKED_WORKBOOK_BYTES:
        raise too_large(str(path))
    return import_workbook(str(path), content, sheet)


@collection_paused()
def import_workbook(name: str, content: bytes, sheet: str | None = None) -> ImportedRules:
    return WorkbookImport(name, load_sheets(name, content)).result(sheet)


class WorkbookImport:
    def __init__(self, name: str, sheets: list[SheetGrid]) -> None:
        self.report = WorkbookReport(name)
        self.sheets = [each for each in sheets if each.rows]
        self.wording: list[tuple[str, str]] = []
        self.definitions, self.has_definitions = WorkbookDefinitions(), False
        self.examples: list[tuple[SheetGrid, tuple[int, list[int]]]] = []

    def result(self, wanted: str | None) -> ImportedRules:
        grids = self._decision_sheets(wanted)
        texts = (cell.text for grid in grids for row in grid.rows.values() for cell in row.values())
        values = ValueReader(self.report, texts)
        answers = [answer for grid in grids for answer in self._answers(grid, values)]
        self._check_decisions(answers)
        inputs = list(self._inferred_inputs(answers))
        subjects = self._subjects(inputs, answers)
        decisions = [DecisionReader(each, subjects, self.has_definitions).read() for each in answers]
        examples = [each for found in self.examples for each in read_examples(*found, subjects, values)]
        statements = self._with_examples(self._in_place(inputs, decisions), examples)
        program, text = parse_mapped(
            [self.definitions.header, *in_order_of_use(statements), self.definitions.footer], self.report
        )
        program = self._with_seals(reworded(program, text, self.wording), answers)
        return ImportedRules(write(program), tuple(self.report.notes), dict(self.wording).get(SOURCE))

    def _decision_sheets(self, wanted: str | None) -> list[SheetGrid]:
        """Those that say THEN, or else the one sheet with a table. The other sheets are set aside by kind."""
        marked, others, path = [], [], self.report.path
        for grid in self.sheets:
            first = grid.cells(min(grid.rows))[0]
            if grid.name == WORDING and first.text == SOURCE:
                rows = ([cell.text for cell in grid.cells(number)] for number in grid.rows)
                self.wording = [(key, "".join(part.strip("|") for part in parts)) for key, *parts in rows]
            elif then_band(grid):
                marked.append(grid)
            elif (header := definitions_row(grid)) and not self.has_definitions:
                self.definitions, self.has_definitions = read_definitions(grid, header, self.report), True
            elif band := examples_band(grid):
                self.examples.append((grid, band))
            elif grid.name != GUIDE and not grid.is_hidden:
                others.append(grid)
        if self.wording and not self.has_definitions:
            raise RulegenError(
                f"{path} has lost its sheet {DEFINITIONS}, or that sheet's headings. Put it back."
            )
        for grid in [each for each in marked if each.is_hidden]:
            marked.remove(grid)
            self.report.notes.append(f"Sheet {grid.name!r} is hidden, and was left out.")
        chosen = marked or [each for each in others if header_row(each)] or others[:1]
        if wanted is not None:
            names = [each.name for each in marked + others]
            if not (chosen := [each for each in marked + others if each.name.lower() == wanted.lower()]):
                hint = did_you_mean(wanted, names) or f" It has {quoted(names)}."
                raise OptionError(f"{path} has no sheet {wanted!r} with a decision table.{hint}")
        elif not chosen:
            raise RulegenError(f"{path} has no decision table.")
        elif chosen[1:] and not marked:
            raise RulegenError(
                f"{path} has tables on the sheets {quoted(each.name for each in chosen)}. Name one with "
                f"--sheet, or write {THEN} above the heading of each table's answer to import them all."
            )
        elif unread := [each.name for each in others if each not in chosen]:
            self.report.notes.append(f"Left out {quoted(unread)}, with no {THEN} above a column of answers.")
        return chosen

    def _answers(self, grid: SheetGrid, values: ValueReader) -> list[AnswerColumn]:
        with self.report.reading(grid.cells(min(grid.rows))[0]):
            table = find_table(grid, self.definitions.types)
            settings = read_settings(grid, table.titles)
            return [AnswerColumn(table, column, settings, values) for column in table.answers]
        return []

    def _check_decisions(self, answers: list[AnswerColumn]) -> None:
        """Report a listed decision whose table or hit policy was deleted."""
        self.report.stop_on_faults()
        found = {each.name: each for each in answers}
        for name, cell in self.definitions.decisions.items():
            if name not in found:
                hint = f"its table is on a visible sheet, with {THEN} above this name; or delete this row"
                self.report.fault(cell, f"no table decides {name}", hint)
            elif TableSetting.POLICY not in found[name].settings.lines:
                hint = f"write it above the table, as in {TableSetting.POLICY}: first"
                self.report.fault(found[name].cell, "this table has lost its hit policy", hint)

    def _inferred_inputs(self, answers: list[AnswerColumn]) -> Iterator[MappedStatement]:
        declared = {*self.definitions.types, *(each.name for each in answers)}
        columns: dict[str, tuple[SheetCell, list[SheetCell]]] = {}
        for table in (each.table for each in answers if each.column == each.table.answers[0]):
            tests = [test for row in table.rows for test in table.tests(row) if test[0].text]
            for heading, cell in sorted(tests, key=lambda test: test[0].column):
                if (name := read_name_cell(heading.text)) not in declared:
                    columns.setdefault(name, (heading, []))[1].append(cell)
        found = []
        for name, (heading, cells) in columns.items():
            if kind := inferred_type(cells, self.report):
                statement = MappedStatement(name)
                statement.add(f"input {name_text(name)}: {kind}\n", heading)
                found.append(f"{name_text(name)}: {kind}")
                yield statement
                if self.has_definitions:
                    self.report.note(heading, f"this is a new input, {found[-1]}")
                    self.report.notes[-1] += did_you_mean(name, declared)
        if found and not self.has_definitions:
            self.report.notes.append(f"Took the types from the cells: {listed(found, most=len(found))}.")

    def _subjects(
        self, inputs: list[MappedStatement], answers: list[AnswerColumn]
    ) -> dict[str, ColumnSubject]:
        """A cell is read by its column's type, so first parse the definitions, with stand-in decisions."""
        stand_ins = []
        for answer in answers:
            labels = []
            for cell in [] if answer.is_number or answer.is_declared else answer.cells:
                with self.report.reading(cell):
                    labels.append(answer.label(cell))
            stand_ins.append(MappedStatement(answer.name))
            stand_ins[-1].add(answer.stand_in(labels), answer.list_cell)
            stand_ins[-1].end_line()
        program, _ = parse_mapped(in_order_of_use(self._in_place(inputs, stand_ins)), self.report)
        subjects = subjects_of(program)
        for name, kind in self.definitions.types.items():
            if kind == INTEGER_CATEGORY:
                subjects[name] = replace(subjects[name], type=Type.INTEGER)
        return subjects

    def _in_place(
        self, inputs: list[MappedStatement], decisions: list[MappedStatement]
    ) -> list[MappedStatement]:
        """The definitions, with new inputs after the first inputs, and each decision where it is listed."""
        statements, types = list(self.definitions.statements), self.definitions.types
        places = {each.key: at for at, each in enumerate(statements) if not each.pieces}
        for decision in decisions:
            if decision.key in places:
                statements[places.pop(decision.key)] = decision
            else:
                statements.append(decision)
        others = (at for at, each in enumerate(statements) if types.get(str(each.key)) not in INPUT_TYPES)
        at = next(others, 0)
        return [*statements[:at], *inputs, *statements[at:]]

    def _with_examples(
        self, statements: list[MappedStatement], examples: list[MappedStatement]
    ) -> list[MappedStatement]:
        """Examples stand where they stood if nothing was added or deleted, and otherwise at the end."""
        *places, total = [
            each for each in dict(self.wording).get(EXAMPLE_PLACES, "").split() if each.isdecimal()
        ] or ["0"]
        if len(places) != len(examples) or int(total) != len(statements) + len(examples):
            return statements + examples
        for at, example in zip(places, examples, strict=True):
            statements.insert(int(at), example)
        return statements

    def _with_seals(self, program: Program, answers: list[AnswerColumn]) -> Program:
        """Note stale counts. Counts that were exported with no seal get none, unless their rules changed."""
        for answer in answers:
            decision, lines = program.decisions[answer.name], answer.settings.lines
            if is_stale(program, answer.name):
                self.report.notes.append(
                    f"The counts of {answer.name} are stale, since they were counted for other rules. "
                    f"Recount with: {RECOUNT}"
                )
            elif decision.counted and lines[TableSetting.SEAL].value.startswith(NO_SEAL):
                counted = replace(decision.counted, seal=None) if TableSetting.COUNTED in lines else None
                program = program.replacing(replace(decision, counted=counted))
        return program
