"""The statistics that are watched: those of some rows of a table, and those that a file's counts hold."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from rulegen.evaluation.metrics import rarest_class
from rulegen.evaluation.moments import mean_and_sd
from rulegen.evaluation.tally import outcome_counts
from rulegen.evaluation.weights import are_frequencies, effective_rows
from rulegen.interpreter.arrays import Array
from rulegen.model import Decision, Label, Program, Rule, Type, Value
from rulegen.model.counts import rows_by_label
from rulegen.model.seal import is_stale
from rulegen.monitoring.observations import KnownOutcomes, Observations
from rulegen.monitoring.significance import Statistic

Branch = tuple[str, int]  # a decision, and an index into its branches
ALL_ROWS = -1  # in the place of that index
_BINS, _COMMONEST, _EXAMPLES = 10, 20, 5


@dataclass
class Profile:
    """`rates` are of the outcomes that the profiler watches. `bins` are the shares of present values."""

    rows: int = 0
    size: float = 0.0  # the effective number of rows
    shares: dict[Branch, Statistic] = field(default_factory=dict)
    rates: dict[Branch, Statistic] = field(default_factory=dict)
    answers: dict[Label, Statistic] = field(default_factory=dict)
    blanks: dict[str, Statistic] = field(default_factory=dict)
    unseen: dict[str, Statistic] = field(default_factory=dict)
    unseen_values: dict[str, tuple[Value, ...]] = field(default_factory=dict)
    bins: dict[str, list[Statistic]] = field(default_factory=dict)


def _watched(decision: Decision, outcomes: KnownOutcomes) -> dict[Branch, Value | None]:
    """For each rule its own label or, if no label is an outcome, the rarest outcome. None is a mean."""
    rarest, has_labels = None, False
    if outcomes.classes:
        rows = np.bincount(outcomes.values[np.isfinite(outcomes.values)].astype(int))
        rarest = outcomes.classes[rarest_class(rows)]
        has_labels = bool(rows[: len(decision.labels)].any())
    own = {
        (decision.name, at): rule.label if has_labels else rarest for at, rule in enumerate(decision.branches)
    }
    return own | {(decision.name, ALL_ROWS): rarest}


class Profiler:
    """Makes profiles that can be compared: of the same `outcomes`, and in the bins that `cut_bins` sets."""

    def __init__(self, program: Program, outcomes: Mapping[str, KnownOutcomes]) -> None:
        self.program, self.columns = program, {name: each.column for name, each in outcomes.items()}
        self.watched: dict[Branch, Value | None] = {}
        for name, known in outcomes.items():
            self.watched |= _watched(program.decisions[name], known)
        self._cuts: dict[str, Array | list[str]] = {}

    def cut_bins(self, reference: Observations, mask: Array) -> None:
        """Deciles of each number, and the commonest values of each category."""
        for name, column in _distributed(reference).items():
            if isinstance(column, pl.Series):
                self._cuts[name] = _commonest(column, mask, _COMMONEST)
            elif len(present := column[mask & ~np.isnan(column)]):
                distinct = np.unique(present)
                deciles = np.quantile(present, np.arange(1, _BINS) / _BINS, method="lower")
                self._cuts[name] = distinct if len(distinct) <= _BINS else np.unique(deciles)

    def of_rows(self, observed: Observations, mask: Array) -> Profile:
        weights = observed.weights * mask
        profile = Profile(int(mask.sum()), effective_size(weights))
        total = float(weights.sum())
        if not total:
            return profile

        def share(rows: Array) -> Statistic:
            return Statistic(min(1.0, float(weights[rows].sum()) / total), profile.size)

        for name, fired in observed.fired.items():
            profile.shares |= {(name, at): share(rows) for at, rows in enumerate(fired)}
        for (name, at), value in self.watched.items():
            rows = np.flatnonzero(mask) if at == ALL_ROWS else observed.fired[name][at]
            if (outcomes := observed.outcomes.get(name)) and (rate := _rate(outcomes, value, rows, weights)):
                profile.rates[name, at] = rate
        profile.answers = {
            label: share(observed.answers == at) for at, label in enumerate(self.program.decision().labels)
        }
        for name, column in observed.inputs.items():
            series = column if isinstance(column, pl.Series) else pl.Series(column, nan_to_null=True)
            profile.blanks[name] = share(series.is_null().to_numpy())
            if known := self.program.inputs[name].known:
                is_known = series.is_in(pl.Series(known).cast(series.dtype).to_list())
                is_unseen = ~is_known.fill_null(True).to_numpy() & mask
                profile.unseen[name] = share(is_unseen)
                if series.dtype == pl.String and not self.program.inputs[name].exact:
                    series = series.str.strip_chars()
                profile.unseen_values[name] = tuple(_commonest(series, is_unseen, _EXAMPLES))
        for name, column in _distributed(observed).items():
            if name in self._cuts and (bins := _binned(column, self._cuts[name], weights)):
                profile.bins[name] = bins
        return profile

    def of_counts(self, efficiency: float = 1.0) -> Profile:
        """The profile of the file's counts. `efficiency` is the effective size over the total weight."""
        profile = Profile()
        for name, decision in self.program.decisions.items():
            counts = [rule.any_counts for rule in decision.branches]
            totals = [each.total for each in counts if each]
            whole = (totals[-1] if decision.policy.is_additive else sum(totals)) if totals else 0
            if len(totals) < len(counts) or not whole or is_stale(self.program, name):
                continue
            profile.size = max(profile.size, whole)
            profile.shares |= {(name, at): Statistic(total / whole, whole) for at, total in enumerate(totals)}
            if name in self.columns:
                profile.rates |= self._counted_rates(decision)
            if decision is self.program.decision() and decision.labels and not decision.policy.is_additive:
                for label in decision.labels:
                    own = (
                        total
                        for rule, total in zip(decision.branches, totals, strict=True)
                        if rule.label == label
                    )
                    profile.answers[label] = Statistic(min(1.0, sum(own) / whole), whole)
        for name, declared in self.program.inputs.items() if profile.size else ():
            if declared.known:
                profile.unseen[name] = Statistic(0.0, profile.size)
        groups: list[dict[Any, Statistic]] = [profile.shares, profile.rates, profile.answers, profile.unseen]
        for group in groups:
            group |= {key: replace(each, size=each.size * efficiency) for key, each in group.items()}
        return profile

    def _counted_rates(self, decision: Decision) -> dict[Branch, Statistic]:
        def rate(rule: Rule, value: Value | None) -> Statistic | None:
            counts = outcome_counts(decision, rule, self.columns[decision.name])
            if counts and counts.total:
                if value is None:
                    return None if counts.mean is None else Statistic(counts.mean, counts.total, counts.sd)
                share = dict(counts.rows).get(value, 0.0) / counts.total
                return Statistic(share, counts.total) if counts.rows else None
            rows = rows_by_label(decision, rule)
            if rule.counts and rule.counts.total and rows and value in decision.labels:
                return Statistic(rows[decision.labels.index(value)] / rule.counts.total, rule.counts.total)
            return None

        name = decision.name
        found = {(name, at): rate(rule, self.watched[name, at]) for at, rule in enumerate(decision.branches)}
        parts = decision.branches[-1:] if decision.policy.is_additive else decision.branches
        found[name, ALL_ROWS] = _pooled(
            [each for rule in parts if (each := rate(rule, self.watched[name, ALL_ROWS]))]
        )
        return {branch: each for branch, each in found.items() if each}


