import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.sites import Site

SUPERSEDED = ("htmx:sendAbort", "htmx:afterRequest")  # logged when a newer request replaces one

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    path = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if not path:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, ignore_default_args=["--disable-back-forward-cache"]
        )


@pytest.fixture(scope="package")
def demo(browser, tmp_path_factory):
    """The demo as `make demo` runs it, with its real worker and beat."""
    site = Site(tmp_path_factory.mktemp("demo"))
    site.up("--demo")
    site.env["RECSITE_DATA_DIR"] += "/demo"
    yield site
    site.close()


@pytest.fixture
def problems():
    found = []
    yield found
    assert found == []


@pytest.fixture
def open_page(browser, demo, problems):
    """Pages that fail the test on any console error or outside request."""
    address, contexts = f"http://127.0.0.1:{demo.port}", []

    def note_error(line):
        if line.type == "error" and not line.text.startswith(SUPERSEDED):
            problems.append(line.text)

    def open_one(**options):
        contexts.append(browser.new_context(base_url=address, **options))
        page = contexts[-1].new_page()
        page.on("console", note_error)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda r: r.url.startswith((address, "data:")) or problems.append(r.url))
        return page

    yield open_one
    for context in contexts:
        context.close()
