"""Names, literals and constructs in one dialect. Whatever its engine cannot take is refused here."""

import csv
import re
from collections.abc import Iterable, Sequence
from datetime import date
from typing import NamedTuple

from rulegen.errors import ExportError, OptionError
from rulegen.exporters.layout import Break, Code, Group, bracketed, chain, joined
from rulegen.exporters.sql.dialects import Dialect
from rulegen.exporters.sql.quoting import comment
from rulegen.model import SUM_BLOCK, Value


class Arm(NamedTuple):
    """`WHEN test THEN result`, or `ELSE result` if there is no test."""

    test: Code | None
    result: Code
    note: str = ""


class Syntax:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect

    def name(self, name: str) -> str:
        dialect = self.dialect
        too_long = dialect.max_name_bytes is not None and len(name.encode()) > dialect.max_name_bytes
        if not name or too_long or re.search(rf"[\0\r\n]|{dialect.bad_name or '(?!)'}", name):
            raise ExportError(f"{dialect.title} cannot take the name {name!r}. Rename it.")
        return dialect.identifier(name)

    def path(self, name: str) -> str:
        return ".".join(map(self.name, name_parts(name)))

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
        """A literal to stand beside a float, which keeps a whole number from being integer arithmetic."""
        if 0 < abs(number) < self.dialect.smallest_number:
            raise ExportError(f"{self.dialect.title} cannot read a number as small as {number} exactly.")
        text = self.dialect.digits(number)
        return text + self.dialect.float_suffix if "." in text and "e" not in text else text

    def double(self, number: float | None) -> str:
        """A literal that is a float on its own."""
        if number is None:
            return f"CAST(NULL AS {self.dialect.double_type})"
        text = self.number(number)
        if self.dialect.typed != "{0}":
            return self.dialect.typed.format(text)
        return text if "." in text or "e" in text else text + (self.dialect.float_suffix or ".0")

    def value(self, value: Value, compared: bool = False) -> str:
        if isinstance(value, str):
            if "\0" in value:
                raise ExportError(f"SQL cannot hold the NUL character in {value!r}.")
            return ((compared and self.dialect.compared_string) or self.dialect.string)(value)
        if isinstance(value, bool):
            return self.dialect.booleans[value]
        return self.dialect.date.format(value) if isinstance(value, date) else self.number(float(str(value)))

    def comparison(self, subject: Code, op: str, value: Value) -> Code:
        return Group(subject, f" {op.replace('!=', '<>')} {self.value(value, compared=True)}")

    def among(self, subject: Code, values: Sequence[Value], negated: bool = False) -> Code:
        if len(values) == 1:
            return self.comparison(subject, "!=" if negated else "=", values[0])
        literals = [self.value(value, compared=True) for value in dict.fromkeys(values)]
        return Group(subject, bracketed(f" {'NOT IN' if negated else 'IN'} (", _filled(literals)))

    def extreme(self, greatest: bool, parts: Sequence[Code]) -> Code:
        """None of the parts may be NULL, on which engines disagree."""
        if len(parts) > SUM_BLOCK:
            return self.extreme(greatest, [self.extreme(greatest, block) for block in _blocks(parts)])
        head, tail = self.dialect.extremes[greatest].split("{0}")
        operands = (in_form(self.dialect.operand, part) for part in parts)
        return bracketed(head, operands, tail) if parts[1:] else parts[0]


def name_parts(name: str) -> list[str]:
    """The parts of `schema.table`. One that holds a dot is in double quotes."""
    try:
        [parts] = csv.reader([name], delimiter=".", strict=True)
    except csv.Error:
        parts = []
    if not parts or not all(parts):
        raise OptionError(f"{name!r} is not a name such as loans, bank.loans or '\"loans.2024\"'.")
    return parts


def case(arms: Sequence[Arm], subject: Code | None = None) -> Code:
    """SQL has no CASE without a WHEN, so a lone ELSE is its result."""
    if arms[0].test is None:
        return arms[0].result
    items: list[Code | Break] = ["CASE"] if subject is None else ["CASE ", subject]
    note = ""
    for test, result, own_note in arms:
        arm = (
            Group("ELSE ", result) if test is None else Group("WHEN ", test, Break(steps=1), "THEN ", result)
        )
        items += [_after(note, 1), arm]
        note = own_note
    return Group(*items, _after(note, 0), "END", nests=True)


def series(operator: str, parts: Sequence[Code]) -> Code:
    """Engines refuse long chains, so these go in blocks, the same in which the interpreter adds."""
    if len(parts) > SUM_BLOCK:
        return series(operator, [parenthesized(series(operator, block)) for block in _blocks(parts)])
    return chain(operator, parts, steps=1)


def parenthesized(code: Code) -> Code:
    return Group("(", code, ")", nests=True)


def in_form(form: str, code: Code) -> Code:
    """A form such as `ABS({0})` around code that may span lines."""
    return Group(*joined(form.split("{0}"), code), nests=form != "{0}")


def _after(note: str, steps: int) -> Break:
    return Break(None, steps, end=f"  {comment(note)}") if note else Break(" ", steps)


def _blocks(parts: Sequence[Code]) -> list[Sequence[Code]]:
    return [parts[at : at + SUM_BLOCK] for at in range(0, len(parts), SUM_BLOCK)]


def _filled(literals: Sequence[str]) -> list[str]:
    """Several to a line."""
    lines = [literals[0]]
    for literal in literals[1:]:
        if len(lines[-1]) + len(literal) < 72:
            lines[-1] += f", {literal}"
        else:
            lines.append(literal)
    return lines
