"""The `rulegen diff` command."""

from typing import Any

import click

from rulegen.cli.common import decision_option, json_option, subcommand, target_option
from rulegen.cli.printing import emit_result, tell
from rulegen.cli.reading import reading_options
from rulegen.ruleset import load


@subcommand
@click.argument("old_path", metavar="OLD")
@click.argument("new_path", metavar="NEW")
@click.argument("table", required=False)
@target_option
@click.option("--check", is_flag=True, help="Exit with 1 unless the files are proved equivalent.")
@decision_option
@json_option
@reading_options
def command(
    old_path: str,
    new_path: str,
    table: str | None,
    target: str | None,
    check: bool,
    decision: str | None,
    as_json: bool,
    reading: dict[str, Any],
) -> None:
    """Show which rules changed, and whether any case gets a different prediction.

    With a table, also count the rows that move from each label to another, and show their actual
    outcomes.

    \b
    Examples:
      rulegen diff old.rules new.rules
      rulegen diff old.rules new.rules loans.csv --target status
    """
    if target is not None and table is None:
        raise click.UsageError("--target goes with a TABLE.")
    result = load(old_path).diff(load(new_path), table, target=target, decision=decision, **reading)
    tell(result.moves.notes if result.moves else ())
    emit_result(result, as_json)
    if check and not result.agree:
        raise click.exceptions.Exit(1)
