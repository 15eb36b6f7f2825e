"""Print results to standard output, and messages and progress to standard error."""

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

import click

from rulegen.errors import RulegenError
from rulegen.files import write_text
from rulegen.progress import listening
from rulegen.results import Result

_CONTROLS = re.compile(r"(?!\r\n)[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def escape_controls(text: str) -> str:
    """Escape the control characters of users' names and values, which a terminal would obey."""
    return _CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def emit(text: str, output: str | None = None) -> None:
    """Write a result, as UTF-8, to a file or to standard output."""
    if output is not None and output != "-":
        write_text(output, text)
        return
    try:
        click.echo(
            (escape_controls(text) if sys.stdout.isatty() else text).encode(errors="replace"), nl=False
        )
    except BrokenPipeError:
        discard(sys.stdout)
    except OSError as error:
        raise RulegenError(f"Cannot write to standard output: {error.strerror}.") from error


def emit_json(result: Any) -> None:
    emit(json.dumps(result, indent=2, ensure_ascii=False, allow_nan=False, default=str) + "\n")


def emit_result(result: Result, as_json: bool) -> None:
    if as_json:
        emit_json(result.to_dict())
    else:
        emit(f"{result}\n")


def tell(messages: Iterable[str]) -> None:
    """Messages go to standard error, and leave standard output to the result."""
    for message in messages:
        try:
            click.echo(escape_controls(message), err=True)
        except BrokenPipeError:
            discard(sys.stderr)


def discard(stream: TextIO) -> None:
    """Drop further output to a closed pipe. The command goes on, to write its files and set its exit code."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def showing_progress() -> Iterator[None]:
    """On a terminal, show the library's status beside a spinner."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.text import Text

    with (
        Console(stderr=True).status("") as spinner,
        listening(lambda text: spinner.update(Text(escape_controls(text)))),
    ):
        yield
