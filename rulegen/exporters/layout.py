"""Lay out generated code: a group takes one line if it fits, and otherwise breaks at all of its breaks."""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

_LONGEST_LINE = 120


class Break(NamedTuple):
    """`flat` on one line (None forbids that), or else `end`, a new line `steps` further in, and `start`."""

    flat: str | None = " "
    steps: int = 0
    end: str = ""
    start: str = ""


class Group:
    """Groups may share parts, so `size` and `depth` tell what the text would come to before it is written."""

    __slots__ = ("depth", "flat", "items", "size")

    def __init__(self, *items: "Code | Break", nests: bool = False) -> None:
        self.items = items
        inner = [item for item in items if isinstance(item, Group)]
        flats = [item if isinstance(item, str) else item.flat for item in items]
        self.depth: int = nests + max((group.depth for group in inner), default=0)
        self.size: int = sum(len(flat) for flat in flats if flat)
        self.size += sum(group.size for group in inner if group.flat is None)
        fits = self.size <= _LONGEST_LINE and None not in flats
        self.flat: str | None = "".join(filter(None, flats)) if fits else None


Code: TypeAlias = str | Group


def joined(parts: Iterable[Code], *between: Code | Break) -> list[Code | Break]:
    return [item for part in parts for item in (*between, part)][len(between) :]


def chain(operator: str, parts: Iterable[Code], steps: int = 0) -> Group:
    """Parts with an operator between them, which leads each further line."""
    return Group(*joined(parts, Break(steps=steps), f"{operator} "))


def bracketed(head: str, parts: Iterable[Code], tail: str = ")", last_comma: str = "") -> Group:
    """Parts with commas between them, on one line or on a line each."""
    inside = joined(parts, ",", Break(steps=1))
    return Group(head, Break("", 1), *inside, Break("", end=last_comma), tail, nests=True)


def render(code: Code, width: int, step: str, steps: int = 0) -> str:
    """The text, with every line but the first already indented by at least `steps`."""
    lines = [step * steps]

    def write(code: Code, steps: int, following: int) -> None:
        if isinstance(code, str):
            lines[-1] += code
        elif code.flat is not None and len(lines[-1]) + len(code.flat) + following <= width:
            lines[-1] += code.flat
        else:
            current = steps
            for at, item in enumerate(code.items):
                if isinstance(item, Break):
                    current = steps + item.steps
                    lines[-1] += item.end
                    lines.append(step * current + item.start)
                else:
                    write(item, current, _rest_of_line(code, at, following))

    write(code, steps, 0)
    return "\n".join(lines)[len(step) * steps :]


def _rest_of_line(group: Group, at: int, following: int) -> int:
    """How much text must still fit on the line after the item `at`."""
    length = 0
    for index in range(at + 1, len(group.items)):
        item = group.items[index]
        if not isinstance(item, str):
            return length + (len(item.end) if isinstance(item, Break) else 0)
        length += len(item)
    return length + following
