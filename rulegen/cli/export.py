"""The `rulegen export` command."""

from typing import Any

import click

from rulegen.cli.common import decision_option, emit, rules_argument, tell
from rulegen.exporters.sql.dialects import DIALECTS
from rulegen.files import refuse_other_kind, refuse_to_overwrite
from rulegen.ruleset import load

_STANDARD_NOTE = (
    "This is standard SQL, for SQLite, DuckDB and PostgreSQL. For another engine, or for columns that "
    "ignore letter case, name the --dialect."
)
_REPEATING_NOTE = (
    "One expression repeats each let, term and earlier decision where it is used. "
    "With --table and --dialect, each is named once."
)


@click.command()
@rules_argument
@click.option("--to", "language", type=click.Choice(["python", "sql"]), required=True, help="The language.")
@click.option("-o", "--output", metavar="FILE", help="Where to write it, if not to standard output.")
@decision_option
@click.option("--dialect", type=click.Choice(list(DIALECTS)), help="The SQL engine, if not standard SQL.")
@click.option("--table", metavar="NAME", help="Write a SELECT of this table's columns, prediction and rule.")
@click.option("--view", metavar="NAME", help="Make a view of that SELECT.")
@click.option("--proba", is_flag=True, help="Add a column for each label's probability.")
@click.option("--reason", is_flag=True, help="Add a column for the rule's reason.")
@click.option("--prefix", metavar="TEXT", default="", help="Put this before the added columns' names.")
def command(rules_path: str, language: str, output: str | None, decision: str | None, **sql: Any) -> None:
    """Write the rules as standalone Python or SQL.

    The Python needs only the standard library. The SQL is one CASE expression, or with --table a SELECT.

    \b
    Examples:
      rulegen export loans.rules --to python -o loan_rules.py
      rulegen export loans.rules --to sql --dialect postgres --table loans --view scored_loans
    """
    given = [name for name, value in sql.items() if value]
    if language == "python" and given:
        raise click.UsageError(f"--{given[0]} is an option of --to sql.")
    refuse_to_overwrite(output, rules_path)
    refuse_other_kind(output, [".py" if language == "python" else ".sql"])
    rules = load(rules_path)
    if language == "python":
        emit(rules.to_python(decision=decision), output)
        return
    text, needed = rules.to_sql(decision=decision, **sql), rules.program.only(decision)
    emit(text, output)
    if sql["dialect"] is None:
        tell([_STANDARD_NOTE])
    if text.startswith("CASE") and (needed.lets or needed.terms or len(needed.decisions) > 1):
        tell([_REPEATING_NOTE])
