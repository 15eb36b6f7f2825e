"""The workbench's hints, and the edits that mend a text in one click."""

import polars as pl
import pytest

from rulegen.language.edits import spliced
from rulegen.pages.workbench.panels import Controls

RULES = 'input income: number\n\ndecide status\n  if {} then "bad"\n  else "good"\n'


@pytest.fixture
def workbench(bench, files):
    extra = {"home": pl.lit("rent"), "Age": pl.col("income") + 17, "late pay": pl.col("income") > 50}
    return bench(files.loans, pl.read_csv(files.table).with_columns(**extra))


@pytest.fixture
def problems(workbench, read):
    def problems(text):
        return read(
            workbench.view(text, text, Controls()).get("problems") or workbench.check(text)["problems"]
        )

    return problems


@pytest.mark.parametrize(
    ("typed", "mended"),
    [
        ("incmoe < 5", "income < 5"),
        ("age < 21", "Age < 21"),
        ("hmoe is missing", "home is missing"),
        ("income == 5", "income = 5"),
        ("income <> 5", "income != 5"),
        ("income => 5", "income >= 5"),
        ("income > 1 && income < 5", "income > 1 and income < 5"),
        ("income > 1,200", "income > 1200"),
        ("income > 150,5", "income > 150.5"),
        ("income > .5", "income > 0.5"),
        ("income = null", "income is missing"),
        ("income != missing", "income is not missing"),
        ("income is 5", "income = 5"),
    ],
)
def test_a_slip_is_mended(problems, typed, mended):
    text = RULES.format(typed)
    assert spliced(text, problems(text).edits()[0]) == RULES.format(mended)


@pytest.mark.parametrize("typed", ["'rent'", "“rent”", "rent", '"rnet"'])
@pytest.mark.parametrize("known", ["", ' {"rent"}'])
def test_a_value_is_mended(problems, typed, known):
    text = f"# 😀\ninput home: category{known}\n" + RULES.format(f"income > 1 and home = {typed}")
    assert spliced(text, problems(text).edits()[0]) == text.replace(f"= {typed}", '= "rent"')


@pytest.mark.parametrize(
    ("test", "declaration"),
    [
        ("Age < 21", "input Age: number"),
        ('home = "rent"', 'input home: category {"rent"}'),
        ("`late pay` and Age > 1 and Age < 9", "input `late pay`: boolean\ninput Age: number"),
    ],
)
def test_a_column_is_declared_with_its_own_type(workbench, test, declaration):
    text = RULES.format(test)
    edits = workbench.view(text, text, Controls())["declarations"]["edits"]
    assert spliced(text, edits) == text.replace("number\n", f"number\n{declaration}\n")


def test_a_file_with_no_inputs_gets_its_first(workbench):
    text = '# Mine.\ndecide status if Age < 21 then "bad" else "good"'
    edits = workbench.view(text, text, Controls())["declarations"]["edits"]
    assert spliced(text, edits) == text.replace("decide", "input Age: number\n\ndecide")


@pytest.mark.parametrize("test", ["Age <", "home < 3", 'status = "bad"', "Age < 21 and salary > 1"])
def test_nothing_is_declared_unasked_while_another_error_remains(workbench, test):
    assert not workbench.view(RULES.format(test), "", Controls())["declarations"]


def test_a_declaration_within_a_decision_is_moved_up(problems):
    text = RULES.format("Age < 21").replace("  if", '  if income < 1 then "bad"\n  input Age: number\n  if')
    assert spliced(text, problems(text).edits()[0]).startswith(
        "input income: number\ninput Age: number\n\ndecide"
    )


def test_an_unfinished_rule_is_marked_on_its_own_line(problems):
    assert "line 4 this rule is not finished" in problems(RULES.replace('{} then "bad"', "income <")).text


def test_a_name_that_is_no_column_is_told_so(problems):
    assert "has no such column" in problems(RULES.format("zzz > 1")).text


def test_a_column_that_the_table_lacks_is_marked_on_its_own_line(problems):
    page = problems("input Age: number\n" + RULES.format("Age > income").replace("income", "incom"))
    assert page.text.startswith("warning line 2 table has no column incom did you mean income?")


def test_an_input_spelled_unlike_its_column_is_renamed_everywhere(problems):
    text = f"input age: number  # age\n{RULES}".format("age > income")
    assert spliced(text, problems(text).edits()[0]) == text.replace("age", "Age").replace("# Age", "# age")


def test_an_input_of_the_wrong_type_is_declared_again(problems):
    text = f"input home: number\n{RULES}".format("home is missing or income > 1")
    assert spliced(text, problems(text).edits()[0]).startswith('input home: category {"rent"}\n')


def test_a_value_that_only_the_table_knows_is_added_to_its_input(problems):
    text = 'input job: category {"fixed"}\n' + RULES.format('job = "none" or income > 1')
    assert spliced(text, problems(text).edits()[0]).startswith('input job: category {"fixed", "none"}\n')


def test_an_unused_input_is_removed(problems):
    text = f"input Age: number\n{RULES}".format("income > 1")
    assert spliced(text, problems(text).edits()[0]) == RULES.format("income > 1")
