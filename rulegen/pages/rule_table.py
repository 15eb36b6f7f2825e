"""The rules table: a decision's branches, beside columns of figures."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

from rulegen.evaluation.classification import Performance, RuleFigures
from rulegen.evaluation.metrics import Interval, share_of
from rulegen.evaluation.regression import NumericPerformance
from rulegen.model import Decision, Formula, Program, Rule, Value
from rulegen.model.counts import rows_by_label
from rulegen.model.seal import is_stale
from rulegen.pages.decision_run import DecisionRun
from rulegen.pages.markup import class_name, longest_word, plain
from rulegen.pages.scorecard import constant_amount, subjects_of
from rulegen.pages.table_evaluation import rarer_of

_LONGEST_HEADING = 10  # characters of an outcome that can head a narrow column


@dataclass(frozen=True)
class RuleMeasure:
    """`value` is a rate, or else the mean of a number."""

    rows: float
    value: float | None = None
    interval: Interval | None = None


@dataclass(frozen=True)
class FigureColumn:
    """A measure for each branch that has one. A rate is of `outcome`, or else of the rule's own label.

    With two outcomes it is always of the rarer: "43% churned" says more than "No, and right 57% of the time".
    """

    title: str
    measures: Sequence[RuleMeasure | None]
    outcome: Value | None = None
    is_mean: bool = False
    is_stale: bool = False
    is_of_points: bool = False  # points may count against their label, so its rate is no rate of being right

    @cached_property
    def has_values(self) -> bool:
        return any(each and each.value is not None for each in self.measures)

    @property
    def heading(self) -> str:
        if self.outcome is None:
            return "Mean outcome" if self.is_mean else "Had label" if self.is_of_points else "Right"
        name = class_name(self.outcome)
        return f"Were {name}" if len(name) <= _LONGEST_HEADING else "Rate"

    @property
    def rows(self) -> list[float]:
        return [each.rows if each else 0.0 for each in self.measures]

    @cached_property
    def most_rows(self) -> float:
        return max(self.rows) or 1.0


@dataclass(frozen=True)
class RuleTable:
    """`earlier` has, for each column, the figures of the saved file, in the order of today's branches."""

    decision: Decision
    columns: Sequence[FigureColumn]
    earlier: Sequence[FigureColumn] = ()
    removed: Sequence[tuple[str, Rule, RuleMeasure | None]] = ()  # the saved file's rules that are gone

    @property
    def width(self) -> int:
        """About how many pixels its columns need, in a wide font. With fewer, each rule becomes a card."""
        decision = self.decision
        answers = [*map(plain, decision.labels), "answer"] if decision.scale is None else ["up to +100"]
        texts = sum(9 * longest_word(each) for each in (decision.branch_names, decision.reads, answers))
        if decision.scale and decision.labels[2:]:  # a label stands beside the points
            texts += 24 + min(9 * max(len(plain(each)) for each in decision.labels), 130)
        return max(540, 30 + texts + sum(72 * (1 + column.has_values) for column in self.columns))

    def largest(self, most: int) -> list[int]:
        """The rules with most rows, in file order."""
        rows = self.columns[-1].rows if self.columns else [0.0] * len(self.decision.rules)
        return sorted(sorted(range(len(self.decision.rules)), key=lambda at: -rows[at])[:most])

    def groups(self, rules: Iterable[int]) -> list[tuple[tuple[Formula, ...], list[int]]]:
        """These rules and the default. A scorecard's stand under what they read, single inputs first."""
        default = len(self.decision.rules)
        if not self.decision.policy.is_additive:
            return [((), [*rules, default])]
        subjects = {at: subjects_of(self.decision, at) for at in rules}
        places = {key: at for at, key in enumerate(dict.fromkeys(map(frozenset, subjects.values())))}
        order = sorted(subjects, key=lambda at: (len(subjects[at]) > 1, places[frozenset(subjects[at])]))
        found = [list(group) for _, group in groupby(order, key=lambda at: frozenset(subjects[at]))]
        return [((), [default]), *((subjects[group[0]], group) for group in found)]

    @cached_property
    def amounts(self) -> list[float | None]:
        """What each rule of a scorecard adds, if that is a constant."""
        return [constant_amount(self.decision, rule) for rule in self.decision.branches]

    @cached_property
    def largest_amount(self) -> float:
        return max((abs(each or 0.0) for each in self.amounts[:-1]), default=0.0) or 1.0


