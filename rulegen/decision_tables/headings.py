"""The fixed words of a workbook, which the export writes and the import looks for."""

import re
from enum import StrEnum

DEFINITIONS, EXAMPLES, GUIDE, WORDING = "Definitions", "Examples", "Guide", "Wording"
DEFINITION_COLUMNS = ("Name", "Type", "Definition", "Options", "Question", "Comment")
INTEGER_CATEGORY, FORMULA, TERM, DECISION = "integer category", "formula", "term", "decision"
IF, THEN, GIVEN, EXPECTED = "IF", "THEN", "GIVEN", "EXPECTED"
DEFAULT_NAMES = ("else", "otherwise", "default", "start", "base")
NO_SEAL = "none; exported as"


class Heading(StrEnum):
    """The columns of a decision table, other than those of an input or an answer."""

    RULE = "Rule"
    INPUT = "Input"  # with CONDITION, a pair that names an input and tests it
    CONDITION = "Condition"
    OTHER = "Other conditions"
    POINTS = "Points"
    FOR = "For"
    WEIGHT = "Weight"
    REASON = "Reason"
    COUNTS = "Counts"
    COMMENT = "Comment"


class TableSetting(StrEnum):
    """The lines above a decision table, each written as `Key: value`."""

    TITLE = "Decision table"
    SCORECARD = "Scorecard"
    POLICY = "Hit policy"
    ANSWERS = "Answers"
    USED = "Answers used"
    SCALE = "Odds double every"
    CUTOFF = "Cutoff"
    MONOTONE = "Monotone"
    COUNTED = "Counted on"
    SEAL = "Seal"


_SYNONYMS = {
    Heading.RULE: "rules|#|no|nr|rule #|rule no|rule number|rule name|rule id",
    Heading.INPUT: "and input|characteristic|variable",
    Heading.CONDITION: "attribute",
    Heading.OTHER: "other condition",
    Heading.REASON: "reasons|because|explanation",
    Heading.COMMENT: "comments|note|notes|remark|remarks|description|annotation",
}
_HEADINGS = {
    word: each for each in Heading for word in (each.lower(), *_SYNONYMS.get(each, "").split("|")) if word
}


def heading_of(text: str) -> Heading | None:
    return _HEADINGS.get(re.sub(r"[.:]$", "", " ".join(text.lower().split())))
