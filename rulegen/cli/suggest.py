"""The `rulegen suggest` command."""

from typing import Any

import click

from rulegen.cli.common import (
    decision_option,
    frequency_option,
    json_option,
    rules_argument,
    subcommand,
    target_option,
    weights_option,
)
from rulegen.cli.printing import emit_result, showing_progress, tell
from rulegen.cli.reading import reading_options, source_argument
from rulegen.errors import RulegenError
from rulegen.language.parser import read_text
from rulegen.ruleset import load, parse


@subcommand
@rules_argument
@source_argument
@target_option
@decision_option
@click.option(
    "--holdout",
    metavar="SHARE|TABLE",
    help="The rows to judge the edits on: a share of TABLE, or a second table. By default 25%.",
)
@click.option(
    "--goal",
    type=click.Choice(["auto", "accuracy", "balanced"]),
    default="auto",
    help="What a list's edits should raise. The default, auto, is the one that the rules seem to aim at.",
)
@click.option(
    "--cost", "costs", metavar="ACTUAL[:PREDICTED]=N", multiple=True, help="An error's cost, if not 1."
)
@click.option("--ignore", metavar="COL", multiple=True, help="Columns that no new rule may test.")
@click.option(
    "--new-inputs/--no-new-inputs",
    default=True,
    help="Whether a new rule may test a column that the file does not declare. By default it may.",
)
@click.option(
    "--limit",
    type=click.IntRange(1),
    default=5,
    metavar="N",
    help="The most suggestions to show. By default 5.",
)
@click.option("--apply", type=click.IntRange(1), metavar="N", help="Write edit N into RULES, and recount it.")
@weights_option
@frequency_option
@reading_options
@json_option
def command(
    rules_path: str, source: Any, apply: int | None, as_json: bool, reading: dict[str, Any], **options: Any
) -> None:
    """Suggest the best next edits to the rules, each with its gain on held-out rows.

    An edit is a new rule, a moved threshold, a dropped test or rule, or a changed outcome. It covers
    first-match lists, scorecards and sums whose answers are of the same kind as the table's outcomes.

    \b
    Example:
      rulegen suggest loans.rules loans.csv
      rulegen suggest loans.rules loans.csv --apply 1
    """
    from rulegen.language.formatting import formatted_like
    from rulegen.tables import ReadOptions, read_cells

    rules = load(rules_path)
    with showing_progress():
        cells = read_cells(source, ReadOptions(**reading))  # standard input can be read only once
        found = rules.suggest(cells, **options, **reading)
    tell(found.notes)
    emit_result(found, as_json)
    if apply is None:
        return
    if apply > len(found):
        raise RulegenError(f"There is no suggestion {apply}, so {rules_path} is unchanged.")
    edited = parse(formatted_like(str(rules), found[apply - 1].text))
    if edited.program.decisions[found.decision].counted:
        counting = {name: options[name] for name in ("decision", "weights", "frequency")}
        edited = edited.recount(cells, found.target, **counting, **reading)
    if read_text(rules_path) != str(rules):
        raise RulegenError(f"{rules_path} changed during the search. Run this again.")
    edited.save(rules_path)
    tell([f"Applied suggestion {apply} to {rules_path}."])
