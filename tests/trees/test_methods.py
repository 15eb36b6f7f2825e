"""What all the crisp methods promise, and then each one's own."""

import re

import numpy as np
import polars as pl
import pytest

import rulegen
from rulegen import model
from rulegen.language.writer import condition_text

METHODS = ["textbook", "id3", "c45", "c50"]
NUMERIC = ["textbook", "c45", "c50"]


def rules_of(rules):
    return [(condition_text(rule.condition), rule.label) for rule in rules.program.decision().rules]


def repeated(times, **columns):
    return pl.DataFrame({name: cells * times for name, cells in columns.items()})


def errors(rules, table):
    return int(np.sum(rulegen.parse(str(rules)).predict(table) != table["y"].to_numpy()))


@pytest.fixture(params=METHODS)
def learn(request, messy):
    """Learn from a messy table by each method in turn."""
    table = messy(2, 400, categories_only=request.param == "id3")
    return lambda **options: rulegen.learn(table, "y", method=request.param, **options)


@pytest.mark.parametrize("most", [1, 3, 8])
def test_max_rules(learn, most):
    assert len(rules_of(learn())) > most >= len(rules_of(learn(max_rules=most)))
    assert most < 8 or len(rules_of(learn(max_rules=most))) >= 4


@pytest.mark.parametrize("most", [1, 2])
def test_max_conditions(learn, most):
    for support in (1, 12):
        rules = learn(max_conditions=most, min_support=support).program.decision().rules
        assert 0 < max(len(list(model.tests_in(rule.normal))) for rule in rules) <= most


@pytest.mark.parametrize("least", [5, 25])
def test_min_support(learn, least):
    assert min(rule.counts.total for rule in learn(min_support=least).program.decision().rules) >= least


def test_importance_is_ranked_shares(learn):
    shares = list(learn().importance.values())
    assert sum(shares) == pytest.approx(1)
    assert shares == sorted(shares, reverse=True)


def test_a_trace_changes_no_rule(learn):
    traced = learn(trace=True, max_rules=10)
    assert rules_of(traced) == rules_of(learn(max_rules=10))
    assert "member is missing" in traced.workings["trace"]


@pytest.mark.parametrize("method", METHODS)
def test_frequencies_are_repeated_rows(messy, method):
    table = messy(3, 150, categories_only=method == "id3")
    weights = np.random.default_rng(0).integers(1, 4, len(table))
    expected = rulegen.learn(table[np.repeat(np.arange(len(table)), weights)], "y", method=method)
    assert rules_of(rulegen.learn(table, "y", method=method, frequency=weights)) == rules_of(expected)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("options", [{"goal": "balanced"}, {"costs": {"bad": 5}}])
def test_stakes_make_a_rare_class_worth_a_rule(method, options):
    table = repeated(10, job=["temp"] * 3 + ["fixed"] * 9, y=["bad"] + ["good"] * 11)
    case = {"job": "temp"}
    assert rulegen.learn(table, "y", method=method, goal="accuracy").predict_one(case) == "good"
    assert rulegen.learn(table, "y", method=method, **options).predict_one(case) == "bad"


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "table",
    [
        repeated(10, region=["north", None, "NA", "south"], y=["a", "b", "c", "a"]),
        repeated(10, member=[True, False], y=["keep", "drop"]),
        repeated(10, plan=["basic", "pro"], y=[3, 7]),
        repeated(10, plan=["basic", None], y=[True, False]),
    ],
)
def test_small_tables_of_categories_are_learned_whole(method, table):
    assert errors(rulegen.learn(table, "y", method=method), table) == 0


@pytest.mark.parametrize("method", NUMERIC)
@pytest.mark.parametrize(
    "table",
    [
        repeated(20, x=[1, 5, 9], y=["low", "mid", "high"]),
        repeated(10, x=[1.0, 2.0, None], y=["a", "a", "b"]),
        repeated(10, x=[-np.inf, 0, 1e308, np.inf], y=["a", "b", "a", "b"]),
        repeated(10, x=[0.1, np.nextafter(0.1, 1)], y=["a", "b"]),
    ],
)
def test_small_tables_of_numbers_are_learned_whole(method, table):
    assert errors(rulegen.learn(table, "y", method=method), table) == 0


@pytest.mark.parametrize("method", NUMERIC)
def test_one_threshold_is_one_rule_with_the_shortest_number(method):
    table = repeated(10, conc=[0.000001, 0.000002, 0.000003, 0.000004], y=["safe", "safe", "toxic", "toxic"])
    ((condition, _),) = rules_of(rulegen.learn(table, "y", method=method))
    assert condition in ("conc <= 0.000002", "conc > 0.000002")


