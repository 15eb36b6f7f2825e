"""Print lowered values and checks as PMML expressions.

Engines differ on what a function does with a missing value, so none is ever given one.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from typing import assert_never

from rulegen.exporters.layout import Code
from rulegen.exporters.lowering.nodes import (
    ArgMax,
    Check,
    Conditional,
    Constant,
    JoinedChecks,
    Lookup,
    NullCheck,
    Operation,
    Operator,
    OrderCheck,
    Scalar,
    SetCheck,
    TextCheck,
    Variable,
    When,
    needed,
)
from rulegen.exporters.pmml.elements import apply, first_of, joined_by, literal
from rulegen.exporters.pmml.fields import PmmlField, PmmlFields
from rulegen.interpreter.numbering import SECONDS_A_DAY
from rulegen.model import Function, TextMatch, Type

COMPARISONS = {
    "=": "equal", "!=": "notEqual", "<": "lessThan", "<=": "lessOrEqual", ">": "greaterThan",
    ">=": "greaterOrEqual",
}  # fmt: skip
# These may be missing where their operands are not, or the other way round.
_NOT_STRICT = (Operator.NONZERO, Operator.FINITE, Operator.ADD_DAYS, Function.COALESCE)


class PmmlPrinter:
    """`known` has the field of each variable so far. With `is_chain`, a step is named after its decision."""

    def __init__(self, fields: PmmlFields, known: dict[Scalar, PmmlField], is_chain: bool) -> None:
        self.fields, self.known, self._is_chain = fields, known, is_chain
        self._given = {each for each in known if isinstance(each, Variable)}

    def give(self, variable: Variable, field: PmmlField) -> None:
        self.known[variable] = field
        self._given.add(variable)

    def define(self, roots: Iterable[Scalar | Check]) -> None:
        """Make a field of each variable that the roots read. Going in order keeps the recursion shallow."""
        for variable in needed(roots, self._given):
            if variable not in self._given and variable.value is not None:
                words = [variable.owner if self._is_chain and variable.owner else "", *variable.words]
                self.give(
                    variable, self.fields.add(words, variable.type, self.value(variable.value), variable.note)
                )

    def field(self, node: Scalar) -> PmmlField:
        if node not in self.known:
            self.known[node] = self.fields.add(["part"], node.type, self.value(node))
        return self.known[node]

    def value(self, node: Scalar) -> Code:
        match node:
            case Variable():
                return self.known[node].reference
            case Constant(value, kind):
                return literal(value, kind)
            case Operation(Function.COALESCE, (*firsts, last)):
                present = [(apply("isNotMissing", x), x) for x in map(self._atom, firsts)]
                return first_of(present, self.value(last))
            case Operation():
                may_be_missing: list[Scalar] = []
                code = self._operation(node, may_be_missing)
                tests = [apply("isNotMissing", self._atom(each)) for each in dict.fromkeys(may_be_missing)]
                return apply("if", joined_by("and", tests), code) if tests else code
            case Conditional(arms, otherwise):
                return first_of(
                    [(self.check(x.test), self.value(x.result)) for x in arms], self.value(otherwise)
                )
            case Lookup(key, results):
                groups = defaultdict(list)
                for name, result in results.items():
                    groups[result].append(name)
                *others, last = groups
                arms = tuple(When(SetCheck(key, tuple(groups[each])), each) for each in others)
                return self.value(Conditional(arms, last, node.type, node.nullable))
            case ArgMax():
                scores = [self._atom(each.score) for each in node.candidates]
                extreme = apply("min" if node.lowest else "max", *scores)
                best = self.fields.add(node.words, Type.NUMBER, extreme).reference
                *earlier, final = (self.value(each.result) for each in node.candidates)
                tests = [apply("equal", score, best) for score in scores[:-1]]
                return first_of(list(zip(tests, earlier, strict=True)), final)
            case _:
                assert_never(node)

    def check(self, node: Check) -> Code:
        """True or false, and never missing."""
        match node:
            case JoinedChecks(parts, needs_all):
                return joined_by("and" if needs_all else "or", map(self.check, parts))
            case NullCheck(subject, negated):
                return apply("isNotMissing" if negated else "isMissing", self._atom(subject))
            case OrderCheck(subject, op, other):
                function, nullable = COMPARISONS[op], subject.nullable or other.nullable
                code = [self.value(subject), self.value(other)]
            case SetCheck(subject, values, negated):
                function = ("equal", "notEqual", "isIn", "isNotIn")[2 * bool(values[1:]) + negated]
                nullable = subject.nullable
                code = [self.value(subject), *(literal(x, subject.type) for x in values)]
            case TextCheck(subject, _, _, negated):
                found = apply("matches", self.value(subject), literal(_pattern(node), Type.TEXT))
                found = apply("not", found) if negated else found
                return apply("if", self.check(NullCheck(subject)), literal(False, Type.BOOLEAN), found)
            case _:
                assert_never(node)
        return apply(function, *code, mapMissingTo=False if nullable else None)

    def _atom(self, node: Scalar) -> Code:
        """A value that is about to be used more than once."""
        return self.value(node) if isinstance(node, Constant) else self.field(node).reference

    def _operation(self, node: Operation, may_be_missing: list[Scalar]) -> Code:
        """The code for where nothing is missing. It adds to the values that have to be tested for that."""

        def operand(each: Scalar, is_repeated: bool = False) -> Code:
            if isinstance(each, Operation) and each.operator not in _NOT_STRICT and not is_repeated:
                return self._operation(each, may_be_missing)
            may_be_missing.extend([each] * (each.nullable and node.nullable))
            return self._atom(each) if each.nullable or is_repeated else self.value(each)

        def applied(function: str) -> Code:
            return self.fields.call(function, *map(operand, node.operands))

        first, call = node.operands[0], self.fields.call
        match operator := node.operator:
            case Operator.ADD:
                return applied("sum" if node.operands[2:] else "+")
            case Operator.SUBTRACT | Operator.SECONDS_BETWEEN:
                return applied("-")
            case Operator.MULTIPLY:
                return applied("*")
            case Operator.DIVIDE:
                return applied("/")
            case Operator.NONZERO:
                number = operand(first, is_repeated=True)
                return apply("if", apply("notEqual", number, literal(0.0, Type.NUMBER)), number)
            case Operator.FINITE:
                number, largest = operand(first, is_repeated=True), literal(sys.float_info.max, Type.NUMBER)
                return apply("if", apply("lessOrEqual", apply("abs", number), largest), number)
            case Operator.TO_FLOAT:
                return operand(first)
            case Operator.POWER_OF_TWO:
                return apply("pow", literal(2.0, Type.NUMBER), operand(first))
            case Operator.DAYS_BETWEEN:
                return apply("/", applied("-"), literal(SECONDS_A_DAY, Type.NUMBER))
            case Operator.ADD_DAYS:
                return applied("addDays")
            case Operator.FOLD:
                return call("caseFold", call("composed", applied("stripped")))
            case Operator.SPELLING_KEY:
                bare = call("composed", call("stripped", operand(first, is_repeated=True)))
                return apply(
                    "if", apply("matches", bare, literal("^.$", Type.TEXT)), bare, call("caseFold", bare)
                )
            case Function.MIN | Function.MAX | Function.ABS:
                return applied(operator.value)
            case Function.FLOOR:
                return applied("roundDown")
            case Function.ROUND:
                return applied("roundHalfAway")
            case (
                Function.YEAR
                | Function.MONTH
                | Function.DAY
                | Function.WEEKDAY
                | Function.HOUR
                | Function.DATE
            ):
                return applied(f"{operator}Of")
            case Function.COALESCE:
                return self.value(node)
            case _:
                assert_never(operator)


def _pattern(node: TextCheck) -> str:
    text = re.sub(r"[][\\^$.|?*+(){}]", r"\\\g<0>", node.text)
    # In composed text, an accent that follows would be part of the last letter.
    whole = r"(?!\p{M})" if node.folded and node.text[-1:].isalpha() and node.text[-1] < "\u0530" else ""
    match node.match:
        case TextMatch.CONTAINS:
            return text + whole
        case TextMatch.STARTS:
            return f"^{text}{whole}"
        case TextMatch.ENDS:
            return rf"{text}\z"
        case _:
            assert_never(node.match)
