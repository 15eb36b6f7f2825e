"""What the commands share: options, and the ways to print results, messages and progress."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from rulegen.errors import RulegenError
from rulegen.files import write_text
from rulegen.progress import listening
from rulegen.results import Result

rules_argument = click.argument("rules_path", metavar="RULES")
decision_option = click.option(
    "--decision", metavar="NAME", help="The decision to answer, if there are several."
)
target_option = click.option(
    "--target", "-t", metavar="COL", help="The column of outcomes, if not named as the decision is."
)
weights_option = click.option("--weights", metavar="COL", help="The column with each row's weight.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
_CONTROLS = re.compile(r"(?!\r\n)[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def harmless(text: str) -> str:
    """Spell out the control characters of users' names and values, which a terminal would obey."""
    return _CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def emit(text: str, output: str | None = None) -> None:
    """Write a result, as UTF-8, to a file or to standard output."""
    if output is not None and output != "-":
        write_text(output, text)
        return
    try:
        click.echo((harmless(text) if sys.stdout.isatty() else text).encode(errors="replace"), nl=False)
    except BrokenPipeError:
        raise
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
        click.echo(harmless(message), err=True)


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
        listening(lambda text: spinner.update(Text(harmless(text)))),
    ):
        yield
