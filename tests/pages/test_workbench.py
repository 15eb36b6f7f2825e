import pytest
from generate import frame_of, generate_program, generate_rows

import rulegen
from rulegen.check.check import check
from rulegen.language.writer import write as rules_text
from rulegen.pages.workbench.actions import ChangedOnDisk
from rulegen.pages.workbench.panels import Controls

TABS = ("rules", "moved", "simulator", "case")
POLICY = '\nlet risk = chance(status, "bad") decide loan if risk > 0.4 then "no" else "yes"\n'


@pytest.fixture
def loans(bench, files):
    return bench(files.loans, files.table)


@pytest.fixture
def seen(read):
    """The words on the page after `old` is replaced by `new`."""

    def seen(workbench, old="", new="", **controls):
        saved = workbench.load()["text"]
        view = workbench.view(saved.replace(old, new), saved, Controls(**controls))
        return " ".join(read(html).text for name, html in view.items() if name != "text")

    return seen


def save(workbench, old="", new=""):
    file = workbench.load()
    return workbench.save(file["text"].replace(old, new), file["version"])


def test_an_edit_shows_its_figures_beside_the_saved_ones(loans, seen):
    text = seen(loans, "<= 30", "<= 40")
    assert "Accuracy 95.0% +10.00 saved 85.0%" in text
    assert "Rows moved 10" in text
    assert "bad 30 rows 100.0% 40 rows 100.0%" in text


def test_saved_figures_stay_with_their_rule_when_one_is_inserted(loans, seen):
    text = seen(loans, "rule poor:", 'if income > 98 then "good" rule poor:')
    assert "good – – 2 rows 100.0%" in text
    assert "If job is none bad 10 rows 50.0% 8 rows 62.5%" in text


def test_moved_rows_are_listed_with_their_outcomes(loans, seen):
    text = seen(loans, "<= 30", "<= 42", tab="moved")
    assert "good bad 12 10 bad 2 good" in text
    assert "31 good bad bad 31 fixed" in text


def test_a_fault_is_reported_at_its_line(loans, seen):
    assert seen(loans, "if income", "if incmoe").startswith("error line 6")


def test_an_input_that_the_table_lacks_is_marked_and_can_be_saved(loans, read, files):
    text = files.loans.read_text().replace("income", "salary")
    assert "line 2 loans.csv has no column 'salary'" in read(loans.check(text)["problems"]).text
    assert loans.save(text, loans.load()["version"])["text"] == text == files.loans.read_text()


def test_a_faulty_file_opens_to_be_mended(bench, files, write, read):
    broken = bench(write("broken.rules", "decide"), files.table)
    broken.prepare()
    assert "85.0%" in read(broken.view(files.loans.read_text(), "decide", Controls())["figures"]).text


@pytest.mark.parametrize(
    ("controls", "words"),
    [
        ({}, "status bad by rule poor If income is at most 30 Here income is 1 Too little"),
        ({"row": 95}, "rule poor needs income <= 30, but income is 95"),
        ({"row": 95, "case": {"job": ""}}, "status good by else"),
        ({"case": {"income": "much"}}, "'much' is not a number"),
        ({"row": 101}, "There is no case in row 101"),
    ],
)
def test_a_case_is_explained(loans, seen, controls, words):
    assert words in seen(loans, tab="case", **controls)


def test_without_a_table_the_case_starts_as_the_first_example(bench, policy, write, seen):
    assert "loan decline by rule 2" in seen(bench(write("p.rules", str(policy))), tab="case")


def test_the_simulator_moves_shared_corners_and_shows_the_degrees(bench, files, seen):
    fuzzy, text = bench(files.fuzzy, files.table), files.fuzzy.read_text()
    assert fuzzy.slide(text, "income", 1, 70, 1, linked=True) == text.replace("50", "70")
    assert fuzzy.slide(text, "income", 1, 70, 1, linked=False) == text.replace("50", "70", 1)
    assert "low 0.75 high 0.25" in seen(fuzzy, "50", "70", tab="simulator", row=40)


