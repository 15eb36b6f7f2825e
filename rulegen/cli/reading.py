"""The options of every command that reads a table."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

Command = Callable[..., Any]

_OPTIONS: dict[str, dict[str, Any]] = {
    "sheet": {"metavar": "NAME", "help": "The workbook's sheet that holds the table."},
    "encoding": {"metavar": "NAME", "help": "The text's encoding, such as cp1252, if it is not UTF-8."},
    "separator": {"metavar": "CHAR", "help": "What parts the cells, such as ';' or tab."},
    "header_row": {"metavar": "N", "type": click.IntRange(1), "help": "The row with the column names."},
    "skip_row": {"metavar": "N", "type": click.IntRange(1), "multiple": True, "help": "A row to leave out."},
    "missing": {"metavar": "TEXT", "multiple": True, "help": "A further word that stands for a blank."},
    "decimal": {"type": click.Choice(["point", "comma"]), "help": "The decimal mark, where it is unclear."},
    "dates": {"type": click.Choice(["dmy", "mdy", "ymd"]), "help": "The order in a date, if unclear."},
    "exact_text": {
        "is_flag": True,
        "default": None,
        "help": "Keep values apart that differ in case or spaces.",
    },
}


def reading_options(command: Command) -> Command:
    """Add the table options. The command gets those that were given as `reading`, for `ReadOptions`."""

    @wraps(command)
    def gathered(**given: Any) -> Any:
        values = {name: given.pop(name) for name in _OPTIONS}
        return command(
            reading={name: each for name, each in values.items() if each not in (None, ())}, **given
        )

    for name, settings in reversed(_OPTIONS.items()):
        click.option(f"--{name.replace('_', '-')}", **settings)(gathered)
    return gathered


def source_argument(command: Command, required: bool = True) -> Command:
    """Add TABLE, and the options that name a database in its place. The command gets either as `source`."""

    @click.argument("source", metavar="[TABLE]", required=False)
    @click.option(
        "--db", metavar="URL", help="Read from a database, at this SQLAlchemy URL, in place of TABLE."
    )
    @click.option("--table", "db_table", metavar="NAME", help="The table or view to read, with --db.")
    @click.option("--query", metavar="SQL", help="The SELECT to read, with --db.")
    @wraps(command)
    def chosen(source: Any, db: str | None, db_table: str | None, query: str | None, **given: Any) -> Any:
        if db is not None and source is not None:
            raise click.UsageError("Give TABLE or --db, not both.")
        if db is not None:
            from rulegen.remote.database import Database

            source = Database(db, db_table, query)
        elif db_table is not None or query is not None:
            raise click.UsageError(
                "--table and --query go with --db URL. Give a file as TABLE, with no option."
            )
        elif source is None and required:
            raise click.UsageError("Missing argument 'TABLE': a file, - for standard input, or --db URL.")
        return command(source=source, **given)

    return chosen


def optional_source_argument(command: Command) -> Command:
    return source_argument(command, required=False)
