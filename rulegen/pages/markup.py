"""Format names, values and numbers for a page, as text or as HTML."""

import re
from collections.abc import Iterable, Sequence

from markupsafe import Markup

from rulegen.interpreter.cells import is_blank
from rulegen.language.phrases import is_number
from rulegen.language.spelling import value_text
from rulegen.model import Value
from rulegen.text import significant

# A word never breaks across lines, unless it is so long that a phone could not show it whole.
_LONGEST = 22
_LONG_WORD = re.compile(rf"\S{{{_LONGEST + 1},}}")
_PIECE = re.compile(rf".{{1,{_LONGEST}}}$|.{{1,{_LONGEST - 1}}}[_./-]|.{{1,{_LONGEST}}}")


def plain(value: Value | None) -> str:
    """A value without its quotes, unless they are needed to see what it holds."""
    is_clear = isinstance(value, str) and value.isprintable() and value.split(" ") == value.split()
    return str(value) if is_clear else value_text(value)


def class_name(value: Value | None) -> str:
    """A label or an outcome within a sentence, where a bare number would be taken for a count."""
    return "class " * is_number(value) + plain(value)


def cell(value: object) -> str:
    """A cell as a person would type it."""
    if is_blank(value):
        return ""
    return value_text(value) if isinstance(value, float | bool) else str(value)


def breakable(text: str) -> Markup:
    """The text, with places at which its very long words may break."""
    pieces, done = [], 0
    for word in _LONG_WORD.finditer(text):
        pieces += [text[done : word.start()], Markup("<wbr>").join(_PIECE.findall(word[0]))]
        done = word.end()
    return Markup().join([*pieces, text[done:]])


def longest_word(texts: Iterable[str]) -> int:
    """The most characters of these texts that must stand on one line."""
    return min(max((len(word) for text in texts for word in text.split()), default=0), _LONGEST)


def isolated(text: str, kind: str = "") -> Markup:
    """Text whose writing direction cannot disturb its neighbours. `kind` is a CSS class."""
    return Markup('<bdi class="{}">{}</bdi>' if kind else "<bdi{}>{}</bdi>").format(kind, breakable(text))


def name_html(name: str) -> Markup:
    return isolated(name, "name")


def term_html(word: str) -> Markup:
    return isolated(word, "term")


def value_html(value: Value | None) -> Markup:
    return isolated(plain(value), "value")


def joined(parts: Sequence[Markup], word: str = "and") -> Markup:
    """`a, b and c`."""
    return Markup(f" {word} ").join(filter(None, [Markup(", ").join(parts[:-1]), *parts[-1:]]))


def decimals(number: float, digits: int = 2) -> str:
    return f"{number:.{digits}f}"


def figure(number: float | None) -> str:
    return significant(None if number is None else number + 0.0).replace("-", "–" if number is None else "−")


def signed(number: float | None) -> str:
    return "+" * bool(number and number > 0) + figure(number)


def css(share: float) -> str:
    """A share of the surrounding box, for CSS."""
    return f"{100 * share:.2f}%"
