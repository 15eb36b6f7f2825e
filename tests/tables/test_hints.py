"""Every option that a message suggests can be pasted into a shell, and cures the fault."""

import re
import shlex

import pytest

import rulegen

RULES = rulegen.parse("input x: number decide y if x > 2 then 1 else 0")
NUMBERS = " / ".join(f"{at},{'ab'[at > 20]}" for at in range(10, 40))
LONG = "not recorded, see the customer's $file " * 3
_OPTION = r"--[a-z-]+(?: (?:(?:'[^']*'|\\')+|\d+|space|point|dmy|cp1252))?"


def hinted(message, flag):
    """The first run of this option in a message."""
    return shlex.split(re.search(rf"(?={flag}\b){_OPTION}(?: {_OPTION})*", message)[0])


@pytest.mark.parametrize(
    ("text", "flag"),
    [
        (f"Exit Flag,y / {NUMBERS} / oops,a / -,a / it's off,a", "--missing"),
        (f'x,y / {NUMBERS} / "{LONG}",a', "--missing"),
        (f"x,y / {NUMBERS} / =,a / a=b,a", "--missing"),
        (f'"It\'s, $5",y / {NUMBERS} / oops,a', "--categorical"),
        (f"x,y / {NUMBERS} / 1,a,b / 2 / 3,a", "--skip-row"),
        ("k,x,y / a,1,1 / b,2,0 / Total,3,1", "--skip-row"),
        (f"x,y / kg, / {NUMBERS}", "--skip-row"),
        (f"x,y / not asked,c / {NUMBERS}", "--missing"),
        (f"1.5,y / {NUMBERS}", "--header-row"),
        ("x,y / 01/02/2024,a / 03/04/2024,b", "--dates"),
        ("x;y / 1.250;a / 950;b", "--decimal"),
        ("x y / a b / c d", "--separator"),
        ("x,y / caf\udce9,a / b,b", "--encoding"),
    ],
)
def test_a_hint_cures_the_error(cli, write, text, flag):
    path = write("t.csv", text.replace(" / ", "\n").encode(errors="surrogateescape"))
    learn = ["learn", path, "--target", "y", "--method", "textbook", "--folds", "0"]
    assert "decide y" in cli(*learn, *hinted(cli(*learn, exit_code=1).stderr, flag)).stdout


def test_a_header_of_data_is_named_as_the_cause(cli, write):
    write("r.rules", "input x0: number decide y if x0 > 2 then 1 else 0")
    run = ["run", "r.rules", write("t.data", "1.5,2,x\n7,3,y\n")]
    message = cli(*run, exit_code=1).stderr
    assert "Row 1 looks like data" in message
    assert cli(*run, *hinted(message, "--no-header")).stdout == (
        "x0,x1,x2,prediction,rule\n1.5,2,x,0,else\n7,3,y,1,1\n"
    )


def test_a_note_tells_how_to_read_padded_amounts(cli, write):
    rows = "".join(f"{at:04},{'hi' if at >= 500 else 'lo'}\n" for at in [*range(20, 990, 20)] * 2)
    learn = ["learn", write("t.csv", f"Net amount,y\n{rows}"), "-t", "y", "--method", "c45", "--folds", "0"]
    assert "input `Net amount`: number" in cli(*learn, *hinted(cli(*learn).stderr, "--numeric")).stdout


def test_the_hinted_prefix_is_free(cli, write):
    write("r.rules", str(RULES))
    run = ["run", "r.rules", write("t.csv", "x,rule,New_rule\n1,a,b\n")]
    assert "new_new_rule" in cli(*run, *hinted(cli(*run, exit_code=1).stderr, "--prefix")).stdout


@pytest.mark.parametrize(
    ("method", "arguments", "keyword", "meant"),
    [
        *((name, [{"x": [1]}], "weigths", "weights") for name in ("evaluate", "recount", "report")),
        *(
            (name, [{"x": [1]}], "misssing", "missing")
            for name in ("predict", "predict_proba", "run", "verify")
        ),
        *((name, [{"x": 1}], "decison", "decision") for name in ("predict_one", "explain", "consult")),
        ("why_not", [{"x": 1}, 1], "fix", "fixed"),
        ("diff", [RULES], "traget", "target"),
        ("to_sql", [], "tabel", "table"),
        ("to_python", [], "decison", "decision"),
    ],
)
def test_a_misspelt_keyword_gets_a_hint(method, arguments, keyword, meant):
    with pytest.raises(rulegen.OptionError, match=f"no option '{keyword}'. Did you mean '{meant}'"):
        getattr(RULES, method)(*arguments, **{keyword: "x"})


@pytest.mark.parametrize(
    ("method", "keyword"),
    [
        ("evaluate", "target"),
        ("evaluate", "by"),
        ("monitor", "time"),
        ("suggest", "weights"),
        ("report", "target"),
    ],
)
def test_values_in_the_place_of_a_columns_name_are_refused(method, keyword):
    with pytest.raises(
        rulegen.OptionError, match=f"{keyword} is the name of a column of the table, not a list"
    ):
        getattr(RULES, method)({"x": [1]}, **{keyword: ["a", "b"]})


def test_a_numbered_column_is_named_by_its_number():
    rules = rulegen.parse("input x: number decide y if x > 1 then 1 else 0")
    assert rules.evaluate({"x": [0, 2], "1": [0, 1]}, 1).accuracy == 1
