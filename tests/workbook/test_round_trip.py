"""An unedited workbook gives the rules that it was made of, and shows them as a decision table."""

import os
import random
import shutil
import subprocess
import zipfile
from itertools import pairwise
from pathlib import Path

import openpyxl
import pytest
from generate import generate_program

import rulegen
from rulegen.language.spelling import name_text, value_text
from rulegen.language.writer import write

ROOT = Path(__file__).parents[2]
FILES = sorted([*ROOT.glob("examples/*/*.rules"), *ROOT.glob("tests/released/*/*.rules")])
CASES = int(os.environ.get("RULEGEN_FUZZ", 0)) or 12
AWKWARD = [
    "=1+1", "+A1", "-", "@SUM(A1)", "http://example.com", "mailto:a@example.com", "<r>x</r>", "_x000D_",
    "x005F_", "007", "7", "1-5", "TRUE", "12%", "1e3", "missing", "any", "not rent", "rent", "Rent", "own",
    "rent, own", "a and b", "< 21", "0<=X<200", "1..5", "(x)", "else", "start", "IF", "THEN",
    "Other conditions", "Points", "Comment", "Definitions", "Wording", "number", "#1", "“q”", "'a'",
    "a  b", "a\tb", "\x1b", "a/b:c", "$0", "(stale)", "Cutoff: 5", "over 5", "contains a", "GIVEN", "x" * 40,
    "Rule", "Reason", "a`b", " a",
]  # fmt: skip
COMMENTED = """\
# The header.
#   indented

# About the amount.
input amount: number  # in euros
input kind: category {1 < 2 < 3}  #tight

decide early
  else true

example gives early = true

# Terms

term amount is large: rises 5 to 10  ## twice

# Above the card.
decide card: {"a", "b", "c"} by points  # beside it
  # Above the scale.
  odds double every 20 points  # "quoted" (and bracketed)
  monotone amount up for "a"  # beside the direction
  # Above the start.
  start 5 for "c", -1 for "a"  [3 rows, "a" 1, "b" 2]  # beside the start
  # A section

  rule big: if amount is large and kind >= 2 then 0.30000000000000004 for "b"  # =1+1
  # Above the source.
  counted on "t#1.csv" against truth  # beside the source

# Above an example.
example kind = 3, amount = missing gives card = "c", card = "c"  # beside it
example amount = 2, kind = 1 gives card = "c"

# The end.
"""


def assert_survives(text, path):
    rules = rulegen.parse(text)
    rules.to_xlsx(path)
    assert str(rulegen.import_rules(path)) == write(rules.program)


def shown(path, sheet=0):
    rows = openpyxl.load_workbook(path).worksheets[sheet].iter_rows(values_only=True)
    return [" | ".join("" if each is None else str(each) for each in row).rstrip(" |") for row in rows]


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_saved_files(file, tmp_path):
    assert_survives(file.read_text("utf-8"), tmp_path / "a.xlsx")


@pytest.mark.parametrize("seed", range(CASES))
def test_generated_programs(seed, tmp_path):
    assert_survives(write(generate_program(seed, wide=seed % 2, rules=3)), tmp_path / "a.xlsx")


def test_every_comment_and_every_place(tmp_path):
    assert write(rulegen.parse(COMMENTED).program) == COMMENTED
    assert_survives(COMMENTED, tmp_path / "a.xlsx")


def awkward_text(seed):
    """Each word as a name, a known value, an unknown one, a term, a label, a reason and a comment."""
    words = [each for each in AWKWARD if each != "else"]
    turn, at = divmod(seed, 10)
    random.Random(turn).shuffle(words)
    words = (words * 2)[6 * at : 6 * at + 6]
    a, b, c, d, e, f = (name_text(each) for each in words)
    values = [value_text(each) for each in words]
    tests = [f"{x} {test}" for x in (a, b) for v in values for test in (f"= {v}", f"!= {v}", f"contains {v}")]
    tests += [f"{a} in {{{v}, {w}}} or {a} is missing" for v, w in pairwise(values)]
    rules = "\n".join(f"if {test} then {values[at % 6]}" for at, test in enumerate(tests))
    return f"""input {a}: category {{{", ".join(values[:4])}}} ask {values[0]}  # {words[0]}
        input {b}: category missing {{{values[1]}}} input {c}: number term {c} is {a}: rises 0 to 1
        decide {d} rule {name_text(words[1].replace("7", "s"))}:
        if {c} > 1 then {values[1]} because {values[2]}  # {words[1]}
        {rules} else {values[0]} [1 of 2] counted on {values[3]} seal {values[4]}
        decide {e}: {{{values[4]}, {values[5]}}} by points odds double every 1 points start 0 for {values[4]}
        rule {c}: if {d} = {values[1]} and {c} is not {a} then 1 for {values[4]}
        decide {f} by vote if {c} is {a} or {c} is missing then {values[5]} else {values[5]}
        example {a} = {values[0]}, {b} = {values[1]} gives {d} = {values[0]}"""


