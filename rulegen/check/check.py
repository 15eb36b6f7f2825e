"""Check a program: its values, names, counts and examples here, and its logic in `rule_logic`."""

from collections.abc import Iterable, Iterator

from rulegen.check.findings import Finding, Findings
from rulegen.check.rule_logic import DecisionAnalysis
from rulegen.errors import CountsError, RulesError
from rulegen.interpreter.row import Case
from rulegen.language.parser import parse
from rulegen.language.phrases import branch_text, settings_text, statement_name
from rulegen.language.spelling import name_text, value_text
from rulegen.model import (
    Compare,
    Decision,
    Example,
    Input,
    Let,
    Policy,
    Program,
    Term,
    Value,
    names_in,
    tests_in,
    values_in,
)
from rulegen.model.counts import RECOUNT, branch_probabilities
from rulegen.model.seal import is_stale
from rulegen.text import listed, nearest

_SEVERITIES = ["error", "warning", "note"]
_RECOUNT = f"recount with: {RECOUNT}"


def check(program: Program) -> Findings:
    """Everything that is wrong or doubtful in a program."""
    findings = [*_unused(program)]
    broken: set[str] = set()  # decisions whose probabilities are needed, but cannot be had
    for decision in program.decisions.values():
        needed = program.only(decision.name)
        findings += _unknown_values(program, decision)
        if broken.isdisjoint(needed.chanced):
            findings += DecisionAnalysis(needed, decision.name in program.chanced).findings()
        else:
            message = f"unknown: {name_text(decision.name)} and its examples cannot be checked without counts"
            findings.append(Finding("note", "unknown", decision.place.line, message, decision=decision.name))
        for finding in _counts(program, decision):
            findings.append(finding)
            broken |= {decision.name} if finding.severity == "error" else set()
    passed = 0
    for example in program.examples:
        findings += _unseen_in(program, example)
        if all(broken.isdisjoint(program.only(name).chanced) for name, _ in example.expected):
            failures = list(_failures(program, example))
            findings, passed = findings + failures, passed + (not failures)
    findings.sort(key=lambda finding: (_SEVERITIES.index(finding.severity), finding.line))
    return Findings(tuple(findings), passed)


def check_text(text: str) -> Findings:
    """Check .rules text. If it does not parse, its faults are the findings."""
    try:
        return check(parse(text))
    except RulesError as error:
        faults = (error, *error.others)
        return Findings(
            tuple(Finding("error", "text", f.line, f.message, f.hint, column=f.column) for f in faults)
        )


def _unused(program: Program) -> Iterator[Finding]:
    used = {id(each) for answer in program.answers for each in program.only(answer).statements}
    for each in program.statements:
        if isinstance(each, Input | Let | Term) and id(each) not in used:
            yield Finding("warning", "unused", each.place.line, f"no rule uses the {statement_name(each)}")


def _unknown_values(program: Program, decision: Decision) -> Iterator[Finding]:
    known = {name: set(each.known) for name, each in program.inputs.items() if each.known}
    known |= {name: set(each.labels) for name, each in program.decisions.items()}
    for name, rule in zip(decision.branch_names, decision.rules, strict=False):
        for test in dict.fromkeys(tests_in(rule.normal)):
            if names_in(test)[0] not in known or (isinstance(test, Compare) and test.op not in ("=", "!=")):
                continue
            for value in values_in(test):
                if value not in known[names_in(test)[0]]:
                    said = _unknown_value(program, names_in(test)[0], value)
                    yield Finding(
                        "error", "unknown-value", rule.place.line, *said, decision=decision.name, rule=name
                    )


def _unseen_in(program: Program, example: Example) -> Iterator[Finding]:
    """Only a warning, as an example may well be there to show what an unseen value gets."""
    for name, value in example.given:
        if value is not None and program.inputs[name].known and value not in program.inputs[name].known:
            yield Finding(
                "warning", "unknown-value", example.place.line, *_unknown_value(program, name, value)
            )


def _unknown_value(program: Program, name: str, value: Value) -> tuple[str, str]:
    is_input = name in program.inputs
    known: Iterable[Value] = program.inputs[name].known if is_input else program.decisions[name].labels
    spelled = {str(each): value_text(each) for each in known}
    match = nearest(value, spelled) if isinstance(value, str) else None
    hint = f"it has {listed(spelled.values())}" if match is None else f"did you mean {spelled[match]}?"
    what = "a known value" if is_input else "a label"
    return f"{value_text(value)} is not {what} of {name_text(name)}", hint


def _counts(program: Program, decision: Decision) -> Iterator[Finding]:
    name = name_text(decision.name)
    needed = decision.name in program.chanced and decision.policy is Policy.FIRST
    if decision.counted and is_stale(program, decision.name):
        message = f"the counts of {name} are stale: its rules were edited after they were counted"
        yield Finding(
            "error" if needed else "warning",
            "stale-counts",
            decision.counted.place.line,
            f"{message}, and a let needs them" if needed else message,
            _RECOUNT,
            decision=decision.name,
        )
    elif needed:
        try:
            branch_probabilities(program, decision.name)
        except CountsError:
            message = f"a let takes a chance from {name}, so each of its rules needs counts of all labels"
            yield Finding(
                "error", "no-counts", decision.place.line, message, _RECOUNT, decision=decision.name
            )


def _failures(program: Program, example: Example) -> Iterator[Finding]:
    row = dict(example.given)
    for name, expected in example.expected:
        verdict = Case(program.only(name), dict.fromkeys(program.inputs) | row).verdicts[name]
        if verdict.label != expected:
            rule = program.decisions[name].branch_names[verdict.branch]
            message = (
                f"this example expects {settings_text({name: expected})}, "
                f"but {branch_text(rule)} gives {value_text(verdict.label)}"
            )
            yield Finding("error", "failing-example", example.place.line, message, "", row, name, rule)