def test_saving_recounts_as_evaluate_does_and_keeps_the_rest(loans, files):
    edited = rulegen.parse(files.loans.read_text().replace("<= 30", "<= 40"))
    saved = save(loans, "<= 30", "<= 40")
    assert files.loans.read_text() == saved["text"] == str(edited.recount(files.table))
    assert '"Too little"  [40 of 40]  # since 2024' in saved["text"]
    assert saved["version"] == loans.load()["version"]


def test_saving_weighs_the_rows(bench, files):
    assert "[465 of 465]" in save(bench(files.loans, files.table, weights="income"))["text"]


def test_saving_keeps_line_ends_and_the_byte_order_mark(bench, files, write):
    stored = b"\xef\xbb\xbf" + files.loans.read_bytes().replace(b"\n", b"\r\n")
    path = write("windows.rules", stored)
    save(bench(path), "<= 30", "<= 40")
    assert path.read_bytes() == stored.replace(b"<= 30", b"<= 40")


def test_saving_refuses_faulty_text_and_a_file_that_changed(loans, files):
    file = loans.load()
    with pytest.raises(rulegen.RulesError):
        loans.save("decide", file["version"])
    files.loans.write_text(theirs := file["text"] + "# theirs\n")
    with pytest.raises(ChangedOnDisk):
        loans.save(file["text"], file["version"])
    assert files.loans.read_text() == theirs


def test_saving_without_a_table_says_that_counts_are_stale(loans, bench, files):
    save(loans)
    assert "counts of status are stale" in save(bench(files.loans), "<= 30", "<= 40")["message"]


def test_counts_that_chance_reads_are_renewed_only_once_they_are_stale(loans, bench, files, write, seen):
    path = write("policy.rules", save(loans)["text"] + POLICY)
    few = bench(path, write("few.csv", "income,job,status\n5,fixed,good\n35,fixed,bad\n"))
    assert "[30 of 30]" in save(few, "0.4", "0.45")["text"]
    assert "Rows moved 1" in seen(few, "<= 30", "<= 40")
    assert "[1 of 2]" in save(few, "<= 30", "<= 40")["text"]


def test_downloads_are_of_the_edited_rules(loans):
    text = save(loans)["text"].replace("<= 30", "<= 40")
    python, module = loans.download(text, "python"), {"__name__": "loans"}
    exec(python["text"], module)
    assert python["name"] == "loans.py"
    assert module["predict_proba"]({"income": 35, "job": "fixed"})["bad"] == 41 / 42
    assert loans.download(text, "sql", "sqlite")["text"] == rulegen.parse(text).to_sql("sqlite")


@pytest.mark.parametrize("tab", TABS)
def test_names_and_values_stay_text(bench, files, read, tab):
    text = files.markup.read_text()
    view = bench(files.markup, files.markup_table).view(text.replace("> 7", "> 70"), text, Controls(tab))
    assert read(view["figures"] + view["panel"]).is_inert()
    assert files.attack in read(view["panel"]).text


@pytest.mark.parametrize("seed", range(12))
def test_any_rules_fill_every_tab(seed, bench, write, seen):
    program = generate_program(seed)
    table = frame_of(program, generate_rows(program, seed, 20)) if seed % 4 else None
    workbench = bench(write("any.rules", rules_text(program)), table)
    for tab in TABS:
        assert ("Rows moved 0" if seed % 4 else "start with a table") in seen(workbench, tab=tab)


def test_a_check_gives_way_to_the_next_edit(loans, files, monkeypatch):
    text = files.loans.read_text()

    def interrupted(program):
        loans.view(text + "# more", text, Controls())
        return check(program)

    monkeypatch.setattr("rulegen.pages.workbench.actions.check", interrupted)
    assert loans.check(text) == {}


def test_a_policy_is_set_against_the_outcomes_that_it_builds_on(bench, files, seen):
    text = files.loans.read_text() + 'decide loan if status = "bad" or income > 98 then "no" else "yes"\n'
    files.loans.write_text(text)
    workbench = bench(files.loans, files.table)
    assert "Were bad" in seen(workbench)
    assert "yes no 10 10 bad" in seen(workbench, "<= 30", "<= 40", tab="moved")
    assert rulegen.parse(save(workbench)["text"]).program.decision().counted is None
