"""Lay a person's text out again, and prove that only its layout changed."""

from rulegen.errors import RulegenError
from rulegen.language.parser import parse
from rulegen.language.writer import write


def formatted(text: str, path: str = "") -> str:
    """The text in the one layout, with its comments and its kind of line end."""
    program = parse(text, path)
    tidy = write(program)
    again = parse(tidy, "the formatted text")
    if again != program or write(again) != tidy:
        raise RulegenError(f"Formatting would change more than the layout of {path or 'these rules'}.")
    return tidy.replace("\n", "\r\n") if "\r\n" in text else tidy


def formatted_like(before: str, edited: str) -> str:
    """An edit of a formatted text is formatted too. Any other text keeps the layout that it was given."""
    return formatted(edited) if write(parse(before)) == before.replace("\r\n", "\n") else edited
