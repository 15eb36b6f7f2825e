"""The `rulegen run` command."""

from contextlib import nullcontext
from typing import Any

import click

from rulegen.cli.common import decisions_option, rules_argument, subcommand
from rulegen.cli.printing import showing_progress, tell
from rulegen.cli.reading import reading_options, source_argument
from rulegen.files import refuse_to_overwrite


@subcommand
@rules_argument
@source_argument
@click.option(
    "-o", "--output", metavar="FILE", default="-", help="Write a .csv, .tsv, .jsonl, .parquet or .xlsx."
)
@click.option("--proba", is_flag=True, help="Add each label's probability, as p_LABEL.")
@click.option("--reasons", metavar="N", type=int, default=0, help="Add the N main reasons for each answer.")
@click.option("--explain", is_flag=True, help="Add an explanation of each answer.")
@click.option("--prefix", metavar="TEXT", default="", help="Put this before the name of each new column.")
@decisions_option
@reading_options
def command(rules_path: str, source: Any, output: str, reading: dict[str, Any], **options: Any) -> None:
    """Add a prediction and a rule to every row of a table. A TABLE of - is standard input.

    \b
    Example:
      rulegen run loans.rules new-loans.csv
      rulegen run loans.rules new-loans.csv --reasons 3
      rulegen run loans.rules new-loans.xlsx --proba --explain -o scored.xlsx
    """
    from rulegen.ruleset import load

    refuse_to_overwrite(output, rules_path)
    rules = load(rules_path)
    with showing_progress() if output != "-" else nullcontext():  # a spinner would garble the rows
        result = rules.run(source, output, **options, **reading)
    tell([*result.notes, str(result)] if output != "-" else result.notes)
