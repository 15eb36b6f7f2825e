"""The seal: a digest of everything that a decision's counts depend on.

Saved files hold seals, so the outline below is part of the file format. Add to it only for new syntax.
"""

import hashlib
import json
from datetime import date, time
from typing import assert_never

from rulegen.model.decisions import Decision, Points, Rule
from rulegen.model.expressions import (
    And,
    Arithmetic,
    Call,
    Chance,
    Compare,
    Formula,
    HasText,
    IsMissing,
    IsTerm,
    Literal,
    Member,
    Negate,
    Normal,
    Or,
    Reference,
)
from rulegen.model.policies import Policy
from rulegen.model.program import Program
from rulegen.model.statements import Input, Let, Term
from rulegen.model.values import Label, Value, number_text


def seal_of(program: Program, name: str | None = None) -> str:
    needed = program.only(name)
    return needed.remember("seal", lambda: _digest(needed))


def is_stale(program: Program, name: str | None = None) -> bool:
    """Whether the rules were edited after they were counted. Counts with no seal are taken as written."""
    counted = program.decision(name).counted
    return counted is not None and counted.seal is not None and counted.seal != seal_of(program, name)


def _digest(needed: Program) -> str:
    *earlier, _ = needed.statements
    parts = []
    for each in earlier:
        match each:
            case Input():
                marks = sorted(map(_value, each.missing))
                parts.append(_call("input", _value(each.name), each.type.word, *marks))
            case Let():
                parts.append(_call("let", _value(each.name), _expression(each.formula)))
            case Term():
                ramps = (_call(*map(_value, (ramp.rises, *ramp.start, *ramp.end))) for ramp in each.ramps)
                parts.append(_call("term", _value(each.name), _value(each.term), *sorted(ramps)))
            case Decision():
                counts = _counts(each) if each.name in needed.chanced else ""
                parts.append(_call("decide", _value(each.name), _decision(each), counts))
    outline = _call(*sorted(parts), _counted_decision(needed.decision()))
    return hashlib.sha256(outline.encode()).hexdigest()[:8]


def _call(*parts: str) -> str:
    return f"({' '.join(parts)})"


def _value(value: Value) -> str:
    if isinstance(value, str | bool):
        return json.dumps(value)
    return value.isoformat() if isinstance(value, date | time) else number_text(value)


def _counted_decision(decision: Decision) -> str:
    """The rows on which a rule fires do not depend on the number or the points that it gives."""
    if not (decision.policy.gives_number or decision.policy.is_additive):
        return _decision(decision)
    labels = [_value(rule.label) for rule in decision.branches if decision.labels]
    return _call(decision.policy.word, *labels, *(_expression(rule.normal) for rule in decision.branches))


def _decision(decision: Decision) -> str:
    # The order of the labels settles ties, which only scores can have.
    labels = () if decision.policy.is_ordered else decision.labels
    rules = (_call(_expression(r.normal), _outcome(r), _value(r.weight)) for r in decision.branches)
    scale = [_call("scale", _value(decision.scale.doubling))] if decision.scale else []
    cutoff = [_call("cutoff", _value(decision.cutoff.total))] if decision.cutoff else []
    return _call(decision.policy.word, *map(_value, labels), *rules, *scale, *cutoff)


def _outcome(rule: Rule) -> str:
    if isinstance(rule.outcome, Points):
        return _call(*sorted(_call(*map(_value, award)) for award in rule.awards))
    return _value(rule.outcome) if isinstance(rule.outcome, Label) else _expression(rule.outcome)


def _counts(decision: Decision) -> str:
    parts = sorted(map(_value, decision.labels))
    for counts in (rule.counts for rule in decision.branches if decision.policy is Policy.FIRST):
        if counts is not None:
            others = sorted(_call(_value(label), _value(rows)) for label, rows in counts.others)
            parts.append(_call(_value(counts.hits), _value(counts.total), *others))
    return _call(*parts)


def _expression(node: Normal | Formula) -> str:
    match node:
        case Reference(name):
            return _value(name)
        case Literal(value):
            return _value(value)
        case Compare(subject, op, other):
            # The outline of a name is that of its text, so the two need telling apart.
            side = _expression(other) if isinstance(other, Literal) else _call("value", _expression(other))
            return _call(op, _expression(subject), side)
        case And(parts) | Or(parts):
            return _call("and" if isinstance(node, And) else "or", *sorted(map(_expression, parts)))
        case Member(subject, values, negated):
            return _call(
                "not in" if negated else "in", _expression(subject), *sorted(set(map(_value, values)))
            )
        case IsMissing(subject, negated):
            return _call("present" if negated else "missing", _expression(subject))
        case IsTerm(subject, term, negated):
            return _call("is not" if negated else "is", _expression(subject), _value(term))
        case HasText(subject, match, text, negated):
            return _call("not " * negated + match, _expression(subject), _value(text))
        case Chance(name, label):
            return _call("chance", _value(name), _value(label))
        case Negate(operand):
            return _call("-", _expression(operand))
        case Arithmetic(op, left, right):
            return _call(op, _expression(left), _expression(right))
        case Call(function, arguments):
            return _call(function, *(_call(type(each).__name__, _expression(each)) for each in arguments))
        case _:
            assert_never(node)
