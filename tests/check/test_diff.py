import json

import pytest

import rulegen

INPUTS = "input x: number input y: number input on: boolean\n"
OLD = INPUTS + 'decide v\nrule big: if x > 5 then "a"\nif y > 5 then "b"\nif on then "b"\nelse "c"'
TABLE = "x,y,on,v\n9,0,false,a\n7,0,false,c\n6,0,false,c\n6,9,false,a\n7,0,false,\n0,0,false,c\n"


def compared(old, new):
    return rulegen.parse(old).diff(rulegen.parse(new))


@pytest.mark.parametrize(
    ("was", "now", "edits", "agree"),
    [
        ('then "a"', 'then "a" [1 of 2] # a comment', [], True),
        ("x > 5", "not (x <= 5)", [("changed", "rule big of v")], True),
        ("x > 5", "x >= 5", [("changed", "rule big of v")], False),
        ("y > 5", "y > 6", [("changed", "rule 2 of v")], False),
        ("rule big", "rule large", [("changed", "rule large of v, formerly rule big")], True),
        ('if y > 5 then "b"', "", [("removed", "rule 2 of v")], False),
        ("if y > 5", 'if y > 9 then "b" if y > 5', [("added", "rule 2 of v")], True),
        ('else "c"', 'else "b"', [("changed", "else of v")], False),
        (
            'y > 5 then "b"\nif on',
            'on then "b"\nif y > 5',
            [("moved", "rule 2 of v, from place 3 to 2")],
            True,
        ),
        ("on: boolean", "on: boolean input z: date", [("added", "input z")], True),
    ],
)
def test_edits_and_whether_they_matter(was, now, edits, agree):
    result = compared(OLD, OLD.replace(was, now))
    assert ([(edit.kind, edit.subject) for edit in result.edits], result.agree) == (edits, agree)


def test_the_row_has_a_blank_only_if_it_must():
    assert compared(OLD, OLD.replace("x > 5", "x >= 5")).disagreement.row == {"x": 5, "y": 6, "on": False}
    old, new = (
        f"input x: number decide v {rules}" for rules in ("if x > 5 then 1 else 0", "if x <= 5 then 0 else 1")
    )
    assert compared(old, new).disagreement.row == {"x": None}


@pytest.mark.parametrize(
    ("was", "now", "agree"),
    [
        ("Policy 4.2", "Policy 5", True),
        ("rises 25000", "rises 26000", True),
        ("falls 25000 to 40000", "falls 25000 to 41000", False),
        ("weight 0.8", "weight 0.5", False),
        ("debt / income", "debt / income / 2", False),
        ("debt / income", "2 * debt / (2 * income)", None),
    ],
)
def test_lets_and_terms(policy, was, now, agree, monkeypatch):
    if agree is None:  # an unknown takes all the steps that there are
        monkeypatch.setattr("rulegen.check.diff.COMMAND_STEPS", 200_000)
    assert compared(str(policy), str(policy).replace(was, now)).agree is agree


def test_counts_are_an_edit_where_a_let_reads_them():
    old = (
        INPUTS
        + "decide r if on then 1 [7 of 8] else 0 [7 of 8] "
        + "let p = chance(r, 1) decide v if p > 0.7 then 1 else 0"
    )
    result = compared(old, old.replace("1 [7", "1 [5"))
    assert (result.edits[0].new, result.agree) == ("if on then 1  [5 of 8]", False)


def test_a_decision_added_on_top_leaves_the_first_to_be_compared():
    result = compared(OLD, OLD + ' decide w if v = "a" then 1 else 0')
    assert (result.decision, result.agree) == ("v", True)
    assert '  +   if v = "a" then 1' in str(result)


def test_true_is_not_1_and_a_changed_type_is_unknown():
    assert compared("decide v else 1", "decide v else true").agree is False
    assert (
        compared(
            *(f"input x: {kind} decide v if x is missing then 1 else 0" for kind in ("date", "number"))
        ).agree
        is None
    )


def test_a_table_shows_who_moves_and_how_they_turned_out(cli, write):
    paths = write("old.rules", OLD), write("new.rules", OLD.replace("x > 5", "x > 8")), write("t.csv", TABLE)
    moves = json.loads(cli("diff", *paths, "--json").stdout)["moves"]
    assert (moves["rows"], moves["moved"], moves["old_accuracy"], moves["new_accuracy"]) == (6, 4, 0.6, 0.8)
    assert moves["moves"] == [
        {"old": "a", "new": "c", "rows": 3, "first_rows": [2, 3, 5], "outcomes": [["c", 2]]},
        {"old": "a", "new": "b", "rows": 1, "first_rows": [4], "outcomes": [["a", 1]]},
    ]
    assert "Accuracy goes from 60.00% to 80.00%." in cli("diff", *paths).stdout


def test_outcomes_need_not_be_the_labels_or_be_there_at_all():
    old, new = rulegen.parse(OLD), rulegen.parse(OLD.replace("x > 5", "x > 8"))
    table = {"x": [6, 7], "y": [0, 0], "on": [False, False], "paid": ["no", "no"]}
    assert old.diff(new, table).moves.moves[0].outcomes == ()
    moves = old.diff(new, table, target="paid").moves
    assert (moves.moves[0].outcomes, moves.new_accuracy) == ((("no", 2),), None)


