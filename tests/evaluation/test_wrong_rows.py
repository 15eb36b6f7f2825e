"""`evaluate --errors` writes out the rows that the rules get wrong."""

import polars as pl
import pytest

import rulegen

RULES = """input amount: number
decide y: {"no", "yes", "held"}
  rule big: if amount >= 100 then "no"
  else "yes"
"""
LOG = 'id,amount,y\n001,50,yes\n002,150,yes\n003,70,\n"0,4",20, No\n005,100,no\n006,10,held\n'


@pytest.fixture(autouse=True)
def files(write):
    write("p.rules", RULES), write("log.csv", LOG)


@pytest.mark.parametrize("more", [(), ("--update",), ("--by", "id"), ("--json",)])
def test_wrong_rows_stay_as_typed_and_gain_their_rule(cli, tmp_path, more):
    cli("evaluate", "p.rules", "log.csv", "--errors", "wrong.csv", *more)
    assert (tmp_path / "wrong.csv").read_text().splitlines() == [
        "id,amount,y,row,prediction,rule",
        "002,150,yes,2,no,big",
        '"0,4",20, No,4,yes,else',
        "006,10,held,6,yes,else",
    ]


def test_standard_input_serves_both_the_figures_and_the_file(cli):
    assert "40.0%" in cli("evaluate", "p.rules", "-", "--errors", "wrong.parquet", input=LOG).stdout
    assert pl.read_parquet("wrong.parquet")["row"].to_list() == [2, 4, 6]


def test_with_no_wrong_row_there_is_only_a_header_and_no_name_is_taken_twice(tmp_path):
    table = pl.DataFrame({"amount": [1, 200], "Rule": ["a", "b"], "y": ["yes", "no"]})
    rulegen.parse(RULES).evaluate(table, errors=tmp_path / "wrong.csv")
    assert (tmp_path / "wrong.csv").read_text() == "amount,Rule,y,new_row,new_prediction,new_rule\n"


@pytest.mark.parametrize("more", [(), ("--update",)])
@pytest.mark.parametrize("path", ["log.csv", "p.rules", "-"])
def test_no_input_is_replaced(cli, tmp_path, path, more):
    cli("evaluate", "p.rules", "log.csv", "--errors", path, *more, exit_code=2 if path == "-" else 1)
    assert (tmp_path / "log.csv").read_text() == LOG and (tmp_path / "p.rules").read_text() == RULES


def test_outcomes_that_are_not_the_labels_have_no_errors_to_list(cli):
    refusal = cli("evaluate", "p.rules", "log.csv", "--target", "id", "--errors", "wrong.csv", exit_code=2)
    assert "none of the rules' labels" in refusal.stderr
