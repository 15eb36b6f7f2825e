"""The workbench's figures and panels."""

import html
import re

import polars as pl
import pytest
from generate import frame_of, generate_program, generate_rows, specified

import rulegen
from rulegen.check.check import check
from rulegen.language.edits import spliced
from rulegen.language.writer import write as rules_text
from rulegen.pages.workbench.panels import TABS, Controls

LOAN = 'decide loan if status = "bad" or income > 98 then "no" else "yes"\n'


def test_an_edit_shows_how_it_changes_the_saved_figures(loans, seen):
    text = seen(loans, "<= 30", "<= 40")
    assert "All rows 100 rows 95.0% +10.00 50.0% +10.00 90.0% +2.50 100.0% +22.22" in text
    assert "10 rows of 100 get another answer" in text
    assert "bad 40 rows was 30 100.0%" in text


def test_saved_figures_stay_with_their_rule_when_one_is_inserted_or_deleted(loans, seen):
    text = seen(loans, "rule poor:", 'if income > 98 then "good" rule poor:')
    assert "good 2 rows new 0.0%" in text
    assert "If job is none bad 8 rows was 10 62.5% was 50.0%" in text
    text = seen(loans, 'rule idle: if job = "none" then "bad"', "")
    assert "Removed rule idle, which had 10 rows: if job is none" in text


def test_a_long_list_has_pages(bench, write, seen):
    rules = "".join(f"if x = {n} then 1 " for n in range(60))
    text = seen(bench(write("long.rules", f"input x: number decide y {rules} else 0")), first_rule=50)
    assert "Rules 51 to 60 of 60 Rule Condition Answer 51 If x is 50" in text


def test_a_policys_figures_follow_its_own_edits(bench, files, seen):
    files.loans.write_text(files.loans.read_text() + LOAN)
    workbench = bench(files.loans, files.table)
    assert "no yes bad among yes All rows 100 rows 50.0% +10.00 50.0% −10.00 20.0% +3.33" in seen(
        workbench, "98", "80"
    )
    assert "yes no 10 10 bad" in seen(workbench, "<= 30", "<= 40", tab="rows")
    assert "Accuracy" in seen(workbench, decision="status")


def test_held_out_rows_are_judged_apart(bench, files, save, seen):
    workbench = bench(files.loans, files.table, holdout="20%")
    table, kept = pl.read_csv(files.table), workbench.tables.is_training
    training, held_out = (rulegen.load(files.loans).evaluate(table.filter(mask)) for mask in (kept, ~kept))
    text = seen(workbench)
    assert f"Training 80 rows {training.accuracy:.1%}" in text
    assert f"Held out 20 rows {held_out.accuracy:.1%}" in text
    assert "truly unseen" not in text
    assert f"{round(80 * (1 - training.accuracy))} of 80 training rows" in seen(
        workbench, tab="rows", rows="wrong"
    )
    assert "[30 of 30]" in save(workbench)["file"]["text"]
    assert "learned or counted on this whole table, so no row is truly unseen" in seen(workbench, "30", "40")


def test_held_out_rows_may_lack_the_rare_class(bench, write, seen):
    rules = write("r.rules", 'decide y else "rare"')
    for row in range(4):
        table = {"y": ["rare" if at == row else "usual" for at in range(4)]}
        assert "Held out 2 rows" in seen(bench(rules, table, holdout=0.5), tab="results")


def test_a_second_table_is_held_out_and_does_not_rank_itself(bench, files, write, save, seen):
    other = write("later.csv", "income,job,status\n5,fixed,good\n6,fixed,good\n70,fixed,bad\n")
    workbench = bench(files.loans, files.table, holdout=other)
    save(workbench)
    assert re.search(r"Training 100 rows 85.0%.* Held out 3 rows 0.0% 66.7% 0.0% 0.0% 0.000", seen(workbench))
    assert "truly unseen" not in seen(workbench)


