"""The `rulegen compare` command."""

from typing import Any

import click

from rulegen.cli.common import in_group, json_option, subcommand
from rulegen.cli.learn import learning_options
from rulegen.cli.printing import emit_result, showing_progress, tell
from rulegen.cli.reading import reading_options, source_argument


@subcommand
@source_argument
@click.option("--target", "-t", metavar="COL", required=True, help="The column to predict.")
@in_group("Held-out rows")(
    "--folds", metavar="N", type=click.IntRange(1), help="Folds: 5, or 1 on a large table or with --time."
)
@json_option
@learning_options
@reading_options
def command(source: Any, target: str, folds: int | None, as_json: bool, **groups: dict[str, Any]) -> None:
    """Compare the methods at each detail, by held-out quality and size.

    All learn on the same folds, with the options of `learn`. The smallest rules within noise of the best are
    recommended, with the command that learns them. A --method or a --detail is the only one tried.

    \b
    Example:
      rulegen compare loans.csv --target status
      rulegen compare loans.csv --target status --goal probability --ignore name
    """
    from rulegen.comparison.comparing import compare

    options = {name: value for group in groups.values() for name, value in group.items()}
    with showing_progress():
        comparison = compare(source, target, folds=folds, **options)
    tell(comparison.notes)
    emit_result(comparison, as_json)
