"""The `rulegen serve` command."""

from typing import Any

import click

from rulegen.cli.common import (
    decision_option,
    frequency_option,
    rules_argument,
    subcommand,
    target_option,
    tell,
    weights_option,
)
from rulegen.cli.reading import optional_source_argument, reading_options


@subcommand
@rules_argument
@optional_source_argument
@target_option
@weights_option
@frequency_option
@decision_option
@click.option(
    "--holdout",
    metavar="SHARE|TABLE",
    help="The rows to judge your edits on: a share of TABLE, or a second table. By default 25%; 0 for none.",
)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="The port. By default, a free one."
)
@click.option(
    "--browser/--no-browser", default=True, help="Whether to open the page. By default it is opened."
)
@reading_options
def command(rules_path: str, source: Any, reading: dict[str, Any], **options: Any) -> None:
    """Open a workbench in the browser: edit the rules, drag their terms and thresholds, and see the effect.

    It listens on localhost only. The only file that it writes is RULES, when you press Save.

    \b
    Example:
      rulegen serve loans.rules loans.csv
    """
    from rulegen.pages.server import serve

    def announce(address: str) -> None:
        click.echo(address)
        tell(["The workbench is at that address. Press Ctrl+C to stop it."])

    serve(rules_path, source, announce=announce, **options, **reading)
