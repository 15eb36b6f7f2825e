import re
import sqlite3
from contextlib import closing

import polars as pl
import pytest
from generate import frame_of, generate_program, generate_rows, specified

import rulegen
from rulegen.check.findings import Findings
from rulegen.pages.report import report, rules_html


@pytest.fixture
def rules(files):
    return rulegen.load(files.loans).recount(files.table)


def test_the_files_counts_stand_beside_the_tables(rules, files, read):
    odd = pl.read_csv(files.table).gather_every(2)
    text = read(rules.report(odd)).text
    assert "poor If income is at most 30 Too little bad 30 rows 100.0% 15 rows 100.0% 80 to 100%" in text
    assert "idle If job is none bad 10 rows 50.0% 5 rows 60.0%" in text
    assert "training figures" not in text


def test_figures_stand_against_the_baseline(rules, files, read):
    text = read(rules.report(files.table)).text
    assert "right 85.0% of the time. Always saying good would be right 55.0%" in text
    assert "good 50 90.9% 5 9.1% bad 10 22.2% 35 77.8%" in text
    assert "Flagged bad 40.0% of all rows get the answer bad. Precision 87.5%" in text
    assert "bad 45.0% 87.5% 77.8%" in text
    assert "0.5 is guessing, and 1 is perfect" in text
    assert "training figures" in text


def test_rules_are_ranked_by_rate_with_what_flagging_them_gives(rules, files, read):
    text = read(rules.report(files.table)).text
    assert "poor 30 100.0% 30.0% 100.0% 66.7% idle 10 50.0% 40.0% 87.5% 77.8% else 60 16.7% 100.0%" in text


def test_new_rows_do_not_get_to_rank_the_segments(rules, read):
    rows = {"income": [1, 50, 50], "job": ["fixed", "none", "fixed"], "status": ["good", "bad", "good"]}
    assert (
        "poor 1 100.0% 0.0% 33.3% 0.0% 0.0% idle 1 50.0% 100.0% 66.7% 50.0% 100.0%"
        in read(rules.report(rows)).text
    )


def test_inputs_are_ranked_by_importance(rules, files, read):
    found = re.search(r"Importance income 1 ([\d.]+)% job 1 ([\d.]+)%", read(rules.report(files.table)).text)
    assert float(found[1]) > float(found[2])
    assert float(found[1]) + float(found[2]) == pytest.approx(100)


def test_the_warning_on_training_rows_outlasts_an_edit(rules, files, read):
    for old, new in [("<= 30", "<= 35"), ("rule idle:", 'if income > 98 then "good" rule idle:')]:
        edited = rulegen.parse(str(rules).replace(old, new))
        assert "training figures" in read(edited.report(files.table)).text
        assert "training figures" not in read(edited.report(pl.read_csv(files.table).head(70))).text


def test_with_weights_rows_are_rows(files, read):
    text = read(rulegen.load(files.loans).report(files.table, weights="income")).text
    assert "On the 100 rows of loans.csv" in text
    assert "bad 30 rows 100.0%" in text
    assert "All 100 rows" in text


def test_with_frequencies_a_row_is_as_many_as_it_stands_for(files, read):
    for rules in (files.loans, files.card):
        text = read(rulegen.load(rules).report(files.table, frequency="income")).text
        assert "On the 5,050 rows of loans.csv" in text
        assert "955 rows" in text


def test_a_table_with_a_blank_input_is_called_doubtful_here_and_in_the_workbench(
    rules, files, read, bench, seen
):
    table = pl.read_csv(files.table).with_columns(income=pl.lit(None, int))
    assert "may not suit" not in read(rules.report(files.table)).text
    assert "may not suit these rules. Column 'income' is blank in every row" in read(rules.report(table)).text
    assert "Column 'income' is blank in every row" in seen(bench(files.loans, table))


def test_a_long_list_shows_its_largest_rules_and_is_whole_in_the_appendix(read):
    text = "input x: number decide y " + "".join(f"rule r{n}: if x = {n} then {n % 2} " for n in range(120))
    page = read(rulegen.parse(f"{text} else 0").report({"x": [*range(120), 99, 99], "y": [0, 1] * 61})).text
    body, appendix = page.split("Appendix: the rules in full")
    assert (body.count("If x is"), appendix.count("If x is")) == (15, 120)
    assert "r99 If x is 99 1 3 rows" in body


def test_a_long_chain_has_figures_for_its_last_decisions_and_lists_the_rest(read):
    text = "input d0: number " + "".join(f"decide d{n + 1} if d{n} > 0 then 1 else 0 " for n in range(20))
    body, appendix = read(rulegen.parse(text).report({"d0": [0, 1, 2]})).text.split("Appendix: the rules")
    assert (body.count("Deciding"), appendix.count("Deciding")) == (8, 12)


