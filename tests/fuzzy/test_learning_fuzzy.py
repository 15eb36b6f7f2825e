import sqlite3
from collections import Counter
from datetime import date, timedelta
from itertools import pairwise

import numpy as np
import polars as pl
import pytest

import rulegen
from rulegen import model
from rulegen.interpreter.row import membership
from rulegen.learners.fuzzy import induction
from rulegen.learners.fuzzy.terms import adjectives

VARIANTS = [
    {},
    {"partition": "cmeans"},
    {"trees": "per-class"},
    {"type2": True},
    {"prune": False},
    {"partition": "cmeans", "trees": "per-class", "type2": True, "prune": False},
]
ORDER = ["very_low", "low", "medium", "high", "very_high"]


def learn(table, target="y", **options):
    return rulegen.learn(table, target, **{"method": "fuzzy", "goal": "accuracy", **options})


def rules_of(rules):
    return rules.program.decision().rules


def conditions(rule):
    return len(list(model.tests_in(rule.normal)))


def accuracy(rules, table, target="y"):
    return np.mean(rulegen.parse(str(rules)).predict(table) == table[target].to_numpy())


@pytest.mark.parametrize("options", VARIANTS)
def test_every_variant_learns_the_penguins(penguins, options):
    rules = learn(penguins[::3], "species", **options)
    assert rules.program.decision().policy is model.Policy.STRONGEST
    assert rules.program.terms
    assert accuracy(rules, penguins[1::3], "species") > 0.9
    assert str(rules) == str(learn(penguins[::3], "species", **options))


@pytest.mark.parametrize("options", VARIANTS)
def test_terms_are_few_ordered_and_round(mixed, options):
    random = np.random.default_rng(0)
    x = random.uniform(0, 100, 600)
    table = mixed(0, 600).with_columns(x=x, y=np.array(["a", "b", "c"])[(x // 11 % 3).astype(int)])
    terms = [term for term in learn(table, **options).program.terms.values() if term.name == "x"]
    assert 3 <= len(terms) <= 5
    assert [term.term for term in terms] == sorted((term.term for term in terms), key=ORDER.index)
    grid = np.arange(100.0)
    centres = [np.average(grid, weights=[membership(term, at, True) for at in grid]) for term in terms]
    assert centres == sorted(centres)
    numbers = [number for term in terms for ramp in term.ramps for number in (*ramp.start, *ramp.end)]
    assert all(number == round(number, 1) for number in numbers)


@pytest.mark.parametrize("options", VARIANTS)
def test_the_exports_agree_on_learned_rules(mixed, options):
    table = mixed(1)
    rules = learn(table, **options)
    labels, module = rules.predict(table).tolist(), {}
    exec(rules.to_python(), module)
    assert [module["predict"](row) for row in table.to_dicts()] == labels
    database, inputs = sqlite3.connect(":memory:"), table.drop("y").cast({"day": pl.String})
    database.execute(f"CREATE TABLE t ({', '.join(inputs.columns)})")
    database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * inputs.width)})", inputs.rows())
    rows = database.execute(rules.to_sql("sqlite", table="t")).fetchall()
    database.close()
    assert [row[inputs.width] for row in rows] == labels


@pytest.mark.parametrize(
    ("name", "words"),
    [("petal_length", "short long"), ("Petal.Width", "narrow wide"), ("wavelength", "low high")],
)
def test_terms_suit_the_name_of_their_column(name, words):
    assert " ".join(adjectives(name)) == words


def test_the_answer_passes_by_degrees_through_a_gap():
    rules = learn({"temp": [36, 37, 39, 40] * 10, "y": ["ok", "ok", "fever", "fever"] * 10})
    fever = rules.predict_proba({"temp": [37, 37.5, 38, 38.5, 39]})[:, 0]
    assert fever == pytest.approx([0, 0.25, 0.5, 0.75, 1])


def test_a_band_is_one_condition():
    rules = learn({"x": [1, 5, 9] * 20, "y": ["a", "b", "c"] * 20})
    assert [rule.condition for rule in rules_of(rules)] == [
        model.is_term("x", term) for term in ("low", "medium", "high")
    ]


@pytest.mark.parametrize("partition", ["morphology", "cmeans"])
@pytest.mark.parametrize(
    "values",
    [
        [0.000001, 0.000002, 0.000003, 0.000004],
        [1e15, 1e15 + 1, 1e15 + 2, 1e15 + 3],
        [-1e308, -1.0, 1.0, 1e308],
        [1.0, 1.0000000000000002, 1.0000000000000004, 1.0000000000000007],
        [1.0, 2.0, None, None],
        ["p", "q", "r", None],
        [False, False, True, True],
        [date(2024, 1, 1) + timedelta(days) for days in (0, 1, 9, 10)],
    ],
)
def test_any_column_that_tells_the_classes_apart_is_learned(values, partition):
    table = pl.DataFrame({"x": values * 10, "y": list("aabb") * 10})
    assert accuracy(learn(table, partition=partition, type2=True), table) == 1


def test_blanks_go_with_the_side_that_they_resemble():
    rules = learn({"x": [1, 2, 8, 9, None] * 20, "z": list("pq") * 50, "y": list("aaabb") * 20})
    assert rules.predict({"x": [0, 10, None]}).tolist() == ["a", "b", "b"]


