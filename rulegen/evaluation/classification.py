"""Measure a decision with labels on one table, as a whole and rule by rule."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rulegen.errors import CountsError
from rulegen.evaluation.metrics import (
    TRAINING_WARNING,
    Interval,
    Scores,
    auc,
    log_loss,
    near_match_notes,
    ranking_of,
    rarest_class,
    share_of,
    stray_notes,
    wilson,
)
from rulegen.evaluation.metrics_text import (
    class_lines,
    confusion_lines,
    cross_table_lines,
    decimal_text,
    interval_text,
    score_lines,
)
from rulegen.evaluation.tally import Tally, outcome_counts
from rulegen.language.phrases import class_text
from rulegen.language.spelling import name_text, value_text
from rulegen.model import Counts, Decision, Label, ProbabilitySource, Program, Value
from rulegen.model.counts import COUNT_TOLERANCE
from rulegen.model.seal import is_stale
from rulegen.results import Result, plain
from rulegen.text import aligned, amount, one_line, percent


@dataclass(frozen=True)
class RuleFigures:
    """`rate` is the share of the rule's rows with `outcome`: its label or, in a cross-table, the rarest."""

    name: str
    label: Label
    outcome: Value
    rows: float
    by_outcome: tuple[float, ...]
    rate: float | None
    interval: Interval | None
    lift: float | None
    counts: Counts | None  # as the file has them

    def to_dict(self) -> dict[str, Any]:
        counts = self.counts and {"hits": self.counts.hits, "total": self.counts.total}
        return dict(plain(vars(self) | {"counts": counts}))


@dataclass(frozen=True)
class Performance(Scores, Result):
    """How one decision fares on one table, as a whole and rule by rule."""

    decision: str
    target: str
    table: str
    rules: tuple[RuleFigures, ...]
    stale: bool
    is_training: bool  # the file's counts are those of this very table, so it was likely learned from it

    def __str__(self) -> str:
        return _text(self)

    def to_dict(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("decision", "target", "table", "stale", "is_training")}
        return own | super().to_dict() | {"rules": [rule.to_dict() for rule in self.rules]}


def measure(
    program: Program, tally: Tally, table: str, target: str, notes: Sequence[str] = ()
) -> Performance:
    """The one answer of `program` is the decision that was tallied."""
    decision = program.decision()
    size = len(decision.labels)
    is_cross = not tally.totals[:size].any()
    shown = slice(size if is_cross else 0, None)
    notes, ranking = list(notes), None
    if is_cross:
        notes += near_match_notes(tally.outcomes, size, target)
    else:
        notes += stray_notes(tally.outcomes, size, target)
        try:
            ranking = ranking_of(program, tally)
        except CountsError:
            notes.append("There is no AUC, since that needs current counts on every rule. --update recounts.")
    rules = _rule_figures(decision, tally, shown, target)
    return Performance(
        rows=tally.height,
        effective_rows=tally.effective_rows(),
        labels=decision.labels,
        outcomes=tally.outcomes[shown],
        confusion=tuple(map(tuple, tally.confusion(decision)[shown].tolist())),
        auc=auc(ranking) if ranking else None,
        log_loss=log_loss(ranking)
        if ranking and decision.policy.probabilities is not ProbabilitySource.SHARES
        else None,
        notes=tuple(notes),
        decision=decision.name,
        target=target,
        table=table,
        rules=rules,
        stale=is_stale(program, decision.name),
        is_training=all(map(_agrees_with_file, rules)),
    )


def _rule_figures(decision: Decision, tally: Tally, shown: slice, target: str) -> tuple[RuleFigures, ...]:
    outcomes, weights, totals = tally.outcomes[shown], tally.weights[:, shown], tally.totals[shown]
    is_cross = shown.start > 0
    shares = totals / totals.sum()
    rarest = rarest_class(shares)
    places = {outcome: place for place, outcome in enumerate(outcomes)}
    figures = []
    for at, (name, rule) in enumerate(zip(decision.branch_names, decision.branches, strict=True)):
        place = rarest if is_cross else places[rule.label]
        by_outcome = tuple(weights[at].tolist())
        total = math.fsum(by_outcome)
        rate = share_of(by_outcome[place], total)
        interval = None if rate is None else wilson(rate, tally.effective_rows(at))
        lift = None if rate is None else share_of(rate, float(shares[place]))
        counts = None if is_cross else rule.counts
        if is_cross and (written := outcome_counts(decision, rule, target)):
            counts = Counts(dict(written.rows).get(outcomes[place], 0.0), written.total)
        figures.append(
            RuleFigures(name, rule.label, outcomes[place], total, by_outcome, rate, interval, lift, counts)
        )
    return tuple(figures)


def _agrees_with_file(rule: RuleFigures) -> bool:
    if rule.counts is None:
        return False
    pairs = ((rule.counts.total, rule.rows), (rule.counts.hits, (rule.rate or 0.0) * rule.rows))
    return all(math.isclose(written, found, rel_tol=COUNT_TOLERANCE) for written, found in pairs)


def _text(result: Performance) -> str:
    against = "" if result.target == result.decision else f" against {name_text(result.target)}"
    weighed = (
        ""
        if result.effective_rows > result.rows - 0.5
        else f", weighted (effectively {amount(result.effective_rows)})"
    )
    heading = [f"{name_text(result.decision)}{against} on {result.table}, {result.rows:,} rows{weighed}"]
    if result.is_training:
        heading.append(TRAINING_WARNING)
    if result.is_cross:
        heading.append(
            "The outcomes are not the rules' labels, so this is a cross-table and has no accuracy."
        )
        parts = [heading, cross_table_lines(result), _rule_lines(result)]
    else:
        parts = [
            heading,
            score_lines(result),
            confusion_lines(result),
            class_lines(result),
            _rule_lines(result),
        ]
    return "\n\n".join("\n".join(lines) for lines in parts)


def _rule_lines(result: Performance) -> list[str]:
    rate = class_text(result.rules[0].outcome) if result.is_cross else "right"
    written = "in the file (stale)" if result.stale else "in the file"
    rows = [["rule", "label", "rows", rate, "95% interval", "lift", written], *map(_rule_row, result.rules)]
    has_counts = any(rule.counts for rule in result.rules)
    return aligned([row if has_counts else row[:-1] for row in rows], slice(2, None))


def _rule_row(rule: RuleFigures) -> list[str]:
    lift = decimal_text(rule.lift, 2)
    counts = rule.counts
    written = (
        "-"
        if counts is None
        else f"{percent(counts.hits / counts.total if counts.total else None)} of {amount(counts.total)}"
    )
    return [
        one_line(rule.name),
        value_text(rule.label),
        amount(rule.rows),
        percent(rule.rate),
        interval_text(rule.interval),
        lift,
        written,
    ]
