"""The case that is tried: a form of inputs, filled from a row or by hand, and why it gets its answer."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rulegen.errors import CountsError, TableError
from rulegen.explain.explanation import Explanation
from rulegen.explain.single_row import explain_case
from rulegen.interpreter.inputs import Values, cell_readers
from rulegen.interpreter.row import Case
from rulegen.model import Decision, Input, Program, Rule, Type, Value, names_in
from rulegen.pages.editable_literals import Quantity, quantities_of
from rulegen.pages.markup import cell
from rulegen.pages.workbench.drafts import RulesDraft

_MOST_CHOICES = 200
_THOUSANDS = re.compile(r"[-+]?\d{1,3}(,\d{3})+(\.\d+)?")
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+")


@dataclass(frozen=True)
class CaseField:
    declared: Input
    text: str
    choices: list[str]
    is_changed: bool
    fault: str


class TriedCase:
    """It starts from the table's `row`, or with no table from the first example. Row 0 is an empty form."""

    def __init__(
        self, draft: RulesDraft, program: Program, row: int | None, typed: Mapping[str, str]
    ) -> None:
        self.program = program
        self.row, self.row_fault, self.fault = row, "", ""
        self.has_table = False
        start = dict.fromkeys(self.program.inputs) | self._starting_cells(draft, program.decision().name)
        self.fields: list[CaseField] = []
        values: Values = {}
        for each, read in cell_readers(self.program).items():
            text, fault = typed.get(each, cell(start[each])), ""
            try:
                values[each] = read(typed.get(each, start[each]))
            except TableError as error:
                fault = _field_fault(read.declared, text, str(error))
            choices = _choices(draft, read.declared, read.named)
            self.fields.append(CaseField(read.declared, text, choices, text != cell(start[each]), fault))
        self.case: Case | None = None
        if faulty := [each.declared.name for each in self.fields if each.fault]:
            self.fault = f"There is no answer until {' and '.join(faulty)} can be read."
            return
        try:
            self.case = Case(self.program, values)
        except CountsError as error:
            self.fault = str(error)

    @cached_property
    def explanation(self) -> Explanation | None:
        return None if self.case is None else explain_case(self.case)

    def contributions(self, decision: Decision) -> list[tuple[int, float | None]]:
        """Each rule that adds something, by its index, the largest first."""
        assert self.case is not None
        parts = (
            (at, part) for at, part in enumerate(self.case.verdicts[decision.name].contributions) if part != 0
        )
        return sorted(parts, key=lambda each: -abs(each[1] or math.inf))

    def values_in(self, rule: Rule) -> Values:
        assert self.case is not None
        return {name: self.case.values[name] for name in names_in(rule.condition)}

    def shortened(self, key: str, value: Value | None) -> Value | None:
        """A computed number with few digits, but enough to show on which side of each threshold it lies."""
        if not isinstance(value, float) or key in self.program.inputs:
            return value
        bounds = np.array(
            [each.value for each in self._quantities[key].literals] if key in self._quantities else []
        )
        shorter = (float(f"{value:.{digits}g}") for digits in range(max(4, len(f"{value:.0f}")), 18))
        return next(
            (each for each in shorter if np.array_equal(np.sign(each - bounds), np.sign(value - bounds))),
            value,
        )

    @cached_property
    def _quantities(self) -> dict[str, Quantity]:
        return {
            getattr(each.subject, "name", text): each for text, each in quantities_of(self.program).items()
        }

    def _starting_cells(self, draft: RulesDraft, name: str) -> dict[str, Any]:
        if draft.tables:
            with suppress(TableError):
                rows = draft.tables.whole.every_row(draft.runnable, name, draft.answer)
                self.has_table, self.row = True, int(rows.numbers[0]) if self.row is None else self.row
                if len(found := np.flatnonzero(rows.numbers == self.row)):
                    return rows.table.row(int(found[0]))
                if self.row:
                    self.row_fault = (
                        f"{rows.table.name} has no case in row {self.row:,}, so the form starts empty."
                    )
                return {}
        return dict(draft.parsed.examples[0].given) if draft.parsed.examples and self.row is None else {}


def _choices(draft: RulesDraft, declared: Input, named: tuple[str, ...]) -> list[str]:
    if declared.type is Type.BOOLEAN:
        return ["true", "false"]
    choices = [*map(cell, declared.known), *named]
    if draft.tables and declared.type.is_category and declared.name in draft.tables.profiles.names:
        choices += [] if declared.free_text else draft.tables.profiles[declared.name].values[:_MOST_CHOICES]
    return list(dict.fromkeys(choices))[:_MOST_CHOICES]


def _field_fault(declared: Input, text: str, message: str) -> str:
    text = text.strip()
    if declared.type.as_operand is Type.NUMBER:
        if _THOUSANDS.fullmatch(text):
            return f"Leave out the comma: {text.replace(',', '')}"
        if _DECIMAL_COMMA.fullmatch(text):
            return f"Use a point: {text.replace(',', '.')}"
    return f"This is not {message.rpartition(' is not ')[2]}"
