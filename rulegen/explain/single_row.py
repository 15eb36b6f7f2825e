"""Explain one row's answer, by asking the row interpreter about each part of the rules."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, assert_never, cast

from rulegen.explain.explanation import (
    Bounds,
    Contribution,
    DecisionTrace,
    Explanation,
    LabelScore,
    LetTrace,
    RuleTrace,
    TermMembership,
)
from rulegen.explain.rounding import separating, thresholds_of
from rulegen.explain.written_form import valued_names, written_form
from rulegen.interpreter.inputs import Values, bind_row
from rulegen.interpreter.row import Case
from rulegen.language.phrases import branch_text, settings_text
from rulegen.language.spelling import name_text, value_text
from rulegen.language.writer import condition_text, formula_text, outcome_text
from rulegen.model import (
    And,
    Compare,
    Decision,
    Expression,
    Input,
    Let,
    Literal,
    Normal,
    Or,
    Policy,
    Program,
    Reference,
    Test,
    Value,
    is_term,
    names_in,
    normal_form,
    tests_in,
)
from rulegen.model.rewriting import operands, passing_blanks
from rulegen.model.seal import is_stale
from rulegen.text import listed, nearest


def explain(program: Program, row: Mapping[str, Any], decision: str | None = None) -> Explanation:
    """Why `row` gets its answer. It needs a cell, typed or as text, for each input of the decision."""
    program = program.only(decision)
    return explain_case(Case(program, bind_row(program, row)))


def explain_case(case: Case, unasked: Collection[str] = ()) -> Explanation:
    """`unasked` names what a consultation left open. It stands as missing in `case`, but is no blank."""
    program, tracer = case.program, _Tracer(case, frozenset(unasked))
    steps = tuple(
        tracer.decision(each)
        for each in reversed(program.decisions.values())
        if each.name not in tracer.unasked
    )
    lets = tuple(tracer.let(let) for let in program.lets.values() if let.name not in tracer.unasked)
    inputs = {name: case.values[name] for name in program.inputs}
    notes = [
        *(note for step in steps for note in tracer.notes(step)),
        *filter(None, (_unseen_note(program.inputs[name], value) for name, value in inputs.items())),
    ]
    if spared := [name_text(name) for name in inputs if name in tracer.unasked]:
        notes.append(f"{listed(spared)} could not change the answer, and went unasked.")
    answer, thresholds = steps[0], sorted([*thresholds_of(program), *_between_sides(case)])
    return Explanation(
        answer.decision,
        answer.label,
        answer.rule.name,
        inputs,
        steps,
        lets,
        tuple(notes),
        tuple(unasked),
        thresholds,
    )


def _between_sides(case: Case) -> Iterator[float]:
    """Thresholds that keep the two sides of each comparison in their order."""
    for test in (test for decision in case.program.decisions.values() for test in decision.tests):
        if isinstance(test, Compare) and not isinstance(test.other, Literal):
            sides = [x for side in (test.subject, test.other) if isinstance(x := case.compute(side), float)]
            yield from (*sides, *separating(sides))


def _unseen_note(declared: Input, value: Value | None) -> str | None:
    if value is None or not declared.known or value in declared.known:
        return None
    note = f"{settings_text({declared.name: value})} is a value that the rules have never seen"
    match = nearest(value, map(str, declared.known)) if isinstance(value, str) else None
    return f"{note}." if match is None else f"{note}. Did you mean {value_text(match)}?"


class _Tracer:
    def __init__(self, case: Case, unasked: frozenset[str]) -> None:
        self.case, self.program, self.unasked = case, case.program, unasked

    def decision(self, decision: Decision) -> DecisionTrace:
        verdict, policy = self.case.verdicts[decision.name], decision.policy
        last = verdict.branch if policy.is_ordered else len(decision.rules) + policy.is_additive
        others = tuple(self._rule(decision, at) for at in range(last) if at != verdict.branch)
        step = DecisionTrace(
            decision.name,
            verdict.value,
            policy,
            self._rule(decision, verdict.branch),
            others,
            self._memberships(decision),
        )
        match policy:
            case Policy.FIRST | Policy.FORMULA:
                return step
            case Policy.STRONGEST | Policy.VOTE:
                best, *rest = scores = self._scores(decision)
                overlaps = bool(rest) and rest[0].score > 0 and rest[0].bounds[1] >= best.bounds[0]
                return replace(step, scores=scores, ambiguous=self.program.is_interval(decision) and overlaps)
            case Policy.SUM:
                start = Contribution("start", None, self.case.number_or_value(decision.default.formula))
                return replace(
                    step,
                    contributions=self._contributions(decision, [start]),
                    total=cast(float | None, verdict.value),
                )
            case Policy.POINTS:
                return self._scorecard(decision, step)
            case _:
                assert_never(policy)

    def let(self, let: Let) -> LetTrace:
        return LetTrace(
            let.name, formula_text(let.formula), self.case.values[let.name], self._values([let.formula])
        )

    def notes(self, step: DecisionTrace) -> Iterator[str]:
        name = name_text(step.decision)
        for rule in step.others:
            if rule.blanks and self.unasked.isdisjoint(rule.blanks):
                names = (name_text(each) if each in self.program.types else each for each in rule.blanks)
                blanks = f"{listed(names)} {'are' if rule.blanks[1:] else 'is'} missing"
                outcome = value_text(rule.label) if step.policy.takes_weights else rule.outcome
                skipped = f"{branch_text(rule.name)} of {name}, which gives {outcome},"
                yield f"{skipped} was skipped only because {blanks}."
        is_tie = len(step.scores) > 1 and step.scores[0].score == step.scores[1].score
        if step.ambiguous:
            best = listed(value_text(score.label) for score in step.scores[:2])
            yield f"{name} is ambiguous here: the intervals of {best} overlap."
        elif is_tie and (step.scores[0].score > 0 if step.policy.takes_weights else step.cutoff is None):
            yield f"{name} is a tie, which goes to the earlier label."
        if step.scores and not self.unasked.isdisjoint(self.program.decisions[step.decision].reads):
            yield f"the scores of {name} could differ, as they take what was not asked as blank."
        if not step.policy.is_additive and is_stale(self.program, step.decision):
            yield f"the counts of {name} are left out, as its rules were edited after they were counted."

    def _scorecard(self, decision: Decision, step: DecisionTrace) -> DecisionTrace:
        scores, scored = self._scores(decision), decision.scored_label
        starts = [Contribution("start", label, points) for label, points in decision.default.awards]
        own = next(each for each in scores if each.label == (step.label if scored is None else scored))
        test, cutoff = (None, None) if scored is None else decision.winning_total
        return replace(
            step,
            scores=scores,
            contributions=self._contributions(decision, starts),
            scored_label=own.label,
            total=own.score,
            probability=own.share,
            cutoff=cutoff,
            cutoff_test=test,
        )

    def _contributions(self, decision: Decision, starts: list[Contribution]) -> tuple[Contribution, ...]:
        """A missing amount comes first, as it makes the total missing."""
        verdict = self.case.verdicts[decision.name]
        amounts = zip(decision.branch_names, decision.rules, verdict.contributions, strict=False)
        added = (
            Contribution(name, rule.label if decision.labels else None, x)
            for name, rule, x in amounts
            if x != 0
        )
        return tuple(
            sorted(
                [*starts, *added], key=lambda each: -math.inf if each.amount is None else -abs(each.amount)
            )
        )

    def _scores(self, decision: Decision) -> tuple[LabelScore, ...]:
        verdict, shares = self.case.verdicts[decision.name], self.case.probabilities(decision.name)
        scores = map(LabelScore, decision.labels, verdict.scores, verdict.bounds, shares)
        return tuple(sorted(scores, key=lambda each: (-each.share, -each.score)))

    def _memberships(self, decision: Decision) -> tuple[TermMembership, ...]:
        tested = set(decision.terms)
        return tuple(
            TermMembership(
                name, term, cast(float | None, self.case.values[name]), self._bounds(is_term(name, term))
            )
            for name, term in (self.program.terms if tested else ())
            if (name, term) in tested
        )

    def _rule(self, decision: Decision, at: int) -> RuleTrace:
        rule = decision.branches[at]
        written, degree = written_form(rule), self._bounds(rule.normal)
        failed = [] if degree[1] else list(self._failures(written))
        tests = failed or list(tests_in(written))
        formulas = [rule.formula] if decision.policy.gives_number and not failed else []
        sides = (side for test in tests for side in operands(test) if not isinstance(side, Reference))
        has_counts = not decision.policy.is_additive and not is_stale(self.program, decision.name)
        return RuleTrace(
            name=decision.branch_names[at],
            line=rule.place.line,
            condition="" if rule is decision.default else condition_text(rule.condition),
            label=rule.label if decision.labels else None,
            weight=rule.weight,
            reason=rule.reason,
            counts=rule.counts if has_counts else None,
            degree=degree,
            failed=tuple(map(condition_text, failed)),
            values=self._values([*tests, *formulas]),
            blanks=tuple(dict.fromkeys(self._blanks(rule.normal))),
            outcome=outcome_text(rule),
            operands={
                formula_text(x): self.case.compute(x) for x in sides if self.unasked.isdisjoint(names_in(x))
            },
        )

    def _failures(self, written: Normal) -> Iterator[Test]:
        """Tests that are enough to make it fail. A real value is a better cause than a blank."""
        if isinstance(written, Or):
            for part in written.parts:
                yield from self._failures(part)
        elif isinstance(written, And):
            failing = (part for part in written.parts if not self.case.degree(normal_form(part), upper=True))
            yield from self._failures(
                min(failing, key=lambda part: self._passes_but_for_blanks(normal_form(part)))
            )
        else:
            yield written

    def _blanks(self, condition: Normal) -> Iterator[str]:
        """The missing names that alone keep a condition from holding, or else the formula that is missing."""
        if self.case.degree(condition, upper=True) or not self._passes_but_for_blanks(condition):
            return
        if isinstance(condition, And | Or):
            for part in condition.parts:
                yield from self._blanks(part)
            return
        for side in (side for side in operands(condition) if self.case.compute(side) is None):
            missing = [name for name in names_in(side) if self.case.values[name] is None]
            yield from missing or [formula_text(side)]

    def _passes_but_for_blanks(self, condition: Normal) -> bool:
        return self.case.degree(passing_blanks(condition), upper=True) > 0

    def _bounds(self, condition: Normal) -> Bounds:
        return self.case.degree(condition), self.case.degree(condition, upper=True)

    def _values(self, expressions: Iterable[Expression]) -> Values:
        return {name: self.case.values[name] for name in valued_names(expressions)}
