"""The `rulegen import` command."""

import click

from rulegen.cli.printing import emit, tell
from rulegen.files import refuse_other_kind, refuse_to_overwrite


@click.command("import")
@click.argument("workbook", metavar="WORKBOOK")
@click.option("-o", "--output", metavar="FILE", help="Where to write the rules, if not to standard output.")
@click.option("--sheet", metavar="NAME", help="The sheet with the decision table, if several have a table.")
@click.option("--force", is_flag=True, help="Replace FILE even if the workbook was not exported from it.")
def command(workbook: str, output: str | None, sheet: str | None, force: bool) -> None:
    """Read rules from the decision tables of an .xlsx workbook.

    The workbook is one that `export --to xlsx` wrote, edited or not, or a plain table typed by hand: a column
    for each input and one for the answer, a row for each rule, and a last row with no conditions.

    \b
    Example:
      rulegen import loans.xlsx -o loans.rules
    """
    from rulegen.decision_tables.importing import import_file

    refuse_to_overwrite(output, workbook)
    refuse_other_kind(output, [".rules"])
    imported = import_file(workbook, sheet)
    if output not in (None, "-") and not force:
        imported.refuse_to_lose_edits(str(output))
    emit(imported.text, output)
    tell(imported.notes)
