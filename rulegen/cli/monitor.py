"""The `rulegen monitor` command."""

import os
from typing import Any

import click

from rulegen.cli.common import (
    decision_option,
    frequency_option,
    json_option,
    period_option,
    rules_argument,
    subcommand,
    target_option,
    weights_option,
)
from rulegen.cli.printing import emit_result, showing_progress, tell
from rulegen.cli.reading import reading_options, source_argument
from rulegen.ruleset import load


@subcommand
@rules_argument
@source_argument
@click.option(
    "--baseline",
    metavar="TABLE",
    help="The rows to compare with, in place of the file's counts: a file or, with --db, a table there.",
)
@click.option("--time", metavar="COL", help="Test each period of this column too.")
@period_option
@target_option
@decision_option
@weights_option
@frequency_option
@reading_options
@json_option
def command(
    rules_path: str, source: Any, baseline: Any, as_json: bool, reading: dict[str, Any], **options: Any
) -> None:
    """Test whether new rows have shifted, and exit with 1 if they have.

    It compares each rule's share of the rows, blanks and unseen values and, if the table has outcomes, each
    rule's rate. With --baseline, it compares the distribution of each input too.

    \b
    Example:
      rulegen monitor loans.rules march.csv
      rulegen monitor loans.rules this-year.csv --baseline last-year.csv --time applied
    """
    if baseline is not None and not isinstance(source, str) and not os.path.exists(baseline):
        from rulegen.remote.database import Database

        baseline = Database(click.get_current_context().params["db"], baseline)
    with showing_progress():
        result = load(rules_path).monitor(source, baseline=baseline, **options, **reading)
    tell(result.notes)
    emit_result(result, as_json)
    if not result.ok:
        raise click.exceptions.Exit(1)
