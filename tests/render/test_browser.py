"""The reports as Chromium and Firefox show and print them."""

import re

import pytest

import ruledsl
from tests.browsers import overflow, printed, resize
from tests.render.conftest import MARKUP

COMMANDS = ("significance", "evaluate", "select")
OPEN_ALL = 'document.querySelectorAll("details").forEach(each => each.open = true)'
FOREIGN = "script, img, u, s, iframe, link, [src], [onerror]"


@pytest.fixture(scope="session")
def wide(tmp_path_factory, examples):
    """The pages of many rules and corpora, all with long names."""
    folder = tmp_path_factory.mktemp("wide")
    paths = [
        f"{start} {end}" for start in ("<nsubj", "<nsubjpass") for end in (">dobj", ">attr", ">prep >pobj")
    ]
    rules = folder / "my.rules"
    rules.write_text(
        "".join(f"rule {'long_name_' * 5}{i}: path {p} -> extract\n" for i, p in enumerate(paths))
    )
    sentences = (examples / "health.conllu").read_text("utf-8").strip().split("\n\n")
    golds = [folder / f"{'long_corpus_name_' * 3}{i}.conllu" for i in range(4)]
    for i, gold in enumerate(golds):
        gold.write_text("\n\n".join(sentences[i::4]) + "\n\n", "utf-8")
    pages = []
    for command, count in [*zip(COMMANDS, (4, 4, 2), strict=True), ("significance", 2)]:
        pages.append(folder / f"{command}{count}.html")
        getattr(ruledsl, command)(rules, golds[:count], report=pages[-1])
    return pages


def test_no_column_is_cut_off(browser, wide):
    cut = {}
    for width in (640, 800, 1280):
        resize(browser, width)
        for page in wide:
            browser.get(page.as_uri())
            browser.execute_script(OPEN_ALL)
            cut[page.name, width] = overflow(browser)
    assert {place: pixels for place, pixels in cut.items() if pixels} == {}


@pytest.mark.parametrize("command", COMMANDS)
def test_text_stays_text_and_no_script_runs(browser, marked, tmp_path, command):
    getattr(ruledsl, command)(*marked, report=(page := tmp_path / "out.html"))
    tampered = page.read_text("utf-8").replace("</main>", "<script>document.title = 'ran'</script></main>")
    page.write_text(tampered, "utf-8")
    browser.get(page.as_uri())
    browser.execute_script(OPEN_ALL)
    text = browser.execute_script("return document.body.innerText")
    drawn = browser.execute_script(
        'return [...document.querySelectorAll(".tree text")].map(t => t.textContent)'
    )
    assert "<b>$x^{$.rules" in browser.title and "a</script><b>$x^{$.conllu" in text
    assert f"Big {MARKUP} bite $5 and 猫\ufffd" in text and f'extract (s, "{MARKUP}", v)' in text
    assert {MARKUP, "<i>", "<u>"} <= set(drawn)
    assert len(browser.find_elements("css selector", FOREIGN)) == 1


def test_a_page_is_short_and_prints_every_rule(browser, paper, write):
    resize(browser, 1280)
    browser.get(write("paper.html", paper[1]).as_uri())
    assert browser.execute_script("return document.body.scrollHeight") < 8000
    browser.find_element("css selector", 'a[href="#rule-r8"]').click()
    assert browser.find_element("id", "rule-r8").is_displayed()
    pages = printed(browser)
    assert len(pages) <= 10 and "Advice: remove r2, r3, r5" in pages[0]
    assert len(set(re.findall(r"rule (r\d)[: ]", "".join(pages)))) == 10


# Only Chromium can change its colours while it runs.
@pytest.mark.parametrize("browser", ["chromium"], indirect=True)
def test_drawings_follow_dark_and_forced_colours(browser, paper, write):
    browser.get(write("paper.html", paper[1]).as_uri())
    colours = """return [
        ["body", "backgroundColor"], [".tree > text", "fill"], [".on path", "stroke"], [".chart text", "fill"]
    ].map(([part, name]) => getComputedStyle(document.querySelector(part))[name])"""
    for forced in ("none", "active"):
        features = {"prefers-color-scheme": "dark", "forced-colors": forced}
        media = {"features": [{"name": name, "value": value} for name, value in features.items()]}
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", media)
        page, *inks = (
            sum(map(int, re.findall(r"\d+", each)[:3])) / 3 for each in browser.execute_script(colours)
        )
        assert page < 50 and min(inks) > 150
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})
