"""The type of a formula, and the formulas that are short for others."""

from collections.abc import Mapping
from typing import assert_never

from rulegen.model.expressions import Arithmetic, Call, Chance, Formula, Literal, Negate, Reference
from rulegen.model.functions import DATE_OPERATIONS, SIGNATURES, Function
from rulegen.model.values import Type, type_of


def formula_type(formula: Formula, types: Mapping[str, Type]) -> Type:
    """`types` has the type of each name that the formula reads."""
    match formula:
        case Reference(name):
            return types[name]
        case Literal(value):
            return type_of(value)
        case Chance() | Negate():
            return Type.NUMBER
        case Arithmetic(op, left, right):
            operands = formula_type(left, types).as_operand, formula_type(right, types).as_operand
            return DATE_OPERATIONS.get((op, *operands), Type.NUMBER)
        case Call(function, arguments):
            return SIGNATURES[function].gives or formula_type(arguments[0], types).as_operand
        case _:
            assert_never(formula)


def expanded(formula: Formula) -> Formula:
    """`-x` is `0 - x`, and `round(x, 2)` is `round(x * 100) / 100`. Any other formula stays as it is."""
    match formula:
        case Negate(operand):
            return Arithmetic("-", Literal(0.0), operand)
        case Call(Function.ROUND, (operand, Literal(float(digits)))):
            there, back = "*/" if digits >= 0 else "/*"
            power = Literal(10.0 ** abs(digits))
            return Arithmetic(back, Call(Function.ROUND, (Arithmetic(there, operand, power),)), power)
    return formula
