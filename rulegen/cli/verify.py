"""The `rulegen verify` command."""

from typing import Any

import click

from rulegen.cli.common import (
    decision_option,
    emit_result,
    json_option,
    rules_argument,
    showing_progress,
    subcommand,
    tell,
)
from rulegen.cli.reading import optional_source_argument, reading_options
from rulegen.ruleset import load


@subcommand
@rules_argument
@optional_source_argument
@decision_option
@json_option
@reading_options
def command(
    rules_path: str, source: Any, decision: str | None, as_json: bool, reading: dict[str, Any]
) -> None:
    """Run the exports and compare them with the interpreter, row by row. Exit 1 if a row differs.

    Python, SQLite and DuckDB run on rows made from the rules' own thresholds, and on TABLE. With --db, that
    database runs its SQL on the table as it is stored. Nothing is written there.

    \b
    Examples:
      rulegen verify loans.rules loans.csv
      rulegen verify loans.rules --db postgresql://ann@host/bank --table loans
    """
    with showing_progress():
        result = load(rules_path).verify(source, decision=decision, **reading)
    tell(result.notes)
    emit_result(result, as_json)
    if not result.ok:
        raise click.exceptions.Exit(1)
