"""The `rulegen fmt` command."""

import difflib

import click

from rulegen.cli.printing import emit, tell
from rulegen.files import write_text
from rulegen.language.formatting import formatted
from rulegen.language.parser import read_text_or_input


@click.command()
@click.argument("paths", metavar="RULES...", nargs=-1, required=True)
@click.option("--check", is_flag=True, help="Change nothing, and exit 1 if a file is not formatted.")
@click.option("--diff", is_flag=True, help="As --check, and print what would change.")
def command(paths: tuple[str, ...], check: bool, diff: bool) -> None:
    """Rewrite .rules files in the standard layout. Comments, meaning and seals stay as they are.

    With - for RULES, format standard input to standard output.

    \b
    Example:
      rulegen fmt loans.rules
      rulegen fmt --check policies/*.rules
    """
    unformatted = False
    for path in paths:
        text = read_text_or_input(path)
        tidy = formatted(text, path)
        if check or diff:
            if tidy != text:
                unformatted = True
                tell([f"{path} is not formatted."])
            if diff:
                lines = difflib.unified_diff(text.split("\n"), tidy.split("\n"), path, path, lineterm="")
                emit("".join(f"{line}\n" for line in lines))
        elif path == "-":
            emit(tidy)
        elif tidy != text:
            write_text(path, tidy)
            tell([f"Formatted {path}."])
    if unformatted:
        raise click.exceptions.Exit(1)
