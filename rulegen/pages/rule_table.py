"""The rules table: a decision's branches, beside columns of figures."""

from collections.abc import Sequence
from dataclasses import dataclass

from rulegen.evaluation.classification import Performance
from rulegen.evaluation.metrics import Interval
from rulegen.model import Decision, Program, Value
from rulegen.model.seal import is_stale
from rulegen.pages.table_evaluation import DecisionRun


@dataclass(frozen=True)
class RuleMeasure:
    rows: float
    rate: float | None = None
    interval: Interval | None = None


@dataclass(frozen=True)
class FigureColumn:
    """A measure for each branch that has one. A rate is of the rule's label, or else of `outcome`."""

    title: str
    measures: Sequence[RuleMeasure | None]
    has_rates: bool = True
    outcome: Value | None = None
    is_stale: bool = False

    @property
    def rows(self) -> list[float]:
        return [each.rows if each else 0.0 for each in self.measures]


@dataclass(frozen=True)
class RuleTable:
    decision: Decision
    columns: Sequence[FigureColumn]

    @property
    def most_rows(self) -> list[float]:
        """For each column, the rows that fill a bar."""
        return [max(column.rows) or 1.0 for column in self.columns]


def file_columns(program: Program, decision: Decision) -> list[FigureColumn]:
    """The file's own counts, if it has any."""
    counts = [rule.counts for rule in decision.branches]
    measures = [
        RuleMeasure(each.total, each.hits / each.total if each.total else None) if each else None
        for each in counts
    ]
    stale = is_stale(program, decision.name)
    return [FigureColumn(f"In the file{', stale' * stale}", measures, is_stale=stale)] if any(counts) else []


def table_column(title: str, run: DecisionRun, performance: Performance | None) -> FigureColumn:
    if performance is None:
        return FigureColumn(
            title, [RuleMeasure(rows) for rows in run.tally.weights.sum(axis=1).tolist()], False
        )
    measures = [RuleMeasure(rule.rows, rule.rate, rule.interval) for rule in performance.rules]
    return FigureColumn(
        title, measures, outcome=performance.rules[0].outcome if performance.is_cross else None
    )
