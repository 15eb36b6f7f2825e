"""Turn the parser's hints into edits, and improve on them where the table knows better."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from rulegen.check.findings import Finding
from rulegen.errors import RulesError
from rulegen.language.edits import Edit, spliced
from rulegen.language.parser import parse
from rulegen.language.rule_edits import below_inputs, declaration_edit, input_text
from rulegen.language.spelling import name_text, read_name, value_text
from rulegen.pages.workbench.column_profiles import ColumnProfiles
from rulegen.tables import matching
from rulegen.text import nearest

NAME = r"`(?:[^`\n]|``)*`|\w+"
TEXT = r'"(?:[^"\\\n]|\\.)*"'
SUGGESTION = re.compile(rf"(?:did you mean|in double quotes:|lower case: write) ({TEXT}|{NAME})\??$")
_TOKEN = re.compile(f"{TEXT}|{NAME}")
_COMPARED = re.compile(rf"({NAME})\s*!?=\s*$")
# Common mistakes that have only one fix. A pattern counts if it matches at the point of failure.
_REWRITES = [
    (r"===?", "="), (r"<>|≠|not *=", "!="), (r"=<|≤", "<="), (r"=>|≥", ">="), (r"&&?", "and"),
    (r"\|\|?", "or"), (r"!(?!=)", "not "), (r";", ""), (r"//", "#"), (r"\b(else +if|elif|elsif)\b", "if"),
    (r"""['‘“„]([^'’”“"\\\n]*)['’”“]""", r'"\1"'),
    (r"\b(\d{1,3}),(\d{3})\b(?!,\d)", r"\1\2"), (r"\b(\d+),(\d\d?)\b", r"\1.\2"),
    (r"(?<![\d.])(\.\d+)", r"0\1"),
    (r"(?i)(!=|is not) *(missing|null|none|nan)\b", "is not missing"),
    (r"(?i)(=|is) *(missing|null|none|nan)\b", "is missing"),
    (r"\bis (not )?in\b", r"\1in"), (r'\bis not +(["\d])', r"!= \1"), (r'\bis +(["\d])', r"= \1"),
]  # fmt: skip


@dataclass(frozen=True)
class QuickFix:
    title: str
    edits: Sequence[Edit]
    declares: str | None = None  # the column that it makes an input


@dataclass(frozen=True)
class Diagnostic:
    """A finding, and the edit that mends it if there is a plain one."""

    finding: Finding
    fix: QuickFix | None = None


def syntax_diagnostics(text: str, error: RulesError, profiles: ColumnProfiles | None) -> list[Diagnostic]:
    found = []
    for fault in (error, *error.others):
        finding = Finding("error", "text", fault.line, fault.message, fault.hint, column=fault.column)
        offset = line_start(text, fault.line) + fault.column - 1
        better = (
            profiles
            and fault.message.startswith("unknown name")
            and _unknown_name(text, offset, finding, profiles)
        )
        found.append(
            better
            or _unfinished_rule(text, offset)
            or Diagnostic(finding, next(_fixes(text, offset, finding), None))
        )
    return found


def declarations(
    text: str, diagnostics: Sequence[Diagnostic], profiles: ColumnProfiles
) -> dict[str, object] | None:
    """The columns to declare and the edit that does it, if that is all that the text lacks."""
    names = dict.fromkeys(each.fix and each.fix.declares for each in diagnostics)
    if None in names:
        return None
    edit = declaration_edit(text, [profiles[str(name)].declared for name in names])
    try:
        parse(spliced(text, [edit]))
    except RulesError:
        return None
    return {"names": list(names), "edits": [edit]}


def line_start(text: str, line: int) -> int:
    return sum(len(each) + 1 for each in text.split("\n", line - 1)[: line - 1])


def change_to(match: re.Match[str], new: str) -> QuickFix:
    return QuickFix(f"Change to {new.strip()}" if new else f"Remove {match[0]}", [(*match.span(), new)])


def _fixes(text: str, offset: int, finding: Finding) -> Iterator[QuickFix]:
    start, end = text.rfind("\n", 0, offset) + 1, (text + "\n").index("\n", offset)
    for pattern, new in _REWRITES:
        for match in re.compile(pattern).finditer(text, start, end):
            if match.start() <= offset < match.end() and match.expand(new) != match[0]:
                yield change_to(match, match.expand(new))
    if (suggestion := SUGGESTION.search(finding.hint)) and (token := _TOKEN.match(text, offset)):
        yield change_to(token, suggestion[1])
    if finding.message == "this input stands within a decision" and not text[start:offset].strip():
        yield QuickFix("Move it up", [below_inputs(text, f"{text[offset:end]}\n"), (start, end + 1, "")])


def _unfinished_rule(text: str, offset: int) -> Diagnostic | None:
    """The parser stops at the start of the next line, but the line that is being typed is the one to mark."""
    before = text[:offset].rstrip()
    last = before.rpartition("\n")[2]
    is_next = "\n" in text[len(before) : offset] and re.match(
        r"(if|rule|else|decide|counted)\b", text[offset : offset + 9]
    )
    if not is_next or not re.match(r"\s*(if|rule)\b", last) or re.search(r"\bthen\s+\S", last):
        return None
    line, hint = before.count("\n") + 1, "a rule reads: if TEST then ANSWER"
    return Diagnostic(Finding("error", "text", line, "this rule is not finished", hint, column=len(last) + 1))


def _unknown_name(text: str, offset: int, finding: Finding, profiles: ColumnProfiles) -> Diagnostic | None:
    """The name may be a column, a value of the column that it is compared with, or a column misspelt."""
    token = _TOKEN.match(text, offset)
    if token is None or re.search(rf"\b(decide|let|input)\s+{re.escape(token[0])}(?!\w)", text[offset:]):
        return None  # it is declared, but too late
    name, table, columns = read_name(token[0]), profiles.cells.name, dict.fromkeys(profiles.names)
    if name in columns and not re.search(rf"\bdecide\s+{re.escape(token[0])}(?!\w)", text):
        declared = profiles[name].declared
        hint = f"it is a column of {table}, so declare it: {input_text(declared)}"
        fix = QuickFix(f"Declare {name}", [declaration_edit(text, [declared])], name)
        return Diagnostic(replace(finding, hint=hint), fix)
    compared = _COMPARED.search(text, max(0, offset - 200), offset)
    subject = read_name(compared[1]) if compared else ""
    if subject in columns and (value := nearest(name, profiles[subject].values[:1000])):
        hint = f"text stands in double quotes: {value_text(value)}"
        return Diagnostic(replace(finding, hint=hint), change_to(token, value_text(value)))
    hinted = [read_name(match[1])] if (match := SUGGESTION.search(finding.hint)) else []
    column = next(iter(matching(name, columns)), None) or nearest(name, [*columns, *hinted])
    if column in columns and column != name:
        hint = f"did you mean the column {name_text(column)}?"
        return Diagnostic(replace(finding, hint=hint), change_to(token, name_text(column)))
    if not hinted and name not in columns and "declare it" in finding.hint:
        return Diagnostic(replace(finding, hint=f"{table} has no such column: the Columns tab lists them"))
    return None
