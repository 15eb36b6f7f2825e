"""rulegen learn"""

import json
from pathlib import Path

import pytest

import rulegen
from rulegen.learners.options import HELP_GROUPS
from rulegen.options import specs_of


@pytest.fixture
def learn(cli, write, loans):
    write("loans.csv", loans.write_csv())
    return lambda *more, **how: cli("learn", "loans.csv", "--target", "status", *more, **how)


def test_rules_go_to_standard_output_and_the_summary_to_standard_error(learn):
    result = learn()
    assert result.stdout == str(rulegen.learn("loans.csv", "status"))
    assert result.stderr.startswith("Learned 2 rules with 2 conditions from 400 rows.")
    for words in ("Training accuracy: 100.0%", "5-fold cross-validation", "baseline"):
        assert words in result.stderr
    assert "held-out" not in learn("--folds", "0").stderr


def test_standard_input_is_read_once_for_the_rules_and_the_estimate(cli, loans):
    assert "held-out" in cli("learn", "-", "-t", "status", input=loans.write_csv()).stderr


def test_json_holds_the_rules_and_the_figures(learn):
    found = json.loads(learn("--json", "--folds", "2").stdout)
    assert (found["rules"], found["training_accuracy"], found["estimate"]["folds"]) == (2, 1, 2)
    assert rulegen.parse(found["text"]).labels == ("bad", "good")


def test_the_header_gives_the_options_that_make_the_same_file(learn):
    options = "--positive bad --cost bad:good=2.5 --max-rules 1 --ignore noise --no-derived".split()  # noqa: SIM905
    assert f"# Options: {' '.join(options)}\n" in learn(*options, "--folds", "0").stdout


@pytest.mark.parametrize(("name", "mark"), [("tree.txt", "income <="), ("tree.dot", "digraph")])
def test_the_tree_and_the_trace_are_given_when_asked_for(learn, name, mark):
    result = learn("--method", "c45", "--tree", name, "--trace", "--folds", "0")
    assert mark in Path(name).read_text()
    assert "gain" in result.stderr


@pytest.mark.parametrize(
    "options", [["--cost", "bad"], ["--trace"], ["--tree", "x", "-o", "x"], ["--folds", "-1"]]
)
def test_a_wrong_call_exits_2(learn, options):
    assert learn(*options, exit_code=2).stdout == ""


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n"), lambda text: ""])
def test_a_file_that_nobody_edited_is_replaced(learn, write, saved):
    path = write("loans.rules", saved(str(rulegen.learn("loans.csv", "status", max_rules=1))))
    learn("-o", path, "--folds", "0")
    assert path.read_text() == str(rulegen.learn("loans.csv", "status"))


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text + "# Ask Maria about r2.\n",
        lambda text: text.replace("rule r1", "rule jobless"),
        lambda text: str(rulegen.parse(text.replace('then "bad"', 'then "good"', 1)).recount("loans.csv")),
        lambda text: text.split("\n\n", 1)[1],
        lambda text: text.encode("utf-16"),
    ],
)
def test_an_edited_file_is_replaced_only_by_force(learn, write, edit):
    text = str(rulegen.learn("loans.csv", "status"))
    path = write("loans.rules", edit(text))
    before = path.read_bytes()
    assert "--force" in learn("-o", path, exit_code=1).stderr
    assert path.read_bytes() == before
    learn("-o", path, "--force", "--folds", "0")
    assert path.read_text() == text


def test_an_input_is_never_replaced(learn):
    assert "also an input" in learn("-o", "loans.csv", "--force", exit_code=1).stderr
    learn("-o", "mine.rules", "--folds", "0")
    assert "also an input" in learn("--keep", "mine.rules", "-o", "mine.rules", "--force", exit_code=1).stderr


def test_a_tree_never_replaces_a_file_of_another_kind(learn, write):
    path = write("other.csv", "a,b\n1,2\n")
    assert "another kind" in learn("--method", "c45", "--tree", path, exit_code=1).stderr
    assert path.read_text() == "a,b\n1,2\n"


def test_help_lists_every_option_in_its_group(cli):
    text = cli("learn", "--help").stdout
    for title, schema in HELP_GROUPS.items():
        section = text.split(f"\n{title}:\n")[1].split("\n\n")[0]
        assert all(spec.flag(name) in section for name, spec in specs_of(schema).items())
