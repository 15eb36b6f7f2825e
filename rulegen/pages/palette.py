"""Give each label one colour for a whole page."""

from collections.abc import Hashable, Iterable

from rulegen.model import Program, Value

# Blue and orange come first, because all kinds of colour vision tell them apart.
COLOURS = (
    "#2f6fb3", "#d9692b", "#2a9478", "#8e5bb5", "#c2456b", "#a88a12",
    "#2b9bb8", "#7a8f2a", "#95603f", "#5560c9", "#c668b4", "#5d7285",
)  # fmt: skip


class Palette(dict[Hashable, str]):
    """A new key takes the next colour. The usual label goes first, so that it has the calm one.

    That is the first of `outcomes`, which are in order of frequency, or else the answer when no rule holds.
    """

    def __init__(self, program: Program, outcomes: Iterable[Value] = ()) -> None:
        labels = list(outcomes)
        for decision in (each for each in program.decisions.values() if each.labels):
            usual = [] if decision.policy.is_additive else [decision.default.label]
            labels += [*usual, *sorted(decision.labels, key=lambda label: label == decision.scored_label)]
        for label in labels:
            self.setdefault(label, self._next())

    def __missing__(self, key: Hashable) -> str:
        return self.setdefault(key, self._next())

    def _next(self) -> str:
        return COLOURS[len(self) % len(COLOURS)]
