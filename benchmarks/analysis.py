"""Time check, diff, why-not, consult, directions and explanations on awkward rules, in CPU seconds.

Usage: python benchmarks/analysis.py [lists] [scorecards] [chains] [directions] [tables]
"""

import random
import re
import statistics
import sys
import time
from dataclasses import replace
from functools import partial

import numpy as np

import rulegen
from rulegen.check.check import check
from rulegen.check.diff import diff
from rulegen.explain.consult import Consultation
from rulegen.explain.single_row import explain
from rulegen.explain.whole_table import explain_rows
from rulegen.explain.why_not import why_not
from rulegen.interpreter.columns import Evaluation
from rulegen.interpreter.output_columns import reason_columns
from rulegen.model import Monotone
from rulegen.model.outputs import reason_outputs
from rulegen.solver.monotonicity import check_directions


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


def with_ratios(rules):
    """x15 to x19 become ratios of the other inputs."""
    text = drawn(rules, 20)
    for column in range(15, 20):
        text = text.replace(
            f"input x{column}: number", f"let x{column} = 50 * x{column - 15} / x{column - 10}"
        )
    return text


def on_text(rules):
    tests = (
        f'c {("contains", "starts with")[at % 2]} "word{at:03}" and x0 > {at % 90}' for at in range(rules)
    )
    return "\n".join(
        [
            "input x0: number input c: text decide y",
            *(f"if {x} then {at % 3}" for at, x in enumerate(tests)),
            "else 0",
        ]
    )


def fuzzy(rules):
    chance, words = (
        random.Random(0),
        {"low": "falls 20 to 50", "mid": "rises 20 to 50, falls 50 to 80", "high": "rises 50 to 80"},
    )
    lines = [f"input x{at}: number" for at in range(10)]
    lines += [f"term x{at} is {word}: {ramps}" for at in range(10) for word, ramps in words.items()]
    lines.append("decide y by strongest")
    for _ in range(rules):
        tests = (f"x{at} is {chance.choice(list(words))}" for at in chance.sample(range(10), 3))
        lines.append(
            f"if {' and '.join(tests)} then {chance.randrange(3)} weight {chance.randint(3, 10) / 10}"
        )
    return "\n".join([*lines, "else 0"])


def scorecard(rules, inputs, joint=0.0, ramps=0.5, monotone=False):
    """Points for numbers from 0 to 100, cut off at the median. A `joint` rule tests two or three inputs."""
    chance, terms, lines = random.Random(rules), [], []

    def test(column):
        low, rises = chance.randint(0, 60), monotone or chance.random() < 0.5
        if chance.random() >= ramps:
            return f"x{column} {'>' if rises else '<='} {low + 20}"
        terms.append(
            f"term x{column} is t{len(terms)}: {'rises' if rises else 'falls'} {low} "
            f"to {low + chance.randint(10, 40)}"
        )
        return f"x{column} is t{len(terms) - 1}"

    for _ in range(rules):
        columns = chance.sample(range(inputs), chance.randint(2, 3) if chance.random() < joint else 1)
        points = chance.randint(5, 40) * (1 if monotone else chance.choice([-1, 1]))
        lines.append(f"if {' and '.join(map(test, columns))} then {points} for 1")
    head = [
        *(f"input x{column}: number" for column in range(inputs)),
        *terms,
        "decide y: {0, 1} by points odds double every 20 points",
    ]
    program = rulegen.parse("\n".join([*head, "start 0 for 1", *lines])).program
    totals = [explain(program, drawn_row(program, seed)).steps[0].total for seed in range(21)]
    return "\n".join([*head, f"start {-round(statistics.median(totals))} for 1", *lines])


def chained(count, inputs, rules):
    """In `rules`, {d} and {e} are the two decisions before, {x} is an input and {i} a number."""
    lines = [f"input x{at}: number" for at in range(inputs)] + ['decide d0 if x0 > 0 then "a" else "b"']
    for at in range(1, count):
        names = {"d": f"d{at - 1}", "e": f"d{max(at - 2, 0)}", "x": f"x{at % inputs}", "i": at}
        lines.append(f"decide d{at} {rules.format(**names)}")
    return "\n".join(lines)


def chained_lets(count, inputs):
    lines = [f"input x{at}: number" for at in range(inputs)] + ["let n0 = x0"]
    lines += [f"let n{at} = n{at - 1} + {f'x{at}' if inputs > 1 else 1}" for at in range(1, count)]
    return "\n".join([*lines, f'decide d if n{count - 1} > 5000 then "a" if x0 > 0 then "c" else "b"'])