@pytest.mark.parametrize("seed", range(max(CASES, 10)))
def test_text_stays_text(seed, tmp_path):
    assert_survives(awkward_text(seed), path := tmp_path / "a.xlsx")
    with zipfile.ZipFile(path) as archive:
        sheets = b"".join(archive.read(name) for name in archive.namelist() if "worksheets/" in name)
    assert b"<f>" not in sheets and b"<f " not in sheets and b"hyperlink" not in sheets


def test_a_decision_reads_as_a_table(tmp_path):
    rulegen.parse("""
        input age: number input home: category input owner: boolean input debt: number input memo: text
        decide loan: {"yes", "no"}
          rule young: if 21 > age and home in {"rent", "own"} then "no" because "Policy 1" [8 of 10]
          if 21 <= age <= 65 and not owner and (home != "rent" or home is missing) then "yes"
          if not (age > 70 or memo contains "late") and debt < 0.5 * age and (owner or debt = 0) then "yes"
          else "no"
    """).to_xlsx(path := tmp_path / "a.xlsx")
    assert shown(path)[-6:] == [
        " | IF |  |  |  |  |  | THEN",
        "Rule | age | home | owner | memo | debt | Other conditions | loan | Reason | Counts",
        "young | < 21 | rent, own |  |  |  |  | no | Policy 1 | 8 of 10",
        "2 | 21..65 | (not rent) or missing | false |  |  |  | yes",
        "3 | <= 70 |  |  | does not contain late | < 0.5 * age | owner or debt = 0 | yes",
        "else |  |  |  |  |  |  | no",
    ]


def test_a_scorecard_reads_as_its_points(examples, tmp_path):
    rulegen.load(examples / "pneumonia" / "pneumonia.rules").to_xlsx(path := tmp_path / "a.xlsx")
    assert shown(path)[5:9] == [
        "Rule | Input | Condition | Other conditions | Points | Reason",
        "start |  |  |  | 0",
        "confusion | confused | true |  | 1 | New confusion",
        "urea | urea | > 7 |  | 1 | Raised urea",
    ]


def test_the_hidden_sheet_holds_no_name_and_no_value(policy, tmp_path):
    policy.to_xlsx(path := tmp_path / "a.xlsx")
    assert [line.partition(" | ")[2] for line in shown(path, -1)[2:4]] == [
        "|$2 is $3 and $1 > $0",
        "|$1 >= $0",
    ]


def test_long_lists_go_on_in_further_rows(tmp_path):
    codes = ", ".join(f'"{at:030}"' for at in range(1100))
    labels = ", ".join(f'"label {at}"' for at in range(40))
    text = f"""input zip: category {{{codes}}} decide y: {{{labels}}}
        if zip = "{7:030}" then "label 7" else "label 0" """
    assert_survives(text, tmp_path / "a.xlsx")
    with pytest.raises(rulegen.ExportError, match=r"Cell B\d+ of the sheet 'y' would have over 32,767 char"):
        rulegen.parse(text.replace(f'= "{7:030}"', f"in {{{codes}}}")).to_xlsx(tmp_path / "a.xlsx")


def test_one_decision_and_what_it_needs(policy, tmp_path):
    policy.to_xlsx(path := tmp_path / "a.xlsx", decision="risk")
    assert rulegen.import_rules(path).program == policy.program.only("risk")


def test_a_workbook_that_libreoffice_saved():
    """The fixture is an export of `COMMENTED`, converted as in the next test."""
    assert str(rulegen.import_rules(Path(__file__).with_name("libreoffice.xlsx"))) == COMMENTED


@pytest.mark.tools
@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_saved_again_by_libreoffice(tmp_path):
    texts = [COMMENTED, *(file.read_text("utf-8") for file in FILES), *map(awkward_text, range(10))]
    programs = {f"{at}.xlsx": rulegen.parse(text) for at, text in enumerate(texts)}
    for name, rules in programs.items():
        rules.to_xlsx(tmp_path / name)
    command = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"]
    subprocess.run(
        [*command, "--convert-to", "xlsx", "--outdir", "saved", *programs], cwd=tmp_path, check=True
    )
    for name, rules in programs.items():
        assert str(rulegen.import_rules(tmp_path / "saved" / name)) == write(rules.program)
