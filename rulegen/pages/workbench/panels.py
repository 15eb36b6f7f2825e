"""The right-hand side of the workbench: the figures, and the panel of whichever tab is open."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from rulegen.check.edits import origins_of
from rulegen.interpreter.numbering import as_number
from rulegen.language.spelling import name_text
from rulegen.model import Decision, Program, Reference
from rulegen.pages.editable_literals import Quantity, quantities_of
from rulegen.pages.headline import run_metrics
from rulegen.pages.palette import Palette
from rulegen.pages.plots import degrees_at, distribution_of, plot_of
from rulegen.pages.rendering import render
from rulegen.pages.rule_table import RuleTable, file_columns, table_column
from rulegen.pages.scorecard import points_curves
from rulegen.pages.segments import segments_of
from rulegen.pages.sentences import Sentences
from rulegen.pages.workbench.column_list import MAX_COLUMNS, column_summary
from rulegen.pages.workbench.drafts import Part, RulesDraft, SuggestionRequest, stale_decisions
from rulegen.pages.workbench.row_lists import PAGE_ROWS, RowList, moved_rows, wrong_rows
from rulegen.pages.workbench.tried_case import TriedCase

# Each tab has a template `tab_NAME`, and a method `_NAME` that gives what that needs.
TABS = {
    "rules": "Rules",
    "suggest": "Suggest",
    "columns": "Columns",
    "results": "Results",
    "rows": "Rows",
    "simulator": "Simulator",
    "case": "Try a case",
    "guide": "Guide",
}
MAX_DECISIONS = 8  # whose rules are listed at once


@dataclass(frozen=True)
class Controls:
    """The settings of the page's controls, each under the `name` of its element."""

    tab: str = "rules"
    decision: str | None = None  # by default, the answer
    first_rule: int = 0  # that is listed, of a long decision
    goal: str = "auto"  # of the suggestions
    new_inputs: bool = True  # whether they may test columns that the file does not declare
    search: str = ""  # for a column
    rows: str = "moved"  # or "wrong"
    move: int | None = None
    page: int = 0
    quantity: str | None = None
    linked: bool = True  # whether literals of one value move together
    axis: tuple[float, float] | None = None  # held still during a drag
    row: int | None = None  # that the tried case starts from
    case: Mapping[str, str] = field(default_factory=dict)  # what was typed over it


