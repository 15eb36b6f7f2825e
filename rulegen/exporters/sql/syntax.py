"""Names, literals and constructs in one dialect. Whatever its engine cannot take is refused here."""

import csv
import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time
from functools import cache
from typing import NamedTuple

from rulegen.errors import ExportError, OptionError
from rulegen.exporters.layout import Break, Code, Group, bracketed, chain
from rulegen.exporters.sql.dialect import Dialect
from rulegen.exporters.sql.quoting import comment
from rulegen.model import SUM_BLOCK, TextMatch, Type, Value

# A decimal of up to this many characters converts to the nearest float in every engine.
_SHORT_DECIMAL = 15


class Arm(NamedTuple):
    """`WHEN test THEN result`, or `ELSE result` if there is no test."""

    test: Code | None
    result: Code
    note: str = ""


class Syntax:
    """A name or a literal is a plain `str`, and anything compound is a `Group`."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect

    def name(self, name: str, is_column: bool = True) -> str:
        dialect = self.dialect
        too_long = dialect.max_name_bytes is not None and len(name.encode()) > dialect.max_name_bytes
        bad = filter(None, [r"[\0\r\n]", dialect.bad_name, dialect.bad_column if is_column else None])
        if not name or too_long or any(re.search(pattern, name) for pattern in bad):
            raise ExportError(f"{dialect.title} cannot take the name {name!r}. Rename it.")
        return dialect.identifier(name)

    def path(self, name: str) -> str:
        return ".".join(self.name(part, is_column=False) for part in name_parts(name))

    def require_distinct(self, names: Iterable[str], cure: str) -> None:
        seen: dict[str, str] = {}
        for name in names:
            key = name.lower() if self.dialect.folds_case else name
            if key in seen:
                raise ExportError(
                    f"To {self.dialect.title}, {seen[key]!r} and {name!r} are one column. {cure}"
                )
            seen[key] = name

    def number(self, number: float) -> str:
        """A literal to stand beside a float, or in a comparison."""
        if 0 < abs(number) < self.dialect.smallest_number:
            raise ExportError(f"{self.dialect.title} cannot read a number as small as {number} exactly.")
        text = self.dialect.digits(number)
        is_long = "." in text and "e" not in text and len(text) > _SHORT_DECIMAL
        return text + self.dialect.float_suffix * is_long

    def double(self, number: float) -> str:
        """A literal that is a float on its own."""
        text = self.number(number)
        if self.dialect.typed != "{0}":
            return self.dialect.typed.format(text)
        return text if "e" in text else text + (self.dialect.float_suffix or ".0" * ("." not in text))

    def value(self, value: Value, compared: bool = False) -> str:
        calendar = self.dialect.calendar
        match value:
            case str():
                if "\0" in value:
                    raise ExportError(f"SQL cannot hold the NUL character in {value!r}.")
                return ((compared and self.dialect.compared_string) or self.dialect.string)(value)
            case bool():
                return self.dialect.booleans[value]
            case datetime():
                return calendar.datetime_literal.format(value)
            case date():
                return calendar.date_literal.format(value)
            case time():
                return calendar.time_literal.format(value)
            case int() | float():
                return self.number(value)

    def result(self, value: Value | None) -> str:
        """A literal for an arm of a CASE, whose other arms give NULL its type."""
        return "NULL" if value is None else self.value(value)

    def null(self, kind: Type) -> str:
        dialect = self.dialect
        names = dict(zip((Type.DATE, Type.DATETIME, Type.TIME), dialect.calendar.types, strict=True))
        names |= {Type.TEXT: dialect.text_type, Type.BOOLEAN: dialect.boolean_type}
        return f"CAST(NULL AS {names.get(kind, dialect.double_type)})"

    def to_float(self, code: Code) -> Code:
        return in_form(f"CAST({{0}} AS {self.dialect.double_type})", code)

    def unpadded(self, code: Code) -> Code:
        """Text in which trailing spaces count."""
        return in_form(self.dialect.unpadded, code)

    def compared(self, value: Value, padded: bool) -> Code:
        """A literal for a comparison. If `padded`, it is to stand beside `unpadded` text."""
        literal = self.value(value, compared=True)
        # MySQL converts the literal by itself.
        return self.unpadded(literal) if padded and not self.dialect.compared_string else literal

    def among(
        self, subject: Code, values: Sequence[Value], negated: bool = False, padded: bool = True
    ) -> Code:
        """Unless `padded`, text is known to have no trailing spaces and a collation by code points."""
        padded = padded and isinstance(values[0], str)
        literals = [self.compared(value, padded) for value in values]
        subject = self.unpadded(subject) if padded else subject
        if len(values) == 1:
            return Group(subject, " <> " if negated else " = ", literals[0])
        return Group(subject, bracketed(f" {'NOT IN' if negated else 'IN'} (", literals, fills=True))

    def null_if(self, code: Code, values: Sequence[Value], padded: bool = False) -> Code:
        if values[2:] or (values and padded and self.dialect.unpadded != "{0}"):
            return case([Arm(self.among(code, values, negated=True, padded=padded), code)])
        for value in values:
            code = in_form("NULLIF({0}, {1})", code, self.value(value, compared=True))
        return code

    def number_in(self, cell: Code, text: Code | None = None) -> Code:
        """A cell as a float. Given its `text`, no engine stops at a cell that is no number."""
        dialect, number = self.dialect, in_form(self.dialect.number, cell)
        if text is not None and dialect.is_number_text:
            return case([Arm(in_form(dialect.is_number_text, text), number)])
        return in_form(dialect.guarded_number, cell) if dialect.guarded_number else number

    def like(self, subject: Code, match: TextMatch, text: str) -> Code:
        escape = self.dialect.like_escape
        special = self.dialect.like_wildcards
        needs_escape = any(char in text for char in (*special, "\\"))
        if needs_escape:
            text = "".join(escape + char if char in special + escape else char for char in text)
        pattern = "%" * (match is not TextMatch.STARTS) + text + "%" * (match is not TextMatch.ENDS)
        clause = f" ESCAPE '{escape}'" if needs_escape and escape != "\\" else ""
        return Group(subject, f" LIKE {self.value(pattern, compared=True)}{clause}")

    def extreme(self, greatest: bool, parts: Sequence[Code]) -> Code:
        """Engines disagree on a part that is NULL."""
        if len(parts) > SUM_BLOCK:
            return self.extreme(greatest, [self.extreme(greatest, block) for block in _blocks(parts)])
        if len(parts) == 1:
            return parts[0]
        if self.dialect.extremes:
            fills = all(isinstance(part, str) for part in parts)
            return bracketed(f"{self.dialect.extremes[greatest]}(", parts, fills=fills)
        tail = f") SELECT {'MAX' if greatest else 'MIN'}(part) FROM parts)"
        return Group(bracketed("(WITH parts(part) AS (VALUES", map(parenthesized, parts), tail), nests=2)


def name_parts(name: str) -> list[str]:
    """The parts of `schema.table`. One that holds a dot is in double quotes."""
    try:
        [parts] = csv.reader([name], delimiter=".", strict=True)
    except csv.Error:
        parts = []
    if not parts or not all(parts):
        raise OptionError(f"{name!r} is not a name such as loans, bank.loans or '\"loans.2024\"'.")
    return parts


def case(arms: Sequence[Arm], subject: Code | None = None, fills: bool = False) -> Code:
    """SQL has no CASE without a WHEN, so a lone ELSE is its result. If it `fills`, arms may share a line."""
    if arms[0].test is None:
        return arms[0].result
    items: list[Code | Break] = ["CASE"] if subject is None else ["CASE ", subject]
    note = ""
    for test, result, own_note in arms:
        then = Break(steps=1, fills=True), Group("THEN ", result)
        items += [
            _after(note, 1, fills),
            Group("ELSE ", result) if test is None else Group("WHEN ", test, *then),
        ]
        note = own_note
    return Group(*items, _after(note, 0, fills), "END", nests=1, cases=1)


def series(operator: str, parts: Sequence[Code]) -> Code:
    """Engines refuse long chains, so these go in blocks."""
    if len(parts) > SUM_BLOCK:
        return series(operator, [parenthesized(series(operator, block)) for block in _blocks(parts)])
    return chain(operator, parts, steps=1, fills=True) if parts[1:] else parts[0]


def parenthesized(code: Code) -> Code:
    return Group("(", code, ")", nests=1)


def in_form(form: str, *operands: Code) -> Code:
    """A form such as `ABS({0})` around code that may span lines."""
    if form == "{0}":
        return operands[0]
    items, nests, cases = _parsed(form)
    return Group(
        *(operands[item] if isinstance(item, int) else item for item in items), nests=nests, cases=cases
    )


@cache
def _parsed(form: str) -> tuple[list[Code | Break | int], int, int]:
    """A form's text, breaks and operands, and how deep in brackets and in CASE an operand stands."""
    items: list[Code | Break | int] = []
    depth = deepest = 0
    for at, piece in enumerate(re.split(r"\{([01])\}", form)):
        if at % 2:
            items.append(int(piece))
            deepest = max(deepest, depth)
            continue
        depth += len(re.findall(r"\(|\bCASE\b", piece)) - len(re.findall(r"\)|\bEND\b", piece))
        first, *others = re.split(r"(?<!CASE) (?=WHEN |ELSE )| (?=\+ FLOOR)", piece)
        items += [first, *(item for each in others for item in (Break(steps=1), each))]
    return items, deepest, int(bool(re.match("CASE|NULLIF|IIF|COALESCE", form)))


def _after(note: str, steps: int, fills: bool) -> Break:
    return Break(None, steps, end=f"  {comment(note)}") if note else Break(" ", steps, fills=fills)


def _blocks(parts: Sequence[Code]) -> list[Sequence[Code]]:
    return [parts[at : at + SUM_BLOCK] for at in range(0, len(parts), SUM_BLOCK)]
