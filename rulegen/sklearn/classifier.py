"""Every learning method as a scikit-learn classifier."""

from dataclasses import replace
from inspect import Parameter, Signature
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from rulegen.interpreter.cells import spelling_key
from rulegen.learners.common.problem import Array
from rulegen.learners.options import Options
from rulegen.learning import learn
from rulegen.options import specs_of
from rulegen.sklearn.naming import column_names, label_of, target_name
from rulegen.tables import Cells, LazyColumns, read_cells

_DEFAULTS = {
    name: spec.default for name, spec in specs_of(Options).items() if name not in ("method", "weights")
}
_SIGNATURE = Signature(
    [
        Parameter("self", Parameter.POSITIONAL_ONLY),
        Parameter("method", Parameter.POSITIONAL_OR_KEYWORD, default="cover"),
        *(Parameter(name, Parameter.KEYWORD_ONLY, default=default) for name, default in _DEFAULTS.items()),
    ]
)


class RuleClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Learn if-then rules. The parameters are the keywords of `rulegen.learn`.

    X is an array, or a frame that may hold text, booleans, dates and blanks as they are. After `fit`,
    `rules_` is the `RuleSet` that makes the predictions, to print, save, explain or export.
    """

    method: str
    categorical: Any

    def __init__(self, *method: str, **options: Any) -> None:
        given = _SIGNATURE.bind(self, *method, **options)
        given.apply_defaults()
        for name, value in list(given.arguments.items())[1:]:
            setattr(self, name, value)

    __init__.__signature__ = _SIGNATURE  # type: ignore[attr-defined]  # scikit-learn reads the parameters here

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.input_tags.categorical = self.method == "id3"
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if y is None:
            raise ValueError("RuleClassifier requires y to be passed, but the target y is None.")
        table = dict(self._cells(X, reset=True).columns)
        target = target_name(getattr(y, "name", None), table)
        y = column_or_1d(check_array(y, dtype=None, ensure_2d=False, input_name="y"), warn=True)
        check_consistent_length(next(iter(table.values())), y)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        labels = np.array([label_of(each) for each in self.classes_])
        categorical = [self.categorical] if isinstance(self.categorical, str) else [*(self.categorical or ())]
        if self.method == "id3":  # encoders give their codes as numbers
            categorical += [name for name, cells in table.items() if _are_whole(cells)]
        options = self.get_params(deep=False) | {"categorical": [*categorical, target]}
        self.rules_ = learn(
            table | {target: labels[self.classes_.searchsorted(y)]}, target, weights=sample_weight, **options
        )
        self.feature_importances_ = np.array([self.rules_.importance.get(name, 0.0) for name in table])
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

    def _to_predict(self, X: Any) -> Any:
        """X itself if it is laid out as in `fit`, since scikit-learn's checks take longer than the rules."""
        if not hasattr(self, "rules_"):
            check_is_fitted(self, "rules_")
        if hasattr(self, "feature_names_in_"):
            is_as_fitted = list(getattr(X, "columns", ())) == self.feature_names_in_.tolist()
        else:
            is_numeric = type(X) is np.ndarray and X.dtype.kind in "biuf" and X.size > 0
            is_as_fitted = is_numeric and X.shape[1:] == (self.n_features_in_,)
        return X if is_as_fitted else self._cells(X, reset=False)

    def _cells(self, X: Any, reset: bool) -> Cells:
        """X by position, under the names that `fit` saw. A frame's columns keep their types."""
        if not hasattr(X, "columns"):
            X = check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
        validate_data(self, X, reset=reset, skip_check_array=True)
        cells = read_cells(X)
        given = dict(zip(column_names(self), cells.columns, strict=True))
        return replace(cells, columns=LazyColumns(given, lambda name: cells.columns[given[name]]))


def _are_whole(cells: Any) -> bool:
    numbers = np.asarray(cells)
    return numbers.dtype.kind in "iuf" and not np.any(numbers % 1 > 0)
