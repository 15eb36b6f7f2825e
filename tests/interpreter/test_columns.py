import pytest
from generate import frame_of, generate_program, generate_rows, specified

from rulegen.interpreter import arrays, columns
from rulegen.interpreter.columns import Evaluation


def answers(program, frame, name):
    table = Evaluation(program, frame.to_dict(), frame.height, name)
    rules = [table.decision.branch_names[at] for at in table.branches()]
    return list(zip(table.labels().tolist(), rules, table.probabilities().tolist(), strict=True))


@pytest.mark.parametrize("seed", range(40))
def test_columns_agree_with_rows(seed, monkeypatch):
    monkeypatch.setattr(columns, "BLOCK_ROWS", 37)
    monkeypatch.setattr(arrays, "_FEW_ROWS", 1000 * (seed % 3 == 0))
    program = generate_program(seed, whole=seed % 4 > 0)
    rows = generate_rows(program, seed)
    for name in program.decisions:
        assert answers(program, frame_of(program, rows), name) == [specified(program, r, name) for r in rows]


@pytest.mark.parametrize("seed", range(3))
def test_long_lists_and_votes_agree_with_rows(seed, monkeypatch):
    monkeypatch.setattr(columns, "_STAGE", 2)
    program = generate_program(seed, rules=250)
    rows = generate_rows(program, seed, 15)
    for name in program.decisions:
        assert answers(program, frame_of(program, rows), name) == [specified(program, r, name) for r in rows]
