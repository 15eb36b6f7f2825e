"""The result of `compare`, as data and as text."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from rulegen.evaluation.metrics import Interval
from rulegen.learners.pipeline.validation import HeldOut
from rulegen.results import Result, plain
from rulegen.text import aligned, percent


@dataclass(frozen=True, kw_only=True)
class ComparedRules:
    """One method at one detail. Its size is that of the rules which `command` learns."""

    method: str
    detail: str
    rules: int
    conditions: int
    score: float
    interval: Interval  # 95%
    auc: float | None  # with two classes
    is_within_noise: bool  # of the best
    meets_point: bool  # true too if no operating point was asked for
    command: str
    options: Mapping[str, Any] = field(repr=False)  # for `rulegen.learn`


@dataclass(frozen=True, kw_only=True)
class Comparison(HeldOut, Result):
    """`candidates` run from the smallest to the largest."""

    metric: str
    is_share: bool = field(repr=False)
    baseline: float  # the score with no rules
    candidates: tuple[ComparedRules, ...]
    best: ComparedRules | None  # None if no candidate meets the operating point
    notes: tuple[str, ...]

    @property
    def recommended(self) -> ComparedRules | None:
        return next((each for each in self.candidates if each.is_within_noise), None)

    def figure(self, score: float) -> str:
        return percent(score) if self.is_share else f"{score:.3f}"

    def __str__(self) -> str:
        has_auc = self.metric != "AUC" and self.candidates[0].auc is not None
        header = ["method", "detail", "rules", "conditions", self.metric, "95% interval"]
        header += [*["AUC"] * has_auc, ""]
        rows = [header, ["no rules", "", "0", "0", self.figure(self.baseline), "", *[""] * has_auc, ""]]
        for each in self.candidates:
            figures = [f"{each.rules:,}", f"{each.conditions:,}", self.figure(each.score)]
            figures += [
                " to ".join(map(self.figure, each.interval)),
                *([f"{each.auc:.3f}"] if has_auc else []),
            ]
            rows.append([each.method, each.detail, *figures, self._verdict(each)])
        advice = ["None of these meets the operating point on held-out rows."]
        if chosen := self.recommended:
            smallest = f"The smallest within noise of the best is {chosen.method} at {chosen.detail} detail:"
            advice = [smallest, f"  {chosen.command}"]
        return "\n".join([f"{self.basis}:", "", *aligned(rows, slice(2, -1)), "", *advice])

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"recommended": plain(self.recommended)}

    def _verdict(self, each: ComparedRules) -> str:
        if not each.meets_point:
            return "misses the limit"
        marks = ["recommended"] * (each is self.recommended) + ["best"] * (each is self.best)
        return ", ".join(marks) or "within noise" * each.is_within_noise
