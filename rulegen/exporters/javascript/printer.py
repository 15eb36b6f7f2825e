"""Print lowered values and checks as JavaScript. A missing number, date or time is NaN, and all else null."""

import re
from collections.abc import Iterator
from datetime import date, time
from typing import assert_never

from rulegen.exporters.javascript.syntax import array, call, entry, infix, literal, record
from rulegen.exporters.layout import Break, Code, Group, within_rank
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
from rulegen.language.spelling import value_text
from rulegen.model import Function, TextMatch, Type, Value

# How tightly an expression binds.
_CHOICE, _OR, _AND, _TEST, _SUM, _PRODUCT, _ATOM = range(7)
_TYPES = {Type.TEXT: "string", Type.INTEGER: "number", Type.BOOLEAN: "boolean"}
_SEARCHES = {TextMatch.CONTAINS: "includes", TextMatch.STARTS: "startsWith", TextMatch.ENDS: "endsWith"}
# A test of more values than this looks them up in a Set.
_LISTED_VALUES = 8


def annotation(value: Scalar) -> str:
    return _TYPES[value.type] + " | null" * value.nullable if value.type in _TYPES else "number"


class JavaScriptPrinter:
    """`names` has the code for each variable. The code needs the `helpers`, and the module's `constants`."""

    def __init__(self) -> None:
        self.names: dict[Variable, str] = {}
        self.helpers: set[str] = set()
        self.constants: dict[str, Code] = {}
        self._moments: dict[Value, str] = {}

    def call(self, helper: str, *arguments: Code) -> Code:
        return call(self.helper(helper), arguments)

    def helper(self, name: str) -> str:
        self.helpers.add(name)
        return name

    def assignment(self, name: str, node: Scalar) -> Code:
        code, rank = self._ranked(node)
        return Group(f"const {name} =", " " if rank == _ATOM else Break(steps=1), code, ";")

    def value(self, node: Scalar, rank: int = _CHOICE) -> Code:
        return within_rank(rank, *self._ranked(node))

    def check(self, node: Check, rank: int = _OR) -> Code:
        if isinstance(node, JoinedChecks) and not node.needs_all:
            return within_rank(rank, infix("||", (self.check(part, _TEST) for part in node.parts)), _OR)
        parts = list(self._conjuncts(node))
        return within_rank(rank, infix("&&", parts), _AND) if parts[1:] else parts[0]

    def _ranked(self, node: Scalar) -> tuple[Code, int]:
        match node:
            case Variable():
                return self.names[node], _ATOM
            case Constant(value, kind):
                return self._constant(value, kind), _ATOM
            case Operation():
                return self._operation(node)
            case Conditional(arms, otherwise):
                items: list[Code | Break] = []
                for test, result in arms:
                    items += [self.check(test), Break(steps=1), "? ", self.value(result, _OR)]
                    items += [Break(steps=1), ": "]
                return Group(*items, self.value(otherwise, _OR)), _CHOICE
            case Lookup(key, results):
                entries = (entry(name, self.value(each)) for name, each in results.items())
                return Group(record(entries), f"[{self.names[key]}]"), _ATOM
            case ArgMax():
                pairs = array(array(map(self.value, each)) for each in node.candidates)
                return Group(self.helper("lowest" if node.lowest else "highest"), "(", pairs, ")"), _ATOM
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
            return self.call(function, *map(self.value, node.operands)), _ATOM

        match operator := node.operator:
            case Operator.ADD:
                return chained("+", _SUM)
            case Operator.SUBTRACT | Operator.SECONDS_BETWEEN:
                return chained("-", _SUM)
            case Operator.MULTIPLY:
                return chained("*", _PRODUCT)
            case Operator.DIVIDE:
                return chained("/", _PRODUCT)
            case Operator.NONZERO:
                return infix("||", [self.value(node.operands[0], _TEST), "NaN"]), _OR
            case Operator.TO_FLOAT:
                return self._ranked(node.operands[0])
            case Operator.POWER_OF_TWO:
                return call("Math.pow", ["2", self.value(node.operands[0])]), _ATOM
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
        """The tests that must all hold. Only where a missing value would pass is there one against that."""
        match node:
            case JoinedChecks(parts, needs_all):
                own = (each for part in parts for each in self._conjuncts(part))
                yield from own if needs_all else [self.check(node, _TEST)]
            case NullCheck(subject, negated):
                yield self._is_missing(subject, negated)
            case OrderCheck(subject, op, other):
                if op == "!=" or subject.type in _TYPES:
                    sides = (subject, other) if op == "!=" else (subject,)
                    yield from (self._is_missing(side, True) for side in sides if side.nullable)
                symbol = {"=": "===", "!=": "!=="}.get(op, op)
                yield infix(symbol, [self.value(subject, _SUM), self.value(other, _SUM)])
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
        subject, negated = self.value(node.subject, _SUM), node.negated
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
            return Group(self.value(subject, _SUM), " !== null" if negated else " === null")
        return Group("!" * negated, call("Number.isNaN", [self.value(subject)]))


def _is_one_boolean(node: SetCheck) -> bool:
    return isinstance(node.values[0], bool) and not node.values[1:]
