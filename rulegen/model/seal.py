"""The seal: a digest of everything that a decision's counts depend on.

Saved files hold seals, so the outline below is part of the file format.
"""

import hashlib
import json
from datetime import date

from rulegen.model.conditions import And, Compare, IsMissing, IsTerm, Member, Normal, Or
from rulegen.model.formulas import Arithmetic, Chance, Formula, Negate, Reference
from rulegen.model.program import Program
from rulegen.model.statements import Decision, Input, Let, Policy, Term
from rulegen.model.values import Value, number_text


def seal_of(program: Program, name: str | None = None) -> str:
    needed = program.only(name)
    return needed.remember("seal", lambda: _digest(needed))


def _digest(needed: Program) -> str:
    *earlier, _ = needed.statements
    parts = []
    for each in earlier:
        match each:
            case Input():
                parts.append(_call("input", _value(each.name), each.type.word))
            case Let():
                parts.append(_call("let", _value(each.name), _formula(each.formula)))
            case Term():
                ramps = (_call(*map(_value, (ramp.rises, *ramp.start, *ramp.end))) for ramp in each.ramps)
                parts.append(_call("term", _value(each.name), _value(each.term), *sorted(ramps)))
            case Decision():
                counts = _counts(each) if each.name in needed.chanced else ""
                parts.append(_call("decide", _value(each.name), _decision(each), counts))
    outline = _call(*sorted(parts), _decision(needed.decision()))
    return hashlib.sha256(outline.encode()).hexdigest()[:8]


def is_stale(program: Program, name: str | None = None) -> bool:
    """Whether the rules were edited after they were counted. Counts with no seal are taken as written."""
    counted = program.decision(name).counted
    return counted is not None and counted.seal is not None and counted.seal != seal_of(program, name)


def _call(*parts: str) -> str:
    return f"({' '.join(parts)})"


def _value(value: Value) -> str:
    if isinstance(value, str | bool):
        return json.dumps(value)
    return value.isoformat() if isinstance(value, date) else number_text(value)


def _decision(decision: Decision) -> str:
    # The order of the labels settles ties, which only scores can have.
    labels = () if decision.policy is Policy.FIRST else decision.labels
    rules = (_call(_condition(r.normal), _value(r.label), _value(r.weight)) for r in decision.branches)
    return _call(decision.policy, *map(_value, labels), *rules)


def _counts(decision: Decision) -> str:
    parts = sorted(map(_value, decision.labels))
    for counts in (rule.counts for rule in decision.branches if decision.policy is Policy.FIRST):
        if counts is not None:
            others = sorted(_call(_value(label), _value(rows)) for label, rows in counts.others)
            parts.append(_call(_value(counts.hits), _value(counts.total), *others))
    return _call(*parts)


def _condition(condition: Normal) -> str:
    match condition:
        case Compare(name, op, value):
            return _call(op, _value(name), _value(value))
        case Member(name, values, negated):
            return _call("not in" if negated else "in", _value(name), *sorted(set(map(_value, values))))
        case IsMissing(name, negated):
            return _call("present" if negated else "missing", _value(name))
        case IsTerm(name, term, negated):
            return _call("is not" if negated else "is", _value(name), _value(term))
        case And(parts) | Or(parts):
            return _call("and" if isinstance(condition, And) else "or", *sorted(map(_condition, parts)))


def _formula(formula: Formula) -> str:
    match formula:
        case Reference(name):
            return _value(name)
        case Chance(name, label):
            return _call("chance", _value(name), _value(label))
        case Negate(operand):
            return _call("-", _formula(operand))
        case Arithmetic(op, left, right):
            return _call(op, _formula(left), _formula(right))
        case _:
            return _value(formula)
