"""Turn the parser's syntax error into a message and a hint that a person can act on."""

import re

from rulegen.errors import RulesError
from rulegen.language.faults import Faults
from rulegen.language.spelling import RESERVED
from rulegen.text import nearest

_WORD = re.compile(r'"[^"\r\n]*"|[\w.]+|\S')
_MORE_RULES = re.compile(r".*\s+(if|rule|else)\b")
_STATEMENTS = {"INPUT", "LET", "TERM", "DECIDE", "EXAMPLE"}
_DESCRIPTIONS = {
    "NAME": "a name", "QUOTED_NAME": "a name", "TEXT": "text in double quotes", "NUMBER": "a number",
    "DATE": "a date", "DATETIME": "a date", "TIME": "a time",
    "COMPARISON": "a comparison", "$END": "the end of the file",
}  # fmt: skip
_SPELLINGS = {
    "TYPE": "number category text boolean date datetime time", "POLICY": "first strongest vote sum points",
    "DIRECTION": "rises falls", "WAY": "up down", "_LESS": "<",
    "BOOLEAN": "true false", "EQUALS": "=", "PLUS": "+", "MINUS": "-", "TIMES": "*", "OVER": "/",
    "CLOSE": ")", "CLOSE_SET": "}", "OPEN_COUNTS": "[", "CLOSE_COUNTS": "]", "OPEN": "(", "LBRACE": "{",
    "COLON": ":", "COMMA": ",", "_DOTS": "..",
}  # fmt: skip
_CLOSED = r'^(?:"(?:[^"\\]|\\.)*+"|`[^`]*+`|[^"`#])*+'
_BACKTICKS = "a name with spaces or signs stands in backticks, such as `late payments`"
_TEXT_TESTS = 'text is tested by contains, starts with and ends with, as in: memo contains "gift"'
_TIMESTAMP = "write a date and a time with a T between them and no zone, such as 2024-01-31T18:00"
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
    (r"\d-\d\d ▶\d\d?:|▶\d{4}-\d\d-\d\dT|\d{4}-▶\d\d-\d\dT|\d{4}-\d\d-▶\d\dT", "", _TIMESTAMP),
    (
        r"(\d[-/]?▶|▶)\d*[-/.]\d\d?[-/.]\d|\d[-/]▶0\d[-/]",
        "",
        "write a date as year-month-day, such as 2024-01-31",
    ),
    (r"\d ?▶(?i:days?)\b", "", "write the bare number: a date less a date is a number of days"),
    (r"\d ?▶(?i:[ap]m)\b|▶\d+(?i:[ap]m)\b", "", "write a time on the 24-hour clock, such as 18:00"),
    (r"▶-?0\d", "NUMBER", "a number has no leading zero; a code that needs one is text, in double quotes"),
    (r"▶-?(\.\d|\d+\.(?!\d))", "NUMBER", "a number has digits on both sides of its point, such as 0.5"),
    (r"▶([%$€£]|\d+[kKM]\b)", "", "write the bare number, with no unit or sign for per cent or currency"),
    (r"▶[+−–]\d", "NUMBER", "write 5 or -5, with a plain minus and no space"),
    (r"▶(?i:missing|null|none|nan)\b", "BOOLEAN", "to test for a blank, write: NAME is missing"),
    (r"\bis (not )?▶in\b", "", "write in or not in, without is"),
    (r"\bis (not )?▶([\d\"]|true\b|false\b)", "", "compare a value with = or !=; is takes missing or a term"),
    (r"▶(?i:between)\b", "COMPARISON", "write a range as: 10 <= x <= 40"),
    (r"\*▶\*|▶\^", "", "a formula has only + - * and /, and functions such as min and round"),
    (
        r"\bnot +▶(contain|start|end)|▶doesn",
        "",
        "write does not contain, does not start with or does not end with",
    ),
    (r"▶(?i:like|matches|includes?|has|contain|startswith|endswith)\b", "CONTAINS", _TEXT_TESTS),
    (r"\b(contains?|with) +▶", "TEXT", 'this test takes plain text in double quotes, such as "gift card"'),
    (r"\bin +▶(?!{)[\w`]", "LBRACE", f"in takes a set of values in braces; {_TEXT_TESTS}"),
    (r"\{[^}]*▶[>=]", "_LESS", 'list an order from the lowest, with <, such as {"low" < "high"}'),
    (r'\bthen +"[^"]*" +▶[-\d]|\bthen +[-\d.]+ +▶(points|to|")', "", 'give points so: then 10 for "bad"'),
    (r"▶(scale|pdo)\b", "ODDS", "state the scale so: odds double every 20 points"),
    (r"▶[(\[]", "LBRACE", 'a set stands in braces, such as {"a", "b"}'),
    (r"[{,] *▶}", "", "a set holds one value or more, with no comma after the last"),
    (r"\bthen +\w+ *▶=", "", 'give the label alone, such as: then "high"'),
    (r"▶(elif|elsif)\b|\belse +▶if\b", "", "rules are tried in order, so write a plain if, and else last"),
    (r"▶(if|rule)\b", "INPUT", "a rule stands after a `decide NAME` line and before its else"),
    (r"▶(if|rule|else|by)\b", "LBRACE", "leave out the colon, unless a set of labels follows it"),
    (r"▶\w+: *if\b", "RULE", "a rule's name follows the word rule, as in: rule r1: if ..."),
    (r"▶(and|or)\b", "_GIVES", "put commas between the values of an example"),
    (r"\bgives +▶", "", 'name the decision and its label, as in: gives loan = "approve"'),
    (r"\w▶[-.(/]", "COLON", _BACKTICKS),
    (r"^\s*▶\S[^,;\t]*[,;\t]", "DECIDE", "this looks like a table; give a .rules file here"),
]


