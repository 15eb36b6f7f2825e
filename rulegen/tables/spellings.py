"""Values that differ only in letter case, outer spaces or Unicode form are one value."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from rulegen.interpreter.cells import spelling_key as spelling_key
from rulegen.model import (
    And,
    Compare,
    Condition,
    Decision,
    Input,
    Literal,
    Member,
    Not,
    Or,
    Program,
    Reference,
    Statement,
    Value,
    member,
)

# For each column, the spellings of each value that has several, the value itself first.
Spellings = Mapping[str, Mapping[str, tuple[str, ...]]]


def group_spellings(texts: Sequence[str], rows: Iterable[int], trim: bool) -> dict[str, tuple[str, ...]]:
    """Each value with several spellings. It takes the commonest, without outer spaces if `trim`."""
    keys = list(map(spelling_key, texts))
    if len(set(keys)) == len(keys) and not (trim and any(text != text.strip() for text in texts)):
        return {}
    groups = defaultdict(list)
    for key, text, count in zip(keys, texts, rows, strict=True):
        groups[key].append((-count, text != text.strip(), text))
    found = {}
    for key, group in groups.items():
        seen = [text for *_, text in sorted(group)]
        spellings = tuple(dict.fromkeys([seen[0].strip() if trim else seen[0], *seen]))
        if len(spellings) > 1 and key:
            found[spellings[0]] = spellings
    return found


def known_as(texts: Sequence[str], known: Sequence[str]) -> dict[str, str]:
    """Those of the texts that are a further spelling of a known value, each with that value."""
    by_key = {spelling_key(value): value for value in reversed(known)} if texts else {}
    exact = set(known)
    meant = {
        text: text.strip() if text.strip() in exact else by_key.get(spelling_key(text)) for text in texts
    }
    return {text: value for text, value in meant.items() if value is not None and text not in exact}


def with_spellings(program: Program, spellings: Spellings) -> Program:
    """List every spelling in the tests and the known values, so that exact comparison agrees."""
    if not spellings.keys() & program.inputs.keys():
        return program

    def spelled(name: str, values: Iterable[Value]) -> tuple[Value, ...]:
        own = spellings.get(name, {}) if name in program.inputs else {}
        lists = (own.get(value, (value,)) if isinstance(value, str) else (value,) for value in values)
        return tuple(dict.fromkeys(each for listed in lists for each in listed))

    def rewritten(condition: Condition) -> Condition:
        match condition:
            case Compare(Reference(name), "=" | "!=" as op, Literal(value)) if (
                len(values := spelled(name, [value])) > 1
            ):
                return member(name, values, negated=op == "!=")
            case Member(Reference(name), values):
                return replace(condition, values=spelled(name, values))
            case And(parts) | Or(parts):
                return replace(condition, parts=tuple(map(rewritten, parts)))
            case Not(part):
                return Not(rewritten(part))
        return condition

    def restated(statement: Statement) -> Statement:
        if isinstance(statement, Input):
            return replace(statement, known=spelled(statement.name, statement.known))
        if isinstance(statement, Decision):
            rules = (replace(rule, condition=rewritten(rule.condition)) for rule in statement.rules)
            return replace(statement, rules=tuple(rules))
        return statement

    return replace(program, statements=tuple(map(restated, program.statements)))
