"""The `rulegen consult` command."""

import sys
from collections.abc import Sequence
from contextlib import suppress

import click

from rulegen.cli.assignments import read_assignments, typed_value
from rulegen.cli.common import decision_option, json_option, rules_argument
from rulegen.cli.printing import emit_result, tell
from rulegen.errors import RulegenError, TableError
from rulegen.explain.consult import Consultation, Question
from rulegen.interpreter.inputs import CellReader, cell_readers
from rulegen.language.spelling import value_text
from rulegen.model import Type, Value
from rulegen.ruleset import load
from rulegen.text import listed, one_line

_FORMS = {
    Type.NUMBER: "a number",
    Type.INTEGER: "a whole number",
    Type.BOOLEAN: "yes or no",
    Type.DATE: "YYYY-MM-DD",
    Type.DATETIME: "YYYY-MM-DD HH:MM",
    Type.TIME: "HH:MM",
}
_MAX_CHOICES = 20


@click.command()
@rules_argument
@click.argument("assignments", metavar="[NAME=VALUE]...", nargs=-1)
@decision_option
@json_option
def command(rules_path: str, assignments: tuple[str, ...], decision: str | None, as_json: bool) -> None:
    """Ask only the questions that can still change the answer, then explain it.

    Answer `unknown` to leave an input missing, or `why` to see the rule that is being tried. NAME=VALUE
    answers in advance. Questions go to standard error, and answers may be piped in, one to a line.

    \b
    Examples:
      rulegen consult loans.rules
      printf '20000\\nunknown\\n' | rulegen consult loans.rules job=fixed
    """
    program = load(rules_path).program
    consultation = Consultation(program, decision, read_assignments(program, assignments))
    question = consultation.question()
    if question is not None:
        tell(["Answer `unknown` if you do not know, or `why` to see why a question is asked.", ""])
    while question is not None:
        consultation.answer(question.name, _ask(question, cell_readers(program)[question.name]))
        if (question := consultation.question()) is None:
            tell([""])
    emit_result(consultation.explanation(), as_json)


def _ask(question: Question, read: CellReader) -> Value | None:
    while True:
        reply = _reply(question)
        word = "" if reply in question.choices else reply.casefold()
        if word == "why":
            tell(f"  {line}" for line in question.why)
        elif word in ("unknown", "?"):
            return None
        else:
            try:
                return _parse_reply(reply, question, read)
            except TableError as error:
                tell([f"  {error}"])


def _reply(question: Question) -> str:
    choices = ", ".join(map(_choice_text, question.choices[:_MAX_CHOICES]))
    form = choices + ", ..." * (len(question.choices) > _MAX_CHOICES) or _FORMS.get(question.type, "text")
    try:
        line = _read_line(f"{one_line(question.text)} [{form}] ")
    except UnicodeDecodeError:
        raise RulegenError("The answers are not UTF-8 text.") from None
    except EOFError:
        tell([""])
        raise RulegenError(f"The answers ended before {question.name!r} was given.") from None
    return line.removeprefix("\ufeff").strip()


def _read_line(prompt: str) -> str:
    if sys.stdin and sys.stdin.isatty() and sys.stdout.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401  # with it, input() takes the arrow keys
        return input(prompt)
    click.echo(prompt, err=True, nl=False)
    if not (line := sys.stdin.readline() if sys.stdin else ""):
        raise EOFError
    if not sys.stdin.isatty():  # a terminal has already shown what was typed
        tell([one_line(line.strip())])
    return line


def _parse_reply(reply: str, question: Question, read: CellReader) -> Value | None:
    """A choice may be typed in any case, or by its first letters. Any other value takes quotes."""
    if not reply:
        raise TableError("Give a value, or `unknown`.")
    choices = [choice for choice in question.choices if isinstance(choice, str)]
    # What a cell would mean comes before a choice that merely starts with the reply.
    if choices and read(reply) not in (None, *choices) and (choice := _chosen(reply, choices)):
        return choice
    try:
        value = typed_value(read, reply)
    except TableError:
        raise TableError(f"{reply!r} is not {_FORMS[question.type]}.") from None
    if (
        question.choices
        and value is not None
        and value not in question.choices
        and not reply.startswith('"')
        and value not in read.named
    ):
        raise TableError(f"{reply!r} is not one of the choices. If you do mean it, put it in double quotes.")
    return value


def _chosen(reply: str, choices: Sequence[str]) -> str | None:
    folded = reply.casefold()
    for found in (
        [each for each in choices if each.strip().casefold() == folded],
        [each for each in choices if each.casefold().startswith(folded)],
    ):
        if len(found) == 1:
            return found[0]
        if found:
            raise TableError(f"That could be {listed(map(value_text, found), joint='or')}.")
    return None


def _choice_text(choice: Value) -> str:
    """Without quotes, unless they are needed to tell where it starts and ends."""
    text = value_text(choice)
    return choice if isinstance(choice, str) and text == f'"{choice.strip()}"' and "," not in text else text
