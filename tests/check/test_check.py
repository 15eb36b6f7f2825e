import json

import pytest

import rulegen
from rulegen.check import check as checking
from rulegen.solver import queries

INPUTS = 'input x: number input y: number input day: date input on: boolean input job: category {"a", "b"}\n'
LOW = "term x is low: falls 0 to 10 term x is high: rises 10 to 20 "


def findings(text, *kinds):
    found = rulegen.parse(INPUTS + text).check().findings
    return [
        each for each in found if (each.kind in kinds if kinds else each.kind not in ("unused", "blanks"))
    ]


def listing(*conditions):
    return (
        "decide v\n" + "".join(f"if {each} then {at}\n" for at, each in enumerate(conditions, 1)) + "else 0"
    )


@pytest.mark.parametrize(
    ("condition", "is_dead"),
    [
        ("x > 5 and x < 5", True),
        ("x >= 5 and x <= 5", False),
        ("1 < x < 1.0000000000000002", True),
        ("1 < x < 1.0000000000000004", False),
        ("x > 1.7976931348623157e308", False),
        ("2024-02-28 < day < 2024-02-29", True),
        ("2024-02-28 < day < 2024-03-01", False),
        ("day > 9999-12-31", True),
        ("x is missing and not (x > 5)", True),
        ("on != true and on != false", True),
        ('job != "a" and job != "b"', False),
        ('job = ""', True),
    ],
)
def test_conditions_that_cannot_hold(condition, is_dead):
    assert [each.line for each in findings(listing(condition), "impossible")] == ([3] if is_dead else [])


def test_several_rules_together_hide_one():
    (finding,) = findings(listing("x <= 5", "on", "x > 5 and y > 2", "x > 4 and y > 3"))
    assert (finding.severity, finding.line, finding.row) == ("error", 6, {"x": 5, "y": 4})
    assert finding.message == "rule 4 is dead: rule 1 and rule 3 together take every row that it matches"


def test_a_rule_that_only_blanks_reach_is_live():
    assert findings(listing("x <= 5", "x > 5", "y > 0")) == []


def test_a_rule_may_be_dead_through_an_earlier_decision():
    text = 'decide risk if x > 5 then "high" else "low"\n' + listing('risk = "high" and x < 3')
    assert [each.kind for each in findings(text)] == ["impossible"]


def test_a_chance_takes_only_the_values_of_its_counts():
    text = "decide r if on then 1 [7 of 8] else 0 [7 of 8] let p = 100 * chance(r, 1)\n"
    assert [each.rule for each in findings(text + listing("p > 85", "p > 75"))] == ["1"]


@pytest.mark.parametrize(
    ("condition", "kind"),
    [
        ("x / y = 0.37", None),
        ("x / y > 1 and 0 < x < 5 and y > 9", "impossible"),
        ("x / y > 9 and x is missing", "impossible"),
        ("x > y and y >= x", "impossible"),
        ("x > y and x < 3 and y > 5", "impossible"),
        ("x - y > 3 and y > x", "impossible"),
        ("x - y > 3 and y - x > 3", "impossible"),
        ("x = y and x > 1000.5 and y < 1001", None),
        ("x / 12 > 100 and x < 1200", "impossible"),
        ("abs(x) < 2 and x > 3", "impossible"),
        ("1 < floor(x) < 2", "impossible"),
        ("coalesce(x, 0) is missing", "impossible"),
        ("x * x < 2 * x - 1.5 and 0 < x < 4", "impossible"),
        ("x * y > y * x", "unknown"),
        ("30 < day - due < 31", "impossible"),
        ("day - due > 30 and due >= day", "impossible"),
        ("day + x = due and x > 400 and weekday(due) = 7", None),
        ("month(day) = 2 and day(day) = 29 and weekday(day) = 6", None),
        ("month(day) > 12", "impossible"),
        ("year(day) = 2024 and day < 2024-01-01", "impossible"),
        ("hour(at) < 6 and at >= 06:00", "impossible"),
        ("hour(placed) = 3 and weekday(placed) = 6 and date(placed) > due", None),
        ('memo contains "gift card" and memo does not contain "GIFT"', "impossible"),
        ('memo starts with "ab" and memo starts with "ac"', "impossible"),
        ('memo starts with " a"', "impossible"),
        (
            'memo starts with "a" and memo contains "b" and memo ends with "c" and memo does not contain " "',
            None,
        ),
        ('memo = job and memo contains "z" and job != "a"', None),
        ('memo != job and memo = "bb" and job = "a"', None),
        ('memo != job and memo = "a" and job = "a"', "impossible"),
        ('coalesce(memo, job) = "b" and memo is missing', None),
        ('grade > "C"', "impossible"),
    ],
)
def test_formulas_are_proved_dead_or_shown_live_or_else_unknown(condition, kind):
    more = "input due: date input at: time input placed: datetime input memo: text "
    more += 'input grade: category {"B" < "C"} '
    found = findings(more + listing(condition), "impossible", "unknown")
    assert [each.kind for each in found if each.rule == "1"] == ([kind] if kind else [])


