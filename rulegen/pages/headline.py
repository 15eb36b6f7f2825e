"""The few figures that sum up how a decision does on a table."""

import math
from dataclasses import dataclass, replace
from typing import Literal, assert_never

import numpy as np

from rulegen.evaluation.by_group import AnyPerformance
from rulegen.evaluation.classification import Performance
from rulegen.evaluation.metrics import share_of
from rulegen.evaluation.regression import NumericPerformance
from rulegen.model import Decision, Value
from rulegen.pages.decision_run import DecisionRun
from rulegen.pages.markup import class_name, figure
from rulegen.text import percent

MAX_ANSWERS = 4  # whose shares are given
_AUC = "How well the rules rank cases: 0.5 is guessing, and 1 is perfect."


@dataclass(frozen=True)
class KeyFigure:
    """`direction` is 1 if a higher value is better, -1 if it is worse, and 0 if it is neither."""

    name: str
    value: float | None
    unit: Literal["share", "index", "amount"]
    direction: int = 0
    meaning: str = ""

    @property
    def text(self) -> str:
        if self.value is None or self.unit == "amount":
            return figure(self.value)
        return percent(self.value) if self.unit == "share" else f"{self.value:.3f}".replace("-", "−")

    def change_from(self, before: "KeyFigure | None") -> tuple[str, int] | None:
        """The change as text, in percentage points for a share, and whether it is for the better."""
        if before is None or self.value is None or before.value is None:
            return None
        if math.isclose(self.value, before.value, rel_tol=1e-12, abs_tol=1e-12):
            return None
        size, sign = abs(self.value - before.value), 1 if self.value > before.value else -1
        match self.unit:
            case "share":
                text = f"{100 * size:.2f}"
            case "index":
                text = f"{size:.3f}"
            case "amount":
                text = figure(float(f"{size:.3g}"))
            case _:
                assert_never(self.unit)
        return "+−"[sign < 0] + text, sign * self.direction


def run_metrics(run: DecisionRun) -> list[KeyFigure]:
    if run.performance:
        return metrics_of(run.decision, run.performance, run.rows.positive)
    weights = np.ones(len(run.answers)) if run.rows.weights is None else run.rows.weights
    if labels := run.decision.labels:
        shares = np.bincount(run.answers, weights, len(labels)) / weights.sum()
        return [
            KeyFigure(class_name(labels[at]), shares[at], "share", meaning="of the rows get this answer.")
            for at in _largest(shares.tolist())
        ]
    known = np.isfinite(run.answers)
    mean = share_of(float(run.answers[known] @ weights[known]), weights[known].sum())
    blank = weights[~known].sum() / weights.sum()
    missing = KeyFigure("No answer", blank, "share", 0, "of the rows lack a value that the formula needs.")
    return [KeyFigure("Mean answer", mean, "amount"), *([missing] if blank else [])]


def metrics_of(decision: Decision, performance: AnyPerformance, positive: Value | None) -> list[KeyFigure]:
    """`positive` is the rarer of two outcomes."""
    if isinstance(performance, NumericPerformance):
        return _number_metrics(performance)
    if performance.is_cross:
        return _action_metrics(decision, performance, positive)
    low, high = performance.accuracy_interval or (None, None)
    meaning = f"95% interval {percent(low)} to {percent(high)}."
    accuracy = KeyFigure("Accuracy", performance.accuracy, "share", 1, meaning)
    auc = [] if performance.auc is None else [KeyFigure("AUC", performance.auc, "index", 1, _AUC)]
    if positive is None:
        meaning = "The accuracy if every class were equally common."
        return [
            accuracy,
            KeyFigure("Balanced accuracy", performance.balanced_accuracy, "share", 1, meaning),
            *auc,
        ]
    own, word = performance.classes[performance.outcomes.index(positive)], class_name(positive)
    flagging = [
        KeyFigure(
            f"Flagged {word}",
            flagged_share(performance, positive),
            "share",
            0,
            f"of all rows get the answer {word}.",
        ),
        KeyFigure("Precision", own.precision, "share", 1, f"of the flagged rows really were {word}."),
        KeyFigure("Recall", own.recall, "share", 1, f"of the {word} rows are flagged."),
    ]
    return [*auc, *flagging, accuracy] if decision.scale else [accuracy, *flagging, *auc]


def flagged_share(performance: Performance, positive: Value) -> float:
    if positive not in performance.labels:
        return 0.0
    return sum(row[performance.labels.index(positive)] for row in performance.confusion) / performance.total


def _action_metrics(decision: Decision, performance: Performance, positive: Value | None) -> list[KeyFigure]:
    """The share of each action and, of the default one, its rate of the rarest outcome."""
    outcome = performance.rules[0].outcome if positive is None else positive
    sizes, word = np.sum(performance.confusion, axis=0).tolist(), class_name(outcome)
    rates = list(map(share_of, performance.confusion[performance.outcomes.index(outcome)], sizes))
    shown = {at: class_name(performance.labels[at]) for at in _largest(sizes)}
    shares = [
        KeyFigure(
            name,
            sizes[at] / performance.total,
            "share",
            0,
            f"of the rows get this answer, and {percent(rates[at])} of those were {word}."
            if sizes[at]
            else "",
        )
        for at, name in shown.items()
    ]
    usual = decision.labels.index(decision.default.label)
    overall = sum(performance.confusion[performance.outcomes.index(outcome)]) / performance.total
    return [
        *shares,
        KeyFigure(
            f"{word} among {class_name(decision.default.label)}",
            rates[usual],
            "share",
            0,
            f"It is {percent(overall)} among all rows.",
        ),
    ]


def _number_metrics(performance: NumericPerformance) -> list[KeyFigure]:
    mean = KeyFigure("Mean answer", performance.mean_prediction, "amount")
    if performance.classes:
        auc = None if performance.auc is None else max(performance.auc, 1 - performance.auc)
        return [KeyFigure("AUC", auc, "index", 1, _AUC), mean]
    return [
        KeyFigure(
            "Mean error", performance.mae, "amount", -1, "How far an answer is from the outcome, on average."
        ),
        KeyFigure(
            "R²", performance.r2, "index", 1, "The share of the variation explained: 0 is none, and 1 is all."
        ),
        replace(mean, meaning=f"The mean outcome is {figure(performance.mean)}."),
    ]


def _largest(sizes: list[float]) -> list[int]:
    return sorted(sorted(range(len(sizes)), key=lambda at: -sizes[at])[:MAX_ANSWERS])
