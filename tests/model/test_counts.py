import pytest

from rulegen import CountsError, OptionError
from rulegen.language.edits import with_counts_of
from rulegen.language.parser import parse
from rulegen.language.writer import write
from rulegen.model.counts import branch_probabilities, with_counts
from rulegen.model.seal import is_stale, seal_of

TEXT = """\
input x: number
input job: category {"a", "b"}
input spare: number
let half = x / 2
term x is low: falls 1 to 2
decide early by vote if x is low then 1 weight 2 else 0
decide risk if x > 0 then true [3 of 4] else false [5 of 6]
let odds = chance(risk, true)
decide y: {"good", "bad"}
  rule r1: if job in {"a", "b"} and half <= 3 then "bad" because "why"  [3 of 4]
  rule r2: if early = 1 or odds > 0.5 then "bad"  [1 of 2]
  else "good"  [7 of 8]
"""


def seal(old="", new=""):
    assert old in TEXT
    return seal_of(parse(TEXT.replace(old, new)), "y")


def test_the_seal_is_part_of_the_file_format():
    assert seal() == "d1f11f83"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n  ", " # a comment\n"),
        ("rule r1:", "rule renamed:"),
        ('because "why"', ""),
        ("[1 of 2]", "[2 of 2]"),
        ("<= 3", "<= 3.0"),
        ("half <= 3", "not (half > 3)"),
        ("early = 1 or odds > 0.5", "(odds > 0.5 or early = 1)"),
        ('in {"a", "b"}', 'in {"b", "a"}'),
        ('category {"a", "b"}', 'category ask "Which job?"'),
        ('{"good", "bad"}', '{"bad", "good"}'),
        ("input spare: number", "decide other else 1"),
    ],
)
def test_what_leaves_the_seal_whole(old, new):
    assert seal(old, new) == seal()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("<= 3", "< 3"),
        ("<= 3", "<= 3.0000001"),
        ('in {"a", "b"}', 'in {"a"}'),
        (" or ", " and "),
        ('"bad" because', '"good" because'),
        ('else "good"', 'else "bad"'),
        ("  rule r2", '  if x = 9 then "bad" rule r2'),
        ('"bad"}', '"bad"} by vote'),
        ("x / 2", "x / 3"),
        ("1 to 2", "1..1.5 to 2"),
        ("weight 2", "weight 3"),
        ("decide early", "decide early: {0, 1}"),
        ("[5 of 6]", "[4 of 6]"),
    ],
)
def test_what_breaks_the_seal(old, new):
    assert seal(old, new) != seal()


def test_the_order_of_rules_is_sealed():
    a, b = "if x > 1 then 1", "if x > 2 then 1"
    assert (
        len(
            {seal_of(parse(f"input x: number decide y {rules} else 0")) for rules in (f"{a} {b}", f"{b} {a}")}
        )
        == 2
    )


def test_stale_counts_give_no_probabilities_and_unsealed_ones_are_taken_as_written():
    sealed = f'{TEXT}counted on "t.csv" seal "{seal()}"'
    assert branch_probabilities(parse(sealed)) == [[2 / 6, 4 / 6], [0.5, 0.5], [0.8, 0.2]]
    with pytest.raises(CountsError, match=r"stale.*rulegen evaluate RULES TABLE --update"):
        branch_probabilities(parse(sealed.replace("<= 3", "<= 4")))
    assert not is_stale(parse(f'{TEXT}counted on "t.csv"'))


def test_probabilities_of_three_labels():
    def probabilities(counts):
        return branch_probabilities(parse(f'decide y: {{"a", "b", "c"}} else "b" {counts}'))

    assert probabilities('[4.5 of 7, "c" 2.5]') == [[0.1, 0.55, 0.35]]
    for counts, fault in [("", "has none"), ("[4 of 7]", "the label of every row")]:
        with pytest.raises(CountsError, match=fault):
            probabilities(counts)


def test_tallies_become_tidy_counts():
    program = parse('input x: number decide y: {"a", "b", "c"} if x > 0 then "a" if x < 0 then "b" else "c"')
    counted = with_counts(program, "y", [[5, 1, 2], [0.1 + 0.2, 12345674, 0], [0, 0, 0]], "t.csv")
    for counts in ('[5 of 8, "c" 2, "b" 1]', '[12345674 of 12345674, "a" 0.3]', "[0 of 0]"):
        assert counts in write(counted)
    assert [sum(row) for row in branch_probabilities(parse(write(counted)))] == pytest.approx([1, 1, 1])


def test_new_counts_change_nothing_else_in_the_text():
    text = "input x:number\r\ndecide y if x>0 then 1 [ 9 of 9 ]\r\n\telse 0 # the rest\r\n# the end"
    parsed = parse(text)
    assert with_counts_of(text, parsed, with_counts(parsed, "y", [[2, 1], [0, 4]], "t.csv")) == (
        "input x:number\r\ndecide y if x>0 then 1 [2 of 3]\r\n\telse 0  [4 of 4] # the rest\r\n"
        f'  counted on "t.csv" seal "{seal_of(parsed)}"\r\n# the end'
    )


def test_the_answer_is_the_decision_that_no_other_uses():
    program = parse(TEXT)
    assert program.decision().name == "y"
    assert list(program.only("risk").types) == ["x", "risk"]
    assert "spare" not in program.only().inputs
    with pytest.raises(OptionError, match=r"several answers \(y, other\)"):
        parse(f"{TEXT} decide other else 1").decision()
    with pytest.raises(OptionError, match="Did you mean 'risk'"):
        program.decision("rsik")
