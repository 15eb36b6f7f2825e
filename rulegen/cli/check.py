"""`rulegen check`."""

import click

from rulegen.analysis.check import check_text
from rulegen.cli.common import emit, emit_json, json_option
from rulegen.language.parser import read_text


@click.command()
@click.argument("paths", metavar="RULES...", nargs=-1, required=True)
@click.option("--strict", is_flag=True, help="Exit with 1 on warnings too.")
@json_option
def command(paths: tuple[str, ...], strict: bool, as_json: bool) -> None:
    """Find errors, dead and redundant rules, stale counts and failing examples.

    Each finding has its line and, where one helps, a row that shows it. Errors, dead rules and failing
    examples make the command exit with 1. With --json, several files give a list.

    \b
    Example:
      rulegen check loans.rules
    """
    results = {path: check_text(read_text(path)) for path in paths}
    if as_json:
        files = [{"path": path} | result.to_dict() for path, result in results.items()]
        emit_json(files if paths[1:] else files[0])
    else:
        emit("".join(f"{result.text(path)}\n" for path, result in results.items()))
    failing = ("error", "warning") if strict else ("error",)
    if any(finding.severity in failing for result in results.values() for finding in result.findings):
        raise click.exceptions.Exit(1)