def test_fuzzy_rules_that_never_hold_or_never_decide():
    rules = "if x is low and x is high then 1 if x is low then 1 if x is low and on then 2"
    text = f"decide v by strongest {rules} else 0"
    assert [(each.severity, each.rule) for each in findings(LOW + text)] == [("error", "1"), ("warning", "3")]


def test_work_past_the_budget_is_unknown_and_no_fault(monkeypatch):
    monkeypatch.setattr(queries, "COMMAND_STEPS", 30)
    assert {each.kind for each in findings(listing("x > 1", "y > 1", "x > 2 and y > 2"))} == {"unknown"}


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        (["x > 5 and x > 3"], "rule 1 does not need x > 3, which changes nothing beside its other tests"),
        (["on and (x > 5 or x > 7)"], "rule 1 does not need x > 7"),
        (["on and on"], "rule 1 does not need on = true"),
        (
            ["x <= 5 or x is missing", "x > 5 and on"],
            "rule 2 does not need x > 5, which changes nothing after rule 1",
        ),
    ],
)
def test_redundant_tests(conditions, message):
    (finding,) = findings(listing(*conditions))
    assert finding.severity == "warning" and finding.message.startswith(message)


def test_a_rule_is_redundant_only_if_no_other_label_could_take_its_rows():
    assert [each.kind for each in findings("decide v if x > 9 then 1 if x > 5 then 1 else 0")] == [
        "redundant-rule"
    ]
    assert findings("decide v if x > 9 then 0 if y > 5 then 1 else 0") == []


def test_unknown_values_and_labels_suggest_the_nearest():
    text = 'decide risk if job in {"a", "bb"} then "high" else "low"\n' + listing('risk != "hihg"')
    assert [each.hint for each in findings(text, "unknown-value")] == [
        'did you mean "b"?',
        'did you mean "high"?',
    ]


def test_what_no_rule_uses():
    text = f'let half = y / 2 {LOW} decide v by vote if x is low and on and job = "a" then 1 else 0'
    unused = [each.message.removeprefix("no rule uses the ") for each in findings(text, "unused")]
    assert unused == ["input y", "input day", "let half", "term x is high"]


def test_blanks_that_fall_through_are_listed_with_a_row():
    text = "let half = y / 2\n" + listing("x is missing", "x > 5", "half > 5 and on")
    (finding,) = findings(text, "blanks")
    assert (finding.severity, finding.inputs) == ("note", ("y", "on"))
    assert finding.row == {"x": 5, "y": None, "on": True}


def test_stale_counts_are_an_error_only_where_a_let_needs_them():
    stale = 'decide r if on then 1 [7 of 8] else 0 [7 of 8] counted on "t" seal "00000000"\n'
    user = "let p = chance(r, 1) decide v if p > 0.5 then 1 else 0 example on = true gives v = 1"
    assert [(each.severity, each.kind) for each in findings(stale)] == [("warning", "stale-counts")]
    assert [(each.severity, each.kind) for each in findings(stale + user)] == [
        ("error", "stale-counts"),
        ("note", "unknown"),
    ]
    assert findings("decide r if on then 1 else 0 " + user)[0].kind == "no-counts"


def test_a_failing_example_fails_the_command(cli, write):
    write(
        "a.rules",
        "input x: number\ndecide v if x > 5 then 1 else 0\n"
        "example x = 6 gives v = 1\nexample x = 5 gives v = 1",
    )
    output = cli("check", "a.rules", exit_code=1).stdout
    assert output.startswith("a.rules:4: error: this example expects v = 1, but else gives 0\n  row: x = 5\n")
    assert output.endswith("1 error and 1 note. 1 example passed.\n")


def test_every_fault_of_the_text_is_a_finding():
    result = checking.check_text(
        'input income: number\ndecide v\nif incmoe > 50 then 1\nif income = "a" then 2 else 0'
    )
    assert [(each.line, each.column) for each in result.findings] == [(3, 4), (4, 13)]
    assert (result.ok, result.findings[0].hint) == (False, "did you mean income?")


def test_warnings_fail_only_if_strict(cli, write, policy):
    path = write("a.rules", str(policy))
    assert json.loads(cli("check", path, "--json").stdout)["ok"] is True
    assert "middling" in cli("check", path, "--strict", exit_code=1).stdout
    assert len(json.loads(cli("check", path, write("b.rules", "?"), "--json", exit_code=1).stdout)) == 2


def test_the_examples_are_clean(cli, examples):
    assert "examples passed" in cli("check", *examples.glob("*/*.rules")).stdout


