"""Measure a numeric decision: against numbers by its errors, and against two classes by its ranking."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from rulegen.errors import TableError
from rulegen.evaluation.metrics import TRAINING_WARNING, auc, share_of
from rulegen.evaluation.metrics_text import decimal_text
from rulegen.evaluation.moments import mean_and_sd, root_mean_square
from rulegen.evaluation.tally import Ranking, fired_rows, outcome_counts
from rulegen.interpreter.arrays import Array
from rulegen.interpreter.columns import Evaluation
from rulegen.language.phrases import class_text
from rulegen.language.spelling import name_text
from rulegen.model import Decision, OutcomeCounts, Program, Value
from rulegen.model.counts import COUNT_TOLERANCE, with_outcome_counts
from rulegen.model.seal import is_stale
from rulegen.results import Result
from rulegen.text import aligned, amount, counted, one_line, percent, significant


@dataclass(frozen=True)
class Errors:
    """Figures of some rows, weighted. The baseline always gives the whole table's mean."""

    rows: int
    total: float  # their weight
    mean: float | None = None
    sd: float | None = None
    mean_prediction: float | None = None
    mae: float | None = None
    rmse: float | None = None
    baseline_mae: float | None = None
    r2: float | None = None  # the share of the baseline's squared error that the rules remove


@dataclass(frozen=True, kw_only=True)
class RuleErrors(Errors):
    name: str
    counts: OutcomeCounts | None = field(repr=False)  # as the file has them


@dataclass(frozen=True, kw_only=True)
class NumericPerformance(Errors, Result):
    """If the outcomes are two classes, the rarer counts as 1 and the other as 0, and there are no errors."""

    decision: str
    target: str
    table: str
    rules: tuple[RuleErrors, ...]
    stale: bool
    is_training: bool
    classes: tuple[Value, ...] = ()  # the commoner, then the rarer
    auc: float | None = None
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        against = "" if self.target == self.decision else f" against {name_text(self.target)}"
        weighed = "" if self.total == self.rows else f" that weigh {amount(self.total)}"
        heading = [f"{name_text(self.decision)}{against} on {self.table}, {self.rows:,} rows{weighed}"]
        if self.is_training:
            heading.append(TRAINING_WARNING)
        blocks = heading, aligned(self._headline(), slice(1, 2)), aligned(self._rule_rows(), slice(1, None))
        return "\n\n".join("\n".join(lines) for lines in blocks)

    def _headline(self) -> list[list[str]]:
        if self.classes and self.auc is not None:
            positive = class_text(self.classes[1])
            way = f"a {'higher' if self.auc >= 0.5 else 'lower'} number goes with {positive}"
            return [
                [positive, percent(self.mean), "of all rows"],
                ["AUC", f"{max(self.auc, 1 - self.auc):.3f}", way],
            ]
        return error_rows(self) + ([] if self.auc is None else [["AUC", f"{self.auc:.3f}", ""]])

    def _rule_rows(self) -> list[list[str]]:
        def row(rule: RuleErrors) -> list[str]:
            counts = rule.counts
            start = [one_line(rule.name), amount(rule.total), significant(rule.mean_prediction)]
            if self.classes:
                rate = share_of(dict(counts.rows).get(self.classes[1], 0), counts.total) if counts else None
                return [
                    *start,
                    percent(rule.mean),
                    f"{percent(rate)} of {amount(counts.total)}" if counts else "-",
                ]
            figures = map(significant, (rule.mean, rule.sd, rule.mae, rule.baseline_mae))
            written = f"{significant(counts.mean)} of {amount(counts.total)}" if counts else "-"
            return [*start, *figures, decimal_text(rule.r2), written]

        actual = [class_text(self.classes[1])] if self.classes else ["actual", "sd", "MAE", "baseline", "R²"]
        rows = [
            ["rule", "rows", "predicted", *actual, "in the file" + " (stale)" * self.stale],
            *map(row, self.rules),
        ]
        return rows if any(rule.counts for rule in self.rules) else [each[:-1] for each in rows]


def error_rows(errors: Errors) -> list[list[str]]:
    """The headline figures, as the rows of a table."""
    return [
        ["R²", decimal_text(errors.r2), ""],
        ["mean absolute error", significant(errors.mae), ""],
        ["baseline", significant(errors.baseline_mae), f"always the mean, {significant(errors.mean)}"],
        ["root mean squared error", significant(errors.rmse), ""],
    ]


