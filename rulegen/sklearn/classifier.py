"""Every learning method as a scikit-learn classifier."""

import warnings
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets

from rulegen.interpreter.cells import spelling_key
from rulegen.learners.common.problem import Array
from rulegen.sklearn.base import DEFAULTS, RuleEstimator, constructor, names_of
from rulegen.sklearn.naming import label_of

_SORTED_ROWS = 10_000


class RuleClassifier(ClassifierMixin, RuleEstimator):  # type: ignore[misc]
    """Learn if-then rules. The parameters are the keywords of `rulegen.learn`.

    X is an array, or a frame that may hold text, booleans, dates and blanks as they are. After `fit`,
    `rules_` is the `RuleSet` that makes the predictions, to print, save, explain or export.
    """

    categorical: Any

    # scikit-learn expects `predict` to give the likeliest class, which the goal `auto` may not.
    __init__ = constructor("cover", DEFAULTS | {"goal": "accuracy"})

    def fit(self, X: Any, y: Any, sample_weight: Any = None, frequency: Any = None) -> Self:
        """`sample_weight` is relative, and `frequency` is the number of cases in each row."""
        table, target, y = self._read(X, y, None)
        self.classes_, classes = _classes_of(y)
        labels = np.array([label_of(each) for each in self.classes_])
        if any(isinstance(each, str) and not each.strip() for each in labels):
            raise ValueError(
                "y holds blank text, which rules take for a missing value. Give that class a name."
            )
        categorical = [*names_of(self.categorical), target]
        if self.method == "id3":  # encoders give their codes as numbers
            categorical += [name for name, cells in table.items() if _are_whole(cells)]
        table[target] = pl.Series(labels).gather(classes) if labels.dtype.kind == "U" else labels[classes]
        self._learn(table, target, sample_weight, frequency, categorical=categorical)
        for limit in self.rules_.unmet_limits:  # since an estimator prints no summary
            warnings.warn(str(limit), stacklevel=2)
        # The reader trims a label, and takes its spellings for one.
        spelled = {spelling_key(str(label)): at for at, label in enumerate(labels)}
        exact = {label: at for at, label in enumerate(labels.tolist())}
        self._classes = np.array(
            [exact.get(each, spelled[spelling_key(str(each))]) for each in self.rules_.labels]
        )
        return self

    def predict(self, X: Any) -> Array:
        table = self._to_predict(X)
        predicted = self.rules_.predict_indices(table)
        return self.classes_[self._classes].take(predicted)  # type: ignore[no-any-return]

    def predict_proba(self, X: Any) -> Array:
        """A column for each of `classes_`."""
        table = self._to_predict(X)
        shares = self.rules_.predict_proba(table)
        probabilities = np.zeros((len(shares), len(self.classes_)))
        probabilities[:, self._classes] = shares
        return probabilities


def _classes_of(y: Array) -> tuple[Array, Array]:
    """The sorted classes, and each row's. Python's strings are hashed, since sorting them is slow."""
    if y.dtype == object and len(y) > _SORTED_ROWS and all(isinstance(each, str) for each in set(y)):
        places = {label: at for at, label in enumerate(sorted(set(y)))}
        return np.array(list(places), object), np.fromiter(map(places.__getitem__, y), np.int32, len(y))
    check_classification_targets(y)
    classes = np.unique(y)
    return classes, classes.searchsorted(y)


def _are_whole(cells: Any) -> bool:
    numbers = np.asarray(cells)
    return numbers.dtype.kind in "iuf" and not np.any(numbers % 1 > 0)
