"""Parse .rules text into the model."""

import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, BinaryIO

from lark import Lark, UnexpectedInput, UnexpectedToken

from rulegen.errors import RulegenError, RulesError
from rulegen.files import PathLike
from rulegen.garbage import collection_paused
from rulegen.language.builder import Builder
from rulegen.language.faults import Faults
from rulegen.language.hints import syntax_fault
from rulegen.language.source import Source
from rulegen.limits import MAX_RULES_BYTES
from rulegen.model import Program

_TOO_LARGE = f"is larger than {MAX_RULES_BYTES // 10**6} MB, the limit for a .rules file."
_current = threading.local()


class _Callbacks:
    """Hands each reduction to this thread's builder: no tree is built, and one parser serves every text."""

    def __getattr__(self, rule: str) -> Callable[[list[Any]], Any]:
        if rule.startswith("_") or not rule.islower():
            raise AttributeError(rule)
        method = getattr(Builder, rule)
        return lambda children: method(_current.builder, *children)


@cache
def _parser() -> Lark:
    # Building the tables takes longer than most commands. They are a pickle, so they stay with the code.
    folder = Path(__file__).with_name("__pycache__")
    with suppress(OSError):
        folder.mkdir(exist_ok=True)
    return Lark(
        files("rulegen.grammar").joinpath("rules.lark").read_text("utf-8"),
        parser="lalr",
        cache=str(folder / "parser.lark"),
        transformer=_Callbacks(),
        lexer_callbacks={"COMMENT": lambda token: _current.builder.source.comments.append(token)},
    )


def read_text(path: PathLike) -> str:
    """A .rules file's text, exactly as saved: with its line ends and any byte-order mark."""
    try:
        with open(path, "rb") as file:
            return _read_stream(file, str(path))
    except OSError as error:
        raise RulegenError(f"Cannot read {path}: {error.strerror}.") from error


def read_text_or_input(path: str) -> str:
    """As `read_text`, with - for standard input."""
    return _read_stream(sys.stdin.buffer, path) if path == "-" else read_text(path)


def _read_stream(stream: BinaryIO, path: str) -> str:
    content = stream.read(MAX_RULES_BYTES + 1)
    if len(content) > MAX_RULES_BYTES:
        raise RulegenError(f"{path} {_TOO_LARGE}")
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise RulegenError(f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from None


@collection_paused()
def parse(text: str, path: str = "") -> Program:
    """Raise the first fault as a RulesError, with any later ones in its `others`."""
    try:
        if len(text.encode()) > MAX_RULES_BYTES:
            raise RulegenError(f"This text {_TOO_LARGE}")
    except UnicodeEncodeError as error:
        raise Faults(text, path).fatal(error.start, "this is half of a character", "use UTF-8") from None
    # A space in place of the byte-order mark keeps every offset true.
    source = Source(" " + text[1:] if text.startswith("\ufeff") else text, path)
    _current.builder, faults = Builder(source), source.faults.found
    try:
        program: Any = _parser().parse(source.text)
    except UnexpectedInput as error:
        ended = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        offset = (error.token.end_pos if ended else error.pos_in_stream) or 0  # type: ignore[attr-defined]
        is_additive = _current.builder.is_additive
        faults.append(syntax_fault(source.faults, offset, error.interactive_parser.accepts(), is_additive))
    except RulesError as error:
        faults.append(error)
    finally:
        del _current.builder
    if faults:
        first, *first.others = sorted(faults, key=lambda fault: (fault.line, fault.column))
        raise first
    return program  # type: ignore[no-any-return]
