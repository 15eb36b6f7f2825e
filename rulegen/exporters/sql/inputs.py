"""Read a column as the interpreter reads it: as a float or exact text, with NULL for whatever is missing."""

from collections.abc import Sequence
from typing import cast

from rulegen.exporters.layout import Code, Group
from rulegen.exporters.sql.dialects import STANDARD
from rulegen.exporters.sql.syntax import Arm, Syntax, case
from rulegen.model import COMPARISONS, Compare, Member, Test, Type, values_in

_FLOATS = "('double', 'double precision', 'float', 'numeric', 'real')"
_WORDS = {True: "('true', '1', '1.0')", False: "('false', '0', '0.0')"}


def prepared(syntax: Syntax, column: str, kind: Type) -> Code:
    dialect = syntax.dialect
    match kind:
        case Type.NUMBER | Type.INTEGER:
            return dialect.without_nan.format(_number(syntax, column))
        case Type.TEXT:
            return dialect.without_empty.format(_exact(syntax, column))
        case Type.CATEGORY:
            cast_column = f"CAST({column} AS {dialect.text_type})" if dialect is STANDARD else column
            text = prepared(syntax, cast_column, Type.TEXT)
            if dialect.type_name is None:
                return text
            is_text = f"{dialect.type_name.format(column)} NOT IN {_FLOATS}"
            return case([Arm(Group(f"{is_text} OR ", text, " NOT IN ('nan', 'NaN')"), text)])
        case Type.DATE:
            return dialect.day.format(column)
        case Type.BOOLEAN:
            return case([Arm(_is(syntax, column, truth), syntax.value(truth)) for truth in _WORDS])
    raise NotImplementedError(kind)


def shortcut(syntax: Syntax, column: str, kind: Type, test: Test) -> Code | None:
    """The test on a column that is less prepared, where what is missing fails it of its own accord."""
    if not isinstance(test, Compare | Member):
        return None
    op = test.op if isinstance(test, Compare) else "!=" if test.negated else "="
    values = values_in(test)
    if kind is Type.BOOLEAN and isinstance(test, Compare):
        return _is(syntax, column, test.value == (op == "="))
    if kind is Type.TEXT and op == "=" and "" not in values:
        return syntax.among(_exact(syntax, column), values)
    if kind in (Type.NUMBER, Type.INTEGER) and op != "!=":
        return _number_shortcut(syntax, column, op, cast(Sequence[float], values))
    return None


def _number_shortcut(syntax: Syntax, column: str, op: str, values: Sequence[float]) -> Code:
    """Engines put NaN above all numbers. So does SQLite with text, though it casts such text to 0."""
    dialect = syntax.dialect
    if dialect.loosely_typed and op in ("=", "<", "<=") and len(values) == 1 and abs(values[0]) < 2**53:
        # A cast on either side makes SQLite compare '10' as a number.
        return f"{column} {op} CAST({syntax.number(values[0])} AS {dialect.double_type})"
    zero_fails = dialect.loosely_typed and not any(COMPARISONS[op](0, value) for value in values)
    subject = dialect.number.format(column) if zero_fails else _number(syntax, column)
    if op in (">", ">="):
        subject = dialect.without_nan.format(subject)
    return syntax.among(subject, values) if op == "=" else syntax.comparison(subject, op, values[0])


def _number(syntax: Syntax, column: str) -> str:
    number, is_number = syntax.dialect.number, syntax.dialect.is_number
    return (number if is_number is None else f"CASE WHEN {is_number} THEN {number} END").format(column)


def _exact(syntax: Syntax, column: str) -> str:
    return syntax.dialect.exact.format(syntax.dialect.text.format(column))


def _is(syntax: Syntax, column: str, truth: bool) -> str:
    return f"{syntax.dialect.word.format(column)} IN {_WORDS[truth]}"
