"""Lay out generated code: a group takes one line if it fits, and otherwise breaks at its breaks."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

_LONGEST_LINE = 120


class Break(NamedTuple):
    """`flat` on one line (None forbids that), or else `end`, a new line `steps` further in, and `start`.

    One that `fills` stays flat, even in a broken group, as long as what follows fits the line.
    """

    flat: str | None = " "
    steps: int = 0
    end: str = ""
    start: str = ""
    fills: bool = False


class Group:
    """Groups may share parts, so `size` and the depths tell what the text would come to before it is written.

    `nests` is how many levels the group adds to `depth`, and `cases` how many of them are SQL's CASE.
    """

    __slots__ = ("case_depth", "depth", "flat", "items", "size")

    def __init__(self, *items: "Code | Break", nests: int = 0, cases: int = 0) -> None:
        self.items = items
        flats: list[str] = []
        size = depth = case_depth = 0
        for item in items:
            flat = item if isinstance(item, str) else item.flat
            if isinstance(item, Group):
                size += item.size
                depth, case_depth = max(depth, item.depth), max(case_depth, item.case_depth)
            elif flat:
                size += len(flat)
            if flat is not None:
                flats.append(flat)
        self.size: int = size
        self.depth: int = depth + nests
        self.case_depth: int = case_depth + cases
        self.flat: str | None = "".join(flats) if size <= _LONGEST_LINE and len(flats) == len(items) else None


Code: TypeAlias = str | Group


def joined(parts: Iterable[Code], *between: Code | Break) -> list[Code | Break]:
    return [item for part in parts for item in (*between, part)][len(between) :]


def chain(operator: str, parts: Iterable[Code], steps: int = 0, fills: bool = False) -> Group:
    """Parts with an operator between them, which leads each further line."""
    space = Break(steps=steps, fills=fills)
    first, *others = parts
    return Group(first, *(item for part in others for item in (space, Group(f"{operator} ", part))))


def bracketed(
    head: str, parts: Iterable[Code], tail: str = ")", last_comma: str = "", fills: bool = False
) -> Group:
    """Parts with commas between them, on one line or else on a line each, unless it `fills` its lines."""
    inside = joined(parts, ",", Break(steps=1, fills=fills))
    return Group(head, Break("", 1), *inside, Break("", end=last_comma), tail, nests=1)


def within_rank(rank: int, code: Code, own: int) -> Code:
    """Add parentheses if the code's `own` precedence is below the `rank` that its place requires."""
    return bracketed("(", [code]) if own < rank else code


def texts_in(code: Code) -> Iterator[str]:
    """The pieces of text that the code was built from, in no order."""
    pending: list[Code | Break] = [code]
    while pending:
        if isinstance(item := pending.pop(), Group):
            pending += item.items
        elif isinstance(item, str):
            yield item


def render(code: Code, width: int, step: str, steps: int = 0) -> str:
    """The text, with every line but the first already indented by at least `steps`."""
    lines = [step * steps]

    def fits(code: Code | Break, following: int) -> bool:
        flat = code if isinstance(code, str) else code.flat
        return flat is not None and len(lines[-1]) + len(flat) + following <= width

    def broken(group: Group, steps: int, following: int) -> Iterator[tuple[Code, int, int]]:
        """Make the group's breaks, and give its other items in turn."""
        current = steps
        for at, item in enumerate(group.items):
            if not isinstance(item, Break):
                yield item, current, _rest_of_line(group, at, following)
            elif item.fills and fits(group.items[at + 1], 1 + _rest_of_line(group, at + 1, following)):
                lines[-1] += item.flat or ""
            else:
                current = steps + item.steps
                lines[-1] += item.end
                lines.append(step * current + item.start)

    # A stack in place of recursion, since a long chain of lets nests deeply.
    stack = [iter([(code, steps, 0)])]
    while stack:
        for item, indent, following in stack[-1]:
            if isinstance(item, str):
                lines[-1] += item
            elif fits(item, following):
                lines[-1] += item.flat or ""
            else:
                stack.append(broken(item, indent, following))
                break
        else:
            stack.pop()
    return "\n".join(lines)[len(step) * steps :]


def _rest_of_line(group: Group, at: int, following: int) -> int:
    """How much text must still fit on the line after the item `at`. A comment at its end may overhang."""
    length = 0
    for index in range(at + 1, len(group.items)):
        item = group.items[index]
        if not isinstance(item, str):
            return length + (len(item.end) if isinstance(item, Break) and item.flat is not None else 0)
        length += len(item)
    return length + following
