"""The simulator's handles, in Chromium."""

import pytest

pytestmark = pytest.mark.browser


def drag(page, handle, value):
    page.hover(handle, force=True)
    frame = page.locator(".frame")
    box, low, high = (
        frame.bounding_box(),
        *(float(frame.get_attribute(f"data-{end}")) for end in ("low", "high")),
    )
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * (value - low) / (high - low), box["y"], steps=4)
    page.mouse.up()
    page.wait_for_selector("#results[aria-busy=false]")


def press(page, key, times):
    for _ in range(times):
        page.keyboard.press(key)
        page.wait_for_selector("#results[aria-busy=false]")


def test_slide_a_threshold_nudge_it_and_undo(page, visit, expect, files):
    text = files.loans.read_text()
    visit(files.loans, files.table, tab="Simulator")
    drag(page, "#handle-0", 40)
    expect(page.locator("#text")).to_have_value(text.replace("30", "40"))
    expect(page.locator("#figures")).to_contain_text("95.0%")
    for _ in range(3):
        page.keyboard.press("ArrowLeft")
    expect(page.locator("#text")).to_have_value(text.replace("30", "37"))
    page.click("#revert")
    expect(page.locator("#status")).to_have_text("Saved")
    page.click("#undo")
    expect(page.locator("#text")).to_have_value(text.replace("30", "37"))


def test_a_handle_passes_another_and_returns_to_its_saved_value(page, visit, expect, files, write):
    rules = "input income: number decide status if income < {} then 1 if income > 9 then 2 else 1".format
    visit(write("two.rules", rules(7.35)), files.table, tab="Simulator")
    page.focus("#handle-0")
    press(page, "ArrowRight", 3)
    expect(page.locator("#text")).to_have_value(rules(10))
    press(page, "ArrowLeft", 3)
    expect(page.locator("#status")).to_have_text("Saved")
    drag(page, "#handle-0", 9)
    drag(page, "#handle-0", 50)
    expect(page.locator("#text")).to_have_value(rules(50))
    drag(page, "#handle-0", 7.3)
    expect(page.locator("#status")).to_have_text("Saved")


def test_drag_a_corner_and_the_tried_case_and_watch_the_degrees(page, visit, expect, files):
    visit(files.fuzzy, files.table, tab="Simulator")
    drag(page, "#probe", 40)
    expect(page.locator("#answer")).to_contain_text("low 0.50")
    drag(page, "#handle-1", 70)
    expect(page.locator("#answer")).to_contain_text("low 0.75")
    expect(page.locator("#text")).to_have_value(files.fuzzy.read_text().replace("50", "70"))
    expect(page.locator("#figures")).to_contain_text("−10.00")


def test_a_handle_beneath_another_can_be_dragged(page, visit, expect, files, write):
    text = files.fuzzy.read_text().replace("rises 30 to 50", "rises 50.5 to 60")
    visit(write("near.rules", text), files.table, tab="Simulator")
    drag(page, "#handle-1", 40)
    expect(page.locator("#text")).to_have_value(text.replace("30 to 50", "30 to 40"))


def test_slide_a_date_and_the_tried_case(page, visit, expect, write):
    rules = write("d.rules", 'input day: date decide y if day < 1970-01-11 then "a" else "b"')
    table = write("d.csv", "day,y\n" + "".join(f"1970-01-{n:02},{'ab'[n > 20]}\n" for n in range(1, 31)))
    visit(rules, table, tab="Simulator")
    drag(page, "#handle-0", 20)
    expect(page.locator("#text")).to_have_value(rules.read_text().replace("01-11", "01-21"))
    expect(page.locator("#figures")).to_contain_text("100.0%")
    drag(page, "#probe", 24)
    expect(page.locator(".tried")).to_contain_text("1970-01-25")


def test_slide_a_scorecards_cutoff(page, visit, expect, files):
    visit(files.card, files.table, tab="Results")
    drag(page, "#handle-0", 10)
    expect(page.locator("#copy")).to_contain_text("cutoff 10")
    expect(page.locator("#metrics")).to_contain_text("30.0%")
