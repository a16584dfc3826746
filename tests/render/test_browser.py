"""The pages as Chromium shows them. They run no script, so a page around them takes the measurements."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

import ruledsl

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --dump-dom"
)
MEASURE = """
onload = () => {
  const found = [...document.querySelectorAll("iframe")].map(frame => {
    const page = frame.contentDocument, root = page.documentElement;
    page.querySelectorAll("details").forEach(each => each.open = true);
    return {
      overflow: root.scrollWidth - root.clientWidth,
      title: page.title,
      text: page.body.innerText,
      drawn: [...page.querySelectorAll(".tree text")].map(each => each.textContent),
      foreign: page.querySelectorAll("script, img, u, s, iframe, link, [src], [onerror]").length,
      empty: [...page.querySelectorAll("svg")].filter(each => !each.getBoundingClientRect().width).length,
    };
  });
  document.body.textContent = JSON.stringify(found);
};
"""


@pytest.fixture
def show(write, tmp_path):
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("chromium is not on PATH")

    def measure(frames):
        tags = "".join(
            f'<iframe width={width} srcdoc="{html.escape(page)}"></iframe>' for page, width in frames
        )
        host = write("host.html", f'<!DOCTYPE html><meta charset="utf-8"><script>{MEASURE}</script>{tags}')
        command = [chromium, *FLAGS.split(), f"--user-data-dir={tmp_path / 'profile'}", host.as_uri()]
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            command.append("--no-sandbox")
        dom = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout
        return json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.S)[1]))

    return measure


def test_pages_fit_the_screen_and_text_stays_text(show, paper, marked, tmp_path):
    pages = []
    for command in ("significance", "evaluate", "select"):
        getattr(ruledsl.Report(tmp_path / "out.html"), command)(*marked)
        pages.append((tmp_path / "out.html").read_text("utf-8"))
    tampered = pages[0].replace("</main>", "<script>document.title = 'ran'</script></main>")
    frames = [(page, width) for page in (*pages, paper[1]) for width in (360, 1280)]
    *shown, scripted = show([*frames, (tampered, 1280)])

    assert [(each["overflow"], each["foreign"], each["empty"]) for each in shown] == [(0, 0, 0)] * 8
    markup = "</script><b>$x^{$&amp;'"
    for each in shown[:6]:
        assert "<b>$x^{$.rules" in each["title"]
        assert "a</script><b>$x^{$.conllu" in each["text"]
        assert f"Big {markup} bite $5 and 猫\ufffd" in each["text"]
        assert f'extract (s, "{markup}", v)' in each["text"]
        assert {markup, "<i>", "<u>"} <= set(each["drawn"])
    assert (scripted["foreign"], scripted["title"]) == (1, shown[0]["title"])
