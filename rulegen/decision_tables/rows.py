"""Separate the rows of a table from the comments between them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from rulegen.decision_tables.sheets import SheetCell, SheetGrid


@dataclass(frozen=True)
class TableRow:
    """`above` has the comments that stand over it, with an empty cell for an empty row after one."""

    number: int
    above: tuple[SheetCell, ...]


def comment_rows(
    grid: SheetGrid, numbers: Iterable[int], is_comment: Callable[[SheetCell], bool] = lambda _: False
) -> tuple[list[TableRow], list[SheetCell]]:
    """The rows, and the comments below the last. A comment is alone in its row, and may start with `#`."""
    rows, comments = [], list[SheetCell]()
    for number in numbers:
        first, *others = grid.cells(number)
        if others or not ((first.text.startswith("#") and not first.fault) or is_comment(first)):
            rows.append(TableRow(number, tuple(comments)))
            comments = []
        elif first.row == number:
            comments += [first] if number + 1 in grid.rows else [first, replace(first, text="")]
    return rows, comments
