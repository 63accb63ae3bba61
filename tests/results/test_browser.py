import shutil
from xml.etree import ElementTree

import pytest

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "chrome"])), None)
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH to open the report"),
]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def open_report(browser):
    """Opens a report, and fails the test on any error, alert or request that the page makes."""
    page, faults = browser.new_page(offline=True), []
    page.set_default_timeout(10_000)
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda fault: faults.append(fault))

    def open_report(path):
        page.on("request", lambda sent: sent.url == path.as_uri() or faults.append(sent))
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert not faults


def test_a_reader_clicks_searches_and_saves(hostile, open_report, tmp_path):
    page = open_report(hostile.report(tmp_path))
    assert "contains excerpts" in page.inner_text("#facts")
    assert page.locator(".panel").count() == 6
    assert "Emerges in 2005" in page.inner_text("#changes")

    page.click("[data-topic='0']")
    assert page.inner_text("#topic-title") == f"Topic 0: {hostile.labels[0]}"
    page.click("#share [data-slice='7']")
    best = hostile.typical_documents(0, 1, by_slice=True).set_index("slice").loc[2007]
    assert best["excerpt"] in page.inner_text("#documents")
    words = hostile.topics().query("topic == 0 and slice == 2007")["word"]
    assert ", ".join(words) in page.inner_text("#slice-words")
    page.select_option("#slice", label="2001")
    assert "absent" in page.inner_text("#slice-words")
    page.select_option("#split", label="by <i>party</i>")
    assert "左" in page.text_content("#share")
    assert page.locator("img, i").count() == 0
    page.keyboard.press("Escape")

    page.fill("#search", "T3W20")
    assert page.locator(".panel").count() == 1
    assert "2006 to 2011" in page.text_content(".panel")
    page.fill("#search", "zebra")
    assert "does not know" in page.inner_text("#found")
    page.fill("#search", "红")
    with page.expect_download() as saved:
        page.click("#save-grid")
    assert "[bold]红色" in "".join(ElementTree.parse(saved.value.path()).getroot().itertext())


@pytest.mark.parametrize("world", [{"slices": 1, "topics": 1}, {"slices": 365, "documents": 1}])
def test_odd_shapes_are_drawn(plant, open_report, tmp_path, world):
    page = open_report(plant(**world)[0].report(tmp_path))
    assert "No change stands out" in page.inner_text("#changes")
    page.click("[data-topic='0']")
    page.click("#next")
    assert "w0" in page.text_content("#words")
    assert "NaN" not in page.inner_html("main") + page.inner_html("dialog")
