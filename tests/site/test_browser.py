"""The site as a reader meets it, in Chromium."""

import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from booktools import browser, notebooks
from booktools.notebooks import ROOT

pytestmark = pytest.mark.site
PAGES = sorted(path.stem for path in [*notebooks.chapters(), *ROOT.glob("chapters/*.md")])
each_page = pytest.mark.parametrize("name", PAGES)


def watch(page, site):
    """A list that gathers failed requests and script errors. Requests elsewhere are stopped."""
    faults = []

    def stop(route):
        faults.append(f"left the site: {route.request.url}")
        route.abort()

    page.route(lambda url: not url.startswith(site), stop)
    page.on("response", lambda answer: answer.status < 400 or faults.append(answer.url))
    page.on("pageerror", lambda error: faults.append(error.message))
    return faults


def picture(slider):
    return slider.locator("img:visible").screenshot()


@each_page
def test_page_on_a_desktop(desktop, site, name):
    faults = watch(desktop, site)
    browser.visit(desktop, f"{site}chapters/{name}.html")
    expect(desktop.locator("article details[open]")).to_have_count(0)
    browser.unfold(desktop)
    assert browser.maths_faults(desktop) == []

    for slider in desktop.locator("figure.slider").all():
        control = slider.get_by_role("slider")
        control.press("Home")
        first, value = picture(slider), slider.locator("output").inner_text()
        control.press("ArrowRight")
        assert slider.locator("output").inner_text() != value
        control.press("End")
        assert picture(slider) != first
    assert faults == []


@each_page
def test_page_on_a_phone_in_the_dark(phone, site, name):
    browser.visit(phone, f"{site}chapters/{name}.html")
    expect(phone.locator("html")).to_have_attribute("data-theme", "dark")
    browser.unfold(phone)
    assert browser.cut_off(phone) == []
    assert phone.evaluate("document.documentElement.scrollWidth") <= 400

    for figure in phone.locator("article figure").all():
        grey = np.asarray(Image.open(io.BytesIO(picture(figure))).convert("L"))[4:-4, 4:-4]
        assert np.percentile(grey, 90) > 200 and grey.min() < 120, "dark ink on a light ground"

    for slider in phone.locator("figure.slider").all():
        control = slider.get_by_role("slider")
        control.tap(position={"x": 2, "y": 16})
        first = picture(slider)
        control.tap(position={"x": control.bounding_box()["width"] - 2, "y": 16})
        assert picture(slider) != first


def test_the_chapter_list_opens_on_a_phone(phone, site):
    browser.visit(phone, f"{site}chapters/intro.html")
    link = phone.locator('nav.bd-links a[href="04-laplace.html"]')
    expect(link).not_to_be_in_viewport()
    phone.locator("button.primary-toggle:visible").tap()
    link.tap()
    phone.wait_for_url("**/04-laplace.html")


def test_search_finds_occam(desktop, site):
    faults = watch(desktop, site)
    browser.visit(desktop, f"{site}search.html?q=Occam")
    expect(desktop.locator('ul.search a[href*="05-evidence"]').first).to_be_visible(timeout=60_000)
    assert faults == []


def test_maths_is_typeset_straight_from_the_disk(desktop):
    browser.visit(desktop, (ROOT / "_build/html/chapters/formulas.html").as_uri())
    assert desktop.locator("mjx-container").count() > 0
    assert browser.maths_faults(desktop) == []


def test_raw_broken_and_cut_off_maths_would_be_seen(phone, site):
    browser.visit(phone, f"{site}chapters/intro.html")
    phone.locator("article").evaluate(
        r"""async article => {
          article.innerHTML = String.raw`<p>$x$</p><p class="math">\(\frac{1\over\over}\)</p>
            <p class="math">\(\unknown\)</p><p class="math">\({${"x".repeat(90)}}\)</p>`;
          await MathJax.typesetPromise([...article.querySelectorAll(".math")]);
        }"""
    )
    assert len(browser.maths_faults(phone)) == 3
    assert len(browser.cut_off(phone)) == 1
