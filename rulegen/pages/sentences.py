"""Say a condition in English."""

from datetime import date
from typing import assert_never

from markupsafe import Markup

from rulegen.interpreter.cells import is_blank
from rulegen.language.spelling import value_text
from rulegen.language.writer import formula_text
from rulegen.model import And, Compare, HasText, IsMissing, IsTerm, Literal, Member, Normal, Or, Test, Value

MAX_VALUES = 100

_RELATIONS = {"=": "", "!=": "not ", "<": "below ", "<=": "at most ", ">": "above ", ">=": "at least "}
_DATE_RELATIONS = _RELATIONS | {"<": "before ", "<=": "on or before ", ">": "after ", ">=": "on or after "}


def plain(value: Value | None) -> str:
    """A value without its quotes, unless they are needed to see what it holds."""
    is_clear = isinstance(value, str) and value.isprintable() and value.split(" ") == value.split()
    return str(value) if is_clear else value_text(value)


def cell(value: object) -> str:
    """A cell as a person would type it."""
    if is_blank(value):
        return ""
    return value_text(value) if isinstance(value, float | bool) else str(value)


def sentence(condition: Normal) -> Markup:
    """Neighbouring tests of one subject share it: "age is above 30 and at most 40"."""
    if not isinstance(condition, And | Or):
        subject = getattr(condition.subject, "name", None) or formula_text(condition.subject)
        return Markup('<bdi class="name">{}</bdi> is {}').format(subject, _predicate(condition))
    clauses, last = [], None
    for part in condition.parts:
        if isinstance(part, And | Or):
            clauses.append(Markup("({})").format(sentence(part)))
            last = None
        else:
            clauses.append(_predicate(part) if part.subject == last else sentence(part))
            # After a list of values, the next test would read as one more of them.
            last = None if isinstance(part, Member) else part.subject
    return Markup(" and " if isinstance(condition, And) else " or ").join(clauses)


def _predicate(test: Test) -> Markup:
    match test:
        case Compare(_, op, Literal(value)):
            return (_DATE_RELATIONS if isinstance(value, date) else _RELATIONS)[op] + _value(value)
        case Compare(_, op, other):
            return _RELATIONS[op] + _value(formula_text(other))
        case Member(subject, (value,), negated):
            return _predicate(Compare(subject, "!=" if negated else "=", Literal(value)))
        case Member(_, values, negated):
            listed = Markup(", ").join(map(_value, values[:MAX_VALUES]))
            more = f" and {len(values) - MAX_VALUES:,} more values" if len(values) > MAX_VALUES else ""
            return ("none of " if negated else "one of ") + listed + more
        case IsMissing(_, negated):
            return Markup("not missing" if negated else "missing")
        case IsTerm(_, term, negated):
            return ("not " if negated else "") + Markup('<bdi class="term">{}</bdi>').format(term)
        case HasText(_, match, text, negated):
            return f"{'no ' * negated}text that {match} " + _value(text)
        case _:
            assert_never(test)


def _value(value: Value) -> Markup:
    return Markup('<bdi class="value">{}</bdi>').format(plain(value))
