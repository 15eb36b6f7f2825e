"""Plot a number: the table's histogram, under the terms and thresholds that the rules put on it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from rulegen.interpreter.arrays import Array
from rulegen.interpreter.row import membership
from rulegen.model import Decision, Formula, Reference, Term, Value, names_in
from rulegen.pages.axis import Axis, axis_type
from rulegen.pages.decision_run import DecisionRun
from rulegen.pages.editable_literals import Corner, Quantity

MAX_STACKED = 6  # more classes than this are not told apart in a histogram
_BINS = 50
_STEPS = 400
_SAMPLES = 100
_CHARACTERS = 36  # that fit along the narrowest plot; names of terms that would meet there go on other lines

Point = tuple[float, float]


@dataclass(frozen=True)
class Distribution:
    """A number's values in a table, and each row's class as an index into `labels`."""

    values: Array
    classes: Array | None = None
    labels: Sequence[Value] = ()

    @property
    def bulk(self) -> list[float]:
        """The range of all but the extremes, which would squeeze the picture and give single rows away."""
        finite = self.values[np.isfinite(self.values)]
        return np.quantile(finite, [0.01, 0.99], method="nearest").tolist() if len(finite) else []

    @property
    def is_whole(self) -> bool:
        return np.array_equal(self.values, np.round(self.values), equal_nan=True)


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
    quantity: Quantity
    axis: Axis
    shapes: list[Shape]
    bars: list[Bar]
    step: float  # by which a literal moves
    blank: int = 0
    beyond: int = 0

    @property
    def labels(self) -> list[Value]:
        return list(dict.fromkeys(bar.label for bar in self.bars if bar.label is not None))

    @property
    def cuts(self) -> set[float]:
        """Where the thresholds lie. Those that the eye could not tell apart share a line."""
        literals = (each for each in self.quantity.literals if not isinstance(each, Corner))
        return {round(self.axis.share(each.value), 3) for each in literals}


def distribution_of(subject: Formula | Decision, runs: Iterable[DecisionRun]) -> Distribution | None:
    """A formula's values, or a scorecard's totals, from a run that has them, best one with outcomes."""
    if isinstance(subject, Decision):
        run = next((each for each in runs if each.decision.name == subject.name), None)
    else:
        names = set(names_in(subject))
        having = (each for each in runs if names <= each.evaluation.program.types.keys())
        usable = (
            each for each in having if each.decision.name not in names or isinstance(subject, Reference)
        )
        run = max(usable, key=lambda each: each.rows.outcomes is not None, default=None)
    if run is None:
        return None
    if isinstance(subject, Decision):
        values = run.totals
    elif subject == Reference(run.decision.name):
        values = run.answers
    else:
        values = run.evaluation.numbers(subject)
    outcomes = run.rows.outcomes
    return Distribution(values, outcomes.classes, outcomes.labels) if outcomes else Distribution(values)


def plot_of(
    quantity: Quantity, data: Distribution | None, reach: Sequence[float] = (), ends: Point | None = None
) -> Plot:
    """Without `ends`, the axis spans the literals, the bulk of the values and the numbers in `reach`."""
    kind, literals = axis_type(quantity.type), quantity.literals
    numbers = [*(literal.value for literal in literals), *reach, *(data.bulk if data else ())]
    axis = kind(*ends) if ends else kind.around(numbers)
    shapes = _shapes([literal for literal in literals if isinstance(literal, Corner)], axis)
    step = axis.step(_STEPS)
    if data is None:
        return Plot(quantity, axis, shapes, [], step)
    inside = (data.values >= axis.low) & (data.values <= axis.high)
    blank = int(np.isnan(data.values).sum())
    if data.classes is None or np.count_nonzero(np.bincount(data.classes)) > MAX_STACKED:
        shown = Distribution(data.values[inside])
    else:
        shown = Distribution(data.values[inside], data.classes[inside], data.labels)
    if shown.is_whole and not shapes and len(shown.values):
        step = max(step, 1.0)  # between whole numbers, a threshold changes nothing
    return Plot(
        quantity, axis, shapes, bars_of(shown, axis), step, blank, len(inside) - len(shown.values) - blank
    )


def degrees_at(plot: Plot, value: float | None) -> dict[str, Point]:
    """The lower and upper degree to which a value is each of the plot's terms. A blank is none of them."""
    return {
        term.term: (0.0, 0.0) if value is None else (membership(term, value), membership(term, value, True))
        for term in (shape.term for shape in plot.shapes)
    }


def bars_of(data: Distribution, axis: Axis) -> list[Bar]:
    values, step = data.values, axis.step(_BINS)
    if data.is_whole and step <= 1:
        edges = np.array([*axis.multiples(1.0), np.ceil(axis.high) + 1]) - 0.5  # a bar on each whole number
    else:
        edges = np.array(axis.multiples(step))
    stacks: dict[Value | None, Array] = {None: values}
    if data.classes is not None and len(values):
        stacks = {data.labels[at]: values[data.classes == at] for at in np.unique(data.classes)}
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
        # A name is shifted left by as much of its own width as its centre is along the axis.
        left = centre * (1 - _name_width(term))
        taken = {x.line for x in shapes if x.centre + (1 - x.centre) * _name_width(x.term) > left}
        shapes.append(Shape(term, lower, upper, centre, next(at for at in count() if at not in taken)))
    return shapes


def _name_width(term: Term) -> float:
    return (len(term.term) + 1) / _CHARACTERS
