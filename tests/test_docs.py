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
BLOCK = re.compile(r"^```(\S+)([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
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


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "](" in page.read_text("utf-8")], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", BLOCK.sub("", page.read_text("utf-8")))
    assert [target for target in targets if not (page.parent / target).exists()] == []
