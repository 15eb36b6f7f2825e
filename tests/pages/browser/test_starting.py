"""From a table to saved rules, by the start page and the suggestions."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import rulegen
from rulegen.pages.server import read_tables
from rulegen.start_page import StartPage

pytestmark = pytest.mark.browser
BALANCE, REFER = "outstanding_balance_at_month_end", "refer to senior underwriter"


@pytest.fixture
def started(page, host, write):
    random = np.random.default_rng(0)
    balance, region = random.integers(0, 100, 800) * 1000, random.choice(["Berlin", "Hessen", "Bayern"], 800)
    is_referred = ((balance > 70_000) | (region == "Berlin")) != (random.random(800) < 0.05)
    columns = {BALANCE: balance, "region": region, "verdict": np.where(is_referred, REFER, "approve")}
    write("loans.csv", pl.DataFrame(columns).write_csv())
    write("loans.rules", "mine")
    for method in ("cover", "points"):  # compiling the kernels could outlast the browser's patience
        rulegen.learn("loans.csv", "verdict", method=method)
    page.goto(host(StartPage(read_tables("loans.csv", None, None, None, None)))[1])
    page.select_option("#target", "verdict")


def test_a_goal_leads_to_choices_and_a_choice_to_the_workbench(page, expect, started, assert_readable):
    page.fill("[type=number][name=max_flagged]", "30")
    page.select_option("#positive", REFER)
    page.click("summary")
    page.click("#compare")
    expect(page.locator(".choices")).to_contain_text("Recall")
    assert_readable()
    page.fill("#file_name", "loans")
    page.click(".recommended button")
    expect(page.locator("#error")).to_have_text("loans.rules exists already. Choose another name.")
    page.fill("#file_name", "new")
    page.click(".recommended button")
    expect(page.locator("#remarks")).to_contain_text("Tune on the training rows")
    assert "--max-flagged 0.3" in Path("new.rules").read_text()
    assert Path("loans.rules").read_text() == "mine"


def test_rules_are_built_by_clicking_on_suggestions(page, expect, started, assert_readable):
    page.check("[value=probability]")  # which has the fewest methods to compare
    page.click("#compare")
    page.get_by_label("Open with no rules").click()
    page.get_by_role("tab", name="Suggest").click()
    first = page.locator(".suggestions li").first
    expect(first).to_contain_text("Add a rule")
    assert_readable()
    rule, before = first.locator(".added").last.inner_text().removeprefix("+ "), page.input_value("#text")
    first.get_by_role("button").click()
    assert rule in page.input_value("#text")
    expect(page.locator("#panel .lead")).to_contain_text("held-out rows")
    expect(page.locator("#panel")).not_to_contain_text(rule)
    page.click("#undo")
    assert page.input_value("#text") == before
    expect(first).to_contain_text(rule)
    first.get_by_role("button").click()
    page.click("#save")
    expect(page.locator("#status")).to_have_text("Saved")
    assert rulegen.load("loans-2.rules").evaluate("loans.csv").accuracy > 0.75
