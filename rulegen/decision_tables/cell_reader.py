"""Read the test in a column's cell, such as `< 21` or `rent, own`, as a condition of a .rules file."""

import re

from rulegen.decision_tables.faults import CellFault
from rulegen.decision_tables.notation import (
    ANY_WORDS,
    KEYWORDS,
    MISSING_WORDS,
    TEXT_TEST,
    UNCLEAR_WORDS,
    fragment,
    inside_brackets,
    is_plain,
    masked,
    read_text_cell,
    split,
    tidied,
    unquoted,
)
from rulegen.decision_tables.sheets import SheetCell
from rulegen.decision_tables.subjects import ColumnSubject
from rulegen.decision_tables.values import DATE, DATETIME, NUMBER, TIME, ValueReader, refuse_value
from rulegen.language.spelling import name_text, value_text
from rulegen.limits import MAX_DEPTH
from rulegen.model import Type
from rulegen.text import brief

_SIGNS = {
    "<=": "<=", "=<": "<=", "≤": "<=", ">=": ">=", "=>": ">=", "≥": ">=",
    "!=": "!=", "<>": "!=", "≠": "!=", "==": "=", "<": "<", ">": ">", "=": "=",
}  # fmt: skip
_BEFORE = {
    "under": "<", "below": "<", "less than": "<", "fewer than": "<", "before": "<",
    "over": ">", "above": ">", "more than": ">", "greater than": ">", "after": ">",
    "at most": "<=", "up to": "<=", "at least": ">=",
}  # fmt: skip
_AFTER = {
    "less": "<=", "fewer": "<=", "under": "<=", "below": "<=", "earlier": "<=",
    "more": ">=", "over": ">=", "above": ">=", "later": ">=", "up": ">=",
}  # fmt: skip
_VALUE = rf"(?:{DATETIME}|{DATE}|{TIME}|[-+−$€£]*[0-9][0-9,.]*(?: ?%)?)"
_NOT = re.compile(r"(?:is )?not(?: in\b| one of\b| |(?=[({]))|none of |(?:!=|<>|≠)", re.IGNORECASE)


def with_signs(text: str) -> str:
    """`under 21`, `65 or more` and `between 1 and 5` as `< 21`, `>= 65` and `1..5`."""
    for pattern, rewrite in (
        (rf"(?:between ({_VALUE}) and|from ({_VALUE}) to) (?={_VALUE})", lambda x: f"{x[1] or x[2]}.."),
        (rf"({'|'.join(_BEFORE)}) (?={_VALUE})", lambda x: f"{_BEFORE[x[1].lower()]} "),
        (rf"({_VALUE}) (?:or|and) ({'|'.join(_AFTER)})$", lambda x: f"{_AFTER[x[2].lower()]} {x[1]}"),
        (rf"({_VALUE}) ?\+$", lambda x: f">= {x[1]}"),
    ):
        # A name in a formula may be such a word, so only the start of a test is rewritten.
        text = re.sub(rf"(?:^|(?<=\bor )|(?<=\band )|(?<=\bnot )){pattern}", rewrite, text, flags=re.I)
    return text


