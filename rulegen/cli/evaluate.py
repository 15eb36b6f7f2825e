"""The `rulegen evaluate` command."""

from collections.abc import Iterator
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
from rulegen.errors import RulegenError
from rulegen.files import refuse_to_overwrite
from rulegen.language.parser import read_text
from rulegen.model import Program
from rulegen.model.seal import is_stale
from rulegen.progress import status
from rulegen.ruleset import load


@subcommand
@rules_argument
@source_argument
@target_option
@decision_option
@weights_option
@frequency_option
@click.option("--by", metavar="COL", help="Give the figures for each group or period of this column too.")
@period_option
@click.option("--positive", metavar="LABEL", help="With --by, the label whose flag rates are compared.")
@click.option(
    "--errors", metavar="FILE", help="Write out the rows that the rules get wrong, with their rules."
)
@click.option("--update", is_flag=True, help="Write this table's counts into the file, and seal them.")
@reading_options
@json_option
def command(
    rules_path: str, source: Any, update: bool, as_json: bool, reading: dict[str, Any], **options: Any
) -> None:
    """Measure the rules on a table whose outcomes are known, as a whole and rule by rule.

    If the rules give actions and the table has outcomes, --target cross-tabulates the two.

    \b
    Example:
      rulegen evaluate loans.rules last-year.csv
      rulegen evaluate loans.rules loans.csv --update
      rulegen evaluate loans.rules loans.csv --by region
      rulegen evaluate policy.rules log.csv --errors overrides.csv
    """
    from rulegen.tables import ReadOptions, read_cells

    rules = load(rules_path)
    extra = {name: options.pop(name) for name in ("by", "period", "positive", "errors")}
    if extra["errors"] == "-":
        raise click.UsageError("--errors takes a file, since the figures go to standard output.")
    refuse_to_overwrite(extra["errors"], rules_path, source)
    with showing_progress():
        status("Counting the rows that reach each rule")
        if update:
            if isinstance(source, str):
                source = read_cells(source, ReadOptions(**reading))  # standard input can be read only once
            before, rules = rules, rules.recount(source, **options, **reading)
        result = rules.evaluate(source, **options, **extra, **reading)
    if update:
        if read_text(rules_path) != str(before):
            raise RulegenError(f"{rules_path} changed while its rules were being counted. Run this again.")
        if str(rules) != str(before):
            rules.save(rules_path)
    tell(result.notes)
    emit_result(result, as_json)
    if update:
        tell(_changes(rules_path, before.program, rules.program))


def _changes(path: str, before: Program, after: Program) -> Iterator[str]:
    changed = [name for name, each in after.decisions.items() if each != before.decisions[name]]
    yield f"Recounted {', '.join(map(repr, changed))} in {path}." if changed else f"{path} was up to date."
    for name in after.decisions:
        if is_stale(after, name):
            yield f"The counts of {name!r} are stale. Recount them with --decision and, if need be, --target."
