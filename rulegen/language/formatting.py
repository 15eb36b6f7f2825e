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
