"""After an edit, the import gives the rules that the sheet shows, or names the cell at fault."""

import re
from datetime import date, datetime

import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

import rulegen
from rulegen.model.seal import is_stale, seal_of

UNSEALED = """\
input age: number
input ltv: number percent
input home: category {"rent", "own", "007", "True", "1-5", "not known", "missing"}
input owner: boolean
input opened: date
input grade: category {"A" < "B" < "C"}
input debt: number

decide loan: {"yes", "no"}
  rule r1: if age < 21 and ltv > 80 then "no"  [8 of 10]
  rule r2: if home = "rent" and age > 60 then "no"  [6 of 9]
  rule r3: if owner and opened >= 2024-01-01 and grade <= "B" then "yes"  [5 of 5]
  rule r4: if age > 90 or debt > 5 then "no"  [2 of 3]
  else "yes"  [70 of 90]
"""
RULES = f'{UNSEALED}  counted on "t.csv" seal "{seal_of(rulegen.parse(UNSEALED).program)}"\n'


@pytest.fixture
def book(opened):
    return opened(RULES)


def test_a_changed_cell_changes_that_rule_alone(book):
    book.type("r1", "age", "< 25")
    rules = book.imported()
    assert str(rules) == RULES.replace("age < 21", "age < 25")
    assert is_stale(rules.program) and "The counts of loan are stale" in rules.notes[0]


def test_a_new_reason_leaves_the_seal_whole(book):
    book.type("r2", "Reason", 'Policy "2"\nof May')
    rules = book.imported()
    assert rules.program.decision().rules[1].reason == 'Policy "2"\nof May'
    assert not is_stale(rules.program) and not rules.notes


@pytest.mark.parametrize(
    ("column", "value", "form", "condition"),
    [
        ("age", 30, "General", "age = 30"),
        ("age", "1-5", None, "1 <= age <= 5"),
        ("age", "> 2 * debt", None, "age > 2 * debt"),
        ("ltv", 0.07, "0%", "ltv = 7"),
        ("ltv", ">12.5%", None, "ltv > 12.5"),
        ("home", 7, "General", 'home = "007"'),
        ("home", True, "General", 'home = "True"'),
        ("home", " Own ,RENT ", None, 'home in {"own", "rent"}'),
        ("home", "not known", None, 'home = "not known"'),
        ("home", "not not known", None, 'home != "not known"'),
        ("home", "“rnet”", None, 'home = "rnet"'),
        ("home", "castle", None, 'home = "castle"'),
        ("owner", False, "General", "not owner"),
        ("owner", "Yes", None, "owner"),
        ("opened", datetime(2024, 3, 1), "dd/mm/yyyy", "opened = 2024-03-01"),
        ("opened", "2024-01-01 - 2024-06-30", None, "2024-01-01 <= opened <= 2024-06-30"),
        ("grade", "A-B", None, '"A" <= grade <= "B"'),
    ],
)
def test_what_a_person_types_and_a_spreadsheet_converts(book, conditions, column, value, form, condition):
    book.type("r4", "Other conditions", None)
    book.type("r4", column, value, form)
    assert conditions(book.imported())["r4"] == condition


@pytest.mark.parametrize(
    ("column", "value", "form", "message"),
    [
        ("age", date(2025, 1, 5), "d-mmm", "into the date 2025-01-05"),
        ("age", date(2025, 1, 5), "m/d/yy", "a range is safe as 1..5"),
        ("home", date(2025, 1, 5), "m/d/yy", "format the cell as Text"),
        ("age", 0.12, "0%", "write 0.12 or 12"),
        ("age", "< twenty", None, "unknown name twenty"),
        ("age", "=B1", None, "this formula has no saved value"),
        ("age", "#NAME?", None, "shows the error #NAME?"),
        ("home", "rnet", None, "did you mean 'rent'?"),
        ("home", "missing", None, "both a value of home and a test"),
        ("home", "< rent", None, "home has no order"),
        ("opened", 45000, "General", "'45000' is not a date"),
        ("opened", "> 01/02/2024", None, "write year-month-day"),
        ("grade", "D", None, "its values are 'A', 'B' and 'C'"),
        ("loan", "yse", None, 'did you mean "yes"?'),
        ("loan", None, None, "this rule has no answer"),
        ("Other conditions", "dept > 5", None, "did you mean debt?"),
        ("Other conditions", "debt >", None, "this ends too early"),
        ("Other conditions", 'debt > 1) then "no" if (debt > 2', None, "has no partner"),
        ("Other conditions", "debt > 1 # or 2", None, "# cannot stand in this cell"),
        ("Counts", "many", None, "these are not counts"),
    ],
)
def test_a_bad_cell_is_named(book, column, value, form, message):
    cell = book.type("r2", column, value, form)
    first, hint = book.refusal().split("\n")
    assert f"rules.xlsx, sheet 'loan', cell {cell.coordinate}: " in first and hint.startswith("hint: ")
    assert message in first + hint


def test_one_run_names_several_cells(book):
    cells = [book.type("r1", "age", "<< 2"), book.type("r3", "owner", "perhaps")]
    assert [cell.coordinate in book.refusal() for cell in cells] == [True, True]


def test_rows_moved_copied_and_deleted(book, conditions):
    book.copy_row("r2", before="r1")
    book.sheet.delete_rows(book.find("r1").row + 1)
    book.sheet.cell(book.copy_row("r3", before="else"), 2, "> 40")
    for cell in book.sheet[book.find("r4").row]:
        cell.value = None
    rules = book.imported()
    assert list(conditions(rules).items()) == [
        ("r2", 'home = "rent" and age > 60'),
        ("r1", "age < 21 and ltv > 80"),
        ("r3", 'owner and opened >= 2024-01-01 and grade <= "B"'),
        ("r3_2", 'age > 40 and owner and opened >= 2024-01-01 and grade <= "B"'),
    ]
    assert "this one is r3_2" in rules.notes[0] and is_stale(rules.program)


