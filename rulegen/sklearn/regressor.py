"""The methods that learn a number, as a scikit-learn regressor."""

from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from rulegen.learners.common.problem import Array
from rulegen.sklearn.base import DEFAULTS, RuleEstimator, constructor, names_of

_PARAMETERS = (
    *("detail", "max_rules", "max_conditions", "min_support", "ramps", "derived", "keep", "monotone"),
    *("ignore", "include", "categorical", "numeric"),
)


class RuleRegressor(RegressorMixin, RuleEstimator):  # type: ignore[misc]
    """Learn rules that add up to a number or, with the method "cover", segments with their means.

    The parameters are the keywords of `rulegen.learn`. X is an array, or a frame that may hold text,
    booleans, dates and blanks as they are. After `fit`, `rules_` is the `RuleSet` that makes the predictions.
    """

    numeric: Any

    __init__ = constructor("points", {name: DEFAULTS[name] for name in _PARAMETERS})

    def fit(self, X: Any, y: Any, sample_weight: Any = None, frequency: Any = None) -> Self:
        """`sample_weight` is relative, and `frequency` is the number of cases in each row."""
        table, target, amounts = self._read(X, y, np.float64)
        table[target] = amounts
        self._learn(table, target, sample_weight, frequency, numeric=[*names_of(self.numeric), target])
        return self

    def predict(self, X: Any) -> Array:
        table = self._to_predict(X)
        return np.asarray(self.rules_.predict(table))
