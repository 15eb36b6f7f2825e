"""Time the workbench's edit loop on a large CSV file, and print a Markdown table.

    uv run --group test --group servers python benchmarks/workbench.py [--rows N]

`in Chromium` runs from the keystroke, or the handle's move, to the next frame with the new figures. It
includes the pause for which the editor waits. `server` is the processor time of the same requests.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import polars as pl
from screenshot import CREDIT, chromium, workbench_page

import rulegen

REPEATS = 7
LEARNERS = {"cover": {}, "c45": {"method": "c45"}, "c50": {"method": "c50"}, "fuzzy": {"method": "fuzzy"}}
TIMED = """async (step) => {{
  const area = document.querySelector("#text");
  const shown = new Promise((done) => document.addEventListener("view", done, {{ once: true }}));
  const start = performance.now();
  {action};
  await shown;
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - start;
}}"""
ADD_TEST = (
    "area.value = area.value.replace(/: if (.*?) then/s, `: if ($1) and {} then`);"
    'area.dispatchEvent(new Event("input"))'
)
# For each kind of edit, the tab that is open and what is done. Every step gives a text not seen before.
EDITS = {
    **{
        f"type, with {tab} open": (tab, ADD_TEST.format(f"Income > ${{step}}.{at}"))
        for at, tab in enumerate(["Rules", "Columns", "Results", "Rows", "Try a case"])
    },
    "name a new value, so the table is read again": ("Rules", ADD_TEST.format('Job != "${step}"')),
    "move a handle": (
        "Simulator",
        'document.querySelector("#handle-0").dispatchEvent('
        'new KeyboardEvent("keydown", { key: "ArrowRight", bubbles: true }))',
    ),
}


def learned_text(options):
    text = str(rulegen.learn(CREDIT, "Status", **options))
    wanted = {"Income": "input Income: number\n", "Job": "input Job: category\n"}
    return "".join(line for name, line in wanted.items() if f"input {name}:" not in text) + text


def scorecard_text():
    """Three rules, one of them a ramp, for each of seven numbers. Only its size matters here."""
    middles = {
        "Income": 125,
        "Seniority": 5,
        "Age": 36,
        "Time": 48,
        "Amount": 1000,
        "Price": 1400,
        "Assets": 3000,
    }
    lines = ["input Job: category", *(f"input {name}: number" for name in middles)]
    lines += [f"term {name} is low: falls 0 to {middle}" for name, middle in middles.items()]
    lines += ['decide Status: {"bad", "good"} by points odds double every 20 points start -60 for "bad"']
    for name, middle in middles.items():
        tests = f"{name} > {middle}", f"{name} is low", f'{name} < {middle} and Job = "partime"'
        lines += [f'rule {name}{at}: if {test} then {7 * at + 3} for "bad"' for at, test in enumerate(tests)]
    return "\n".join(lines)


def timed(page, tab, action):
    page.get_by_role("tab", name=tab).click()
    page.wait_for_selector("#results[aria-busy=false]")
    began = time.process_time()
    times = [page.evaluate(TIMED.format(action=action), step) for step in range(1, REPEATS + 1)]
    return statistics.median(times), max(times), 1000 * (time.process_time() - began) / REPEATS


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    rows = parser.parse_args().rows
    print(f"| rules, on {rows:,} rows | edit | in Chromium, median (ms) | worst (ms) | server (ms) |")
    print("|---|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        table, path = Path(folder, "credit.csv"), Path(folder, "credit.rules")
        pl.read_csv(CREDIT).sample(rows, with_replacement=True, seed=0).write_csv(table)
        texts = {name: learned_text(options) for name, options in LEARNERS.items()}
        for name, text in (texts | {"scorecard": scorecard_text()}).items():
            path.write_text(text)
            size = len(rulegen.load(path).program.decision().rules)
            with workbench_page(browser, path, table) as page:
                for edit, (tab, action) in EDITS.items():
                    figures = " | ".join(f"{each:.0f}" for each in timed(page, tab, action))
                    print(f"| {name}, {size} | {edit} | {figures} |")


if __name__ == "__main__":
    main()
