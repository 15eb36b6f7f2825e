"""The comment at the top of a learned file: where it came from, and a checksum that shows any later edit."""

import hashlib
import os
import re
from dataclasses import replace
from itertools import dropwhile

from rulegen.errors import RulegenError
from rulegen.files import PathLike
from rulegen.language.parser import read_text
from rulegen.language.spelling import comment_text
from rulegen.model import Program

_CHECKSUM = "# Checksum {}: `rulegen learn` replaces this file only while it is unedited.\n"
_CHECKSUM_LINE = re.compile("^" + re.escape(_CHECKSUM).replace(r"\{\}", "([0-9a-f]{8})"), re.MULTILINE)
_OWN_LINE = re.compile(r"# (.*, learned from .* rows?\) by .*\.|Options: --.*|Checksum [0-9a-f]{8}: .*)")


def with_header(program: Program, origin: str, options: str) -> Program:
    first, *rest = program.statements
    lines = [origin, f"Options: {options}"] if options else [origin]
    place = replace(first.place, above=(*map(comment_text, lines), "", *first.place.above))
    return replace(program, statements=(replace(first, place=place), *rest))


def without_header(program: Program) -> Program:
    """A learned file that is kept gets a new header, and the user's own comments stay."""
    first, *rest = program.statements
    comments = (line for line in first.place.above if not _OWN_LINE.fullmatch(line))
    above = tuple(dropwhile(lambda line: not line, comments))
    return replace(program, statements=(replace(first, place=replace(first.place, above=above)), *rest))


def with_checksum(text: str) -> str:
    """Add the checksum as the header's last line."""
    header, _, body = text.partition("\n\n")
    return f"{header}\n{_CHECKSUM.format(_digest(text))}\n{body}"


def refuse_to_lose_edits(path: PathLike) -> None:
    """Stop unless the file is absent, empty, or just as a learner wrote it."""
    if not os.path.isfile(path):
        return
    try:
        text = read_text(path)
    except RulegenError:
        text = "unreadable"
    if text.strip() and not _is_as_learned(text):
        fault = "was edited after it was learned" if _OWN_LINE.search(text) else "was not written by `learn`"
        raise RulegenError(
            f"{path} {fault}. Pass --force to replace it, "
            "or write to another file, with --keep to hold this one's rules."
        )


def _is_as_learned(text: str) -> bool:
    """Whether nothing has changed but what git and editors change by themselves: line ends and the BOM."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    found = _CHECKSUM_LINE.search(text)
    return found is not None and found[1] == _digest(text[: found.start()] + text[found.end() :])


def _digest(text: str) -> str:
    return hashlib.sha256(text.rstrip().encode()).hexdigest()[:8]
