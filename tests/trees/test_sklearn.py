import pickle
from dataclasses import fields
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

import rulegen
from rulegen.learners.methods import METHODS
from rulegen.learners.options import Options
from rulegen.sklearn import RuleClassifier, from_tree


@pytest.fixture(scope="module")
def penguins(examples):
    frame = pd.read_csv(examples / "penguins" / "penguins.csv")
    return frame.drop(columns="species"), frame["species"]


@pytest.mark.parametrize("method", METHODS)
def test_check_estimator(method):
    results = check_estimator(RuleClassifier(method), on_fail=None, on_skip=None)
    faults = [each["exception"] for each in results if each["status"] == "failed"]
    # Some checks pass fractions whatever the tags say, and ID3 must refuse those.
    refusals = [each for each in faults if method == "id3" and "c45" in f"{each} {each.__cause__}"]
    assert len(results) > 40
    assert faults == refusals


def test_every_option_is_a_parameter_with_the_same_default():
    parameters = RuleClassifier().get_params()
    options = {each.name: each.default for each in fields(Options)}
    assert options.keys() - parameters.keys() == {"weights", "frequency", "group", "time"}
    assert {name for name, value in parameters.items() if value != options.get(name, ())} == {
        "goal",
        "method",
    }


def test_a_frame_with_text_and_blanks(penguins):
    X, y = penguins
    model = RuleClassifier("c45").fit(X, y)
    assert model.rules_ == rulegen.learn(X.assign(species=y), "species", method="c45")
    assert model.score(X, y) > 0.95
    assert model.feature_importances_.sum() == pytest.approx(1)
    copy = pickle.loads(pickle.dumps(model))
    assert np.array_equal(copy.predict_proba(X), model.predict_proba(X))
    assert np.array_equal(copy.feature_importances_, model.feature_importances_)
    with pytest.warns(UserWarning, match="feature names"):
        assert np.array_equal(model.predict(X.to_numpy()), model.predict(X))


def test_a_polars_frame(messy):
    table = messy(0)
    model = RuleClassifier("c50").fit(table.drop("y"), table["y"])
    assert np.array_equal(model.predict(table.drop("y")), model.rules_.predict(table))
    assert model.feature_names_in_.tolist() == table.columns[:-1]
    with pytest.raises(ValueError, match="same order"):
        model.predict(table[table.columns[-2::-1]])


def test_pipelines_and_searches(penguins):
    X, y = penguins
    pipeline = make_pipeline(StandardScaler(), RuleClassifier("c45"))
    search = GridSearchCV(pipeline, {"ruleclassifier__max_rules": [1, 5]}, cv=3)
    assert search.fit(X.select_dtypes("number"), y).best_params_ == {"ruleclassifier__max_rules": 5}


def test_id3_takes_an_encoders_codes(boats):
    X = pd.read_csv(boats)
    y = X.pop("bateaux")
    assert make_pipeline(OrdinalEncoder(), RuleClassifier("id3")).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize(
    "labels", [[3, 7], [1.0, 0.0], [True, False], ["10", "9"], [" <=50K", " >50K"], ["NA", "true"]]
)
def test_labels_come_back_as_they_were_given(labels):
    X, y = pd.DataFrame({"y": [1, 2] * 10}), np.array(labels * 10)
    model = RuleClassifier("c45").fit(X, y)
    assert model.predict(X).dtype == y.dtype
    assert np.array_equal(model.predict(X), y)
    assert np.array_equal(model.classes_[model.predict_proba(X).argmax(axis=1)], y)


def test_sample_weights_decide():
    X, y = np.array([[0], [0], [1], [1]] * 10), np.array([0, 1, 0, 1] * 10)
    model = RuleClassifier("c45").fit(X, y, sample_weight=[9, 1, 1, 9] * 10)
    assert model.predict([[0], [1]]).tolist() == [0, 1]


def near_thresholds(tree, X, random):
    """Rows whose values lie on and around each threshold and each float32 rounding point, or are blank."""
    rows = X[random.integers(len(X), size=3000)]
    for column in range(X.shape[1]):
        own = tree.threshold[(tree.feature == column) & np.isfinite(tree.threshold)]
        narrow = own.astype(np.float32)
        halves = [(narrow.astype(float) + np.nextafter(narrow, np.float32(way))) / 2 for way in (-1e30, 1e30)]
        points = np.concatenate([own, narrow, *halves])
        values = np.concatenate([points, np.nextafter(points, -np.inf), np.nextafter(points, np.inf)])
        changed = random.random(len(rows)) < 0.5
        rows[changed, column] = random.choice(np.append(values, [np.nan] * (1 + len(own))), changed.sum())
    return rows


@pytest.mark.parametrize("label", [DecisionTreeClassifier, ExtraTreeClassifier])
@pytest.mark.parametrize("blanks", [0, 0.2])
def test_from_tree_agrees_on_every_row(label, blanks):
    random = np.random.default_rng(0)
    X = random.normal(size=(300, 4)).round(1) * [1, 1e-3, 1e9, 10]
    X[random.random(X.shape) < blanks] = np.nan
    y = np.array(["a", "b", "c"])[(X[:, 0] > 0) * 1 + (np.isnan(X[:, 1]) | (random.random(300) < 0.2))]
    fitted = label(random_state=0, min_samples_leaf=2).fit(X, y, sample_weight=random.integers(1, 3, 300))
    rules = rulegen.parse(str(from_tree(fitted)))
    rows = near_thresholds(fitted.tree_, X, random)
    assert np.array_equal(rules.predict(rows), fitted.predict(rows))


