"""Make the pages' pictures in docs/images again, with the `chromium` on PATH and the font Inter.

uv run --group test --group servers python benchmarks/screenshot.py
"""

import shutil
import tempfile
import threading
from contextlib import chdir, contextmanager
from pathlib import Path

import polars as pl
from playwright.sync_api import sync_playwright

import rulegen
from rulegen.pages.server import listen, read_tables
from rulegen.pages.workbench.actions import Workbench
from rulegen.start_page import StartPage

ROOT = Path(__file__).resolve().parents[1]
CREDIT = ROOT / "examples/credit/credit.csv"
IMAGES = ROOT / "docs/images"
POLICY = """\
# Which applicants are likely to default.

input Records: category {"no", "yes"}
input Seniority: number
input Age: number
input Income: number
input Amount: number
input Price: number

let financed = Amount / Price

decide Status: {"bad", "good"}
  rule arrears:
    if Records = "yes" and Seniority < 10 and Age > 45
    then "bad" because "Arrears on file"

  rule stretched:
    if financed > 0.7 and Income < 40
    then "bad" because "A large loan on a low income"

  else "good"
"""
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium():
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)


def workbench_page(browser, rules, table):
    return served_page(browser, Workbench(rules, read_tables(table, None, None, None, None)))


@contextmanager
def served_page(browser, site):
    server, address = listen(site)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.goto(address)
    yield page
    page.close()
    server.shutdown()


def report(browser, folder):
    """From the top to the end of the rules, for rules that are judged on rows they have not seen."""
    rows = pl.read_csv(CREDIT).with_row_index()
    for name, part in {
        "credit.csv": pl.col("index") % 3 > 0,
        "held-out.csv": pl.col("index") % 3 == 0,
    }.items():
        rows.filter(part).drop("index").write_csv(folder / name)
    rules = rulegen.learn(folder / "credit.csv", "Status")
    page = browser.new_page(viewport={"width": 1040, "height": 800})
    page.set_content(rules.report(folder / "held-out.csv", title="Which loans go bad"))
    top, table = (page.locator(part).bounding_box() for part in ("main", "#rules"))
    clip = top | {"height": table["y"] + table["height"] + 32 - top["y"]}
    page.screenshot(path=IMAGES / "report.png", clip=clip, full_page=True)


def scorecard(browser):
    page = browser.new_page(viewport={"width": 1040, "height": 800})
    page.set_content(rulegen.learn(CREDIT, "Status", method="points").report(CREDIT))
    curves = page.locator(".plots.small").bounding_box()
    clip = {
        "x": curves["x"] - 20,
        "y": curves["y"] - 70,
        "width": curves["width"] + 40,
        "height": curves["height"] + 85,
    }
    page.screenshot(path=IMAGES / "scorecard.png", clip=clip, full_page=True)


def start_page(browser):
    """The smallest of the choices."""
    with served_page(browser, StartPage(read_tables(CREDIT, "Status", None, None, None))) as page:
        page.click("#compare")
        page.wait_for_selector("#picking", timeout=120_000)
        page.evaluate("scrollTo(0, 0)")
        top, last = (
            page.locator(part).bounding_box() for part in (".choices", ".choices tbody tr:nth-child(10)")
        )
        clip = {"x": top["x"] - 20, "y": top["y"] - 16, "width": top["width"] + 40}
        clip["height"] = last["y"] + last["height"] - clip["y"]
        page.screenshot(path=IMAGES / "start-page.png", clip=clip, full_page=True)


def workbench(browser, folder):
    """The suggestions for a policy that was written by hand."""
    (folder / "policy.rules").write_text(POLICY)
    with workbench_page(browser, folder / "policy.rules", CREDIT) as page:
        page.get_by_role("tab", name="Suggest").click()
        page.wait_for_selector(".suggestions li")
        page.wait_for_selector("#problems > *")
        page.screenshot(path=IMAGES / "workbench.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch), chromium() as running:
        report(running, Path(scratch))
        scorecard(running)
        start_page(running)
        workbench(running, Path(scratch))
