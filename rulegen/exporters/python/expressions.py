"""Conditions, degrees and formulas as Python.

A missing number or date is NaN, which fails every comparison but `!=`. Any other missing value is None.
"""

import keyword
from collections.abc import Iterable, Iterator, Sequence
from datetime import date

from rulegen.exporters.layout import Code, Group, bracketed, chain
from rulegen.exporters.names import Namer
from rulegen.exporters.terms import gathered, is_crisp, membership_words
from rulegen.model import (
    And,
    Arithmetic,
    Chance,
    Compare,
    Formula,
    IsMissing,
    IsTerm,
    Literal,
    Member,
    Negate,
    Normal,
    Or,
    Policy,
    Program,
    Reference,
    Rule,
    Type,
    Value,
    is_missing,
    is_term,
)

# What the generated functions use for themselves, and `l`, which linters refuse.
_RESERVED = (*keyword.kwlist, "bool", "earlier", "float", "int", "isnan", "l", "max", "min", "row", "str")


def literal(value: Value | None) -> str:
    if isinstance(value, str):
        text = repr(value)
        return text if '"' in value or "'" in value else f'"{text[1:-1]}"'
    if isinstance(value, date):
        return f"{value.year}_{value:%m_%d}"
    return repr(value)


def collection(brackets: str, parts: Iterable[Code]) -> Group:
    """A call or a display, as in `collection("min()", parts)`."""
    return bracketed(brackets[:-1], parts, brackets[-1], last_comma=",")


