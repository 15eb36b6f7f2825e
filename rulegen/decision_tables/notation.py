"""Quote and unquote the text of a cell. It is bare where that is unambiguous, and otherwise in quotes."""

import json
import re
from collections.abc import Iterable

from rulegen.decision_tables.faults import CellFault
from rulegen.interpreter.cells import BOOLEAN_WORDS
from rulegen.language.spelling import comment_text, value_text

QUOTED = r'"(?:[^"\\]|\\.)*+"'
BACKTICKED = r"`(?:[^`]|``)*+`"
ANY_WORDS = frozenset({"any", "anything", "-", "--", "–", "—", "*"})
MISSING_WORDS = frozenset({"missing", "blank", "empty", "null"})
ELSE_WORDS = frozenset({"else", "otherwise", "all other cases", "anything else", "everything else"})
UNCLEAR_WORDS = ELSE_WORDS | {"all", "n/a", "?", "same", "ditto", "not"}
KEYWORDS = ANY_WORDS | MISSING_WORDS | UNCLEAR_WORDS
TEXT_TEST = r"(?:contains|starts with|ends with|does not (?:contain|start with|end with))"
QUOTE_HINT = "put a value that has such words or signs in double quotes"

_SYNTAX = re.compile(
    rf"""[,;"“”„`()\[\]{{}}<>≤≥≠]|^[=!'‘]|\.\.|  |(?:^| )(?:and|or)(?: |$)"""
    rf"|^(?:not|is|in|one of|none of|{TEXT_TEST}) ",
    re.IGNORECASE,
)
# A workbook's XML writes a control character as _x000D_, and XlsxWriter takes <r> for markup of its own.
_MARKUP = re.compile(r"_(?=x00[01][0-9A-Fa-f]_)|(?<=x005F)_|^<r>")
_ENCLOSED = re.compile(rf'{QUOTED}|{BACKTICKED}|[()\[\]{{}}"`]')


def quote(text: str) -> str:
    return _MARKUP.sub(r"\\u005f", value_text(text))


def unquoted(text: str) -> str | None:
    """What a text in double quotes holds. None for any other text."""
    if not re.fullmatch(QUOTED, text):
        return None
    try:
        return str(json.loads(text, strict=False))
    except ValueError:
        return text[1:-1]  # a backslash that is no escape stands for itself


def text_cell(text: str, needs_quotes: bool = False) -> str:
    """A name, label or reason that has a cell to itself."""
    is_bare = text and text == text.strip() and text.replace("\n", " ").isprintable()
    return quote(text) if needs_quotes or not is_bare or text[0] in '"#' or _MARKUP.search(text) else text


def read_text_cell(text: str) -> str:
    found = unquoted(text)
    return text if found is None else found


def read_name_cell(text: str) -> str:
    """A name, which may have been wrapped to fit its column."""
    return read_text_cell(re.sub(r"\s*\n\s*", " ", text))


def is_plain(text: str) -> bool:
    """Whether a value may stand without quotes among the words of a condition."""
    is_simple = text_cell(text) == text and "\n" not in text
    return is_simple and not _SYNTAX.search(text) and text.lower() not in KEYWORDS


def looks_typed(text: str) -> bool:
    """Whether a text could be taken for a number or a boolean."""
    return text.lower() in BOOLEAN_WORDS or bool(re.fullmatch(r"[\W\d_eE]*\d[\W\d_eE]*", text))


def comment_cell(comment: str) -> str:
    text = comment.removeprefix("# ")
    return text if read_comment_cell(text) == comment and text_cell(text) == text else comment


def read_comment_cell(text: str) -> str:
    if text.startswith("#"):
        return re.sub(r"[\r\n]+", " ", text)
    return comment_text(text.strip()) if text else ""


def tidied(text: str) -> str:
    """With straight quotes and single spaces, outside what is already quoted."""

    def tidy(match: re.Match[str]) -> str:
        if match["curly"] is not None:
            return quote(match["curly"])
        return " " if match[0].isspace() else match[0]

    return re.sub(rf'{QUOTED}|{BACKTICKED}|[“„](?P<curly>[^“”„"]*)[”“"]|\s+', tidy, text).strip()


def masked(text: str) -> str:
    """The text with a NUL for each character within quotes or brackets, to search for what is outside."""
    pieces, depth, done = [], 0, 0
    for match in _ENCLOSED.finditer(text):
        before, word = text[done : match.start()], match[0]
        change = (word in "([{") - (word in ")]}")
        if word in ('"', "`") or depth + change < 0:
            raise CellFault(f"this {word} has no partner", f"add it, or {QUOTE_HINT}")
        pieces += ["\0" * len(before) if depth else before, "\0" * len(word)]
        depth, done = depth + change, match.end()
    if depth:
        raise CellFault("a bracket is not closed", f"close it, or {QUOTE_HINT}")
    return "".join([*pieces, text[done:]])


def split(text: str, separator: str) -> list[str]:
    """The parts between the matches of a pattern that stand outside quotes and brackets."""
    cuts = [each.span() for each in re.finditer(separator, masked(text), re.IGNORECASE)]
    starts, ends = [0, *(end for _, end in cuts)], [*(start for start, _ in cuts), len(text)]
    return [text[start:end].strip() for start, end in zip(starts, ends, strict=True)]


def inside_brackets(text: str) -> str | None:
    """What stands between one pair of brackets around the whole text."""
    if text[:1] + text[-1:] not in ("()", "{}"):
        return None
    try:
        masked(text[1:-1])
    except CellFault:
        return None
    return text[1:-1].strip()


def fragment(text: str) -> str:
    """A cell in the syntax of a .rules file. It may not reach beyond its place in its statement."""
    masked(text := tidied(text))
    outside_quotes = re.sub(f"{QUOTED}|{BACKTICKED}", '""', text)
    if stray := re.search(r"#|\b(?:if|then|else|gives)\b", outside_quotes):
        hint = "a cell holds one part of a rule; text stands in double quotes"
        raise CellFault(f"{stray[0]} cannot stand in this cell", hint)
    return text


def list_lines(items: Iterable[str], separator: str, length: int) -> list[str]:
    """A long list as lines of about this length. Each but the last ends with the separator."""
    lines = [""]
    for at, item in enumerate(items):
        lines[-1] += separator * bool(at)
        if at and len(lines[-1]) + len(item) > length:
            lines.append("")
        lines[-1] += item
    return [line.strip() for line in lines]
