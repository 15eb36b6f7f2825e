"""Print the operators and functions of the lowered form as SQL."""

from typing import assert_never

from rulegen.exporters.layout import Code, Group, bracketed
from rulegen.exporters.lowering.nodes import Operation, Operator
from rulegen.exporters.sql.dates import DateFunctions
from rulegen.exporters.sql.syntax import Arm, case, in_form
from rulegen.exporters.sql.values import ATOM, PRODUCT, SUM, SqlValues
from rulegen.model import Function, Type
from rulegen.model.functions import JUST_UNDER_HALF


def print_operation(sql: SqlValues, dates: DateFunctions, node: Operation) -> tuple[Code, int]:
    """The code, and how tightly it binds."""
    first, syntax, dialect, steps = node.operands[0], sql.syntax, sql.dialect, sql.steps
    calendar = dialect.calendar

    def applied(form: str) -> Code:
        return steps.through([form], sql.value(first), ("part",), first.type)

    match operator := node.operator:
        case Operator.ADD:
            return sql.arithmetic(node, "+", SUM)
        case Operator.SUBTRACT:
            return sql.arithmetic(node, "-", SUM)
        case Operator.MULTIPLY:
            return sql.arithmetic(node, "*", PRODUCT)
        case Operator.DIVIDE:
            return sql.arithmetic(node, "/", PRODUCT)
        case Operator.FINITE | Operator.TO_FLOAT:  # overflow is outside the promise for SQL
            return sql.ranked(first)
        case Function.FLOOR | Function.ROUND if sql.bounds.of(first) is not None:
            return sql.ranked(first)
        case Function.FLOOR:
            code = applied(dialect.floor)
        case Function.ROUND if dialect.rounds_away:
            code = applied("ROUND({0})")
        case Function.ROUND:
            code = applied(f"(SIGN({{0}}) * FLOOR(ABS({{0}}) + {syntax.number(JUST_UNDER_HALF)}))")
        case Operator.NONZERO:
            code = applied("NULLIF({0}, 0)")
        case Operator.POWER_OF_TWO:
            code = applied(f"POWER({dialect.two}, {{0}})")
        case Function.ABS:
            code = applied("ABS({0})")
        case Function.MIN | Function.MAX:
            code = sql.extreme(operator is Function.MAX, node.operands)
        case Function.COALESCE:
            code = Group(bracketed("COALESCE(", sql.alike(node.operands)), cases=1)
        case Operator.FOLD:
            code = in_form(dialect.folded, in_form("TRIM({0})", sql.collated(first)))
        case Operator.SPELLING_KEY:
            text = steps.shared(("text",), Type.TEXT, sql.collated(first))
            bare = in_form(dialect.normalized, in_form("TRIM({0})", text))
            is_word = Group(in_form(dialect.length, bare), " > 1")
            code = case([Arm(is_word, in_form(dialect.folded, in_form("TRIM({0})", text))), Arm(None, bare)])
        case Function.YEAR | Function.MONTH | Function.DAY:
            code = applied(getattr(calendar, operator))
        case Function.HOUR:
            code = applied((first.type is Type.TIME and calendar.hour_of_time) or calendar.hour)
        case Function.DATE:
            code = applied(calendar.date_of)
        case Function.WEEKDAY:
            code = dates.weekday(first)
        case Operator.DAYS_BETWEEN:
            code = dates.days_between(*node.operands)
        case Operator.SECONDS_BETWEEN:
            code = dates.seconds_between(*node.operands)
        case Operator.ADD_DAYS:
            code = dates.add_days(*node.operands)
        case _:
            assert_never(operator)
    return code, ATOM