def _rate(outcomes: KnownOutcomes, value: Value | None, rows: Array, weights: Array) -> Statistic | None:
    """The share of these rows whose outcome is `value` or, if that is None, their mean outcome."""
    rows = rows[np.isfinite(outcomes.values[rows]) & (weights[rows] > 0)]
    if not len(rows) or (value is None) == bool(outcomes.classes):
        return None
    own, values = weights[rows], outcomes.values[rows]
    if value is not None:
        is_value = values == (outcomes.classes.index(value) if value in outcomes.classes else -1)
        return Statistic(float(np.average(is_value, weights=own)), effective_size(own))
    mean, sd = mean_and_sd(values, own)
    return Statistic(mean, effective_size(own), sd)


def _binned(column: Array | pl.Series, cuts: Array | list[str], weights: Array) -> list[Statistic]:
    if isinstance(column, pl.Series):
        present = column.is_not_null().to_numpy()
        places = column.cast(pl.Enum(list(cuts)), strict=False).to_physical().fill_null(len(cuts)).to_numpy()
    else:
        present, places = ~np.isnan(column), np.searchsorted(cuts, column)
    totals = np.bincount(places, weights * present, len(cuts) + 1)
    size = effective_size(weights * present)
    return [Statistic(share, size) for share in (totals / totals.sum()).tolist()] if size else []


def _commonest(column: pl.Series, mask: Array, most: int) -> list[Any]:
    counts = column.rename("value").filter(pl.Series(mask)).drop_nulls().value_counts()
    return counts.sort("count", "value", descending=True)["value"][:most].to_list()


def effective_size(weights: Array) -> float:
    total = float(weights.sum())
    return total if are_frequencies(weights) else effective_rows(total, float(weights @ weights))


def _distributed(observed: Observations) -> Mapping[str, Array | pl.Series]:
    """The columns whose distributions are compared. Dates always drift, and free text has no categories."""
    program, answer = observed.program, observed.program.decision()
    columns = {name: column for name, column in observed.inputs.items() if _has_distribution(program, name)}
    scores = observed.answers if answer.policy.gives_number else observed.scores
    return columns if scores is None else columns | {answer.name: scores}


def _has_distribution(program: Program, name: str) -> bool:
    declared = program.inputs[name]
    return not declared.free_text and declared.type not in (Type.DATE, Type.DATETIME)


def _pooled(parts: list[Statistic]) -> Statistic | None:
    size = sum(each.size for each in parts)
    if not size:
        return None
    mean = sum(each.value * each.size for each in parts) / size
    if parts[0].sd is None:
        return Statistic(mean, size)
    spreads = (math.sqrt(each.size / size) * math.hypot(each.sd or 0.0, each.value - mean) for each in parts)
    return Statistic(mean, size, math.hypot(*spreads))
