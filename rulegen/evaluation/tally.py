"""Count the rows of each rule and outcome. All figures and counts of labels come from this small tally."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rulegen.errors import OptionError, TableError
from rulegen.evaluation.counting_table import CountingTable
from rulegen.evaluation.weights import Frequency, are_frequencies, checked_weights, effective_rows
from rulegen.interpreter.arrays import Array
from rulegen.interpreter.binding import bind_column
from rulegen.interpreter.columns import Evaluation
from rulegen.interpreter.grouping import groups
from rulegen.limits import MAX_CLASSES
from rulegen.model import ALWAYS, Decision, Input, OutcomeCounts, Program, Rule, Type, Value
from rulegen.model.counts import with_counts
from rulegen.tables import Outcomes, ReadOptions, Table, matching, read_cells, read_inputs, read_outcomes
from rulegen.text import counted, did_you_mean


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


@dataclass(frozen=True)
class Reading:
    """A tally, and where it came from."""

    tally: Tally
    table: str
    target: str
    notes: tuple[str, ...]


@dataclass(frozen=True)
class LabelledRows:
    """A decision's inputs, with each row's outcome and weight where there are any."""

    table: Table
    outcomes: Outcomes | None
    weights: Array | None


def target_column(decision: Decision, source: Any, target: str | None, weights: str | None) -> str:
    """`target`, or else the column that the decision was counted against, or else its namesake."""
    name = decision.target
    if target is None and not matching(name, dict.fromkeys(source.columns)):
        raise TableError(
            f"{source.name} has no column {name!r} to compare the rules with."
            f"{did_you_mean(name, source.columns)} Name the column of outcomes with --target."
        )
    if not isinstance(weights, str | None):
        raise OptionError("weights is the name of a column.")
    return name if target is None else target


def outcome_counts(decision: Decision, rule: Rule, target: str) -> OutcomeCounts | None:
    """A rule's counts of outcomes, if they were counted against this column."""
    counted = decision.target
    return rule.outcome_counts if matching(counted, {target: None}) else None


def read_tally(
    program: Program,
    table: Any,
    target: str | None,
    weights: str | None,
    options: ReadOptions,
    ranked: bool = False,
) -> Reading:
    """Tally the one answer of `program` against `target`, which by default is named like it."""
    source = table if isinstance(table, CountingTable) else read_cells(table, options)
    target = target_column(program.decision(), source, target, weights)
    if isinstance(source, CountingTable):
        return _remote_tally(program, source, target, weights, options, ranked)
    rows = read_labelled(source, program, target, weights, options)
    assert rows.outcomes is not None
    evaluation = Evaluation(program, rows.table.columns, rows.table.height)
    tally = tally_rows(evaluation, rows.outcomes.labels, rows.outcomes.classes, rows.weights, ranked=ranked)
    return Reading(tally, rows.table.name, rows.outcomes.name, rows.table.notes)


def read_labelled(
    source: Any, program: Program, target: str | None, weights: str | None, options: ReadOptions
) -> LabelledRows:
    """The rows that have a value in `target`. With no target, every row."""
    extra = weight_inputs(weights)
    if target is None:
        further = (each for each in extra if each.name not in program.inputs)
        table = read_inputs(source, replace(program, statements=(*further, *program.statements)), options)
        return LabelledRows(table, None, weights_in(table, weights))
    table, outcomes = _outcomes(source, program, target, options, extra)
    return LabelledRows(table, outcomes, weights_in(table, weights))


def weight_inputs(weights: str | None) -> list[Input]:
    """The column of weights, as an input to read beside those of the rules."""
    return [] if weights is None else [Input(weights, Type.NUMBER)]


def weights_in(table: Table, weights: str | None) -> Array | None:
    if weights is None:
        return None
    column = bind_column(Input(weights, Type.NUMBER), table.columns[weights], None)
    return checked_weights(column, repr(weights), isinstance(weights, Frequency))


