"""Make docs/report.png and docs/workbench.png again, with the `chromium` on PATH.

uv run --group test --group servers python benchmarks/screenshot.py
"""

import shutil
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

import polars as pl
from playwright.sync_api import sync_playwright

import rulegen
from rulegen.pages.server import listen
from rulegen.pages.table_evaluation import EvaluationTable
from rulegen.pages.workbench.actions import Workbench
from rulegen.pages.workbench.holdout import WorkbenchTables
from rulegen.tables import ReadOptions

ROOT = Path(__file__).resolve().parents[1]
CREDIT = ROOT / "examples/credit/credit.csv"
PENGUINS = ROOT / "examples/penguins/penguins.csv"
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium():
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)


@contextmanager
def workbench_page(browser, rules, table):
    tables = WorkbenchTables(EvaluationTable(table, None, None, ReadOptions()))
    server, address = listen(Workbench(rules, tables))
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
    page.screenshot(path=ROOT / "docs/report.png", clip=clip, full_page=True)


def workbench(browser, folder):
    """The simulator, just after a corner was moved."""
    rulegen.learn(PENGUINS, "species", method="fuzzy").save(folder / "penguins.rules")
    with workbench_page(browser, folder / "penguins.rules", PENGUINS) as page:
        page.get_by_role("tab", name="Simulator").click()
        page.hover("#handle-1", force=True)
        corner = page.locator("#handle-1").bounding_box()
        page.mouse.down()
        page.mouse.move(corner["x"] + 90, corner["y"])
        page.mouse.up()
        page.wait_for_selector("#status.edited")
        page.wait_for_selector("#problems > *")
        page.screenshot(path=ROOT / "docs/workbench.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chromium() as running:
        report(running, Path(scratch))
        workbench(running, Path(scratch))