@pytest.mark.parametrize("method", METHODS)
def test_of_identical_columns_the_first_is_used_and_an_unseen_value_gets_a_label(method):
    table = repeated(10, b=["basic", "pro"], a=["basic", "pro"], y=["no", "yes"])
    rules = rulegen.learn(table, "y", method=method)
    assert list(rules.program.inputs) == ["b"]
    assert rules.predict_one({"b": "trial"}) in ("no", "yes")


@pytest.mark.parametrize("method", ["c45", "c50"])
def test_detail_and_pruning_set_the_size(messy, method):
    def size(**options):
        return len(rules_of(rulegen.learn(messy(0, 600), "y", method=method, **options)))

    assert size(detail="low") < size() < size(detail="high")
    assert size(max_depth=2) < size() < size(prune=False)


@pytest.mark.parametrize("criterion", ["difference", "precision", "gain"])
@pytest.mark.parametrize("positive", [None, "mid"])
def test_textbook_makes_no_training_error_on_consistent_rows(messy, criterion, positive):
    table = messy(0, 150).unique(pl.exclude("y"), maintain_order=True)
    rules = rulegen.learn(table, "y", method="textbook", criterion=criterion, positive=positive)
    assert errors(rules, table) == 0
    assert positive in (None, rules_of(rules)[0][1])


@pytest.mark.parametrize(
    ("criterion", "first_step"),
    [
        ("difference", r'humid = "normal" +6 +1 +5\.000 +best'),
        ("precision", r'ciel = "couvert" +4 +0 +1\.000 +best'),
        ("gain", r'ciel = "couvert" +4 +0 +2\.550 +best'),
    ],
)
def test_textbook_scores_the_boats_as_on_paper(boats, criterion, first_step):
    rules = rulegen.learn(
        boats, "bateaux", method="textbook", positive="oui", criterion=criterion, trace=True
    )
    assert re.search(first_step, rules.workings["trace"].split("From")[1])
    assert {label for _, label in rules_of(rules)} == {"oui"}


def test_textbook_ends_on_contradictory_rows_and_names_them():
    table = pl.DataFrame({"a": list("pppqqqrr"), "y": ["yes", "yes", "no", "yes", "no", "no", "no", "no"]})
    rules = rulegen.learn(table, "y", method="textbook")
    assert rules_of(rules) == [('a = "p"', "yes")]
    assert "6 rows contradict each other" in rules.notes[0]


def test_id3_on_the_boats(boats):
    rules = rulegen.learn(boats, "bateaux", method="id3", trace=True, tree=True)
    assert sorted(rules_of(rules)) == [
        ('ciel = "couvert"', "oui"),
        ('ciel = "pluie" and vent = "non"', "oui"),
        ('ciel = "pluie" and vent = "oui"', "non"),
        ('ciel = "soleil" and humid = "haute"', "non"),
        ('ciel = "soleil" and humid = "normal"', "oui"),
    ]
    assert rules.predict_one({"ciel": "couvert", "temp": "froide", "humid": "haute", "vent": "oui"}) == "oui"
    root = rules.workings["trace"].split("Node 2")[0]
    assert "entropy 0.940" in root
    gains = {"ciel": "0.247", "humid": "0.152", "vent": "0.048", "temp": "0.029"}
    assert dict(re.findall(r"(\w+): gain ([\d.]+)", root)) == gains
    assert rules.workings["trace"].count("Split on") == 3
    assert '|   |-- vent = "oui" -> "non"  [2 "non"; rows 6, 14]' in rules.workings["tree"].splitlines()
    assert rules.workings["dot"].count(" -> n") == 7
    assert next(iter(rules.importance)) == "ciel"


def test_id3_points_numbers_to_c45():
    table = repeated(5, temp=[36, 39], y=["ok", "fever"])
    with pytest.raises(rulegen.TableError, match=r"'temp'.*c45"):
        rulegen.learn(table, "y", method="id3")
    assert errors(rulegen.learn(table, "y", method="id3", categorical="temp"), table) == 0


def test_id3_splits_for_no_gain_and_gives_an_empty_branch_its_parents_class():
    assert (
        errors(
            rulegen.learn(xor := repeated(1, a=[*"ppqq"], b=[*"rsrs"], y=[0, 1, 1, 0]), "y", method="id3"),
            xor,
        )
        == 0
    )
    table = repeated(1, a=[*"pppqqqqq"], b=[*"rrsrrrst"], y=[1, 1, 0, 0, 0, 0, 0, 0])
    assert ('a = "p" and b = "t"', 1) in rules_of(rulegen.learn(table, "y", method="id3"))


