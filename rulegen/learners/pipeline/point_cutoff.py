"""Set a scorecard's cutoff by an operating point, and break a tie that keeps it far from the limit."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rulegen.evaluation.tradeoff import tradeoff_of
from rulegen.learners.common.binning import BinnedColumn, exact_bins
from rulegen.learners.common.conditions import condition_of
from rulegen.learners.common.flag_limits import FlagLimits
from rulegen.learners.common.lets import DerivedFeature
from rulegen.learners.common.predicates import Predicate
from rulegen.learners.common.problem import Array, Feature
from rulegen.learners.common.trends import trend_of
from rulegen.learners.pipeline.operating_point import is_positive, kept_answers
from rulegen.learners.pipeline.training_data import TrainingData
from rulegen.model import Condition, Cutoff, Decision, Points, Program, Rule, Type
from rulegen.model.rounding import shortest_between

_MARGIN = 1e-6  # of points, between a cutoff and a total that is not whole, which engines may round apart
_TIE_SHARE, _TIE_ROWS = 0.02, 5  # by how much a tie-breaker must change the flagged rows
_SCREENED_ROWS, _TRIED_COLUMNS, _MOST_LEVELS = 20_000, 5, 20
_FINEST = 1e-4  # of a tie-breaker's points


class _Cut(NamedTuple):
    """The lowest score that is flagged and the highest that is not, either of which may be infinite."""

    above: float
    below: float
    flagged: float


class CutoffSetter:
    """Sets the cutoff of the scorecard `name`, by the rows that no kept rule decides."""

    def __init__(self, data: TrainingData, program: Program, name: str, limits: FlagLimits) -> None:
        self._data, self._program, self._limits = data, program, limits
        self._decision = program.decisions[name]
        self._rows = np.flatnonzero(~kept_answers(data)[0])
        self._totals = totals_of(data, program, name)[self._rows]
        self._weights, self._is_positive = data.problem.weights[self._rows], is_positive(data)[self._rows]
        self._cut = self._best_cut(self._totals)

    def with_cutoff(self) -> Program:
        """A cutoff that flags all or none of these rows does the same to new ones."""
        (above, below, _), reach = self._cut, _reach(self._decision)
        if above == math.inf:
            above, below = 2 * reach, reach
        elif below == -math.inf:
            above, below = -reach, -2 * reach
        return self._program.replacing(replace(self._decision, cutoff=Cutoff(cutoff_between(above, below))))

    def tie_breaker(self) -> Rule | None:
        """A rule that reorders only equal totals, on the column that best explains the residuals."""
        limits, cut = self._limits, self._cut
        tie = cut.below if limits.caps_flags else cut.above
        is_tied, least = self._totals == tie, max(_TIE_SHARE * cut.flagged, _TIE_ROWS)
        if limits.min_precision or self._weights[is_tied].sum() <= least or not self._decision.rules:
            return None
        room = float(np.min(abs(self._totals - tie), where=~is_tied, initial=1))
        best, gain = None, least
        for column, keys in self._orderings(np.flatnonzero(is_tied)) if room >= _FINEST else ():
            scores = np.where(self._totals > tie, 1e300, -1e300)
            scores[is_tied] = keys[column.codes]
            split = self._best_cut(scores)
            change = (split.flagged - cut.flagged) * (1 if limits.caps_flags else -1)
            passing = np.flatnonzero(keys >= split.above)
            has_support = np.count_nonzero(scores[is_tied] >= split.above) >= self._data.options.min_support
            if change > gain and has_support and 0 < len(passing) < column.size:
                best, gain = _condition(column, passing), change + least
        if best is None:
            return None
        points = Points(((self._decision.default.label, float(f"1e{math.floor(math.log10(room))}")),))
        return Rule(best, points, reason="It breaks ties at the cutoff.")

    def _best_cut(self, scores: Array) -> _Cut:
        limits, total = self._limits, self._weights.sum()
        if not total:
            return _Cut(math.inf, -math.inf, 0.0)
        curve = tradeoff_of(scores, self._weights * self._is_positive, self._weights)
        flagged, hits = (
            np.append(0, each) * total for each in (curve.flagged, curve.flagged * curve.precision)
        )
        is_within = limits.excess(hits, flagged) <= 0
        if limits.caps_flags:
            count = int(np.where(is_within, (hits - limits.least_rate * flagged).round(6), -1).argmax())
        else:
            count = int(is_within.argmax()) if is_within.any() else len(hits) - 1
        above, below = np.concatenate([[math.inf], curve.scores, [-math.inf]])[count : count + 2].tolist()
        return _Cut(above, below, float(flagged[count]))

    def _orderings(self, tied: Array) -> Iterator[tuple[BinnedColumn, Array]]:
        """The likeliest columns, in the tied rows, each with a key for its codes: the higher, the riskier."""
        problem, scale = self._data.problem, self._decision.scale
        some = slice(None, None, 1 + len(self._rows) // _SCREENED_ROWS)
        assert scale
        chances = 0.5 + np.tanh(self._totals[some] * math.log(2) / scale.doubling / 2) / 2
        residuals = self._weights[some] * (self._is_positive[some] - chances)
        found = []
        for feature in filter(_can_break_ties, problem.features):
            trend, own = trend_of(problem, DerivedFeature(feature)), feature.take(self._rows[tied])
            if trend is not None and (column := exact_bins(own)).size > 1 and np.ptp(column.codes):
                strength, keys = _association(exact_bins(feature.take(self._rows[some])), residuals)
                slope = np.sign(keys[-1] - keys[0])
                rising = trend or slope or 1  # the directions are for the positive class
                keys = rising * np.arange(column.size) if feature.is_ordered or trend else keys
                found.append((strength * bool(rising * slope >= 0), column, np.append(keys, -1e300)))
        found.sort(key=lambda each: -each[0])
        return ((column, keys) for _, column, keys in found[:_TRIED_COLUMNS])


def cutoff_between(above: float, below: float) -> float:
    """The roundest that one total reaches and a lower one does not."""
    margin = min(_MARGIN, (above - below) / 4)
    return 0.0 - shortest_between(-above + margin * (above % 1 > 0), -below - margin)


def totals_of(data: TrainingData, program: Program, name: str) -> Array:
    """Each row's total in a scorecard of two labels. Those that differ only by rounding are made equal."""
    decision = program.decisions[name]
    scores = data.evaluation(program.only(name)).scores()
    return scores[:, decision.labels.index(decision.default.label)].round(9)


