"""Time check, diff, why-not, consult and explanations on rules of awkward shapes, in CPU seconds.

Usage: python benchmarks/analysis.py
"""

import random
import time
from dataclasses import replace

import numpy as np

import rulegen
from rulegen.check.check import check
from rulegen.check.diff import diff
from rulegen.explain.consult import Consultation
from rulegen.explain.single_row import explain
from rulegen.explain.whole_table import explain_rows
from rulegen.explain.why_not import why_not
from rulegen.interpreter.columns import Evaluation


def drawn(rules, inputs, labels=3, blanks=0.0, tests=(3, 5)):
    """Overlapping rules on numbers from 0 to 100. A share of the tests also take a blank."""
    chance = random.Random(0)

    def test(column):
        text = f"x{column} {chance.choice(['<=', '>'])} {chance.randint(10, 90)}"
        return f"({text} or x{column} is missing)" if chance.random() < blanks else text

    lines = [f"input x{column}: number" for column in range(inputs)] + ["decide y"]
    for _ in range(rules):
        columns = chance.sample(range(inputs), chance.randint(*tests))
        lines.append(f"if {' and '.join(map(test, columns))} then {chance.randrange(labels)}")
    return "\n".join([*lines, "else 0"])


def staircase(rules):
    steps = (f"if {step} < x0 <= {step + 1} then {step % 2}" for step in range(rules))
    return "\n".join(["input x0: number", "decide y", *steps, "else 2"])


def category(values):
    names = [f'"v{value}"' for value in range(values)]
    rules = (f"if x0 > {at} and c in {{{', '.join(names[at::20])}}} then {at % 3}" for at in range(19))
    return "\n".join(
        ["input x0: number", f"input c: category {{{', '.join(names)}}}", "decide y", *rules, "else 0"]
    )


SHAPES = {
    "20 rules": drawn(20, 10),
    "200 rules, 20 inputs": drawn(200, 20),
    "200 rules, 5 inputs, most dead": drawn(200, 5, tests=(2, 4)),
    "200 rules, 10 inputs, tests take blanks": drawn(200, 10, blanks=0.5),
    "200 rules, 15 inputs, most tests take blanks": drawn(200, 15, blanks=0.8),
    "200 rules, 100 labels": drawn(200, 20, labels=100),
    "500 rules, 1,000 inputs": drawn(500, 1000),
    "a category of 10,000 values": category(10_000),
    "2,000 steps of one input": staircase(2000),
    "10,000 rules, 100 inputs": drawn(10_000, 100, tests=(5, 8)),
}


def timed(work):
    start = time.process_time()
    result = work()
    return f"{time.process_time() - start:.2f}", result


def consulted(program, row):
    consultation, asked = Consultation(program), 0
    while asked < 5 and (question := consultation.question()):
        consultation.answer(question.name, row[question.name])
        asked += 1
    return asked


def measure(program):
    decision, chance = program.decision(), random.Random(1)
    row = {name: "v7" if name == "c" else float(chance.randint(0, 100)) for name in program.inputs}
    middle = len(decision.rules) // 2
    edited = program.replacing(
        replace(decision, rules=decision.rules[:middle] + decision.rules[middle + 1 :])
    )
    explaining, explanation = timed(lambda: explain(program, row))
    checking, findings = timed(lambda: check(program))
    diffing, difference = timed(lambda: diff(program, edited))
    wanted = next(label for label in decision.labels if label != explanation.label)
    searching, ways = timed(lambda: why_not(program, row, wanted))
    consulting, asked = timed(lambda: consulted(program, row))
    return [
        checking + "*" * any(each.kind == "unknown" for each in findings.findings),
        diffing + "*" * (difference.agree is None),
        explaining,
        searching + "*" * (not ways.complete),
        f"{float(consulting) / asked:.2f}",
    ]


def main():
    print("| rules | check | diff | explain | why-not | consult, a question |\n|---|--:|--:|--:|--:|--:|")
    for name, text in SHAPES.items():
        print(f"| {name} | {' | '.join(measure(rulegen.parse(text).program))} |", flush=True)
    print("\n\\* Part of the answer was `unknown`.\n")
    program, rows = rulegen.parse(SHAPES["20 rules"]).program, 1_000_000
    columns = {
        name: np.random.default_rng(at).uniform(0, 100, rows).round(1)
        for at, name in enumerate(program.inputs)
    }
    deciding, _ = timed(lambda: Evaluation(program, columns, rows).branches())
    explaining, _ = timed(lambda: explain_rows(program, columns, rows))
    print(f"A million rows on 20 rules: {deciding} to decide, and {explaining} to explain each in a line.")


if __name__ == "__main__":
    main()
