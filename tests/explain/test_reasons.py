import pytest
from generate import frame_of, generate_program, generate_rows

import rulegen
from rulegen.interpreter import output_columns
from rulegen.interpreter.columns import Evaluation
from rulegen.interpreter.inputs import bind_row
from rulegen.interpreter.reasons import reason_texts, reasons
from rulegen.interpreter.row import Case
from rulegen.model.outputs import reason_outputs

INPUTS = "input x: number input y: number term x is high: rises 0 to 10 "


def reasons_of(text, x, y, count=3):
    table = rulegen.parse(INPUTS + text).run({"x": [x], "y": [y]}, reasons=count).table
    return [table[f"reason_{rank + 1}"][0] for rank in range(count)]


def test_a_list_gives_the_rules_that_hold_and_agree():
    text = 'decide v rule big: if x > 5 then 1 because "Too big" if y > 0 then 0 if y > 1 then 1 else 1'
    assert reasons_of(text, 6, 2) == ["big: Too big", "3: y > 1", None]
    assert reasons_of(text, 0, 0, 2) == ["else: no rule holds", None]


def test_a_sum_gives_its_largest_contributions():
    text = "decide v by sum start 600 if y > 0 then 10 if x is high then -40 if y > 1 then 10"
    assert reasons_of(text, 5, 2) == ["2: x is high", "1: y > 0", "3: y > 1"]


def test_a_scorecard_gives_what_counts_towards_its_answer():
    text = """decide v: {"bad", "good"} by points odds double every 20 points start -5 for "bad"
        if y > 0 then -10 for "bad" if x is high then 40 for "bad" if y > 1 then 12 for "bad"
    """
    assert reasons_of(text, 5, 2) == ["2: x is high", "3: y > 1", None]
    assert reasons_of(text, 1, 1) == ["1: y > 0", None, None]
    assert reasons_of(text, 1, 0, 1) == ["start: no rule counts towards the answer"]


def test_a_vote_gives_the_winning_labels_strongest():
    text = "decide v by vote if x is high then 1 if y > 0 then 1 weight 0.6 if y > 1 then 0 else 0"
    assert reasons_of(text, 5, 2) == ["2: y > 0", "1: x is high", None]


@pytest.mark.parametrize("seed", range(10))
def test_the_columns_agree_with_the_specification(seed, monkeypatch):
    monkeypatch.setattr(output_columns, "_RULES_AT_ONCE", 3)
    whole = generate_program(seed, wide=seed > 2)
    rows = generate_rows(whole, seed, 30)
    for name, decision in whole.decisions.items():
        program, texts = whole.only(name), reason_texts(decision)
        evaluation = Evaluation(program, frame_of(whole, rows).to_dict(), len(rows))
        columns = output_columns.reason_columns(evaluation, reason_outputs([decision], 4))
        for row, *found in zip(rows, *columns, strict=True):
            wanted = [texts[at] for at in reasons(Case(program, bind_row(program, row)), decision, 4)]
            assert found == wanted + [None] * (4 - len(wanted))


def test_the_command_names_the_columns_as_it_does_the_others(cli, write):
    paths = (
        write("a.rules", f"{INPUTS} decide a if x > 1 then 1 else 0 decide b else 2"),
        write("t.csv", "x\n2\n"),
    )
    output = cli("run", *paths, "--reasons", 2, "--decision", "a", "--decision", "b", "--prefix", "n_").stdout
    assert output.splitlines() == [
        "x,n_a_prediction,n_a_rule,n_a_reason_1,n_a_reason_2,n_b_prediction,n_b_rule,n_b_reason_1,n_b_reason_2",
        "2,1,1,1: x > 1,,2,else,else: no rule holds,",
    ]
    assert "a whole number" in cli("run", *paths, "--reasons", -1, "--decision", "a", exit_code=2).stderr