def test_from_tree_names_things_and_counts_the_training_rows(penguins):
    X, y = pd.get_dummies(penguins[0]).fillna(0), penguins[1]
    fitted = DecisionTreeClassifier(random_state=0, max_depth=3).fit(X, y)
    rules = from_tree(fitted, target="species", booleans=X.select_dtypes(bool))
    assert np.array_equal(rules.predict(X), fitted.predict(X))
    recounted = rules.recount(X.assign(species=y))
    assert np.array_equal(rules.predict_proba(X), recounted.predict_proba(X))
    assert "input island_Dream: boolean" in str(rules)
    renamed = from_tree(fitted, feature_names=X.columns.str.upper())
    assert "FLIPPER_LENGTH_MM" in renamed.program.inputs


def test_from_tree_takes_a_tree_of_any_depth():
    X = np.arange(1.0, 1201)[:, None]
    y = X[:, 0] % 2
    assert np.array_equal(from_tree(DecisionTreeClassifier().fit(X, y)).predict(X), y)


def test_from_tree_of_a_single_leaf():
    assert from_tree(DecisionTreeClassifier().fit([[1], [2]], [True, True])).predict_one({}) is True


@pytest.mark.parametrize(
    ("tree", "keywords", "message"),
    [
        (DummyClassifier().fit([[1], [2]], [0, 1]), {}, "not a DummyClassifier"),
        (DecisionTreeClassifier(), {}, "not fitted"),
        (DecisionTreeClassifier().fit([[1], [2]], [[0, 1], [1, 0]]), {}, "2 outputs"),
        (DecisionTreeClassifier().fit([[1], [2]], [0, 1]), {"feature_names": ["a", "b"]}, "own name"),
        (DecisionTreeClassifier().fit([[1], [2]], [0, 1]), {"target": "x0"}, "needs another"),
        (DecisionTreeClassifier().fit([[1], [2]], [0, 1]), {"booleans": ["x0"]}, "other values"),
        (DecisionTreeClassifier().fit([[1], [2]], [0, 1]), {"booleans": ["X0"]}, "Did you mean"),
    ],
)
def test_from_tree_refuses(tree, keywords, message):
    with pytest.raises(rulegen.OptionError, match=message):
        from_tree(tree, **keywords)


def test_columns_in_another_order_are_refused(penguins):
    X, y = penguins
    model = RuleClassifier("c45").fit(X, y)
    with pytest.raises(ValueError, match="same order"):
        model.predict(X[X.columns[::-1]])


def test_by_default_predict_gives_the_likeliest_class_even_if_one_is_rare():
    random = np.random.default_rng(0)
    X = random.random((2000, 2))
    model = RuleClassifier().fit(X, random.random(2000) < 0.3 * X[:, 0] ** 2)
    assert np.array_equal(model.predict(X), model.classes_[model.predict_proba(X).argmax(axis=1)])


@pytest.mark.parametrize("weights", [np.ones(100), np.arange(100) % 3 + 1, np.linspace(1, 2, 100)])
def test_the_scale_of_sample_weights_changes_nothing(weights):
    X, y = np.arange(100)[:, None] % 2, np.arange(100) % 2
    small, large = (
        RuleClassifier().fit(X, y, weights * scale).predict_proba([[1]]) for scale in (0.01, 1000)
    )
    assert small == pytest.approx(large) and small[0, 1] > 0.979


def test_a_blank_class_is_refused():
    with pytest.raises(ValueError, match="blank text"):
        RuleClassifier().fit([[0], [1]], ["", "a"])


def test_from_tree_keeps_a_feature_that_is_split_only_on_blanks():
    X = np.array([[5, np.nan], [5, np.nan], [3, 1], [0, 1], [0, 1], [0, 1]])
    fitted = DecisionTreeClassifier(max_depth=3, random_state=0).fit(X, [0, 1, 1, 0, 1, 0])
    assert np.array_equal(from_tree(fitted).predict(X), fitted.predict(X))
    random, rows = np.random.default_rng(0), np.array(list(product([0, 1, 2, np.nan], repeat=3)))
    for seed in range(100):
        X = np.where(random.random((12, 3)) < 0.4, np.nan, random.integers(0, [1, 2, 3], (12, 3)))
        fitted = DecisionTreeClassifier(random_state=seed).fit(X, random.integers(0, 3, 12))
        assert np.array_equal(from_tree(fitted).predict(rows), fitted.predict(rows))


@pytest.mark.skipif(
    "categorical_features" not in DecisionTreeClassifier().get_params(), reason="needs scikit-learn 1.10"
)
def test_from_tree_refuses_categorical_splits():
    fitted = DecisionTreeClassifier(categorical_features=[0]).fit(np.arange(3)[:, None], [0, 1, 0])
    with pytest.raises(rulegen.OptionError, match="categorical_features"):
        from_tree(fitted)


def test_many_labels_of_text_come_back_as_they_went_in():
    x = np.random.default_rng(0).random((12_000, 1)).round(2)
    y = np.where(x[:, 0] > 0.5, "high", "a low").astype(object)
    model = RuleClassifier().fit(x, y)
    assert model.classes_.tolist() == ["a low", "high"]
    assert (model.predict(x) == y).all()
