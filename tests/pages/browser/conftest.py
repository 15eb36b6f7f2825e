import shutil
import threading
from pathlib import Path
from urllib.parse import urljoin

import pytest

from rulegen.pages.server import listen

FAULTS = Path(__file__).with_name("layout_faults.js").read_text()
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
    """Fails its test on a script error, an alert, a blocked load or a request beyond the workbench."""
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on(
        "dialog",
        lambda dialog: (dialog.type == "beforeunload" or faults.append(dialog.message), dialog.accept()),
    )
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda request: "http://127.0.0.1:" in request.url or faults.append(request.url))
    yield page
    page.close()
    assert not faults


@pytest.fixture
def host():
    """Serve a workbench or a start page, and give a function that stops it and an address that leads in."""
    stops = []

    def host(site):
        server, address = listen(site, tickets=["ticket"])
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        stops.append(lambda: (server.shutdown(), thread.join()))
        return stops[-1], urljoin(address, "/ticket")

    yield host
    for stop in stops:
        stop()


@pytest.fixture
def start(bench, host):
    return lambda *arguments, **options: host(bench(*arguments, **options))


@pytest.fixture
def layout_faults(page):
    """The words that are cut, split or overprinted, in a wide font."""

    def layout_faults():
        page.add_style_tag(content='.rulegen { font-family: "DejaVu Sans", Verdana !important; }')
        return page.evaluate(FAULTS)

    return layout_faults


@pytest.fixture
def assert_readable(page, layout_faults):
    def assert_readable(about=""):
        for width in (1280, 390):
            page.set_viewport_size({"width": width, "height": 800})
            assert (about, width, layout_faults()) == (about, width, [])

    return assert_readable


@pytest.fixture
def visit(page, start):
    def visit(*arguments, tab=None, **options):
        stop, address = start(*arguments, **options)
        page.goto(address)
        page.wait_for_selector("#results[aria-busy=false]")
        if tab:
            page.get_by_role("tab", name=tab).click()
            page.wait_for_selector("#results[aria-busy=false]")
        return stop

    return visit


@pytest.fixture
def retype(page):
    def retype(old, new):
        page.fill("#text", page.input_value("#text").replace(old, new))
        page.wait_for_selector("#results[aria-busy=false]")

    return retype
