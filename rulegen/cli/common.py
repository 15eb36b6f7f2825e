"""The options that several commands share, and their groups in --help."""

import re
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import click

from rulegen.options import specs_of

Command = Callable[..., Any]


def _only_one(context: click.Context, parameter: click.Parameter, names: tuple[str, ...]) -> str | None:
    if len(names) > 1:
        raise click.BadParameter("this command takes one decision at a time.")
    return names[0] if names else None


rules_argument = click.argument("rules_path", metavar="RULES")
decision_option = click.option(
    "--decision",
    metavar="NAME",
    multiple=True,
    callback=_only_one,
    help="The decision to use, if the file has several.",
)
decisions_option = click.option(
    "--decision",
    metavar="NAME",
    multiple=True,
    callback=lambda _, __, names: list(names) if names[1:] else next(iter(names), None),
    help="The decision to use, if the file has several. May be repeated.",
)
target_option = click.option(
    "--target", "-t", metavar="COL", help="The column of outcomes, if its name is not the decision's."
)
weights_option = click.option("--weights", metavar="COL", help="The column with each row's weight.")
frequency_option = click.option(
    "--frequency", metavar="COL", help="The column with the number of cases in each row."
)
period_option = click.option(
    "--period", metavar="LENGTH", help="Group dates by day, week, month, quarter or year."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


_LAST_GROUPS = ("Held-out rows", "Reading the table", "Reading a database")


class GroupedOption(click.Option):
    def __init__(self, *names: Any, group: str, **settings: Any) -> None:
        super().__init__(*names, **settings)
        self.group = group


class GroupedCommand(click.Command):
    """A command whose --help lists each group of options under its own heading."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups: dict[str, list[tuple[str, str]]] = {"Options": []}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                words, meaning = record
                meaning = re.sub(r"\s+\[x>=\d+\]$", "", meaning)  # drop click's note of a range
                groups.setdefault(getattr(parameter, "group", "Options"), []).append((words, meaning))
        for title in sorted(
            groups, key=lambda title: _LAST_GROUPS.index(title) if title in _LAST_GROUPS else -1
        ):
            with formatter.section(title):
                formatter.write_dl(groups[title])


def subcommand(function: Command) -> click.Command:
    return click.command(cls=GroupedCommand)(function)


def in_group(title: str) -> Callable[..., Callable[[Command], Command]]:
    """`click.option`, for the options under one heading of --help."""
    return partial(click.option, cls=GroupedOption, group=title)


def option_group(schema: type, title: str, keyword: str) -> Callable[[Command], Command]:
    """Add a dataclass's options to a command, which gets those that were given as one dict, `keyword`."""
    specs = specs_of(schema)

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gathered(**given: Any) -> Any:
            values = {name: given.pop(name) for name in specs}
            chosen = {name: value for name, value in values.items() if value not in (None, ())}
            return command(**{keyword: chosen}, **given)

        for name, spec in reversed(specs.items()):
            settings: dict[str, Any] = {"metavar": spec.metavar, "multiple": isinstance(spec.default, tuple)}
            if isinstance(spec.default, bool):
                settings = {"is_flag": True, "flag_value": not spec.default, "default": None}
            elif spec.choices or spec.least is not None:
                settings["type"] = click.Choice(spec.choices) if spec.choices else click.IntRange(spec.least)
            in_group(title)(spec.flag(name), name, help=spec.help, **settings)(gathered)
        return gathered

    return decorate
