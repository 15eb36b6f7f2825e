"""Measure a decision in each group of a table's rows, and compare how often the groups are flagged."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from rulegen.errors import OptionError
from rulegen.evaluation.classification import Performance, measure
from rulegen.evaluation.counting_table import read_needed
from rulegen.evaluation.groups import BLANK_GROUP, group_rows
from rulegen.evaluation.metrics import share_of
from rulegen.evaluation.metrics_text import decimal_text
from rulegen.evaluation.outcome_reading import (
    read_labelled,
    read_numeric_outcomes,
    target_column,
    weight_inputs,
    weights_in,
)
from rulegen.evaluation.regression import NumericPerformance, measure_number
from rulegen.evaluation.source_rows import rows_among
from rulegen.evaluation.tally import tally_rows
from rulegen.interpreter.arrays import Array
from rulegen.interpreter.columns import Evaluation
from rulegen.language.phrases import class_text
from rulegen.language.spelling import name_text
from rulegen.model import Label, Program
from rulegen.results import Result
from rulegen.tables import ReadOptions, Table
from rulegen.text import aligned, did_you_mean, one_line, percent, significant

AnyPerformance = Performance | NumericPerformance
# A smaller group has no ratio, unless nearly all are as small: its rate would be mostly noise.
_FEWEST_COMPARED = 30


@dataclass(frozen=True)
class GroupFigures:
    """`flag_rate` is the share of its rows with the flagged label, and `ratio` that over the highest."""

    name: str
    performance: AnyPerformance
    flag_rate: float | None
    ratio: float | None

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "flag_rate": self.flag_rate,
            "ratio": self.ratio,
        } | self.performance.to_dict()


@dataclass(frozen=True)
class GroupedPerformance(Result):
    overall: AnyPerformance
    by: str
    flagged: Label | None  # None for a number
    groups: tuple[GroupFigures, ...]

    @property
    def notes(self) -> tuple[str, ...]:
        return self.overall.notes

    @property
    def flag_rate_ratio(self) -> float | None:
        """The lowest flag rate over the highest."""
        return min((each.ratio for each in self.groups if each.ratio is not None), default=None)

    def to_dict(self) -> dict[str, Any]:
        own = {"by": self.by, "flagged": self.flagged, "flag_rate_ratio": self.flag_rate_ratio}
        return self.overall.to_dict() | own | {"groups": [each.to_dict() for each in self.groups]}

    def __str__(self) -> str:
        figures = [self._figures(each) for each in self.groups]
        headings = [name for name in figures[0] if any(row[name] != "-" for row in figures)]
        rows = (
            [one_line(group.name), *(row[name] for name in headings)]
            for group, row in zip(self.groups, figures, strict=True)
        )
        lines = aligned([[name_text(self.by), *headings], *rows], slice(1, None))
        if self.flagged is not None and self.flag_rate_ratio is not None:
            ratio = f"The lowest flag rate is {self.flag_rate_ratio:.2f} of the highest."
            lines += ["", f"Flagged rows are given {class_text(self.flagged)}. {ratio}"]
        return "\n".join([str(self.overall), "", *lines])

    def _figures(self, group: GroupFigures) -> dict[str, str]:
        found = group.performance
        start = {"rows": f"{found.rows:,}", "AUC": decimal_text(found.auc)}
        if isinstance(found, NumericPerformance):
            means = {
                "predicted": found.mean_prediction,
                "actual": found.mean,
                "MAE": found.mae,
                "baseline": found.baseline_mae,
            }
            return (
                start
                | {name: significant(each) for name, each in means.items()}
                | {"R²": decimal_text(found.r2)}
            )
        own = next((each for each in found.classes if each.label == self.flagged), None)
        shares = {
            "accuracy": found.accuracy,
            "baseline": found.baseline,
            "actual rate": own.rows / found.total if own else None,
            "precision": own.precision if own else None,
            "recall": own.recall if own else None,
            "flag rate": group.flag_rate,
        }
        ratio = decimal_text(group.ratio, 2)
        return start | {name: percent(share) for name, share in shares.items()} | {"ratio": ratio}


def evaluate_by(
    program: Program,
    table: Any,
    by: str,
    period: str | None,
    positive: object,
    target: str | None,
    weights: str | None,
    options: ReadOptions,
) -> GroupedPerformance:
    """The flagged label is `positive`, or else the one that is given least often."""
    decision = program.decision()
    cells = read_needed(table, [*program.inputs, by, weights, target or decision.target], options)
    column = target_column(decision, cells, target, weights)
    if decision.policy.gives_number:
        read, actual, classes = read_numeric_outcomes(cells, program, column, options, weight_inputs(weights))
        amounts = weights_in(read, weights)
        usable = np.isfinite(actual + _evaluation(program, read).predictions())
    else:
        labelled = read_labelled(cells, program, column, weights, options)
        assert labelled.outcomes is not None
        read, amounts, outcomes = labelled.table, labelled.weights, labelled.outcomes
        usable = np.ones(read.height, np.bool_)
    usable &= True if amounts is None else amounts > 0

    def measured(rows: Array, notes: tuple[str, ...] = ()) -> AnyPerformance:
        evaluation, own = _evaluation(program, read, rows), None if amounts is None else amounts[rows]
        if decision.policy.gives_number:
            return measure_number(evaluation, actual[rows], own, read.name, column, notes, classes)
        tally = tally_rows(evaluation, outcomes.labels, outcomes.classes[rows], own)
        return measure(program, tally, read.name, column, notes)

    overall = measured(np.arange(read.height), read.notes)
    members = {
        name: rows_among(places, read) for name, places in group_rows(cells, by, options, period).items()
    }
    found = {name: measured(rows) for name, rows in members.items() if usable[rows].any()}
    if positive is not None and not isinstance(overall, Performance):
        raise OptionError("--positive names a label, and these rules give a number.")
    flagged = _flagged(overall, positive) if isinstance(overall, Performance) else None
    rates = {
        name: _given(each)[flagged]
        for name, each in found.items()
        if isinstance(each, Performance) and flagged is not None
    }
    named = [name for name in rates if name != BLANK_GROUP]
    large = [name for name in named if found[name].rows >= _FEWEST_COMPARED]
    compared = {name: rates[name] for name in (large if large[1:] else named)}
    ratios = {name: share_of(rate, max(compared.values())) for name, rate in compared.items()}
    groups = (GroupFigures(name, each, rates.get(name), ratios.get(name)) for name, each in found.items())
    return GroupedPerformance(overall, cells.find(by), flagged, tuple(groups))


def _evaluation(program: Program, table: Table, rows: Array | None = None) -> Evaluation:
    if rows is None:
        return Evaluation(program, table.columns, table.height)
    columns = {
        name: each.gather(rows) if isinstance(each, pl.Series) else each[rows]
        for name, each in table.columns.items()
    }
    return Evaluation(program, columns, len(rows))


def _given(performance: Performance) -> dict[Label, float]:
    """The share of rows that is given each label."""
    shares = np.sum(performance.confusion, axis=0) / performance.total
    return dict(zip(performance.labels, shares.tolist(), strict=True))


def _flagged(overall: Performance, positive: object) -> Label:
    given = _given(overall)
    if positive is None:
        return min(given, key=lambda label: given[label] or np.inf)
    spelled = {str(label).lower(): label for label in given} | {str(label): label for label in given}
    if (label := spelled.get(str(positive), spelled.get(str(positive).lower()))) is None:
        hint = did_you_mean(str(positive), map(str, given))
        raise OptionError(f"--positive: {positive!r} is not a label of {overall.decision!r}.{hint}")
    return label
