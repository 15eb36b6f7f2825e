"""Turn the parser's complaint into a message and a hint that a person can act on."""

import re

from rulegen.errors import RulesError, nearest
from rulegen.language.source import Source
from rulegen.language.words import RESERVED

_WORD = re.compile(r"[\w.]+|\S")
_STATEMENTS = {"INPUT", "LET", "TERM", "DECIDE", "EXAMPLE"}
_DESCRIPTIONS = {
    "NAME": "a name", "QUOTED_NAME": "a name", "TEXT": "text in double quotes", "NUMBER": "a number",
    "DATE": "a date", "COMPARISON": "a comparison", "$END": "the end of the file",
}  # fmt: skip
_SPELLINGS = {
    "TYPE": "number category boolean date", "POLICY": "first strongest vote", "DIRECTION": "rises falls",
    "BOOLEAN": "true false", "EQUALS": "=", "PLUS": "+", "MINUS": "-", "TIMES": "*", "OVER": "/",
    "CLOSE": ")", "CLOSE_SET": "}", "OPEN_COUNTS": "[", "CLOSE_COUNTS": "]", "LPAR": "(", "LBRACE": "{",
    "COLON": ":", "COMMA": ",", "_DOTS": "..",
}  # fmt: skip
# Habits from other languages: a pattern at the point of failure, a terminal that was expected there, a hint.
_HABITS = [
    (r"(?<==)=", "", "write = once: there is no =="),
    (r"(?<=<)>", "", "write != for 'is not equal to'"),
    (r"(?<==)[<>]", "", "write <= or >=, with the = last"),
    (r"[≤≥≠]", "", "write <=, >= or !="),
    (r"&", "", "write and"),
    (r"\|", "", "write or"),
    (r"!(?!=)", "", "write not"),
    (r"//|--|/\*", "", "a comment starts with #"),
    (r"['“”‘’«„]", "", 'put text in straight double quotes, such as "yes"'),
    (r'"([^"\\\r\n]|\\.)*+(?!")', "", 'close the text with " on the same line'),
    (r"`([^`\r\n]|``)*+(?!`)", "", "close the name with ` on the same line"),
    (r"(?<=\d),\d|(?<=\d,)\d{3}\b", "", "write a number with a decimal point and no thousands marks"),
    (r"(?<=\d)[-/]\d\d?[-/]\d|\d+\.\d\d?\.\d", "", "write a date as year-month-day, such as 2024-01-31"),
    (r"-?0\d", "NUMBER", "a number has no leading zero; a code that needs one is text, in double quotes"),
    (r"-?(\.\d|\d+\.(?!\d))", "NUMBER", "a number has digits on both sides of its point, such as 0.5"),
    (r"[%$€£]", "", "write the bare number, without a sign for per cent or currency"),
    (r"(?i:missing|null|none|nan)\b", "BOOLEAN", "to test for a blank, write: NAME is missing"),
    (r"[(\[]", "LBRACE", 'a set stands in braces, such as {"a", "b"}'),
    (r"(elif|elsif)\b", "IF", "rules are tried in order, so write a plain if"),
    (r"(?<=else )if\b", "", "rules are tried in order, so write a plain if, and else last"),
    (r"(if|rule)\b", "INPUT", "a rule stands after a `decide NAME` line and before its else"),
]


def syntax_fault(source: Source, offset: int, expected: set[str]) -> RulesError:
    """`expected` names the grammar's terminals that could have stood at `offset`."""
    found = _WORD.match(source.text, offset)
    word = found[0][:40] if found else ""
    if "ELSE" in expected and (not word or word.upper() in _STATEMENTS | {"COUNTED"}):
        hint = 'end it with the answer for all other rows, such as: else "review"'
        return source.fault(offset, "this decision has no else", hint)
    message = f"unexpected {word!r}" if word else "the text ends too early"
    return source.fault(offset, message, _hint(source.text, offset, word, expected))


def _hint(text: str, offset: int, word: str, expected: set[str]) -> str:
    for pattern, needs, hint in _HABITS:
        if (not needs or needs in expected) and re.compile(pattern).match(text, offset):
            return hint
    spellings = [
        spelling
        for terminal in sorted(expected - _DESCRIPTIONS.keys())
        for spelling in _SPELLINGS.get(terminal, terminal.strip("_").lower()).split()
    ]
    if word.lower() in spellings and not word.islower():
        return f"keywords are lower case: write {word.lower()}"
    if word.isidentifier() and "TEXT" in expected:
        return f'put text in double quotes: "{word}" (to compare two columns, test their difference in a let)'
    if "NAME" in expected and RESERVED.fullmatch(word) and "NOT" not in expected:
        return f"{word} is a reserved word; as a name it needs backticks: `{word}`"
    if word.isidentifier() and (match := nearest(word, spellings)):
        return f"did you mean {match}?"
    choices = [
        *sorted({_DESCRIPTIONS[name] for name in expected & _DESCRIPTIONS.keys()}),
        *map(repr, spellings),
    ]
    hint = f"expected {', '.join(choices[:-1])} or {choices[-1]}" if choices[1:] else f"expected {choices[0]}"
    if word.isidentifier() and expected & {"COMPARISON", "COLON"}:
        hint += "; a name with spaces stands in backticks, such as `late payments`"
    return hint
