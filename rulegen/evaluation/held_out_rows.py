"""The rows that `suggest` and the workbench hold out, to judge an edit on rows that it was not made for."""

from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np

from rulegen.errors import OptionError
from rulegen.evaluation.random_streams import random_stream
from rulegen.interpreter.arrays import Array
from rulegen.tables import Cells

DEFAULT_SHARE = 0.25


def holdout_share(holdout: Any) -> float | None:
    """The share of the rows that --holdout gives, or None if it gives a table."""
    share = float(holdout) if isinstance(holdout, Real) else None
    if isinstance(holdout, str):
        with suppress(ValueError):
            share = float(holdout.removesuffix("%")) / (100 if holdout.endswith("%") else 1)
    if share is not None and not 0 <= share < 1:
        raise OptionError(
            f"--holdout takes a share below 1, such as 0.25 or 25%, or a table. It got {holdout}."
        )
    return share


def training_mask(cells: Cells, share: float) -> Array:
    """The rows that are not held out. They depend only on the number of rows that are not empty."""
    mask = ~cells.empty_rows() if cells.layout else np.ones(cells.height, np.bool_)
    height = np.count_nonzero(mask)
    mask[mask] = random_stream("workbench holdout").permutation(height) >= share * height
    return mask
