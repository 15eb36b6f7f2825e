"""The text being parsed: the values of its tokens, and its comments."""

import json
import math
import re
from collections import deque
from datetime import date, datetime, time

from lark import Token

from rulegen.language.faults import Faults
from rulegen.language.hints import habit_hint
from rulegen.language.spelling import read_name
from rulegen.model import Literal, Place, Reference, Value

_GAP = re.compile(r"\r?\n[ \t]*\r?\n")
_NOT_ZERO = re.compile(r"[-0.]*[1-9]")


def start_of(token: Token) -> int:
    return token.start_pos or 0


def end_of(token: Token) -> int:
    return token.end_pos or 0


class Source:
    def __init__(self, text: str, path: str) -> None:
        self.text, self.faults = text, Faults(text, path)
        self.comments: deque[Token] = deque()

    def place(self, first: Token, end: int, until: int = 0) -> Place:
        """Claim the comments up to `until` (or `end`), and the one beside that point."""
        until = until or end
        above = self.comments_before(until)
        beside = ""
        if self.comments and "\n" not in self.text[until : start_of(self.comments[0])]:
            beside = self.comments.popleft().rstrip()
        return Place(first.line or 0, start_of(first), end, above, beside)

    def comments_before(self, offset: int) -> tuple[str, ...]:
        found = []
        while self.comments and start_of(self.comments[0]) < offset:
            comment = self.comments.popleft()
            found.append(comment.rstrip())
            if _GAP.match(self.text, start_of(comment) + len(comment)):
                found.append("")
        return tuple(found)

    def name(self, token: Token) -> Reference:
        span = start_of(token), end_of(token)
        if token.type == "QUOTED_NAME":
            return Reference(read_name(token), span=span)
        if not token.isidentifier():
            if hint := habit_hint(self.faults, span[0], {"NUMBER"}):  # such as a curly quote or a euro sign
                raise self.faults.fatal(span[0], f"unexpected {token[0]!r}", hint)
            hint = f"put it in backticks: `{token}`"
            raise self.faults.fatal(span[0], f"{str(token)!r} is not a plain name", hint)
        return Reference(str(token), span=span)

    def literal(self, token: Token) -> Literal:
        return Literal(self._value(token), span=(start_of(token), end_of(token)))

    def number(self, token: Token) -> float:
        number = float(token)
        if math.isinf(number) or (not number and _NOT_ZERO.match(token)):
            hint = "numbers run from 1e-323 to 1e308 in size"
            raise self.faults.fatal(start_of(token), "this number is out of range", hint)
        return number

    def string(self, token: Token) -> str:
        try:
            text: str = json.loads(token, strict=False)
            text.encode()
        except ValueError:
            hint = r"the escapes are those of JSON: write \\ for a backslash and \" for a quote"
            raise self.faults.fatal(start_of(token), "this text has a bad escape", hint) from None
        return text

    def _value(self, token: Token) -> Value:
        if token.type == "NUMBER":
            return self.number(token)
        if token.type == "TEXT":
            return self.string(token)
        if token.type == "BOOLEAN":
            return str(token) == "true"
        try:
            if token.type == "TIME":
                return time.fromisoformat("0" * (token[1] == ":") + token)
            return date.fromisoformat(token) if token.type == "DATE" else datetime.fromisoformat(token)
        except ValueError:
            hint = "a date is year-month-day, and a time runs from 00:00 to 23:59:59"
            raise self.faults.fatal(
                start_of(token), f"there is no {token.type.lower()} {token}", hint
            ) from None
