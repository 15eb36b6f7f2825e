"""Learning around a person's rules."""

import polars as pl
import pytest

import rulegen
from rulegen import OptionError, TableError

POLICY = """\
# Agreed with the credit committee.
input Income: number ask "What is the income?"
let monthly = Income / 12

decide status
  rule r2: if monthly < 2.5 then "bad" because "Policy 4"  # do not touch
  else "good"

example Income = 12 gives status = "bad"
"""


def learned(table, text, **options):
    rules = rulegen.learn(table, "status", keep=rulegen.parse(text), **options)
    assert rulegen.parse(str(rules)) == rules
    assert str(rules.recount(table, target="status")) == str(rules)
    return rules


@pytest.mark.parametrize("method", ["cover", "c45"])
def test_kept_rules_stay_on_top_with_all_that_the_person_wrote(loans, method):
    rules = learned(loans, POLICY, method=method)
    for line in ("# Agreed with", 'ask "What is', '"Policy 4"', "# do not touch", "example Income = 12"):
        assert line in str(rules)
    assert rules.program.decision().branch_names == ("r2", "r3", "else")
    assert list(rules.program.inputs) == ["Income", "job"]
    assert rules.predict(loans).tolist() == loans["status"].to_list()


def test_a_kept_rule_stays_though_the_data_are_against_it(loans):
    rules = learned(loans, 'input noise: number decide status if noise > 1 then "bad" else "whatever"')
    assert rules.predict_one({"noise": 2, "income": 90, "job": "fixed"}) == "bad"
    assert rules.predict_one({"noise": 0, "income": 90, "job": "fixed"}) == "good"


def test_kept_rules_may_test_ignored_columns_and_retype_others(loans):
    table = loans.with_columns(id=pl.int_range(400), flag=pl.int_range(400) % 50 // 49)
    text = 'input id: category input flag: boolean decide loan if id = 7 or flag then "good" else "bad"'
    rules = learned(table, text, ignore=["flag"])
    assert rules.program.decision("loan").rules[0].counts.total == 9


def test_the_persons_spelling_of_a_value_holds(loans, tmp_path):
    loans.with_columns(pl.col("job").str.to_uppercase()).write_csv(tmp_path / "loans.csv")
    text = 'input job: category decide status if job = "none" then "bad" else "good"'
    counts = learned(tmp_path / "loans.csv", text).program.decision().rules[0].counts
    assert counts.hits == counts.total == (loans["job"] == "none").sum()


def test_keeping_a_learned_file_replaces_its_header(loans):
    first = rulegen.learn(loans, "status", max_rules=1)
    text = str(learned(loans, str(first)))
    assert (text.count("learned from"), text.count("Checksum"), text.count("Options")) == (1, 1, 0)
    assert "rule r2" in text


def test_kept_rules_count_towards_max_rules(loans):
    assert len(learned(loans, POLICY, max_rules=1).program.decision().rules) == 1


def test_rules_that_leave_no_row_get_the_commonest_label_as_their_else(loans):
    rules = learned(loans, 'input income: number decide status if income > 0 then "bad" else "bad"')
    assert rules.predict_one({"income": None}) == loans["status"].mode().item()


def test_estimates_hold_the_kept_rules_in_every_fold(loans):
    wrong = rulegen.parse('input job: category decide status if job = "none" then "good" else "bad"')
    expected = (loans["job"] != "none").mean()
    assert rulegen.estimate(loans, "status", keep=wrong).accuracy == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("text", "options", "error", "message"),
    [
        (POLICY, {"method": "c50"}, OptionError, "c50 does not take --keep"),
        (POLICY.replace('then "bad"', 'then "Bda"').split("example")[0], {}, OptionError, "mean 'bad'"),
        (
            POLICY.replace("decide status", "decide status by vote"),
            {},
            OptionError,
            "needs a decision `by first`",
        ),
        (POLICY.replace("Income", "wage"), {}, TableError, "no column 'wage'"),
        (
            'input status: category decide d if status = "bad" then "bad" else "good"',
            {},
            OptionError,
            "the target",
        ),
    ],
)
def test_rules_that_cannot_be_kept_are_refused(loans, text, options, error, message):
    with pytest.raises(error, match=message):
        rulegen.learn(loans, "status", keep=rulegen.parse(text), **options)


def test_kept_rules_may_test_text_and_formulas(loans):
    text = """input job: text input income: number
        decide status if job starts with "no" or 2 * income < 20 then "bad" else "good" """
    assert learned(loans, text).predict(loans).tolist() == loans["status"].to_list()
