"""Long chains are answered exactly, within the steps that their size allows, and with no deep recursion."""

import rulegen

LENGTH = 80


def chain(first="x > 0"):
    rules = (
        f'decide d{at} if d{at - 1} = "a" and y > -{at} then "a" if y < -{at} then "c" else "b"'
        for at in range(1, LENGTH)
    )
    last = f'decide last if d{LENGTH - 1} = "a" and x < 0 then 1 if d{LENGTH - 1} = "a" then 2 else 0'
    return rulegen.parse(
        "\n".join([f'input x: number input y: number decide d0 if {first} then "a" else "b"', *rules, last])
    )


def consulted(rules, row):
    consultation = rules.consult()
    while question := consultation.question():
        consultation.answer(question.name, row[question.name])
    return consultation.explanation()


def test_a_chain_of_decisions():
    rules = chain()
    found = [
        (each.kind, each.decision)
        for each in rules.check().findings
        if each.kind in ("impossible", "unknown")
    ]
    assert found == [("impossible", "last")]
    assert rules.diff(chain("x >= 0")).disagreement.row["x"] == 0
    assert rules.diff(chain("x > 0 or y < -5")).agree
    assert consulted(rules, {"x": 1, "y": 0}).label == 2
    assert str(rules.why_not({"x": 0, "y": 0}, 2).ways[0]) == "change x from 0 to 1 (then rule 2 decides)"


def test_a_chain_of_lets():
    lets = " ".join(f"let n{at} = n{at - 1} + 1" for at in range(1, 1100))
    rules, other = (
        rulegen.parse(
            f"input n0: number {lets} decide v if n1099 > {bound} then 1 if n1099 > 3000 then 2 else 0"
        )
        for bound in (2000, 2001)
    )
    assert [each.kind for each in rules.check().findings if each.severity == "error"] == ["hidden"]
    assert rules.diff(other).disagreement.row == {"n0": 902}
    assert len(consulted(rules, {"n0": 1000}).lets) == 1099
    assert (
        rules.run({"n0": [1000]}, explain=True).table["explanation"][0]
        == "rule 1: n1099 > 2000 (n1099 = 2099)"
    )
