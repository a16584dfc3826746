"""Each code has an entry in the manual, whose example gives that code and no other."""

import re
from pathlib import Path

import pytest

import ruledsl
from ruledsl.compiler.codes import FATAL, SILENCEABLE
from tests.parses import conllu

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/reference/diagnostics.md").read_text("utf-8")
ENTRIES = re.findall(r"^### `([\w-]+)`\n.*?^```(rules.*?|console)\n(.*?)^```", PAGE, re.M | re.S)
FILES = re.findall(r"^```text file=(\S+)\n(.*?)^```", PAGE, re.M | re.S)
WITH_CORPUS = (
    "out-of-scope",
    "unseen-negation",
    "wrong-scheme",
    "missing-column",
    "absent-value",
    "never-fires",
)


def test_every_code_has_an_entry():
    assert sorted(code for code, _, _ in ENTRIES) == sorted(FATAL + SILENCEABLE)


def test_every_code_in_the_source_is_listed():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "ruledsl").rglob("*.py"))
    assert set(re.findall(r'\b(?:Diagnostic|unknown|_slip|warning)\(\s*"([\w-]+)"', source)) <= {
        *FATAL,
        *SILENCEABLE,
    }


@pytest.mark.parametrize(
    ("code", "text"), [pytest.param(code, text, id=code) for code, tag, text in ENTRIES if tag != "console"]
)
def test_the_example_gives_its_code(write, code, text):
    for name, content in FILES:
        write(name, content)
    diagnostics = ruledsl.check(write("loop.rules", text))
    if code in WITH_CORPUS:
        assert not diagnostics
        corpus = write("ud.conllu", conllu("It/2/nsubj/X/_ works/0/root/X/_ in/4/case/X/_ mice/2/obl/X/_"))
        diagnostics = ruledsl.check(write("loop.rules", text), corpus=corpus)
        # The others keep a rule from firing as well.
        diagnostics = [each for each in diagnostics if each.code != "never-fires"] or diagnostics
    assert [each.code for each in diagnostics] == [code]
