import os
import pkgutil
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import ruledsl
from ruledsl.cli import commands

COMMANDS = [module.name.rstrip("_") for module in pkgutil.iter_modules(commands.__path__)]


@pytest.fixture
def printed(cli, tmp_path, monkeypatch):
    """The commands that `init` prints, after its `cd`: those that need no model, and the others."""
    monkeypatch.chdir(tmp_path)
    out = cli("init", "new/my project").out
    [folder] = [shlex.split(line)[1] for line in out.splitlines() if line.startswith("cd ")]
    monkeypatch.chdir(folder)
    return [
        [shlex.split(line)[1:] for line in part.splitlines() if line.startswith("ruledsl ")]
        for part in out.split("need a model")
    ]


def test_the_first_commands_need_no_model(cli, printed):
    assert len(printed[0]) >= 5
    for command in printed[0]:
        status, out, err = cli(*command, "--model", "xx_none_sm")
        assert status == 0 and (out or "-o" in command), command
        assert not err or command[0] == "suggest", command
    assert cli("fmt", "--check", "my.rules").status == 0
    table = ruledsl.significance("my.rules", "labelled.conllu").table
    assert [row.rules for row in table if row.verdict != "helps"] == [["too_eager"]]


@pytest.mark.model
def test_the_other_commands_run_with_a_model(cli, printed):
    assert printed[1]
    for command in printed[1]:
        status, out, _ = cli(*command)
        assert status == 0 and ("passed" in out or "Grey herons\tcatch" in out), command


def test_init_never_overwrites(cli, write, tmp_path):
    mine = write("text.txt", "mine")
    status, _, err = cli("init", tmp_path)
    assert status == 2 and "already has text.txt" in err
    assert "is a file" in cli("init", mine).err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example(cli, name):
    status, out, _ = cli(name, "--help")
    assert status == 0 and f"ruledsl {name}" in " ".join(out.partition("Example")[2].split())


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_bash_completes_commands_options_and_bundled_rules():
    # Words as bash splits them, with the colon as one.
    cases = {
        "ext": "extract",
        "extract --pret": "--pretokenized",
        "extract --format par": "parquet",
        "extract std": "std:facts",
        "check std :": "paper",
        "evaluate std : fa": "facts",
        "extract std : facts --li": "--lines",
    }
    script = 'eval "$(ruledsl --show-completion)"\n' + "".join(
        f"COMP_WORDS=(ruledsl {words}); COMP_CWORD={len(words.split())}; _ruledsl_completion ruledsl\n"
        'echo "${COMPREPLY[*]}"\n'
        for words in cases
    )
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    lines = subprocess.check_output(["bash"], input=script, text=True, env=os.environ | {"PATH": path})
    for expected, line in zip(cases.values(), lines.splitlines(), strict=True):
        assert expected in line.split()


def test_no_color(cli, examples, monkeypatch):
    corpus = examples / "health.conllu"
    monkeypatch.setenv("FORCE_COLOR", "1")
    for command in (["search", "v >dobj o", corpus], ["explain", "std:paper", corpus, "--sentence=health-1"]):
        monkeypatch.delenv("NO_COLOR", raising=False)
        assert "\x1b[" in cli(*command).out
        monkeypatch.setenv("NO_COLOR", "1")
        assert "\x1b" not in cli(*command).out
