"""An operating point as a method sees it: limits on the flagged rows, and on the hits among them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

_IDLE_SHARE = 0.2  # of the rate in all the rows
_SLACK = 1e-9  # as a share of the rows, so that a limit that is met exactly does not fail by rounding


@dataclass(frozen=True)
class FlagLimits:
    """Under a budget or a least precision, the most hits are sought, and otherwise the fewest flags.

    The amounts are sums of weights. Arguments leave out what kept rules have flagged, and may be arrays.
    """

    max_flagged: float | None
    min_precision: float | None
    min_recall: float | None
    rows: float
    positives: float
    kept_flagged: float = 0.0
    kept_hits: float = 0.0

    @property
    def caps_flags(self) -> bool:
        return self.max_flagged is not None or self.min_precision is not None

    @property
    def least_rate(self) -> float:
        """Under a least precision alone, rows with a lower rate of hits are not worth using up the slack."""
        is_open = self.min_precision is not None and self.max_flagged is None
        return _IDLE_SHARE * self.positives / self.rows if is_open else 0.0

    def excess(self, hits: Any, flagged: Any, price: float = 1.0) -> Any:
        """Above 0 where the limits are broken. It is in hits, if a flag costs `price` of them."""
        hits, flagged, slack = hits + self.kept_hits, flagged + self.kept_flagged, _SLACK * self.rows
        if not self.caps_flags:
            return (self.min_recall or 0) * self.positives - hits - slack
        allowed = self.rows * (self.max_flagged or 1)
        if self.min_precision is not None:
            allowed = np.minimum(allowed, hits / self.min_precision)
        return price * (flagged - allowed - slack)
