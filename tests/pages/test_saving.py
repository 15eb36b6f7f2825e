"""What leaves the workbench: the saved file, and downloads."""

import io

import polars as pl
import pytest

import rulegen
from rulegen.exporters.registry import TARGETS
from rulegen.pages.workbench.merging import merged
from rulegen.pages.workbench.panels import Controls

POLICY = '\nlet risk = chance(status, "bad") decide loan if risk > 0.4 then "no" else "yes"\n'


def download(workbench, form, old="", new="", dialect=None, **controls):
    saved = workbench.file.load().text
    return workbench.download(saved.replace(old, new), saved, Controls(**controls), form, dialect)


def test_saving_recounts_as_evaluate_does_and_keeps_the_rest(loans, files, save):
    edited = rulegen.parse(files.loans.read_text().replace("<= 30", "<= 40"))
    saved = save(loans, "<= 30", "<= 40")["file"]
    assert files.loans.read_text() == saved["text"] == str(edited.recount(files.table))
    assert '"Too little"  [40 of 40]  # since 2024' in saved["text"]
    assert saved["version"] == loans.file.load().version


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ('decide status if income <= 30 then "bad" else "good"', {"weights": "income"}),
        ('decide loan if income <= 30 then "no" else "yes"', {"target": "status"}),
        ("decide score: number by sum start 5 if income <= 30 then 1", {"target": "status"}),
        ("decide guess: number if income <= 30 then 1 else 50", {"target": "income"}),
        ('decide status: {"bad", "good"} by points odds double every 9 points start 1 for "bad"', {}),
    ],
)
def test_every_kind_of_decision_is_saved_with_its_counts(bench, files, write, save, text, options):
    path = write("any.rules", f"input income: number {text}\n")
    wanted = str(rulegen.load(path).recount(files.table, **options))
    assert save(bench(path, files.table, **options))["file"]["text"] == wanted


def test_a_policy_is_not_counted_against_outcomes_that_nobody_named(bench, files, save):
    files.loans.write_text(files.loans.read_text() + 'decide loan if status = "bad" then "no" else "yes"\n')
    assert (
        rulegen.parse(save(bench(files.loans, files.table))["file"]["text"]).program.decision().counted
        is None
    )


def test_saving_keeps_line_ends_and_the_byte_order_mark(bench, files, write, save):
    stored = b"\xef\xbb\xbf" + files.loans.read_bytes().replace(b"\n", b"\r\n")
    path = write("windows.rules", stored)
    save(bench(path), "<= 30", "<= 40")
    assert path.read_bytes() == stored.replace(b"<= 30", b"<= 40")


def test_faulty_text_is_not_saved_but_rules_that_the_table_does_not_fit_are(loans, files, save):
    with pytest.raises(rulegen.RulesError):
        save(loans, "if income", "if if")
    assert save(loans, "income", "salary")["file"]["text"] == files.loans.read_text()


def test_the_same_save_twice_is_no_conflict(loans):
    file = loans.file.load()
    first, second = (loans.save(file.text.replace("30", "40"), file.text, file.version) for _ in range(2))
    assert first == second


def test_a_file_that_changed_is_kept_and_both_changes_are_shown(loans, files, read):
    file = loans.file.load()
    files.loans.write_text(
        theirs := str(rulegen.parse(file.text.replace('= "none"', '!= "fixed"')).recount(files.table))
    )
    answer = loans.save(file.text.replace("30", "40"), file.text, file.version)
    assert files.loans.read_text() == theirs == answer["file"]["text"]
    text = read(answer["conflict"]).text
    assert (
        'Changes in the file - rule idle: if job = "none" then "bad" + rule idle: if job != "fixed"' in text
    )
    assert "+ rule poor: if income <= 40" in text.partition("Your changes")[2]
    assert "<= 40" in answer["merged"]
    assert '!= "fixed"' in answer["merged"]


@pytest.mark.parametrize(
    ("mine", "theirs", "both"),
    [
        ("Abc", "abC", "AbC"),
        ("aBc", "aBc", "aBc"),
        ("axbc", "abcy", "axbcy"),
        ("ac", "abC", "aC"),
        ("aBc", "aXc", None),
        ("ac", "aXc", None),
    ],
)
def test_two_versions_merge_unless_they_change_one_line(mine, theirs, both):
    assert merged(*map("\n".join, ("abc", mine, theirs))) == (both and "\n".join(both))


def test_saving_without_a_table_says_that_counts_are_stale(loans, bench, files, save):
    save(loans)
    assert "counts of status are stale" in save(bench(files.loans), "<= 30", "<= 40")["message"]


def test_changing_one_of_three_labels_gives_new_figures_and_saves(bench, write, save, seen):
    path = write("three.rules", 'input x: number decide y: {"a", "b", "c"} if x < 3 then "a" else "b"')
    workbench = bench(path, {"x": [1, 2, 3, 4], "y": ["a", "c", "b", "b"]})
    save(workbench)
    assert "2 rows of 4 get another answer" in seen(workbench, 'then "a"', 'then "c"')
    assert 'then "c"  [1 of 2, "a" 1]' in save(workbench, 'then "a"', 'then "c"')["file"]["text"]


def test_counts_that_chance_reads_are_renewed_only_once_they_are_stale(loans, bench, write, save, seen):
    path = write("policy.rules", save(loans)["file"]["text"] + POLICY)
    few = bench(path, write("few.csv", "income,job,status\n5,fixed,good\n35,fixed,bad\n"))
    assert "[30 of 30]" in save(few, "0.4", "0.45")["file"]["text"]
    assert "1 row of 2 gets another answer" in seen(few, "<= 30", "<= 40")
    assert "[1 of 2]" in save(few, "<= 30", "<= 40")["file"]["text"]


def test_a_file_whose_chance_is_stale_says_so_and_downloads_as_rules_that_run(
    loans, bench, files, save, seen
):
    files.loans.write_text(save(loans)["file"]["text"].replace("<= 30", "<= 40") + POLICY)
    workbench = bench(files.loans, files.table)
    assert "counts of status are stale, so rulegen run refuses it" in seen(workbench)
    assert list(rulegen.parse(download(workbench, "rules").text).predict(files.table)).count("no") == 50


def test_an_export_is_of_the_edited_rules(loans, save):
    save(loans)
    python, module = download(loans, "python", "<= 30", "<= 40"), {"__name__": "loans"}
    exec(python.text, module)
    assert python.name == "loans.py"
    assert module["predict_proba"]({"income": 35, "job": "fixed"})["bad"] == 41 / 42


def test_moved_and_wrong_rows_download_with_all_their_cells(loans):
    moved = download(loans, "rows", "<= 30", "<= 55")
    lines = moved.text.splitlines()
    assert (moved.name, len(lines)) == ("moved-rows.csv", 26)
    assert lines[:2] == ["income,job,status,row,saved_prediction,prediction", "31,fixed,bad,31,good,bad"]
    wrong = pl.read_csv(io.StringIO(download(loans, "rows", rows="wrong").text))
    assert wrong["row"].to_list() == [*range(31, 41), *range(96, 101)]
    assert (wrong["status"] != wrong["prediction"]).all()


@pytest.mark.parametrize("form", TARGETS)
def test_a_download_says_when_the_table_needs_cleaning_that_it_lacks(loans, bench, files, write, form):
    assert not download(loans, form).warning
    messy = write("messy.csv", files.table.read_text() + '"1,200.50",fixed,good\n')
    assert "'1,200.50'" in download(bench(files.loans, messy), form).warning
