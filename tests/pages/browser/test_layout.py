"""No word is cut, split or overprinted: on a wide screen, on a phone or on paper, and in a wide font."""

import numpy as np
import polars as pl
import pytest

import rulegen
from rulegen.pages.workbench.panels import TABS

pytestmark = pytest.mark.browser
A4 = 688  # the pixels between its margins
ROLES = ["refer to senior underwriter", "refer to senior manager", "approve automatically"]
INPUTS = "input outstanding_balance_at_month_end: number input opened: date input region: category\n"


def long_list(labels, size):
    rule = 'rule r{}: if outstanding_balance_at_month_end <= {} and opened > 2020-01-05 then "{}"\n'.format
    rules = "".join(rule(n, (n + 1) * 5_000_000 // size, labels[n % len(labels)]) for n in range(size))
    return f'{INPUTS} decide verdict {rules} else "{labels[0]}"', labels


def additive(heading, suffix, start, labels=ROLES[:2]):
    return (
        f"""{INPUTS} let balance = outstanding_balance_at_month_end
        term balance is uncomfortably_high: rises 1000000..1500000 to 4000000
        term balance is rather_high: rises 1200000 to 4200000
        term balance is very_high: rises 1400000 to 4400000
        decide verdict: {heading} {start}
          if balance is rather_high and balance is not very_high then 5{suffix}
          rule heavily_indebted_customer: if balance is uncomfortably_high then 40{suffix}
          if region in {{"Mecklenburg-Vorpommern", "Nordrhein Westfalen"}} then -25{suffix}
          if opened < 2020-06-01 and region != "x" then 10{suffix}
          if opened < 2020-03-01 then 10{suffix}""",
        labels,
    )


_FOR = f' for "{ROLES[0]}"'
CASES = {
    "long names": long_list(ROLES, 110),
    "two classes": long_list(ROLES[:2], 20),
    "12 classes": long_list([f"{ROLES[n % 3]} {n}" for n in range(12)], 12),
    "38 classes": long_list([f"{ROLES[n % 3]} {n}" for n in range(38)], 38),
    "points": additive(
        f'{{"{ROLES[0]}", "{ROLES[1]}"}} by points odds double every 20 points', _FOR, f"start -20{_FOR}"
    ),
    "three labels": additive(
        f'{{"{ROLES[0]}", "{ROLES[1]}", "{ROLES[2]}"}} by points odds double every 20 points',
        _FOR,
        f'start -20{_FOR}, 5 for "{ROLES[2]}"',
        ROLES,
    ),
    "policy": (
        additive("number by sum", "", "start 600")[0]
        + f' decide action if verdict > 630 then "{ROLES[2]}" if verdict > 600 then "decline" else "wait"',
        ROLES[:2],
    ),
}


def table_for(labels):
    rng = np.random.default_rng(1)
    return pl.DataFrame(
        {
            "outstanding_balance_at_month_end": rng.integers(5_000_000, size=14_000),
            "opened": pl.Series(rng.integers(18_262, 18_600, 14_000), dtype=pl.Int32).cast(pl.Date),
            "region": rng.choice(["Mecklenburg-Vorpommern", "Nordrhein Westfalen", "Berlin"], 14_000),
            "verdict": rng.choice(labels, 14_000),
        }
    )


def test_the_check_sees_each_kind_of_fault(page, layout_faults):
    page.set_content(
        """<p style="width: 9px; overflow-wrap: anywhere">r107</p>
        <p style="width: 9px; overflow: hidden">50000</p>
        <figure><span style="position: absolute">one</span>two</figure>"""
    )
    assert layout_faults() == ["split: r107", "cut: 50000", "overlap: two and one"]


@pytest.mark.parametrize("case", CASES)
def test_the_report(page, layout_faults, case):
    text, labels = CASES[case]
    table = table_for(labels)
    rules = rulegen.parse(text).recount(table.head(11_000), decision="verdict")
    page.set_content(rules.report(table, target="verdict"))
    for media, width in (("screen", 1280), ("screen", 390), ("print", A4)):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        assert (width, layout_faults()) == (width, [])


@pytest.mark.parametrize("case", ["long names", "points", "policy"])
def test_the_workbench(page, visit, retype, write, assert_readable, case):
    text, labels = CASES[case]
    page.set_viewport_size({"width": 390, "height": 800})
    visit(write("any.rules", str(rulegen.parse(text).formatted())), table_for(labels), target="verdict")
    first_rule = page.locator("#copy > div", has_text=" if ").first.bounding_box()
    assert first_rule["y"] < page.locator("#problems").bounding_box()["y"]
    retype("2020-0", "2021-0")
    for title in (title for tab, title in TABS.items() if tab != "suggest"):  # which noise leaves empty
        page.get_by_role("tab", name=title).click()
        page.wait_for_selector("#results[aria-busy=false]")
        assert_readable(title)
