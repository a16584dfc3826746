"""The stages import one way, in the order that docs/reference/architecture.md gives."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
STAGES = re.findall(
    r"^\| `(\w+)/` \|", (ROOT / "docs/reference/architecture.md").read_text("utf-8"), re.MULTILINE
)


def imports(folder):
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("ruledsl"):
                yield from ((path.name, f"{node.module}.{alias.name}".split(".")) for alias in node.names)


def test_the_page_lists_every_package():
    assert sorted(STAGES) == sorted(path.parent.name for path in ROOT.glob("ruledsl/*/__init__.py"))


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_imports_nothing_later_and_nothing_private(stage):
    later = STAGES[STAGES.index(stage) + 1 :]
    found = imports(ROOT / "ruledsl" / stage)
    assert [(file, name) for file, name in found if name[1] in later or re.match("_[^_]", name[-1])] == []
