"""The report, one self-contained page for a reviewer, and the rules table that a notebook shows."""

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
from rulegen.pages.chain import chain_of
from rulegen.pages.flow import Flow, flow_of
from rulegen.pages.gains import Gains, gains_of
from rulegen.pages.importance import importance_of
from rulegen.pages.knobs import Corner, knobs_of
from rulegen.pages.palette import Palette
from rulegen.pages.plots import Plot, plot_of
from rulegen.pages.rendering import render
from rulegen.pages.sheets import Sheet, filed_columns, tried_column
from rulegen.pages.trials import Sample, Trial, spread_of
from rulegen.tables import ReadOptions

MAX_THRESHOLD_PLOTS = 6
MAX_CONFUSIONS = 20


@dataclass(frozen=True)
class Chapter:
    """One decision. Its figures are the table's or, with no table, those of the file's counts."""

    decision: Decision
    seal: str
    sheet: Sheet
    flow: Flow | None
    performance: Performance | None
    gains: Gains | None

    @property
    def largest_confusions(self) -> list[tuple[float, Value, Value]]:
        """Rows, their outcome and their answer, for where a whole matrix is too large."""
        assert self.performance is not None
        cells = (
            (rows, outcome, said)
            for outcome, row in zip(self.performance.outcomes, self.performance.confusion, strict=True)
            for said, rows in zip(self.performance.labels, row, strict=True)
            if rows and said != outcome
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
    sample = None if table is None else Sample(table, target, weights, ReadOptions(**reading))
    trials = {
        name: sample.trial(shown, name, name == answer, ranked=True) for name in shown.decisions if sample
    }
    chapters = {name: _chapter(shown, each, trials.get(name)) for name, each in shown.decisions.items()}
    rules = [rule for each in shown.decisions.values() for rule in each.rules]
    page = Report(
        render(
            "report",
            title=title or f"Rules for {answer}",
            program=shown,
            table=trials[answer].rows.table if trials else None,
            chapters=list(chapters.values()),
            answer=chapters[answer],
            size={"rules": len(rules), "tests": sum(len([*tests_in(rule.normal)]) for rule in rules)},
            chain=chain_of(shown),
            importance=importance_of(shown.only(answer), trials[answer].evaluation if trials else None),
            plots=_plots(shown, list(trials.values())),
            findings=check(program),
            palette=Palette(shown),
        )
    )
    notes = [note for trial in trials.values() for note in trial.rows.table.notes]
    notes += [note for each in chapters.values() if each.performance for note in each.performance.notes]
    page.notes = tuple(dict.fromkeys(notes))
    return page


def rules_html(program: Program) -> str:
    """A fragment with its own styles, to stand in another page."""
    sheets = [Sheet(each, filed_columns(program, each)) for each in program.decisions.values()]
    return render("notebook", program=program, sheets=sheets, palette=Palette(program))


def _chapter(program: Program, decision: Decision, trial: Trial | None) -> Chapter:
    columns = filed_columns(program, decision)
    performance = filed = _filed_performance(program, decision)
    if trial:
        _refuse_identities(trial)
        performance = trial.performance(program)
        columns.append(tried_column(f"On {trial.rows.table.name}", trial, performance))
    is_whole = columns and all(columns[-1].measures) and not columns[-1].is_stale
    return Chapter(
        decision,
        seal_of(program, decision.name),
        Sheet(decision, columns),
        flow_of(decision, columns[-1].rows) if is_whole else None,
        performance,
        gains_of(performance, filed) if performance else None,
    )


def _refuse_identities(trial: Trial) -> None:
    """The page lists the outcomes, so a column of names or numbers of customers must not pass for them."""
    if outcomes := trial.rows.outcomes:
        others = len(outcomes.labels) - len(trial.evaluation.decision.labels)
        if others > min(MAX_CLASSES, max(10, len(outcomes.classes) / 4)):
            raise TableError(
                f"Column {outcomes.name!r} has {others:,} values that are not the rules' answers, so a "
                "report of them would show single rows. Name the column of outcomes with --target."
            )


def _filed_performance(program: Program, decision: Decision) -> Performance | None:
    counts = [rows_by_label(decision, rule) for rule in decision.branches]
    if None in counts or is_stale(program, decision.name) or not np.any(weights := np.array(counts)):
        return None
    tally = Tally(decision.labels, weights, np.ceil(weights.sum(axis=1)))
    table = decision.counted.table if decision.counted else "the counted table"
    return measure(program.only(decision.name), tally, table, decision.name)


def _plots(program: Program, trials: list[Trial]) -> dict[str, list[Plot]]:
    """Every number with terms and, if there is a table to show them on, the most tested of the others."""
    plots: dict[str, list[Plot]] = {"terms": [], "thresholds": []}
    for name, knobs in sorted(knobs_of(program).items(), key=lambda item: -len(item[1])):
        kind = "terms" if isinstance(knobs[0], Corner) else "thresholds"
        if kind == "terms" or (trials and len(plots[kind]) < MAX_THRESHOLD_PLOTS):
            plots[kind].append(plot_of(name, knobs, spread_of(name, trials)))
    return plots
