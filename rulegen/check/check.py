"""Run all the checks on a program."""

from collections.abc import Iterator

from rulegen.check.analysis import ProgramAnalysis
from rulegen.check.counts import count_findings, needing_chances
from rulegen.check.directions import direction_findings
from rulegen.check.examples import example_failures
from rulegen.check.findings import Finding, Findings
from rulegen.check.rule_logic import RuleLogic
from rulegen.check.unused import unused_findings
from rulegen.check.values import value_findings
from rulegen.errors import RulesError
from rulegen.garbage import collection_paused
from rulegen.language.parser import parse
from rulegen.language.spelling import name_text
from rulegen.model import Decision, Program
from rulegen.solver import queries
from rulegen.solver.search import StepBudget

_SEVERITIES = ["error", "warning", "note"]
# Each decision has steps by its size, and may draw half of what is left of this reserve.
_RESERVE_STEPS = 4_000_000


def check(program: Program) -> Findings:
    """Everything that is wrong or doubtful in a program."""
    findings = [*unused_findings(program), *value_findings(program)]
    findings += (
        finding for decision in program.decisions.values() for finding in count_findings(program, decision)
    )
    uncounted = {
        each.decision for each in findings if each.severity == "error" and each.kind.endswith("counts")
    }
    blocked = needing_chances(program, uncounted)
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
        unproved = list(direction_findings(program, decision))
        findings += unproved
        proved += len(decision.monotone.directions) - len(unproved) if decision.monotone else 0
    for example in program.examples:
        if blocked.isdisjoint(name for name, _ in example.expected):
            failures = list(example_failures(program, example))
            findings += failures
            passed += not failures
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
