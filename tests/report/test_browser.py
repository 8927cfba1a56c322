"""The page in a real browser: Chromium and ChromeDriver, from the PATH."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

pytestmark = pytest.mark.browser

QUIET = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-dev-shm-usage"
)


def program(name):
    path = shutil.which(name)
    assert path, f"{name} is not on the PATH; on Debian: apt install chromium chromium-driver"
    return path


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in [*QUIET.split(), f"--user-data-dir={tmp_path_factory.mktemp('profile')}"]:
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium has no other way to start as root.
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as driver:
        yield driver


@pytest.fixture
def page(browser, finished, tmp_path):
    """Away from its figures' files."""
    browser.set_window_size(1200, 800)
    browser.get(shutil.copy(finished[1] / "report.html", tmp_path / "moved.html").as_uri())
    return browser


def test_the_page_needs_nothing_else_and_runs_nothing(page):
    images = page.find_elements(By.TAG_NAME, "img")
    assert len(images) == 7
    assert all(image.get_property("naturalWidth") > 500 for image in images)
    assert page.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert page.execute_script("return document.scripts.length") == 0
    assert page.get_log("browser") == []
    assert page.find_element(By.TAG_NAME, "h1").text.endswith("<b>&plants.csv")


def test_the_verdict_is_on_the_first_screen(page, finished):
    height = page.execute_script("return innerHeight")
    shown = {
        "lockstep": "Identical",
        "accuracy": str(finished[0].training.fixed),
        "cycles": "learn",
    }
    for name, text in shown.items():
        card = page.find_element(By.ID, name)
        assert text in card.text
        assert card.rect["y"] + card.rect["height"] < height


def test_a_narrow_window_does_not_scroll_sideways(page):
    page.set_window_size(500, 800)
    assert page.execute_script("return document.documentElement.scrollWidth <= innerWidth")


def test_a_figures_file_shows_labels_as_text(browser, finished):
    browser.get((finished[1] / "report_figures" / "confusion.svg").as_uri())
    texts = {node.text for node in browser.find_elements(By.TAG_NAME, "text")}
    assert {"<script>alert(1)</script>", "$x$", "_größe 花"} <= texts
