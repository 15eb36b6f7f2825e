"""The `rulegen verify` command."""

from typing import Any

import click

from rulegen.cli.common import decisions_option, json_option, rules_argument, subcommand
from rulegen.cli.printing import emit_result, showing_progress, tell
from rulegen.cli.reading import optional_source_argument, reading_options
from rulegen.exporters.registry import TARGETS
from rulegen.language.parser import read_text
from rulegen.ruleset import load


@subcommand
@rules_argument
@optional_source_argument
@decisions_option
@click.option("--to", type=click.Choice(list(TARGETS)), help="Run only this export.")
@click.option(
    "--sql", "sql_path", metavar="FILE", help="Run this SQL, as `export` wrote it, and nothing else."
)
@click.option(
    "--dialect", type=click.Choice(TARGETS["sql"].dialects), help="Run only the SQL in this dialect."
)
@click.option("--reasons", type=int, default=0, metavar="N", help="Also compare the N main reasons.")
@json_option
@reading_options
def command(
    rules_path: str, source: Any, sql_path: str | None, as_json: bool, reading: dict[str, Any], **options: Any
) -> None:
    """Run the exports and compare them with the interpreter, row by row. Exit 1 if a row differs.

    Each export whose engine is installed runs on rows made from the rules' thresholds, and on the cells of
    TABLE as that engine's loader gives them. With --db, that database runs its SQL on the table as it is
    stored. Nothing is written there.

    \b
    Examples:
      rulegen verify loans.rules loans.csv
      rulegen verify loans.rules --db postgresql://ann@host/bank --table loans --sql loans.sql
    """
    with showing_progress():
        sql = None if sql_path is None else read_text(sql_path)
        result = load(rules_path).verify(source, sql=sql, **options, **reading)
    tell(result.notes)
    emit_result(result, as_json)
    if not result.ok:
        raise click.exceptions.Exit(1)