def errors_of(
    actual: Array, predicted: Array, weights: Array | None = None, baseline: float | None = None
) -> Errors:
    """`baseline` is the constant to beat, by default these rows' own mean."""
    total = float(len(actual) if weights is None else weights.sum())
    if not total:
        return Errors(len(actual), total)

    def mean(numbers: Array) -> float:
        return float(np.average(numbers, weights=weights))

    middle, sd = mean_and_sd(actual, weights)
    residuals, deviations = actual - predicted, actual - (middle if baseline is None else baseline)
    rmse, baseline_rmse = root_mean_square(residuals, weights), root_mean_square(deviations, weights)
    return Errors(
        len(actual),
        total,
        mean=middle,
        sd=sd,
        mean_prediction=mean(predicted),
        mae=mean(np.abs(residuals)),
        rmse=rmse,
        baseline_mae=mean(np.abs(deviations)),
        r2=1 - (rmse / baseline_rmse) * (rmse / baseline_rmse) if baseline_rmse else None,
    )


def measure_number(
    evaluation: Evaluation,
    actual: Array,
    weights: Array | None,
    table: str,
    target: str,
    notes: Sequence[str] = (),
    classes: tuple[Value, ...] = (),
) -> NumericPerformance:
    """`actual` has NaN where a row has no outcome. With `classes`, it indexes them."""
    decision, predicted = evaluation.decision, evaluation.predictions()
    known = np.isfinite(actual)
    usable = known & np.isfinite(predicted)
    notes = [
        *notes,
        *left_out_notes(decision, table, target, usable.sum(), (~known).sum(), (known & ~usable).sum()),
    ]

    def errors(rows: Array, baseline: float | None) -> Errors:
        rows = rows[usable[rows]]
        found = errors_of(actual[rows], predicted[rows], None if weights is None else weights[rows], baseline)
        return replace(found, mae=None, rmse=None, baseline_mae=None, r2=None) if classes else found

    whole = errors(np.arange(len(actual)), None)
    by_rule = [errors(rows, whole.mean) for rows in fired_rows(evaluation)]
    area = None
    if np.isin(actual[usable], (0, 1)).all():
        amounts = np.ones(whole.rows) if weights is None else weights[usable]
        scores = np.column_stack([-predicted[usable], predicted[usable]])
        area = auc(Ranking(scores, actual[usable].astype(np.intp), amounts, np.arange(whole.rows)))
    found = numeric_performance(evaluation.program, whole, by_rule, table, target, notes)
    return replace(found, classes=classes, auc=area)


def left_out_notes(
    decision: Decision, table: str, target: str, usable: float, unknown: float, missing: float
) -> list[str]:
    if not usable:
        raise TableError(f"{table} has no row with both a prediction and a value in {target!r}.")
    left_out = {f"with no {target!r}": unknown, f"whose {decision.name!r} is missing": missing}
    return [f"Left out {counted(rows, 'row')} {why}." for why, rows in left_out.items() if rows]


def numeric_performance(
    program: Program, whole: Errors, by_rule: Sequence[Errors], table: str, target: str, notes: Sequence[str]
) -> NumericPerformance:
    decision = program.decision()
    rules = tuple(
        RuleErrors(**vars(errors), name=name, counts=outcome_counts(decision, rule, target))
        for name, rule, errors in zip(decision.branch_names, decision.branches, by_rule, strict=True)
    )
    return NumericPerformance(
        **vars(whole),
        decision=decision.name,
        target=target,
        table=table,
        rules=rules,
        stale=is_stale(program, decision.name),
        is_training=all(
            rule.counts and math.isclose(rule.counts.total, rule.total, rel_tol=COUNT_TOLERANCE)
            for rule in rules
        ),
        notes=tuple(notes),
    )


def with_moments(program: Program, found: NumericPerformance) -> Program:
    """The program with these figures as its decision's counts, sealed."""

    def counts(rule: RuleErrors) -> OutcomeCounts:
        if not found.classes or rule.mean is None:
            return OutcomeCounts(rule.total, (), rule.mean, rule.sd)
        shares = 1 - rule.mean, rule.mean
        return OutcomeCounts(
            rule.total,
            tuple((each, rule.total * share) for each, share in zip(found.classes, shares, strict=True)),
        )

    return with_outcome_counts(program, found.decision, map(counts, found.rules), found.table, found.target)
