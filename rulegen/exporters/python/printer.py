"""Print lowered values and checks as Python. A missing number, date or time is NaN, and all else None."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date, time
from typing import assert_never

from rulegen.exporters.layout import Break, Code, Group, bracketed, chain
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
from rulegen.model import Function, TextMatch, Type

_TYPES = {Type.TEXT: "str", Type.INTEGER: "int", Type.BOOLEAN: "bool"}


def literal(value: object) -> str:
    if not isinstance(value, str):
        return repr(value)
    text = repr(value)
    return text if '"' in value or "'" in value else f'"{text[1:-1]}"'


def collection(brackets: str, parts: Iterable[Code]) -> Group:
    """A call or a display, as in `collection("min()", parts)`."""
    return bracketed(brackets[:-1], parts, brackets[-1], last_comma=",")


def wrapped(code: Code) -> Group:
    """Code that gets brackets only if it needs several lines."""
    return Group(Break("", 1, end="("), code, Break("", start=")"))


def annotation(value: Scalar) -> str:
    return _TYPES[value.type] + " | None" * value.nullable if value.type in _TYPES else "float"


class PythonPrinter(ProceduralPrinter):
    def call(self, helper: str, *arguments: Code) -> Group:
        return collection(f"{self.helper(helper)}()", arguments)

    def assignment(self, name: str, node: Scalar) -> Group:
        code, rank = self._ranked(node)
        return Group(f"{name} = ", code if rank == ATOM or _is_scaled_call(node) else wrapped(code))

    def _joined(self, tests: Iterable[Code], needs_all: bool) -> Code:
        return chain("and" if needs_all else "or", tests)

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
                    items += ["else " * bool(items), self.value(result, OR), Break()]
                    items += ["if ", self.check(test), Break()]
                return Group(*items, "else ", self.value(otherwise, OR)), CHOICE
            case Lookup(key, results):
                entries = (Group(f"{literal(name)}: ", self.value(each)) for name, each in results.items())
                return Group(collection("{}", entries), f"[{self.names[key]}]"), ATOM
            case ArgMax():
                pairs = (collection("()", map(self.value, each)) for each in node.candidates)
                return self.call("_lowest" if node.lowest else "_highest", *pairs), ATOM
            case _:
                assert_never(node)

    def _constant(self, value: object, kind: Type) -> Code:
        if isinstance(value, date | time):
            return self.call("_moment", literal(value_text(value)))
        return self.helper("nan") if value is None and kind not in _TYPES else literal(value)

    def _operation(self, node: Operation) -> tuple[Code, int]:
        def infix(symbol: str, rank: int) -> tuple[Code, int]:
            first, *others = node.operands
            parts = [self.value(first, rank), *(self.value(each, rank + 1) for each in others)]
            return chain(symbol, parts), rank

        def call(helper: str, *further: Code) -> tuple[Code, int]:
            return self.call(helper, *map(self.value, node.operands), *further), ATOM

        match operator := node.operator:
            case Operator.ADD:
                return infix("+", SUM)
            case Operator.SUBTRACT | Operator.SECONDS_BETWEEN:
                return infix("-", SUM)
            case Operator.MULTIPLY if _is_scaled_call(node):
                return Group(self.value(node.operands[0]), " * ", self.value(node.operands[1])), PRODUCT
            case Operator.MULTIPLY:
                return infix("*", PRODUCT)
            case Operator.DIVIDE:
                return infix("/", PRODUCT)
            case Operator.NONZERO:
                return chain("or", [self.value(node.operands[0], TEST), self.helper("nan")]), OR
            case Operator.POWER_OF_TWO:
                return call("_doubled")
            case Operator.TO_FLOAT:
                return call("float")
            case Operator.FINITE | Operator.DAYS_BETWEEN | Operator.ADD_DAYS:
                return call(f"_{operator.name.lower()}")
            case Operator.FOLD:
                return call("_folded")
            case Operator.SPELLING_KEY:
                return call("_key")
            case Function.MIN:
                return call("_least" if node.nullable else "min")
            case Function.MAX:
                return call("_greatest" if node.nullable else "max")
            case Function.ABS:
                return call("abs")
            case Function.FLOOR | Function.ROUND | Function.COALESCE | Function.WEEKDAY:
                return call(f"_{operator}")
            case Function.YEAR | Function.MONTH | Function.DAY | Function.HOUR:
                return call("_calendar", literal(operator.value))
            case Function.DATE:
                return call("_midnight")
            case _:
                assert_never(operator)

    def _conjuncts(self, node: Check) -> Iterator[Code]:
        match node:
            case JoinedChecks(parts, needs_all):
                yield from self._all_of(parts) if needs_all else [self.check(node, TEST)]
            case NullCheck(subject, negated):
                yield self._is_missing(subject, negated)
            case OrderCheck(subject, op, other):
                yield from self._guards(node)
                yield chain("==" if op == "=" else op, [self.value(subject, SUM), self.value(other, SUM)])
            case SetCheck():
                yield from self._among(node)
            case TextCheck(subject, match, text, negated):
                name, wanted = self.names[subject], literal(text)
                yield f"{name} is not None"
                match match:
                    case TextMatch.CONTAINS:
                        yield f"{wanted} {'not ' * negated}in {name}"
                    case TextMatch.STARTS | TextMatch.ENDS:
                        yield f"{'not ' * negated}{name}.{match.replace(' ', '')}({wanted})"
                    case _:
                        assert_never(match)
            case _:
                assert_never(node)

    def _all_of(self, parts: Sequence[Check]) -> Iterator[Code]:
        """The normal form splits `a < x <= b`, and Python can write it as one comparison."""
        rest = list(reversed(parts))
        while rest:
            match rest.pop(), rest[-1:]:
                case OrderCheck(x, ">" | ">=" as op, Constant() as low), [OrderCheck(y, "<" | "<=")] if (
                    x is y
                ):
                    yield Group(self.value(low), f" {op.replace('>', '<')} ", self.check(rest.pop()))
                case part, _:
                    yield from self._conjuncts(part)

    def _among(self, node: SetCheck) -> Iterator[Code]:
        subject, values, negated = self.value(node.subject, SUM), node.values, node.negated
        if isinstance(values[0], bool) and not values[1:]:
            yield Group(subject, f" is {values[0] != negated}")
            return
        literals = [self._constant(value, node.subject.type) for value in values]
        may_pass = negated and node.subject.nullable
        if may_pass and node.subject.type in _TYPES:
            literals.append("None")
        if literals[1:]:
            yield Group(subject, collection(f" {'not ' * negated}in {{}}", literals))
        else:
            yield Group(subject, " != " if negated else " == ", literals[0])
        if may_pass and node.subject.type not in _TYPES:
            yield self._is_missing(node.subject, negated=True)

    def _is_missing(self, subject: Scalar, negated: bool) -> Code:
        if subject.type in _TYPES:
            return Group(self.value(subject, SUM), f" is {'not ' * negated}None")
        return Group("not " * negated, self.call("isnan", self.value(subject)))


def _is_scaled_call(node: Scalar) -> bool:
    """Such as `0.9 * min(a, b)`, which breaks best within the call."""
    match node:
        case Operation(Operator.MULTIPLY, (Constant(), Operation(Function.MIN | Function.MAX))):
            return True
    return False
