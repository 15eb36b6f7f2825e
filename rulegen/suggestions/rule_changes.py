"""Propose changes to the rules that are there: a threshold, a test, an outcome, or the whole rule."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from rulegen.interpreter.arrays import Array
from rulegen.interpreter.numbering import as_number, from_number
from rulegen.language.edits import Edit
from rulegen.language.phrases import branch_text
from rulegen.language.rule_edits import counts_removal_edit, outcome_edit, part_edit, removal_edit
from rulegen.language.spelling import value_text
from rulegen.language.writer import condition_text, formula_text, outcome_text
from rulegen.learners.common.problem import Feature
from rulegen.learners.common.thresholds import inclusive_threshold
from rulegen.model import (
    And,
    Between,
    Compare,
    Condition,
    Decision,
    Expression,
    IsMissing,
    Literal,
    Normal,
    Or,
    Points,
    Rule,
    Type,
    Value,
    normal_form,
    tests_in,
    transform,
)
from rulegen.suggestions.candidates import COLUMN_CHOICES, NEAR_BEST, EditKind, ProposedEdit
from rulegen.suggestions.effects import ListEffects, RuleEffects, SumEffects, exact_sum, shifted

LossFunction = Callable[[Array], Array]


class RuleChanges:
    def __init__(self, text: str, effects: RuleEffects) -> None:
        self.text, self.effects, self.decision = text, effects, effects.decision
        tests = sum(1 for rule in self.decision.rules for _ in tests_in(rule.normal))
        self._choices = tests + 2 * len(self.decision.branches)  # each is dropped, or gets another outcome
        self._ranks = cache(lambda subject: np.unique(effects.numbers(subject), return_inverse=True))

    def proposals(self) -> Iterator[ProposedEdit]:
        for at, rule in enumerate(self.decision.rules):
            losses = self.effects.as_function_of(at)
            yield from self._moved_thresholds(at, rule, losses)
            yield from self._dropped_tests(at, rule, losses)
            if (gain := self._gain(losses(np.zeros(self.effects.rows.height, np.bool_)))) > 0:
                edits = [removal_edit(self.text, rule)]
                yield self._proposal("dropped-rule", at, "Remove {}", edits, gain)
        if isinstance(self.effects, ListEffects):
            yield from self._changed_outcomes(self.effects)
        elif isinstance(self.effects, SumEffects):
            yield from self._changed_amounts(self.effects)

    def _gain(self, losses: Array) -> float:
        return self.effects.total - float(losses.sum())

    def _proposal(self, kind: EditKind, at: int, words: str, edits: list[Edit], gain: float) -> ProposedEdit:
        """`words` have {} for the rule's name."""
        description = words.replace("{}", branch_text(self.decision.branch_names[at]), 1)
        choices = self._choices * (COLUMN_CHOICES if kind == "moved-threshold" else 1)
        return ProposedEdit(kind, at, description, edits, gain, choices)

    def _moved_thresholds(self, at: int, rule: Rule, losses: LossFunction) -> Iterator[ProposedEdit]:
        for test in tests_in(rule.normal):
            match test:
                case Compare(subject, "<" | "<=" | ">" | ">=" as op, Literal(old, span=span)):
                    kind = self.effects.program.type_of(subject)
                    if kind.is_category:
                        continue
                    # Where the subject is known, `is not missing` always holds and `is missing` never does.
                    failing, holding = (
                        losses(self.effects.degree(_replaced(rule.normal, test, IsMissing(subject, holds))))
                        for holds in (False, True)
                    )
                    below = failing - holding if op[0] == "<" else holding - failing
                    is_closed = op in ("<=", ">")
                    if found := _best_cut(*self._ranks(subject), below, as_number(old), is_closed):
                        gain, gap = found
                        new = value_text(_threshold(kind, gap, is_closed))
                        move = f"from {self.text[slice(*span)]} to {new}"
                        words = f"In {{}}, move the threshold of {formula_text(subject)} {move}"
                        yield self._proposal("moved-threshold", at, words, [(*span, new)], gain)

    def _dropped_tests(self, at: int, rule: Rule, losses: LossFunction) -> Iterator[ProposedEdit]:
        whole = rule.condition
        parts = whole.parts if isinstance(whole, And | Or) else (whole,)
        join = Or if isinstance(whole, Or) else And
        for place, part in enumerate(parts):
            ways: list[tuple[Condition, Condition | None]] = [(part, None)] if len(parts) > 1 else []
            if isinstance(part, Between):
                ways += [(part.lower, part.upper), (part.upper, part.lower)]
            for dropped, left in ways:
                rest = join((*parts[:place], *([left] if left else ()), *parts[place + 1 :]))
                if (gain := self._gain(losses(self.effects.degree(normal_form(rest))))) > 0:
                    words = f"In {{}}, drop the test {condition_text(dropped)}"
                    edits = [part_edit(self.text, rule, place, left)]
                    yield self._proposal("dropped-test", at, words, edits, gain)

    def _changed_outcomes(self, effects: ListEffects) -> Iterator[ProposedEdit]:
        for at, rule in enumerate(self.decision.branches):
            mask = effects.first == at
            if mask.any() and (outcome := effects.best_outcome(rule, mask)) != rule.outcome:
                gain = float((effects.losses - effects.losses_if(outcome)) @ mask)
                yield self._outcome_proposal(at, replace(rule, outcome=outcome), gain)

    def _changed_amounts(self, effects: SumEffects) -> Iterator[ProposedEdit]:
        decision = self.decision
        for at, rule in enumerate(decision.rules):
            score, degree = effects.score_of(rule), effects.degree(rule.normal)
            amount, start = effects.best_amounts(score, degree)
            if amount:
                gain = effects.gain_of(score, amount * degree + start)
                found = self._outcome_proposal(at, _with_more(decision, rule, score, amount), gain)
                yield with_start(found, self.text, decision, score, start)
        scores = range(len(effects.predictions))
        for score in scores if decision.scored_label is None else [effects.score_of(decision.default)]:
            if amount := effects.best_start(score):
                changed = _with_more(decision, decision.default, score, amount)
                yield self._outcome_proposal(len(decision.rules), changed, effects.gain_of(score, amount))

    def _outcome_proposal(self, at: int, new: Rule, gain: float) -> ProposedEdit:
        old = self.decision.branches[at]
        words = f"Change {{}} from {outcome_text(old)} to {outcome_text(new)}"
        edits = [outcome_edit(self.text, new)]
        if old.counts and old.label != new.label:  # which are of the old label
            edits.append(counts_removal_edit(self.text, old))
        return self._proposal("changed-outcome", at, words, edits, gain)


