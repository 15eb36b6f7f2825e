"""The `rulegen serve` command."""

import os
from typing import Any

import click

from rulegen.cli.common import decision_option, frequency_option, subcommand, target_option, weights_option
from rulegen.cli.printing import tell
from rulegen.cli.reading import optional_source_argument, reading_options
from rulegen.files import TABLE_EXTENSIONS


@subcommand
@click.argument("rules_path", metavar="[RULES]", required=False)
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
def command(rules_path: str | None, source: Any, reading: dict[str, Any], **options: Any) -> None:
    """Open a workbench in the browser: edit the rules, drag their terms and thresholds, and see the effect.

    With a table and no RULES, it first asks for the target and the goal, compares the methods, and saves the
    rules that you pick in a new file. It listens on localhost only, and writes no other file than the rules.

    \b
    Example:
      rulegen serve loans.csv
      rulegen serve loans.rules loans.csv
    """
    from rulegen.pages.server import read_tables, run_server, serve

    def announce(address: str) -> None:
        click.echo(address)
        tell(["The workbench is at that address. Press Ctrl+C to stop it."])

    if source is None and rules_path is not None and _is_table(rules_path):
        rules_path, source = None, rules_path
    if rules_path is not None:
        serve(rules_path, source, announce=announce, **options, **reading)
        return
    if source is None:
        raise click.UsageError("Give a TABLE to learn from, or RULES to edit, or both.")
    if options.pop("decision"):
        raise click.UsageError("--decision goes with RULES. To name the column to predict, give --target.")
    from rulegen.start_page import StartPage

    port, browser = options.pop("port"), options.pop("browser")
    run_server(StartPage(read_tables(source, **options, **reading)), port, browser, announce)


def _is_table(path: str) -> bool:
    """A rules file may have any name, so this goes by the names that tables have."""
    from rulegen.tables.sources import READERS, extension

    return path == "-" or os.path.isdir(path) or extension(path) in (*READERS, *TABLE_EXTENSIONS, ".data")
