"""Count the rows of each rule and outcome. All figures and counts of labels come from this small tally."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rulegen.evaluation.weights import are_frequencies, effective_rows
from rulegen.interpreter.arrays import Array
from rulegen.interpreter.columns import Evaluation
from rulegen.interpreter.grouping import groups
from rulegen.model import Decision, OutcomeCounts, Program, Rule, Value
from rulegen.model.counts import with_counts
from rulegen.tables import matching


@dataclass(frozen=True, eq=False)
class Ranking:
    """Rows, or sets of like rows. Each has a class, a weight and a group, which indexes `probabilities`."""

    probabilities: Array
    classes: Array
    weights: Array
    groups: Array


@dataclass(frozen=True, eq=False)
class Tally:
    """`weights[branch, outcome]` weighs the rows that a branch decided, and `rows[branch]` counts them.

    The outcomes are the decision's labels, then whatever else the target holds. Scores differ from row to
    row, so only a scoring decision needs a `ranking`. Under `by points` a branch has every row in which it
    holds, so the branches overlap, and `by_label[label, outcome]` weighs the answers.
    """

    outcomes: tuple[Value, ...]
    weights: Array
    rows: Array
    ranking: Ranking | None = None
    by_label: Array | None = None
    squares: Array | None = None  # by branch, the sum of the squared weights, if those are relative

    @property
    def height(self) -> int:
        return int(self.rows.sum() if self.by_label is None else self.rows[-1])

    @property
    def totals(self) -> Array:
        """The weight of each outcome."""
        return np.asarray((self.weights if self.by_label is None else self.by_label).sum(axis=0))

    def effective_rows(self, branch: int | None = None) -> float:
        """The number of unweighted rows that are as much evidence as one branch's rows, or as all."""
        part = (
            slice(0 if self.by_label is None else -1, None) if branch is None else slice(branch, branch + 1)
        )
        if self.squares is None:
            return float(self.rows[part].sum())
        return effective_rows(float(self.weights[part].sum()), float(self.squares[part].sum()))

    def confusion(self, decision: Decision) -> Array:
        """Outcomes by labels."""
        return confusion_of(decision, self.weights) if self.by_label is None else self.by_label.T


def outcome_counts(decision: Decision, rule: Rule, target: str) -> OutcomeCounts | None:
    """A rule's counts of outcomes, if they were counted against this column."""
    counted = decision.target
    return rule.outcome_counts if matching(counted, {target: None}) else None


def tally_rows(
    evaluation: Evaluation,
    outcomes: Sequence[Value],
    classes: Array,
    weights: Array | None = None,
    *,
    ranked: bool = True,
) -> Tally:
    """`classes` index `outcomes`. Without `ranked`, a scoring decision gets no AUC and saves a pass."""
    decision = evaluation.decision
    if decision.policy.is_additive:
        tally = _overlapping_tally(evaluation, outcomes, classes, weights)
    else:
        tally = count_branches(len(decision.branches), evaluation.branches(), outcomes, classes, weights)
    if not ranked or decision.policy.is_ordered:
        return tally
    weights = np.ones(len(classes)) if weights is None else weights.astype(np.float64)
    return replace(
        tally, ranking=Ranking(evaluation.probabilities(), classes, weights, np.arange(len(classes)))
    )


def fired_rows(evaluation: Evaluation) -> Iterator[Array]:
    """For each branch, the rows that it decides or, if the policy is additive, those in which it holds."""
    decision = evaluation.decision
    if decision.policy.is_additive:
        yield from (np.flatnonzero(evaluation.degrees(at)) for at in range(len(decision.rules)))
        yield np.arange(evaluation.height)
    else:
        decided = dict(groups(evaluation.branches()))
        yield from (decided.get(at, np.arange(0)) for at in range(len(decision.branches)))


def _overlapping_tally(
    evaluation: Evaluation, outcomes: Sequence[Value], classes: Array, weights: Array | None
) -> Tally:
    parts = [
        count_branches(
            1, np.zeros_like(rows), outcomes, classes[rows], None if weights is None else weights[rows]
        )
        for rows in fired_rows(evaluation)
    ]
    answers = count_branches(
        len(evaluation.decision.labels), evaluation.label_indices(), outcomes, classes, weights
    )
    cells = np.concatenate([each.weights for each in parts])
    sizes = np.concatenate([each.rows for each in parts])
    squares = [each.squares for each in parts if each.squares is not None]
    return Tally(
        tuple(outcomes), cells, sizes, None, answers.weights, np.concatenate(squares) if squares else None
    )


def count_branches(
    size: int, branches: Array, outcomes: Sequence[Value], classes: Array, weights: Array | None
) -> Tally:
    branches = branches.astype(np.intp)
    cells = np.bincount(branches * len(outcomes) + classes, weights, size * len(outcomes)).reshape(size, -1)
    if weights is None or are_frequencies(weights):
        return Tally(tuple(outcomes), cells.astype(np.float64), cells.sum(axis=1).astype(np.int64))
    sizes = np.bincount(branches, weights > 0, size).astype(np.int64)
    return Tally(tuple(outcomes), cells, sizes, squares=np.bincount(branches, weights**2, size))


def confusion_of(decision: Decision, weights: Array) -> Array:
    """From branches by outcomes to outcomes by labels."""
    places = {label: place for place, label in enumerate(decision.labels)}
    confusion = np.zeros((len(places), weights.shape[1]))
    np.add.at(confusion, [places[rule.label] for rule in decision.branches], weights)
    return confusion.T


def with_tally(program: Program, name: str, tally: Tally, table: str) -> Program:
    """The program with the tally's counts on one decision, sealed."""
    labels = program.decision(name).labels
    return with_counts(program, name, tally.weights[:, : len(labels)].tolist(), table)
