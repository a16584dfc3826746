"""Real browsers for the tests, driven by Selenium. Without one its tests skip, or in CI fail."""

import os
import shutil
from contextlib import contextmanager

import pytest

BROWSERS = ("chromium", "firefox")
PROGRAMS = {
    "chromium": (("chromium", "chromium-browser"), "chromedriver"),
    "firefox": (("firefox-esr", "firefox"), "geckodriver"),
}
CHROMIUM_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-dev-shm-usage"
)
# The second flag lets no name resolve, and so keeps what is left of the browser's own traffic at home.
NO_NETWORK = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
FIREFOX_PREFERENCES = {
    "app.update.enabled": False,
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.downloads.remote.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
}


@contextmanager
def launched(name, dark=False):
    missing = pytest.fail if os.environ.get("RULEDSL_REQUIRE_BROWSERS") else pytest.skip
    names, driver = PROGRAMS[name]
    program, driver = next(filter(None, map(shutil.which, names)), None), shutil.which(driver)
    if not (program and driver):
        missing(f"{name} or its driver is not on PATH")
    os.environ.update(SE_OFFLINE="true", SE_AVOID_STATS="true")
    try:
        from selenium import webdriver
    except ImportError:
        missing("selenium is not installed")
    if name == "chromium":
        options, start, service = webdriver.ChromeOptions(), webdriver.Chrome, webdriver.ChromeService
        root = hasattr(os, "geteuid") and os.geteuid() == 0
        flags = [*CHROMIUM_FLAGS.split(), *NO_NETWORK, *["--no-sandbox"] * root]
        flags.append(f"--blink-settings=preferredColorScheme={int(not dark)}")
    else:
        options, start, service = webdriver.FirefoxOptions(), webdriver.Firefox, webdriver.FirefoxService
        flags = ["-headless"]
        options.preferences.update(FIREFOX_PREFERENCES)
        options.set_preference("layout.css.prefers-color-scheme.content-override", int(not dark))
    options.binary_location = program
    options.arguments.extend(flags)
    with start(options=options, service=service(driver)) as browser:
        yield browser


def resize(browser, width, height=900):
    browser.set_window_size(width, height)
    # The window's frame takes some of that.
    browser.set_window_size(2 * width - browser.execute_script("return innerWidth"), height)


def overflow(browser):
    """How far the page, or any table in it, would have to be scrolled sideways."""
    return browser.execute_script("""
        const boxes = [document.documentElement, ...document.querySelectorAll(".scroll:has(table)")];
        return Math.max(...boxes.map(box => box.scrollWidth - box.clientWidth));
    """)


def printed(browser):
    """The text of each page, as the browser prints it."""
    from base64 import b64decode
    from io import BytesIO

    from pypdf import PdfReader

    return [page.extract_text() for page in PdfReader(BytesIO(b64decode(browser.print_page()))).pages]


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request):
    with launched(request.param) as started:
        yield started