def test_id3_names_the_fewer_values_for_an_empty_branch():
    table = repeated(1, a=[*"pppqqqqqqqqq"], b=[*"rrsrrrsttuuv"], y=[1, 1] + [0] * 10)
    rules = rulegen.learn(table, "y", method="id3", tree=True)
    assert ('a = "p" and b not in {"r", "s"}', 1) in rules_of(rules)
    assert 'b not in {"r", "s"} -> 1  [no rows]' in rules.workings["tree"]


def test_c45_sends_blanks_and_unseen_values_down_the_heaviest_branch():
    table = repeated(10, x=[1, 1, 2, 2, 2, 2], c=[*"ababbb"], y=["low", "low", "one", "many", "many", "many"])
    rules = rulegen.learn(table, "y", method="c45", tree=True)
    assert rules.predict({"x": [None, None, 2], "c": [None, "a", "new"]}).tolist() == ["many", "one", "many"]
    assert 'c = "b" * -> "many"' in rules.workings["tree"]


def test_c45_draws_the_tree_that_its_rules_follow(messy):
    table = messy(1, 120)
    rules = rulegen.learn(table, "y", method="c45", tree=True, max_rules=12)
    said = rules.predict(table)
    leaves = re.findall(r'-> "(\w+)" .*; rows? ([\d, ]+)\]', rules.workings["tree"])
    assert len(leaves) > 5
    for label, rows in leaves:
        assert {said[int(row) - 1] for row in rows.split(",")} == {label}


def test_a_drawing_keeps_text_as_text():
    table = repeated(5, a=['say "hi"\\', "&lt;\nb"], y=["p", "q"])
    dot = rulegen.learn(table, "y", method="id3", tree=True).workings["dot"]
    assert r'[label="a = \"say \\\"hi\\\"\\\\\""]' in dot
    assert r'[label="a = \"&amp;lt;\\nb\""]' in dot


def test_c50_votes_with_sets_of_values_and_confidences(messy):
    table = repeated(10, city=[*"abcdefg"], y=["in", "out", "in", "out", "in", "out", "out"])
    decision = rulegen.learn(table, "y", method="c50").program.decision()
    assert decision.policy is model.Policy.VOTE
    ((rule),) = decision.rules
    assert set(rule.condition.values) == set("ace")
    assert rule.weight == round((rule.counts.hits + 1) / (rule.counts.total + 2), 3)


def test_c50_drops_the_tests_that_a_rule_does_not_need():
    random = np.random.default_rng(0)
    a, b, c, d = random.random((4, 400)) < 0.5
    rules = rulegen.learn({"a": a, "b": b, "c": c, "d": d, "y": a & b | c & d}, "y", method="c50")
    found = {frozenset(condition.split(" and ")) for condition, label in rules_of(rules) if label}
    assert found == {frozenset("ab"), frozenset("cd")}


@pytest.mark.parametrize("method", ["c45", "c50"])
def test_pruning_leaves_no_rule_for_noise(method):
    random = np.random.default_rng(0)
    x, other = random.random((2, 2000))
    table = {"x": x, "other": other, "y": (x > 0.5) ^ (random.random(2000) < 0.1)}
    assert len(rules_of(rulegen.learn(table, "y", method=method))) == 1


def test_a_condition_limit_leaves_c45_its_untested_branches():
    table = repeated(10, x=[1, 2, 3, 3, 3], z=[0, 0, 1, 0, 0], y=list("aabcc"))
    rules = rulegen.learn(table, "y", method="c45", max_conditions=1)
    assert (errors(rules, table), rules.summary.conditions) == (0, 2)


@pytest.mark.parametrize("goal", ["accuracy", "balanced"])
def test_the_counts_of_c45_are_those_of_its_rules(messy, goal):
    table = messy(3, 900)
    rules = rulegen.learn(table, "y", method="c45", goal=goal, prune=False, max_rules=60)
    assert rules.recount(table) == rules


def test_rows_go_by_their_places_in_the_table():
    table = {"x": list("zppq"), "y": [None, "a", "b", "b"]}
    assert "rows 2 and 3" in rulegen.learn(table, "y", method="textbook").notes[1]
    assert "row 4]" in rulegen.learn(table, "y", method="id3", tree=True).workings["tree"]
