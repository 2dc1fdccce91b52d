import shutil

import pytest
from playwright.sync_api import sync_playwright

from matching.evaluation.outcomes import Outcomes


@pytest.fixture(scope="module")
def opened(report):
    """The page in Chromium with the network off, and everything that went wrong or was fetched."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, events = browser.new_context(offline=True).new_page(), []
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda happening: events.append(str(happening)))
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or events.append(request.url))
        page.goto((report.folder / "report.html").as_uri())
        yield page, events
        browser.close()


def test_every_chart_is_drawn_offline_with_no_console_error(opened, report):
    page, events = opened
    assert page.locator(".chart:has(.main-svg)").count() == len(report.embedded["charts"]) >= 8
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert events == []


def test_the_explorer_shows_what_another_threshold_would_decide(opened, linking, report):
    page, events = opened

    def shown():
        cells = page.locator("[data-sample=test]").all_inner_texts()
        return float(page.inner_text("#threshold-value")), [float(cell) for cell in cells[:3]]

    def decided(threshold):
        links = linking.holdout.scored.decided(threshold).pairs
        return threshold, list(vars(Outcomes.of(links, linking.truth).metrics(linking.splits.test)).values())

    own = decided(report.metrics["model"]["threshold"])
    assert shown() == own
    page.locator("#threshold").fill(str(report.embedded["explorer"]["thresholds"].index(0.97)))
    assert shown() == decided(0.97) and shown()[1] != own[1]
    assert page.evaluate("document.getElementById('chart-by-threshold').layout.shapes[0].x0") == 0.97
    page.click("#threshold-reset")
    assert shown() == own
    assert events == []


def test_markup_in_values_and_column_names_stays_text(opened, markup):
    page, _ = opened
    assert page.locator("img").count() == 0
    assert markup in page.locator(".case td[dir]").all_inner_texts()[4]
    assert markup in page.locator("#chart-importance").text_content()
