"""rulegen for scikit-learn: two estimators, and rules from a fitted tree. It needs the extra `sklearn`."""

from importlib.util import find_spec

if find_spec("sklearn") is None:
    raise ModuleNotFoundError("rulegen.sklearn needs scikit-learn: pip install scikit-learn", name="sklearn")

from rulegen.sklearn.classifier import RuleClassifier
from rulegen.sklearn.conversion import from_tree
from rulegen.sklearn.regressor import RuleRegressor

__all__ = ["RuleClassifier", "RuleRegressor", "from_tree"]
