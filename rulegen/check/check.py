"""Run all the checks on a program. Those of unused names and of counts are defined here."""

from collections.abc import Iterator

from rulegen.check.analysis import ProgramAnalysis
from rulegen.check.directions import direction_findings
from rulegen.check.examples import example_failures
from rulegen.check.findings import Finding, Findings
from rulegen.check.rule_logic import RuleLogic
from rulegen.check.values import value_findings
from rulegen.errors import CountsError, RulesError
from rulegen.garbage import collection_paused
from rulegen.language.parser import parse
from rulegen.language.phrases import statement_name
from rulegen.language.spelling import name_text
from rulegen.model import Chance, Decision, Input, Let, ProbabilitySource, Program, Term, references
from rulegen.model.counts import RECOUNT, branch_probabilities
from rulegen.model.seal import is_stale
from rulegen.solver import queries
from rulegen.solver.search import StepBudget

_SEVERITIES = ["error", "warning", "note"]
_RECOUNT = f"recount with: {RECOUNT}"
# Each decision has steps by its size, and may draw half of what is left of this reserve.
_RESERVE_STEPS = 4_000_000


def check(program: Program) -> Findings:
    """Everything that is wrong or doubtful in a program."""
    findings = [*_unused(program), *value_findings(program)]
    findings += (finding for decision in program.decisions.values() for finding in _counts(program, decision))
    uncounted = {
        each.decision for each in findings if each.severity == "error" and each.kind.endswith("counts")
    }
    blocked = _needing_chances(program, uncounted)
    for name in filter(blocked.__contains__, program.decisions):
        message = f"unknown: {name_text(name)} and its examples cannot be checked without counts"
        findings.append(
            Finding("note", "unknown", program.decisions[name].place.line, message, decision=name)
        )
    decisions = [each for name, each in program.decisions.items() if name not in blocked]
    with collection_paused():
        findings += _logic(program, decisions)
    proved = passed = 0
    for decision in decisions:
        doubts = list(direction_findings(program, decision))
        findings, proved = (
            findings + doubts,
            proved + len(decision.monotone.directions if decision.monotone else ()) - len(doubts),
        )
    for example in program.examples:
        if blocked.isdisjoint(name for name, _ in example.expected):
            failures = list(example_failures(program, example))
            findings, passed = findings + failures, passed + (not failures)
    findings.sort(key=lambda finding: (_SEVERITIES.index(finding.severity), finding.line))
    return Findings(tuple(findings), passed, proved)


def check_text(text: str) -> Findings:
    """Check .rules text. If it does not parse, its faults are the findings."""
    try:
        return check(parse(text))
    except RulesError as error:
        faults = (error, *error.others)
        return Findings(
            tuple(Finding("error", "text", f.line, f.message, f.hint, column=f.column) for f in faults)
        )


def _logic(program: Program, decisions: list[Decision]) -> Iterator[Finding]:
    whole, reserve = ProgramAnalysis(program.needed_by(decisions), program.chanced), _RESERVE_STEPS
    for decision in decisions:
        own = 1_500 * len(decision.branches) + 250 * len(decision.rules) ** 2
        budget = StepBudget(allowed := min(own + reserve // 2, queries.COMMAND_STEPS))
        yield from RuleLogic(whole, decision, budget).findings()
        reserve -= max(allowed - max(budget.steps, 0) - own, 0)


def _unused(program: Program) -> Iterator[Finding]:
    used = set(map(id, program.needed_by(program.decisions.values()).statements))
    claims = (each.monotone.directions for each in program.decisions.values() if each.monotone)
    used |= {id(program.inputs[name]) for directions in claims for name, _ in directions}
    for each in program.statements:
        if isinstance(each, Input | Let | Term) and id(each) not in used:
            yield Finding("warning", "unused", each.place.line, f"no rule uses the {statement_name(each)}")


def _needing_chances(program: Program, uncounted: set[str | None]) -> set[str]:
    """The lets and decisions that depend on a probability of one of these decisions."""
    found: set[str] = set()
    for each in program.statements if uncounted else ():
        if isinstance(each, Let | Decision):
            formulas = each.expressions if isinstance(each, Decision) else (each.formula,)
            leaves = (leaf for formula in formulas for leaf in references(formula))
            if any(x.name in found or (isinstance(x, Chance) and x.name in uncounted) for x in leaves):
                found.add(each.name)
    return found


def _counts(program: Program, decision: Decision) -> Iterator[Finding]:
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
