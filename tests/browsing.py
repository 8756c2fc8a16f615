"""Headless Chromium, at the size of a phone or of a laptop."""

import os
import shutil

import pytest

SIZES = {"phone": (390, 720), "laptop": (1280, 720)}
FLAGS = (
    "headless disable-gpu disable-quic no-first-run disable-background-networking "
    "disable-component-update disable-sync"
)


def start_chromium():
    binary = shutil.which("chromium") or shutil.which("chromium-browser")
    if not (binary and (driver := shutil.which("chromedriver"))):
        pytest.skip("chromium and chromedriver are not installed")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = binary
    for flag in [*FLAGS.split(), *["no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(f"--{flag}")
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


class Page:
    def __init__(self, driver, size):
        self.driver, self.size, (width, height) = driver, size, SIZES[size]
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def open(self, address):
        self.driver.get("about:blank")
        self.driver.get(address)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent)"
        return self.driver.execute_script(script, selector)

    def wait_for(self, selector, text=""):
        """Until the page is idle, and some such element has the text."""
        from selenium.webdriver.support.wait import WebDriverWait

        WebDriverWait(self.driver, 120, 0.02).until(
            lambda _: not self.texts("[aria-busy=true]") and any(text in own for own in self.texts(selector)),
            f"no {selector} with {text!r}",
        )

    def find(self, selector):
        self.wait_for(selector)
        return self.driver.find_element("css selector", selector)

    def click(self, *selectors):
        for selector in selectors:
            self.find(selector).click()
            self.wait_for("body")

    def press(self, selector, key, times=1):
        self.find(selector).send_keys(_key(key) * times)

    def keys(self, *keys):
        """To whatever has the focus."""
        for key in keys:
            self.wait_for("body")
            self._type(key)
        self.wait_for("body")

    def tab_to(self, selector):
        self.wait_for(selector)
        for _ in range(40):
            if self.driver.execute_script("return document.activeElement.matches(arguments[0])", selector):
                return
            self._type("Tab")
        raise AssertionError(f"the keyboard cannot reach {selector}")

    def _type(self, key):
        from selenium.webdriver import ActionChains

        ActionChains(self.driver).send_keys(_key(key)).perform()

    def in_view(self, *selectors):
        script = """const box = document.querySelector(arguments[0]).getBoundingClientRect();
            return box.width
                && Math.min(box.top, box.left, innerHeight - box.bottom, innerWidth - box.right) >= 0"""
        return all(self.driver.execute_script(script, selector) for selector in selectors)

    def fits(self):
        return self.driver.execute_script("return document.documentElement.scrollWidth <= innerWidth")

    def errors(self):
        """A refusal by the API is none."""
        return [own for own in self.driver.get_log("browser") if "status of 400" not in own["message"]]


def _key(name):
    from selenium.webdriver import Keys

    return getattr(Keys, name.upper(), name)
