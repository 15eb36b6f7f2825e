"""`export --to xlsx`, `import` and the pre-commit hooks, as they are run."""

import openpyxl
import pytest
import yaml

import rulegen

RULES = 'input age: number\n\ndecide loan\n  if age < 21 then "no"\n  else "yes"\n'


@pytest.fixture
def edited(cli, write):
    cli("export", write("a.rules", RULES), "--to", "xlsx", "-o", "a.xlsx")
    book = openpyxl.load_workbook("a.xlsx")
    next(cell for row in book["loan"] for cell in row if cell.value == "< 21").value = "< 25"
    book.save("a.xlsx")


def test_an_edit_goes_back_into_its_file(cli, edited, tmp_path):
    assert cli("import", "a.xlsx").stdout == RULES.replace("21", "25")
    cli("import", "a.xlsx", "-o", "a.rules")
    assert (tmp_path / "a.rules").read_text() == RULES.replace("21", "25")


def test_neither_side_loses_its_edits(cli, write, edited):
    path = write("a.rules", RULES.replace("21", "18"))
    assert "not an unedited export" in cli("export", path, "--to", "xlsx", "-o", "a.xlsx", exit_code=1).stderr
    assert "Pass --force" in cli("import", "a.xlsx", "-o", path, exit_code=1).stderr
    cli("import", "a.xlsx", "-o", path, "--force")
    assert "age < 25" in path.read_text()


def test_an_unedited_export_is_replaced(cli, write):
    for text in (RULES, RULES.replace("21", "18")):
        cli("export", write("a.rules", text), "--to", "xlsx", "-o", "a.xlsx")
        assert cli("import", "a.xlsx").stdout == text


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("export a.rules --to xlsx", "Name it with -o"),
        ("export a.rules --to xlsx -o a.xls", "ends with .xlsx"),
        ("export a.rules a.csv --to xlsx -o a.xlsx", "takes no TABLE"),
        ("import a.rules", "cannot be read as an .xlsx workbook"),
        ("import absent.xlsx", "Cannot read absent.xlsx"),
    ],
)
def test_a_wrong_file(cli, write, command, message):
    write("a.rules", RULES)
    assert message in cli(*command.split(), exit_code=1 if "import" in command else 2).stderr


def test_export_points_to_the_method_that_writes_a_file():
    with pytest.raises(rulegen.OptionError, match=r"to_xlsx\(path\)"):
        rulegen.parse(RULES).export("xlsx")


def test_each_hook_fails_on_its_own_fault(cli, write, root):
    hooks = {each["id"]: each for each in yaml.safe_load((root / ".pre-commit-hooks.yaml").read_text())}
    faults = {
        "rulegen-fmt": write("cramped.rules", RULES.replace(" < ", "<")),
        "rulegen-check": write("failing.rules", RULES + '\nexample age = 1 gives loan = "yes"\n'),
    }
    for name, hook in hooks.items():
        for culprit, path in faults.items():
            cli(*hook["entry"].split()[1:], write("a.rules", RULES), path, exit_code=int(name == culprit))
    assert hooks.keys() == faults.keys()
