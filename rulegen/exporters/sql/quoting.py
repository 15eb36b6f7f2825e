"""The ways in which engines spell text and numbers. No literal breaks a line unless it has to."""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction

from rulegen.model import number_text
from rulegen.text import one_line

Quote = Callable[[str], str]
_CONTROL = r"\x00-\x1f\x7f\x85\u2028\u2029"


def doubling(opening: str, closing: str = "") -> Quote:
    """Quote by doubling the closing mark."""
    closing = closing or opening
    return lambda text: opening + text.replace(closing, closing * 2) + closing


plain_text, plain_name = doubling("'"), doubling('"')


def escaping(mark: str = "'", also: str = "", escape: str = "\\") -> Quote:
    """Quote with backslashes, and `escape` before a mark. `also` lists more characters to write by code."""
    coded = re.compile(f"[{_CONTROL}{also}]")

    def quote(text: str) -> str:
        escaped = text.replace("\\", "\\\\").replace(mark, escape + mark)
        return mark + coded.sub(lambda found: f"\\u{ord(found[0]):04x}", escaped) + mark

    return quote


def concatenating(function: str, operator: str = "||", prefix: str = "") -> Quote:
    """Quote plainly, and join control characters on by their code."""

    def quote(text: str) -> str:
        pieces = [
            f"{function}({ord(piece)})" if at % 2 else prefix + plain_text(piece)
            for at, piece in enumerate(re.split(f"([{_CONTROL}])", text))
            if piece
        ]
        return f"({f' {operator} '.join(pieces)})" if pieces[1:] else "".join(pieces) or f"{prefix}''"

    return quote


def postgres_text(text: str) -> str:
    """Holds whatever standard_conforming_strings is."""
    return "E" + escaping(escape="'")(text) if _needs_escapes(text) else plain_text(text)


def mysql_text(text: str) -> str:
    """Holds whatever the connection's character set and NO_BACKSLASH_ESCAPES are."""
    if text.isascii() and not _needs_escapes(text):
        return plain_text(text)
    legible = re.fullmatch(r"[\w ,.()-]+", text) and max(text) <= "\uffff"
    return f"_utf8mb4 X'{text.encode().hex()}'{f' /* {text} */' if legible else ''}"


def mysql_result(text: str) -> str:
    """The arms of a CASE must agree on a collation, and a named one settles it."""
    literal = mysql_text(text)
    return literal if literal.startswith("'") else f"{literal} COLLATE utf8mb4_bin"


def sqlite_number(number: float) -> str:
    """SQLite may round twice, so a number that is nearly halfway between two floats gets all its digits."""
    text = number_text(number)
    exponent = int(Decimal(text).as_tuple().exponent)
    error = abs(Fraction(text) - Fraction(number)) / Fraction(math.ulp(math.nextafter(number, 0)))
    is_safe = abs(exponent) <= 22 and error < 0.49
    return text if is_safe else f"{number:.17e}"


def comment(text: str) -> str:
    """Spark continues a comment after a last backslash, and substitutes ${...} even in one."""
    visible = text if text.isprintable() else one_line(text)
    return "-- " + visible.replace("${", "$ {").rstrip("\\ ")


def _needs_escapes(text: str) -> bool:
    return re.search(rf"[\\{_CONTROL}]", text) is not None