class Expressions:
    """Names the variables of one module, and notes in `helpers` the functions that its code calls."""

    def __init__(self, program: Program) -> None:
        self.program, self.namer = program, Namer(_RESERVED)
        self.variables = {name: self.namer.fresh(name) for name in program.types}
        self.helpers: set[str] = set()
        self._derived: dict[tuple[str, ...], str] = {}

    def variable(self, *words: str) -> str:
        """The one variable for something derived, such as a decision's rule."""
        if words not in self._derived:
            self._derived[words] = self.namer.fresh(*words)
        return self._derived[words]

    def call(self, helper: str, *arguments: Code) -> Group:
        self.helpers.add(helper)
        return collection(f"{helper}()", arguments)

    def condition(self, condition: Normal) -> Code:
        match condition:
            case And(parts):
                return chain("and", self._conjuncts(parts))
            case Or(parts):
                return chain("or", map(self._operand, parts))
        name, is_float = self.variables[condition.name], self._is_float(condition.name)
        match condition:
            case IsMissing(_, negated) if is_float:
                return Group("not " * negated, self.call("isnan", name))
            case IsMissing(_, negated):
                return f"{name} is {'not ' * negated}None"
            case Compare(_, op, Literal(bool(value))):
                return f"{name} is {value == (op == '=')}"
            case Compare(_, "!=", Literal(value)):
                return self._other_than(condition.name, [value])
            case Compare(_, op, Literal(value)):
                return f"{name} {'==' if op == '=' else op} {literal(value)}"
            case Member(_, [bool(value)], negated):
                return f"{name} is {value != negated}"
            case Member(_, values, True):
                return self._other_than(condition.name, values)
            case Member(_, values):
                return collection(f"{name} in {{}}", map(literal, dict.fromkeys(values)))
        raise AssertionError(f"{condition} is not crisp")

    def strength(self, rule: Rule, upper: bool) -> Code:
        if rule.weight == 1:
            return self._degree(rule.normal, upper)
        degree = (
            bracketed("(", [self.condition(rule.normal)])
            if is_crisp(rule.normal)
            else self._degree(rule.normal, upper)
        )
        return Group(f"{literal(rule.weight)} * ", degree)

    def memberships(self, tests: Iterable[IsTerm]) -> Iterator[Code]:
        """The assignments of the variables that stand for these tests."""
        written = set()
        for test in tests:
            for upper in (False, True):
                plain = is_term(test.name, test.term)
                for each in dict.fromkeys([(plain, upper != test.negated), (test, upper)]):
                    if (name := self._membership_name(*each)) not in written:
                        written.add(name)
                        yield Group(f"{name} = ", self._membership(*each))

    def formula(self, formula: Formula) -> Code:
        """A result that is not finite stays so through all but a divisor, so only those need a check."""
        code = self._arithmetic(formula, 0)
        unchecked = isinstance(formula, Negate) or (isinstance(formula, Arithmetic) and formula.op != "/")
        return self.call("_finite", code) if unchecked else code

    def _arithmetic(self, formula: Formula, rank: int) -> Code:
        match formula:
            case Reference(name):
                return self.variables[name]
            case Chance(name, label) if self.program.decisions[name].policy is Policy.FIRST:
                return f"PROBABILITIES[{literal(name)}][{self.variable(name, 'rule')}][{literal(label)}]"
            case Chance(name, label):
                shares = self.call("_shares", self.variable(name, "scores"), self.variables[name])
                return Group(shares, f"[{literal(label)}]")
            case Negate(Negate(operand)):
                return self._arithmetic(operand, rank)
            case Negate(Literal(float(number))):
                return literal(-number)
            case Negate(operand):
                return Group("-", self._arithmetic(operand, 3))
            case Arithmetic("/", left, right):
                return self.call("_divide", self._arithmetic(left, 0), self.formula(right))
            case Arithmetic(op, left, right):
                own = 2 if op == "*" else 1
                code = chain(op, [self._arithmetic(left, own), self._arithmetic(right, own + 1)])
                return bracketed("(", [code]) if own < rank else code
            case Literal(value):
                return literal(value)
        raise NotImplementedError(formula)

    def _is_float(self, name: str) -> bool:
        kind = self.program.types[name]
        return kind in (Type.NUMBER, Type.DATE) or (kind is Type.INTEGER and name in self.program.inputs)

    def _other_than(self, name: str, values: Sequence[Value]) -> Code:
        variable, is_float = self.variables[name], self._is_float(name)
        literals = [*map(literal, dict.fromkeys(values))]
        if name in self.program.inputs and not is_float:
            literals.append("None")
        test = (
            collection(f"{variable} not in {{}}", literals)
            if literals[1:]
            else f"{variable} != {literals[0]}"
        )
        return chain("and", [test, self.condition(is_missing(name, negated=True))]) if is_float else test

    def _conjuncts(self, parts: Sequence[Normal]) -> Iterator[Code]:
        """The normal form splits `a < x <= b`, and Python can say it whole again."""
        rest = list(reversed(parts))
        while rest:
            match rest.pop(), rest[-1:]:
                case Compare(name, ">" | ">=" as op, Literal(low)), [Compare(other, "<" | "<=")] if (
                    name == other
                ):
                    yield Group(f"{literal(low)} {op.replace('>', '<')} ", self.condition(rest.pop()))
                case part, _:
                    yield self._operand(part, within_and=True)

    def _operand(self, part: Normal, within_and: bool = False) -> Code:
        is_unequal = (isinstance(part, Compare) and part.op == "!=") or (
            isinstance(part, Member) and part.negated
        )
        compound = isinstance(part, And | Or) or (is_unequal and not within_and and self._is_float(part.name))
        return bracketed("(", [self.condition(part)]) if compound else self.condition(part)

    def _degree(self, condition: Normal, upper: bool) -> Code:
        if isinstance(condition, IsTerm):
            return self._membership_name(condition, upper)
        if isinstance(condition, And | Or) and not is_crisp(condition):
            join = "min()" if isinstance(condition, And) else "max()"
            return collection(join, (self._degree(part, upper) for part in gathered(condition)))
        return bracketed("float(", [self.condition(condition)])

    def _membership_name(self, test: IsTerm, upper: bool) -> str:
        return self.variable(*membership_words(self.program, test, upper))

    def _membership(self, test: IsTerm, upper: bool) -> Code:
        x = self.variables[test.name]
        if test.negated:
            return self.call(
                "_complement", x, self._membership_name(is_term(test.name, test.term), not upper)
            )
        ramps = [
            self.call("_rises" if ramp.rises else "_falls", x, *map(literal, ramp.reading(upper)))
            for ramp in self.program.terms[test.name, test.term].ramps
        ]
        return collection("min()", ramps) if ramps[1:] else ramps[0]
