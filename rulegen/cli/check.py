"""The `rulegen check` command."""

from contextlib import nullcontext

import click

from rulegen.check.check import check_text
from rulegen.cli.common import json_option
from rulegen.cli.printing import emit, emit_json, showing_progress
from rulegen.language.parser import read_text_or_input

# A shorter text is checked in less time than a spinner takes to load.
_LONG = 50_000


@click.command()
@click.argument("paths", metavar="RULES...", nargs=-1, required=True)
@click.option("--strict", is_flag=True, help="Exit with 1 on warnings too.")
@json_option
def command(paths: tuple[str, ...], strict: bool, as_json: bool) -> None:
    """Find dead and redundant rules, stale counts, failing examples and broken directions.

    Each finding has its line and, where one helps, a row that shows it. An error makes the command exit
    with 1. With --json, several files give a list. - is standard input.

    \b
    Example:
      rulegen check loans.rules
    """
    texts = {path: read_text_or_input(path) for path in paths}
    with showing_progress() if sum(map(len, texts.values())) > _LONG else nullcontext():
        results = {path: check_text(text) for path, text in texts.items()}
    if as_json:
        files = [{"path": path} | result.to_dict() for path, result in results.items()]
        emit_json(files if paths[1:] else files[0])
    else:
        emit("".join(f"{result.text(path)}\n" for path, result in results.items()))
    failing = ("error", "warning") if strict else ("error",)
    if any(finding.severity in failing for result in results.values() for finding in result.findings):
        raise click.exceptions.Exit(1)