def test_a_rule_hidden_by_very_many_is_found():
    steps = (f"{step} <= x < {step + 1}" for step in range(40))
    (finding,) = findings(listing("x < 0", *steps, "0 <= x < 40"), "hidden")
    assert finding.message.startswith("rule 42 is dead: rule 2, rule 3,") and "and 30 more" in finding.message


def test_standard_input_is_checked_and_empty_text_gets_a_hint(cli):
    text = 'input c: category decide y if c = "" then 1 else 0'
    assert "empty text is missing" in cli("check", "-", input=text, exit_code=1).stdout


def test_is_null_is_one_mistake(cli):
    text = "input x: number decide y if x is null then 1 else 0"
    assert "-: 1 error." in cli("check", "-", input=text, exit_code=1).stdout


@pytest.mark.parametrize(
    ("counts", "seal", "severities"),
    [
        ("", "", ["warning"]),
        ("[9 of 10]", "", []),
        ("[3 of 5]", "", ["note"]),
        ("[9 of 10]", 'seal "00000000"', ["warning"]),
    ],
)
def test_a_segment_with_a_rate_of_its_own_is_not_redundant(counts, seal, severities):
    text = f'decide v: {{0, 1}} if x > 5 then 1 {counts} else 1 [6 of 10] counted on "t" {seal}'
    assert [each.severity for each in findings(text, "redundant-rule")] == severities


SCORE = """decide score: number by sum start 600
    if x < 30 then -40 if 30 <= x < 50 then 10 if x >= 50 then 25 if on then 15 if job = "a" then 5
"""


@pytest.mark.parametrize(
    ("condition", "is_dead"),
    [
        ("score >= 645", False),
        ("score > 645", True),
        ("score > 620 and x < 30", True),
        ("600 < score < 605", True),
        ("score = 570", True),
        ("score = 575", False),
        ("score is missing", True),
    ],
)
def test_a_sum_is_decided_exactly(condition, is_dead):
    assert [each.kind for each in findings(SCORE + listing(condition))] == ["impossible"] * is_dead


def test_a_scorecard_is_checked_through_its_ramps_label_and_chance():
    card = """decide s: {"bad", "good"} by points odds double every 20 points cutoff 25
        start -10 for "bad" if x is low then 30 for "bad" if x is high then 20 for "bad"
    """
    rules = listing('chance(s, "bad") > 0.67', 'chance(s, "bad") > 0.66', 's = "bad"')
    assert [(each.kind, each.decision, each.rule) for each in findings(LOW + card + rules)] == [
        ("impossible", "v", "1"),
        ("impossible", "v", "3"),
        ("unreachable-label", "s", "start"),
    ]


def test_a_blank_that_earns_no_points_is_noted_unless_a_rule_is_for_it():
    (finding,) = findings(SCORE + "if on is missing then 3", "blanks")
    assert finding.message == "a blank in x or job can skip a rule, which then adds nothing"


def test_an_ordered_test_is_shown_as_it_is_written():
    text = 'input grade: category {"A" < "B" < "C"} ' + listing('grade >= "B" and not (grade < "C")')
    assert 'does not need grade >= "B",' in findings(text)[0].message


def test_a_mark_for_a_blank_is_no_value():
    text = 'input n: number missing {-999, 6} input c: category missing {"other", "none"} '
    dead, hidden = findings(text + listing("n = -999", "n > 5", 'n > 5 and c != "a"'))
    assert dead.hint == "-999 is missing, so write: n is missing"
    assert hidden.row == {"n": 5.1, "c": "other 2"}


def test_a_name_in_quotes_is_warned_of():
    names = "input billed: category input shipped: category "
    (finding,) = findings(names + listing('billed != "shipped"'))
    assert (finding.kind, finding.severity) == ("quoted-name", "warning")
    assert finding.hint == "to compare with it, leave out the quotes: shipped"
    assert findings(names + listing('job != "shipped"'), "unknown-value")[0].hint == finding.hint
    assert not findings(names + 'input s: category {"shipped"} ' + listing('s = "shipped"', 'billed = "x"'))


@pytest.mark.parametrize(("declared", "warned"), [("", True), ('{"Rent", "RENT"}', True), ("exact", False)])
def test_two_spellings_of_a_value_are_warned_of(declared, warned):
    found = findings(f"input home: category {declared} " + listing('home = "Rent"', 'home = "RENT"'))
    assert [each.kind for each in found] == ["similar-values"] * warned


def test_examples_read_cells_as_a_table_does_and_numbers_within_a_tolerance():
    result = rulegen.parse("""
        input home: category {"rent"} input n: number missing {-999}
        decide rate: number if home = "rent" then 0.1 + 0.2 else n
        example home = " RENT" gives rate = 0.3
        example n = -999 gives rate = missing
        example n = 0.30001 gives rate = 0.3
    """).check()
    assert result.examples_passed == 2
    assert [each.message for each in result.findings if each.kind != "blanks"] == [
        "this example expects rate = 0.3, but else gives 0.30001"
    ]