def _outcomes(
    source: Any, program: Program, target: str, options: ReadOptions, extra: Sequence[Input]
) -> tuple[Table, Outcomes]:
    table, outcomes = read_outcomes(source, program, target, options, extra=extra)
    assert outcomes is not None
    if len(outcomes.labels) - len(program.decision().labels) > MAX_CLASSES:
        raise TableError(
            f"{outcomes.name!r} has over {MAX_CLASSES:,} values, so it is no column of outcomes."
        )
    return table, outcomes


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
        tally = _tally(len(decision.branches), evaluation.branches(), outcomes, classes, weights)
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
        _tally(1, np.zeros_like(rows), outcomes, classes[rows], None if weights is None else weights[rows])
        for rows in fired_rows(evaluation)
    ]
    answers = _tally(len(evaluation.decision.labels), evaluation.label_indices(), outcomes, classes, weights)
    cells, sizes = (
        np.concatenate([each.weights for each in parts]),
        np.concatenate([each.rows for each in parts]),
    )
    squares = [each.squares for each in parts if each.squares is not None]
    return Tally(
        tuple(outcomes), cells, sizes, None, answers.weights, np.concatenate(squares) if squares else None
    )


def _remote_tally(
    program: Program,
    remote: CountingTable,
    target: str,
    weights: str | None,
    options: ReadOptions,
    ranked: bool,
) -> Reading:
    """The engine groups the rows by branch and outcome. Those groups are then read as a small table."""
    decision = program.decision()
    found = remote.tally(program, target, weights, ranked)
    if not found["truth"].count():
        raise TableError(f"{remote.name} has no row with a value in {target!r}.")
    labels = Decision("truth", (), Rule(ALWAYS, decision.labels[0]), declared_labels=decision.labels)
    table, outcomes = _outcomes(found, Program((labels,)), "truth", options, ())
    known = found if table.kept_rows is None else found.filter(table.kept_rows)
    once = "label" if decision.policy.is_additive else "branch"  # these groups have each row once
    whole = known.drop_nulls(once)
    is_frequency = weights is None or isinstance(weights, Frequency)
    scaled = checked_weights(
        whole["weight"].to_numpy(), repr(weights), is_frequency, int(whole["weighted"].sum())
    )
    scale = 1.0 if is_frequency else float(scaled.sum() / whole["weight"].sum())

    def part(name: str) -> tuple[Array, Array, Array, Array]:
        """Which groups have this key, and their keys, classes and weights."""
        own = known[name].is_not_null().to_numpy()
        return (
            own,
            known[name].to_numpy()[own],
            outcomes.classes[own],
            known["weight"].to_numpy()[own] * scale,
        )

    def tally_by(name: str, size: int) -> Tally:
        own, keys, classes, amounts = part(name)
        tally = _tally(
            size, keys, outcomes.labels, classes, amounts.astype(np.int64) if is_frequency else amounts
        )
        if is_frequency:
            return tally
        rows, squares = (
            np.bincount(keys.astype(np.intp), known[x].to_numpy()[own], size) for x in ("weighted", "squares")
        )
        return replace(tally, rows=rows.astype(np.int64), squares=squares * scale**2)

    tally = tally_by("branch", len(decision.branches))
    if decision.policy.is_additive:
        tally = replace(tally, by_label=tally_by("label", len(decision.labels)).weights)
    if "p0" in known.columns:
        own, _, classes, amounts = part("p0")
        chances = known.select(f"p{at}" for at in range(len(decision.labels))).to_numpy()[own]
        tally = replace(tally, ranking=Ranking(chances, classes, amounts, np.arange(len(classes))))
    blank = int(found.drop_nulls(once)["rows"].sum()) - int(whole["rows"].sum())
    notes = (f"Left out {counted(blank, 'row')} with no {target!r}.",) if blank else ()
    return Reading(tally, remote.name, target, notes)


def _tally(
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
