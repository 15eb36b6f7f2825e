"""Gather the figures of a report, which is one self-contained page for a reviewer."""

from dataclasses import dataclass
from heapq import nlargest
from typing import Any

import numpy as np

from rulegen.check.check import check
from rulegen.errors import TableError
from rulegen.evaluation.classification import Performance, measure
from rulegen.evaluation.tally import Tally
from rulegen.limits import MAX_CLASSES
from rulegen.model import Decision, Program, Value, tests_in
from rulegen.model.counts import rows_by_label
from rulegen.model.seal import is_stale, seal_of
from rulegen.pages.editable_literals import Corner, editable_literals
from rulegen.pages.palette import Palette
from rulegen.pages.plots import Plot, plot_of
from rulegen.pages.rendering import render
from rulegen.pages.report.chain import chain_of
from rulegen.pages.report.flow import Flow, flow_of
from rulegen.pages.report.gains import Gains, gains_of
from rulegen.pages.report.importance import importance_of
from rulegen.pages.rule_table import RuleTable, file_columns, table_column
from rulegen.pages.table_evaluation import DecisionRun, EvaluationTable, distribution_of
from rulegen.tables import ReadOptions

MAX_THRESHOLD_PLOTS = 6
MAX_CONFUSIONS = 20


@dataclass(frozen=True)
class DecisionSection:
    """One decision. Its figures are the table's or, with no table, those of the file's counts."""

    decision: Decision
    seal: str
    rule_table: RuleTable
    flow: Flow | None
    performance: Performance | None
    gains: Gains | None

    @property
    def largest_confusions(self) -> list[tuple[float, Value, Value]]:
        """Rows, their outcome and their answer, for where a whole matrix is too large."""
        assert self.performance is not None
        cells = (
            (rows, outcome, predicted)
            for outcome, row in zip(self.performance.outcomes, self.performance.confusion, strict=True)
            for predicted, rows in zip(self.performance.labels, row, strict=True)
            if rows and predicted != outcome
        )
        return nlargest(MAX_CONFUSIONS, cells, key=lambda cell: cell[0])


class Report(str):
    """The page. Its `notes` on the table may quote cells, and so are not part of it."""

    notes: tuple[str, ...] = ()


def report(
    program: Program,
    table: Any = None,
    *,
    target: str | None = None,
    decision: str | None = None,
    weights: str | None = None,
    title: str | None = None,
    **reading: Any,
) -> Report:
    """Of one decision and what it builds on or, by default, of the whole file."""
    shown = program if decision is None and target is None else program.only(decision)
    answer = shown.answers[-1]
    source = None if table is None else EvaluationTable(table, target, weights, ReadOptions(**reading))
    runs = {name: source.run(shown, name, name == answer, ranked=True) for name in shown.decisions if source}
    sections = {name: _section(shown, each, runs.get(name)) for name, each in shown.decisions.items()}
    rules = [rule for each in shown.decisions.values() for rule in each.rules]
    page = Report(
        render(
            "report",
            title=title or f"Rules for {answer}",
            program=shown,
            table=runs[answer].rows.table if runs else None,
            sections=list(sections.values()),
            answer=sections[answer],
            size={"rules": len(rules), "tests": sum(len([*tests_in(rule.normal)]) for rule in rules)},
            chain=chain_of(shown),
            importance=importance_of(shown.only(answer), runs[answer].evaluation if runs else None),
            plots=_plots(shown, list(runs.values())),
            findings=check(program),
            palette=Palette(shown),
        )
    )
    notes = [note for run in runs.values() for note in run.rows.table.notes]
    notes += [note for each in sections.values() if each.performance for note in each.performance.notes]
    page.notes = tuple(dict.fromkeys(notes))
    return page


def rules_html(program: Program) -> str:
    """A fragment with its own styles, to stand in another page."""
    rule_tables = [RuleTable(each, file_columns(program, each)) for each in program.decisions.values()]
    return render("notebook", program=program, rule_tables=rule_tables, palette=Palette(program))


def _section(program: Program, decision: Decision, run: DecisionRun | None) -> DecisionSection:
    columns = file_columns(program, decision)
    performance = filed = _file_performance(program, decision)
    if run:
        _refuse_identities(run)
        performance = run.performance(program)
        columns.append(table_column(f"On {run.rows.table.name}", run, performance))
    is_whole = columns and all(columns[-1].measures) and not columns[-1].is_stale
    return DecisionSection(
        decision,
        seal_of(program, decision.name),
        RuleTable(decision, columns),
        flow_of(decision, columns[-1].rows) if is_whole else None,
        performance,
        gains_of(performance, filed) if performance else None,
    )


def _refuse_identities(run: DecisionRun) -> None:
    """The page lists the outcomes, so a column of names or numbers of customers must not pass for them."""
    if outcomes := run.rows.outcomes:
        others = len(outcomes.labels) - len(run.evaluation.decision.labels)
        if others > min(MAX_CLASSES, max(10, len(outcomes.classes) / 4)):
            raise TableError(
                f"FigureColumn {outcomes.name!r} has {others:,} values that are not the rules' answers, so a "
                "report of them would show single rows. Name the column of outcomes with --target."
            )


def _file_performance(program: Program, decision: Decision) -> Performance | None:
    counts = [rows_by_label(decision, rule) for rule in decision.branches]
    if None in counts or is_stale(program, decision.name) or not np.any(weights := np.array(counts)):
        return None
    tally = Tally(decision.labels, weights, np.ceil(weights.sum(axis=1)))
    table = decision.counted.table if decision.counted else "the counted table"
    return measure(program.only(decision.name), tally, table, decision.name)


def _plots(program: Program, runs: list[DecisionRun]) -> dict[str, list[Plot]]:
    """Every number with terms and, if there is a table to show them on, the most tested of the others."""
    plots: dict[str, list[Plot]] = {"terms": [], "thresholds": []}
    for name, literals in sorted(editable_literals(program).items(), key=lambda item: -len(item[1])):
        kind = "terms" if isinstance(literals[0], Corner) else "thresholds"
        if kind == "terms" or (runs and len(plots[kind]) < MAX_THRESHOLD_PLOTS):
            plots[kind].append(plot_of(name, literals, distribution_of(name, runs)))
    return plots
