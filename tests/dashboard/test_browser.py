"""The dashboard in headless Chromium. The screenshots stay in pytest's temporary folder."""

import shutil

import pytest
from selenium import webdriver
from selenium.common import StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

from tests.support.dashboard import credentials, running_dashboard

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("chromedriver"), reason="needs chromium-driver")]


class Browser(webdriver.Chrome):
    def find(self, selector):
        return self.find_element(By.CSS_SELECTOR, selector)

    def await_text(self, selector, text):
        wait = WebDriverWait(self, 60, 0.1, [StaleElementReferenceException])
        wait.until(lambda _: text in self.find(selector).text)

    def use_scheme(self, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def use_screen(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)


@pytest.fixture(scope="module")
def browser(night):
    options = webdriver.ChromeOptions()
    flags = "--headless", "--no-sandbox", "--disable-dev-shm-usage", "--no-proxy-server", "--hide-scrollbars"
    for flag in (*flags, "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with Browser(options, webdriver.ChromeService(shutil.which("chromedriver"))) as chrome:
        chrome.use_screen(1360, 900)
        chrome.get(night.url)
        for name, text in credentials(night.catalog).items():
            chrome.find(f"[name={name}]").send_keys(text)
        chrome.find("#sign-in button").click()
        chrome.await_text("h1", "Last 24 hours")
        yield chrome


def pages(night):
    run = f"executions/{night.failed}"
    named = {"today": "", "overview": run, "messages": f"{run}/messages", "performance": f"{run}/performance"}
    named |= {"markup": f"executions/{night.markup}", "project": f"projects/{night.project.id}"}
    return named | {name: name for name in ("executions", "projects", "environments", "jobs")}


@pytest.mark.parametrize(("scheme", "background"), [("light", "244, 245, 247"), ("dark", "16, 19, 24")])
def test_every_page_draws_from_this_server_alone_without_a_complaint(night, browser, tmp_path, scheme, background):
    browser.use_scheme(scheme)
    for name, path in pages(night).items():
        browser.get(night.url + path)
        browser.save_screenshot(tmp_path / f"{name}-{scheme}.png")

        loaded = browser.execute_script("return performance.getEntriesByType('resource').map(each => each.name)")
        assert loaded and all(url.startswith(night.url) for url in loaded)
        assert background in browser.find("body").value_of_css_property("background-color")
        assert browser.get_log("browser") == [] and not browser.find_elements(By.CSS_SELECTOR, "main img")


def test_a_phone_needs_no_sideways_scrolling_of_the_page(night, browser):
    browser.use_screen(390, 800)
    try:
        for path in pages(night).values():
            browser.get(night.url + path)
            assert browser.execute_script("return document.documentElement.scrollWidth") <= 390, path
    finally:
        browser.use_screen(1360, 900)


def test_three_clicks_lead_from_the_first_page_to_the_messages_of_a_failure(night, browser):
    browser.get(night.url)
    browser.find(".tile.failed").click()
    browser.await_text("h1", "All executions")
    browser.find(f"a[href='/executions/{night.failed}']").click()
    browser.await_text("#first-error", "pk_Published")
    browser.find_element(By.LINK_TEXT, "All messages").click()
    browser.await_text("form.filters", "Search")
    browser.find("[name=search]").send_keys("duplicate key\n")

    WebDriverWait(browser, 60).until(lambda _: len(browser.find_elements(By.CSS_SELECTOR, "tbody tr")) == 1)


def test_a_running_execution_is_followed_to_its_end_without_reloading(night, browser):
    running = night.catalog.client.start(f"{night.project.path}/Gated.dtsx")
    browser.get(f"{night.url}executions/{running}")
    browser.execute_script("window.sameLoad = true; document.getElementById('other-parameters').open = true")
    browser.await_text("#timeline tr.running:last-child", "Wait for the gate")

    night.catalog.execute("INSERT dbo.Gate VALUES (1)")
    browser.await_text("h1", "succeeded")
    assert browser.execute_script("return window.sameLoad") and browser.find("#other-parameters").get_attribute("open")
    assert browser.find("main").get_dom_attribute("data-live") is None


def test_a_link_signs_the_browser_in_and_a_live_page_says_when_it_is_stale(night, browser, tmp_path):
    with running_dashboard(night.catalog.connection_string, tmp_path, "--link") as link:
        browser.get(link)
        browser.await_text("h1", "Last 24 hours")
    browser.await_text("#stale", "out of date")
    browser.get(night.url)
    browser.get_log("browser")
