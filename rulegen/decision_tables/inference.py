"""Infer the type of a column that the workbook does not declare."""

import re
from collections import Counter
from collections.abc import Sequence

from rulegen.decision_tables.cell_reader import with_signs
from rulegen.decision_tables.faults import WorkbookReport
from rulegen.decision_tables.notation import ANY_WORDS, ELSE_WORDS, MISSING_WORDS, tidied
from rulegen.decision_tables.sheets import SheetCell
from rulegen.decision_tables.values import DATE, DATETIME, NUMBER, TIME, YES_NO
from rulegen.interpreter.cells import BOOLEAN_WORDS
from rulegen.model import Type

_WORDS = rf"\b(?:not|and|or|to|is|in|{'|'.join(MISSING_WORDS)})\b"
_OTHER_DATE = r"\b[0-9]{1,4}([./])[0-9]{1,2}\1[0-9]{1,4}\b|\b[0-9]{1,2}-[0-9]{1,2}-[0-9]{4}\b"
# Numbers come first, since a lone date among them is most often a range that the spreadsheet converted.
_PRECEDENCE = [Type.NUMBER, Type.DATETIME, Type.DATE, Type.TIME, Type.BOOLEAN]


def inferred_type(cells: Sequence[SheetCell], report: WorkbookReport) -> str | None:
    """What its `input` declares, or None if no cell tests it. A cell of another type is a fault later."""
    texts = {cell: with_signs(tidied(cell.text)).lower() for cell in cells}
    texts = {cell: text for cell, text in texts.items() if text and text not in ANY_WORDS | ELSE_WORDS}
    if not texts:
        return None
    # What is left of each cell without the words that any type takes.
    rests = {cell: rest for cell, text in texts.items() if (rest := re.sub(_WORDS, " ", text).strip())}
    kinds = {cell: _kind(rest) for cell, rest in rests.items()}
    if any(re.match(r"(does\s+)?(contain|(start|end)s? with)", rest) for rest in rests.values()):
        return "text"
    has_words = any(kind is None and rests[cell] not in YES_NO for cell, kind in kinds.items())
    # Among words, a lone number or boolean is one more word.
    votes = Counter(
        kind
        for cell, kind in kinds.items()
        if kind and not (has_words and re.fullmatch(r"[0-9]+(, [0-9]+)*|true|false", rests[cell]))
    )
    if Type.TEXT in votes or not votes:
        return "category"
    kind = max(_PRECEDENCE, key=votes.__getitem__)
    if kind is not Type.NUMBER or not any("%" in rest for rest in rests.values()):
        return kind.word
    for cell, rest in rests.items():
        if "%" not in rest and re.search("[1-9]", rest) and not re.search("[a-z`]", rest):
            hint = "write a per cent sign in all of the column's cells, or in none"
            report.fault(cell, "other cells of this column are in per cent, and this one is not", hint)
    return "number percent"


def _kind(text: str) -> Type | None:
    """The type that a cell shows. None for words, and for a comparison with another column."""
    if '"' in text or re.search(r"(^|, ?)0[0-9]+(,|$)", re.sub(r"[0-9],[0-9]{3}", "1", text)):
        return Type.TEXT
    for kind, pattern in ((Type.DATETIME, DATETIME), (Type.DATE, f"{DATE}|{_OTHER_DATE}"), (Type.TIME, TIME)):
        if re.search(pattern, text, re.IGNORECASE):
            return kind
    if text in BOOLEAN_WORDS:
        return Type.BOOLEAN
    is_comparison = re.match(r"[(\s]*(?!<>)(=?[<>]|[≤≥])", text)
    is_numeric = re.search("[0-9]", text) and not re.search(r"[^\W\d]", re.sub(NUMBER, "", text))
    return Type.NUMBER if is_comparison or is_numeric else None
