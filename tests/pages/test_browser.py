import shutil
import threading
from urllib.parse import urljoin

import pytest

import rulegen
from rulegen.pages.server import listen

pytestmark = pytest.mark.browser
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def playwright():
    from playwright import sync_api

    sync_api.expect.set_options(timeout=20_000)
    return sync_api


@pytest.fixture(scope="module")
def expect(playwright):
    return playwright.expect


@pytest.fixture(scope="module")
def browser(playwright):
    chromium = shutil.which("chromium") or pytest.fail("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def page(browser):
    """Fails its test on a script error, a dialog, a blocked load or a request beyond the workbench."""
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda request: "http://127.0.0.1:" in request.url or faults.append(request.url))
    yield page
    page.close()
    assert not faults


@pytest.fixture
def visit(page, bench, expect):
    servers = []

    def visit(rules, table):
        server, address = listen(bench(rules, table), tickets=["ticket"])
        servers.append(server)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        page.goto(urljoin(address, "/ticket"))
        expect(page.locator("#figures")).to_contain_text("Accuracy")

    yield visit
    for server in servers:
        server.shutdown()


def retype(page, old, new):
    page.fill("#text", page.input_value("#text").replace(old, new))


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


def test_edit_see_the_error_and_the_effect_then_save(page, visit, expect, files):
    visit(files.loans, files.table)
    retype(page, "income <= 30", "incmoe <= 40")
    expect(page.locator("#copy [data-level=error]")).to_contain_text("rule poor")
    expect(page.locator("#save")).to_be_disabled()
    retype(page, "incmoe", "income")
    expect(page.locator("#figures")).to_contain_text("+10.00")
    expect(page.locator("#copy [data-level=error]")).to_have_count(0)
    page.get_by_role("tab", name="Moved rows").click()
    page.click("[data-row='31']")
    expect(page.locator("#answer")).to_contain_text("by rule poor")
    page.get_by_label("income").clear()
    page.keyboard.type("77", delay=50)
    expect(page.locator("#answer")).to_contain_text("but income is 77")
    page.keyboard.press("Control+s")
    expect(page.locator("#status")).to_have_text("Saved")
    assert "[40 of 40]" in files.loans.read_text() == page.input_value("#text")


def test_slide_a_threshold_nudge_it_and_undo(page, visit, expect, files):
    text = files.loans.read_text()
    visit(files.loans, files.table)
    page.get_by_role("tab", name="Simulator").click()
    drag(page, "#knob-0", 40)
    expect(page.locator("#text")).to_have_value(text.replace("30", "40"))
    expect(page.locator("#figures")).to_contain_text("95.0%")
    expect(page.locator("#results")).to_have_attribute("aria-busy", "false")
    for _ in range(3):
        page.keyboard.press("ArrowLeft")
    expect(page.locator("#text")).to_have_value(text.replace("30", "37"))
    page.click("#revert")
    expect(page.locator("#status")).to_have_text("Saved")
    page.click("#undo")
    expect(page.locator("#text")).to_have_value(text.replace("30", "37"))


def test_drag_a_corner_and_watch_the_degrees(page, visit, expect, files):
    visit(files.fuzzy, files.table)
    page.get_by_role("tab", name="Simulator").click()
    drag(page, "#probe", 40)
    expect(page.locator("#answer")).to_contain_text("low 0.50")
    drag(page, "#knob-1", 70)
    expect(page.locator("#answer")).to_contain_text("low 0.75")
    expect(page.locator("#text")).to_have_value(files.fuzzy.read_text().replace("50", "70"))
    expect(page.locator("#figures")).to_contain_text("−10.00")


def test_a_handle_beneath_another_can_be_dragged(page, visit, expect, files, write):
    text = files.fuzzy.read_text().replace("rises 30 to 50", "rises 50.5 to 60")
    visit(write("near.rules", text), files.table)
    page.get_by_role("tab", name="Simulator").click()
    drag(page, "#knob-1", 40)
    expect(page.locator("#text")).to_have_value(text.replace("30 to 50", "30 to 40"))


def test_a_file_that_changed_is_kept_and_so_is_the_edit(page, visit, expect, files):
    visit(files.loans, files.table)
    retype(page, "<= 30", "<= 40")
    mine = page.input_value("#text")
    files.loans.write_text(theirs := "\n# theirs\n" + files.loans.read_text())
    page.click("#save")
    expect(page.locator("#message")).to_contain_text("has changed on disk")
    assert files.loans.read_text() == theirs
    page.click("#downloads summary")
    with page.expect_download() as download:
        page.get_by_role("button", name="SQL").click()
    assert download.value.path().read_text() == rulegen.parse(page.input_value("#text")).to_sql()
    page.click("#reload")
    expect(page.locator("#text")).to_have_value(theirs)
    page.click("#undo")
    expect(page.locator("#text")).to_have_value(mine)


def test_a_column_named_script_is_text_in_the_workbench(page, visit, expect, files):
    visit(files.markup, files.markup_table)
    assert page.input_value("#text") == files.markup.read_text()
    retype(page, "> 7", "> 70")
    for tab, part in {"Rules": ".rules", "Moved": ".cells", "Simulator": "#number", "Try": "#answer"}.items():
        page.get_by_role("tab", name=tab).click()
        expect(page.locator(f"#panel {part}")).to_contain_text("<script>")
        assert page.locator("body :is(script, img)").count() == 0


@pytest.mark.parametrize("width", [360, 1280])
def test_the_report_is_text_that_fits_the_screen(page, files, examples, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.set_content(rulegen.load(files.markup).report(files.markup_table))
    assert "If <script> is" in page.inner_text("main")
    assert page.locator("script, img").count() == 0
    page.set_content(rulegen.load(examples / "credit/credit.rules").report(examples / "credit/credit.csv"))
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_slide_a_date_and_the_tried_case(page, visit, expect, write):
    rules = write("d.rules", 'input day: date decide y if day < 1970-01-11 then "a" else "b"')
    visit(
        rules, write("d.csv", "day,y\n" + "".join(f"1970-01-{n:02},{'ab'[n > 20]}\n" for n in range(1, 31)))
    )
    page.get_by_role("tab", name="Simulator").click()
    drag(page, "#knob-0", 20)
    expect(page.locator("#text")).to_have_value(rules.read_text().replace("01-11", "01-21"))
    expect(page.locator("#figures")).to_contain_text("100.0%")
    drag(page, "#probe", 24)
    expect(page.locator(".tried")).to_contain_text("1970-01-25")
