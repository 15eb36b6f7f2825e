"""Plot a number: the table's histogram, under the terms and thresholds that the rules put on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rulegen.interpreter.arrays import Array
from rulegen.interpreter.row import membership
from rulegen.model import Term, Value
from rulegen.pages.axis import Axis, DateAxis
from rulegen.pages.knobs import Corner, Knob, Threshold

MAX_STACKED = 6  # more classes than this are not told apart in a histogram
_BINS = 50
_STEPS = 400
_SAMPLES = 100
_CROWDED = 0.2  # names of terms that are closer than this share of the axis take turns in two lines

Point = tuple[float, float]


@dataclass(frozen=True)
class Spread:
    """A number's values in a table, and each row's class as an index into `labels`."""

    values: Array
    classes: Array | None = None
    labels: Sequence[Value] = ()

    @property
    def bulk(self) -> list[float]:
        """The range of all but the extremes, which would squeeze the picture and give single rows away."""
        finite = self.values[np.isfinite(self.values)]
        return np.quantile(finite, [0.01, 0.99], method="nearest").tolist() if len(finite) else []


@dataclass(frozen=True)
class Bar:
    """Its edges are shares of the plot, from the bottom left."""

    label: Value | None
    left: float
    right: float
    bottom: float
    top: float


@dataclass(frozen=True)
class Shape:
    term: Term
    lower: list[Point]
    upper: list[Point]
    centre: float
    line: int  # in which its name stands


@dataclass(frozen=True)
class Plot:
    name: str
    axis: Axis
    knobs: Sequence[Knob]
    shapes: list[Shape]
    bars: list[Bar]
    step: float  # by which a knob moves
    blank: int
    beyond: int

    @property
    def is_date(self) -> bool:
        return isinstance(self.axis, DateAxis)

    @property
    def labels(self) -> list[Value]:
        return list(dict.fromkeys(bar.label for bar in self.bars if bar.label is not None))

    @property
    def thresholds(self) -> list[Threshold]:
        return [knob for knob in self.knobs if isinstance(knob, Threshold)]

    @property
    def cuts(self) -> set[float]:
        """Where the thresholds lie. Those that the eye could not tell apart share a line."""
        return {round(self.axis.share(knob.value), 3) for knob in self.thresholds}


def plot_of(
    name: str, knobs: Sequence[Knob], spread: Spread | None, ends: tuple[float, float] | None = None
) -> Plot:
    """Without `ends`, the axis spans the knobs and the bulk of the values."""
    kind = DateAxis if isinstance(knobs[0], Threshold) and knobs[0].is_date else Axis
    axis = (
        kind(*ends)
        if ends
        else kind.around([*(knob.value for knob in knobs), *(spread.bulk if spread else ())])
    )
    shapes = _shapes([knob for knob in knobs if isinstance(knob, Corner)], axis)
    step = axis.step(_STEPS)
    if spread is None:
        return Plot(name, axis, knobs, shapes, [], step, 0, 0)
    inside = (spread.values >= axis.low) & (spread.values <= axis.high)
    blank = int(np.isnan(spread.values).sum())
    if spread.classes is None or np.count_nonzero(np.bincount(spread.classes)) > MAX_STACKED:
        shown = Spread(spread.values[inside])
    else:
        shown = Spread(spread.values[inside], spread.classes[inside], spread.labels)
    beyond = len(inside) - len(shown.values) - blank
    is_whole = np.array_equal(shown.values, np.round(shown.values))
    if is_whole and not shapes and len(shown.values):
        step = max(step, 1.0)  # between whole numbers, a threshold changes nothing
    return Plot(name, axis, knobs, shapes, _bars(shown, axis, is_whole), step, blank, beyond)


def degrees_at(plot: Plot, value: float | None) -> dict[str, Point]:
    """The lower and upper degree to which a value is each of the plot's terms. A blank is none of them."""
    return {
        term.term: (0.0, 0.0) if value is None else (membership(term, value), membership(term, value, True))
        for term in (shape.term for shape in plot.shapes)
    }


def _bars(spread: Spread, axis: Axis, is_whole: bool) -> list[Bar]:
    values, step = spread.values, axis.step(_BINS)
    if is_whole and step <= 1:
        edges = np.array([*axis.multiples(1.0), np.ceil(axis.high) + 1]) - 0.5  # a bar on each whole number
    else:
        edges = np.array(axis.multiples(step))
    stacks: dict[Value | None, Array] = {None: values}
    if spread.classes is not None and len(values):
        stacks = {spread.labels[at]: values[spread.classes == at] for at in np.unique(spread.classes)}
    heights = np.array([np.histogram(part, edges)[0] for part in stacks.values()])
    tops = heights.cumsum(axis=0)
    most = tops.max()
    return [
        Bar(
            label,
            axis.share(edges[at]),
            axis.share(edges[at + 1]),
            (top[at] - rows[at]) / most,
            top[at] / most,
        )
        for label, rows, top in zip(stacks, heights, tops, strict=True)
        for at in np.flatnonzero(rows)
    ]


def _shapes(corners: Sequence[Corner], axis: Axis) -> list[Shape]:
    # Between corners a term is straight, but for where its two ramps cross, which the even samples catch.
    xs = sorted({*np.linspace(axis.low, axis.high, _SAMPLES).tolist(), *(corner.value for corner in corners)})
    outlines = []
    for term in dict.fromkeys(corner.term for corner in corners):
        lower, upper = ([(axis.share(x), membership(term, x, side)) for x in xs] for side in (False, True))
        peak = max(degree for _, degree in upper)
        top = [x for x, degree in upper if degree == peak]
        outlines.append((term, lower, upper, (top[0] + top[-1]) / 2))
    shapes: list[Shape] = []
    for term, lower, upper, centre in sorted(outlines, key=lambda outline: outline[-1]):
        is_crowded = shapes and centre - shapes[-1].centre < _CROWDED
        shapes.append(Shape(term, lower, upper, centre, 1 - shapes[-1].line if is_crowded else 0))
    return shapes
