"""The right-hand side of the workbench: the figures, and the panel of whichever tab is open."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from rulegen.check.text_changes import origins_of
from rulegen.errors import RulegenError
from rulegen.explain.single_row import explain
from rulegen.interpreter.arrays import as_number
from rulegen.model import Decision
from rulegen.pages.changes import Changes, changes_between
from rulegen.pages.drafts import Draft
from rulegen.pages.knobs import knobs_of
from rulegen.pages.palette import Palette
from rulegen.pages.plots import degrees_at, plot_of
from rulegen.pages.rendering import render
from rulegen.pages.sheets import Sheet, filed_columns, tried_column
from rulegen.pages.trials import Sample, spread_of


@dataclass(frozen=True)
class Controls:
    """The case that is tried is the table's `row`, with what was typed over it in `case`."""

    tab: str = "rules"
    number: str | None = None
    linked: bool = True  # whether knobs of one value move together
    axis: tuple[float, float] | None = None  # held still during a drag
    row: int | None = None
    case: Mapping[str, str] = field(default_factory=dict)


class Panels:
    def __init__(self, now: Draft, saved: Draft | None, sample: Sample | None, controls: Controls) -> None:
        self.now, self.saved, self.sample, self.controls = now, saved, sample, controls
        self.palette = Palette(now.program)

    def figures(self) -> str:
        scored = self.now.scored
        before = self.saved.performances.get(scored.decision) if self.saved and scored else None
        return self._render("figures", scored=scored, before=before, changes=self._changes)

    def opened(self) -> str:
        tabs = {"rules": self._rules, "moved": self._moved, "simulator": self._simulator, "case": self._case}
        return tabs[self.controls.tab]()

    def _render(self, template: str, **context: Any) -> str:
        shared = {name: getattr(self, name) for name in ("now", "saved", "sample", "controls", "palette")}
        return render(template, **shared, **context)

    def _rules(self) -> str:
        return self._render("tab_rules", sheets=list(map(self._sheet, self.now.program.decisions.values())))

    def _sheet(self, decision: Decision) -> Sheet:
        name = decision.name
        if name not in self.now.trials:
            return Sheet(decision, filed_columns(self.now.program, decision))
        columns = [tried_column("Now", self.now.trials[name], self.now.performances[name])]
        if self.saved and self.saved is not self.now and name in self.saved.trials:
            old = tried_column("Saved", self.saved.trials[name], self.saved.performances[name])
            origins = origins_of(self.saved.program.decisions[name], decision)
            measures = [
                old.measures[origins[at]] if at in origins else None for at in range(len(decision.branches))
            ]
            columns.insert(0, replace(old, measures=measures))
        return Sheet(decision, columns)

    @cached_property
    def _changes(self) -> Changes | None:
        if self.saved is None or self.saved.trial is None or self.now.trial is None:
            return None
        return changes_between(self.saved.trial, self.now.trial)

    def _moved(self) -> str:
        return self._render("tab_moved", changes=self._changes)

    def _simulator(self) -> str:
        knobs = knobs_of(self.now.needed)
        name = self.controls.number if self.controls.number in knobs else next(iter(knobs), None)
        if name is None:
            return self._render("tab_simulator", plot=None)
        plot = plot_of(name, knobs[name], spread_of(name, self.now.trials.values()), self.controls.axis)
        tried = self._tried()
        values = {}
        if explanation := tried["explanation"]:
            values = explanation.inputs | {let.name: let.value for let in explanation.lets}
        value = values.get(name)
        probe = None if value is None else as_number(value)
        tried |= {"value": value, "probe": probe, "degrees": degrees_at(plot, probe)}
        return self._render("tab_simulator", names=list(knobs), plot=plot, **tried)

    def _case(self) -> str:
        return self._render("tab_case", **self._tried())

    def _tried(self) -> dict[str, Any]:
        """The case's cells, and its explanation or else the reason why it has none."""
        needed, trial, row, fault = self.now.needed, self.now.trial, self.controls.row, None
        cells: dict[str, Any] = dict.fromkeys(needed.inputs)
        if trial:
            row = int(trial.rows.numbers[0]) if row is None else row
            found = np.flatnonzero(trial.rows.numbers == row)
            if len(found):
                cells |= trial.rows.table.row(int(found[0]))
            else:
                fault = f"There is no case in row {row} of {trial.rows.table.name}."
        elif self.now.program.examples:
            cells |= dict(self.now.program.examples[0].given)
        cells |= self.controls.case
        try:
            explanation = None if fault else explain(needed, cells)
        except RulegenError as error:
            explanation, fault = None, str(error)
        return {"row": row, "cells": cells, "explanation": explanation, "fault": fault}
