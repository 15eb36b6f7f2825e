"""Lay out the flow diagram, which shows the share of the rows that each rule decides.

Lengths are in pixels. Only the ribbons between the trunk and the answers stretch with the page.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from textwrap import wrap

from rulegen.model import Decision, Label
from rulegen.pages.markup import plain
from rulegen.text import width as text_width

TRUNK = 120  # the width of all rows
MAX_BANDS = 16
MAX_LABELS = 12
_TOP, _CAPTION, _LINE, _THINNEST = 6, 24, 16, 1.0
_LINE_CHARACTERS = 13  # that surely fit beside an answer, on a phone and in a wide font


@dataclass(frozen=True)
class Band:
    """One rule's rows, or those of a run of small rules."""

    names: tuple[str, ...]
    label: Label | None  # None if its rules give several
    rows: float
    left: float  # in the trunk
    top: float  # once it has turned
    width: float

    @property
    def caption(self) -> str:
        ends = dict.fromkeys([self.names[0], self.names[-1]])
        return f"rule{'s' * (len(ends) > 1)} " * self.names[0].isdecimal() + " to ".join(ends)


@dataclass(frozen=True)
class Ribbon:
    label: Label
    start: float
    end: float
    width: float


@dataclass(frozen=True)
class FlowAnswer:
    label: Label
    rows: float
    top: float
    width: float


@dataclass(frozen=True)
class Flow:
    total: float
    trunk: float
    height: float
    bands: list[Band]
    ribbons: list[Ribbon]
    answers: list[FlowAnswer]


def flow_of(decision: Decision, rows: Sequence[float]) -> Flow | None:
    """`rows` has the rows that each branch decided. Only rules that share out the rows to labels flow."""
    total = sum(rows)
    if (
        not total
        or not decision.rules
        or decision.policy.is_additive
        or not 0 < len(decision.labels) <= MAX_LABELS
    ):
        return None
    scale, runs = TRUNK / total, [run for run in _runs(rows) if any(rows[at] for at in run)]
    widths = [max(scale * sum(rows[at] for at in run), _THINNEST) for run in runs]
    bands, shares = [], []
    left, bottom = sum(widths), float(_TOP)
    for run, width in zip(runs, widths, strict=True):
        by_label: dict[Label, float] = defaultdict(float)
        for at in run:
            by_label[decision.branches[at].label] += rows[at]
        left, top, bottom = left - width, bottom + _CAPTION, bottom + _CAPTION + width
        label = next(iter(by_label)) if len(by_label) == 1 else None
        names = tuple(decision.branch_names[at] for at in run)
        bands.append(Band(names, label, sum(by_label.values()), left, top, width))
        for label, part in by_label.items():
            if part:
                shares.append((label, part, top))
                top += part * scale

    totals: dict[Label, float] = defaultdict(float)
    moments: dict[Label, float] = defaultdict(float)
    for label, part, top in shares:
        totals[label] += part
        moments[label] += part * top
    # Answers stand in the order of where their rows come from, so that few ribbons cross.
    order = sorted(totals, key=lambda label: moments[label] / totals[label])
    slots = [max(totals[label] * scale, _LINE * (1 + _lines(label)) + 6) for label in order]
    height = max(bottom, sum(slots) + _CAPTION)
    gap = (height - _CAPTION - sum(slots)) / len(order)
    answers, top = [], _CAPTION + gap / 2
    for label, slot in zip(order, slots, strict=True):
        width = max(totals[label] * scale, _THINNEST)
        answers.append(FlowAnswer(label, totals[label], top + (slot - width) / 2, width))
        top += slot + gap

    filled = {answer.label: answer.top for answer in answers}
    ribbons = []
    for label, part, start in shares:
        ribbons.append(Ribbon(label, start, filled[label], max(part * scale, _THINNEST)))
        filled[label] += part * scale
    return Flow(total, sum(widths), height + _TOP, bands, ribbons, answers)


def _lines(label: Label) -> int:
    lines = wrap(plain(label), _LINE_CHARACTERS)
    return sum(math.ceil(text_width(line) / _LINE_CHARACTERS) for line in lines)


def _runs(rows: Sequence[float]) -> list[list[int]]:
    """In a long list, the largest rules and `else` keep a band each, and those between them share one."""
    branches = range(len(rows))
    if len(rows) <= MAX_BANDS:
        return [[at] for at in branches]
    large = {*sorted(branches, key=lambda at: -rows[at])[: MAX_BANDS // 2], branches[-1]}
    return [list(run) for _, run in groupby(branches, key=lambda at: at if at in large else None)]
