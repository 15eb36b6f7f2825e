"""Lay a person's file out again, and prove that only its layout changed."""

from rulegen.language.parser import parse
from rulegen.language.writer import write
from rulegen.model import Program


def reformat(program: Program) -> str:
    text = write(program)
    assert parse(text) == program
    return text
