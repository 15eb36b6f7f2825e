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
    "dates": {"type": click.Choice(["dmy", "mdy"]), "help": "Whether the day or the month comes first."},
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
