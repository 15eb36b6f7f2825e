"""What a reviewer expects of a learned scorecard: true, calibrated, round, named and in order."""

import re
from itertools import combinations, groupby

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import rulegen
from rulegen.learners.points import penalty_path
from rulegen.model import Policy


def rule_texts(rules):
    return re.findall(r"rule \w+: if (.*?) then", " ".join(str(rules).split()))


def added_by(rules, table):
    """Rules by rows: the amount that each rule adds, from a copy of the file with that rule alone."""
    head = str(rules).partition("\ndecide ")[0]
    points = re.findall(r"\sthen (-?[\d.]+)", str(rules))
    return [
        rulegen.parse(f"{head}\ndecide total: number by sum start 0 if {text} then {each}").predict(table)
        for text, each in zip(rule_texts(rules), points, strict=True)
    ]


def test_it_finds_the_planted_effects_and_nothing_else(scorecard, applicants):
    assert sorted(rule_texts(scorecard)) == [
        "age <= 25",
        "income is low",
        'job = "free" and owns',
        'job = "none"',
        "savings is missing",
    ]
    ends = re.search(r"term income is low: falls (\d+) to (\d+)", str(scorecard)).groups()
    assert [*map(int, ends)] == pytest.approx([20, 60], abs=10)
    chances = scorecard.predict_proba(applicants("status", new=True))[:, 0]
    assert np.abs(chances - applicants("risk", new=True)["risk"].to_numpy()).mean() < 0.025


def test_its_probabilities_come_true_on_new_rows(scorecard, applicants):
    table = applicants("status", new=True)
    chances, is_bad = scorecard.predict_proba(table)[:, 0], (table["status"] == "bad").to_numpy()
    for band in np.array_split(chances.argsort(), 5):
        assert is_bad[band].mean() == pytest.approx(chances[band].mean(), abs=0.04)


def test_the_probabilities_of_three_classes_come_true(applicants):
    rules, table = rulegen.learn(applicants("grade"), "grade", method="points"), applicants("grade", new=True)
    for label, chances in zip(rules.labels, rules.predict_proba(table).T, strict=True):
        for band in np.array_split(chances.argsort(), 5):
            assert (table["grade"][band] == label).mean() == pytest.approx(chances[band].mean(), abs=0.04)


def test_it_ranks_real_risk_and_is_calibrated_there(credit):
    held = np.arange(credit.height) % 3 == 0
    rules = rulegen.learn(credit.filter(~held), "Status", method="points")
    chances = rules.predict_proba(credit.filter(held))[:, 0]
    is_bad = (credit["Status"] == "bad").to_numpy()[held]
    assert roc_auc_score(is_bad, chances) > 0.82 and rules.summary.conditions <= 16
    for band in np.array_split(chances.argsort(), 5):
        error = np.sqrt(np.mean(chances[band] * (1 - chances[band])) / len(band))
        assert is_bad[band].mean() == pytest.approx(chances[band].mean(), abs=3 * error)


def test_points_are_small_and_whole_and_the_rest_is_round(credit):
    rules = rulegen.learn(credit, "Status", method="points")
    decision = rules.program.decision()
    assert decision.policy is Policy.POINTS and decision.scale.doubling in (2, 5, 10, 20)
    assert all(rule.points == round(rule.points) and 0 < abs(rule.points) < 100 for rule in decision.rules)
    assert {rule.label for rule in decision.branches} == {"bad"}
    terms = re.findall(r"^term \w+ is (\w+): \w+ (\S+) to (\S+)", str(rules), re.MULTILINE)
    assert terms and all(re.fullmatch(r"(\w+ly_|very_)?(low|high)", name) for name, *_ in terms)
    assert all(len(end.replace(".", "").strip("0")) <= 2 for _, *ends in terms for end in ends)
    assert rulegen.parse(str(rules)) == rules and str(rules.formatted()) == str(rules)


@pytest.mark.parametrize("target", ["Status", "Price", "Income", "Age"])
def test_rules_are_grouped_by_input_and_none_undoes_another(credit, target):
    table = credit.drop_nulls()
    rules = rulegen.learn(table, target, method="points", detail="high")
    texts, added = rule_texts(rules), added_by(rules, table)
    leading = [name for name, _ in groupby(text.removeprefix("not ").split()[0] for text in texts)]
    assert len(leading) == len(set(leading)) > 3
    assert min(np.corrcoef(*pair)[0, 1] for pair in combinations(added, 2)) > -0.85
    assert not [each for each in rules.check().findings if each.severity != "note"]


