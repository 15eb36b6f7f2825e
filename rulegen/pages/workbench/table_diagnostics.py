"""Findings on rules that parse: those of `check`, and where the rules do not fit the table."""

import re
from collections.abc import Iterator
from dataclasses import replace

from rulegen.check.findings import Finding, Findings
from rulegen.errors import TableError
from rulegen.interpreter.binding import bind_column
from rulegen.interpreter.cells import spelling_key
from rulegen.language.rule_edits import input_text
from rulegen.language.spelling import name_text, value_text
from rulegen.model import Input, Reference, Type, tests_in, values_in
from rulegen.pages.workbench.drafts import RulesDraft
from rulegen.pages.workbench.holdout import WorkbenchTables
from rulegen.pages.workbench.quick_fixes import (
    NAME,
    SUGGESTION,
    TEXT,
    Diagnostic,
    QuickFix,
    change_to,
    line_start,
)
from rulegen.tables import matching, read_inputs
from rulegen.text import nearest

_SEVERITIES = ("error", "warning", "note")
_TOKEN = re.compile(f"#.*|{TEXT}|{NAME}")


def diagnostics_of(draft: RulesDraft, findings: Findings) -> list[Diagnostic]:
    found = [Diagnostic(each, _check_fix(draft, each)) for each in findings.findings]
    if draft.tables:
        found = [*_unfit_inputs(draft, draft.tables), *_absent_values(draft, draft.tables), *found]
    return sorted(found, key=lambda each: _SEVERITIES.index(each.finding.severity))


def _check_fix(draft: RulesDraft, finding: Finding) -> QuickFix | None:
    if finding.kind == "unknown-value" and (old := re.match(TEXT, finding.message)):
        suggestion = SUGGESTION.search(finding.hint)
        return _value_added(draft, finding, old[0]) or (
            suggestion and _replaced(draft.text, finding.line, old[0], suggestion[1])
        )
    if finding.kind == "unused":
        [place, *others] = [each.place for each in draft.parsed.statements if each.place.line == finding.line]
        if not others:
            end = place.end + draft.text.startswith("\n", place.end)
            return QuickFix("Remove it", [(place.start, end, "")])
    return None


def _value_added(draft: RulesDraft, finding: Finding, spelled: str) -> QuickFix | None:
    """If the table has a value that an input does not list, the list is what is wrong."""
    for name, declared in draft.parsed.inputs.items():
        is_meant = finding.message.endswith(f" of {name_text(name)}") and not declared.ordered
        if is_meant and draft.tables and name in draft.tables.profiles.names:
            for value in draft.tables.profiles[name].values:
                if value_text(value) == spelled:
                    longer = replace(declared, known=(*declared.known, value))
                    return _redeclared(f"Add it to {name}", declared, longer)
    return None


def _unfit_inputs(draft: RulesDraft, tables: WorkbenchTables) -> Iterator[Diagnostic]:
    """Each input whose column is absent, is spelled otherwise or holds another type, at its own line."""
    cells, profiles = tables.whole.cells, tables.profiles
    is_faulty = any(draft.run(name) is None for name in draft.parsed.answers)
    for name, declared in draft.parsed.inputs.items():
        columns, line = matching(name, cells.columns), declared.place.line
        if not columns:
            column = nearest(name, [each for each in profiles.names if each not in draft.parsed.types])
            hint = (
                f"did you mean {name_text(column)}?" if column else "the Columns tab lists those that it has"
            )
            finding = Finding("warning", "table", line, f"{cells.name} has no column {name_text(name)}", hint)
            yield Diagnostic(finding, _renamed(draft.text, name, column) if column else None)
        elif columns[0] != name and columns[0] in profiles.names:
            message = (
                f"{cells.name} spells this column {name_text(columns[0])}, and a download needs that spelling"
            )
            yield Diagnostic(
                Finding("warning", "table", line, message), _renamed(draft.text, name, columns[0])
            )
        elif is_faulty and declared.type.as_operand is not Type.TEXT:
            try:
                bind_column(
                    declared, read_inputs(cells, [declared], tables.whole.options).columns[name], None
                )
            except TableError as error:
                fitting = replace(profiles[name].declared, question=declared.question)
                is_other = fitting.type is not declared.type and not profiles[name].fault
                fix = (
                    _redeclared(f"Declare it as a {fitting.type.word}", declared, fitting)
                    if is_other
                    else None
                )
                yield Diagnostic(Finding("warning", "table", line, str(error)), fix)


def _absent_values(draft: RulesDraft, tables: WorkbenchTables) -> Iterator[Diagnostic]:
    """Values that no cell has. One that its input does not list either is left to `check`."""
    keys: dict[str, set[str]] = {}
    for rule in (rule for decision in draft.parsed.decisions.values() for rule in decision.rules):
        for test in dict.fromkeys(tests_in(rule.normal)):
            name = test.subject.name if isinstance(test.subject, Reference) else ""
            declared = draft.parsed.inputs.get(name)
            if (
                not declared
                or declared.ordered
                or name not in tables.profiles.names
                or declared.type is not Type.TEXT
            ):
                continue
            values, key = tables.profiles[name].values, str if declared.exact else spelling_key
            if name not in keys:
                keys[name] = set(map(key, values))
            for value in map(str, values_in(test) if values else ()):
                if key(value) not in keys[name] and (not declared.known or value in declared.known):
                    message = f"no row of {tables.whole.name} has {value_text(value)} in {name_text(name)}"
                    near = nearest(value, values[:1000])
                    new = None if near is None or near in values_in(test) else value_text(near)
                    finding = Finding(
                        "warning", "table", rule.place.line, message, f"did you mean {new}?" if new else ""
                    )
                    yield Diagnostic(
                        finding, _replaced(draft.text, finding.line, value_text(value), new) if new else None
                    )


def _replaced(text: str, line: int, old: str, new: str) -> QuickFix | None:
    tokens = _TOKEN.finditer(text, line_start(text, line))
    return next((change_to(token, new) for token in tokens if token[0] == old), None)


def _renamed(text: str, old: str, new: str) -> QuickFix:
    spans = [token.span() for token in _TOKEN.finditer(text) if token[0] in (name_text(old), f"`{old}`")]
    return QuickFix(f"Rename it to {name_text(new)}", [(*span, name_text(new)) for span in spans])


def _redeclared(title: str, old: Input, new: Input) -> QuickFix:
    return QuickFix(title, [(old.place.start, old.place.end, input_text(new))])
