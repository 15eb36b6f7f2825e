"""On crisp rules the solver agrees with trying every row. On any rules, what it claims is true."""

import random
from dataclasses import replace

import pytest
from generate import generate_program, generate_rows
from small_programs import all_rows, small_program, values_of, verdict_of

from rulegen.check.check import check
from rulegen.check.diff import diff
from rulegen.explain.consult import Consultation
from rulegen.explain.why_not import why_not
from rulegen.interpreter.inputs import bind_row
from rulegen.interpreter.row import Case
from rulegen.model import And, Or, Policy

SEEDS = range(48)


def with_rules(program, rules):
    return program.replacing(
        replace(program.decision(), rules=tuple(rules), declared_labels=program.decision().labels)
    )


def labels_of(program, rows):
    return [verdict_of(program, row).label for row in rows]


def flagged(program, *kinds):
    decision = program.decision()
    findings = (each for each in check(program).findings if each.decision == decision.name)
    return {decision.branch_names.index(each.rule) for each in findings if each.kind in kinds}


def shorter(condition):
    """Each way to leave out one part of a condition."""
    for at, part in enumerate(condition.parts if isinstance(condition, And | Or) else ()):
        for replacement in [(), *((each,) for each in shorter(part))]:
            yield type(condition)(condition.parts[:at] + replacement + condition.parts[at + 1 :])


@pytest.mark.parametrize("seed", SEEDS)
def test_check_finds_exactly_the_dead_and_the_redundant(seed):
    program = small_program(seed)
    decision, rows = program.decision(), all_rows(program)
    cases = [Case(program, row) for row in rows]
    live = {case.verdicts[decision.name].branch for case in cases}
    if decision.policy is Policy.VOTE:
        live = {
            at for at, rule in enumerate(decision.rules) if any(case.degree(rule.normal) for case in cases)
        }
    assert not flagged(program, "unknown")
    assert flagged(program, "impossible", "hidden") == set(range(len(decision.rules))) - live
    if decision.policy is not Policy.FIRST:
        return

    idle = flagged(program, "impossible", "hidden", "redundant-rule")
    kept = {at: rule for at, rule in enumerate(decision.rules) if at not in idle}
    labels = labels_of(program, rows)
    assert labels_of(with_rules(program, kept.values()), rows) == labels
    if not flagged(program, "redundant-rule"):
        for at in kept:
            assert labels_of(with_rules(program, (kept[k] for k in kept if k != at)), rows) != labels

    wordy = flagged(program, "redundant-test")
    for at, rule in kept.items():
        reaching = [case for case in cases if not any(case.degree(kept[k].normal) for k in kept if k < at)]
        degrees = [case.degree(rule.normal) for case in reaching]
        spare = any([case.degree(each) for case in reaching] == degrees for each in shorter(rule.normal))
        assert (at in wordy) == spare


def edited(program, chance):
    """The program with one rule of one decision dropped, moved, doubled or given another label."""
    decision = chance.choice(list(program.decisions.values()))
    rules = list(decision.rules)
    if rules:
        rule = rules.pop(chance.randrange(len(rules)))
        relabelled = replace(rule, outcome=chance.choice(decision.labels), counts=None)
        for each in chance.choice([[], [rule], [rule, rule], [rule if program.chanced else relabelled]]):
            rules.insert(chance.randint(0, len(rules)), replace(each, name=None))
    return program.replacing(replace(decision, rules=tuple(rules))).only(program.decision().name)


@pytest.mark.parametrize("seed", SEEDS)
def test_diff_finds_a_disagreement_exactly_when_there_is_one(seed):
    old = small_program(seed)
    new, rows = edited(old, random.Random(seed)), all_rows(old)
    result = diff(old, new)
    assert result.agree is (labels_of(old, rows) == labels_of(new, rows))
    if not result.agree:
        row = result.disagreement.row
        assert verdict_of(old, row).label != verdict_of(new, row).label


@pytest.mark.parametrize("seed", SEEDS)
def test_why_not_changes_the_fewest_inputs(seed):
    program, chance = small_program(seed), random.Random(seed)
    rows = all_rows(program)
    start, label = chance.choice(rows), chance.choice(program.decision().labels)
    fixed = [name for name in start if chance.random() < 0.25]
    reachable = [
        changed
        for row, given in zip(rows, labels_of(program, rows), strict=True)
        if given == label
        and (changed := {n: row[n] for n in row if row[n] != start[n]}).keys().isdisjoint(fixed)
    ]
    fewest = min(map(len, [each for each in reachable if None not in each.values()] or reachable), default=0)
    result = why_not(program, start, label, fixed)
    assert result.complete
    assert [len(way.changes) for way in result.ways[:1]] == ([fewest] if fewest else [])
    for way in result.ways:
        assert verdict_of(program, start | {each.name: each.new for each in way.changes}).label == label
        assert not any(each.name in fixed for each in way.changes)


@pytest.mark.parametrize("seed", SEEDS)
def test_consult_asks_only_what_can_change_the_answer(seed):
    program = small_program(seed)
    rows = all_rows(program)
    truth, consultation = random.Random(seed).choice(rows), Consultation(program)
    while question := consultation.question():
        name, values = question.name, values_of(program.inputs[question.name])
        assert any(len(set(labels_of(program, [row | {name: each} for each in values]))) > 1 for row in rows)
        consultation.answer(name, truth[name])
        rows = [row for row in rows if row[name] == truth[name]]
    assert set(labels_of(program, rows)) == {consultation.explanation().label}


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 8])
def test_claims_hold_under_lets_and_terms(seed):
    whole, chance = generate_program(seed, rules=3), random.Random(seed)
    program = whole.only(list(whole.decisions)[-1])
    rows = [bind_row(program, row) for row in generate_rows(program, seed, 150)]
    assert flagged(program, "impossible", "hidden").isdisjoint(
        verdict_of(program, row).branch for row in rows
    )

    new = edited(program, chance)
    if diff(program, new).agree:
        assert labels_of(program, rows) == labels_of(new, rows)

    label = chance.choice(labels_of(program, rows))
    result = why_not(program, rows[0], label)
    assert result.ways or result.label == label or not result.complete
    for way in result.ways:
        assert verdict_of(program, rows[0] | {each.name: each.new for each in way.changes}).label == label

    consultation = Consultation(program)
    while question := consultation.question():
        consultation.answer(question.name, rows[0][question.name])
    assert consultation.explanation().label == verdict_of(program, rows[0]).label
