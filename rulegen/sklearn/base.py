"""What the estimators share: their parameters, the reading of X, weights and importance."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from inspect import Parameter, Signature
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from rulegen.learners.common.problem import Array
from rulegen.learners.options import Options
from rulegen.learning import learn
from rulegen.options import specs_of
from rulegen.sklearn.naming import column_names, target_name
from rulegen.tables import Cells, LazyColumns, read_cells

_NOT_PARAMETERS = ("method", "weights", "frequency", "group", "time")
DEFAULTS = {name: spec.default for name, spec in specs_of(Options).items() if name not in _NOT_PARAMETERS}
DEFAULTS["numeric"] = ()
_MOST_REPEATS = 10


def constructor(method: str, defaults: Mapping[str, Any]) -> Callable[..., None]:
    """An `__init__` with these parameters, which scikit-learn reads from its signature."""
    signature = Signature(
        [
            Parameter("self", Parameter.POSITIONAL_ONLY),
            Parameter("method", Parameter.POSITIONAL_OR_KEYWORD, default=method),
            *(Parameter(name, Parameter.KEYWORD_ONLY, default=default) for name, default in defaults.items()),
        ]
    )

    def __init__(self: Any, *method: str, **options: Any) -> None:
        given = signature.bind(self, *method, **options)
        given.apply_defaults()
        for name, value in list(given.arguments.items())[1:]:
            setattr(self, name, value)

    __init__.__signature__ = signature  # type: ignore[attr-defined]
    return __init__


def names_of(given: Any) -> list[str]:
    """A parameter that names one column, several or none."""
    return [given] if isinstance(given, str) else [*(given or ())]


class RuleEstimator(BaseEstimator):  # type: ignore[misc]
    method: str

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.input_tags.categorical = self.method == "id3"
        return tags

    def _read(self, X: Any, y: Any, dtype: Any) -> tuple[dict[str, Any], str, Array]:
        """The columns of X, a name for the target, and y as one column."""
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        table = dict(self._cells(X, reset=True).columns)
        target = target_name(getattr(y, "name", None), table)
        y = column_or_1d(check_array(y, dtype=dtype, ensure_2d=False, input_name="y"), warn=True)
        check_consistent_length(next(iter(table.values())), y)
        return table, target, y

    def _learn(self, table: Any, target: str, sample_weight: Any, frequency: Any, **options: Any) -> None:
        options = self.get_params(deep=False) | options | _weight_options(sample_weight, frequency)
        self.rules_ = learn(table, target, **options)
        self._importance: Mapping[str, float] | None = None

    @property
    def feature_importances_(self) -> Array:
        """Worked out on first use, since it can take as long as `fit`."""
        if not hasattr(self, "rules_"):
            raise AttributeError("feature_importances_ is there only after fit.")
        shares = self.rules_.importance if self._importance is None else self._importance
        return np.array([shares.get(name, 0.0) for name in column_names(self)])

    def __getstate__(self) -> Any:
        """Rules are pickled as their text, without the rows that their importance comes from."""
        state = dict(super().__getstate__())
        if "rules_" in state and self._importance is None:
            state["_importance"] = self.rules_.importance
        return state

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
        if isinstance(X, pl.DataFrame):
            self._check_polars_names(X.columns, reset)
        else:
            validate_data(self, X, reset=reset, skip_check_array=True)
        cells = read_cells(X)
        given = dict(zip(column_names(self), cells.columns, strict=True))
        return replace(cells, columns=LazyColumns(given, lambda name: cells.columns[given[name]]))

    def _check_polars_names(self, names: list[str], reset: bool) -> None:
        """Before 1.9, scikit-learn does not see the names of a polars 2 frame."""
        if reset:
            self.feature_names_in_, self.n_features_in_ = np.array(names, object), len(names)
        elif len(names) != self.n_features_in_:
            raise ValueError(
                f"X has {len(names)} features, but {type(self).__name__} is expecting {self.n_features_in_}."
            )
        elif hasattr(self, "feature_names_in_") and names != self.feature_names_in_.tolist():
            raise ValueError(
                "The feature names should match those that were passed during fit, in the same order."
            )


def _weight_options(sample_weight: Any, frequency: Any) -> dict[str, Any]:
    """scikit-learn defines a weight of 3 as three rows, so small multiples of the least weight are counts."""
    if sample_weight is None or frequency is not None:
        return {"weights": sample_weight, "frequency": frequency}
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    repeats = weights / weights.min(where=weights > 0, initial=max(weights.max(), 1e-300))
    if repeats.max() <= _MOST_REPEATS and np.allclose(repeats, repeats.round(), rtol=1e-9):
        return {"frequency": repeats.round()}
    return {"weights": weights}
