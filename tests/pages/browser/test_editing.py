"""Typing, completing, fixing and saving, in Chromium."""

import pytest

import rulegen

pytestmark = pytest.mark.browser
CARET = "document.querySelector('#text').selectionStart"


def put_caret(page, before):
    page.focus("#text")
    page.eval_on_selector(
        "#text", "(area, at) => area.setSelectionRange(at, at)", page.input_value("#text").index(before)
    )


def test_edit_see_the_error_and_the_effect_then_save(page, visit, retype, expect, files):
    visit(files.loans, files.table)
    retype("income <= 30", "incmoe <= 40")
    expect(page.locator("#copy [data-level=error]")).to_contain_text("rule poor")
    expect(page.locator("#save")).to_be_disabled()
    page.get_by_role("button", name="Change to income").click()
    expect(page.locator("#figures")).to_contain_text("+10.00")
    expect(page.locator("#copy [data-level=error]")).to_have_count(0)
    page.get_by_role("button", name="10 rows").click()
    page.get_by_role("button", name="31", exact=True).click()
    expect(page.locator("#answer")).to_contain_text("by rule poor")
    page.get_by_label("income").clear()
    page.keyboard.type("77", delay=50)
    expect(page.locator("#answer")).to_contain_text("but income is 77")
    page.dblclick("#save")
    expect(page.locator("#status")).to_have_text("Saved")
    expect(page.locator("#conflict")).to_be_hidden()
    assert "[40 of 40]" in files.loans.read_text() == page.input_value("#text")


def test_a_newcomer_adds_a_rule_by_completion(page, visit, expect, examples, write):
    text = 'input Age: number\n\ndecide Status\n  if Age < 21 then "bad"\n  else "good"\n'
    visit(write("credit.rules", text), examples / "credit/credit.csv")
    put_caret(page, "\n  else")
    for typed, offered in [("\n  if mar", "Marital"), (' = "se', '"separated"'), (" then ", '"bad"')]:
        page.keyboard.type(typed)
        expect(page.locator("#completions [aria-selected=true]")).to_contain_text(offered)
        page.keyboard.press("Enter")
    expect(page.locator("#note")).to_contain_text("Declared Marital")
    page.keyboard.type(' because "Why not"')
    expect(page.locator("#panel")).to_contain_text("If Marital is separated Why not")
    declared = page.input_value("#text").splitlines()[1] + "\n"
    assert declared.startswith('input Marital: category {"divorced", ')
    page.fill("#text", page.input_value("#text").replace(declared, ""))
    page.get_by_role("button", name="Declare Marital").click()
    expect(page.locator("#status")).to_have_text("Unsaved changes")


def test_a_rule_is_made_from_a_column_and_undone(page, visit, expect, files):
    visit(files.loans, files.table, tab="Columns")
    page.get_by_label("Add a rule for 20 < income <= 40").click()
    expect(page.locator("#figures")).to_contain_text("95.0%")
    page.click("#undo")
    expect(page.locator("#status")).to_have_text("Saved")
    page.click("#redo")
    expect(page.locator("#figures")).to_contain_text("95.0%")


def test_the_caret_stays_through_a_save(page, visit, expect, files):
    visit(files.loans, files.table)
    put_caret(page, '" then "bad"\n  else')
    page.keyboard.press("Control+s")
    expect(page.locator("#copy")).to_contain_text("counted on")
    assert page.input_value("#text")[: page.evaluate(CARET)].endswith('job = "none')


@pytest.fixture
def conflict(page, visit, retype, expect, files):
    """Both the page and the file have an edit, and Save was pressed."""
    visit(files.loans, files.table)
    retype("<= 30", "<= 40")
    files.loans.write_text(files.loans.read_text().replace("as typed", "by a colleague"))
    page.click("#save")
    expect(page.locator("#conflict")).to_contain_text("+ # Kept by a colleague")


def test_undo_cannot_hide_a_colleagues_edit(conflict, page, expect, files):
    page.get_by_role("button", name="Use the file's").click()
    expect(page.locator("#text")).to_have_value(files.loans.read_text())
    page.click("#undo")
    page.click("#save")
    page.get_by_role("button", name="Keep both").click()
    page.click("#save")
    expect(page.locator("#status")).to_have_text("Saved")
    assert all(part in files.loans.read_text() for part in ("by a colleague", "<= 40"))


def test_an_overwritten_file_can_be_had_back(conflict, page, expect, files):
    theirs = files.loans.read_text()
    page.get_by_role("button", name="Overwrite").click()
    expect(page.locator("#copy")).to_contain_text("[40 of 40]")
    page.click("#undo")
    expect(page.locator("#text")).to_have_value(theirs)


def test_a_draft_outlasts_the_server(page, visit, retype, expect, files):
    stop = visit(files.loans, files.table)
    stop()
    retype("<= 30", "<= 40")
    draft = page.input_value("#text")
    expect(page.locator("#message")).to_contain_text("has stopped")
    expect(page.locator("#figures")).to_have_css("opacity", "0.4")
    page.click("#downloads summary")
    with page.expect_download() as download:
        page.get_by_role("button", name="Rules, as edited").click()
    assert download.value.path().read_text() == draft
    visit(files.loans, files.table)
    expect(page.locator("#text")).to_have_value(draft)
    expect(page.locator("#figures")).to_contain_text("+10.00")


def test_a_failed_request_greys_the_answer_until_the_next(page, visit, expect, files):
    visit(files.loans, files.table, tab="Try a case")
    page.route("**/view", lambda route: route.fulfill(status=500, body="Out of order."), times=1)
    page.get_by_label("job").fill("pensioner")
    expect(page.locator("#message")).to_contain_text("Out of order")
    expect(page.locator("#panel-case")).to_have_css("opacity", "0.4")
    page.get_by_label("income").fill("50")
    expect(page.locator("#answer")).to_contain_text("job is pensioner")
    expect(page.locator("#message")).to_be_hidden()
    page.click("#clear")
    expect(page.get_by_label("income")).to_have_value("")


def test_the_keyboard(page, visit, retype, expect, files):
    visit(files.loans, files.table)
    retype("<= 30", "<= 40")
    page.click("#downloads summary")
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Rules, as edited")).to_be_hidden()
    page.get_by_role("tab", name="Rules").focus()
    for _ in range(3):
        page.keyboard.press("ArrowLeft")
    page.focus("#quantity")
    page.keyboard.press("Control+z")
    assert "<= 40" in page.input_value("#text")


def test_a_column_named_script_is_text(page, visit, retype, expect, files):
    visit(files.markup, files.markup_table)
    assert page.input_value("#text") == files.markup.read_text()
    retype("> 7", "> 70")
    for tab in ("Rules", "Columns", "Rows", "Simulator", "Try"):
        page.get_by_role("tab", name=tab).click()
        page.wait_for_selector("#results[aria-busy=false]")
        expect(page.locator("#panel")).to_contain_text("<script>")
        assert page.locator("body :is(script, img)").count() == 0
    page.goto("about:blank")
    page.set_content(rulegen.load(files.markup).report(files.markup_table))
    assert "If <script> is" in page.inner_text("main")
    assert page.locator("script, img").count() == 0