def syntax_fault(faults: Faults, offset: int, expected: set[str], is_additive: bool) -> RulesError:
    """`expected` names the terminals that could stand at `offset`. `is_additive` is of the last heading."""
    found = _WORD.match(faults.text, offset)
    word = found[0][:40] if found else ""
    if "ELSE" in expected and (not word or word.upper() in _STATEMENTS | {"COUNTED"}):
        if word.upper() in ("INPUT", "LET", "TERM") and _MORE_RULES.match(faults.text, offset):
            return faults.fatal(
                offset, f"this {word} stands within a decision", "move it above the decide line"
            )
        if is_additive:
            hint = "give the total before any rule, below the heading, such as: start 0"
            return faults.fatal(offset, "this decision has no start", hint)
        hint = 'end it with the answer for all other rows, such as: else "review"'
        return faults.fatal(offset, "this decision has no else", hint)
    message = f"unexpected {word!r}" if word else "the text ends too early"
    return faults.fatal(offset, message, habit_hint(faults, offset, expected) or _hint(word, expected))


def habit_hint(faults: Faults, offset: int, expected: set[str]) -> str | None:
    before, after = (part.replace("▶", " ") for part in faults.line_around(offset))
    line = f"{before[-1000:]}▶{after}"
    fitting = (
        hint for pattern, needs, hint in _HABITS if needs in {"", *expected} and re.search(pattern, line)
    )
    return next(fitting, None)


def _hint(word: str, expected: set[str]) -> str:
    spellings = [
        spelling
        for terminal in sorted(expected - _DESCRIPTIONS.keys())
        for spelling in _SPELLINGS.get(terminal, terminal.strip("_").lower()).split()
    ]
    is_name = word.isidentifier() and not RESERVED.match(word)
    if word.lower() in spellings and not word.islower():
        return f"keywords are lower case: write {word.lower()}"
    if is_name and "TEXT" in expected and "NAME" not in expected:
        return f'text stands in double quotes: "{word}"'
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