def test_a_large_table_has_a_quarter_held_out_by_default(bench, files, seen):
    table = pl.concat([pl.read_csv(files.table)] * 2)
    assert "Held out 50 rows" in seen(bench(files.loans, table))
    assert "No rows are held out" in seen(bench(files.loans, table, holdout=0))


def test_moved_rows_are_paged_with_their_outcomes(loans, seen):
    text = seen(loans, "<= 30", "<= 55", tab="rows")
    assert "good bad 25 15 good 10 bad" in text
    assert "1 to 20 of 25" in text
    assert "31 good bad bad 31 fixed" in text
    assert seen(loans, "<= 30", "<= 55", tab="rows", page=1).endswith("55 good bad good 55 fixed")


def test_wrong_rows_can_be_narrowed_to_one_kind(loans, seen):
    text = seen(loans, tab="rows", rows="wrong", move=1)
    assert "bad good 10 good bad 5" in text
    assert "1 to 5 of 5" in text
    assert "96 good bad 96 none" in text


def test_a_number_lists_its_largest_errors_and_changes_first(bench, write, seen):
    rules = write("n.rules", "input x: number decide y: number if x < 3 then 2 * x else 10")
    workbench = bench(rules, {"x": [1, 2, 3, 4, 5], "y": [2, 5, 10, 13, None]})
    assert "Row Actual Answer x 4 13 10 4 2 5 4 2" in seen(workbench, tab="rows", rows="wrong")
    text = seen(workbench, "else 10", "else 11", tab="rows")
    assert "All rows 4 rows 1 0.918 +0.055" in text
    assert "3 of 5 rows. Up: 3, by 1 on average." in text


def test_columns_have_their_type_values_blanks_and_rates(bench, files, seen):
    table = pl.read_csv(files.table).with_columns(age=pl.when(pl.col("income") > 10).then(50))
    text = seen(bench(files.loans, table), tab="columns")
    assert (
        'job category, 2 values in use Test Rows Were bad + job = "fixed" 90 44.4% + job = "none" 10 50.0%'
        in text
    )
    assert "+ 20 < income <= 40 20 100.0%" in text
    assert "age number, 10.0% blank Test Rows Were bad + age = 50 90 38.9% + age is missing 10 100.0%" in text
    assert "job" not in seen(bench(files.loans, table), tab="columns", search="AG")


def test_a_column_that_cannot_be_read_spoils_no_other(bench, files, write, seen):
    header, *lines = files.table.read_text().splitlines()
    rows = [f"{line},{'x' if at == 7 else at}," for at, line in enumerate(lines)]
    text = seen(
        bench(files.loans, write("odd.csv", "\n".join([f"{header},typo,empty", *rows]))), tab="columns"
    )
    assert "'x'" in text
    assert 'job = "fixed" 90' in text


@pytest.mark.parametrize("name", ["loans", "fuzzy", "card"])
def test_every_value_in_the_columns_makes_a_rule_that_parses(bench, files, view, read, name):
    path, table = (
        getattr(files, name),
        pl.read_csv(files.table).with_columns(**{"my flag": pl.col("income") > 50}),
    )
    offers = read(view(bench(path, table), tab="columns")["panel"]).edits()
    assert len(offers) == 9
    for edits in offers:
        decisions = (
            rulegen.parse(text).program.decision()
            for text in (path.read_text(), spliced(path.read_text(), edits))
        )
        assert len(next(decisions).rules) + 1 == len(next(decisions).rules)


def test_a_new_rule_goes_on_top_with_the_label_of_its_rows(loans, files, view, read):
    edits = read(view(loans, tab="columns")["panel"]).edits()[0]
    assert '}\n  rule r3: if income <= 20 then "bad"\n  rule poor:' in spliced(files.loans.read_text(), edits)


def test_the_first_rule_can_give_an_outcome_that_is_no_label_yet(bench, files, write, view, read):
    text = 'decide status\n  else "good"\n'
    edits = read(view(bench(write("new.rules", text), files.table), tab="columns")["panel"]).edits()[0]
    assert (
        spliced(text, edits)
        == 'input income: number\n\ndecide status\n  if income <= 20 then "bad"\n  else "good"\n'
    )


