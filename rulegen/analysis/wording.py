"""How explanations and findings put rules and rows into words, and into JSON."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from datetime import date
from typing import Any

from rulegen.language.words import name_text, value_text
from rulegen.language.writer import condition_text
from rulegen.model import ALWAYS, Rule, Value


def settings_text(values: Mapping[str, Value | None]) -> str:
    """Values as an `example` would set them."""
    return ", ".join(f"{name_text(name)} = {value_text(value)}" for name, value in values.items())


def listed(words: Iterable[str], most: int = 10, joint: str = "and") -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    *first, last = words
    if len(first) > most:
        first, last = first[:most], f"{len(first) + 1 - most:,} more"
    return f"{', '.join(first)} {joint} {last}" if first else last


def branch_text(name: str) -> str:
    """`rule r1`, `rule 2` or `else`."""
    return name if name == "else" else f"rule {name if name.isdecimal() else name_text(name)}"


def rule_text(rule: Rule) -> str:
    """A rule on one line, without its name and counts."""
    lead = "else" if rule.condition == ALWAYS else f"if {condition_text(rule.condition)} then"
    weight = "" if rule.weight == 1 else f" weight {value_text(rule.weight)}"
    reason = "" if rule.reason is None else f" because {value_text(rule.reason)}"
    return f"{lead} {value_text(rule.label)}{weight}{reason}"


def aligned(rows: Iterable[Sequence[str]]) -> list[str]:
    """Rows of cells as lines, in columns."""
    table = list(rows)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]


def plain(result: Any) -> Any:
    """A result as the lists, dicts and scalars of JSON."""
    if is_dataclass(result):
        return {each.name: plain(getattr(result, each.name)) for each in fields(result) if each.repr}
    if isinstance(result, Mapping):
        return {key: plain(value) for key, value in result.items()}
    if isinstance(result, tuple | list):
        return [plain(each) for each in result]
    if isinstance(result, date) or (isinstance(result, float) and math.isinf(result)):
        return value_text(result)
    return result


class Result:
    """What every analysis returns: a dataclass that prints for people and converts for programs."""

    def to_dict(self) -> dict[str, Any]:
        return dict(plain(self))