def test_a_real_step_against_a_slope_is_written():
    random = np.random.default_rng(0)
    x = random.uniform(0, 100, 4000).round(1)
    rules = rulegen.learn(
        {"x": x, "y": x - 20 * (x > 50) + 2.5 * random.normal(size=4000)}, "y", detail="high"
    )
    before, after = rules.predict({"x": [49.9, 50.1]})
    assert before - after == pytest.approx(20, abs=0.5)


def test_no_value_gets_points_from_one_rule_only_to_lose_them_to_another():
    random = np.random.default_rng(2)
    kinds, effects = np.array([*"abcdefgh"]), np.array([0, 0, 0, 30, 20, -10, -10, 30])
    rows = random.integers(8, size=2000)
    rules = rulegen.learn({"kind": kinds[rows], "y": effects[rows] + random.normal(size=2000)}, "y")
    added = np.array(added_by(rules, {"kind": kinds}))
    assert not ((added.max(axis=0) > 0) & (added.min(axis=0) < 0)).any()
    assert rules.predict({"kind": kinds}) == pytest.approx(effects, abs=0.5)


def test_rules_share_terms_at_little_cost(credit, monkeypatch):
    shared = rulegen.learn(credit, "Price", detail="high", include="Price")
    monkeypatch.setattr(penalty_path, "share_terms", lambda *_: None)
    own = rulegen.learn(credit, "Price", detail="high", include="Price")
    assert len(shared.program.terms) < len(own.program.terms)
    assert shared.summary.training_r2 > own.summary.training_r2 - 0.005


def test_the_file_says_where_blanks_go(scorecard):
    assert "adds nothing where one of its inputs is blank" in str(scorecard)
    assert re.search(r"Blanks in the training rows: savings 1\d\.\d%\.", str(scorecard))
    usual = {"income": 80, "age": 40, "job": "fixed", "owns": False, "savings": 10}
    blank = dict.fromkeys(usual) | {"savings": 10}
    first, second = scorecard.predict_proba(pl.DataFrame([usual, blank]))
    assert first.tolist() == second.tolist()


def test_the_paper_scorecard_has_one_plain_test_in_each_rule(credit):
    rules = rulegen.learn(credit, "Status", method="points", ramps=False, max_conditions=1, derived=False)
    assert not rules.program.terms and not rules.program.lets
    assert rules.summary.rules == rules.summary.conditions >= 6
    assert rules.evaluate(credit).auc > 0.83


def test_the_report_shows_points_curves_bands_and_calibration(scorecard, applicants):
    page = str(scorecard.report(applicants("status", new=True)))
    for heading in ("What each input adds", "by score", "Calibration"):
        assert heading in page


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("is_number", [False, True])
def test_noise_gets_no_rule(seed, is_number):
    random = np.random.default_rng(seed)
    table = {f"x{at}": random.normal(size=300) for at in range(8)}
    y = random.normal(size=300)
    rules = rulegen.learn(table | {"y": y if is_number else y > 0}, "y", method="points")
    assert rules.summary.rules == 0 and "beyond what chance would explain" in rules.notes[-1]


def test_a_small_but_certain_effect_gets_its_rule():
    random = np.random.default_rng(0)
    flag, y = random.random(6000) < 0.5, random.choice([*"abcdefgh"], 6000)
    y[flag & (random.random(6000) < 0.07)] = "a"
    rules = rulegen.learn({"flag": flag, "noise": random.normal(size=6000), "y": y}, "y", method="points")
    assert list(rules.program.inputs) == ["flag"]


def test_a_sharp_threshold_is_found_off_the_grid():
    x = np.random.default_rng(0).integers(0, 5000, 4000)
    rules = rulegen.learn({"x": x, "y": x > 1237}, "y", method="points")
    assert rules.summary.conditions == rules.summary.training_accuracy == 1 and not rules.program.terms


def test_the_same_table_gives_the_same_file(scorecard, applicants):
    assert str(rulegen.learn(applicants("status"), "status", method="points")) == str(scorecard)


@pytest.mark.parametrize("target", ["status", "grade", "loss"])
def test_the_exports_agree(applicants, target):
    table = applicants(target).head(500)
    assert rulegen.learn(table, target, method="points").verify(table).ok
