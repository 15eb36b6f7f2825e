import re
import sqlite3
from contextlib import closing

import polars as pl
import pytest
from generate import frame_of, generate_program, generate_rows, specified

import rulegen
from rulegen.pages.report import report


@pytest.fixture
def loans(files):
    return rulegen.load(files.loans).recount(files.table)


def test_the_files_counts_stand_beside_the_tables(loans, files, read):
    odd = pl.read_csv(files.table).gather_every(2)
    text = read(loans.report(odd)).text
    assert "poor If income is at most 30 Too little bad 30 rows 100.0% 15 rows 100.0% 80 to 100%" in text
    assert "idle If job is none bad 10 rows 50.0% 5 rows 60.0%" in text
    assert "training figures" not in text


def test_figures_stand_against_the_baseline(loans, files, read):
    text = read(loans.report(files.table)).text
    assert "right 85.0% of the time. Always saying good would be right 55.0%" in text
    assert "good 50 90.9% 5 9.1% bad 10 22.2% 35 77.8%" in text
    assert "bad 45 45.0% 87.5% 77.8%" in text
    assert "training figures" in text


def test_segments_are_ranked_by_rate(loans, files, read):
    text = read(loans.report(files.table)).text
    assert "poor 30 100.0% 2.22 66.7% idle 10 50.0% 1.11 77.8% else 60 16.7% 0.37 100.0%" in text


def test_new_rows_do_not_get_to_rank_the_segments(loans, read):
    rows = {"income": [1, 50, 50], "job": ["fixed", "none", "fixed"], "status": ["good", "bad", "good"]}
    assert "poor 1 100.0% 0.0% 0.00 0.0% idle 1 50.0% 100.0% 3.00" in read(loans.report(rows)).text


def test_inputs_are_ranked_by_the_answers_that_they_change(loans, files, read):
    found = re.search(
        r"Answers changed income 1 ([\d.]+)% job 1 ([\d.]+)%", read(loans.report(files.table)).text
    )
    assert list(map(float, found.groups())) == pytest.approx([39, 15], abs=1.5)


def test_without_a_table_the_figures_are_those_of_the_counts(loans, read):
    text = read(loans.report()).text
    assert "No table was given" in text
    assert "right 85.0% of the time" in text


def test_stale_counts_give_no_figures(loans, read):
    text = read(rulegen.parse(str(loans).replace("<= 30", "<= 35")).report()).text
    assert "In the file, stale" in text
    assert "Accuracy" not in text


def test_a_table_without_outcomes_shows_the_flow_alone(loans, files, read):
    text = read(loans.report(pl.read_csv(files.table).drop("status"))).text
    assert "All 100 rows" in text
    assert "The table has no column status" in text
    assert "Accuracy" not in text


def test_actions_are_set_against_outcomes(loans, files, read):
    policy = f'{loans} let risk = chance(status, "bad") decide loan if risk > 0.4 then "no" else "yes"'
    text = read(rulegen.parse(policy).report(files.table, target="status")).text
    assert 'risk chance(status, "bad")' in text
    assert "Were bad 1 If risk is above 0.4 no 40 rows 87.5%" in text
    assert "Accuracy of status 85.0%" in text


def test_terms_are_plotted_over_the_histogram(files, read):
    page = read(rulegen.load(files.fuzzy).report(files.table))
    tags = [tag for tag, _ in page.tags]
    assert tags.count("polyline") == 2 + 1  # and the gains curve
    assert tags.count("rect") >= 40


def test_findings_are_listed(read):
    text = read(
        rulegen.parse("input x: number decide y if x > 1 then 1 if x > 2 then 2 else 0").report()
    ).text
    assert "Checks 1 error" in text
    assert "rule 2 is dead" in text


def test_many_classes_list_their_largest_errors(read):
    rules = rulegen.parse(
        "input x: number decide y " + "".join(f"if x = {n} then {n} " for n in range(50)) + "else 0"
    )
    text = read(rules.report({"x": [*range(50), 7, 7], "y": [*range(50), 9, 9]})).text
    assert "Actual The rules say Rows 9 7 2 By class" in text


def test_no_cell_of_the_table_is_in_the_page(loans, files, cli, write):
    write("private.csv", files.table.read_text() + "73519.25,astronaut,good\n")
    result = cli("report", files.loans, "private.csv")
    assert "astronaut" in result.stderr
    assert not re.search("astronaut|73519", result.stdout)


def test_a_column_of_identities_is_no_target(loans, files):
    named = pl.read_csv(files.table).with_columns(name=pl.format("person {}", "income"))
    with pytest.raises(rulegen.TableError, match="single rows"):
        loans.report(named, target="name")


def test_names_and_values_stay_text_and_nothing_is_loaded(files, read):
    rules = rulegen.load(files.markup)
    for html in (rules.report(files.markup_table, title=files.attack), rules._repr_html_()):
        assert read(html).is_inert()
        assert f"If <script> is {files.attack}" in read(html).text
        assert not re.search(r'https?:|url\(|@import|href="[^#]', html)


def test_a_notebook_shows_the_start_of_a_long_list_and_keeps_its_styles_to_itself(read):
    rules = rulegen.parse(
        "input x: number decide y " + "".join(f"if x = {n} then 1 " for n in range(99)) + "else 0"
    )
    html = rules._repr_html_()
    assert "60 If x is 59 1 … and 39 more rules else In every other case 0" in read(html).text
    selectors = re.findall(r"^ *([^@\s/][^{\n]*)\{", html.partition("</style>")[0], re.MULTILINE)
    assert selectors
    assert all(selector.startswith(".rulegen") for selector in selectors)


def test_rules_with_only_a_default_have_a_report(read):
    assert "Always yes" in read(rulegen.parse('decide y else "yes"').report({"y": ["yes", "yes"]})).text


@pytest.mark.parametrize("seed", range(12))
def test_any_rules_have_a_report(seed, read):
    program = generate_program(seed)
    rows, answer = generate_rows(program, seed, 30), program.answers[-1]
    table = frame_of(program, rows).with_columns(
        pl.Series(answer, [specified(program, r, answer)[0] for r in rows])
    )
    assert "right 100.0% of the time" in read(report(program, table)).text
    assert read(report(program)).is_inert()


def test_the_command_writes_the_page_but_never_over_an_input(files, cli, tmp_path):
    cli("report", files.loans, files.table, "-o", "out.html", "--title", "März")
    assert "<h1>März</h1>" in (tmp_path / "out.html").read_text("utf-8")
    assert (
        "is also an input" in cli("report", files.loans, files.table, "-o", files.table, exit_code=1).stderr
    )
    assert (
        "Did you mean 'status'" in cli("report", files.loans, files.table, "-t", "staus", exit_code=1).stderr
    )


def test_a_database_gives_a_report_and_is_not_overwritten_by_it(files, cli):
    with closing(sqlite3.connect("loans.db")) as database:
        database.execute("CREATE TABLE loans AS SELECT 5 AS income, 'fixed' AS job, 'bad' AS status")
    arguments = ("report", files.loans, "--db", "sqlite:///loans.db", "--table", "loans")
    assert "is also an input" in cli(*arguments, "-o", "loans.db", exit_code=1).stderr
    assert "On the 1 row of" in cli(*arguments).stdout
