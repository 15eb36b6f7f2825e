"""The right-hand side of the workbench: the figures, and the panel of whichever tab is open."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from rulegen.check.edits import origins_of
from rulegen.errors import RulegenError
from rulegen.explain.single_row import explain
from rulegen.interpreter.arrays import as_number
from rulegen.model import Decision
from rulegen.pages.editable_literals import editable_literals
from rulegen.pages.palette import Palette
from rulegen.pages.plots import degrees_at, plot_of
from rulegen.pages.rendering import render
from rulegen.pages.rule_table import RuleTable, file_columns, table_column
from rulegen.pages.table_evaluation import EvaluationTable, distribution_of
from rulegen.pages.workbench.drafts import RulesDraft
from rulegen.pages.workbench.moved_rows import MovedRows, moved_rows


@dataclass(frozen=True)
class Controls:
    """The case that is tried is the table's `row`, with what was typed over it in `case`."""

    tab: str = "rules"
    number: str | None = None
    linked: bool = True  # whether literals of one value move together
    axis: tuple[float, float] | None = None  # held still during a drag
    row: int | None = None
    case: Mapping[str, str] = field(default_factory=dict)


class Panels:
    def __init__(
        self, now: RulesDraft, saved: RulesDraft | None, source: EvaluationTable | None, controls: Controls
    ) -> None:
        self.now, self.saved, self.source, self.controls = now, saved, source, controls
        self.palette = Palette(now.program)

    def figures(self) -> str:
        scored = self.now.scored
        before = self.saved.performances.get(scored.decision) if self.saved and scored else None
        return self._render("figures", scored=scored, before=before, changes=self._changes)

    def opened(self) -> str:
        tabs = {"rules": self._rules, "moved": self._moved, "simulator": self._simulator, "case": self._case}
        return tabs[self.controls.tab]()

    def _render(self, template: str, **context: Any) -> str:
        shared = {name: getattr(self, name) for name in ("now", "saved", "source", "controls", "palette")}
        return render(template, **shared, **context)

    def _rules(self) -> str:
        return self._render(
            "tab_rules", rule_tables=list(map(self._rule_table, self.now.program.decisions.values()))
        )

    def _rule_table(self, decision: Decision) -> RuleTable:
        name = decision.name
        if name not in self.now.runs:
            return RuleTable(decision, file_columns(self.now.program, decision))
        columns = [table_column("Now", self.now.runs[name], self.now.performances[name])]
        if self.saved and self.saved is not self.now and name in self.saved.runs:
            old = table_column("Saved", self.saved.runs[name], self.saved.performances[name])
            origins = origins_of(self.saved.program.decisions[name], decision)
            measures = [
                old.measures[origins[at]] if at in origins else None for at in range(len(decision.branches))
            ]
            columns.insert(0, replace(old, measures=measures))
        return RuleTable(decision, columns)

    @cached_property
    def _changes(self) -> MovedRows | None:
        if self.saved is None or self.saved.run is None or self.now.run is None:
            return None
        return moved_rows(self.saved.run, self.now.run)

    def _moved(self) -> str:
        return self._render("tab_moved", changes=self._changes)

    def _simulator(self) -> str:
        literals = editable_literals(self.now.needed)
        name = self.controls.number if self.controls.number in literals else next(iter(literals), None)
        if name is None:
            return self._render("tab_simulator", plot=None)
        plot = plot_of(
            name, literals[name], distribution_of(name, self.now.runs.values()), self.controls.axis
        )
        tried = self._tried()
        values = {}
        if explanation := tried["explanation"]:
            values = explanation.inputs | {let.name: let.value for let in explanation.lets}
        value = values.get(name)
        probe = None if value is None else as_number(value)
        tried |= {"value": value, "probe": probe, "degrees": degrees_at(plot, probe)}
        return self._render("tab_simulator", names=list(literals), plot=plot, **tried)

    def _case(self) -> str:
        return self._render("tab_case", **self._tried())

    def _tried(self) -> dict[str, Any]:
        """The case's cells, and its explanation or else the reason why it has none."""
        needed, run, row, fault = self.now.needed, self.now.run, self.controls.row, None
        cells: dict[str, Any] = dict.fromkeys(needed.inputs)
        if run:
            row = int(run.numbers[0]) if row is None else row
            found = np.flatnonzero(run.numbers == row)
            if len(found):
                cells |= run.rows.table.row(int(found[0]))
            else:
                fault = f"There is no case in row {row} of {run.rows.table.name}."
        elif self.now.program.examples:
            cells |= dict(self.now.program.examples[0].given)
        cells |= self.controls.case
        try:
            explanation = None if fault else explain(needed, cells)
        except RulegenError as error:
            explanation, fault = None, str(error)
        return {"row": row, "cells": cells, "explanation": explanation, "fault": fault}
