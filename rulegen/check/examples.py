"""Run a file's `example` statements, and report those that get another answer."""

import math
from collections.abc import Iterator

from rulegen.check.findings import Finding
from rulegen.interpreter.inputs import bind_row
from rulegen.interpreter.row import Case
from rulegen.language.phrases import branch_text, settings_text
from rulegen.language.spelling import value_text
from rulegen.model import Example, Program, Value

# An example's number is right if it is within this share of the answer or, near 0, within this much of it.
EXAMPLE_TOLERANCE = 1e-9


def example_case(program: Program, example: Example) -> Case:
    """The example's row, worked out for the decisions that it expects something of."""
    needed = program.needed_by(program.decisions[name] for name, _ in example.expected)
    return Case(needed, bind_row(needed, dict.fromkeys(needed.inputs) | dict(example.given)))


def example_failures(program: Program, example: Example) -> Iterator[Finding]:
    row, case = dict(example.given), example_case(program, example)
    for name, expected in example.expected:
        decision, verdict = program.decisions[name], case.verdicts[name]
        if not is_expected(verdict.value, expected):
            rule = decision.branch_names[verdict.branch]
            giver = "the rules add up to" if decision.policy.is_additive else f"{branch_text(rule)} gives"
            wanted, given = settings_text({name: expected}), value_text(verdict.value)
            message = f"this example expects {wanted}, but {giver} {given}"
            yield Finding("error", "failing-example", example.place.line, message, "", row, name, rule)


def is_expected(value: Value | None, expected: Value | None) -> bool:
    if isinstance(value, float) and isinstance(expected, float):
        return math.isclose(value, expected, rel_tol=EXAMPLE_TOLERANCE, abs_tol=EXAMPLE_TOLERANCE)
    return value == expected
