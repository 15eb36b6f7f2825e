"""What rules call the columns, the target and the classes of an estimator."""

from collections.abc import Collection
from typing import Any

import numpy as np

from rulegen.model import Label


def column_names(fitted: Any) -> list[str]:
    if hasattr(fitted, "feature_names_in_"):
        return list(fitted.feature_names_in_)
    return [f"x{at}" for at in range(fitted.n_features_in_)]


def target_name(wanted: object, columns: Collection[str]) -> str:
    """`wanted` if it is a name, or else y; with underscores after it while a column is called so."""
    name = wanted if isinstance(wanted, str) and wanted else "y"
    while name in columns:
        name += "_"
    return name


def label_of(value: Any) -> Label:
    """scikit-learn takes whole floats for classes, and a rule's label is text, an integer or a boolean."""
    plain = value.item() if isinstance(value, np.generic) else value
    if isinstance(plain, float):
        return int(plain)
    return plain if isinstance(plain, str | int) else str(plain)