def test_a_handle_is_known_again_when_an_earlier_decision_is_shown(bench, write, view):
    text = "input x: number decide a if x > 1 then 1 else 0 decide b if x > {} then 1 else 0"
    workbench, saved = bench(write("two.rules", text.format(2))), text.format(2)
    at = re.search(
        r'aria-valuenow="2".*?data-literal="(\d)"', view(workbench, tab="simulator")["panel"], re.DOTALL
    )
    assert workbench.slide(saved, saved, "x", int(at[1]), 5, 1, linked=True) == text.format(5)


def test_the_guide_is_in_the_language_and_stays_during_an_error(loans, view):
    panel = view(loans, "if income", "if if", tab="guide")["panel"]
    inputs = "input age: number input amount: number input job: category input memo: text input paid: date "
    for block in re.findall("<pre>(.*?)</pre>", panel, re.DOTALL):
        assert rulegen.parse(inputs + html.unescape(block))
    tests = re.findall("<dt><code>(.*?)</code>", panel)[:7]
    assert rulegen.parse(f"{inputs} decide y if {html.unescape(' or '.join(tests))} then 1 else 0")


def test_names_and_values_are_offered_for_completion(loans, view):
    assert loans.columns()["job"] == {"kind": "category", "values": ['"fixed"', '"none"']}
    assert view(loans)["words"]["status"]["values"] == ['"good"', '"bad"']


def test_a_faulty_file_opens_to_be_mended(bench, files, write, read):
    broken = bench(write("broken.rules", "decide"), files.table)
    broken.prepare()
    assert "85.0%" in read(broken.view(files.loans.read_text(), "decide", Controls())["figures"]).text


def test_exact_text_is_applied(bench, files, seen):
    for exact, rows in ((False, 10), (True, 0)):
        table = pl.read_csv(files.table).with_columns(pl.col("job").str.to_uppercase())
        assert f"If job is none bad {rows} rows" in seen(bench(files.loans, table, exact_text=exact))


@pytest.mark.parametrize(
    ("controls", "words"),
    [
        ({}, "status bad by rule poor If income is at most 30 Here income is 1. Too little"),
        ({"row": 95}, "poor needs income <= 30, but income is 95"),
        ({"row": 95, "case": {"job": "pensioner"}}, "status good as the default"),
        ({"row": 0}, "but income is missing"),
        ({"case": {"income": "much"}}, "income This is not a number. job"),
        ({"case": {"income": "1,200"}}, "Leave out the comma: 1200"),
        ({"case": {"income": "150,5"}}, "Use a point: 150.5"),
        ({"row": 102}, "loans.csv has no case in row 102"),
        ({"row": 102, "case": {"income": "3"}}, "status bad by rule poor"),
        ({"row": 101}, "Here income is 7"),
    ],
)
def test_a_case_is_explained(files, bench, seen, controls, words):
    files.table.write_text(files.table.read_text() + "7,fixed,\n")
    assert words in seen(bench(files.loans, files.table), tab="case", **controls)


def test_a_bad_field_is_not_taken_for_missing_ones(loans, seen):
    text = seen(loans, tab="simulator", case={"income": "much"})
    assert "There is no answer until income can be read" in text
    assert "missing" not in text


def test_a_derived_number_keeps_the_digits_that_decide(bench, write, seen):
    rules = write("b.rules", 'input x: number let burden = x / 3 decide y if burden > 0.5 then "a" else "b"')
    assert "Here burden is about 0.5000003." in seen(bench(rules), tab="case", case={"x": "1.500001"})
    assert "Here burden is about 0.6667." in seen(bench(rules), tab="case", case={"x": "2"})


def test_a_cases_points_add_up(bench, files, seen):
    text = seen(bench(files.card, files.table), tab="case", case={"income": "30", "job": "none"})
    assert "status bad with a chance of 91.9%" in text
    assert (
        "start Every case starts with −20 poor income is low income is 30. Too little +30 "
        "idle job is none job is none +25 Total bad above 0 35"
    ) in text


