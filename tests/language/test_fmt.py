import pytest

import rulegen
from rulegen.language import formatting
from rulegen.language.formatting import formatted
from rulegen.language.writer import WIDTH

UNTIDY = """\
\ufeff# The heading.

input x:number # beside an input
input `job` : category{"a","b # no comment"}
# above a decision
decide y by first # beside a heading
# above a rule
if(x>1.50)# within a rule
and not(job="a")then"p"[1 of 2]# beside a rule


else "q" because "why" counted on "t.csv" # beside the counts
# The end.
"""
TIDY = """\
# The heading.

input x: number  # beside an input
input job: category {"a", "b # no comment"}

# above a decision
decide y  # beside a heading
  # above a rule
  # within a rule
  if x > 1.5 and not (job = "a") then "p"  [1 of 2]  # beside a rule
  else "q" because "why"
  counted on "t.csv"  # beside the counts

# The end.
"""


def test_one_layout_with_every_comment():
    assert formatted(UNTIDY) == formatted(TIDY) == TIDY
    assert str(rulegen.parse(UNTIDY).formatted()) == TIDY


def test_a_tidy_policy_stays_as_it_is(policy):
    assert formatted(str(policy)) == str(policy)


def test_line_ends_are_kept():
    assert formatted(UNTIDY.replace("\n", "\r\n")) == TIDY.replace("\n", "\r\n")


def test_long_statements_are_wrapped_but_never_within_quotes():
    values = ", ".join(f'"a, b and {at}"' for at in range(40))
    text = formatted(f"""input x: number input c: category {{{values}}} let r = {" + ".join(["x * 2"] * 40)}
        decide y if {" and ".join(["x > 1"] * 40)} and (c in {{{values}}} or x < 0) then 1 else 0""")
    assert max(map(len, text.splitlines())) <= WIDTH
    assert "\n      and x > 1" in text
    assert formatted(text) == text


def test_files_are_replaced_only_if_they_change(write, cli):
    untidy, tidy = write("a.rules", UNTIDY), write("b.rules", TIDY)
    assert cli("fmt", "a.rules", "b.rules").stderr == "Formatted a.rules.\n"
    assert untidy.read_text() == tidy.read_text() == TIDY


def test_check_and_diff_change_nothing(write, cli):
    path = write("a.rules", UNTIDY)
    assert cli("fmt", "--check", path, exit_code=1).stdout == ""
    assert "\n+input x: number  # beside an input\n" in cli("fmt", "--diff", path, exit_code=1).stdout
    assert path.read_bytes() == UNTIDY.encode()
    assert cli("fmt", "--check", write("b.rules", TIDY)).output == ""


def test_standard_input(cli):
    assert cli("fmt", "-", input=UNTIDY.encode()).stdout == TIDY


@pytest.mark.parametrize("wrong", [TIDY.replace("1.5", "2"), "decide"])
def test_a_file_is_kept_if_the_new_text_would_mean_something_else(wrong, write, cli, monkeypatch):
    monkeypatch.setattr(formatting, "write", lambda _: wrong)
    path = write("a.rules", UNTIDY)
    cli("fmt", path, exit_code=1)
    assert path.read_bytes() == UNTIDY.encode()
