"""Recounting, and `evaluate --update`."""

import re

import pytest

import rulegen

TABLE = "x,risk,loan\n" + "9,high,no\n" * 8 + "9,low,yes\n" + "1,low,yes\n" * 10 + "1,low,no\n"
CHAIN = """\
input x: number
decide risk if x > 5 then "high" else "low"
let odds = chance(risk, "high")
decide loan by vote if odds > 0.5 then "no" else "yes"
"""


def counts(rules, name):
    return [
        rule.counts and (rule.counts.hits, rule.counts.total)
        for rule in rules.program.decision(name).branches
    ]


def test_update_changes_the_counts_and_the_seal_and_nothing_else(cli, write):
    text = '\ufeffinput x:number\r\ndecide loan #a\r\n\tif x>5.0 then "no" [1 of 2] #b\r\n else "yes" #c\r\n'
    path = write("loan.rules", text)
    assert "Recounted 'loan'" in cli("evaluate", path, "-", "--update", input=TABLE).stderr
    expected = text.replace("1 of 2", "8 of 9").replace('"yes"', '"yes"  [10 of 11]')
    assert re.sub(r'  counted on .* seal "\w{8}"\r\n$', "", path.read_bytes().decode()) == expected
    assert rulegen.load(path).predict_proba({"x": [9]}).tolist() == [[9 / 11, 2 / 11]]
    assert "up to date" in cli("evaluate", path, "-", "--update", input=TABLE).stderr


def test_a_chain_is_counted_in_order(write):
    rules = rulegen.parse(CHAIN).recount(write("t.csv", TABLE))
    assert counts(rules, "risk") == [(8, 9), (11, 11)]
    assert counts(rules, "loan") == [(8, 9), (10, 11)]
    assert not rules.evaluate("t.csv").stale


def test_an_earlier_decision_without_a_column_keeps_what_it_has(cli, write):
    table = write("t.csv", TABLE.replace("risk", "grade"))
    path = write("loan.rules", CHAIN)
    assert "need counts" in cli("evaluate", path, table, "--update", exit_code=1).stderr
    cli("evaluate", path, table, "--update", "--decision", "risk", "--target", "grade")
    assert counts(rulegen.load(path), "loan") == [None, None]
    cli("evaluate", path, table, "--update")
    assert counts(rulegen.load(path), "loan") == [(8, 9), (10, 11)]
    more = write("more.csv", TABLE + "1,high,no\n")
    assert "'loan' are stale" in cli("evaluate", path, more, "--update", "--decision", "risk").stderr


def test_weights_and_a_third_label_are_counted():
    rules = rulegen.parse('input x: number decide y: {"a", "b", "c"} if x > 5 then "a" else "b"')
    table = {"x": [9, 9, 1], "y": ["a", "c", "b"], "w": [150, 25, 125]}
    assert '[1.5 of 1.75, "c" 0.25]' in str(rules.recount(table, weights="w"))


@pytest.mark.parametrize("options", [["--weights", "risk"], ["--target", "absent"]])
def test_a_failed_update_leaves_the_file_alone(cli, write, options):
    text = 'input x: number decide loan if x > 5 then "no" else "yes"'
    path = write("loan.rules", text)
    cli("evaluate", path, write("t.csv", TABLE), "--update", *options, exit_code=1)
    assert path.read_text() == text
