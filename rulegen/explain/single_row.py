"""Explain one row's answer, by asking the row interpreter about each part of the rules."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, cast

from rulegen.explain.explanation import (
    Bounds,
    DecisionTrace,
    Explanation,
    LabelScore,
    LetTrace,
    RuleTrace,
    TermMembership,
)
from rulegen.interpreter.inputs import Values, bind_row
from rulegen.interpreter.row import Case
from rulegen.language.phrases import branch_text, settings_text
from rulegen.language.spelling import name_text, value_text
from rulegen.language.writer import condition_text, formula_text
from rulegen.model import (
    And,
    Decision,
    Input,
    IsTerm,
    Let,
    Normal,
    Or,
    Policy,
    Program,
    Reference,
    Test,
    Value,
    is_term,
    names_in,
    references,
    tests_in,
)
from rulegen.model.rewriting import passing_blanks
from rulegen.model.seal import is_stale
from rulegen.text import listed, nearest


def explain(program: Program, row: Mapping[str, Any], decision: str | None = None) -> Explanation:
    """Why `row` gets its label. It needs a cell, typed or as text, for each input of the decision."""
    program = program.only(decision)
    return explain_case(Case(program, bind_row(program, row)))


def explain_case(case: Case, unasked: Collection[str] = ()) -> Explanation:
    """`unasked` names what a consultation left open. It stands as missing in `case`, but is no blank."""
    program = case.program
    decisions = [each for each in reversed(program.decisions.values()) if each.name not in unasked]
    steps = tuple(_step(case, each) for each in decisions)
    lets = tuple(_derived(case, let) for let in program.lets.values() if let.name not in unasked)
    inputs = _values(case, program.inputs)
    notes = [
        *(note for step in steps for note in _step_notes(program, step, unasked)),
        *filter(None, (_unseen_note(program.inputs[name], value) for name, value in inputs.items())),
    ]
    if spared := [name_text(name) for name in inputs if name in unasked]:
        notes.append(f"{listed(spared)} could not change the answer, and went unasked.")
    answer = steps[0]
    return Explanation(
        answer.decision, answer.label, answer.rule.name, inputs, steps, lets, tuple(notes), tuple(unasked)
    )


def _unseen_note(declared: Input, value: Value | None) -> str | None:
    if value is None or not declared.known or value in declared.known:
        return None
    note = f"{settings_text({declared.name: value})} is a value that the rules have never seen"
    match = nearest(value, map(str, declared.known)) if isinstance(value, str) else None
    return f"{note}." if match is None else f"{note}. Did you mean {value_text(match)}?"


def _step(case: Case, decision: Decision) -> DecisionTrace:
    verdict = case.verdicts[decision.name]
    rule = _trace(case, decision, verdict.branch)
    last = verdict.branch if decision.policy is Policy.FIRST else len(decision.rules)
    others = tuple(_trace(case, decision, at) for at in range(last) if at != verdict.branch)
    if decision.policy is Policy.FIRST:
        return DecisionTrace(decision.name, verdict.label, decision.policy, rule, others)
    tested = {(test.subject.name, test.term) for test in decision.tests if isinstance(test, IsTerm)}
    memberships = tuple(
        TermMembership(name, term, cast(float | None, case.values[name]), _bounds(case, is_term(name, term)))
        for name, term in case.program.terms
        if (name, term) in tested
    )
    shares = case.probabilities(decision.name)
    scores = sorted(
        map(LabelScore, decision.labels, verdict.scores, verdict.bounds, shares), key=lambda s: -s.share
    )
    ambiguous = (
        case.program.is_interval(decision)
        and len(scores) > 1
        and scores[1].score > 0
        and scores[1].bounds[1] >= scores[0].bounds[0]
    )
    return DecisionTrace(
        decision.name, verdict.label, decision.policy, rule, others, memberships, tuple(scores), ambiguous
    )


def _trace(case: Case, decision: Decision, at: int) -> RuleTrace:
    rule = decision.branches[at]
    degree = _bounds(case, rule.normal)
    failed = [] if degree[1] else list(_failures(case, rule.normal))
    values = _values(case, (names_in(test)[0] for test in failed or tests_in(rule.normal)))
    only_blanks = bool(failed) and _forgiven(case, rule.normal)
    return RuleTrace(
        name=decision.branch_names[at],
        line=rule.place.line,
        condition="" if rule is decision.default else condition_text(rule.condition),
        label=rule.label,
        weight=rule.weight,
        reason=rule.reason,
        counts=None if is_stale(case.program, decision.name) else rule.counts,
        degree=degree,
        failed=tuple(map(condition_text, failed)),
        values=values,
        blanks=tuple(dict.fromkeys(_blanks(case, rule.normal))) if only_blanks else (),
    )


def _failures(case: Case, condition: Normal) -> Iterator[Test]:
    """Tests that are enough to make a failed condition fail. A real value is a better cause than a blank."""
    if isinstance(condition, Or):
        for part in condition.parts:
            yield from _failures(case, part)
    elif isinstance(condition, And):
        failing = (part for part in condition.parts if not case.degree(part, upper=True))
        yield from _failures(case, min(failing, key=lambda part: _forgiven(case, part)))
    else:
        yield condition


def _blanks(case: Case, condition: Normal) -> Iterator[str]:
    """The missing names that alone keep a condition from holding."""
    if case.degree(condition, upper=True) or not _forgiven(case, condition):
        return
    if isinstance(condition, And | Or):
        for part in condition.parts:
            yield from _blanks(case, part)
    else:
        yield names_in(condition)[0]


def _forgiven(case: Case, condition: Normal) -> bool:
    return case.degree(passing_blanks(condition), upper=True) > 0


def _bounds(case: Case, condition: Normal) -> Bounds:
    return case.degree(condition), case.degree(condition, upper=True)


def _values(case: Case, names: Iterable[str]) -> Values:
    return {name: case.values[name] for name in names}


def _derived(case: Case, let: Let) -> LetTrace:
    used = _values(case, (leaf.name for leaf in references(let.formula) if isinstance(leaf, Reference)))
    return LetTrace(let.name, formula_text(let.formula), cast(float | None, case.values[let.name]), used)


def _step_notes(program: Program, step: DecisionTrace, unasked: Collection[str]) -> Iterator[str]:
    name = name_text(step.decision)
    for rule in step.others:
        if rule.blanks and not any(blank in unasked for blank in rule.blanks):
            blanks = f"{listed(map(name_text, rule.blanks))} {'are' if rule.blanks[1:] else 'is'} missing"
            skipped = f"{branch_text(rule.name)} of {name}, which gives {value_text(rule.label)},"
            yield f"{skipped} was skipped only because {blanks}."
    if step.ambiguous:
        best = listed(value_text(score.label) for score in step.scores[:2])
        yield f"{name} is ambiguous here: the intervals of {best} overlap."
    elif len(step.scores) > 1 and step.scores[0].score == step.scores[1].score > 0:
        yield f"{name} is a tie, which goes to the earlier label."
    if is_stale(program, step.decision):
        yield f"the counts of {name} are left out, as its rules were edited after they were counted."
