"""Split the rows into segments, by rule or by band of score, and set each against its outcomes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import assert_never

import numpy as np

from rulegen.evaluation.classification import Performance
from rulegen.evaluation.metrics import share_of
from rulegen.evaluation.regression import NumericPerformance
from rulegen.evaluation.tradeoff import Tradeoff, tradeoff_of
from rulegen.interpreter.arrays import Array
from rulegen.model import Decision, Policy, Value, number_text
from rulegen.pages.axis import Axis
from rulegen.pages.decision_run import DecisionRun
from rulegen.pages.headline import flagged_share
from rulegen.pages.plots import Distribution, Point
from rulegen.pages.rule_table import rows_by_outcome

MAX_SEGMENTS = 15
_BANDS = 12
_CURVE_POINTS = 100


@dataclass(frozen=True)
class Segment:
    """`actual` is the segment's rate or mean outcome, and `expected` what the rules say that it is."""

    name: str
    rows: float
    weight: float
    actual: float | None
    expected: float | None


@dataclass(frozen=True)
class Segments:
    """Where there is a `positive` outcome, rates are of that, and the riskiest segment comes first."""

    heading: str  # what the segments are of
    segments: list[Segment]
    positive: Value | None = None
    is_rate: bool = True
    is_by_rule: bool = False
    curve: Tradeoff | None = None
    flagged: float | None = None  # the share of the rows that the rules flag as they stand

    @property
    def total(self) -> float:
        return math.fsum(each.weight for each in self.segments)

    @property
    def overall(self) -> float:
        return math.fsum(each.weight * (each.actual or 0) for each in self.segments) / self.total

    @property
    def has_expected(self) -> bool:
        return all(each.expected is not None for each in self.segments)

    @property
    def has_actual(self) -> bool:
        return all(each.actual is not None for each in self.segments)

    @property
    def cumulative(self) -> Tradeoff:
        """What it means to flag each segment and those before it."""
        weights, rates = np.array([(each.weight, each.actual) for each in self.segments]).T
        return tradeoff_of(-np.arange(len(weights)), weights * rates, weights)

    @property
    def lines(self) -> tuple[list[Point], list[Point]]:
        """Precision and recall by the share flagged. Within a tie, rows are taken as if at random."""
        assert self.curve is not None
        flagged, recall = self.curve.flagged, self.curve.recall
        corners = flagged[:: len(flagged) // _CURVE_POINTS + 1]
        shares = np.union1d(corners, np.linspace(flagged[0], 1, _CURVE_POINTS))
        found = np.interp(shares, flagged, recall)
        precision = found * self.curve.precision[-1] / shares
        return [*zip(shares, precision, strict=True)], [(0.0, 0.0), *zip(shares, found, strict=True)]

    @property
    def axis(self) -> Axis:
        """For setting the actual figures against the expected."""
        figures = [
            figure for each in self.segments for figure in (each.actual, each.expected) if figure is not None
        ]
        return Axis.around([0.0, *figures] if self.is_rate else figures)


def segments_of(run: DecisionRun) -> Segments | None:
    performance, positive = run.performance, run.rows.positive
    match run.decision.policy:
        case Policy.FIRST:
            if not isinstance(performance, Performance) or positive is None:
                return None
            counted = None if performance.stale else run.program.decisions[run.decision.name]
            return rule_segments(performance, positive, run.branch_rows, counted)
        case Policy.STRONGEST | Policy.VOTE:
            if positive not in run.decision.labels:
                return None
            chances = run.evaluation.probabilities()[:, run.decision.labels.index(positive)]
            found = _bands("Share of the score, %", run, 100 * chances, run.rows.is_positive)
        case Policy.POINTS:
            found = _points_bands(run)
        case Policy.SUM | Policy.FORMULA:
            found = _number_bands(run)
        case _:
            assert_never(run.decision.policy)
    if found and isinstance(performance, Performance) and positive is not None:
        return replace(found, flagged=_flagged(performance, positive))
    return found


def rule_segments(
    performance: Performance, positive: Value, rows: Sequence[float], counted: Decision | None
) -> Segments:
    """To rank new rows by their own rates would flatter the rules, so the counts of `counted` come first."""
    place = performance.outcomes.index(positive)
    usual = sum(performance.confusion[place]) / performance.total
    written = (
        [rows_by_outcome(counted, rule) for rule in counted.branches]
        if counted and not performance.is_training
        else []
    )
    has_file_rates = any(positive in each for each in written)
    segments = []
    for at, rule in enumerate(performance.rules):
        if weight := sum(rule.by_outcome):
            expected = (
                share_of(written[at].get(positive, 0.0), sum(written[at].values()))
                if has_file_rates
                else None
            )
            expected = usual if has_file_rates and expected is None else expected
            segments.append(Segment(rule.name, rows[at], weight, rule.by_outcome[place] / weight, expected))
    segments.sort(key=lambda each: -((each.expected if has_file_rates else each.actual) or 0))
    found = Segments("Rule", segments, positive, is_by_rule=True)
    flagged = _flagged(performance, positive)
    return replace(found, segments=_merged(segments), curve=found.cumulative, flagged=flagged)


def _merged(segments: list[Segment]) -> list[Segment]:
    """In a long list, neighbouring rules share a segment, each of about a tenth of the rows."""
    if len(segments) <= MAX_SEGMENTS:
        return segments
    weights = np.array([each.weight for each in segments])
    tenths = np.floor(10 * (weights.cumsum() - weights / 2) / weights.sum())
    merged = []
    for tenth in np.unique(tenths):
        own = [segments[at] for at in np.flatnonzero(tenths == tenth)]
        rates = np.array([(each.actual, each.expected) for each in own], float)
        actual, expected = np.average(rates, axis=0, weights=[each.weight for each in own]).tolist()
        name = f"{len(own):,} rules" if own[1:] else own[0].name
        rows, weight = sum(each.rows for each in own), sum(each.weight for each in own)
        merged.append(Segment(name, rows, weight, actual, None if math.isnan(expected) else expected))
    return merged


def _flagged(performance: Performance, positive: Value) -> float | None:
    return None if performance.is_cross else flagged_share(performance, positive)


def _points_bands(run: DecisionRun) -> Segments | None:
    decision, rows = run.decision, run.rows
    if decision.scored_label is None:
        if rows.outcomes is None or not run.has_own_outcomes:
            return None
        confidence = run.evaluation.probabilities().max(axis=1)
        is_right = rows.outcomes.classes == run.answers
        found = _bands("Chance of the answer, %", run, 100 * confidence, is_right, confidence)
        return found and replace(found, positive=None, curve=None)
    edge = decision.winning_total[1]
    if rows.positive is None:
        return _bands("Points", run, run.totals, None, edge=edge)
    if rows.positive not in decision.labels:
        return _bands(
            "Points", run, run.totals, rows.is_positive, edge=edge, sign=_sign(run.totals, rows.is_positive)
        )
    chances = run.evaluation.probabilities()[:, decision.labels.index(rows.positive)]
    sign = 1 if rows.positive == decision.scored_label else -1
    return _bands("Points", run, run.totals, rows.is_positive, chances, edge, sign)


def _number_bands(run: DecisionRun) -> Segments | None:
    performance, rows = run.performance, run.rows
    heading = "Score" if run.decision.policy.is_additive else "Answer"
    if not isinstance(performance, NumericPerformance):
        return _bands(heading, run, run.answers, None)
    if rows.positive is None:
        found = _bands(heading, run, run.answers, rows.amounts, run.answers)
        return found and replace(found, is_rate=False)
    sign = -1 if performance.auc is not None and performance.auc < 0.5 else 1
    return _bands(heading, run, run.answers, rows.is_positive, sign=sign)


def _sign(scores: Array, is_positive: Array) -> int:
    """1 if the positive rows score higher on average, and else -1."""
    return -1 if is_positive.any() and scores[is_positive].mean() < scores.mean() else 1


def _bands(
    heading: str,
    run: DecisionRun,
    scores: Array,
    actual: Array | None,
    expected: Array | None = None,
    edge: float = 0.0,
    sign: int = 1,
) -> Segments | None:
    """Bands of a round width, one of which starts at `edge`. With a `sign` of 1 the highest comes first."""
    weights = np.ones(len(scores)) if run.rows.weights is None else run.rows.weights
    known = np.isfinite(scores) & (weights > 0)
    if not known.any():
        return None
    scores, weights = scores[known], weights[known]
    edges, names = _edges(Distribution(scores), edge)
    places = np.searchsorted(edges, scores, side="right")
    rows, totals = np.bincount(places, run.rows.counts[known]), np.bincount(places, weights)

    def means(numbers: Array | None) -> list[float | None]:
        sums = None if numbers is None else np.bincount(places, weights * numbers[known])
        return [
            None if sums is None else share_of(float(sums[at]), total)
            for at, total in enumerate(totals.tolist())
        ]

    every = map(Segment, names, rows.tolist(), totals.tolist(), means(actual), means(expected))
    segments = [each for each in every if each.rows][::-sign]
    if actual is None or run.rows.positive is None:
        return Segments(heading, segments)
    return Segments(
        heading,
        segments,
        run.rows.positive,
        curve=tradeoff_of(sign * scores, weights * actual[known], weights),
    )


def _edges(scores: Distribution, edge: float) -> tuple[list[float], list[str]]:
    """The edges between bands, and each band's name. The outer bands are open, to hide single rows."""
    low, high = scores.bulk
    step = max(Axis.around([low, high]).step(_BANDS), float(scores.is_whole))
    edge = edge if low - _BANDS * step < edge < high + _BANDS * step else 0.0
    first, last = math.floor((low - edge) / step) + 1, math.floor((high - edge) / step)
    edges = [float(f"{edge + times * step:.12g}") for times in range(first, last + 1)]
    if not edges:
        return [], ["all"]
    texts = [number_text(each).replace("-", "−") for each in edges]
    is_single = scores.is_whole and step == 1 and edge.is_integer()
    inner = [start if is_single else f"{start} to under {end}" for start, end in pairwise(texts)]
    return edges, [f"under {texts[0]}", *inner, f"{texts[-1]} or more"]
