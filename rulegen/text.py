"""Format lists, counts, shares and tables as plain text."""

import unicodedata
from collections.abc import Iterable, Sequence


def listed(words: Iterable[str], joint: str = "and", most: int = 10) -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    shown = list(words)
    if len(shown) > most + 1:
        shown[most:] = [f"{len(shown) - most:,} more"]
    return f" {joint} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def quoted(texts: Iterable[str], joint: str = "and", most: int = 8) -> str:
    """A list of a user's own texts, each in quotes and cut short if long."""
    return listed((brief(str(text)) for text in texts), joint, most)


def brief(cell: object) -> str:
    """A user's value as Python shows it, cut short if long. Text keeps its closing quote."""
    return repr(cell if len(cell) <= 60 else f"{cell[:55]}...") if isinstance(cell, str) else f"{cell!r:.60}"


def shell_quoted(text: str) -> str:
    """An option's value in a hint. It is always in quotes, so that the full stop after it is not pasted."""
    return "'" + text.replace("'", "'\\''") + "'"


def amount(rows: float) -> str:
    """A number of rows, which weights can make a fraction."""
    return f"{rows:,.0f}" if rows >= 1000 else f"{rows:.4g}"


def significant(number: float | None) -> str:
    """A figure to four digits, or to the unit if it is larger."""
    return "-" if number is None else f"{number:,.0f}" if 1000 <= abs(number) < 1e15 else f"{number:.4g}"


def counted(number: float, noun: str) -> str:
    return f"{amount(number)} {noun}{'' if number == 1 else 's'}"


def percent(share: float | None) -> str:
    """Only what is exactly all or none reads as 100.0% or 0.0%."""
    if share is None:
        return "-"
    return f"{min(max(share, 0.001), 0.999) if 0 < share < 1 else share:.1%}"


def aligned(rows: Iterable[Sequence[str]], figures: slice = slice(0)) -> list[str]:
    """Rows of cells as lines, in columns. The columns of `figures` are set to the right."""
    columns = list(zip(*rows, strict=True))
    right = range(len(columns))[figures]
    padded = [_padded(column, at in right) for at, column in enumerate(columns)]
    return ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]


def _padded(cells: Sequence[str], to_right: bool) -> list[str]:
    widest = max(map(width, cells))
    gaps = [" " * (widest - width(cell)) for cell in cells]
    return [gap + cell if to_right else cell + gap for gap, cell in zip(gaps, cells, strict=True)]


def width(text: str) -> int:
    """How many columns a terminal gives to the text."""
    if text.isascii():
        return len(text)
    spacing = (char for char in text if unicodedata.category(char) != "Mn")
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in spacing)


def one_line(text: str) -> str:
    """A space for each line break, control character and the like."""
    return "".join(char if char.isprintable() else " " for char in text)


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` most likely misspells, whatever the letter case."""
    from difflib import get_close_matches

    folded = {name.casefold(): name for name in known}
    matches = get_close_matches(word.casefold()[:200], folded, n=1)
    return folded[matches[0]] if matches else None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, with its leading space, or nothing."""
    match = nearest(word, known)
    return "" if match is None else f" Did you mean {match!r}?"
