"""The faults found in a workbook, each with its sheet and address."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from rulegen.errors import RulegenError
from rulegen.language.faults import MAX_FAULTS
from rulegen.text import one_line


class Addressed(Protocol):
    @property
    def place(self) -> str: ...


class CellFault(Exception):
    """What is wrong with a cell. Without a `cell`, it is the one that is being read."""

    def __init__(self, message: str, hint: str, cell: Addressed | None = None) -> None:
        super().__init__(message)
        self.message, self.hint, self.cell = message, hint, cell


class WorkbookReport:
    """Gathers faults, so that one run names several, and notes on what was assumed."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.faults: dict[str, None] = {}
        self.notes: list[str] = []

    @contextmanager
    def reading(self, cell: Addressed) -> Iterator[None]:
        """A fault within the block is recorded, and the import goes on after the block."""
        try:
            yield
        except CellFault as fault:
            self.fault(fault.cell or cell, fault.message, fault.hint)

    def fault(self, cell: Addressed, message: str, hint: str) -> None:
        self.faults[f"{self.path}, {cell.place}: {one_line(message)}\nhint: {one_line(hint)}"] = None
        if len(self.faults) == MAX_FAULTS:
            self.stop_on_faults()

    def note(self, cell: Addressed, message: str) -> None:
        self.notes.append(f"{cell.place[0].upper()}{cell.place[1:]}: {message}.")

    def stop_on_faults(self) -> None:
        if self.faults:
            raise RulegenError("\n".join(self.faults))
