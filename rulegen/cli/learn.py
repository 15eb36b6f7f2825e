"""The `rulegen learn` command."""

from pathlib import Path
from typing import Any

import click

from rulegen.cli.common import Command, in_group, json_option, option_group, subcommand
from rulegen.cli.printing import emit, emit_json, showing_progress, tell
from rulegen.cli.reading import reading_options, source_argument
from rulegen.files import refuse_other_kind, refuse_to_overwrite, write_text
from rulegen.learners.options import HELP_GROUPS
from rulegen.learners.pipeline.header import refuse_to_lose_edits


def learning_options(command: Command) -> Command:
    for title, schema in reversed(HELP_GROUPS.items()):
        command = option_group(schema, title, title)(command)
    return command


@subcommand
@source_argument
@click.option("--target", "-t", metavar="COL", required=True, help="The column to predict.")
@click.option("--output", "-o", metavar="FILE", help="The .rules file to write. Without it, print the rules.")
@click.option("--force", is_flag=True, help="Replace the file even if it was edited.")
@in_group("Held-out rows")(
    "--folds",
    metavar="N",
    type=click.IntRange(0),
    help="Folds for the held-out estimate: 5, or 1 on a large table or with --time. 0 skips it.",
)
@json_option
@learning_options
@reading_options
def command(
    source: Any,
    target: str,
    output: str | None,
    force: bool,
    folds: int | None,
    as_json: bool,
    reading: dict[str, Any],
    **groups: dict[str, Any],
) -> None:
    """Learn rules that give the target column from the others.

    The rules go to standard output or --output. A summary follows, with their figures on held-out rows.

    \b
    Example:
      rulegen learn loans.csv --target status -o loans.rules
      rulegen learn loans.csv --target status --max-rules 5 --cost bad=4 --ignore name
      rulegen learn loans.csv --target status --method points
    """
    options = {name: value for group in groups.values() for name, value in group.items()}
    tree = options.get("tree")
    output = None if output == "-" else output
    for path in filter(None, (output, tree)):
        refuse_to_overwrite(path, source, options.get("keep"))
    refuse_other_kind(tree, [".dot", ".gv"])
    if output and tree and Path(output).resolve() == Path(tree).resolve():
        raise click.UsageError("--output and --tree name the same file.")
    if output and not force:
        refuse_to_lose_edits(output)

    from rulegen.learning import Trainer

    with showing_progress():
        trainer = Trainer(source, target, **options, **reading)
        rules = trainer.learn()
    if options.get("trace"):
        tell([rules.workings.get("trace", "").rstrip("\n")])
    if tree is not None and "tree" in rules.workings:
        write_text(tree, rules.workings["dot" if Path(tree).suffix.lower() in (".dot", ".gv") else "tree"])
    elif tree is not None:
        tell([f"No tree was grown, so {tree} was not written."])
    if output and not force:
        refuse_to_lose_edits(output)  # once more, since learning may have taken minutes
    if output or not as_json:
        emit(str(rules), output)
    tell(rules.notes)
    summary = rules.summary
    if folds != 0 and not trainer.data.has_one_class:
        with showing_progress():
            estimate = trainer.estimate(folds)
        tell(estimate.notes)
        summary = summary.with_estimate(estimate)  # type: ignore[arg-type]  # both are of the target's kind
    if as_json:
        emit_json(summary.to_dict() | {"notes": rules.notes, "output": output, "text": str(rules)})
    else:
        tell([str(summary)])
