"""Report counts that are stale, or that a formula needs and a decision lacks."""

from collections.abc import Iterator

from rulegen.check.findings import Finding
from rulegen.errors import CountsError
from rulegen.language.spelling import name_text
from rulegen.model import Chance, Decision, Let, ProbabilitySource, Program, references
from rulegen.model.counts import RECOUNT, branch_probabilities
from rulegen.model.seal import is_stale

_RECOUNT = f"recount with: {RECOUNT}"


def count_findings(program: Program, decision: Decision) -> Iterator[Finding]:
    name = name_text(decision.name)
    needed = decision.name in program.chanced and decision.policy.probabilities is ProbabilitySource.COUNTS
    if decision.counted and is_stale(program, decision.name):
        message = f"the counts of {name} are stale: its rules were edited after they were counted"
        yield Finding(
            "error" if needed else "warning",
            "stale-counts",
            decision.counted.place.line,
            f"{message}, and a formula needs them" if needed else message,
            _RECOUNT,
            decision=decision.name,
        )
    elif needed:
        try:
            branch_probabilities(program, decision.name)
        except CountsError:
            message = f"a formula takes a chance from {name}, so each of its rules needs counts of all labels"
            yield Finding(
                "error", "no-counts", decision.place.line, message, _RECOUNT, decision=decision.name
            )


def needing_chances(program: Program, uncounted: set[str | None]) -> set[str]:
    """The lets and decisions that depend on a probability of one of these decisions."""
    found: set[str] = set()
    for each in program.statements if uncounted else ():
        if isinstance(each, Let | Decision):
            formulas = each.expressions if isinstance(each, Decision) else (each.formula,)
            leaves = (leaf for formula in formulas for leaf in references(formula))
            if any(x.name in found or (isinstance(x, Chance) and x.name in uncounted) for x in leaves):
                found.add(each.name)
    return found