def chained_numbers(count, rules):
    lines = ["input x0: number", "decide d0: number if x0 > 0 then 1 else 0"]
    return "\n".join(
        lines + [f"decide d{at}: {rules.format(d=f'd{at - 1}', i=at)}" for at in range(1, count)]
    )


CHAINS = {
    "decisions on one input": lambda n: chained(
        n, 1, 'if {d} = "a" and {x} > {i} then "a" if {d} = "b" then "c" else "b"'
    ),
    "decisions on three inputs": lambda n: chained(
        n, 3, 'if {d} = "a" and {x} > -{i} then "a" if {x} < -{i} then "c" else "b"'
    ),
    "decisions that each read two before": lambda n: chained(
        n, 1, 'if {d} != {e} then "c" if {d} = "a" then "a" else "b"'
    ),
    "decisions with an input each": lambda n: chained(
        n, n, 'if {d} = "a" then "a" if {x} > 99 then "a" else "b"'
    ),
    "numeric decisions": lambda n: chained_numbers(
        n, "number if {d} > 0 then {d} + 1 if x0 < -{i} then 0 else {d}"
    ),
    "sums": lambda n: chained_numbers(n, "number by sum start 0 if {d} > 0 then 2 if x0 > {i} then 1"),
    "twice as many lets on one input": lambda n: chained_lets(2 * n, 1),
    "twice as many lets with an input each": lambda n: chained_lets(2 * n, 2 * n),
}
SHAPES = {
    "20 rules": drawn(20, 10),
    "200 rules, 20 inputs": drawn(200, 20),
    "200 rules, 5 inputs, most dead": drawn(200, 5, tests=(2, 4)),
    "200 rules, 10 inputs, tests take blanks": drawn(200, 10, blanks=0.5),
    "200 rules, 15 inputs, most tests take blanks": drawn(200, 15, blanks=0.8),
    "200 rules, 100 labels": drawn(200, 20, labels=100),
    "500 rules, 1,000 inputs": drawn(500, 1000),
    "200 rules, a quarter of the tests on ratios": with_ratios(200),
    "200 rules on parts of a text": on_text(200),
    "40 fuzzy rules": fuzzy(40),
    "a category of 10,000 values": category(10_000),
    "2,000 steps of one input": staircase(2000),
    "10,000 rules, 100 inputs": drawn(10_000, 100, tests=(5, 8)),
}


def timed(work):
    start = time.process_time()
    result = work()
    return f"{time.process_time() - start:.2f}", result


def drawn_row(program, seed=1):
    chance = random.Random(seed)
    return {name: "v7" if name == "c" else float(chance.randint(0, 100)) for name in program.inputs}


def without_a_rule(program, name, at):
    decision = program.decision(name)
    return program.replacing(replace(decision, rules=decision.rules[:at] + decision.rules[at + 1 :]))


def consulted(program, row, most=5):
    """How many questions were asked. If there are fewer than `most`, the answer is explained too."""
    consultation, asked = Consultation(program), 0
    while asked < most and (question := consultation.question()):
        consultation.answer(question.name, row[question.name])
        asked += 1
    if asked < most:
        consultation.explanation()
    return asked


def checked_and_diffed(program, edited):
    checking, findings = timed(lambda: check(program))
    diffing, difference = timed(lambda: diff(program, edited))
    is_unknown = any(each.kind == "unknown" for each in findings.findings)
    return checking + "*" * is_unknown, diffing + "*" * (difference.agree is None)


def heading(*columns):
    print(f"\n| {' | '.join(columns)} |\n|---|{'--:|' * (len(columns) - 1)}")