def test_without_a_table_the_case_starts_as_the_first_example(bench, policy, write, seen):
    assert "loan decline by rule 2" in seen(bench(write("p.rules", str(policy))), tab="case")


def test_the_simulator_moves_shared_corners_and_shows_the_degrees(bench, files, seen):
    fuzzy, text = bench(files.fuzzy, files.table), files.fuzzy.read_text()
    assert fuzzy.slide(text, text, "income", 1, 70, 1, linked=True) == text.replace("50", "70")
    assert fuzzy.slide(text, text, "income", 1, 70, 1, linked=False) == text.replace("50", "70", 1)
    assert "low 0.75 high 0.25" in seen(fuzzy, "50", "70", tab="simulator", row=40)


def test_a_threshold_that_passes_another_leaves_it_behind(bench, write):
    rules = "input x: number decide y if x > {} then 1 if x <= 9 then 2 else 0".format
    workbench = bench(write("two.rules", rules(1)))
    assert workbench.slide(rules(9), rules(1), "x", 0, 10, 1, linked=True) == rules(10)


@pytest.mark.parametrize("tab", [tab for tab in TABS if tab not in ("guide", "suggest")])
def test_names_and_values_stay_text(bench, files, read, view, tab):
    found = view(bench(files.markup, files.markup_table), "> 7", "> 70", tab=tab)
    assert read(found["figures"] + found["panel"]).is_inert()
    assert files.attack in read(found["panel"]).text


@pytest.mark.parametrize("seed", range(8))
def test_any_rules_fill_every_tab(seed, bench, write, view, read):
    program = generate_program(seed, wide=seed % 5 > 0)
    rows, answer = generate_rows(program, seed, 20), program.answers[-1]
    table = frame_of(program, rows) if seed % 4 else None
    if seed % 4 > 1:
        table = table.with_columns(
            pl.Series(answer, [specified(program, row, answer)[0] for row in rows[::-1]])
        )
    workbench = bench(write("any.rules", rules_text(program)), table, holdout=0.3)
    for tab in TABS:
        found = view(workbench, "\n", " \n", tab=tab, rows="wrong")
        assert read(found["figures"] + found["panel"]).is_inert()
        assert "another answer" not in found["figures"]


def test_the_findings_of_check_are_listed_as_if_the_rules_were_saved(loans, save, read):
    text = save(loans)["file"]["text"].replace("rule idle:", 'if income < 5 then "good" rule idle:')
    found = read(loans.check(text)["problems"]).text
    assert "error line 7 rule 2 is dead" in found
    assert "stale" not in found


def test_a_check_gives_way_to_the_next_edit(loans, files, monkeypatch):
    text = files.loans.read_text()

    def interrupted(program):
        loans.view(text + "# more", text, Controls())
        return check(program)

    monkeypatch.setattr("rulegen.pages.workbench.actions.check", interrupted)
    assert loans.check(text) == {}


@pytest.mark.parametrize(("exact", "accuracy", "answer"), [(False, "50.0%", "bad"), (True, "100.0%", "good")])
def test_exact_text_applies_with_a_table_and_without(bench, write, seen, exact, accuracy, answer):
    rules = write("jobs.rules", 'input job: category\ndecide status if job = "none" then "bad" else "good"')
    table = write("jobs.csv", "job,status\nnone,bad\nNone,good\n")
    assert f"2 rows {accuracy}" in seen(bench(rules, table, exact_text=exact))
    assert f"status {answer}" in seen(bench(rules, exact_text=exact), tab="case", case={"job": "None"})


def test_suggestions_keep_names_and_values_as_text(bench, files, write, view, read):
    table = pl.DataFrame({files.attack: [files.attack, "b"] * 200, "y": [files.attack, "c"] * 200})
    workbench = bench(write("y.rules", 'decide y else "c"'), table)
    workbench.suggest(workbench.file.load().text, Controls())
    panel = read(view(workbench, tab="suggest")["panel"])
    assert panel.is_inert()
    assert files.attack in panel.text