def file_positive(decision: Decision) -> Value | None:
    """The rarer of two outcomes in the file's own counts."""
    sizes: dict[Value, float] = {}
    for rule in [decision.default] if decision.policy.is_additive else decision.branches:
        for outcome, rows in rows_by_outcome(decision, rule).items():
            sizes[outcome] = sizes.get(outcome, 0.0) + rows
    return rarer_of(sizes, sizes.values())


def rows_by_outcome(decision: Decision, rule: Rule) -> dict[Value, float]:
    """A rule's counts in the file, if they give the outcome of every row."""
    if rule.outcome_counts:
        return dict(rule.outcome_counts.rows)
    return dict(zip(decision.labels, rows_by_label(decision, rule) or (), strict=False))


def file_columns(program: Program, decision: Decision, positive: Value | None = None) -> list[FigureColumn]:
    """The file's own counts, if it has any."""
    if not any(rule.any_counts for rule in decision.branches):
        return []
    outcome = file_positive(decision)
    outcome = outcome if positive is None or outcome is None else positive
    is_mean = outcome is None and any(rule.outcome_counts for rule in decision.branches)

    def measure(rule: Rule) -> RuleMeasure | None:
        if not (counts := rule.any_counts):
            return None
        if outcome is not None:
            rows = rows_by_outcome(decision, rule)
            return RuleMeasure(counts.total, share_of(rows.get(outcome, 0), counts.total) if rows else None)
        if rule.counts:
            return RuleMeasure(counts.total, share_of(rule.counts.hits, counts.total))
        return RuleMeasure(counts.total, rule.outcome_counts.mean if rule.outcome_counts else None)

    stale, measures = is_stale(program, decision.name), list(map(measure, decision.branches))
    return [
        _marked_as_points(
            decision, FigureColumn(f"In the file{', stale' * stale}", measures, outcome, is_mean, stale)
        )
    ]


def table_column(title: str, run: DecisionRun) -> FigureColumn:
    performance, positive, rows = run.performance, run.rows.positive, run.branch_rows
    if performance is None:
        return FigureColumn(title, list(map(RuleMeasure, rows)))
    if isinstance(performance, NumericPerformance):
        measures = list(map(RuleMeasure, rows, (rule.mean for rule in performance.rules)))
        return FigureColumn(title, measures, positive, is_mean=positive is None)
    outcome = performance.rules[0].outcome if performance.is_cross and positive is None else positive
    measures = [_measure(performance, *each, outcome) for each in zip(performance.rules, rows, strict=True)]
    return _marked_as_points(run.decision, FigureColumn(title, measures, outcome))


def _marked_as_points(decision: Decision, column: FigureColumn) -> FigureColumn:
    """A scorecard's `start` may give points to every label, so it has no rate of its own label."""
    if decision.scale is None or column.outcome is not None:
        return column
    *rules, start = column.measures
    return replace(column, measures=[*rules, start and RuleMeasure(start.rows)], is_of_points=True)


def _measure(performance: Performance, rule: RuleFigures, rows: int, outcome: Value | None) -> RuleMeasure:
    if outcome is None or outcome == rule.outcome or rule.interval is None:
        return RuleMeasure(rows, rule.rate, rule.interval)
    rate = rule.by_outcome[performance.outcomes.index(outcome)] / sum(rule.by_outcome)
    is_complement = math.isclose(rate + (rule.rate or 0.0), 1)
    return RuleMeasure(rows, rate, (1 - rule.interval[1], 1 - rule.interval[0]) if is_complement else None)
