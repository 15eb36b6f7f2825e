"""Where each test sets a name against a literal, the solver agrees with trying every row.

Elsewhere it is never wrong. To try more programs: RULEGEN_FUZZ=500 pytest tests/check
"""

import os
import random
from dataclasses import replace
from itertools import combinations

import pytest
from generate import generate_program, generate_rows
from small_programs import all_rows, case_of, cells_of, small_program, verdict_of

from rulegen.check.check import check
from rulegen.check.diff import diff
from rulegen.explain.consult import Consultation
from rulegen.explain.why_not import why_not
from rulegen.explain.written_form import written_form
from rulegen.interpreter.inputs import bind_row, cell_readers
from rulegen.model import COMPARISONS, And, Cutoff, Monotone, Or, Policy, Type, normal_form
from rulegen.solver import elimination
from rulegen.solver.monotonicity import check_directions, measures
from rulegen.solver.search import StepBudget

COUNT = int(os.environ.get("RULEGEN_FUZZ", "18"))
PROGRAMS = [*((seed, True) for seed in range(COUNT)), *((seed, False) for seed in range(COUNT // 3))]


@pytest.fixture(params=PROGRAMS, ids=lambda each: f"{'exact' if each[1] else 'loose'}{each[0]}")
def drawn(request, monkeypatch):
    """A program, all its rows, whether the solver must be exact on it, and a source of chance."""
    seed, exact = request.param
    if seed % 2:  # as if it were a long chain
        monkeypatch.setattr(elimination, "LONG_CHAIN", 0)
    program = small_program(seed, exact)
    return program, all_rows(program, exact=exact), exact, random.Random(seed)


def with_rules(program, rules):
    return program.replacing(replace(program.decision(), rules=tuple(rules)))


def answers_of(program, rows):
    return [verdict_of(program, row).value for row in rows]


def flagged(program, findings, *kinds):
    decision = program.decision()
    own = (each for each in findings if each.decision == decision.name and each.kind in kinds)
    return {decision.branch_names.index(each.rule) for each in own}


def shorter(condition):
    """Each way to leave out one part of a condition."""
    for at, part in enumerate(condition.parts if isinstance(condition, And | Or) else ()):
        for replacement in [(), *((each,) for each in shorter(part))]:
            yield type(condition)(condition.parts[:at] + replacement + condition.parts[at + 1 :])


def test_check_finds_the_dead_and_the_redundant(drawn):
    program, rows, exact, _ = drawn
    decision, findings = program.decision(), check(program).findings
    cases = [case_of(program, row) for row in rows]
    live = {case.verdicts[decision.name].branch for case in cases}
    if decision.policy in (Policy.VOTE, Policy.SUM, Policy.POINTS) or program.is_interval(decision):
        live = {
            at
            for at, rule in enumerate(decision.rules)
            if any(case.degree(rule.normal, True) for case in cases)
        }
    dead = flagged(program, findings, "impossible", "hidden")
    assert dead.isdisjoint(live)
    assert not exact or (
        dead | live >= set(range(len(decision.rules))) and not flagged(program, findings, "unknown")
    )
    for finding in findings:
        if finding.row:  # no witness holds a cell that is read as something else, such as a mark for a blank
            assert all(cell_readers(program)[name](cell) == cell for name, cell in finding.row.items())
    if not decision.policy.is_ordered:
        return

    redundant = flagged(program, findings, "redundant-rule")
    kept = {at: rule for at, rule in enumerate(decision.rules) if at not in dead | redundant}
    answers = [case.values[decision.name] for case in cases]
    assert answers_of(with_rules(program, kept.values()), rows) == answers
    for at in kept if exact and not redundant and not decision.default.counts else ():
        assert answers_of(with_rules(program, (kept[k] for k in kept if k != at)), rows) != answers

    wordy = flagged(program, findings, "redundant-test")
    for at, rule in kept.items():
        reaching = [case for case in cases if not any(case.degree(kept[k].normal) for k in kept if k < at)]
        degrees = [case.degree(rule.normal) for case in reaching]
        ways = map(normal_form, shorter(written_form(rule)))
        spare = any([case.degree(each) for case in reaching] == degrees for each in ways)
        assert (at in wordy) == spare or (spare and not exact)


def edited(program, chance):
    """The program with one rule dropped, moved, doubled or given another outcome, or a setting changed."""
    decision, declared = (
        chance.choice(list(each.values()))
        for each in (program.decisions, program.inputs or program.decisions)
    )
    rules, draw = list(decision.rules), chance.random()
    if draw < 0.15 and declared.name in program.inputs and declared.type in (Type.TEXT, Type.NUMBER):
        marks = ("aa",) if declared.type is Type.TEXT else (1.0,)
        changes = [
            {"missing": () if declared.missing else marks},
            {"exact": declared.type is Type.TEXT and not declared.exact},
        ]
        return program.replacing(replace(declared, **chance.choice(changes)))
    if draw < 0.3 and decision.scored_label is not None:
        return program.replacing(replace(decision, cutoff=Cutoff(chance.choice([0.0, 0.3, 4.0, 9.0]))))
    if rules:
        rule, other = rules.pop(chance.randrange(len(rules))), chance.choice(decision.rules)
        for each in chance.choice([[], [rule], [rule, rule], [replace(other, condition=rule.condition)]]):
            rules.insert(chance.randint(0, len(rules)), replace(each, name=None))
    return program.replacing(replace(decision, rules=tuple(rules))).only(program.decision().name)


def check_diff(old, new, rows):
    result = diff(old, new)
    assert not result.agree or answers_of(old, rows) == answers_of(new, rows)
    if result.agree is False:
        row = result.disagreement.row
        assert verdict_of(old, row).value != verdict_of(new, row).value
    return result.agree


def test_diff_finds_a_disagreement_if_there_is_one(drawn):
    old, rows, exact, chance = drawn
    respelled = [row | {"job": cell} for row in rows for cell in ("AA", "bb ", " ") if row.get("job") == "aa"]
    assert check_diff(old, edited(old, chance), rows + respelled) is not None or not exact


def check_why_not(program, rows, chance):
    """The fewest changes that were found, the fewest among the rows, and whether the search was complete."""
    rows = [bind_row(program, row) for row in rows]
    answers, start = answers_of(program, rows), chance.choice(rows)
    value = chance.choice(program.decision().labels or [each or 0.0 for each in answers])
    op = "=" if program.decision().labels else chance.choice([">=", ">", "<", "="])
    fixed = [name for name in start if chance.random() < 0.25]

    def is_wanted(answer):
        return answer is not None and COMPARISONS[op](answer, value)

    result = why_not(program, start, value if op == "=" else f"{op} {value!r}", fixed)
    for way in result.ways:
        assert is_wanted(verdict_of(program, start | {each.name: each.new for each in way.changes}).value)
        assert not any(each.name in fixed for each in way.changes)
    changes = (
        {n: row[n] for n in row if row[n] != start[n]}
        for row, x in zip(rows, answers, strict=True)
        if is_wanted(x)
    )
    reachable = [each for each in changes if each.keys().isdisjoint(fixed)]

    def is_ordinary(name, new):
        known = program.inputs[name].known
        return new is not None and (not known or new in known) and not (isinstance(new, float) and new < 0)

    ordinary = [each for each in reachable if all(map(is_ordinary, each, each.values()))]
    assert result.ways or is_wanted(result.label) or not (result.complete and reachable)
    found = len(result.ways[0].changes) if result.ways else 0
    assert not (result.complete and ordinary) or found <= min(map(len, ordinary))
    return found, min(map(len, ordinary or reachable), default=0), result.complete


def test_why_not_changes_the_fewest_inputs(drawn):
    program, rows, exact, chance = drawn
    found, fewest, complete = check_why_not(program, rows, chance)
    assert not exact or (complete and found == fewest)


def test_consult_asks_only_what_can_change_the_answer(drawn):
    program, rows, exact, chance = drawn
    truth, consultation = chance.choice(rows), Consultation(program)
    while question := consultation.question():
        name = question.name
        varied = ([row | {name: each} for each in cells_of(name, exact)] for row in rows)
        assert not exact or any(len(set(answers_of(program, each))) > 1 for each in varied)
        consultation.answer(name, truth[name])
        rows = [row for row in rows if row[name] == truth[name]]
    explanation = consultation.explanation()
    assert set(answers_of(program, rows)) == {explanation.label}
    shown = {each.decision: each.label for each in explanation.steps} | {
        each.name: each.value for each in explanation.lets
    }
    assert all(shown.items() <= case_of(program, row).values.items() for row in rows)


def test_a_direction_is_proved_or_broken(drawn):
    program, rows, exact, chance = drawn
    label = chance.choice(program.decision().labels or [None])
    claim = tuple(
        (name, chance.random() < 0.5) for name in program.inputs if name not in ("job", "was", "memo")
    )

    def falls(lower, higher, is_up):
        before, after = (
            measures(
                program, bind_row(program, dict.fromkeys(program.inputs) | row), label, StepBudget(10**6)
            )
            for row in (lower, higher)
        )
        pairs = zip(before, after, strict=True) if is_up else zip(after, before, strict=True)
        return any(a is not None and b is not None and b < a - 1e-9 for a, b in pairs)

    for result in check_directions(
        program, claim=Monotone(claim, label), steps=1_000_000 if exact else 100_000
    ):
        name, read = result.name, cell_readers(program)[result.name]
        scale = program.inputs[name].known or [
            each for each in cells_of(name, exact) if read(each) is not None
        ]
        assert result.holds is not None or not exact
        if result.holds:
            bases = (row for row in rows if row[name] is None)
            assert not any(
                falls(row | {name: a}, row | {name: b}, result.is_up)
                for row in bases
                for a, b in combinations(scale, 2)
            )
        elif result.holds is False:
            lower, higher = result.rows
            assert falls(lower, higher, result.is_up) and lower | {name: higher[name]} == higher
            assert (
                scale.index(lower[name]) < scale.index(higher[name])
                if name == "grade"
                else lower[name] < higher[name]
            )


@pytest.mark.parametrize("seed", range(COUNT // 6))
def test_claims_hold_in_the_whole_language(seed):
    whole, chance = generate_program(seed, wide=seed % 3 > 0, rules=2), random.Random(seed)
    program = whole.only(list(whole.decisions)[-1])
    decision, rows = program.decision(), generate_rows(program, seed, 150)
    dead = flagged(program, check(program).findings, "impossible", "hidden")
    assert dead.isdisjoint(verdict_of(program, row).branch for row in rows)
    check_diff(program, with_rules(program, decision.rules[1:]).only(decision.name), rows)
    check_why_not(program, rows, chance)
    consultation = Consultation(program)
    while question := consultation.question():
        consultation.answer(question.name, rows[0][question.name])
    assert consultation.explanation().label == verdict_of(program, rows[0]).value
