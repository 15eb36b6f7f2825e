"""Report on the directions that a decision's `monotone` line claims."""

from collections.abc import Iterator

from rulegen.check.blanks import FULL_ROW
from rulegen.check.findings import Finding
from rulegen.interpreter.inputs import Values
from rulegen.interpreter.row import Case
from rulegen.language.phrases import branch_text
from rulegen.language.spelling import name_text, value_text
from rulegen.model import Arithmetic, Decision, Expression, Label, Program, names_in, walk
from rulegen.solver.monotonicity import DirectionResult, check_directions


def direction_findings(program: Program, decision: Decision) -> Iterator[Finding]:
    """One for each direction that is not proved."""
    if decision.monotone is None:
        return
    program, line = program.only(decision.name), decision.monotone.place.line
    for result in check_directions(program, completed=len(program.inputs) <= FULL_ROW):
        claim = f"{name_text(result.name)} {'up' if result.is_up else 'down'}"
        if result.holds is None:
            message = (
                f"unknown whether {claim} holds for {name_text(decision.name)}: no case breaks it so far"
            )
            yield Finding("note", "unknown", line, message, decision=decision.name, inputs=(result.name,))
        elif not result.holds:
            lower, higher = result.rows
            moved = f"from {value_text(lower[result.name])} to {value_text(higher[result.name])}"
            change = _change(program, decision.monotone.label, result)
            message = f"{claim} does not hold: as {name_text(result.name)} goes {moved}, {change}"
            hint = (
                "any number may be 0 or negative, unless a formula bounds it, as max(income, 1) does"
                if _has_nonpositive_factor(program, result.rows)
                else ""
            )
            yield Finding(
                "error",
                "not-monotone",
                line,
                message,
                hint,
                lower,
                decision.name,
                inputs=(result.name,),
                other_row=higher,
            )


def _change(program: Program, label: Label | None, result: DirectionResult) -> str:
    decision = program.decision()
    cases = [Case(program, dict.fromkeys(program.inputs) | row) for row in result.rows]
    verdicts = [case.verdicts[decision.name] for case in cases]
    subject, values = name_text(decision.name), [each.value for each in verdicts]
    had, has = values if result.is_up else values[::-1]
    if (scored := decision.scored_label) is not None:
        subject = f"the total for {value_text(scored)}"
        values = [each.scores[decision.labels.index(scored)] for each in verdicts]
    elif label is not None and (decision.policy.is_additive or had != label or has == label):
        subject = f"the probability of {value_text(label)}"
        values = [case.probabilities(decision.name)[decision.labels.index(label)] for case in cases]
    rules = [
        f" ({branch_text(decision.branch_names[each.branch])})" * decision.policy.is_ordered
        for each in verdicts
    ]
    return f"{subject} goes from {value_text(values[0])}{rules[0]} to {value_text(values[1])}{rules[1]}"


def _has_nonpositive_factor(program: Program, rows: tuple[Values, ...]) -> bool:
    """Whether an input of a product or a ratio is 0 or less in these rows, which is easy to overlook."""
    expressions: list[Expression] = [let.formula for let in program.lets.values()]
    expressions += (each for decision in program.decisions.values() for each in decision.expressions)
    products = (x for each in expressions for x in walk(each) if isinstance(x, Arithmetic) and x.op in "*/")
    in_formulas = {source for name in names_in(*products) for source in program.sources[name]}
    return any(isinstance(x := row.get(name), float) and x <= 0 for row in rows for name in in_formulas)
