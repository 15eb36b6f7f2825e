"""The workbench's actions, apart from HTTP. There is no session: each request brings its own text."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import cached_property, lru_cache
from typing import Any

from rulegen.check.check import check
from rulegen.check.findings import Finding
from rulegen.errors import RulegenError, RulesError
from rulegen.files import PathLike
from rulegen.model.counts import RECOUNT
from rulegen.pages.editable_literals import quantities_of, with_value
from rulegen.pages.rendering import render
from rulegen.pages.workbench.downloads import Download, export_download, rows_download
from rulegen.pages.workbench.drafts import RulesDraft, SuggestionRequest, stale_decisions
from rulegen.pages.workbench.holdout import WorkbenchTables
from rulegen.pages.workbench.merging import changed_lines, merged
from rulegen.pages.workbench.panels import Controls, Panels
from rulegen.pages.workbench.quick_fixes import Diagnostic, declarations, syntax_diagnostics
from rulegen.pages.workbench.rules_file import ChangedOnDisk, RulesFile
from rulegen.pages.workbench.table_diagnostics import diagnostics_of
from rulegen.pages.workbench.vocabulary import Words, program_words, table_words
from rulegen.progress import listening
from rulegen.suggestions.results import Suggestions


class _Outdated(Exception):
    """The text being worked on has been edited again."""


class Workbench:
    def __init__(
        self,
        path: PathLike,
        tables: WorkbenchTables | None = None,
        decision: str | None = None,
        exact_text: bool = False,
    ) -> None:
        """With tables, their own options say whether text is exact."""
        exact_text = tables.whole.options.exact_text if tables else exact_text
        self.file, self.tables = RulesFile(path), tables
        self._latest, self._searching = "", threading.Lock()
        # A drag needs four texts at once: the saved one, the last that was typed, the latest and the next.
        self._draft = lru_cache(maxsize=5)(lambda text: RulesDraft(text, decision, tables, exact_text))

    def prepare(self) -> None:
        """Do the slow first reading, and refuse a wrong call. Faulty text is what the editor is for."""
        with suppress(RulesError):
            draft = self._draft(self.file.load().text)
            draft.run(draft.answer)

    def columns(self) -> Words:
        return table_words(self.tables.profiles) if self.tables else {}

    def view(self, text: str, saved: str, controls: Controls) -> dict[str, Any]:
        """The figures and the open panel for a text. If it has errors, those, and the saved file's panel."""
        self._latest, before = text, None
        with suppress(RulegenError):
            before = self._draft(saved)
        try:
            draft = self._draft(text)
        except RulegenError as error:
            return self._errors(text, error) | {"panel": self._reference_panel(before, controls)}
        panels = Panels(draft, before, controls)
        return {
            "text": text,
            "figures": panels.figures(),
            "panel": panels.opened(),
            "words": program_words(draft.parsed),
        }

    def slide(
        self, text: str, typed: str, quantity: str, literal: int, value: float, step: float, linked: bool
    ) -> str:
        """Move one literal. If `linked`, so do those that shared its value in `typed`, before any sliding."""
        draft = self._draft(text)
        literals = quantities_of(draft.parsed)[quantity].literals
        together = [literals[literal]]
        if linked:
            origins = quantities_of(self._draft(typed).parsed)[quantity].literals
            values = [(each.value, origin.value) for each, origin in zip(literals, origins, strict=True)]
            together = [each for each, own in zip(literals, values, strict=True) if own == values[literal]]
        return with_value(draft.text, together, value, step)

    def check(self, text: str) -> dict[str, str]:
        """Of the rules as they would be saved, so counts that a save renews are not called stale."""
        draft = self._draft(text)
        with self._until_edited(text):
            found = check(draft.program)
            diagnostics = diagnostics_of(draft, found)
            return {"problems": render("workbench/problems", diagnostics=diagnostics, summary=found.summary)}
        return {}

    def suggest(self, text: str, controls: Controls) -> None:
        """Search for the best next edits. The next view of this text shows them."""
        draft = self._draft(text)
        request = Panels(draft, None, controls).suggestion_request
        with self._until_edited(text), self._searching:
            if request not in draft.suggestions:
                draft.suggestions[request] = self._search(draft, request)

    def save(self, text: str, base: str, version: str) -> dict[str, Any]:
        """Write the text, recounted. If the file is no longer `base`, give the differences instead."""
        draft = self._draft(text)
        try:
            saved = self.file.save(draft.counted_text, version)
        except ChangedOnDisk as error:
            theirs = error.found.text
            both = merged(base, text, theirs)
            changes = {"theirs": changed_lines(base, theirs), "mine": changed_lines(base, text)}
            conflict = render(
                "workbench/conflict", name=self.file.path.name, can_merge=both is not None, **changes
            )
            return {"conflict": conflict, "file": asdict(error.found), "merged": both}
        message = ""
        if stale := stale_decisions(draft.program):
            message = (
                f"Saved, but the counts of {', '.join(stale)} are stale: no table here has outcomes that fit "
                f"them. Recount with: {RECOUNT}"
            )
        return {"file": asdict(saved), "message": message}

    def download(
        self, text: str, saved: str, controls: Controls, form: str, dialect: str | None = None
    ) -> Download:
        draft = self._draft(text)
        before = self._draft(saved) if form == "rows" and controls.rows == "moved" else None
        panels = Panels(draft, before, controls)
        if form == "rows":
            return rows_download(draft, panels.row_list(), controls.rows, controls.move)
        return export_download(draft, panels.name, self.file.path, form, dialect)

    @contextmanager
    def _until_edited(self, text: str) -> Iterator[None]:
        """Give up long work on a text when another comes, since it would slow every edit that follows."""
        self._latest = text

        def stop_if_outdated(_: str) -> None:
            if text != self._latest:
                raise _Outdated

        with suppress(_Outdated), listening(stop_if_outdated):
            yield

    @cached_property
    def _search(self) -> Callable[[RulesDraft, SuggestionRequest], Suggestions | str]:
        from rulegen.pages.workbench.suggestion_search import SuggestionSearch

        assert self.tables is not None
        return SuggestionSearch(self.tables).run

    def _errors(self, text: str, error: RulegenError) -> dict[str, Any]:
        profiles, missing = self.tables.profiles if self.tables else None, None
        if isinstance(error, RulesError):
            diagnostics = syntax_diagnostics(text, error, profiles)
            missing = profiles and declarations(text, diagnostics, profiles)
        else:
            diagnostics = [Diagnostic(Finding("error", "text", 0, str(error)))]
        return {"problems": render("workbench/problems", diagnostics=diagnostics), "declarations": missing}

    def _reference_panel(self, saved: RulesDraft | None, controls: Controls) -> str | None:
        """The guide and the columns are most needed while the text has an error."""
        if controls.tab == "guide":
            return render("workbench/tab_guide")
        return Panels(saved, saved, controls).opened() if saved and controls.tab == "columns" else None
