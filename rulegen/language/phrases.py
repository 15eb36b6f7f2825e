"""Rules, statements and rows as short phrases, for explanations and findings."""

from collections.abc import Iterable, Mapping

from rulegen.language.spelling import name_text, value_text
from rulegen.language.writer import condition_text, outcome_text
from rulegen.model import ALWAYS, Decision, Input, Let, Rule, Term, Value


def settings_text(values: Mapping[str, Value | None]) -> str:
    """Values as an `example` would set them."""
    return ", ".join(f"{name_text(name)} = {value_text(value)}" for name, value in values.items())


def class_text(value: Value | None) -> str:
    """`"bad"` or `class 1`. Beside counts and shares, a bare number would be taken for one of them."""
    return f"class {value_text(value)}" if is_number(value) else value_text(value)


def class_sizes_text(sizes: Iterable[tuple[Value, int]]) -> str:
    """`40 "bad", 60 "good"` or `40 of class 1, 60 of class 0`."""
    return ", ".join(f"{rows:,} {'of ' * is_number(value)}{class_text(value)}" for value, rows in sizes)


def is_number(value: Value | None) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def statement_name(statement: Input | Let | Term | Decision) -> str:
    """`input age` or `term age is young`."""
    term = f" is {name_text(statement.term)}" if isinstance(statement, Term) else ""
    return f"{type(statement).__name__.lower()} {name_text(statement.name)}{term}"


def branch_text(name: str) -> str:
    """`rule r1`, `rule 2`, `else` or `start`."""
    return name if name in ("else", "start") else f"rule {name if name.isdecimal() else name_text(name)}"


def rule_text(rule: Rule, default: str = "else") -> str:
    """A rule on one line, without its name and counts. `default` is the word for one with no condition."""
    lead = default if rule.condition == ALWAYS else f"if {condition_text(rule.condition)} then"
    reason = "" if rule.reason is None else f" because {value_text(rule.reason)}"
    return f"{lead} {outcome_text(rule)}{reason}"
