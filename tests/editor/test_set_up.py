import json
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", ["neovim/ruledsl.lua", "helix/languages.toml"])
def test_the_manual_shows_the_shipped_lines(name):
    assert (ROOT / "editors" / name).read_text("utf-8") in (ROOT / "docs/guides/editors.md").read_text(
        "utf-8"
    )


def test_the_extension_names_its_files_and_its_grammar():
    folder = ROOT / "editors/vscode"
    manifest = json.loads((folder / "package.json").read_text("utf-8"))
    (language,), (grammar,) = manifest["contributes"]["languages"], manifest["contributes"]["grammars"]
    assert (folder / manifest["main"]).is_file()
    assert (
        json.loads((folder / language["configuration"]).read_text("utf-8"))["comments"]["lineComment"] == "#"
    )
    assert json.loads((folder / grammar["path"]).read_text("utf-8"))["scopeName"] == grammar["scopeName"]


def test_the_hooks_commands_check_and_format(cli, write):
    check, fmt = re.findall(r"entry: ruledsl (.*)", (ROOT / ".pre-commit-hooks.yaml").read_text("utf-8"))
    path = write("my.rules", "rule a:path nsbuj->merge")
    assert cli(*check.split(), path).status == 1
    assert cli(*fmt.split(), path).status == 0
    assert path.read_text() == "rule a: path nsbuj -> merge\n"
