"""The input and the output of every learning method."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.learners.common.flag_limits import FlagLimits
from rulegen.limits import MAX_INTEGER
from rulegen.model import Formula, Label, Let, Monotone, OddsScale, Points, Policy, Rule, Term, Type, Value

Array = NDArray[Any]
NO_LEVEL = -1
LONG_ROWS = 1_000_000


@dataclass(frozen=True, eq=False)
class Feature:
    """One column to learn from.

    A number, a date (in days) or a time (in seconds) has real `values`, with NaN for a blank; they may be
    the table's own memory, so read-only. Any other type has `values` that index `levels`, or are NO_LEVEL.
    """

    name: str
    type: Type
    values: Array
    levels: tuple[Value, ...] = ()
    order: tuple[Value, ...] = ()  # all of an ordered category's values, from the lowest
    exact: bool = False  # whether letter case tells its texts apart
    has_words: bool = False  # whether it is text to search for words

    @property
    def is_ordered(self) -> bool:
        return self.type is Type.NUMBER or self.type.is_temporal

    @property
    def blanks(self) -> Array:
        return np.isnan(self.values) if self.is_ordered else self.values == NO_LEVEL

    def take(self, rows: Array | slice) -> "Feature":
        return replace(self, values=self.values[rows])


class LongFeature(Feature):
    """Some `rows` of a long ordered column, or all of it, made into an array on each use and never held.

    Polars keeps such a column in pieces, and holding an array of each would double the table's memory.
    """

    cells: pl.Series
    rows: Array | None

    def __init__(self, name: str, kind: Type, cells: pl.Series, rows: Array | None = None) -> None:
        vars(self).update(name=name, type=kind, cells=cells, rows=rows)

    def __getitem__(self, part: slice) -> Array:
        return (self.cells[part] if self.rows is None else self.cells.gather(self.rows[part])).to_numpy()

    @property
    def values(self) -> Array:
        return self[:]

    def take(self, rows: Array | slice) -> Feature:
        if isinstance(rows, slice):
            return Feature(self.name, self.type, self[rows])
        part = LongFeature(self.name, self.type, self.cells, rows if self.rows is None else self.rows[rows])
        return (
            part if self.rows is None and len(rows) >= LONG_ROWS else Feature(self.name, self.type, part[:])
        )


@dataclass(frozen=True, eq=False)
class Baseline:
    """Kept rules that additive rules are to add to."""

    totals: Array  # rows by labels, in their points; for a number, one for each row
    scale: OddsScale | None
    terms: Collection[tuple[str, str]]  # the names that are taken, each with its input


@dataclass(frozen=True, eq=False)
class Problem:
    """`classes` (int32) index `labels`. `weights` (float64) are positive, and in rows of evidence.

    `utility[actual, predicted]` scores a row of weight 1. It is the identity for plain accuracy, and holds
    both the costs of errors and the class weights of the goal `balanced`.
    """

    target: str
    labels: tuple[Label, ...]
    classes: Array
    weights: Array
    utility: Array
    features: tuple[Feature, ...]
    origins: Array | None = None  # each row's index in the user's table, unless these are all its rows
    amounts: Array | None = None  # a numeric target, whose `classes` are then bands of it, for strata
    baseline: Baseline | None = None
    # Dates that tell past periods apart, so that rules may test only their parts and differences.
    period_dates: tuple[Feature, ...] = ()
    monotone: Monotone | None = None
    limits: FlagLimits | None = None  # of an operating point

    @property
    def height(self) -> int:
        return len(self.classes)

    @cached_property
    def class_totals(self) -> Array:
        return np.bincount(self.classes, self.weights, len(self.labels))

    @property
    def rarest_label(self) -> Label:
        """The last of them, on a tie."""
        return self.labels[-1 - int(self.class_totals[::-1].argmin())]

    @cached_property
    def signs(self) -> dict[str, int]:
        """For each column with a direction, 1 if that is up and -1 if it is down."""
        return {name: 1 if is_up else -1 for name, is_up in (self.monotone or Monotone(())).directions}

    @property
    def cost_weights(self) -> Array:
        """Each row's weight times the cost of misclassifying it, for a method that takes only weights."""
        return self.weights * np.ptp(self.utility, axis=1)[self.classes]  # type: ignore[no-any-return]

    def take(self, rows: Array) -> "Problem":
        features = tuple(feature.take(rows) for feature in self.features)
        origins = rows if self.origins is None else self.origins[rows]
        amounts = None if self.amounts is None else self.amounts[rows]
        baseline = self.baseline and replace(self.baseline, totals=self.baseline.totals[rows])
        dates = tuple(feature.take(rows) for feature in self.period_dates)
        return replace(
            self, classes=self.classes[rows], weights=self.weights[rows], features=features, origins=origins,
            amounts=amounts, baseline=baseline, period_dates=dates,
        )  # fmt: skip

    def row_numbers(self, rows: Array) -> list[int]:
        """The numbers of these rows in the user's table, counted from 1."""
        return sorted(int(at) + 1 for at in (rows if self.origins is None else self.origins[rows]))


@dataclass(frozen=True)
class Hypothesis:
    """A method's rules, before they are named, counted and given their inputs."""

    rules: tuple[Rule, ...]
    default: Label | Formula | Points
    policy: Policy = Policy.FIRST
    definitions: tuple[Let | Term, ...] = ()
    notes: tuple[str, ...] = ()
    workings: Mapping[str, str] = field(default_factory=dict)  # the "trace", "tree" and "dot", if asked for
    # [branch, class]: the weight of the rows that each rule and `else` decide. It saves running the rules.
    counts: Array | None = field(default=None, compare=False)
    scale: OddsScale | None = None
    comments: tuple[str, ...] = ()  # to stand above the decision
    is_policy: bool = False  # whether the table looks like a log of these rules' decisions, with overrides


def whole_category(name: str, numbers: Array) -> Feature | None:
    """Numbers as an integer category, unless one is a fraction or too large to compare exactly."""
    levels = np.unique(numbers)
    levels = levels[~np.isnan(levels)]
    if not np.all((np.abs(levels) < MAX_INTEGER) & (levels == np.round(levels))):
        return None
    codes = np.searchsorted(levels, numbers).astype(np.int32)
    codes[codes == len(levels)] = NO_LEVEL
    return Feature(name, Type.INTEGER, codes, tuple(map(int, levels.tolist())))
