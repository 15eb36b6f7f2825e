"""Turn the parser's complaint into a message and a hint that a person can act on."""

import re

from rulegen.errors import RulesError
from rulegen.language.source import Source
from rulegen.language.spelling import RESERVED
from rulegen.text import nearest

_WORD = re.compile(r'"[^"\r\n]*"|[\w.]+|\S')
_STATEMENTS = {"INPUT", "LET", "TERM", "DECIDE", "EXAMPLE"}
_DESCRIPTIONS = {
    "NAME": "a name", "QUOTED_NAME": "a name", "TEXT": "text in double quotes", "NUMBER": "a number",
    "DATE": "a date", "COMPARISON": "a comparison", "$END": "the end of the file",
}  # fmt: skip
_SPELLINGS = {
    "TYPE": "number category boolean date", "POLICY": "first strongest vote", "DIRECTION": "rises falls",
    "BOOLEAN": "true false", "EQUALS": "=", "PLUS": "+", "MINUS": "-", "TIMES": "*", "OVER": "/",
    "CLOSE": ")", "CLOSE_SET": "}", "OPEN_COUNTS": "[", "CLOSE_COUNTS": "]", "OPEN": "(", "LBRACE": "{",
    "COLON": ":", "COMMA": ",", "_DOTS": "..",
}  # fmt: skip
_CLOSED = r'^(?:"(?:[^"\\]|\\.)*+"|`[^`]*+`|[^"`#])*+'
_BACKTICKS = "a name with spaces or signs stands in backticks, such as `late payments`"
# Common slips, and habits from other languages. Each is a pattern for the line, with ▶ at the point of
# failure; a terminal that was expected there, if that matters; and the hint. The first that fits is given.
_HABITS = [
    (_CLOSED + '"', "", 'close the text with " on the same line'),
    (_CLOSED + "`", "", "close the name with ` on the same line"),
    (r"=▶=", "", "write = once: there is no =="),
    (r"<▶>|not *▶=", "", "write != for 'is not equal to'"),
    (r"=▶[<>]", "", "write <= or >=, with the = last"),
    (r"▶[≤≥≠]", "", "write <=, >= or !="),
    (r"▶&", "", "write and"),
    (r"▶\|", "", "write or"),
    (r"▶!(?!=)", "", "write not"),
    (r"▶(//|--|/\*)", "", "a comment starts with #"),
    (r"▶;", "", "nothing ends a statement: leave out the semicolon"),
    (r"▶['“”‘’«„]", "", 'put text in straight double quotes, such as "yes"'),
    (r"\d▶,\d|\d,▶\d{3}\b|▶\d+_\d", "", "write a number with a decimal point and no thousands marks"),
    (r"(\d▶|▶\d+)[-/.]\d\d?[-/.]\d", "", "write a date as year-month-day with no time, such as 2024-01-31"),
    (r"▶-?0\d", "NUMBER", "a number has no leading zero; a code that needs one is text, in double quotes"),
    (r"▶-?(\.\d|\d+\.(?!\d))", "NUMBER", "a number has digits on both sides of its point, such as 0.5"),
    (r"▶([%$€£]|\d+[kKM]\b)", "", "write the bare number, with no unit or sign for per cent or currency"),
    (r"▶(\+|[−–]|- )\d", "NUMBER", "write 5 or -5, with a plain minus and no space"),
    (r"▶(?i:missing|null|none|nan)\b", "BOOLEAN", "to test for a blank, write: NAME is missing"),
    (r"\bis (not )?▶in\b", "", "write in or not in, without is"),
    (r"\bis (not )?▶([\d\"]|true\b|false\b)", "", "compare a value with = or !=; is takes missing or a term"),
    (r"▶(?i:between)\b", "COMPARISON", "write a range as: 10 <= x <= 40"),
    (
        r'(\bif|\band|\bor|\bnot|\() *"[^"]*" *([<>=!]+ *▶|▶(is|in)\b)',
        "",
        "a name takes backticks, not quotes",
    ),
    (r'\bor +("[^"]*"|[\d.]+) *▶', "COMPARISON", 'list the values in a set, such as: job in {"a", "b"}'),
    (r"▶[-+*/]", "COMPARISON", "arithmetic stands in a let: name the result there, and test that name"),
    (r"\*▶\*|▶\^", "", "a let has only + - * and /"),
    (r"▶[(\[]", "LBRACE", 'a set stands in braces, such as {"a", "b"}'),
    (r"[{,] *▶}", "", "a set holds one value or more, with no comma after the last"),
    (r"\bthen +▶\w+ *=", "", 'give the label alone, such as: then "high"'),
    (r"▶(elif|elsif)\b|\belse +▶if\b", "", "rules are tried in order, so write a plain if, and else last"),
    (r"▶(if|rule)\b", "INPUT", "a rule stands after a `decide NAME` line and before its else"),
    (r"▶(if|rule|else|by)\b", "LBRACE", "leave out the colon, unless a set of labels follows it"),
    (r"▶\w+: *if\b", "RULE", "a rule's name follows the word rule, as in: rule r1: if ..."),
    (r"▶(and|or)\b", "_GIVES", "put commas between the values of an example"),
    (r"\bgives +▶", "", 'name the decision and its label, as in: gives loan = "approve"'),
    (r"\w▶[-.(/]", "COLON", _BACKTICKS),
    (r"^\s*▶\S[^,;\t]*[,;\t]", "DECIDE", "this looks like a table; give a .rules file here"),
]


def syntax_fault(source: Source, offset: int, expected: set[str]) -> RulesError:
    """`expected` names the grammar's terminals that could have stood at `offset`."""
    found = _WORD.match(source.text, offset)
    word = found[0][:40] if found else ""
    if "ELSE" in expected and (not word or word.upper() in _STATEMENTS | {"COUNTED"}):
        hint = 'end it with the answer for all other rows, such as: else "review"'
        return source.fault(offset, "this decision has no else", hint)
    before, after = (part.replace("▶", " ") for part in source.line_around(offset))
    line = f"{before[-1000:]}▶{after}"
    habits = (
        hint for pattern, needs, hint in _HABITS if needs in {"", *expected} and re.search(pattern, line)
    )
    message = f"unexpected {word!r}" if word else "the text ends too early"
    return source.fault(offset, message, next(habits, None) or _hint(word, expected))


def _hint(word: str, expected: set[str]) -> str:
    spellings = [
        spelling
        for terminal in sorted(expected - _DESCRIPTIONS.keys())
        for spelling in _SPELLINGS.get(terminal, terminal.strip("_").lower()).split()
    ]
    is_name = word.isidentifier() and not RESERVED.match(word)
    if word.lower() in spellings and not word.islower():
        return f"keywords are lower case: write {word.lower()}"
    if is_name and "TEXT" in expected:
        return (
            f'text stands in double quotes: "{word}"; two columns are compared by their difference, in a let'
        )
    if "NAME" in expected and RESERVED.fullmatch(word) and "NOT" not in expected:
        return f"{word} is a reserved word; as a name it needs backticks: `{word}`"
    if is_name and (match := nearest(word, spellings)):
        return f"did you mean {match}?"
    *choices, last = [
        *sorted({_DESCRIPTIONS[name] for name in expected & _DESCRIPTIONS.keys()}),
        *map(repr, spellings),
    ]
    hint = f"expected {', '.join(choices)} or {last}" if choices else f"expected {last}"
    return f"{hint}; {_BACKTICKS}" if is_name and expected & {"COMPARISON", "COLON"} else hint
