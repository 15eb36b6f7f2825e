"""Read a column as the interpreter reads it: as a float or exact text, with NULL for whatever is missing."""

from rulegen.exporters.layout import Code, Group
from rulegen.exporters.sql.dialects import STANDARD
from rulegen.exporters.sql.syntax import Arm, Syntax, case
from rulegen.model import Compare, Member, Test, Type

_FLOATS = "('double', 'double precision', 'float', 'numeric', 'real')"
_WORDS = {True: "('true', '1', '1.0')", False: "('false', '0', '0.0')"}


def prepared(syntax: Syntax, column: str, kind: Type) -> Code:
    dialect = syntax.dialect
    match kind:
        case Type.NUMBER | Type.INTEGER:
            return dialect.without_nan.format(dialect.number.format(column))
        case Type.TEXT:
            return dialect.without_empty.format(_exact(syntax, column))
        case Type.CATEGORY:
            text = prepared(syntax, f"CAST({column} AS {dialect.text_type})", Type.TEXT)
            if dialect.type_name is None:
                return text
            is_text = f"{dialect.type_name.format(column)} NOT IN {_FLOATS}"
            return case([Arm(Group(f"{is_text} OR ", text, " NOT IN ('nan', 'NaN')"), text)])
        case Type.DATE:
            return dialect.day.format(column)
        case Type.BOOLEAN if dialect.word is None:
            return column
        case Type.BOOLEAN:
            return case([Arm(_is(syntax, column, truth), syntax.value(truth)) for truth in _WORDS])


def shortcut(syntax: Syntax, column: str, kind: Type, test: Test) -> Code | None:
    """The test on a column that is less prepared, where NaN and empty text fail it of their own accord."""
    if not isinstance(test, Compare | Member):
        return None
    dialect = syntax.dialect
    op = test.op if isinstance(test, Compare) else "!=" if test.negated else "="
    values = [test.value] if isinstance(test, Compare) else test.values
    if kind is Type.BOOLEAN and dialect.word is not None and isinstance(test, Compare):
        return _is(syntax, column, test.value == (op == "="))
    if kind is Type.TEXT and op == "=" and "" not in values:
        subject = _exact(syntax, column)
    elif dialect is STANDARD and (kind is Type.INTEGER or (kind is Type.NUMBER and len(values) == 1)):
        subject = column
    elif kind in (Type.NUMBER, Type.INTEGER) and op in ("=", "<", "<="):  # engines put NaN above all numbers
        subject = dialect.number.format(column)
    else:
        return None
    return (
        syntax.among(subject, values, op == "!=") if values[1:] else syntax.comparison(subject, op, values[0])
    )


def _exact(syntax: Syntax, column: str) -> str:
    return syntax.dialect.exact.format(syntax.dialect.text.format(column))


def _is(syntax: Syntax, column: str, truth: bool) -> str:
    return f"{str(syntax.dialect.word).format(column)} IN {_WORDS[truth]}"
