"""RuleRegressor, and from_tree for regression trees."""

import pickle

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

import rulegen
from rulegen.sklearn import RuleRegressor, from_tree


@pytest.mark.parametrize("method", ["points", "cover"])
def test_check_estimator(method):
    results = check_estimator(RuleRegressor(method), on_fail=None, on_skip=None)
    assert [(each["check_name"], each["exception"]) for each in results if each["status"] == "failed"] == []
    assert sum(each["status"] == "passed" for each in results) > 40


def test_it_takes_a_frame_with_text_and_blanks(penguins):
    frame = penguins.drop_nulls("body_mass_g").to_pandas()
    X, y = frame.drop(columns="body_mass_g"), frame["body_mass_g"]
    search = GridSearchCV(RuleRegressor(), {"max_rules": [1, None]}, cv=2).fit(
        X.sample(frac=1, random_state=0), y.sample(frac=1, random_state=0)
    )
    model = search.best_estimator_
    assert search.best_params_ == {"max_rules": None} and search.best_score_ > 0.8
    assert "decide body_mass_g: number by sum" in str(model.rules_)
    assert model.feature_importances_.sum() == pytest.approx(1)
    assert pickle.loads(pickle.dumps(model)).predict(X).tolist() == model.predict(X).tolist()


def test_a_few_whole_numbers_are_still_amounts():
    X = np.arange(60).reshape(-1, 1) % 6
    assert RuleRegressor().fit(X, X[:, 0] // 3 * 2).predict([[0], [5]]) == pytest.approx([0, 2], abs=0.05)


@pytest.mark.parametrize(
    "tree",
    [
        DecisionTreeRegressor(max_leaf_nodes=8),
        DecisionTreeRegressor(random_state=0),
        ExtraTreeRegressor(max_depth=5, random_state=0),
        DecisionTreeRegressor(criterion="poisson", max_depth=3),
        DecisionTreeRegressor(min_samples_split=1000),
    ],
)
def test_from_tree_gives_the_trees_numbers_exactly(applicants, tree):
    columns = ["income", "age", "savings"]
    X, new = (applicants("loss", new).select(columns).head(300).to_numpy() for new in (False, True))
    tree.fit(X, applicants("loss")["loss"].head(300))
    rules = rulegen.parse(str(from_tree(tree, columns, target="loss")))
    new = np.concatenate([X, new, np.full((1, 3), np.nan)])
    assert rules.predict(dict(zip(columns, new.T, strict=True))).tolist() == tree.predict(new).tolist()


def test_from_tree_has_the_counts_of_the_training_rows(applicants):
    table = applicants("loss").select("income", "age", "loss")
    tree = DecisionTreeRegressor(max_depth=2).fit(table.drop("loss").to_numpy(), table["loss"])
    rules = from_tree(tree, ["income", "age"], target="loss")
    own, recounted = (each.program.decision().branches for each in (rules, rules.recount(table)))
    assert [rule.outcome_counts for rule in own] == [rule.outcome_counts for rule in recounted]