def test_check_fails_unless_the_files_agree(cli, write):
    old, new = write("old.rules", OLD), write("new.rules", OLD.replace("x > 5", "x > 8"))
    assert "on every possible row" in cli("diff", old, old, "--check").stdout
    assert 'old: "a", by rule big' in cli("diff", old, new, "--check", exit_code=1).stdout


def test_each_file_is_scored_by_its_own_spelling_of_the_labels(write):
    text = 'input x: number decide y if x > 1 then "yes" else "no"'
    new = write("new.rules", text.replace('"yes"', '"Yes"'))
    moves = rulegen.parse(text).diff(new, write("t.csv", "x,y\n1,no\n2,yes\n")).moves
    assert (moves.moved, moves.old_accuracy, moves.new_accuracy) == (1, 1, 1)


def test_outcomes_that_are_the_labels_of_only_one_file_give_no_accuracy():
    old, new = (rulegen.parse(f'input x: number decide y else "{label}"') for label in "ab")
    assert "Accuracy" not in str(old.diff(new, {"x": [1], "y": ["a"]}))


def test_an_outcome_that_is_no_label_is_named():
    rules = rulegen.parse('input x: number decide y if x > 1 then "yes" else "no"')
    moves = rules.diff(rules, {"x": [1, 2], "y": ["no", "yes."]}).moves
    assert moves.new_accuracy == 0.5 and "('yes.')" in moves.notes[0]


CARD = """input x: number input on: boolean term x is high: rises 0 to 10
decide v: {"bad", "good"} by points odds double every 20 points cutoff 10 monotone x up for "bad"
start -5 for "bad" if x is high then 30 for "bad" if on then 10 for "bad" if x > 8 then 5 for "bad"
"""


@pytest.mark.parametrize(
    ("was", "now", "subject", "agree"),
    [
        ("every 20", "every 40", "scale of v", True),
        ("cutoff 10", "cutoff 10.5", "cutoff of v", False),
        (" cutoff 10", "", "cutoff of v", False),
        ("x up", "x up, on up", "directions of v", True),
        ("start -5", "start -4", "start of v", False),
        ("then 30", "then 31", "rule 1 of v", False),
        ("x > 8", "not (x <= 8)", "rule 3 of v", True),
        ("then 5", "then 7", "rule 3 of v", True),
    ],
)
def test_edits_to_a_scorecard(was, now, subject, agree):
    result = compared(CARD, CARD.replace(was, now))
    assert ([edit.subject for edit in result.edits], result.agree) == ([subject], agree)


def test_numbers_are_compared_to_the_last_bit():
    text = "input a: boolean input b: boolean decide v by sum start 0.1 if a then {} if b then {}"
    reordered = "input a: boolean input b: boolean decide v by sum start 0.1 if b then {1} if a then {0}"
    assert compared(text.format(2, 3).replace("0.1", "1"), reordered.format(2, 3).replace("0.1", "1")).agree
    assert compared(text.format(0.2, 0.6), reordered.format(0.2, 0.6)).disagreement.row == {
        "a": True,
        "b": True,
    }
    old, new = (
        f"input x: number decide v: number if x > 0 then {each} else 0" for each in ("x", "min(x, 9)")
    )
    assert str(compared(old, new).disagreement) == "  row: x = 10\n  old: 10, by rule 1\n  new: 9, by rule 1"


@pytest.mark.parametrize(
    ("old", "new", "cell"),
    [
        (("category", 'c = "rent"'), ("category", 'c = "RENT"'), None),
        (("category", 'c = "rent"'), ('category {"rent", "own"}', 'c in {"rent"}'), None),
        (("category", 'c = "rent"'), ("category exact", 'c = "rent"'), "RENT"),
        (("category", 'c = "rent"'), ('category {"rent", "Rent"}', 'c = "rent"'), "Rent"),
        (("category", 'c = "a"'), ("category", 'c = "A"'), "a"),
        (("category", 'c != "rent"'), ('category missing {"n/a"}', 'c != "rent"'), "n/a"),
        (("text", 'c contains "gift"'), ('text missing {"none"}', 'c contains "gift"'), None),
        (("text", 'c contains "gift"'), ("text exact", 'c contains "gift"'), "GIFT"),
        (("number", "c > 0"), ("number missing {-999}", "c > 0"), None),
        (("number", "c < 0"), ("number missing {-999}", "c < 0"), -999),
        (("number", "c * 2 < 0"), ("number missing {-999}", "c * 2 < 0"), -999),
    ],
)
def test_two_files_may_read_one_cell_differently(old, new, cell):
    result = compared(
        *(f"input c: {declared} decide v if {test} then 1 else 0" for declared, test in (old, new))
    )
    assert result.agree is (cell is None)
    assert cell is None or result.disagreement.row == {"c": cell}


def test_files_that_differ_in_per_cent_are_not_called_the_same():
    assert (
        compared(
            *(f"input x: number {each} decide v if x > 5 then 1 else 0" for each in ("", "percent"))
        ).agree
        is None
    )
