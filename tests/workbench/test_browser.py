"""The workbench as a user drives it, in Chromium and in Firefox."""

import pytest

from tests.browsers import overflow, printed, resize
from tests.workbench.conftest import LOOSE, MARKUP, RULES

webdriver = pytest.importorskip("selenium.webdriver")
Keys = webdriver.Keys


@pytest.fixture
def page(browser, served):
    from selenium.common import WebDriverException
    from selenium.webdriver.support.wait import WebDriverWait

    class Page:
        def open(self, path):
            browser.get(served.address + path)

        def find(self, selector):
            return browser.find_element("css selector", selector)

        def shows(self, text, selector="main"):
            wait = WebDriverWait(browser, 30, 0.03, [WebDriverException])
            wait.until(lambda _: text in self.find(selector).text, f"{text!r} never showed")

        def press(self, *keys):
            webdriver.ActionChains(browser).send_keys(*keys).perform()

    return Page()


def rows(served):
    return [line.split("\t")[1:] for line in served.labels.read_text().splitlines()[1:]]


def test_the_page_follows_each_save(page, served):
    page.open("")
    page.find("[name=relation]").send_keys("sle")
    served.more.write_text(LOOSE)
    page.shows("gained 11 triples and lost 0")
    served.rules.write_text(RULES + "rule broken: s <")
    page.shows("my.rules:3:")
    page.shows("23 triples", "#content")
    served.rules.write_text('use "more.rules"')
    page.shows("gained 0 triples and lost 12")
    assert page.find("#errors").text == ""
    # What was being typed has outlived three saves.
    page.find("[name=relation]").send_keys("ep", Keys.ENTER)
    page.shows("10 triples", "#content")


def test_labelling_by_keyboard(page, served):
    served.more.write_text(LOOSE)
    page.open("label?sentence=2")
    page.press(Keys.ENTER)
    page.shows("Accept or reject this triple first")
    page.press("r", "a", "u", "u", "a", "r", Keys.ENTER)
    page.shows("the last sentence is complete")
    assert sorted(rows(served)) == [
        ["Bees", "make", "daily", "right", "yes", "chosen"],
        ["Bees", "make", "wax", "wrong", "yes", "chosen"],
    ]
    page.press("u")
    page.shows("Bees make wax daily", "#words")
    assert {row[4] for row in rows(served)} == {"no"}


def test_a_missed_triple_and_the_rule_for_it(page, served):
    page.open("label?sentence=0&order=random")
    page.press("s", "v", "v", Keys.RIGHT, "o", "m")
    page.shows("right, but missed")
    assert rows(served) == [["Rivers", "flow into", "seas", "right", "no", "random"]]
    page.find(".suggest summary").click()
    page.shows("-> extract", ".copy")
    served.rules.write_text(RULES + page.find(".copy").text)
    page.shows("+1", "#counts")
    assert "missed" not in page.find("#items").text


def test_labels_outlive_a_second_tab_and_a_kill(page, served, browser):
    page.open("label?sentence=3")
    first = browser.current_window_handle
    browser.switch_to.new_window("tab")
    page.open("label?sentence=4")
    page.press("r")
    page.shows("Saved")
    browser.close()
    browser.switch_to.window(first)
    page.press("a")
    page.shows("Saved")
    served.kill()
    assert [row[::3] for row in rows(served)] == [["Bats", "wrong"], ["Owls", "right"]]
    page.press("r")
    page.shows("Not saved")
    served.start(served.port)
    page.press("u")
    page.shows("Undone")
    assert [row[0] for row in rows(served)] == ["Bats"]


def test_pages_fit_and_show_markup_as_text(page, served, browser):
    served.label(f"{MARKUP} bites =1+1", f"=1+1 bites {MARKUP}", verdict="right", complete="yes")
    resize(browser, 640)
    for path in ("triples", "search?premise=v >dobj o", "explain?sentence=1", "label?sentence=1", "rules"):
        page.open(path)
        page.shows(MARKUP)
        if path == "rules":
            page.shows("Verdict")
        assert overflow(browser) == 0
        assert browser.find_elements("css selector", "img, .sentence b") == []
    text = "".join(printed(browser))
    assert "1 missed triple" in text and "Verdict" in text
