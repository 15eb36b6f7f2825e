from pathlib import Path

import numpy as np
import polars as pl
import pytest

import rulegen
from rulegen.pages.server import application, read_tables
from rulegen.pages.workbench.panels import Controls
from rulegen.start_page import StartPage

LIST = {"method": "cover", "detail": "normal", "goal": "accuracy"}


@pytest.fixture
def start(write):
    random = np.random.default_rng(0)
    income, noise = random.integers(0, 100, 400), random.random(400)
    columns = {
        "income": income,
        "job": random.choice(["fixed", "Fixed", "none"], 400),
        "spent": (income * 2 + noise * 20).round(1),
        "status": np.where((income < 40) != (noise < 0.05), "bad", "good"),
    }
    write("loans.csv", pl.DataFrame(columns).write_csv())
    return lambda holdout=None, **reading: StartPage(
        read_tables("loans.csv", None, None, None, holdout, **reading)
    )


def test_the_goals_suit_the_target(start, read):
    page = start()
    assert "Rules are learned from 300 rows" in read(page.page()).text
    assert "flagging at most" in read(page.goals("status")).text
    assert read(page.goals("spent")).text.startswith("A number from")
    assert "goal" not in page.goals("spent")


def test_the_choices_are_those_of_compare_for_the_goal(start, read):
    form = {"goal": "max_flagged", "max_flagged": "20", "positive": "bad", "ignore": ["spent"]}
    text = read(start().choices("status", **form)).text
    assert "Recall" in text
    assert "Scorecard" in text
    assert "C4.5" not in text


def test_the_opened_rules_never_saw_the_held_out_rows_even_after_a_save(start, seen, save):
    page = start()
    page.open("status", "loans", LIST, ignore=["spent"])
    rules = rulegen.load("loans.rules")
    training = pl.read_csv("loans.csv").filter(page.tables.is_training)
    expected = rulegen.learn(training, "status", ignore=["spent"], **LIST)
    assert rules.program.decision().branches == expected.program.decision().branches
    save(page.workbench, "  else", '  if income = 77 then "bad"\n  else')
    assert "Tune on the training rows" in seen(page.workbench)


@pytest.mark.parametrize(
    ("name", "message"), [("loans", "exists already"), ("../x", "plain"), (" ", "plain")]
)
def test_no_file_is_replaced(start, write, name, message):
    write("loans.rules", "mine")
    page = start()
    assert 'value="loans-2.rules"' in page.page()
    with pytest.raises(rulegen.RulegenError, match=message):
        page.open("status", name, LIST)
    assert Path("loans.rules").read_text() == "mine"


@pytest.mark.parametrize(("target", "ignored"), [("status", "spent"), ("spent", "status")])
def test_rules_can_be_built_from_nothing_by_suggestions(start, view, read, target, ignored):
    page = start()
    page.open(target, "new.rules", None, ignore=[ignored])
    text, workbench = Path("new.rules").read_text(), page.workbench
    assert not rulegen.parse(text).program.decision().rules
    assert "Searching" in view(workbench, tab="suggest")["panel"]
    workbench.suggest(text, Controls())
    panel = read(view(workbench, tab="suggest")["panel"])
    assert "Declares income" in panel.text
    assert ignored not in panel.text
    expected = rulegen.parse(text).suggest("loans.csv")
    assert panel.edits() == [list(map(list, each.edits)) for each in expected]


def test_the_server_shows_the_start_page_and_then_the_workbench(start):
    client = application(start(), "secret").test_client()
    assert "Which column" in client.get("/secret/").text
    assert client.post("/secret/columns", json={}).status_code == 409
    form = {"target": "status", "file_name": "a", "choice": LIST}
    assert client.post("/secret/start/open", json=form).status_code == 200
    assert "a.rules" in client.get("/secret/").text
    assert "open already" in client.post("/secret/start/open", json=form | {"file_name": "b"}).text


def test_the_command_takes_a_table_alone(cli, start, monkeypatch):
    sites = []
    monkeypatch.setattr("rulegen.pages.server.run_server", lambda site, *_: sites.append(site))
    cli("serve", "loans.csv", "--target", "status", "--exact-text")
    sites[0].open("job", "jobs", LIST)
    assert set(rulegen.load("jobs.rules").labels) == {"fixed", "Fixed", "none"}