class ConditionReader:
    """Parses one cell. In rising precedence, its operators are `or`, `and`, `not` and the comma."""

    def __init__(self, subject: ColumnSubject, values: ValueReader, cell: SheetCell) -> None:
        self.subject, self.values, self.cell = subject, values, cell
        self.name, self.depth = name_text(subject.name), 0

    def read(self) -> str | None:
        """None if the cell lets every value pass."""
        text = tidied(shown := self.cell.shown())
        if not self._is_named(text):
            if not text or text.lower() in ANY_WORDS:
                return None
            # A line break separates the values of a list, unless a word or a sign already joins the lines.
            joined = r"(?<![,;(\s])(?<!\band)(?<!\bor)(?<!\bnot)\s*\n(?!\s*(?:and\b|or\b|[,;)]))"
            text = tidied(re.sub(joined, ", ", shown))
        return self._condition(text)

    def _condition(self, text: str) -> str:
        if self._is_named(text):
            return self._test(text)
        if not self.subject.is_text and not self.subject.terms:
            text = with_signs(text)
        if self.subject.is_number:
            text = self.values.without_thousands(text)
        if (alternatives := split(text, r",? or "))[1:]:
            if any(re.match("(?i)not ", each) for each in alternatives[:-1]):
                hint = "write not (a, b) for neither of them, or (not a) or b"
                raise CellFault("it is unclear how far this not reaches", hint)
            return f"({' or '.join(map(self._nested, alternatives))})"
        if (parts := split(text, r",? and "))[1:]:
            if any(self._is_value(each) for each in parts):
                hint = "list values with commas, and put a value that has the word and in double quotes"
                raise CellFault("a value is joined to something else by and", hint)
            return f"({' and '.join(map(self._nested, parts))})"
        if denial := _NOT.match(text):
            return self._negated(text[denial.end() :].strip())
        return self._list(re.sub(r"(?i)^(?:is in|in|is one of|one of|is) (?=\S)", "", text))

    def _nested(self, text: str) -> str:
        self.depth += 1
        if self.depth > 2 * MAX_DEPTH:
            raise CellFault(f"this is nested more than {MAX_DEPTH} deep", "split it into several rules")
        found = self._condition(text)
        self.depth -= 1
        return found

    def _negated(self, text: str) -> str:
        inner = None if self._is_named(text) else inside_brackets(text)
        items = self._items(inner or text)
        if items[1:] and any(map(_NOT.match, items)):
            raise CellFault("it is unclear how far this not reaches", "write not once: not (a, b)")
        if all(map(self._is_value, items)):
            return self._among(items, negated=True)
        if len(items) == 1 and items[0].lower() in MISSING_WORDS:
            return f"{self.name} is not missing"
        if len(items) == 1 and (term := self._term(items[0])) is not None:
            return f"{self.name} is not {name_text(term)}"
        return f"not ({self._nested(inner or text)})"

    def _list(self, text: str) -> str:
        items = self._items(text)
        if not items[1:]:
            return self._test(items[0])
        if sum(each[:1] in "<>≤≥" and not self._is_named(each) for each in items) > 1:
            raise CellFault("a comma between comparisons could mean and, or or", "write the word")
        if all(map(self._is_value, items)):
            return self._among(items)
        return f"({' or '.join(map(self._nested, items))})"

    def _items(self, text: str) -> list[str]:
        if self._is_named(text):
            return [text]
        items = split(self.values.without_thousands(text) if self.subject.is_number else text, "[,;]")
        if not all(items):
            raise CellFault("a value is missing here", "list values so: rent, own")
        return items

    def _among(self, items: list[str], negated: bool = False) -> str:
        values = [self._value(each) for each in items]
        if values[1:]:
            return f"{self.name} {'not in' if negated else 'in'} {{{', '.join(values)}}}"
        if self.subject.type is Type.BOOLEAN and not negated:
            return self.name if values == ["true"] else f"not {self.name}"
        return f"{self.name} {'!=' if negated else '='} {values[0]}"

    def _test(self, text: str) -> str:
        if self._is_value(text):
            return self._among([text])
        if (term := self._term(text)) is not None:
            return f"{self.name} is {name_text(term)}"
        if text.lower() in MISSING_WORDS:
            return f"{self.name} is missing"
        if text.lower() in ANY_WORDS | UNCLEAR_WORDS:
            hint = "leave the cell empty for any value, write missing for a blank, or put a value in quotes"
            raise CellFault(f"{text!r} is unclear here", hint)
        if bounds := self._range(text):
            return bounds
        if (inner := inside_brackets(text)) is not None:
            return self._nested(inner)
        if sign := next((each for each in _SIGNS if text.startswith(each)), None):
            return self._comparison(_SIGNS[sign], text.removeprefix(sign).strip())
        if test := re.fullmatch(f"({TEXT_TEST}) (.+)", text, re.IGNORECASE):
            return f"{self.name} {test[1].lower()} {value_text(read_text_cell(test[2]))}"
        return self._among([text])

    def _comparison(self, op: str, other: str) -> str:
        if self.subject.is_text or self.subject.type is Type.BOOLEAN or self._is_value(other):
            return f"{self.name} {op} {self._value(other)}"
        if not re.search(r"(?<![\w.])[^\W\d]|`", other):  # with no name in it, it is a mistyped value
            refuse_value(other, self.subject, self.cell)
        return f"{self.name} {op} ({fragment(other)})"

    def _range(self, text: str) -> str | None:
        """`21..65`, `21 to 65` and `21-65` hold both ends. In `[21..65)`, a round bracket leaves one out."""
        if self.subject.type is Type.BOOLEAN or (self.subject.is_text and not self.subject.is_ordered):
            return None
        interval = re.fullmatch(r"([\[(])([^()]*)([\])])", text)
        opening, inner, closing = interval.groups() if interval else ("[", text, "]")
        for mark in re.finditer(r"\.\.\.?|…| to |[-–—]", masked(inner), re.IGNORECASE):
            ends = inner[: mark.start()].strip(), inner[mark.end() :].strip()
            if all(map(self._is_bound, ends)) and (".." in mark[0] or not interval):
                low, high = map(self._value, ends)
                if self._rank(low) > self._rank(high):
                    raise CellFault("this range runs backwards", f"write {ends[1]}..{ends[0]}")
                if opening + closing == "()":
                    hint = f"write {ends[0]}..{ends[1]}, or > {ends[0]} and < {ends[1]}"
                    raise CellFault("it is unclear whether this range holds its ends", hint)
                return f"{low} <{'=' * (opening == '[')} {self.name} <{'=' * (closing == ']')} {high}"
        return None

    def _rank(self, value: str) -> float:
        if self.subject.is_text:
            known, text = self.subject.known, read_text_cell(value)
            return known.index(text) if text in known else 0
        if self.subject.is_number:
            return float(value)
        seconds = ":00" * (value.count(":") == 1)
        return float(re.sub(r"\D", "", value + seconds))

    def _is_bound(self, text: str) -> bool:
        if self.subject.is_text:
            return self.subject.known_as(read_text_cell(text)) is not None
        return self._is_value(text)

    def _value(self, text: str) -> str:
        if self.subject.is_text and not self._is_named(text):
            text = re.sub(r"^['‘](.*)['’]$", r"\1", text)
        return self.values.value(text, self.subject, self.cell)

    def _is_value(self, text: str) -> bool:
        """Whether the text is one value, and no test."""
        if self.subject.is_text:
            is_bare = is_plain(text) and not self._range(text)
            return unquoted(text) is not None or self._is_named(text) or is_bare
        if self.subject.is_number:
            return bool(re.fullmatch(NUMBER, text))
        return self.values.typed(text, self.subject) is not None

    def _term(self, text: str) -> str | None:
        if not self.subject.terms:
            return None
        if (word := read_text_cell(text)) in self.subject.terms and text not in KEYWORDS:
            return word
        similar = (each for each in self.subject.terms if each.lower() == text.lower() and is_plain(each))
        return next(similar, None)

    def _is_named(self, text: str) -> bool:
        """Whether the whole text is a term or a known value, whatever words and signs it has."""
        if not self.subject.is_text:
            return self._term(text) is not None and not re.fullmatch(NUMBER, text)
        if self.subject.known_as(text) is None:
            return False
        words = re.split(r"(?i) ?, ?| or ", re.sub("(?i)^not ", "", text))
        is_test = words != [text] and all(self.subject.known_as(each) is not None for each in words)
        if is_test or text.lower() in ANY_WORDS | MISSING_WORDS:
            hint = "put the value in double quotes, or write the test under Other conditions"
            raise CellFault(f"{brief(text)} is both a value of {self.subject.name} and a test", hint)
        return True
