"""rulegen learn"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from rulegen.cli.common import emit, emit_json, json_option, showing_progress, tell
from rulegen.cli.reading import Command, reading_options, source_argument
from rulegen.files import refuse_to_overwrite, write_text
from rulegen.learners.header import refuse_to_lose_edits
from rulegen.learners.methods import METHODS
from rulegen.learners.options import CHOICES

_COUNT: dict[str, Any] = {"metavar": "N", "type": click.IntRange(1)}
_COLUMNS: dict[str, Any] = {"metavar": "COL", "multiple": True}


def _costs(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> dict[str, float]:
    try:
        return {error: float(cost) for error, cost in (text.rsplit("=", 1) for text in texts)}
    except ValueError:
        raise click.BadParameter("write ACTUAL=COST or ACTUAL:SAID=COST, as in bad=5.") from None


def _choice(name: str, text: str) -> Callable[[Command], Command]:
    return click.option(f"--{name}", type=click.Choice(CHOICES[name]), help=text)


@click.command()
@source_argument
@click.option("--target", "-t", metavar="COL", required=True, help="The column with the answers.")
@click.option("--output", "-o", metavar="FILE", help="The .rules file to write. Without it, print the rules.")
@click.option("--force", is_flag=True, help="Replace the file even if it was edited.")
@click.option("--method", type=click.Choice(list(METHODS)), help="How to learn. The default is cover.")
@_choice("goal", "What to be good at. The default, auto, is accuracy unless that ignores one of two classes.")
@click.option("--positive", metavar="LABEL", help="The class that the rules describe.")
@click.option(
    "--cost",
    "costs",
    metavar="ACTUAL[:SAID]=N",
    multiple=True,
    callback=_costs,
    help="What an error costs, if not 1.",
)
@click.option("--weights", metavar="COL", help="The column with each row's weight.")
@_choice("detail", "Fewer rules, or more accurate ones.")
@click.option("--max-rules", **_COUNT, help="At most this many rules, not counting `else`.")
@click.option("--max-conditions", **_COUNT, help="At most this many conditions in a rule.")
@click.option("--min-support", **_COUNT, help="Each rule decides at least this many rows.")
@click.option("--ignore", **_COLUMNS, help="Columns to leave out: repeat it, or write a,b,c.")
@click.option("--include", **_COLUMNS, help="A column to use although it looks like an ID or free text.")
@click.option("--categorical", **_COLUMNS, help="A column whose numbers are codes, not amounts.")
@click.option("--keep", metavar="RULES", help="Hold this file's rules at the top, and learn the rest.")
@click.option("--no-derived", is_flag=True, help="cover: look for no ratios or differences of columns.")
@_choice("criterion", "textbook: how to choose the next test.")
@click.option("--max-depth", **_COUNT, help="Trees: at most this many tests on a path.")
@click.option("--no-prune", is_flag=True, help="c45, c50, fuzzy: keep the tree as it grew.")
@_choice("partition", "fuzzy: how to find each column's terms.")
@_choice("trees", "fuzzy: one tree for all classes, or one for each.")
@click.option("--type2", is_flag=True, help="fuzzy: learn how uncertain each term's ramps are.")
@click.option("--trace", is_flag=True, help="Not cover: show each step's candidates and their scores.")
@click.option(
    "--tree", metavar="FILE", help="Trees: save the tree as text, or as Graphviz if it ends in .dot."
)
@click.option(
    "--folds",
    metavar="N",
    type=click.IntRange(0),
    help="Folds for the held-out estimate: 5, or on a large table 1, a single split. 0 skips it.",
)
@reading_options
@json_option
def command(
    source: Any,
    target: str,
    output: str | None,
    force: bool,
    tree: str | None,
    folds: int | None,
    no_derived: bool,
    no_prune: bool,
    as_json: bool,
    reading: dict[str, Any],
    **options: Any,
) -> None:
    """Learn rules that give the target column from the others.

    The rules go to standard output or --output. A summary follows, with their accuracy on held-out rows.

    \b
    Example:
      rulegen learn loans.csv --target status -o loans.rules
      rulegen learn loans.csv --target status --max-rules 5 --cost bad=4 --ignore name
    """
    output = None if output == "-" else output
    for path in filter(None, (output, tree)):
        refuse_to_overwrite(path, source, options["keep"])
    if output and tree and Path(output).resolve() == Path(tree).resolve():
        raise click.UsageError("--output and --tree name the same file.")
    if output and not force:
        refuse_to_lose_edits(output)

    from rulegen.learning import Lesson

    options |= {"derived": not no_derived, "prune": not no_prune, "tree": tree is not None}
    with showing_progress():
        lesson = Lesson(source, target, **options, **reading)
        rules = lesson.learn()
    if options["trace"]:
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
    if folds != 0 and not lesson.study.has_one_class:
        with showing_progress():
            estimate = lesson.estimate(folds)
        tell(estimate.notes)
        summary = replace(summary, estimate=estimate)
    if as_json:
        emit_json(summary.to_dict() | {"notes": rules.notes, "output": output, "text": str(rules)})
    else:
        tell([str(summary)])
