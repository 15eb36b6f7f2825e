import pytest
from generate import generate_program, generate_rows, specified

from rulegen.exporters.python import compile_python


def answers(module, row):
    told = module.explain(row)
    assert module.predict(row) == told["label"]
    return told["label"], told["rule"], list(module.predict_proba(row).values())


@pytest.mark.parametrize("seed", range(40))
def test_python_agrees_with_the_interpreter(seed):
    program = generate_program(seed, whole=seed % 4 > 0)
    rows = generate_rows(program, seed, 40)
    for name in program.decisions:
        module = compile_python(program, name)
        assert [answers(module, row) for row in rows] == [specified(program, row, name) for row in rows]