class Panels:
    def __init__(self, now: RulesDraft, saved: RulesDraft | None, controls: Controls) -> None:
        self.now, self.saved, self.controls = now, saved, controls
        self.decision = now.parsed.decisions.get(controls.decision or "") or now.parsed.decisions[now.answer]
        self.name, self.run = self.decision.name, now.run(self.decision.name)
        self.palette = Palette(now.parsed, self.run.rows.outcomes_by_size if self.run else ())

    def figures(self) -> str:
        lines = []
        for title, part in self._parts(self.name):
            if run := self.now.run(self.name, part):
                old = self.saved and self.saved.run(self.name, part)
                before = {each.name: each for each in run_metrics(old)} if old else {}
                lines.append((title, run, {each.name: each for each in run_metrics(run)}, before))
        stale = stale_decisions(self.saved.parsed) if self.saved else []
        # An edit makes the counts stale, so the table is compared with the saved file's.
        whole = self.saved and self.saved.run(self.name, "whole")
        signs = whole.warning_signs if whole else []
        return self._render("figures", lines=lines, signs=signs, stale=stale, moved=self._moved)

    def opened(self) -> str:
        tab = self.controls.tab if self.controls.tab in TABS else "rules"
        return self._render(f"tab_{tab}", **getattr(self, f"_{tab}")())

    def row_list(self) -> RowList | None:
        return self._moved if self.controls.rows == "moved" else wrong_rows(self.now, self.name)

    @property
    def suggestion_request(self) -> SuggestionRequest:
        return SuggestionRequest(self.name, self.controls.goal, self.controls.new_inputs)

    def _render(self, template: str, **context: Any) -> str:
        shared = {
            name: getattr(self, name) for name in ("now", "saved", "decision", "run", "controls", "palette")
        }
        return render(f"workbench/{template}", say=Sentences(self.now.parsed), **shared, **context)

    def _parts(self, name: str) -> list[tuple[str, Part]]:
        if self.now.run(name, "held_out"):
            return [("Training", "training"), ("Held out", "held_out")]
        return [("All rows", "training")]

    @cached_property
    def _moved(self) -> RowList | None:
        return moved_rows(self.saved, self.now, self.name) if self.saved else None

    def _rules(self) -> dict[str, Any]:
        decisions = list(self.now.parsed.only(self.name).decisions.values())
        curves = points_curves(self.now.parsed, self.decision, self.run)
        tables = list(map(self._rule_table, decisions[: -MAX_DECISIONS - 1 : -1]))
        return {
            "rule_tables": tables,
            "curves": curves,
            "saved_say": self.saved and Sentences(self.saved.parsed),
        }

    def _rule_table(self, decision: Decision) -> RuleTable:
        name, saved = decision.name, self.saved
        runs = [(title, part, run) for title, part in self._parts(name) if (run := self.now.run(name, part))]
        if not runs:
            return RuleTable(decision, file_columns(self.now.parsed, decision))
        table = RuleTable(decision, [table_column(title, run) for title, _, run in runs])
        old_runs = [
            run for _, part, _ in runs if saved and saved is not self.now and (run := saved.run(name, part))
        ]
        if len(old_runs) < len(runs) or old_runs[0].decision.policy is not decision.policy:
            return table
        old = old_runs[0].decision
        origins, columns = origins_of(old, decision), [table_column("", run) for run in old_runs]
        earlier = []
        for column, current in zip(columns, table.columns, strict=True):
            measures = [
                column.measures[origins[at]] if at in origins else None
                for at in range(len(decision.branches))
            ]
            if column.heading != current.heading:
                measures = [each and replace(each, value=None) for each in measures]
            earlier.append(replace(column, measures=measures))
        gone = sorted(set(range(len(old.rules))) - set(origins.values()))
        removed = [(old.branch_names[at], old.rules[at], columns[0].measures[at]) for at in gone]
        return replace(table, earlier=earlier, removed=removed)

    def _suggest(self) -> dict[str, Any]:
        return {"found": self.now.suggestions.get(self.suggestion_request)}

    def _columns(self) -> dict[str, Any]:
        if self.now.tables is None:
            return {"columns": None}
        profiles, rows = self.now.tables.profiles, self.run.rows if self.run else None
        wanted = self.controls.search.strip().casefold()
        names = [
            name
            for name in profiles.names
            if wanted in name.casefold() and not (rows and name == rows.target)
        ]
        columns = [
            column_summary(profiles[name], self.now, self.decision, rows) for name in names[:MAX_COLUMNS]
        ]
        return {"columns": columns, "more": len(names[MAX_COLUMNS:])}

    def _results(self) -> dict[str, Any]:
        context = {"segments": self.run and segments_of(self.run), "plot": None}
        if self.decision.scored_label is not None:
            text = name_text(self.name)
            context |= self._plot(text, quantities_of(self.now.parsed)[text])
        return context

    def _rows(self) -> dict[str, Any]:
        found, whole = self.row_list(), self.now.run(self.name, "whole")
        if found is None or whole is None:
            return {"found": None}
        rows = found.rows(self.controls.move)
        page = max(0, min(self.controls.page, math.ceil(len(rows) / PAGE_ROWS) - 1))
        shown = rows[page * PAGE_ROWS :][:PAGE_ROWS]
        cells = map(whole.rows.table.row, np.searchsorted(whole.rows.numbers, shown + 1).tolist())
        listed = list(zip(shown.tolist(), cells, strict=True))
        return {"found": found, "size": len(rows), "page": page, "first": page * PAGE_ROWS, "listed": listed}

    def _simulator(self) -> dict[str, Any]:
        every = quantities_of(self.now.parsed)  # by which the server knows a handle again
        quantities = {text: every[text] for text in quantities_of(self.now.parsed.only(self.name))}
        text = (
            self.controls.quantity if self.controls.quantity in quantities else next(iter(quantities), None)
        )
        if text is None:
            return {"plot": None}
        context, tried = self._plot(text, quantities[text]), self._tried(self.now.runnable)
        subject, value = quantities[text].subject, None
        if tried.case and isinstance(subject, Decision):
            value = tried.case.verdicts[subject.name].scores[subject.labels.index(subject.default.label)]
        elif tried.case and not isinstance(subject, Decision):
            value = tried.case.compute(subject)
        probe = None if value is None else as_number(value)
        is_input = isinstance(subject, Reference) and subject.name in self.now.parsed.inputs
        return context | {
            "quantities": list(quantities),
            "tried": tried,
            "value": value,
            "probe": probe,
            "is_input": is_input,
            "degrees": degrees_at(context["plot"], probe) if tried.case else {},
        }

    def _plot(self, text: str, quantity: Quantity) -> dict[str, Any]:
        """`stops` are the saved file's values, to which a handle can return whatever its step."""
        saved = quantities_of(self.saved.parsed).get(text) if self.saved else None
        stops = (
            sorted({each.value for each in saved.literals}) if saved and saved.type is quantity.type else []
        )
        run = self.now.run(quantity.subject.name) if isinstance(quantity.subject, Decision) else self.run
        data = distribution_of(quantity.subject, [run] if run else [])
        return {"plot": plot_of(quantity, data, stops, self.controls.axis), "stops": stops, "quantity": text}

    def _case(self) -> dict[str, Any]:
        return {"tried": self._tried(self.now.program)}

    def _tried(self, program: Program) -> TriedCase:
        return TriedCase(self.now, program.only(self.name), self.controls.row, self.controls.case)

    def _guide(self) -> dict[str, Any]:
        return {}
