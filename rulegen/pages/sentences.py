"""Write conditions and formulas as English sentences."""

import calendar
from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import datetime
from typing import assert_never

from markupsafe import Markup

from rulegen.language.writer import NEGATED_MATCHES
from rulegen.model import (
    COMPARISONS,
    And,
    Arithmetic,
    Call,
    Chance,
    Compare,
    Condition,
    Expression,
    Formula,
    Function,
    HasText,
    IsMissing,
    IsTerm,
    Literal,
    Member,
    Negate,
    Normal,
    Or,
    Program,
    Ramp,
    Reference,
    Term,
    Test,
    Type,
    Value,
    normal_form,
    number_text,
    tests_in,
    transform,
)
from rulegen.model.functions import SIGNATURES
from rulegen.pages.markup import joined, name_html, term_html, value_html

MAX_VALUES = 100

_RELATIONS = {"=": "", "!=": "not ", "<": "below ", "<=": "at most ", ">": "above ", ">=": "at least "}
_DATE_RELATIONS = _RELATIONS | {"<": "before ", "<=": "on or before ", ">": "after ", ">=": "on or after "}
_TIME_RELATIONS = _DATE_RELATIONS | {"<=": "no later than ", ">=": "no earlier than "}
_RANK_RELATIONS = {
    "<": "ranked before ",
    "<=": "not ranked after ",
    ">": "ranked after ",
    ">=": "not ranked before ",
}
_SIGNS = {"+": ("+", 1), "-": ("−", 1), "*": ("×", 2), "/": ("÷", 2)}  # each with how tightly it binds
_CALENDAR_NAMES = {Function.WEEKDAY: list(calendar.day_name), Function.MONTH: list(calendar.month_name)[1:]}


