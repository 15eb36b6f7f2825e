"""Print lowered values and checks as JavaScript. A missing number, date or time is NaN, and all else null."""

import re
from collections.abc import Iterable, Iterator
from datetime import date, time
from typing import assert_never

from rulegen.exporters.javascript.syntax import array, call, entry, infix, literal, record
from rulegen.exporters.layout import Break, Code, Group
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
)
from rulegen.exporters.procedural_printer import ATOM, CHOICE, OR, PRODUCT, SUM, TEST, ProceduralPrinter
from rulegen.language.spelling import value_text
from rulegen.model import Function, TextMatch, Type, Value

_TYPES = {Type.TEXT: "string", Type.INTEGER: "number", Type.BOOLEAN: "boolean"}
_SEARCHES = {TextMatch.CONTAINS: "includes", TextMatch.STARTS: "startsWith", TextMatch.ENDS: "endsWith"}
# A test of more values than this looks them up in a Set.
_LISTED_VALUES = 8


def annotation(value: Scalar) -> str:
    return _TYPES[value.type] + " | null" * value.nullable if value.type in _TYPES else "number"


class JavaScriptPrinter(ProceduralPrinter):
    """`constants` collects the module-level constants that the printed code reads."""

    def __init__(self) -> None:
        super().__init__()
        self.constants: dict[str, Code] = {}
        self._moments: dict[Value, str] = {}

    def call(self, helper: str, *arguments: Code) -> Code:
        return call(self.helper(helper), arguments)

    def assignment(self, name: str, node: Scalar) -> Code:
        code, rank = self._ranked(node)
        return Group(f"const {name} =", " " if rank == ATOM else Break(steps=1), code, ";")

    def _joined(self, tests: Iterable[Code], needs_all: bool) -> Code:
        return infix("&&" if needs_all else "||", tests)

    def _ranked(self, node: Scalar) -> tuple[Code, int]:
        match node:
            case Variable():
                return self.names[node], ATOM
            case Constant(value, kind):
                return self._constant(value, kind), ATOM
            case Operation():
                return self._operation(node)
            case Conditional(arms, otherwise):
                items: list[Code | Break] = []
                for test, result in arms:
                    items += [self.check(test), Break(steps=1), "? ", self.value(result, OR)]
                    items += [Break(steps=1), ": "]
                return Group(*items, self.value(otherwise, OR)), CHOICE
            case Lookup(key, results):
                entries = (entry(name, self.value(each)) for name, each in results.items())
                return Group(record(entries), f"[{self.names[key]}]"), ATOM
            case ArgMax():
                pairs = array(array(map(self.value, each)) for each in node.candidates)
                return Group(self.helper("lowest" if node.lowest else "highest"), "(", pairs, ")"), ATOM
            case _:
                assert_never(node)

    def _constant(self, value: Value | None, kind: Type) -> str:
        if not isinstance(value, date | time):
            return "NaN" if value is None and kind not in _TYPES else literal(value)
        if value not in self._moments:
            text, reader = value_text(value), "readTime" if isinstance(value, time) else "readDatetime"
            self._moments[value] = ("ON_" if kind is Type.DATE else "AT_") + re.sub(r"\D", "_", text)
            self.constants[self._moments[value]] = self.call(reader, literal(text))
        return self._moments[value]

    def _operation(self, node: Operation) -> tuple[Code, int]:
        def chained(symbol: str, rank: int) -> tuple[Code, int]:
            first, *others = node.operands
            return infix(symbol, [self.value(first, rank), *(self.value(x, rank + 1) for x in others)]), rank

        def applied(function: str) -> tuple[Code, int]:
            return self.call(function, *map(self.value, node.operands)), ATOM

        match operator := node.operator:
            case Operator.ADD:
                return chained("+", SUM)
            case Operator.SUBTRACT | Operator.SECONDS_BETWEEN:
                return chained("-", SUM)
            case Operator.MULTIPLY:
                return chained("*", PRODUCT)
            case Operator.DIVIDE:
                return chained("/", PRODUCT)
            case Operator.NONZERO:
                return infix("||", [self.value(node.operands[0], TEST), "NaN"]), OR
            case Operator.TO_FLOAT:
                return self._ranked(node.operands[0])
            case Operator.POWER_OF_TWO:
                return call("Math.pow", ["2", self.value(node.operands[0])]), ATOM
            case Operator.FINITE | Function.ROUND | Function.COALESCE:
                return applied(operator.name.lower())
            case Operator.DAYS_BETWEEN:
                return applied("daysBetween")
            case Operator.ADD_DAYS:
                return applied("addDays")
            case Operator.FOLD:
                return applied("folded")
            case Operator.SPELLING_KEY:
                return applied("spellingKey")
            case Function.MIN | Function.MAX | Function.ABS | Function.FLOOR:
                return applied(f"Math.{operator}")
            case Function.YEAR | Function.MONTH | Function.DAY | Function.WEEKDAY | Function.HOUR:
                return applied(f"{operator}Of")
            case Function.DATE:
                return applied("midnight")
            case _:
                assert_never(operator)

    def _conjuncts(self, node: Check) -> Iterator[Code]:
        match node:
            case JoinedChecks(parts, needs_all):
                own = (each for part in parts for each in self._conjuncts(part))
                yield from own if needs_all else [self.check(node, TEST)]
            case NullCheck(subject, negated):
                yield self._is_missing(subject, negated)
            case OrderCheck(subject, op, other):
                yield from self._guards(node)
                symbol = {"=": "===", "!=": "!=="}.get(op, op)
                yield infix(symbol, [self.value(subject, SUM), self.value(other, SUM)])
            case SetCheck(subject, _, negated):
                if negated and subject.nullable and not _is_one_boolean(node):
                    yield self._is_missing(subject, negated=True)
                yield self._among(node)
            case TextCheck(subject, match, text, negated):
                yield self._is_missing(subject, negated=True)
                yield f"{'!' * negated}{self.names[subject]}.{_SEARCHES[match]}({literal(text)})"
            case _:
                assert_never(node)

    def _among(self, node: SetCheck) -> Code:
        subject, negated = self.value(node.subject, SUM), node.negated
        if _is_one_boolean(node):
            return Group(subject, f" === {literal(node.values[0] != negated)}")
        first, *others = values = [self._constant(value, node.subject.type) for value in node.values]
        if not others:
            return Group(subject, " !== " if negated else " === ", first)
        if len(values) <= _LISTED_VALUES:
            return Group("!" * negated, self.call("among", subject, array(values)))
        name = f"VALUES_{len(self.constants) + 1}"
        self.constants[name] = Group(self.helper("setOf"), "(", array(values), ")")
        return Group(f"{'!' * negated}{name}.has(", subject, ")")

    def _is_missing(self, subject: Scalar, negated: bool) -> Code:
        if subject.type in _TYPES:
            return Group(self.value(subject, SUM), " !== null" if negated else " === null")
        return Group("!" * negated, call("Number.isNaN", [self.value(subject)]))


def _is_one_boolean(node: SetCheck) -> bool:
    return isinstance(node.values[0], bool) and not node.values[1:]
