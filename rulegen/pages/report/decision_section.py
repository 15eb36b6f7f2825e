"""What the report shows of one decision."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rulegen.errors import TableError
from rulegen.evaluation.by_group import AnyPerformance
from rulegen.evaluation.classification import Performance, measure
from rulegen.evaluation.tally import Tally
from rulegen.limits import MAX_CLASSES
from rulegen.model import Decision, Program, Value
from rulegen.model.seal import is_stale
from rulegen.pages.decision_run import DecisionRun, EvaluationRows
from rulegen.pages.headline import KeyFigure, metrics_of, run_metrics
from rulegen.pages.markup import class_name
from rulegen.pages.report.flow import Flow, flow_of
from rulegen.pages.rule_table import RuleTable, file_columns, file_positive, rows_by_outcome, table_column
from rulegen.pages.scorecard import PointsCurves, points_curves
from rulegen.pages.segments import Segments, rule_segments, segments_of


@dataclass(frozen=True)
class DecisionSection:
    """Its figures are the table's or, with no table, those that follow from the file's counts."""

    decision: Decision
    rule_table: RuleTable
    curves: PointsCurves | None
    performance: AnyPerformance | None = None
    positive: Value | None = None
    metrics: tuple[KeyFigure, ...] = ()
    segments: Segments | None = None
    is_training: bool = False

    @property
    def only_ranks(self) -> bool:
        """Whether every rule gives the same label, so that all they tell is each one's rate."""
        is_ranked = self.segments is not None and self.segments.is_by_rule and len(self.segments.segments) > 1
        return is_ranked and len({rule.label for rule in self.decision.branches}) == 1

    @property
    def headline(self) -> tuple[KeyFigure, ...]:
        if not self.only_ranks:
            return self.metrics
        assert self.segments is not None and self.segments.curve is not None
        curve = self.segments.curve
        meaning = f"of the {class_name(self.positive)} rows, where guessing would find 10%."
        found = float(np.interp(0.1, [0, *curve.flagged], [0, *curve.recall]))
        auc = (each for each in self.metrics if each.name == "AUC")
        return (*auc, KeyFigure("Found in the riskiest tenth", found, "share", 1, meaning))

    @cached_property
    def flow(self) -> Flow | None:
        columns = self.rule_table.columns
        is_whole = columns and all(columns[-1].measures) and not columns[-1].is_stale
        return flow_of(self.decision, columns[-1].rows) if is_whole else None


def section_from_table(program: Program, run: DecisionRun) -> DecisionSection:
    decision, rows = run.decision, run.rows
    _refuse_identifiers(decision, rows)
    # The file's counts of this very table would only repeat the table's column.
    is_repeat = run.performance is not None and run.performance.is_training
    columns = [] if is_repeat else file_columns(program, decision, rows.positive)
    return DecisionSection(
        decision,
        RuleTable(decision, [*columns, table_column(f"On {rows.table.name}", run)]),
        points_curves(program, decision, run),
        run.performance,
        rows.positive,
        tuple(run_metrics(run)),
        segments_of(run),
        run.performance is not None and run.is_on_counted_rows,
    )


def section_from_file(program: Program, decision: Decision) -> DecisionSection:
    rule_table = RuleTable(decision, file_columns(program, decision))
    section = DecisionSection(decision, rule_table, points_curves(program, decision, None))
    if (performance := _file_performance(program, decision)) is None:
        return section
    positive, rows = file_positive(decision), rule_table.columns[0].rows
    return replace(
        section,
        performance=performance,
        positive=positive,
        metrics=tuple(metrics_of(decision, performance, positive)),
        segments=rule_segments(performance, positive, rows, None)
        if decision.policy.is_ordered and positive is not None
        else None,
        is_training=True,
    )


def _file_performance(program: Program, decision: Decision) -> Performance | None:
    """A scorecard's counts overlap, and a number's have no errors, so neither gives figures of the whole."""
    if not decision.labels or decision.policy.is_additive or is_stale(program, decision.name):
        return None
    counts = [rows_by_outcome(decision, rule) for rule in decision.branches]
    is_whole = all(
        each or (rule.outcome_counts and not rule.outcome_counts.total)
        for each, rule in zip(counts, decision.branches, strict=True)
    )
    outcomes = tuple(dict.fromkeys([*decision.labels, *(outcome for each in counts for outcome in each)]))
    weights = np.array([[each.get(outcome, 0.0) for outcome in outcomes] for each in counts])
    if not is_whole or not weights.any():
        return None
    rows = np.diff(np.round(weights.sum(axis=1).cumsum()), prepend=0).clip(weights.any(axis=1))
    counted = decision.counted
    table, target = (counted.table, counted.target) if counted else ("the counted table", None)
    return measure(
        program.only(decision.name), Tally(outcomes, weights, rows), table, target or decision.name
    )


def _refuse_identifiers(decision: Decision, rows: EvaluationRows) -> None:
    """The page lists the outcomes, so a column of names or numbers of customers must not pass for them."""
    if outcomes := rows.outcomes:
        others = len(outcomes.labels) - len(decision.labels)
        if others > min(MAX_CLASSES, max(10, len(outcomes.classes) / 4)):
            raise TableError(
                f"Column {outcomes.name!r} has {others:,} values that are not the rules' answers, so a "
                "report of them would show single rows. Name the column of outcomes with --target."
            )