def _reach(decision: Decision) -> float:
    """More than the size of any total."""
    return sum(abs(each.points) for each in decision.branches) + 1


def _can_break_ties(feature: Feature) -> bool:
    return feature.type is Type.NUMBER or (0 < len(feature.levels) <= _MOST_LEVELS and not feature.has_words)


def _association(column: BinnedColumn, residuals: Array) -> tuple[float, Array]:
    """The residuals' sum of squares that a column explains beyond chance, and the fit for each code."""
    rows, sums = (np.bincount(column.codes, each, column.size + 1)[:-1] for each in (None, residuals))
    fit, freedom = sums / np.maximum(rows, 1), column.size - 1
    if column.feature.is_ordered:
        ranks = rows.cumsum() - rows / 2 - rows.sum() / 2
        fit, freedom = ranks * (ranks @ sums) / max(ranks**2 @ rows, 1e-300), 1
    return float(fit @ sums - freedom * np.mean(residuals**2)), fit if column.size else np.zeros(1)


def _condition(column: BinnedColumn, passing: Array) -> Condition:
    if not column.feature.is_ordered:
        return condition_of(column, Predicate(0, frozenset(passing.tolist())), shortest=False)
    codes = range(passing[0], passing[-1] + 1)
    return condition_of(column, Predicate(0, codes), gaps=[*map(column.gap_below, (codes.start, codes.stop))])
