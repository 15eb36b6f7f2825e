"""The `rulegen export` command."""

from collections.abc import Iterator
from typing import Any

import click

from rulegen.cli.common import decisions_option, in_group, rules_argument, subcommand
from rulegen.cli.printing import emit, tell
from rulegen.cli.reading import reading_options
from rulegen.exporters.registry import FILE_TARGETS, TARGETS, FileTarget, Target
from rulegen.files import refuse_other_kind, refuse_to_overwrite
from rulegen.model import Program
from rulegen.read_options import ReadOptions
from rulegen.ruleset import RuleSet, load

_sql_option = in_group("SQL and dbt")
_ALL: dict[str, Target | FileTarget] = {**TARGETS, **FILE_TARGETS}


@subcommand
@rules_argument
@click.argument("source", metavar="[TABLE]", required=False)
@click.option("--to", type=click.Choice(list(_ALL)), required=True, help="The language or format.")
@click.option("-o", "--output", metavar="FILE", help="Where to write it, if not to standard output.")
@decisions_option
@click.option("--reasons", type=int, metavar="N", help="Also give the N main reasons, as `run` does.")
@click.option(
    "--prefix", metavar="TEXT", help="In SQL, dbt and PMML, put this before the added columns' names."
)
@_sql_option("--dialect", type=click.Choice(TARGETS["sql"].dialects), help="The engine, if not standard SQL.")
@_sql_option("--table", metavar="NAME", help="Write a SELECT of this table's columns, prediction and rule.")
@_sql_option("--db", metavar="URL", help="Read that table's types here, and write only the casts they need.")
@_sql_option("--view", metavar="NAME", help="Make a view of that SELECT.")
@_sql_option("--proba", is_flag=True, help="Add a column for each label's probability.")
@_sql_option("--reason", is_flag=True, help="Add a column for the rule's reason.")
@reading_options
def command(
    rules_path: str,
    source: str | None,
    to: str,
    output: str | None,
    decision: str | list[str] | None,
    reading: dict[str, Any],
    **options: Any,
) -> None:
    """Write the rules as standalone code, PMML, a dbt model or an Excel workbook.

    The Python needs only the standard library, and the JavaScript is an ES module with no dependencies.
    The SQL is one CASE expression, or with --table a SELECT.
    A dbt model selects from the model that --table names, and gets the file's examples as unit tests.
    `rulegen import` reads a workbook back.
    Given a file TABLE, it says which of its cells need cleaning that the export lacks.

    \b
    Examples:
      rulegen export loans.rules loans.csv --to python -o loan_rules.py
      rulegen export loans.rules --to javascript --reasons 3 -o loan_rules.mjs
      rulegen export loans.rules --to sql --dialect postgres --table loans --view scored_loans
      rulegen export loans.rules --to dbt --dialect duckdb --table stg_loans -o models/scored_loans.sql
      rulegen export loans.rules --to xlsx -o loans.xlsx
    """
    target = _ALL[to]
    given = {name: value for name, value in options.items() if value not in (None, False)}
    if stray := [name for name in given if name not in target.options]:
        takers = " or ".join(name for name, each in _ALL.items() if stray[0] in each.options)
        raise click.UsageError(f"--{stray[0]} is an option of --to {takers}.")
    if source is None and reading.keys() - {"exact_text"}:
        raise click.UsageError("The options for reading a table go with a TABLE.")
    if source is not None and to == "xlsx":
        raise click.UsageError("A workbook holds the rules alone, and takes no TABLE.")
    if isinstance(target, FileTarget) and output in (None, "-"):
        raise click.UsageError(
            f"--to {to} writes to a file. Name it with -o, as in -o loans{target.extension}."
        )
    refuse_to_overwrite(output, rules_path, source)
    refuse_other_kind(output, [target.extension])
    rules = load(rules_path)
    if reading.get("exact_text"):
        rules = RuleSet(rules.program.with_exact_text())
    program, is_sql = rules.program, "dialect" in target.options
    # A workbook holds the whole file, unless decisions are named.
    needed = program if to == "xlsx" and not decision else program.needed_by(program.chosen(decision))
    notes = list(_sql_notes(needed, given) if is_sql else ())
    if source is not None:
        from rulegen.verify.cleaning import cleaning_notes

        notes += cleaning_notes(needed, source, ReadOptions(**reading), sql=is_sql)
    if isinstance(target, FileTarget):
        notes += target.save(program, output, decision=decision, **given)
    else:
        emit(rules.export(to, decision=decision, **given), output)
    tell(notes)


def _sql_notes(program: Program, options: dict[str, Any]) -> Iterator[str]:
    if not options.keys() & {"dialect", "db"}:
        yield (
            "This is standard SQL, for SQLite, DuckDB and PostgreSQL. Name the --dialect for another engine, "
            "or for SQL that takes more types of column and has the engine's own functions."
        )
    if "table" not in options and (program.lets or program.terms or len(program.decisions) > 1):
        yield "With --table and --dialect, each let, term and earlier decision is worked out once, by name."
