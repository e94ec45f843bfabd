"""The report in a real browser."""

import shutil

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

import lib

MARKUP = ["<b>Åsa & Co</b>", "</script><script>alert(1)</script>", "<img src=x.png>", "$x^$ 姬"]
NAMES = ("chromium", "chromium-browser", "google-chrome")
BROWSER = next(filter(None, map(shutil.which, NAMES)), None)
pytestmark = pytest.mark.skipif(BROWSER is None, reason="needs Chromium or Chrome on the PATH")


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    scores = lib.simulate(60, items=12, seed=4).responses.scores
    table = pd.DataFrame(scores).rename(columns=lambda at: f"<i>Q{at}").astype(float)
    table.iloc[59] = None
    table = table.assign(id=[*MARKUP, *(f"p{at}" for at in range(4, 60))], form=["7A", "10B"] * 30)
    fit, out = lib.fit(table), tmp_path_factory.mktemp("report")
    selection = lib.select(fit, bottom=7, ties="lottery")
    return lib.write_report(fit, out, selection=selection, title=MARKUP[1]), out / "report.html"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as driver:
        options = ["--no-sandbox", "--disable-background-networking"]
        yield driver.chromium.launch(executable_path=BROWSER, args=options)


@pytest.fixture
def page(browser, report):
    """The loaded report. It must log nothing, and fetch nothing but itself."""
    page, trouble, address = browser.new_page(), [], report[1].as_uri()
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda found: trouble.append(found))
    page.on("request", lambda r: r.url.startswith((address, "data:")) or trouble.append(r.url))
    page.goto(address)
    yield page
    page.close()
    assert not trouble


def column(page, heading):
    at = page.locator("#persons th").all_text_contents().index(heading)
    return page.locator(f"#persons td:nth-child({at + 1})").all_text_contents()


def test_sorting_is_numeric_natural_and_leaves_blanks_last(page, report):
    estimates = report[0].persons.pm.dropna().sort_values().to_numpy()
    for expected in (estimates, estimates[::-1]):
        page.get_by_role("button", name="Estimate").click()
        first = column(page, "Estimate")
        page.click("#next")
        *shown, blank = first + column(page, "Estimate")
        assert [float(x.replace("−", "-")) for x in shown] == pytest.approx(expected, abs=0.0051)
        assert blank == "" and page.is_disabled("#next")
    page.get_by_role("button", name="form").click()
    assert column(page, "form") == ["7A"] * 30 + ["10B"] * 20


def test_search_finds_text_that_stays_text(page, report):
    page.fill("#search", "asa")
    assert column(page, "Id") == MARKUP[:1]
    page.fill("#search", "script")
    assert column(page, "Id") == MARKUP[1:2]
    page.fill("#search", "selected")
    assert set(column(page, "Id")) == set(report[0].persons.query("decision == 'selected'").id)
    page.fill("#search", "nobody")
    assert page.inner_text("#count") == "No row matches."
    assert page.locator("body b, body i, td img").count() == 0


def test_fits_a_phone_and_prints_every_row(page):
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.wait_for_function("() => [...document.images].every(image => image.naturalWidth == 780)")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert len(column(page, "Id")) == 60


def test_the_groups_table_sorts_and_pages_on_its_own(browser, tmp_path):
    responses = lib.simulate(240, items=8, seed=4).responses
    schools = [*MARKUP, *(f"s{at}" for at in range(4, 60))] * 4
    lib.write_report(lib.fit(responses, prior="gaussian", groups=schools, bundles=None), tmp_path)
    page = browser.new_page(viewport={"width": 360, "height": 700})
    page.goto((tmp_path / "report.html").as_uri())
    page.click("#groups-next")
    assert page.inner_text("#groups-count") == "Rows 51 to 60 of 60."
    page.fill("#groups-search", "script")
    assert page.locator("#groups-table td:first-child").all_text_contents() == MARKUP[1:2]
    assert page.inner_text("#count") == "Rows 1 to 50 of 240."
    assert page.locator("body b, td img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.close()
