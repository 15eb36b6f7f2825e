"""Files that a release wrote must open for ever, with their seals whole and the answers that it gave.

Each folder is one format version. Beside a .rules file stand rows, with that release's answers.
Never edit or regenerate these files.
"""

import json
from pathlib import Path

import pytest

import rulegen
from rulegen.model.seal import is_stale

FILES = sorted(Path(__file__).parent.glob("format-*/*.rules"))


@pytest.fixture(params=FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def path(request):
    return request.param


def test_the_answers_are_those_of_the_release(path):
    rules = rulegen.load(path)
    cases = [json.loads(line) for line in path.with_suffix(".jsonl").read_text("utf-8").splitlines()]
    rows = [case["row"] for case in cases]
    assert rules.predict(rows).tolist() == [case["label"] for case in cases]
    assert [rules.predict_one(row) for row in rows] == [case["label"] for case in cases]
    assert [rules.explain(row).rule for row in rows] == [case["rule"] for case in cases]
    if cases[0]["probabilities"]:  # a list with no counts has none
        assert rules.predict_proba(rows).tolist() == [case["probabilities"] for case in cases]


def test_the_seals_are_whole_before_and_after_formatting(path):
    rules = rulegen.load(path)
    assert any(each.counted and each.counted.seal for each in rules.program.decisions.values())
    for program in (rules.program, rules.formatted().program):
        assert not [name for name in program.decisions if is_stale(program, name)]
    assert rules.formatted() == rules
    assert rules.check().ok
