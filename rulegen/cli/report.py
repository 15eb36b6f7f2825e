"""The `rulegen report` command."""

from typing import Any

import click

from rulegen.cli.common import (
    decision_option,
    frequency_option,
    rules_argument,
    subcommand,
    target_option,
    weights_option,
)
from rulegen.cli.printing import emit, showing_progress, tell
from rulegen.cli.reading import optional_source_argument, reading_options
from rulegen.files import refuse_other_kind, refuse_to_overwrite
from rulegen.ruleset import load


@subcommand
@rules_argument
@optional_source_argument
@click.option("-o", "--output", metavar="FILE", help="Where to write the page, if not to standard output.")
@click.option("--title", metavar="TEXT", help="The page's heading.")
@target_option
@weights_option
@frequency_option
@decision_option
@reading_options
def command(
    rules_path: str, source: Any, output: str | None, reading: dict[str, Any], **options: Any
) -> None:
    """Write one HTML page for a reviewer. It is self-contained, and holds no row of the table.

    Without a table, its figures come from the counts in RULES.

    \b
    Example:
      rulegen report loans.rules held-out.csv -o loans.html --title "Loan policy, March"
    """
    refuse_to_overwrite(output or "-", rules_path, source)
    refuse_other_kind(output, (".html", ".htm"))
    with showing_progress():
        page = load(rules_path).report(source, **options, **reading)
    tell(page.notes)
    emit(page, output)
