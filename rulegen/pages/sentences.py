"""Say a condition in English."""

from datetime import date

from markupsafe import Markup

from rulegen.interpreter.cells import is_blank
from rulegen.language.spelling import value_text
from rulegen.model import (
    And,
    Compare,
    IsMissing,
    IsTerm,
    Literal,
    Member,
    Normal,
    Or,
    Reference,
    Test,
    Value,
    compare,
)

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
    """Neighbouring tests of one name share their subject: "age is above 30 and at most 40"."""
    if not isinstance(condition, And | Or):
        return Markup('<bdi class="name">{}</bdi> is {}').format(condition.name, _predicate(condition))
    clauses, subject = [], None
    for part in condition.parts:
        if isinstance(part, And | Or):
            clauses.append(Markup("({})").format(sentence(part)))
            subject = None
        else:
            clauses.append(_predicate(part) if part.name == subject else sentence(part))
            # After a list of values, the next test would read as one more of them.
            subject = None if isinstance(part, Member) else part.name
    return Markup(" and " if isinstance(condition, And) else " or ").join(clauses)


def _predicate(test: Test) -> Markup:
    match test:
        case Compare(_, op, Literal(value)):
            return (_DATE_RELATIONS if isinstance(value, date) else _RELATIONS)[op] + _value(value)
        case Member(Reference(name), (value,), negated):
            return _predicate(compare(name, "!=" if negated else "=", value))
        case Member(_, values, negated):
            listed = Markup(", ").join(map(_value, values[:MAX_VALUES]))
            more = f" and {len(values) - MAX_VALUES:,} more values" if len(values) > MAX_VALUES else ""
            return ("none of " if negated else "one of ") + listed + more
        case IsMissing(_, negated):
            return Markup("not missing" if negated else "missing")
        case IsTerm(_, term, negated):
            return ("not " if negated else "") + Markup('<bdi class="term">{}</bdi>').format(term)
    raise NotImplementedError(test)  # TRANSITION


def _value(value: Value) -> Markup:
    return Markup('<bdi class="value">{}</bdi>').format(plain(value))
