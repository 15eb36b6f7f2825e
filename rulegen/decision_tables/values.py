"""Read one value from a cell, as a person types it or as a spreadsheet has converted it."""

import re
from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from typing import NoReturn

from rulegen.decision_tables.faults import CellFault, WorkbookReport
from rulegen.decision_tables.headings import DEFINITIONS
from rulegen.decision_tables.notation import masked, unquoted
from rulegen.decision_tables.sheets import AS_TEXT_HINT, SheetCell
from rulegen.decision_tables.subjects import ColumnSubject
from rulegen.interpreter.cells import BOOLEAN_WORDS, loaded_as, spelling_key
from rulegen.language.scope import DESCRIPTIONS
from rulegen.language.spelling import value_text
from rulegen.model import Type
from rulegen.text import brief, nearest, quoted

NUMBER = r"[-+−]?(?:[$€£] ?)?[-−]?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,4})?(?: ?[%€])?"
INTEGER = r"-?(0|[1-9][0-9]*)"
DATE, TIME = r"[0-9]{4}-[0-9]{2}-[0-9]{2}", r"[0-9][0-9]?:[0-9]{2}(?::[0-9]{2})?"
DATETIME = f"{DATE}[T ]{TIME}"
YES_NO = BOOLEAN_WORDS | {"yes": True, "no": False, "y": True, "n": False}
_PATTERNS = {Type.DATE: DATE, Type.TIME: TIME, Type.DATETIME: DATETIME}
_FORMS = {
    Type.NUMBER: "write a number with no unit, such as 0.5, or a test such as < 21 or 21..65",
    Type.BOOLEAN: "write true or false",
    Type.DATE: "write year-month-day, such as 2024-01-31",
    Type.DATETIME: "write a date and a time, such as 2024-01-31 18:00",
    Type.TIME: "write a time on the 24-hour clock, such as 18:00",
}
_GROUPED = r"[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?"


class ValueReader:
    """Gives each value as a .rules file spells it."""

    def __init__(self, report: WorkbookReport, texts: Iterable[str]) -> None:
        """`texts` are all of the workbook's, which may show that a comma sets off thousands."""
        self.report = report
        self.has_thousands = any(re.search(r"[0-9],000\b|[$£][0-9]+,[0-9]{3}\b", text) for text in texts)

    def value(self, text: str, subject: ColumnSubject, cell: SheetCell) -> str:
        if subject.is_text:
            return value_text(self.text(text, subject, cell))
        found = self.typed(text, subject)
        return refuse_value(text, subject, cell) if found is None else found

    def typed(self, text: str, subject: ColumnSubject) -> str | None:
        """None unless the text is a value of the subject's type, which is not text."""
        if subject.is_number:
            return _number(text, subject) if re.fullmatch(NUMBER, text) else None
        if subject.type is Type.BOOLEAN:
            truth = (YES_NO | {"1": True, "0": False}).get(text.lower())
            return None if truth is None else value_text(truth)
        if not re.fullmatch(_PATTERNS[subject.type], text):
            return None
        return re.sub(r"[T ](?=[0-9]:)", "T0", text).replace(" ", "T")

    def text(self, text: str, subject: ColumnSubject, cell: SheetCell, is_whole: bool = False) -> str:
        """Text in quotes stands as it is. Any other takes the spelling of the value that it names.

        `is_whole` says that the cell holds one value, in which a quote is a character like any other.
        """
        if (exact := unquoted(text)) is not None:
            return exact
        known = subject.known_as(text)
        if cell.stored is not str and known is None:
            known = _before_conversion(text, subject, cell)
        if known is not None:
            return known
        if not text or (re.search('["“”„]', text) and not is_whole):
            raise CellFault("a value is missing here, or a quote is misplaced", 'write: rent, "car, new"')
        match = nearest(text, subject.known)
        if match or subject.is_closed:
            hint = f"did you mean {match!r}?" if match else f"its values are {quoted(subject.known)}"
            if not subject.is_closed:
                hint += f" A new value stands in double quotes, or is listed on the sheet {DEFINITIONS}"
            raise CellFault(f"{brief(text)} is not a value of {subject.name}", hint)
        key = text if subject.exact else spelling_key(text)
        if subject.known and key not in subject.spellings:
            self.report.note(cell, f"{brief(text)} is a new value of {subject.name}")
        return subject.spellings.setdefault(key, text)

    def without_thousands(self, text: str, is_single: bool = False) -> str:
        """Numbers without their separators. `is_single` says that the text cannot be a list of them."""
        text = re.sub(
            r"(?<![0-9.`])[0-9]{1,3}(?:[ '’][0-9]{3})+\b(?![^`]*`)", lambda x: re.sub(r"\D", "", x[0]), text
        )
        outside = masked(text)
        is_single = is_single or bool(re.search(r"[<>]|\.\.|[0-9] ?(-|–|to) ?\W?[0-9]", outside))
        for run in reversed(list(re.finditer(r"[0-9]+(?:\.[0-9]+)?(?:,[0-9]+(?:\.[0-9]+)?)+", outside))):
            digits, is_money = run[0], text[: run.start()].rstrip().endswith(("$", "£"))
            if not re.fullmatch(_GROUPED, digits):
                if digits.count(",") > 1 and not is_single:
                    continue
            elif (
                is_money
                or re.search(r",0..,|,000|\.", digits)
                or (is_single and (self.has_thousands or digits.count(",") > 1))
            ):
                text = text[: run.start()] + digits.replace(",", "") + text[run.end() :]
                continue
            hint = "write a number as 1500 or 1.5, and a list with a space after each comma"
            raise CellFault(f"the comma in {digits} could mean several things", hint)
        return text


def refuse_value(text: str, subject: ColumnSubject, cell: SheetCell) -> NoReturn:
    kind = subject.type.as_operand
    message, hint = f"{brief(text)} is not {DESCRIPTIONS[kind]}, which {subject.name} is", _FORMS[kind]
    if cell.stored is date and not kind.is_temporal:
        _refuse_date(text)
    if term := nearest(text, subject.terms):
        hint = f"did you mean {term!r}?"
    raise CellFault(message if text else "a value is missing here", hint)


def _number(text: str, subject: ColumnSubject) -> str:
    digits = re.sub(r"[$€£% ]|^\+", "", text).replace("−", "-").replace("--", "")
    if re.fullmatch(r"-?[1-9][0-9]{0,2}\.[0-9]00", digits):
        hint = f"write {digits.replace('.', '')} or {float(digits):g}"
        raise CellFault(f"the point in {digits} could set off thousands", hint)
    if "%" in text and not subject.percent:
        hint = f"write {Decimal(digits).scaleb(-2).normalize():f} or {digits}, as {subject.name} is measured"
        raise CellFault(f"{text} could be a fraction or a number of per cent", hint)
    # The parser refuses a number that is out of range.
    return re.sub(r"^(-?)0*(?=[0-9])", r"\1", re.sub(r"^(-?)\.", r"\g<1>0.", digits))


def _before_conversion(text: str, subject: ColumnSubject, cell: SheetCell) -> str | None:
    """The known value of which a spreadsheet has made this number, boolean or date, as 7 of `007`."""
    found = [each for each in subject.known if loaded_as(each) == loaded_as(text) is not None]
    if found[1:]:
        raise CellFault(f"{text} could be {quoted(found, 'or')}", "put the value in double quotes")
    if not found and cell.stored is date:
        _refuse_date(text)
    return found[0] if found else None


def _refuse_date(text: str) -> NoReturn:
    raise CellFault(f"the spreadsheet turned what was typed into the date or time {text}", AS_TEXT_HINT)
