"""The Case tab: a form of inputs, filled from a row or by hand, and the explanation of its answer."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from rulegen.errors import CountsError, TableError
from rulegen.explain.explanation import Contribution, DecisionTrace, Explanation
from rulegen.explain.rounding import rounded_sum
from rulegen.explain.single_row import explain_case
from rulegen.interpreter.inputs import Values, cell_readers
from rulegen.interpreter.row import Case
from rulegen.model import Input, Program, Type, Value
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

    def contributions(self, step: DecisionTrace) -> tuple[list[Contribution], float | None]:
        """Those of a scorecard, from its start, and their total, rounded so that they still add up."""
        assert self.explanation is not None
        parts = sorted(step.contributions, key=lambda each: each.rule != "start")
        amounts = [each.amount for each in parts if each.amount is not None]
        if step.total is None or len(amounts) < len(parts) or step.scores[2:]:
            return parts, step.total
        amounts, total = rounded_sum(amounts, step.total, self.explanation.thresholds)
        return [replace(each, amount=amount) for each, amount in zip(parts, amounts, strict=True)], total

    def shortened(self, name: str, value: Value | None) -> Value | None:
        """A computed number has few digits, but enough to show on which side of each threshold it lies."""
        if self.explanation is None or not isinstance(value, float) or name in self.program.inputs:
            return value
        return self.explanation.rounded(value)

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
