"""The arguments and options of every command that reads a table."""

from functools import wraps
from typing import Any

import click

from rulegen.cli.common import Command, in_group, option_group
from rulegen.read_options import ReadOptions

_database_option = in_group("Reading a database")
reading_options = option_group(ReadOptions, "Reading the table", "reading")


def source_argument(command: Command, required: bool = True) -> Command:
    """Add TABLE, and the options that name a database in its place. The command gets either as `source`."""

    @click.argument("source", metavar="[TABLE]", required=False)
    @_database_option(
        "--db", metavar="URL", help="Read from a database, at this SQLAlchemy URL, in place of TABLE."
    )
    @_database_option("--table", "db_table", metavar="NAME", help="The table or view to read, with --db.")
    @_database_option("--query", metavar="SQL", help="The SELECT to read, with --db.")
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
