import json
import re
import subprocess
import sys

import pytest

import ruledsl
from ruledsl.compiler.loading import bundled

GOOD = "rule svo: path nsubj dobj -> extract\n"
TYPO = "rule noun: path amdo -> merge\n"


def test_success_is_one_line(cli, write):
    assert cli("check", write("a.rules", GOOD)) == (0, "No problems: 1 rule in 1 file.\n", "")


def test_exit_statuses(cli, write, tmp_path):
    slip = write("slip.rules", "rule r: v[Tense=past] -> drop v")
    assert cli("check", slip).status == 0
    assert cli("check", slip, "--strict").status == 1
    assert cli("check", write("typo.rules", TYPO)).status == 1
    assert cli("check", write("broken.rules", "rule r:")).status == 1
    (tmp_path / "empty").mkdir()
    for name in (tmp_path / "gone.rules", tmp_path / "empty", "std:gone"):
        status, out, err = cli("check", name)
        assert (status, out) == (2, "")
        assert str(name) in err


def test_json(cli, write):
    path = write("a.rules", "\ufeff" + (GOOD + TYPO).replace("\n", "\r\n"))
    assert json.loads(cli("check", path, "--format", "json").out) == [
        {
            "code": "unknown-label",
            "severity": "error",
            "message": "unknown label `amdo`",
            "file": str(path),
            "line": 2,
            "column": 17,
            "hint": "did you mean `amod`?",
        }
    ]


def test_github_text_is_escaped(cli, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("a,b.rules", 'rule r: path "%0A" -> merge')
    assert cli("check", "a,b.rules", "--format", "github").out.splitlines()[0] == (
        "::error file=a%2Cb.rules,line=1,col=14,title=unknown-label::unknown label `%250A`%0A"
        'hint: if your corpus has it, declare it: `labels {"%250A"}`'
    )


def test_a_shared_file_is_reported_once(write, tmp_path):
    write("shared.rules", TYPO)
    write("a.rules", 'use "shared.rules"')
    write("deep/b.rules", 'use "../shared.rules"')
    write(".hidden/c.rules", "rule")
    assert [each.span.text for each in ruledsl.check(tmp_path, tmp_path / "a.rules")] == ["amdo"]


@pytest.mark.parametrize("name", bundled())
def test_the_bundled_rules_are_clean(name):
    assert "\n".join(map(str, ruledsl.check(name))) == ""


def test_enhanced_allows_a_second_head(cli, write):
    path = write("a.rules", "rule r: v >nsubj s <nsubj w -> extract (s, v, w)")
    assert "--enhanced" in cli("check", path).out
    assert cli("check", path, "--enhanced", "--strict").status == 0
    assert ruledsl.check(path, enhanced=True) == []


def test_nothing_heavy_is_imported(write):
    script = (
        "import sys; from ruledsl.cli.app import run; run(sys.argv[1:]);"
        "print(sorted({'numpy', 'polars', 'rich', 'spacy'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", script, "check", write("a.rules", TYPO)]
    assert subprocess.run(command, capture_output=True, text=True).stdout.endswith("1 error in 1 file.\n[]\n")


def test_colour_changes_no_text(cli, write, monkeypatch):
    rules = write("a.rules", TYPO)
    plain = cli("check", rules).out
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.delenv("NO_COLOR", raising=False)
    coloured = cli("check", rules).out
    assert "\x1b[31m" in coloured
    assert re.sub("\x1b\\[[0-9;]*m", "", coloured) == plain
