"""Make the nodes of expressions from their parts, checking types. Nothing here depends on the parser."""

from collections.abc import Sequence
from dataclasses import replace

from rulegen.language.scope import DESCRIPTIONS, Scope
from rulegen.language.spelling import name_text
from rulegen.language.writer import formula_text
from rulegen.model import (
    Arithmetic,
    Between,
    Call,
    Chance,
    Compare,
    Flag,
    Formula,
    Function,
    HasText,
    IsMissing,
    IsTerm,
    Literal,
    Member,
    Negate,
    Reference,
    TextMatch,
    Type,
    Value,
    names_in,
)
from rulegen.model.conditions import MIRRORED
from rulegen.model.expressions import Span
from rulegen.model.functions import DATE_OPERATIONS, SIGNATURES
from rulegen.text import listed, nearest

_ON_NUMBERS = "arithmetic works on numbers; for a decision, write chance(DECISION, LABEL)"
_ON_DATES = "a date less a date is days, and a date plus or minus a whole number is a date"
_MOST_DIGITS = 15


class TypeChecker:
    """`at` is the offset of an operator, for messages."""

    def __init__(self, scope: Scope) -> None:
        self.scope, self.faults = scope, scope.faults

    def arithmetic(self, left: Formula, op: str, right: Formula, at: int) -> Arithmetic:
        kinds = self.scope.type_of(left), self.scope.type_of(right)
        if not any(kind and kind.is_temporal for kind in kinds):
            for side in (left, right):
                self.scope.require(side, Type.NUMBER, hint=_ON_NUMBERS)
        elif (one := self.scope.declared(left, kinds[1])) and (other := self.scope.declared(right, one)):
            if (op, one.as_operand, other.as_operand) not in DATE_OPERATIONS:
                self.faults.report(
                    at, f"there is no {op} of {DESCRIPTIONS[one]} and {DESCRIPTIONS[other]}", _ON_DATES
                )
            for side in (left, right):
                if isinstance(side, Literal) and isinstance(side.value, float) and side.value % 1:
                    self.faults.report(side, "this is not a whole number of days", _ON_DATES)
        return Arithmetic(op, left, right, span=(left.span[0], right.span[1]))

    def negate(self, operand: Formula, at: int) -> Negate:
        self.scope.require(operand, Type.NUMBER, hint=_ON_NUMBERS)
        return Negate(operand, span=(at, operand.span[1]))

    def function(self, name: Reference) -> None:
        known = ["chance", *Function]
        if name.name not in known:
            match = nearest(name.name, known)
            hint = (
                f"did you mean {match}?" if match else f"the functions are {listed(known, most=len(known))}"
            )
            if name.name.lower() in ("today", "now"):
                hint = "there is no clock, so that answers repeat; declare: input today: date"
            raise self.faults.fatal(name, f"there is no function {name.name}", hint)

    def call(self, name: Reference, arguments: Sequence[Formula], span: Span) -> Call | Chance:
        match name.name, arguments:
            case "chance", [Reference() as decision, Literal() as label]:
                return Chance(decision.name, self.scope.outcome(decision, label), span=span)
            case "chance", _:
                raise self.faults.fatal(
                    name, "chance takes a decision and a label", 'write chance(risk, "high")'
                )
        function = Function(name.name)
        signature = SIGNATURES[function]
        if not signature.fewest <= len(arguments) <= signature.most:
            wanted = " to ".join(map(str, dict.fromkeys((signature.fewest, signature.most))))
            message = f"{function} takes {wanted} argument{'s' * (signature.most > 1)}, not {len(arguments)}"
            raise self.faults.fatal(name, message, "arguments have commas between them")
        takes = signature.takes
        hint = f"{function} takes {listed((DESCRIPTIONS[kind] for kind in takes), 'or')}"
        for argument in arguments:
            self.scope.require(argument, *takes, hint=hint)
            if (kind := self.scope.type_of(argument)) and kind.as_operand in takes:
                takes, hint = (kind.as_operand,), f"the arguments of {function} are all of one type"
        if function is Function.ROUND and arguments[1:]:
            digits = arguments[1]
            if not isinstance(digits, Literal) or digits.value not in range(-_MOST_DIGITS, _MOST_DIGITS + 1):
                message = f"round takes a whole number of decimals, at most {_MOST_DIGITS} either way"
                self.faults.report(digits, message, "write round(x) or round(x, 2)")
        return Call(function, tuple(arguments), span=span)

    def compare(self, left: Formula, op: str, right: Formula, at: int) -> Compare:
        scope = self.scope
        if isinstance(right, Literal):
            self._subject(left, scope.type_of(right))
            right = self._typed(right, left)
        elif isinstance(left, Literal):
            self._subject(right, scope.type_of(left))
            left = self._typed(left, right)
        else:
            self._same_type(left, right, at)
        return Compare(left, op, right, () if op in ("=", "!=") else self._order(left, op, right, at))

    def between(self, parts: Sequence[Formula], ops: Sequence[str], at: Sequence[int]) -> Between:
        low, subject, high = parts
        for op, offset in zip(ops, at, strict=True):
            if op not in ("<", "<="):
                raise self.faults.fatal(
                    offset, "a range takes only < and <=", "go upwards, as in: 10 < x <= 40"
                )
        reported = len(self.faults.found)
        lower = self.compare(subject, MIRRORED[ops[0]], low, at[0])
        if len(self.faults.found) > reported:  # a fault of the subject would be found again
            return Between(lower, Compare(subject, ops[1], high))
        return Between(lower, self.compare(subject, ops[1], high, at[1]))

    def member(self, subject: Formula, literals: Sequence[Literal], negated: bool) -> Member:
        self._subject(subject, self.scope.type_of(literals[0]))
        return Member(subject, tuple(self.scope.value_for(subject, each) for each in literals), negated)

    def is_missing(self, subject: Formula, negated: bool) -> IsMissing:
        self._subject(subject, None)
        return IsMissing(subject, negated)

    def is_term(self, subject: Formula, term: Reference, negated: bool) -> IsTerm:
        if not isinstance(subject, Reference):
            raise self.faults.fatal(term, "only a name has terms", "name the formula in a let, and test that")
        name, word = name_text(subject.name), name_text(term.name)
        hint = f'only numbers have terms; write {name} = "{term.name}" or {name} is missing'
        self.scope.require(subject, Type.NUMBER, hint=hint)
        known = self.scope.terms.get(subject.name, set())
        if term.name not in known and self.scope.type_of(subject) is Type.NUMBER:
            is_blank = term.name.casefold() in ("null", "none", "nan", "na", "blank", "empty")
            match = "missing" if is_blank else nearest(term.name, [*known, "missing"])
            hint = f"define it first, as in: term {name} is {word}: rises 0 to 10"
            self.faults.report(
                term, f"{name} has no term {word}", f"did you mean {match}?" if match else hint
            )
        return IsTerm(subject, term.name, negated)

    def has_text(self, subject: Formula, match: TextMatch, text: Literal, negated: bool) -> HasText:
        self._require_a_name(subject)
        self.scope.require(subject, Type.TEXT, hint=f"`{match}` tests an input of type text, or a category")
        if not text.value:
            self.faults.report(text, "every text holds the empty text", "write: NAME is not missing")
        return HasText(subject, match, str(text.value), negated)

    def flag(self, subject: Formula) -> Flag:
        if not names_in(subject):
            hint = 'to test for one of several values, list them in a set, such as: job in {"a", "b"}'
            raise self.faults.fatal(subject, "this is a value, not a test", hint)
        self.scope.require(
            subject, Type.BOOLEAN, hint="only a boolean stands on its own; compare this with a value"
        )
        return Flag(subject)

    def _subject(self, subject: Formula, like: Type | None) -> None:
        self._require_a_name(subject)
        self.scope.declared(subject, like)

    def _require_a_name(self, formula: Formula) -> None:
        if not isinstance(formula, Reference) and not names_in(formula):
            is_quoted = isinstance(formula, Literal) and isinstance(formula.value, str)
            hint = "a name takes backticks, not quotes" if is_quoted else "test an input, a let or a decision"
            raise self.faults.fatal(formula, "this test reads no name", hint)

    def _typed(self, literal: Literal, subject: Formula) -> Literal:
        value = self.scope.value_for(subject, literal)
        return literal if value is literal.value else replace(literal, value=value)

    def _same_type(self, left: Formula, right: Formula, at: int) -> None:
        scope = self.scope
        if not names_in(right):
            self._require_a_name(left)
        one = scope.declared(left, scope.type_of(right), scope.known_values(right))
        other = scope.declared(right, one, scope.known_values(left))
        if one is None or other is None:
            return
        if one is other is Type.CATEGORY:
            scope.link(left, right)
        elif Type.CATEGORY in (one, other) and one.is_category and other.is_category:
            for side in (left, right):
                scope.settle(side, other if one is Type.CATEGORY else one)
        elif one.as_operand is not other.as_operand:
            sides = (
                f"{formula_text(side)} is {DESCRIPTIONS[kind]}"
                for side, kind in ((left, one), (right, other))
            )
            hint = "compare numbers with numbers, dates with dates, and text with text"
            if {one, other} == {Type.DATE, Type.DATETIME}:
                hint = f"compare the days: date({formula_text(left if one is Type.DATETIME else right)})"
            self.faults.report(at, ", but ".join(sides), hint)

    def _order(self, left: Formula, op: str, right: Formula, at: int) -> tuple[Value, ...]:
        """The declared order by which `op` compares categories. Other types have their own."""
        sides: list[Formula] = [side for side in (left, right) if not isinstance(side, Literal)]
        orders = [self.order_of(side) for side in sides]
        if not any(orders):
            for side in sides:
                if self.scope.type_of(side) in (Type.TEXT, Type.BOOLEAN, Type.CATEGORY):
                    hint = 'use =, != or in {...}, or declare an order, as in: category {"low" < "high"}'
                    self.faults.report(at, f"{formula_text(side)} has no order, so {op} cannot test it", hint)
                    break
            return ()
        if len(set(orders)) > 1:
            message = f"{formula_text(left)} and {formula_text(right)} are not ordered alike"
            self.faults.report(at, message, "declare both with the same values in the same order")
        for side in (left, right):
            if isinstance(side, Literal) and side.value not in orders[0]:
                hint = f"its values are {listed(formula_text(Literal(value)) for value in orders[0])}"
                message = f"{formula_text(side)} has no place in the order of {formula_text(sides[0])}"
                self.faults.report(side, message, hint)
                return ()
        return orders[0]

    def order_of(self, formula: Formula) -> tuple[Value, ...]:
        """The one order of all the categories whose value a formula may pass on, if they have one."""
        if isinstance(formula, Call) and formula.function is Function.COALESCE:
            orders = {self.order_of(each) for each in formula.arguments if not isinstance(each, Literal)}
            return orders.pop() if len(orders) == 1 else ()
        return self.scope.orders.get(formula.name, ()) if isinstance(formula, Reference) else ()
