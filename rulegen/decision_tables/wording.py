"""Keep the wording of conditions and examples, which a table cannot show, through a round trip.

A row does not say in which order its tests were written, or whether `<= 5` was `not (x > 5)`. A hidden sheet
has that as a template, under a digest of the row. A template holds no name and no value, and the import takes
it only if the result fills the very same cells.
"""

import hashlib
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from rulegen.decision_tables.cell_writer import condition_cells
from rulegen.decision_tables.notation import BACKTICKED, QUOTED
from rulegen.decision_tables.subjects import ColumnSubject, subjects_of
from rulegen.errors import RulegenError
from rulegen.language.parser import parse
from rulegen.language.phrases import settings_text
from rulegen.language.writer import condition_text, write
from rulegen.model import Decision, Example, Program, Rule, Value

SOURCE, EXAMPLE_PLACES = "source", "examples"
_TOKEN = re.compile(rf"{QUOTED}|{BACKTICKED}|\$?[^\s(),{{}}\"`$]+")
_SYNTAX = re.compile(
    r"[<>=!]+|and|or|not|in|is|missing|true|false|does|contains?|starts?|ends?|with|example|gives"
)


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def wording_rows(program: Program) -> Iterator[tuple[str, str]]:
    """The hidden sheet. It also tells the import which .rules file the workbook was exported from."""
    yield SOURCE, digest_of(write(program))
    places = (str(at) for at, each in enumerate(program.statements) if isinstance(each, Example))
    yield EXAMPLE_PLACES, " ".join([*places, str(len(program.statements))])
    subjects = subjects_of(program)
    for part in _parts(program):
        text = _text(part)
        numbers = {word: f"${at}" for at, word in enumerate(_words(text))}
        yield _key(part, subjects), _substituted(text, numbers)


def reworded(program: Program, text: str, rows: Iterable[tuple[str, str]]) -> Program:
    """`program`, which was parsed from `text`, with the wording of each row that is as it was exported.

    In `text`, each example has one line, and each condition the line after the start of its rule.
    """
    templates: dict[str, deque[str]] = defaultdict(deque)
    for key, template in rows:
        templates[key].append(template)
    subjects, lines, is_changed = subjects_of(program), text.split("\n"), False
    for part in _parts(program) if templates else ():
        if queue := templates[_key(part, subjects)]:
            shown, template = _text(part), queue.popleft() if len(queue) > 1 else queue[0]
            wording = _substituted(template, {f"${at}": word for at, word in enumerate(_words(shown))})
            if wording != shown:
                lines[part.place.line - isinstance(part, Example)], is_changed = wording, True
    try:
        return _with_equivalents(program, parse("\n".join(lines)), subjects) if is_changed else program
    except (RulegenError, ValueError):  # the hidden sheet was edited
        return program


def _with_equivalents(shown: Program, worded: Program, subjects: Mapping[str, ColumnSubject]) -> Program:
    """Take nothing from `worded` but conditions and examples that fill the same cells as the shown ones."""

    def is_same(old: Rule | Example, new: Rule | Example) -> bool:
        return _cells(old, subjects) == _cells(new, subjects)

    def rule(old: Rule, new: Rule) -> Rule:
        return replace(old, condition=new.condition) if new != old and is_same(old, new) else old

    if worded.types != shown.types:
        return shown
    statements = list(shown.statements)
    for at, (old, new) in enumerate(zip(shown.statements, worded.statements, strict=True)):
        if isinstance(old, Decision) and isinstance(new, Decision):
            statements[at] = replace(
                old, rules=tuple(rule(*x) for x in zip(old.rules, new.rules, strict=True))
            )
        elif isinstance(new, Example) and isinstance(old, Example) and is_same(old, new):
            statements[at] = replace(new, place=old.place)
    return replace(shown, statements=tuple(statements))


def _parts(program: Program) -> list[Rule | Example]:
    return [*(rule for each in program.decisions.values() for rule in each.rules), *program.examples]


def _text(part: Rule | Example) -> str:
    if isinstance(part, Rule):
        return condition_text(part.condition)
    given, expected = (", ".join(_assignments(side)) for side in (part.given, part.expected))
    return f"example {given} gives {expected}"


def _assignments(side: Iterable[tuple[str, Value | None]]) -> list[str]:
    return [settings_text({name: value}) for name, value in side]


def _substituted(text: str, words: Mapping[str, str]) -> str:
    return _TOKEN.sub(lambda word: words.get(word[0], word[0]), text)


def _words(text: str) -> list[str]:
    """The names and values in a text, which are the same however it is worded."""
    return sorted({word for word in _TOKEN.findall(text) if not _SYNTAX.fullmatch(word)})


def _cells(part: Rule | Example, subjects: Mapping[str, ColumnSubject]) -> object:
    if isinstance(part, Example):
        return sorted(_assignments(part.given)), sorted(_assignments(part.expected))
    cells = condition_cells(part.condition, subjects)
    return sorted(cells.by_name.items()), cells.other


def _key(part: Rule | Example, subjects: Mapping[str, ColumnSubject]) -> str:
    return digest_of(ascii(_cells(part, subjects)))[:8]
