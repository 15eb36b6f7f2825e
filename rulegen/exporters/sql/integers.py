"""Find the numbers that an engine may hold as integers, which divide and overflow unlike floats."""

import math
from collections.abc import Iterable
from typing import assert_never

from rulegen.exporters.lowering.nodes import (
    ArgMax,
    Conditional,
    Constant,
    Lookup,
    Operation,
    Operator,
    Scalar,
    Variable,
)
from rulegen.model import Function, Type

_INTEGER_LIMIT = 2**31


class IntegerBounds:
    def __init__(self) -> None:
        self._known: dict[Scalar, float | None] = {}

    def of(self, node: Scalar) -> float | None:
        """The largest size of a number that is printed as an integer, or None if it is printed as a float."""
        if isinstance(node, Constant):
            value = node.value
            is_whole = isinstance(value, float) and value.is_integer() and abs(value) < _INTEGER_LIMIT
            return abs(float(str(value))) if is_whole or node.type is Type.INTEGER else None
        if node not in self._known:
            self._known[node] = self._find(node) if node.type in (Type.NUMBER, Type.INTEGER) else None
        return self._known[node]

    def has_float(self, nodes: Iterable[Scalar]) -> bool:
        """Whether there is a float among these, beside which a plain literal is a float too."""
        return any(not isinstance(each, Constant) and self.of(each) is None for each in nodes)

    def _largest(self, nodes: Iterable[Scalar]) -> float | None:
        bounds = [self.of(each) for each in nodes]
        return None if None in bounds else max(filter(None, bounds), default=0)

    def _find(self, node: Variable | Operation | Conditional | Lookup | ArgMax) -> float | None:
        match node:
            case Variable(value=value):
                return None if value is None else self.of(value)
            case Conditional(arms, otherwise):
                return self._largest([*(arm.result for arm in arms), otherwise])
            case Lookup(_, results):
                return self._largest(results.values())
            case ArgMax(candidates=candidates):
                return self._largest(each.result for each in candidates)
            case Operation():
                return self._of_operation(node)
            case _:
                assert_never(node)

    def _of_operation(self, node: Operation) -> float | None:
        match operator := node.operator:
            case Operator.ADD | Operator.SUBTRACT | Operator.MULTIPLY:
                if self._largest(node.operands) is None:
                    return None
                bound = (math.prod if operator is Operator.MULTIPLY else sum)(
                    self.of(x) or 0 for x in node.operands
                )
                return bound if bound < _INTEGER_LIMIT else None
            case Operator.NONZERO | Operator.FINITE | Operator.TO_FLOAT | Function.MIN | Function.MAX:
                return self._largest(node.operands)
            case Function.ABS | Function.FLOOR | Function.ROUND | Function.COALESCE:
                return self._largest(node.operands)
            case Function.YEAR | Function.MONTH | Function.DAY | Function.WEEKDAY | Function.HOUR:
                return 10_000
            case Operator.DAYS_BETWEEN:
                return 10_000 * 366
            case Operator.SECONDS_BETWEEN:
                return math.inf
            case Operator.DIVIDE | Operator.POWER_OF_TWO:
                return None
            case Operator.ADD_DAYS | Operator.FOLD | Operator.SPELLING_KEY | Function.DATE:
                return None
            case _:
                assert_never(operator)
