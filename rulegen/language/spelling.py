"""How names, values and sets are spelled."""

import json
import re
from collections.abc import Iterable
from datetime import date, datetime, time

from rulegen.errors import RulegenError
from rulegen.model import Value, number_text
from rulegen.text import one_line

RESERVED = re.compile(r"(and|or|not|in|is|if|then|else|missing|true|false|gives)\b")
_UNSEEN = re.compile(r"[^ -~]")


def name_text(name: str) -> str:
    if name.isidentifier() and not RESERVED.match(name):
        return name
    if "\n" in name or "\r" in name:
        raise RulegenError(f"The name {name!r} has a line break, which a .rules file cannot hold. Rename it.")
    return "`" + name.replace("`", "``") + "`"


def read_name(spelled: str) -> str:
    """The inverse of `name_text`."""
    return spelled[1:-1].replace("``", "`") if spelled.startswith("`") else spelled


def value_text(value: Value | None) -> str:
    if isinstance(value, str):
        # Escape what a reader could not see, such as a no-break space or a change of direction.
        return _UNSEEN.sub(_visible, json.dumps(value, ensure_ascii=False))
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, datetime | time):
        return value.isoformat(timespec="seconds" if value.second else "minutes")
    if isinstance(value, date):
        return value.isoformat()
    return "missing" if value is None else number_text(value)


def set_text(values: Iterable[Value], ordered: bool = False) -> str:
    return "{" + (" < " if ordered else ", ").join(map(value_text, values)) + "}"


def comment_text(text: str) -> str:
    """A comment that holds any text on its one line."""
    return "# " + one_line(text)


def _visible(match: re.Match[str]) -> str:
    return match[0] if match[0].isprintable() else json.dumps(match[0])[1:-1]
