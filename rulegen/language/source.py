"""The text being parsed: its tokens' values, its comments, and the faults found in it."""

import json
import math
import re
from collections import deque
from datetime import date

from lark import Token

from rulegen.errors import RulesError
from rulegen.model import Place, Value

MAX_FAULTS = 20
_GAP = re.compile(r"\r?\n[ \t]*\r?\n")
_NOT_ZERO = re.compile(r"[-0.]*[1-9]")


def start_of(token: Token) -> int:
    return token.start_pos or 0


def end_of(token: Token) -> int:
    return token.end_pos or 0


def _short(text: str) -> str:
    """A message quotes names and values, which may be of any length."""
    return text if len(text) <= 300 else f"{text[:200]} ... {text[-95:]}"


class Source:
    def __init__(self, text: str, path: str) -> None:
        self.text, self.path = text, path
        self.comments: deque[Token] = deque()
        self.faults: list[RulesError] = []

    def fault(self, at: Token | int, message: str, hint: str) -> RulesError:
        offset = at if isinstance(at, int) else start_of(at)
        before, after = self.line_around(offset)
        line = self.text.count("\n", 0, offset) + 1
        return RulesError(_short(message), _short(hint), line, len(before) + 1, before + after, self.path)

    def line_around(self, offset: int) -> tuple[str, str]:
        """The line up to `offset`, and enough of its rest to show."""
        start = self.text.rfind("\n", 0, offset) + 1
        return self.text[start:offset], self.text[offset : offset + 1000].partition("\n")[0].rstrip("\r")

    def report(self, at: Token, message: str, hint: str) -> None:
        """Note a fault after which parsing can go on, so that one run finds several."""
        if len(self.faults) == MAX_FAULTS:
            raise self.fault(at, message, hint)
        self.faults.append(self.fault(at, message, hint))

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

    def name(self, token: Token) -> str:
        if token.type == "QUOTED_NAME":
            return token[1:-1].replace("``", "`")
        if not token.isidentifier():
            raise self.fault(token, f"{str(token)!r} is not a plain name", f"put it in backticks: `{token}`")
        return str(token)

    def number(self, token: Token) -> float:
        number = float(token)
        if math.isinf(number) or (not number and _NOT_ZERO.match(token)):
            raise self.fault(token, "this number is out of range", "numbers run from 1e-323 to 1e308 in size")
        return number

    def string(self, token: Token) -> str:
        try:
            text: str = json.loads(token, strict=False)
            text.encode()
        except ValueError:
            hint = r"the escapes are those of JSON: write \\ for a backslash and \" for a quote"
            raise self.fault(token, "this text has a bad escape", hint) from None
        return text

    def value(self, token: Token) -> Value:
        if token.type == "NUMBER":
            return self.number(token)
        if token.type == "TEXT":
            return self.string(token)
        if token.type == "BOOLEAN":
            return str(token) == "true"
        try:
            return date.fromisoformat(token)
        except ValueError:
            raise self.fault(token, f"there is no date {token}", "a date is year-month-day") from None
