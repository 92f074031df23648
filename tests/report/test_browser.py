import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

import mediadiet as md

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module")
def laboratory(tmp_path_factory):
    folder = tmp_path_factory.mktemp("laboratory") / "results"
    md.save_benchmark(md.run_benchmark(runs=2, rho=[0, 0.5, 1], outlets=20, people=100, jobs=1), folder)
    return folder


@contextmanager
def opened(browser, folder, width):
    """The drawn page. It must log nothing, raise nothing and fetch nothing."""
    page, address, trouble = (
        browser.new_page(viewport={"width": width, "height": 900}),
        (folder / "report.html").as_uri(),
        [],
    )
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.on("request", lambda request: request.url == address or trouble.append(request.url))
    page.goto(address)
    page.wait_for_selector("body[data-ready]")
    yield page
    page.close()
    assert trouble == []


@pytest.mark.parametrize("width", [1280, 375])
@pytest.mark.parametrize("report", ["saved", "laboratory"])
def test_every_chart_draws_within_the_page(browser, request, report, width):
    with opened(browser, request.getfixturevalue(report), width) as page:
        marks = page.eval_on_selector_all(
            ".chart", "charts => charts.map(chart => chart.querySelectorAll('.role-mark > *').length)"
        )
        assert len(marks) >= 8
        assert min(marks) >= 3
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_search_hover_and_zoom(browser, saved, awkward):
    with opened(browser, saved, 1280) as page:
        network = page.locator("#chart-network")
        lit = network.locator("path[aria-roledescription=circle][opacity='1']")
        assert lit.count() > 50
        for name in awkward[1:4] + awkward[5:]:
            network.locator("input").fill(name.upper())
            expect(lit).to_have_count(1)
            expect(network.locator("text").last).to_contain_text(name)

        network.locator("input").fill("</script>")
        expect(lit).to_have_count(1)
        lit.hover(force=True)
        expect(page.locator("#vg-tooltip-element")).to_contain_text(awkward[0])
        assert page.locator("img").count() == 0

        before = lit.get_attribute("d")
        network.get_by_title("Zoom in").click()
        expect(lit).not_to_have_attribute("d", before)
