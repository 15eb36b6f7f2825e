import pytest
from generate import frame_of, generate_program, generate_rows, specified

from rulegen.interpreter import binding, blocks, columns, texts
from rulegen.interpreter.columns import Evaluation
from rulegen.model import Expression, Function, Policy, walk


def answers(program, frame, name):
    table = Evaluation(program, frame.to_dict(), frame.height, name)
    values = [value if value == value else None for value in table.predictions().tolist()]
    rules = [table.decision.branch_names[at] for at in table.branches()]
    chances = table.probabilities().tolist() if table.decision.labels else [[]] * frame.height
    return list(zip(values, rules, chances, strict=True))


def assert_agreement(program, rows):
    for name in program.decisions:
        assert answers(program, frame_of(program, rows), name) == [specified(program, r, name) for r in rows]


@pytest.mark.parametrize("seed", range(100))
def test_columns_agree_with_rows(seed, monkeypatch):
    monkeypatch.setattr(columns, "BLOCK_ROWS", 37)
    monkeypatch.setattr(binding, "_FEW_ROWS", 1000 * (seed % 3 == 0))
    monkeypatch.setattr(texts, "_SAMPLE", 1000 if seed % 5 else 8)
    program = generate_program(seed, whole=seed % 4 > 0, wide=seed >= 30)
    assert_agreement(program, generate_rows(program, seed))


@pytest.mark.parametrize("seed", range(9))
def test_long_lists_and_sums_agree_with_rows(seed, monkeypatch):
    monkeypatch.setattr(blocks, "_STAGE", 2)
    program = generate_program(seed, rules=200, wide=seed >= 2)
    assert_agreement(program, generate_rows(program, seed, 10))


def test_the_generator_uses_every_node_function_and_policy():
    """Each evaluator is tested on generated programs, so this holds them all to the whole language."""
    programs = [generate_program(seed, wide=True) for seed in range(30, 100)]
    decisions = [each for program in programs for each in program.decisions.values()]
    roots = [rule.condition for decision in decisions for rule in decision.rules]
    nodes = [node for root in roots for node in walk(root)]
    kinds = {getattr(kind, "__origin__", kind) for kind in Expression.__args__}
    assert set(map(type, nodes)) == kinds
    assert {node.function for node in nodes if hasattr(node, "function")} == set(Function)
    assert {decision.policy for decision in decisions} == set(Policy)
