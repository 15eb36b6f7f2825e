"""The `rulegen explain` command."""

from typing import Any

import click

from rulegen.cli.assignments import read_assignments
from rulegen.cli.common import decision_option, json_option, rules_argument, subcommand
from rulegen.cli.printing import emit_result, tell
from rulegen.cli.reading import reading_options
from rulegen.errors import TableError
from rulegen.explain.single_row import explain
from rulegen.explain.why_not import why_not
from rulegen.language.spelling import name_text
from rulegen.model import Program
from rulegen.ruleset import load
from rulegen.text import listed


@subcommand
@rules_argument
@click.argument("assignments", metavar="[NAME=VALUE]...", nargs=-1)
@click.option("--table", metavar="TABLE", help="Take the case from this table. NAME=VALUE then changes it.")
@click.option("--row", metavar="N", type=click.IntRange(1), help="The row of the table: 1 is the first case.")
@click.option(
    "--why-not",
    "wanted",
    metavar="LABEL",
    help="Give the smallest changes that lead to LABEL or, for a number, to a bound such as '>= 600'.",
)
@click.option("--fixed", metavar="NAMES", multiple=True, help="Inputs that --why-not may not change.")
@click.option(
    "--most", metavar="N", type=click.IntRange(1), default=3, help="How many counterfactuals --why-not shows."
)
@decision_option
@json_option
@reading_options
def command(
    rules_path: str,
    assignments: tuple[str, ...],
    table: str | None,
    row: int | None,
    wanted: str | None,
    fixed: tuple[str, ...],
    most: int,
    decision: str | None,
    as_json: bool,
    reading: dict[str, Any],
) -> None:
    """Explain a case's prediction, or show the smallest changes that would give another.

    Give the case as NAME=VALUE, or as a row of a table. Inputs that are left out are missing.

    \b
    Examples:
      rulegen explain loans.rules income=20000 debt=9000 job=fixed
      rulegen explain loans.rules --table loans.csv --row 7 --why-not approve --fixed age,job
    """
    if (table is None) != (row is None):
        raise click.UsageError("--table and --row go together.")
    if fixed and wanted is None:
        raise click.UsageError("--fixed goes with --why-not LABEL.")
    whole = load(rules_path).program
    if reading.get("exact_text"):
        whole = whole.with_exact_text()
    program, case = whole.only(decision), read_assignments(whole, assignments)
    if table is not None and row is not None:
        case = _table_row(program, set(case), table, row, reading) | case
    if absent := [name for name in program.inputs if name not in case]:
        tell([f"Taken as missing, since no value was given: {listed(map(name_text, absent))}."])
    case = dict.fromkeys(absent) | case
    if wanted is None:
        emit_result(explain(program, case), as_json)
    else:
        names = [name for each in fixed for name in _names(whole, each)]
        emit_result(why_not(whole, case, wanted, names, decision, most=most), as_json)


def _names(program: Program, text: str) -> list[str]:
    return [text] if text in program.inputs else [name.strip() for name in text.split(",")]


def _table_row(
    program: Program, given: set[str], source: str, row: int, reading: dict[str, Any]
) -> dict[str, Any]:
    from rulegen.evaluation.source_rows import source_rows
    from rulegen.tables import ReadOptions, read_inputs

    wanted = (
        program
        if given.isdisjoint(program.inputs)
        else [each for name, each in program.inputs.items() if name not in given]
    )
    table = read_inputs(source, wanted, ReadOptions(**reading))
    tell(table.notes)
    rows = source_rows(table).tolist()
    if row - 1 not in rows:
        last = f"Its last is row {rows[-1] + 1:,}." if rows else "It has no rows."
        raise TableError(f"{table.name} has no case in row {row:,}. {last}")
    return table.row(rows.index(row - 1))
