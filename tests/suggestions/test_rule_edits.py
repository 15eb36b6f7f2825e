from dataclasses import replace

import pytest

from rulegen.language.edits import spliced
from rulegen.language.parser import parse
from rulegen.language.rule_edits import (
    declaration_edit,
    insertion_edit,
    outcome_edit,
    part_edit,
    removal_edit,
)
from rulegen.model import Input, Rule, Type, compare

HEAD = "input a: number\ninput `b and`: category\ndecide y\n"
TAIL = '\n\telse "no"\n'


def edited(rule, edit):
    text = HEAD + rule + TAIL
    result = spliced(text, [edit(text, parse(text).decision().rules[0])])
    parse(result)
    return result.removeprefix(HEAD).removesuffix(TAIL)


@pytest.mark.parametrize(
    ("rule", "at", "expected"),
    [
        ('if a>1.50 and `b and`="x and (" then "y"', 1, 'if a>1.50 then "y"'),
        ('if a>1.50 and `b and`="x and (" then "y"', 0, 'if `b and`="x and (" then "y"'),
        ('if (a>1 or a<0) and a!=5 and a!=6 then "y"', 1, 'if (a>1 or a<0) and a!=6 then "y"'),
        ('if a>1 and a<2 or a=5 then "y"', 0, 'if a=5 then "y"'),
        ('if (a>1 and a<2) then "y"', 0, 'if a < 2 then "y"'),
        ('if a>1  # one\n  and a<9\n  and a!=5 then "y"', 1, 'if a>1  # one\n  and a!=5 then "y"'),
        ('if a>1\n  and a<9  # two\n  then "y"', 1, 'if a>1\n  # two\n  then "y"'),
        ('if a>1  # one\n  and a<9 then "y"', 1, 'if a>1  # one\n  then "y"'),
        ('if a>1  # one\n  and a<9 then "y"', 0, 'if # one\n  a<9 then "y"'),
        ('if a>1 and  # one\n  a<9 then "y"', 1, 'if a>1 # one\n   then "y"'),
    ],
)
def test_a_dropped_test_leaves_the_rest_as_typed(rule, at, expected):
    assert edited(rule, lambda text, found: part_edit(text, found, at, None)) == expected


def test_an_outcome_changes_alone():
    def edit(text, rule):
        return outcome_edit(text, replace(rule, outcome="z"))

    rule = 'if a>1 then  "y" because "then"  [1 of 2]  # why'
    assert edited(rule, edit) == rule.replace('"y"', '"z"')


def test_a_removed_rule_takes_its_line_and_leaves_comments():
    assert edited('\t# above\n\tif a>1 then "y"  [1 of 2]', removal_edit) == "\t# above"
    assert edited('\tif a>1 then "y"  # beside', removal_edit) == "\t# beside"


def test_insertions_follow_the_indent_and_the_line_ends():
    text = f'\ufeff{HEAD}\t# about a\n\tif a>1 then "y"{TAIL}'.replace("\n", "\r\n")
    rule = Rule(compare("c", "<", 2.0), "y")
    edits = (
        declaration_edit(text, [Input("c", Type.NUMBER)]),
        insertion_edit(text, parse(text).decision(), 0, rule),
    )
    assert spliced(text, edits) == text.replace(
        "decide y\r\n", 'input c: number\r\ndecide y\r\n\tif c < 2 then "y"\r\n'
    )
