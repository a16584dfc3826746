"""The manual's examples run, each page from top to bottom in a folder of its own.

A `rules` block passes `check` and its `example` lines hold, unless its tag says `broken`. A block
with `file=NAME` is saved under that name. A `console` block's commands print what the page shows,
where a line of `...` stands for any lines. `pycon` blocks are doctests. A block whose tag has
`model` needs a spaCy model: `model=NAME` says which, if not the default.
"""

import doctest
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import ruledsl

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
LINKED = [*PAGES, ROOT / "CHANGELOG.md"]
LINKED += sorted(page for folder in ("examples", "benchmarks") for page in (ROOT / folder).rglob("README.md"))
BLOCK = re.compile(r"^```(\S+)([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def page_id(page):
    return page.relative_to(ROOT).as_posix()


def run_console(block):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for command, expected in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
        printed = subprocess.run(
            command,
            shell=True,
            env=os.environ | {"PATH": path, "PYTHONUNBUFFERED": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        ).stdout
        pattern = "".join(
            r"(?:.*\n)*" if line.strip() == "..." else re.escape(line.rstrip()) + r"[ \t]*\n"
            for line in expected.rstrip().splitlines()
        )
        assert re.fullmatch(pattern + r"\s*", printed), f"$ {command}\n{printed}"


def run_rules(path, model):
    """Returns whether the block's examples were run, if it has any."""
    errors = [each for each in ruledsl.check(path) if each.severity == "error"]
    assert not errors, "\n".join(map(str, errors))
    rules = ruledsl.load(path)
    if not any(rule.examples for rule in rules.ruleset.rules if rule.span.source.name == str(path)):
        return True
    if find_spec(model):
        assert [failure.to_json() for failure in ruledsl.test(rules, model=model).failures] == []
    return bool(find_spec(model))


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_page(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names, missing = {}, set()
    for language, tag, block in BLOCK.findall(page.read_text("utf-8")):
        options = dict(word.partition("=")[::2] for word in tag.split())
        path = Path(options.get("file", "block.txt"))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(block, "utf-8")
        model = options.get("model") or "en_core_web_sm"
        if language == "rules":
            if "broken" not in options and not run_rules(path, model):
                missing.add(model)
        elif "model" in options and not find_spec(model):
            missing.add(model)
        elif language == "console":
            run_console(block)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
            runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
            assert not runner.run(test, clear_globs=False).failed
            names = test.globs
    if missing:
        pytest.skip(f"some blocks need the spaCy model {', '.join(sorted(missing))}; the others ran")


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    """The anchors that GitHub gives the page's headings."""
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


@pytest.mark.parametrize("page", LINKED, ids=page_id)
def test_links_lead_somewhere(page):
    assert list(broken_links(page)) == []


def test_a_missing_page_or_heading_is_a_broken_link(tmp_path):
    (tmp_path / "b.md").write_text("## The `--jobs` option\n\n```sh\n# comment\n```\n")
    (tmp_path / "a.md").write_text(
        "# Top\n[1](#top) [2](b.md#the---jobs-option) [3](#end) [4](b.md#comment) [5](c.md)"
    )
    assert list(broken_links(tmp_path / "a.md")) == ["#end", "b.md#comment", "c.md"]


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    listed = {index.parent / link for link in re.findall(r"\]\((.+?)\)", prose(index))}
    assert listed == set(PAGES) - {index, ROOT / "README.md"}