def test_the_levels_that_share_a_bin_are_named_rightly():
    random = np.random.default_rng(0)
    shop = np.where(random.random(3000) < 0.5, random.integers(0, 4, 3000), random.integers(4, 400, 3000))
    table = pl.DataFrame({"shop": [f"s{at}" for at in shop], "y": np.where(np.isin(shop, [1, 3]), "b", "a")})
    rules = learn(table)
    assert accuracy(rules, table) == 1
    assert "no fuzzy terms" in rules.notes[-1]


def test_noise_gives_no_rules():
    random = np.random.default_rng(0)
    columns = {f"x{at}": random.normal(size=2000) for at in range(5)}
    shop = [f"s{at}" for at in random.integers(0, 150, 2000)]
    rules = learn({**columns, "shop": shop, "y": random.choice(["a", "b"], 2000, p=[0.7, 0.3])})
    assert not rules_of(rules)


def test_ramps_and_footprints_widen_with_the_noise(overlapping):
    def ramp(blur):
        ramps = (
            ramp
            for term in learn(overlapping(400, blur), type2=True, max_depth=1).program.terms.values()
            for ramp in term.ramps
        )
        return next(ramps)

    sharp, blurred = ramp(1), ramp(20)
    assert 45 < sharp.start[0] < sharp.end[1] < 55
    assert blurred.end[0] - blurred.start[0] > 3 * (sharp.end[0] - sharp.start[0])
    assert np.ptp(blurred.start) > 2 * np.ptp(sharp.start)


def test_type2_says_so_when_nothing_is_uncertain():
    rules = learn({"x": [1, 2] * 50, "y": ["a", "b"] * 50}, type2=True)
    assert "type 1" in rules.notes[-1]


@pytest.mark.parametrize("options", VARIANTS[:5])
@pytest.mark.parametrize(("most_rules", "longest", "support"), [(1, 1, 1), (4, 2, 15), (None, 3, 40)])
def test_limits_are_kept_exactly(mixed, options, most_rules, longest, support):
    limits = {"max_rules": most_rules, "max_conditions": longest, "min_support": support}
    rules = rules_of(learn(mixed(2, 500), detail="high", **limits, **options))
    assert 1 <= len(rules) <= (most_rules or len(rules))
    assert max(map(conditions, rules)) <= longest
    assert min(rule.counts.total for rule in rules) >= support


def test_detail_and_pruning_set_the_size(mixed):
    settings = [{"detail": "low"}, {}, {"detail": "high"}, {"prune": False}]
    sizes = [sum(map(conditions, rules_of(learn(mixed(0, 600), **each)))) for each in settings]
    assert all(small < large for small, large in pairwise(sizes))


def test_an_unpruned_leaf_has_a_rule_for_each_of_its_classes():
    rules = learn({"x": [1] * 8 + [3] * 10, "y": list("aaaaaabb" + "b" * 10)}, prune=False)
    found = [(rule.condition.term, rule.label, rule.weight) for rule in rules_of(rules)]
    assert found == [("low", "a", 0.75), ("high", "b", 1), ("low", "b", 0.25)]


def test_costs_and_weights_move_the_boundary(overlapping):
    table = overlapping(1000, 20)
    weights = np.where(table["y"] == "b", 6, 1)
    plain, costly, weighted = (
        Counter(learn(table, **options).predict(table))["b"]
        for options in ({}, {"costs": {"b": 6}}, {"weights": weights})
    )
    assert min(costly, weighted) > plain + 100


def test_a_large_table_is_thinned_but_keeps_its_rare_class(overlapping, monkeypatch):
    monkeypatch.setattr(induction, "MAX_ROWS", 1000)
    table = overlapping(20_000, 1).with_columns(
        y=pl.when(pl.col("x") > 99.5).then(pl.lit("c")).otherwise("y")
    )
    rules = learn(table)
    assert rules.predict({"x": [10, 90, 99.9]}).tolist() == ["a", "b", "c"]
    assert sum(rule.counts.total for rule in rules.program.decision().branches) == 20_000
    assert any("of the 20,000 rows" in note for note in rules.notes)


def test_thinning_keeps_the_evidence_of_a_balanced_rare_class(overlapping, monkeypatch):
    monkeypatch.setattr(induction, "MAX_ROWS", 200)
    table = overlapping(20_000, 1).with_columns(y=pl.col("x") > 99.9)
    assert learn(table, goal="balanced").predict({"x": [50, 99.95]}).tolist() == [False, True]


def test_the_workings_show_each_tree_and_change_nothing(penguins):
    options = {"trees": "per-class", "max_depth": 2}
    shown = learn(penguins, "species", trace=True, tree=True, **options)
    assert shown.program == learn(penguins, "species", **options).program
    tree = shown.workings["tree"]
    assert tree.count("against the rest") == 3
    assert " rises " in tree
    assert "|   |-- " in tree
    assert "|   |   |-- " not in tree
    assert shown.workings["dot"].startswith("digraph")
    assert "  * H* " in shown.workings["trace"]


def test_two_columns_that_tell_only_together_are_found():
    a, b = np.random.default_rng(0).integers(0, 2, (2, 200))
    table = pl.DataFrame({"a": a, "b": b, "y": a ^ b})
    assert accuracy(learn(table), table) == 1


def test_more_bands_than_terms_get_a_note():
    rules = learn({"x": list(range(10)) * 20, "y": list("abcdefghij") * 20})
    assert len(rules_of(rules)) == 5
    assert "Five terms to a column" in rules.notes[-1]