class Sentences:
    """`binary` names the inputs that a table shows to be 0 or 1, so that `x > 0` can read "x is 1"."""

    def __init__(self, program: Program, binary: Collection[str] = ()) -> None:
        self.program, self.binary = program, binary

    def condition(self, condition: Condition) -> Markup:
        return self._clauses(normal_form(transform(condition, _without_order_of_two_names)))

    def formula(self, formula: Formula, rank: int = 0) -> Markup:
        """`rank` is how tightly the surroundings bind. Words within arithmetic always get brackets."""
        match formula:
            case Reference(name):
                return name_html(name)
            case Literal(value):
                return self.value(value)
            case Negate(operand):
                return "−" + self.formula(operand, 3)
            case Arithmetic(op, left, right) if self._has_signs(formula):
                sign, own = _SIGNS[op]
                text = Markup(" ").join([self.formula(left, own), sign, self.formula(right, own + 1)])
                return Markup("({})").format(text) if own < rank else text
            case Arithmetic():
                text = self._date_arithmetic(formula)
            case Chance(name, label):
                text = Markup("the chance that {} is {}").format(name_html(name), value_html(label))
            case Call():
                text = self._call(formula)
            case _:
                assert_never(formula)
        return Markup("({})").format(text) if rank else text

    def value(self, value: Value | None, subject: Formula | None = None) -> Markup:
        declared = self.program.inputs.get(subject.name) if isinstance(subject, Reference) else None
        if isinstance(value, float) and declared and declared.percent:
            return value_html(f"{number_text(value)}%")
        if isinstance(value, datetime):
            return value_html(value.isoformat(" ", "seconds" if value.second else "minutes"))
        return value_html(value)

    def term(self, term: Term) -> Markup:
        """As in `low: fully up to 30, not at all from 50`."""
        ramps = sorted(term.ramps, key=lambda ramp: ramp.start)
        return term_html(term.term) + ": " + "; ".join(map(_ramp_text, ramps))

    def terms_in(self, condition: Normal) -> list[Term]:
        keys = ((test.name, test.term) for test in tests_in(condition) if isinstance(test, IsTerm))
        return [self.program.terms[key] for key in dict.fromkeys(keys)]

    def _has_signs(self, formula: Formula) -> bool:
        """Whether it is arithmetic on numbers. That on dates is said in words."""
        sides = (formula.left, formula.right) if isinstance(formula, Arithmetic) else ()
        return bool(sides) and not any(self.program.type_of(side).is_temporal for side in sides)

    def _among_words(self, formula: Formula) -> Markup:
        """In brackets, unless it is plain where the formula ends: "the hour of placed" needs none."""
        is_plain = isinstance(formula, Call) and (
            formula.function is Function.COALESCE or SIGNATURES[formula.function].gives
        )
        return self.formula(formula, 0 if is_plain else 3)

    def _date_arithmetic(self, formula: Arithmetic) -> Markup:
        left, right = self._among_words(formula.left), self._among_words(formula.right)
        if self.program.type_of(formula) is Type.NUMBER:
            return Markup("the number of days from {} to {}").format(right, left)
        days, day = (right, left) if self.program.type_of(formula.left).is_temporal else (left, right)
        return Markup("{} days {} {}").format(days, "after" if formula.op == "+" else "before", day)

    def _call(self, call: Call) -> Markup:
        is_listed = call.function in (Function.MIN, Function.MAX)
        first, *rest = parts = [
            self.formula(each) if is_listed and self._has_signs(each) else self._among_words(each)
            for each in call.arguments
        ]
        match call.function:
            case Function.MIN | Function.MAX:
                words = (
                    ("earlier", "later") if self.program.type_of(call).is_temporal else ("lower", "higher")
                )
                word = words[call.function is Function.MAX]
                return f"the {word[:-1] + 'st' if rest[1:] else word} of " + joined(parts, "and")
            case Function.ABS:
                return first + " without its sign"
            case Function.FLOOR:
                return first + " rounded down"
            case Function.ROUND:
                return first + " rounded" + _decimals_text(call)
            case Function.COALESCE:
                return first + Markup(" (or, if missing, {})").format(Markup(", or else ").join(rest))
            case Function.DAY:
                return "the day of the month of " + first
            case Function.YEAR | Function.MONTH | Function.WEEKDAY | Function.HOUR | Function.DATE:
                return f"the {call.function} of " + first
            case _:
                assert_never(call.function)

    def _clauses(self, condition: Normal) -> Markup:
        """Neighbouring tests share their subject: "age is above 30 and at most 40"."""
        parts = condition.parts if isinstance(condition, And | Or) else (condition,)
        clauses, subject = [], None
        for part in parts:
            if isinstance(part, And | Or):
                clauses.append(Markup("({})").format(self._clauses(part)))
                subject = None
                continue
            part = self._simplified(part)
            verb = "" if isinstance(part, HasText) else "is "
            is_shared = part.subject == subject and verb
            clauses.append(
                ("" if is_shared else self.formula(part.subject) + f" {verb}") + self._predicate(part)
            )
            # After a list of values, the next test would read as one more of them.
            subject = None if isinstance(part, Member | HasText) else part.subject
        return Markup(" or " if isinstance(condition, Or) else " and ").join(clauses)

    def _simplified(self, test: Test) -> Test:
        """A test on a subject with few possible values, as a list of those that pass."""
        possible: dict[int, Value] = {}
        match test.subject:
            case Call(function) if function in _CALENDAR_NAMES:
                possible = dict(enumerate(_CALENDAR_NAMES[function], 1))
            case Reference(name) if name in self.binary:
                possible = {0: 0, 1: 1}
        passing: tuple[Value, ...] = ()
        match test:
            case Compare(_, op, Literal(value)):
                passing = tuple(word for each, word in possible.items() if COMPARISONS[op](each, value))
            case Member(_, values, negated):
                passing = tuple(word for each, word in possible.items() if (each in values) != negated)
        if 0 < len(passing) < len(possible):
            test = Member(test.subject, passing)
        if isinstance(test, Member) and len(test.values) == 1:
            return Compare(test.subject, "!=" if test.negated else "=", Literal(test.values[0]))
        return test

    def _predicate(self, test: Test) -> Markup:
        match test:
            case Compare(subject, op, Literal(value)):
                return self._relations(subject)[op] + self.value(value, subject)
            case Compare(subject, op, other):
                sameness = {"=": "the same as ", "!=": "different from "}
                return (self._relations(subject) | sameness)[op] + self.formula(other)
            case Member(subject, values, negated):
                if not negated and len(values) > 3 and self._is_run(subject, values):
                    return Markup("from {} to {}").format(value_html(values[0]), value_html(values[-1]))
                listed = Markup(", ").join(self.value(each, subject) for each in values[:MAX_VALUES])
                more = f" and {len(values) - MAX_VALUES:,} more values" if len(values) > MAX_VALUES else ""
                return ("none of " if negated else "one of ") + listed + more
            case IsMissing(_, negated):
                return Markup("not missing" if negated else "missing")
            case IsTerm(_, term, negated):
                return ("not " if negated else "") + term_html(term)
            case HasText(_, match, text, negated):
                return f"{NEGATED_MATCHES[match] if negated else match} " + value_html(text)
            case _:
                assert_never(test)

    def _relations(self, subject: Formula) -> dict[str, str]:
        kind = self.program.type_of(subject)
        if kind.is_temporal:
            return _DATE_RELATIONS if kind is Type.DATE else _TIME_RELATIONS
        return _RELATIONS | _RANK_RELATIONS if kind is Type.TEXT or self._order_of(subject) else _RELATIONS

    def _order_of(self, subject: Formula) -> Iterable[Value]:
        match subject:
            case Reference(name) if (declared := self.program.inputs.get(name)) and declared.ordered:
                return declared.known
            case Call(function):
                return _CALENDAR_NAMES.get(function, ())
        return ()

    def _is_run(self, subject: Formula, values: tuple[Value, ...]) -> bool:
        """Whether these are neighbours in the subject's order."""
        order = tuple(self._order_of(subject))
        return values[0] in order and order[order.index(values[0]) :][: len(values)] == values


def _without_order_of_two_names(node: Expression) -> Expression:
    """The normal form would spell out every pair of values that passes."""
    if isinstance(node, Compare) and not (
        isinstance(node.subject, Literal) or isinstance(node.other, Literal)
    ):
        return replace(node, order=())
    return node


def _decimals_text(call: Call) -> str:
    match call.arguments:
        case (_, Literal(float(digits))) if digits > 0:
            return f" to {digits:g} decimal{'s' * (digits > 1)}"
        case (_, Literal(float(digits))) if digits < 0:
            return f" to the nearest {number_text(10**-digits)}"
    return ""


def _ramp_text(ramp: Ramp) -> str:
    start, end = ("–".join(map(number_text, dict.fromkeys(ends))) for ends in (ramp.start, ramp.end))
    before, after = ("not at all", "fully") if ramp.rises else ("fully", "not at all")
    return f"{before} up to {start}, {after} from {end}"
