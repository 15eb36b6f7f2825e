"""The Columns tab: each column's values beside their outcomes, and a rule that can be made of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from rulegen.interpreter.arrays import Array
from rulegen.language.edits import Edit
from rulegen.language.rule_edits import declaration_edit
from rulegen.language.writer import condition_text
from rulegen.model import Decision, Label, Value
from rulegen.pages.decision_run import EvaluationRows
from rulegen.pages.workbench.column_profiles import ColumnProfile
from rulegen.pages.workbench.drafts import RulesDraft
from rulegen.pages.workbench.starter_rules import rule_edit

MAX_COLUMNS = 40


@dataclass(frozen=True)
class ValueGroup:
    """`value` is the mean outcome, or the rate of `outcome`. `edits` add a rule for these rows."""

    test: str
    rows: int
    value: float | None
    outcome: Value | None
    edits: Sequence[Edit]


@dataclass(frozen=True)
class ColumnSummary:
    profile: ColumnProfile
    blanks: float  # their share
    other_rows: int  # in no group
    groups: list[ValueGroup]


def column_summary(
    profile: ColumnProfile, draft: RulesDraft, decision: Decision, rows: EvaluationRows | None
) -> ColumnSummary:
    """With no `rows`, it counts the whole table and has no outcomes."""
    if profile.fault:
        return ColumnSummary(profile, 0.0, 0, [])
    groups = (profile.groups if rows is None else profile.groups[rows.numbers - 1]).astype(np.intp)
    sizes = np.bincount(groups, minlength=len(profile.tests) + 1).tolist()
    figures = _outcomes(groups, len(sizes), decision, rows)
    declared, known = profile.declared, draft.parsed.inputs.get(profile.declared.name)
    # A rule may read a column only if it is declared above the decision, or can be.
    is_usable = (
        declared.name not in draft.parsed.types if known is None else known.place.start < decision.place.start
    )
    declaring = [] if known else [declaration_edit(draft.text, [declared])]
    found = [
        ValueGroup(
            condition_text(test),
            size,
            value,
            outcome,
            [*declaring, rule_edit(draft.text, decision, test, label)] if is_usable else [],
        )
        for test, size, (value, outcome, label) in zip(profile.tests, sizes, figures, strict=False)
        if size
    ]
    return ColumnSummary(profile, sizes[-2] / len(groups), sizes[-1], found)


def _outcomes(
    groups: Array, size: int, decision: Decision, rows: EvaluationRows | None
) -> list[tuple[float | None, Value | None, Label | None]]:
    """For each group: its figure, the outcome that this is the rate of, and the label that stands out."""
    if rows is None or rows.target is None:
        return [(None, None, None)] * size
    totals = np.bincount(groups, rows.weights, size).clip(1e-300)
    if rows.outcomes is None:
        assert rows.amounts is not None
        sums = np.bincount(groups, rows.amounts * (1 if rows.weights is None else rows.weights), size)
        return [(mean, None, None) for mean in (sums / totals).tolist()]
    outcomes = rows.outcomes.labels
    cells = np.bincount(
        groups * len(outcomes) + rows.outcomes.classes, rows.weights, size * len(outcomes)
    ).reshape(size, -1)
    shares, usual = cells / totals[:, None], cells.sum(axis=0) / cells.sum()
    found: list[tuple[float | None, Value | None, Label | None]] = []
    # A decision that lists no labels can take an outcome that none of its rules gives yet.
    takes_more = not decision.declared_labels and bool(usual[: len(decision.labels)].any())
    for own in shares:
        shown = int(own.argmax()) if rows.positive is None else outcomes.index(rows.positive)
        striking = outcomes[int((own - usual).argmax())]
        is_label = striking in decision.labels or (takes_more and type(striking) is type(decision.labels[0]))
        found.append((float(own[shown]), outcomes[shown], cast(Label, striking) if is_label else None))
    return found
