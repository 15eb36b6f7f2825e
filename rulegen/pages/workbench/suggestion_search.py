"""Search for a draft's best next edits, on the workbench's own training rows and held-out rows.

The workbench imports this on first use, since the learners take a second to load.
"""

from rulegen.errors import RulegenError
from rulegen.learners.options import Options
from rulegen.pages.workbench.drafts import RulesDraft, SuggestionRequest
from rulegen.pages.workbench.holdout import WorkbenchTables
from rulegen.suggestions.results import Suggestions
from rulegen.suggestions.rows import SuggestionTables
from rulegen.suggestions.suggest import DEFAULT_LIMIT, EditSearch


class SuggestionSearch:
    """It keeps the table's columns from one search to the next."""

    def __init__(self, tables: WorkbenchTables) -> None:
        self._whole = whole = tables.whole
        self._tables = SuggestionTables(whole.cells, tables.holdout, whole.weights, whole.options)

    def run(self, draft: RulesDraft, request: SuggestionRequest) -> Suggestions | str:
        """The suggestions, or else why there can be none."""
        name, goal, new_inputs = request
        target, options = self._whole.target_of(draft.parsed, name, draft.answer), Options(goal=goal)
        try:
            search = EditSearch(draft.parsed, draft.text, name, self._tables, target, options, new_inputs)
            return search.best(DEFAULT_LIMIT)
        except RulegenError as error:
            return str(error)
