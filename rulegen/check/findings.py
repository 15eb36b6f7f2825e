"""The findings of `check`, as data and as text."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal

from rulegen.interpreter.inputs import Values
from rulegen.language.phrases import settings_text
from rulegen.results import Result
from rulegen.text import counted, listed

Severity = Literal["error", "warning", "note"]


@dataclass(frozen=True)
class Finding(Result):
    severity: Severity
    kind: str
    line: int
    message: str
    hint: str = ""
    row: Values | None = None  # a row that shows it; inputs that it leaves out are missing
    decision: str | None = None
    rule: str | None = None
    inputs: tuple[str, ...] = ()  # those that a note on blanks lists, or that of a direction
    column: int | None = None
    other_row: Values | None = None  # the second of two rows that break a direction

    def text(self, path: str = "") -> str:
        """With a path, the place is written as editors and CI logs expect it."""
        column = "" if self.column is None else f":{self.column}"
        place = f"{path}:{self.line}{column}" if path else f"line {self.line}"
        lines = [f"{place}: {self.severity}: {self.message}"]
        if self.row is not None:
            lines.append(f"  row: {settings_text(self.row) or 'every input is missing'}")
        if self.other_row is not None:
            lines.append(f"  and: {settings_text(self.other_row)}")
        return "\n".join([*lines, f"  hint: {self.hint}"] if self.hint else lines)

    def __str__(self) -> str:
        return self.text()


@dataclass(frozen=True)
class Findings(Result):
    """Errors first, then warnings, then notes, each in the order of their lines."""

    findings: tuple[Finding, ...]
    examples_passed: int = 0
    directions_proved: int = 0

    @property
    def ok(self) -> bool:
        """Whether there is no error. Dead rules and failing examples are errors."""
        return all(finding.severity != "error" for finding in self.findings)

    @property
    def summary(self) -> str:
        tally = Counter(finding.severity for finding in self.findings)
        counts = [counted(count, severity) for severity, count in tally.items()]
        passed = f" {counted(self.examples_passed, 'example')} passed." if self.examples_passed else ""
        proved = f" {counted(self.directions_proved, 'direction')} proved." if self.directions_proved else ""
        return f"{listed(['No errors', *counts] if self.ok else counts)}.{passed}{proved}"

    def text(self, path: str = "") -> str:
        summary = f"{path}: {self.summary}" if path else self.summary
        return "\n".join([*(finding.text(path) for finding in self.findings), summary])

    def to_dict(self) -> dict[str, Any]:
        return {"ok": self.ok} | super().to_dict()

    def __str__(self) -> str:
        return self.text()
