"""What `suggest` returns."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from rulegen.language.edits import Edit
from rulegen.results import Result
from rulegen.suggestions.candidates import EditKind
from rulegen.text import counted, percent, significant

_SHARES = ("accuracy", "balanced accuracy")


@dataclass(frozen=True)
class MetricChange:
    """The metric before an edit and after it. `gain` is positive if it got better."""

    before: float
    after: float
    gain: float
    changed_rows: int  # that get another answer

    @classmethod
    def of(cls, metric: str, before: float, after: float, changed_rows: int) -> "MetricChange":
        return cls(before, after, after - before if metric in _SHARES else before - after, changed_rows)

    def loss_left(self, metric: str) -> float:
        """As a share of the loss before."""
        loss = 1 - self.before if metric in _SHARES else self.before
        return 1 - self.gain / loss if loss else 1.0


@dataclass(frozen=True)
class Suggestion:
    """One edit. Each of `edits` replaces `text[start:end]` of the old file, and `text` is the new file."""

    kind: EditKind
    description: str
    rule: str  # its name or number
    old: str | None
    new: str | None
    new_inputs: tuple[str, ...]
    new_terms: tuple[str, ...]  # as they are declared
    held_out: MetricChange
    training: MetricChange
    edits: tuple[Edit, ...]
    text: str = field(repr=False)

    @property
    def lines(self) -> list[tuple[str, str]]:
        """The change as in a diff: each line after its - or +."""
        signed = [("-", self.old), *(("+", each) for each in (*self.new_terms, self.new))]
        return [(sign, line) for sign, line in signed if line]


@dataclass(frozen=True)
class Suggestions(Result):
    """Alternative edits to one text, in the order of their gain on the training rows."""

    decision: str
    target: str
    metric: str
    training_rows: int
    held_out_rows: int
    suggestions: tuple[Suggestion, ...]
    notes: tuple[str, ...] = ()

    def __iter__(self) -> Iterator[Suggestion]:
        return iter(self.suggestions)

    def __len__(self) -> int:
        return len(self.suggestions)

    def __getitem__(self, at: int) -> Suggestion:
        return self.suggestions[at]

    def figure_text(self, figure: float) -> str:
        return percent(figure) if self.metric in _SHARES else significant(figure)

    def gain_text(self, change: MetricChange) -> str:
        """`+1.2 points`, or for a loss its change as a share."""
        if self.metric in _SHARES:
            return f"{100 * change.gain:+.{1 if abs(change.gain) >= 0.001 else 2}f} points"
        share = -change.gain / change.before if change.before else 0.0
        return f"{share:+.{1 if abs(share) >= 0.001 else 2}%}"

    def change_text(self, change: MetricChange) -> str:
        return f"{self.figure_text(change.before)} to {self.figure_text(change.after)}"

    def __str__(self) -> str:
        rows = (
            f"Searched {counted(self.training_rows, 'training row')}, "
            f"and judged by {self.metric} on {counted(self.held_out_rows, 'held-out row')}."
        )
        if not self.suggestions:
            return f"{rows}\nNo edit to {self.decision!r} gains more than chance would explain."
        lines = [rows]
        for number, each in enumerate(self.suggestions, 1):
            lines += ["", f"{number}. {each.description}."]
            lines += (f"   {sign} {line}" for sign, line in each.lines)
            lines.append(
                f"   Held out: {self.change_text(each.held_out)} ({self.gain_text(each.held_out)}), "
                f"{counted(each.held_out.changed_rows, 'answer')} changed. "
                f"Training: {self.change_text(each.training)}."
            )
        return "\n".join(lines)
