"""The main flow in Firefox, which is driven by its own protocol, Marionette."""

import shutil

import pytest

pytestmark = [pytest.mark.browser, pytest.mark.filterwarnings("ignore:'telnetlib' is deprecated")]


@pytest.fixture
def firefox(tmp_path):
    from marionette_driver.marionette import Marionette

    binary = shutil.which("firefox-esr") or shutil.which("firefox") or pytest.fail("firefox is not on PATH")
    offline = {"network.dns.disabled": True}
    browser = Marionette(
        bin=binary, headless=True, port=0, prefs=offline, gecko_log=str(tmp_path / "firefox.log")
    )
    browser.start_session()
    browser.set_window_rect(width=1280, height=900)
    yield browser
    browser.quit(in_app=False, clean=True)


def test_complete_a_rule_slide_it_and_save(firefox, start, files, write):
    from marionette_driver import Wait
    from marionette_driver.keys import Keys

    def find(selector):
        return firefox.find_element("css selector", selector)

    def shows(selector, text):
        script = "return document.querySelector(arguments[0])?.textContent ?? ''"
        Wait(firefox, 20).until(lambda _: text in firefox.execute_script(script, [selector]), message=text)

    def type_keys(keys):
        firefox.actions.sequence("key", "keyboard").send_keys(keys).perform()

    rules = write(
        "new.rules", 'input income: number\ndecide status\n  if income <= 30 then "bad"\n  else "good"\n'
    )
    firefox.navigate(start(rules, files.table)[1])
    shows("#figures", "85.0%")
    firefox.execute_script(
        "const area = document.querySelector('#text'), at = area.value.indexOf('\\n  else');"
        "area.focus(); area.setSelectionRange(at, at);"
    )
    for typed, offered in [(f"{Keys.ENTER}  if jo", "job"), (' = "n', '"none"'), (" then ", '"bad"')]:
        type_keys(typed)
        shows("#completions", offered)
        type_keys(Keys.TAB)
    shows("#figures", "10 rows")
    find("[role=tab][data-tab=simulator]").click()
    shows("#tracks", "at most")
    mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
    mouse.pointer_move(0, 0, origin=find("#handle-0")).pointer_down()
    mouse.pointer_move(round(find(".frame").rect["width"] / 10), 0, origin="pointer").pointer_up().perform()
    shows("#figures", "95.0%")
    find("#save").click()
    shows("#copy", "counted on")
    assert 'input job: category {"fixed", "none"}' in rules.read_text()
    assert 'income <= 40 then "bad"  [40 of 40]' in rules.read_text()
