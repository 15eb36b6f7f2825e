"""What every learner is given, and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulegen.model import Label, Let, Policy, Rule, Term, Type, Value

Array = NDArray[Any]
BLANK = -1


@dataclass(frozen=True, eq=False)
class Feature:
    """One column to learn from.

    A number or a date (in days since 1970) has `values` of any real dtype, with NaN for a blank; they may be
    the table's own memory, so read-only. Any other type has `values` that index `levels`, or are BLANK.
    """

    name: str
    type: Type
    values: Array
    levels: tuple[Value, ...] = ()

    @property
    def is_ordered(self) -> bool:
        return self.type in (Type.NUMBER, Type.DATE)

    @property
    def blanks(self) -> Array:
        return np.isnan(self.values) if self.is_ordered else self.values == BLANK

    def take(self, rows: Array) -> "Feature":
        return replace(self, values=self.values[rows])


@dataclass(frozen=True, eq=False)
class Problem:
    """`classes` (int32) index `labels`. `weights` (float64) are positive, and 1 unless the user gave them.

    `reward[truth, said]` is what a row of weight 1 earns. It is the identity for plain accuracy; the goal
    `balanced` and the costs of errors are both folded into it.
    """

    target: str
    labels: tuple[Label, ...]
    classes: Array
    weights: Array
    reward: Array
    features: tuple[Feature, ...]
    origins: Array | None = None  # where each row stands in the user's table, unless these are all its rows

    @property
    def height(self) -> int:
        return len(self.classes)

    @property
    def stakes(self) -> Array:
        """Each row's weight times what is at stake in its class, for a learner that takes only weights."""
        return self.weights * np.ptp(self.reward, axis=1)[self.classes]  # type: ignore[no-any-return]

    def take(self, rows: Array) -> "Problem":
        features = tuple(feature.take(rows) for feature in self.features)
        origins = rows if self.origins is None else self.origins[rows]
        return replace(
            self, classes=self.classes[rows], weights=self.weights[rows], features=features, origins=origins
        )

    def row_numbers(self, rows: Array) -> list[int]:
        """What the user calls these rows: their places in the table, from 1."""
        return sorted(int(at) + 1 for at in (rows if self.origins is None else self.origins[rows]))


@dataclass(frozen=True)
class Draft:
    """A learner's rules, before they are named, counted and given their inputs."""

    rules: tuple[Rule, ...]
    default: Label
    policy: Policy = Policy.FIRST
    definitions: tuple[Let | Term, ...] = ()
    notes: tuple[str, ...] = ()
    importance: Mapping[str, float] = field(default_factory=dict)  # shares that sum to 1, largest first
    # Text that was asked for beside the rules, by its kind: "trace", "tree", "dot".
    workings: Mapping[str, str] = field(default_factory=dict)
    # [branch, class]: the weight of the rows that each rule and `else` decide. It spares running the rules.
    counts: Array | None = field(default=None, compare=False)