def test_the_else_row_stays_last_and_bare(book):
    book.sheet.append(["r5", "> 99", *[None] * 6, "no"])
    assert f"cell A{book.sheet.max_row}: row {book.find('else').row} has no conditions" in book.refusal()
    book.type("else", "age", "> 3")
    assert "this row is named else, but has conditions" in book.refusal()


@pytest.mark.parametrize(("heading", "declared"), [("debt", ""), ("Years in job", "`Years in job`: number")])
@pytest.mark.parametrize("at", [2, 9, 12])
def test_a_new_column(book, conditions, heading, declared, at):
    book.sheet.insert_cols(at)
    book.sheet.cell(book.find("Rule").row, at, heading)
    book.type("r1", heading, ">= 3")
    rules = book.imported()
    assert f"{declared.partition(':')[0] or heading} >= 3" in conditions(rules)["r1"]
    assert (f"this is a new input, {declared}" in rules.notes[0]) == bool(declared)


def test_new_definitions_may_stand_below_their_use(book, conditions):
    book.book["Definitions"].append(["burden", "formula", "debt / income"])
    book.book["Definitions"].append(["income", "Number", None, "missing {-1}", "How much?"])
    book.type("r4", "Other conditions", "burden > 0.5")
    assert 'input income: number missing {-1} ask "How much?"\n\nlet burden = debt /' in str(book.imported())
    book.find("debt / income", "Definitions").value = "debt / burden"
    assert "sheet 'Definitions', cell C12: unknown name burden" in book.refusal()


def test_counts_never_pass_for_current_after_an_edit(opened):
    book = opened(UNSEALED)
    assert str(book.imported()) == UNSEALED
    book.type("r1", "loan", "yes")
    assert is_stale(book.imported().program)
    book.path.unlink()
    book = opened(RULES)
    book.sheet.delete_rows(book.find("Counted on").row, 2)
    assert is_stale(book.imported().program)


def test_the_hidden_sheet_cannot_change_the_meaning(book, conditions):
    hidden, before = book.book["Wording"], conditions(rulegen.parse(RULES))
    hidden["B3"] = hidden["B3"].value.replace("<", ">")
    assert conditions(book.imported()) == before
    hidden["B3"] = 'age > 1 then "yes" if age > 2'
    assert conditions(book.imported())["r1"] == before["r1"]
    del book.book["Wording"]
    assert conditions(rules := book.imported())["r2"] == 'age > 60 and home = "rent"'
    assert not is_stale(rules.program)


def test_what_cannot_be_seen_does_not_count_unawares(book):
    cell = book.cell("r2", "home")
    for dimension in (book.sheet.row_dimensions[cell.row], book.sheet.column_dimensions[cell.column_letter]):
        dimension.hidden = True
        assert re.search(r"cell D\d+: this cell is hidden", book.refusal())
        dimension.hidden = False
    cell.value = CellRichText("rent, ", TextBlock(InlineFont(strike=True), "own"))
    assert f"cell {cell.coordinate}: this text is struck through" in book.refusal()
    cell.value, cell.font = "rent", Font(strike=True)
    assert "struck through" in book.refusal()


@pytest.mark.parametrize(
    ("line", "text", "message"),
    [
        ("Hit policy", None, "this table has lost its hit policy"),
        ("Hit policy", "Hit policy: best", "cell A2: there is no hit policy 'best'"),
        ("Answers", "Answrs: yes, no", "cell A3: this is almost the setting Answers"),
        ("Answers", "Answers: yes, no, yes", 'cell A3: "yes" is listed twice'),
        ("loan", "credit", "sheet 'Definitions', cell A11: no table decides loan"),
    ],
)
def test_a_damaged_setting(book, line, text, message):
    book.find(line).value = text
    assert message in book.refusal()


def test_sheets_may_be_added_and_renamed_but_not_lost(book):
    book.book.create_sheet("Minutes").append(["Approved", "3 May"])
    book.sheet.title, book.book["Definitions"].title = "Policy", "Inputs"
    rules = book.imported()
    assert str(rules) == RULES and "Left out 'Minutes'" in rules.notes[0]
    del book.book["Inputs"]
    assert "has lost its sheet Definitions" in book.refusal()


def test_a_misspelt_answer_is_no_new_label(opened):
    book = opened('input x: number decide y rule a: if x > 1 then "decline" else "approve"')
    book.type("a", "y", "delcine")
    assert "did you mean 'decline'?" in book.refusal()
    book.type("a", "y", "Approve")
    assert book.imported().labels == ("approve",)


def test_a_scorecard_and_its_examples(opened):
    book = opened("""input x: number decide y: {"bad", "good"} by points odds double every 20 points cutoff 5
        start 0 for "bad" rule r1: if x > 1 then 10 for "bad" example x = 2 gives y = "bad" """)
    book.type("r1", "Points", 12.5)
    book.find("Cutoff").value = "Cut-off: 15"
    book.book["Examples"].append([0, "Good"])
    text = str(book.imported())
    assert all(part in text for part in ("cutoff 15", 'then 12.5 for "bad"', 'x = 0 gives y = "good"'))
    cell = book.type("r1", "For", "good")
    assert f"cell {cell.coordinate}: with two labels, all points go to one of them" in book.refusal()