def _with_more(decision: Decision, rule: Rule, score: int, amount: float) -> Rule:
    """A rule or the `start` of an additive decision, giving this much more."""
    if not decision.scale:
        return replace(rule, outcome=shifted(rule.formula, amount, slack=0))
    awards, label = dict(rule.awards), decision.labels[score]
    awards[label] = exact_sum(awards.get(label, 0.0), amount)
    return replace(rule, outcome=Points(tuple(awards.items())))


def with_start(found: ProposedEdit, text: str, decision: Decision, score: int, amount: float) -> ProposedEdit:
    """The edit, with this much more in `start`."""
    if not amount:
        return found
    start = _with_more(decision, decision.default, score, amount)
    description = f"{found.description}, and change start to {outcome_text(start)}"
    return replace(found, description=description, edits=[*found.edits, outcome_edit(text, start)])


def _replaced(condition: Normal, test: Compare, stand_in: IsMissing) -> Normal:
    """Of two equal tests, only the one at this place in the text."""

    def rewrite(node: Expression) -> Expression:
        is_it = isinstance(node, Compare) and node.other.span == test.other.span and node == test
        return stand_in if is_it else node

    return transform(condition, rewrite)


def _best_cut(
    values: Array, ranks: Array, below: Array, old: float, is_closed: bool
) -> tuple[float, tuple[float, float]] | None:
    """The gain of the best threshold, and the two values between which any will do.

    `below` is each row's gain from being below the threshold, and `is_closed` says that a tie is below.
    """
    sums = np.bincount(ranks, below, len(values))
    matters = np.flatnonzero((sums != 0) & np.isfinite(values))
    values, sums = values[matters], sums[matters]
    # A threshold beyond every value is a dropped test or a dropped rule.
    gains = sums.cumsum()[:-1] - sums[values <= old if is_closed else values < old].sum()
    if not len(gains) or gains[best := int(gains.argmax())] <= 0:
        return None
    worse = np.flatnonzero(gains < NEAR_BEST * gains[best])
    first, last = worse[worse < best].max(initial=-1) + 1, worse[worse > best].min(initial=len(gains))
    return float(gains[best]), (float(values[first]), float(values[last]))


def _threshold(kind: Type, gap: tuple[float, float], is_closed: bool) -> Value:
    """A round value that has the gap's lower end below it and its upper end above."""
    if not is_closed:  # dates and times are whole numbers
        low, high = (each + 1 if kind.is_temporal else math.nextafter(each, math.inf) for each in gap)
        gap = low, high
    return from_number(kind, inclusive_threshold(Feature("", kind, np.empty(0)), gap).number)