def test_a_column_of_zeros_and_ones_reads_as_such(read):
    rules = rulegen.parse('input senior: number decide y if senior > 0 then "a" else "b"')
    assert "If senior is 1" in read(rules.report({"senior": [0, 1, None]})).text
    assert "If senior is above 0" in read(rules.report({"senior": [0, 1, 2]})).text


def test_without_a_table_the_figures_are_those_of_the_counts(rules, read):
    text = read(rules.report()).text
    assert "No table was given" in text
    assert "right 85.0% of the time" in text


def test_stale_counts_give_no_figures(rules, read):
    text = read(rulegen.parse(str(rules).replace("<= 30", "<= 35")).report()).text
    assert "In the file, stale" in text
    assert "Accuracy" not in text


def test_a_table_without_outcomes_shows_the_flow_alone(rules, files, read):
    text = read(rules.report(pl.read_csv(files.table).drop("status"))).text
    assert "All 100 rows" in text
    assert "The table has no column status" in text
    assert "Accuracy" not in text


def test_actions_are_set_against_outcomes(rules, files, read):
    policy = f'{rules} let risk = chance(status, "bad") decide loan if risk > 0.4 then "no" else "yes"'
    text = read(rulegen.parse(policy).report(files.table, target="status")).text
    assert "risk the chance that status is bad" in text
    assert "no 40.0% of the rows get this answer, and 87.5% of those were bad. yes 60.0%" in text
    assert "Were bad 1 If risk is above 0.4 no 40 rows 87.5%" in text
    assert "How well status does Against the column status of loans.csv. Accuracy 85.0%" in text


def test_terms_are_plotted_over_the_histogram(files, read):
    page = read(rulegen.load(files.fuzzy).report(files.table))
    tags = [tag for tag, _ in page.tags]
    assert tags.count("polyline") == 2 + 2  # and precision and recall
    assert tags.count("rect") >= 40


def test_findings_are_listed(read):
    text = read(
        rulegen.parse("input x: number decide y if x > 1 then 1 if x > 2 then 2 else 0").report()
    ).text
    assert "The checks found 1 error" in text
    assert "rule 2 is dead" in text
    assert "line" not in text


def test_many_classes_list_their_largest_errors(read):
    rules = rulegen.parse(
        "input x: number decide y " + "".join(f"if x = {n} then {n} " for n in range(50)) + "else 0"
    )
    text = read(rules.report({"x": [*range(50), 7, 7], "y": [*range(50), 9, 9]})).text
    assert "Actual The rules say Rows 9 7 2 By class" in text


def test_no_cell_of_the_table_is_in_the_page(rules, files, cli, write):
    write("private.csv", files.table.read_text() + "73519.25,astronaut,good\n")
    result = cli("report", files.loans, "private.csv")
    assert "astronaut" in result.stderr
    assert not re.search("astronaut|73519", result.stdout)


def test_a_column_of_identities_is_no_target(rules, files):
    named = pl.read_csv(files.table).with_columns(name=pl.format("person {}", "income"))
    with pytest.raises(rulegen.TableError, match="single rows"):
        rules.report(named, target="name")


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
    assert "the first 60 of its 99 rules" in read(html).text
    assert "60 If x is 59 1 else In every other case 0" in read(html).text
    selectors = re.findall(r"^ *([^@\s/][^{\n]*)\{", html.partition("</style>")[0], re.MULTILINE)
    assert selectors
    assert all(selector.startswith(".rulegen") for selector in selectors)


def test_rules_with_only_a_default_have_a_report(read):
    assert "Always yes" in read(rulegen.parse('decide y else "yes"').report({"y": ["yes", "yes"]})).text


@pytest.mark.parametrize("seed", range(12))
def test_any_rules_have_a_report(seed, read, monkeypatch):
    monkeypatch.setattr("rulegen.pages.report.document.check", lambda _: Findings(()))  # which is slow here
    program = generate_program(seed, wide=seed % 4 > 0)
    rows, answer = generate_rows(program, seed, 30), program.answers[-1]
    answers = [specified(program, row, answer)[0] for row in rows]
    table = frame_of(program, rows)
    if any(each is not None for each in answers):
        text = read(report(program, table.with_columns(pl.Series(answer, answers)))).text
        assert re.search(r"Accuracy 100.0%|Mean error 0 |AUC 1.000", text)
    assert read(report(program, table) + report(program) + rules_html(program)).is_inert()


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