def line(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def lists():
    heading("rules", "check", "diff", "explain", "why-not", "consult, a question")
    for name, text in SHAPES.items():
        line(name, *list_figures(rulegen.parse(text).program))


def list_figures(program):
    decision, row = program.decision(), drawn_row(program)
    explaining, explanation = timed(lambda: explain(program, row))
    first = checked_and_diffed(program, without_a_rule(program, None, len(decision.rules) // 2))
    wanted = next(label for label in decision.labels if label != explanation.label)
    searching, ways = timed(lambda: why_not(program, row, wanted))
    consulting, asked = timed(lambda: consulted(program, row))
    return *first, explaining, searching + "*" * (not ways.complete), f"{float(consulting) / asked:.2f}"


def scorecards():
    heading(
        "scorecard",
        "check",
        "diff",
        "why-not, median of 20",
        "slowest",
        "most changes",
        "consult, a question",
    )
    for rules, inputs, joint, ramps in [
        (20, 10, 0, 0.5),
        (45, 15, 0, 0.5),
        (45, 15, 0, 0),
        (20, 10, 0.5, 0.5),
        (45, 15, 0.5, 0.5),
        (45, 30, 0.3, 1),
    ]:
        name = f"{rules} rules, {inputs} inputs, {joint:.0%} joint rules, {ramps:.0%} ramps"
        line(name, *scorecard_figures(rulegen.parse(scorecard(rules, inputs, joint, ramps)).program))


def scorecard_figures(program):
    rows = [drawn_row(program, seed) for seed in range(20)]
    results = [timed(partial(why_not, program, row, 1 - explain(program, row).label)) for row in rows]
    times = sorted(float(seconds) for seconds, _ in results)
    slowest = f"{times[-1]:.2f}" + "*" * (not all(each.complete for _, each in results))
    changes = max(len(each.ways[0].changes) for _, each in results if each.ways)
    consulting, asked = timed(lambda: consulted(program, rows[0], 100))
    first = checked_and_diffed(program, without_a_rule(program, None, 7))
    return *first, f"{statistics.median(times):.2f}", slowest, changes, f"{float(consulting) / asked:.2f}"


def chains():
    heading("chain", "check", "diff", "explain", "why-not", "consult", "its questions", "run --explain")
    for name, text in CHAINS.items():
        for count in (250, 500):
            line(f"{count} {name}", *chain_figures(rulegen.parse(text(count)).program))


def chain_figures(program):
    row = dict.fromkeys(program.inputs, -1.0)
    first = checked_and_diffed(program, without_a_rule(program, next(iter(program.decisions)), 0))
    explaining, _ = timed(lambda: str(explain(program, row)))
    searching, ways = timed(lambda: why_not(program, row, "a" if program.decision().labels else "> 0"))
    consulting, asked = timed(lambda: consulted(program, row, 2000))
    running, _ = timed(lambda: explain_rows(program, {name: np.full(100, -1.0) for name in row}, 100))
    return *first, explaining, searching + "*" * (not ways.complete), consulting, asked, running


def directions():
    heading("rules", "directions", "proved", "broken", "milliseconds for each")
    rising = {"20": drawn(20, 10), "200": drawn(200, 20)}
    rising = {name: re.sub("then .", "then 1", text.replace("<=", ">")) for name, text in rising.items()}
    texts = {
        "a list of 20": drawn(20, 10),
        "a monotone list of 20": rising["20"],
        "a list of 200": drawn(200, 20),
        "a monotone list of 200": rising["200"],
        "a scorecard of 45": scorecard(45, 15, 0.5),
        "a monotone scorecard of 45": scorecard(45, 15, 0.5, monotone=True),
    }
    for name, text in texts.items():
        program = rulegen.parse(text).program
        claim = Monotone(tuple((each, True) for each in program.inputs), 1)
        seconds, results = timed(partial(list, check_directions(program, claim=claim)))
        holding = [each.holds for each in results]
        line(
            name,
            len(results),
            holding.count(True),
            holding.count(False),
            f"{1000 * float(seconds) / len(results):.0f}",
        )


def tables():
    heading("a million rows", "to decide", "three reasons", "an explanation")
    for name, text in (("a list of 20", SHAPES["20 rules"]), ("a scorecard of 20", scorecard(20, 10))):
        line(name, *table_figures(rulegen.parse(text).program, 1_000_000))


def table_figures(program, rows):
    columns = {
        name: np.random.default_rng(at).uniform(0, 100, rows).round(1)
        for at, name in enumerate(program.inputs)
    }
    evaluation, wanted = Evaluation(program, columns, rows), reason_outputs([program.decision()], 3)
    jobs = (
        evaluation.branches,
        lambda: reason_columns(evaluation, wanted),
        lambda: explain_rows(program, columns, rows),
    )
    return [timed(job)[0] for job in jobs]


if __name__ == "__main__":
    for part in (lists, scorecards, chains, directions, tables):
        if part.__name__ in sys.argv or not sys.argv[1:]:
            part()
    print("\n\\* Part of the answer was `unknown`.")
