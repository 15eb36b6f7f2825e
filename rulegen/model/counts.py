"""From tallies of rows to a decision's counts, and from counts to probabilities."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from rulegen.errors import CountsError
from rulegen.model.decisions import Counted, Counts, Decision, OutcomeCounts, Rule
from rulegen.model.program import Program
from rulegen.model.seal import is_stale, seal_of
from rulegen.model.statements import Place
from rulegen.model.values import Label

# Weighted counts are written to seven digits, so their parts may miss their total by this share.
COUNT_TOLERANCE = 1e-6
# A mean is written to at most 15 digits, so it may be off by this share, and a smaller sd is rounding error.
MEAN_TOLERANCE = 1e-14
RECOUNT = "rulegen evaluate RULES TABLE --update"


def with_counts(program: Program, name: str, tallies: Sequence[Sequence[float]], table: str) -> Program:
    """Count and seal a decision. `tallies[branch][label]` weighs the rows on which the branch fired."""
    decision = program.decision(name)
    branches = (
        replace(rule, counts=_counts(rule, decision.labels, tally), outcome_counts=None)
        for rule, tally in zip(decision.branches, tallies, strict=True)
    )
    return _sealed(program, decision, branches, table, None)


def with_outcome_counts(
    program: Program, name: str, counts: Iterable[OutcomeCounts], table: str, target: str
) -> Program:
    """Count and seal a decision, branch by branch, on outcomes that are not its labels."""
    decision = program.decision(name)
    branches = (
        replace(rule, counts=None, outcome_counts=_tidied(each))
        for rule, each in zip(decision.branches, counts, strict=True)
    )
    return _sealed(program, decision, branches, table, None if target == name else target)


def _sealed(
    program: Program, decision: Decision, branches: Iterable[Rule], table: str, target: str | None
) -> Program:
    *rules, default = branches
    place = decision.counted.place if decision.counted else Place()
    counted = Counted(table, seal_of(program, decision.name), target, place=place)
    return program.replacing(replace(decision, rules=tuple(rules), default=default, counted=counted))


def _tidied(counts: OutcomeCounts) -> OutcomeCounts:
    rows = tuple((value, _tidy(count)) for value, count in counts.rows if count)
    total = _tidy(math.fsum(count for _, count in rows) if rows else counts.total)
    if counts.mean is None or counts.sd is None:
        return OutcomeCounts(total, rows)
    if counts.sd <= MEAN_TOLERANCE * abs(counts.mean):
        return OutcomeCounts(total, rows, float(f"{counts.mean:.15g}"), 0.0)
    decimals = 3 - math.floor(math.log10(counts.sd))  # those that give the sd four digits
    return OutcomeCounts(total, rows, round(counts.mean, decimals), round(counts.sd, decimals))


def _counts(rule: Rule, labels: Sequence[Label], tally: Sequence[float]) -> Counts:
    rows = {label: _tidy(count) for label, count in zip(labels, tally, strict=True) if count}
    total = _tidy(math.fsum(rows.values()))
    hits = rows.pop(rule.label, 0.0)
    others = sorted(rows.items(), key=lambda item: -item[1]) if len(labels) > 2 else ()
    return Counts(hits, total, tuple(others))


def _tidy(count: float) -> float:
    """Sums of weights carry float noise that nobody wants to read."""
    return float(round(count) if count >= 1e6 else f"{count:.7g}")


def rows_by_label(decision: Decision, rule: Rule) -> list[float] | None:
    """A rule's counts in the order of the labels, or None unless they account for all of its rows."""
    if rule.counts is None:
        return None
    rows = {rule.label: rule.counts.hits, **dict(rule.counts.others)}
    if len(decision.labels) == 2 and len(rows) == 1:
        rest = rule.counts.total - rule.counts.hits
        return [rows.get(label, rest) for label in decision.labels]
    whole = math.isclose(math.fsum(rows.values()), rule.counts.total, rel_tol=COUNT_TOLERANCE)
    return [rows.get(label, 0.0) for label in decision.labels] if whole else None


def branch_probabilities(program: Program, name: str | None = None) -> list[list[float]]:
    """For each branch of a `by first` decision, each label's (n + 1) / (N + labels)."""
    decision = program.decision(name)
    return program.remember(("probabilities", decision.name), lambda: _probabilities(program, decision))


def _probabilities(program: Program, decision: Decision) -> list[list[float]]:
    if is_stale(program, decision.name):
        raise CountsError(
            f"The rules of {decision.name!r} were edited after they were counted, "
            f"so their counts are stale and give no probabilities. Recount with: {RECOUNT}"
        )
    table = []
    for branch, rule in zip(decision.branch_names, decision.branches, strict=True):
        rows = rows_by_label(decision, rule)
        if rule.counts is None or rows is None:
            fault = "has none" if rule.counts is None else "does not give the label of every row"
            raise CountsError(
                f"Probabilities of {decision.name!r} need counts on every rule, "
                f"and rule {branch} {fault}. Recount with: {RECOUNT}"
            )
        table.append([(count + 1) / (rule.counts.total + len(rows)) for count in rows])
    return table
