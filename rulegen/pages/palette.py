"""Give each label one colour for a whole page."""

from collections.abc import Hashable

from rulegen.model import Program

# Blue and orange come first, because all kinds of colour vision tell them apart.
COLOURS = (
    "#2f6fb3", "#d9692b", "#2a9478", "#8e5bb5", "#c2456b", "#a88a12",
    "#2b9bb8", "#7a8f2a", "#95603f", "#5560c9", "#c668b4", "#5d7285",
)  # fmt: skip


class Palette(dict[Hashable, str]):
    """A new key takes the next colour. `else` labels go first, so the usual answer has the calm one."""

    def __init__(self, program: Program) -> None:
        for decision in program.decisions.values():
            for label in (decision.default.label, *decision.labels):
                self.setdefault(label, self._next())

    def __missing__(self, key: Hashable) -> str:
        return self.setdefault(key, self._next())

    def _next(self) -> str:
        return COLOURS[len(self) % len(COLOURS)]
