"""The workbench's actions, apart from HTTP. There is no session: each request brings its own text."""

import hashlib
import re
import threading
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from rulegen.check.check import check, check_text
from rulegen.check.findings import Finding, Findings
from rulegen.errors import RulegenError, RulesError
from rulegen.exporters.python import to_python
from rulegen.exporters.sql import to_sql
from rulegen.files import PathLike, write_text
from rulegen.language.edits import with_counts_of
from rulegen.language.parser import parse, read_text
from rulegen.model import Program
from rulegen.model.counts import RECOUNT
from rulegen.model.seal import is_stale
from rulegen.pages.editable_literals import editable_literals, with_value
from rulegen.pages.rendering import render
from rulegen.pages.table_evaluation import EvaluationTable
from rulegen.pages.workbench.drafts import RulesDraft
from rulegen.pages.workbench.panels import Controls, Panels
from rulegen.progress import listening

_BOM = "\ufeff"


class ChangedOnDisk(RulegenError):
    """The file is no longer the one that was being edited."""


class _Outdated(Exception):
    """The text being checked has been edited again."""


class Workbench:
    def __init__(
        self, path: PathLike, source: EvaluationTable | None = None, decision: str | None = None
    ) -> None:
        self.path, self.source, self.decision = Path(path), source, decision
        self._latest = ""
        self._saving = threading.Lock()
        # A drag needs three texts at once: the saved one, the one that it began with, and the latest.
        self._draft = lru_cache(maxsize=4)(lambda text: RulesDraft.of(parse(text), decision, source))

    def prepare(self) -> None:
        """Do the slow first reading, and refuse a wrong call. Faulty text is what the editor is for."""
        with suppress(RulesError):
            self._draft(self.load()["text"])

    def load(self) -> dict[str, str]:
        """The text as a browser's editor holds it, and a digest by which `save` knows the file again."""
        stored = read_text(self.path)
        return {"text": re.sub(r"\r\n?", "\n", stored.removeprefix(_BOM)), "version": _digest(stored)}

    def view(self, text: str, saved: str, controls: Controls) -> dict[str, str]:
        """The figures and the open panel for a text, or its problems if it has no meaning."""
        self._latest = text
        try:
            draft = self._draft(text)
        except RulesError:
            return {"problems": render("problems", findings=check_text(text))}
        except RulegenError as error:
            return {
                "problems": render("problems", findings=Findings((Finding("error", "text", 0, str(error)),)))
            }
        try:
            before = self._draft(saved)
        except RulegenError:
            before = None
        panels = Panels(draft, before, self.source, controls)
        return {"text": text, "figures": panels.figures(), "panel": panels.opened()}

    def slide(self, text: str, name: str, literal: int, value: float, step: float, linked: bool) -> str:
        """Move one of a number's literals and, if `linked`, those that share its value."""
        literals = editable_literals(self._draft(text).needed)[name]
        together = (
            [each for each in literals if each.value == literals[literal].value]
            if linked
            else [literals[literal]]
        )
        return with_value(text, together, value, step)

    def check(self, text: str) -> dict[str, str]:
        """Of the rules as they would be saved, so counts that a save renews are not called stale."""
        draft, self._latest = self._draft(text), text

        def give_way(_: str) -> None:
            if text != self._latest:  # a long check would slow every edit that follows it
                raise _Outdated

        try:
            with listening(give_way):
                found = check(draft.program)
        except _Outdated:
            return {}
        if draft.table_fault:
            found = replace(found, findings=(draft.table_fault, *found.findings))
        return {"problems": render("problems", findings=found)}

    def save(self, text: str, version: str) -> dict[str, str]:
        """Write the text, recounted, with the file's own line ends and byte-order mark."""
        draft = self._draft(text)
        text = with_counts_of(text, draft.parsed, draft.program)
        with self._saving:
            stored = read_text(self.path)
            if _digest(stored) != version:
                raise ChangedOnDisk(
                    f"Not saved: {self.path.name} has changed on disk since this page loaded it. "
                    "Download your rules to keep them, or load the file and edit that."
                )
            newline = "\r\n" if "\r\n" in stored else "\n"
            stored = _BOM * stored.startswith(_BOM) + text.replace("\n", newline)
            write_text(self.path, stored)
        return {"text": text, "version": _digest(stored), "message": _after_saving(draft)}

    def download(self, text: str, form: str, dialect: str | None = None) -> dict[str, str]:
        if form == "rules":
            return {"name": self.path.name, "text": text}
        draft = self._draft(text)
        # Current counts are part of the rules as written, so only stale ones give way to the table's.
        program = draft.program if _stale(draft.parsed) else draft.parsed
        if form == "python":
            return {
                "name": re.sub(r"\W", "_", self.path.stem) + ".py",
                "text": to_python(program, draft.answer),
            }
        return {"name": f"{self.path.stem}.sql", "text": to_sql(program, dialect, decision=draft.answer)}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _stale(program: Program) -> list[str]:
    return [name for name in program.decisions if is_stale(program, name)]


def _after_saving(draft: RulesDraft) -> str:
    if not (stale := _stale(draft.program)):
        return ""
    return (
        f"Saved, but the counts of {', '.join(stale)} are stale: no table here has outcomes that fit them. "
        f"Recount with: {RECOUNT}"
    )
